"""Sweeps, and the heavy loops on a Dask cluster of separate worker processes."""

import os
import signal
import threading
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from running import printed_by

from prognosig import BalancedForest, CorrelationKNN, load_cohort
from prognosig.analyses import shuffled_outcome_null
from prognosig.cli.commands import main
from prognosig.models import leave_k_out
from prognosig.models.tasks import Task, cross_validate_all

GRID = "notebook: 32\nparameters: {{data: simulated}}\ngrid:\n  n_genes: {}\n"


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_done(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def test_a_signature_panel_gives_the_single_machine_result(cluster, monkeypatch):
    cohort = load_cohort("hess", "simulated")
    tasks = {
        gene: Task(
            BalancedForest(50), cohort.expression[[gene, "ESR1"]], cohort.clinical["response"]
        )
        for gene in ("MKI67", "DCN", "FAP")
    }
    here, before = cross_validate_all(tasks, 5, 2, 0), tasks_done(cluster)
    monkeypatch.setenv("PROGNOSIG_SCHEDULER", cluster.scheduler.address)
    there = cross_validate_all(tasks, 5, 2, 0)
    assert tasks_done(cluster) >= before + 3
    for gene in tasks:
        assert_array_equal(here[gene].scores, there[gene].scores)


def test_a_permutation_null_survives_the_death_of_a_worker(cluster, monkeypatch):
    cohort = load_cohort("lung_transfer_b", "simulated").with_outcome("relapse")
    trained = leave_k_out(CorrelationKNN(20), cohort.expression, cohort.outcome, n_splits=100)
    here, killed = shuffled_outcome_null(trained, cohort, 60).draws, []

    def kill_a_busy_worker():
        for _ in range(3000):
            if busy := [worker for worker, tasks in cluster.processing().items() if tasks]:
                killed.append(pids[busy[0]])
                return os.kill(killed[0], signal.SIGKILL)
            time.sleep(0.01)

    pids = cluster.run(os.getpid)
    monkeypatch.setenv("PROGNOSIG_SCHEDULER", cluster.scheduler.address)
    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    there = shuffled_outcome_null(trained, cohort, 60).draws
    killer.join()
    assert killed
    assert_array_equal(here, there)


def test_a_sweep_resumes_and_gives_the_same_table_on_the_cluster(cluster, tmp_path):
    (tmp_path / "grid.yml").write_text(GRID.format([5]))
    printed_by("sweep", "grid.yml", "--quick", "--output", "here", cwd=tmp_path)
    (tmp_path / "grid.yml").write_text(GRID.format([5, 60]))
    assert "2 runs, 1 of them up to date" in printed_by(
        "sweep", "grid.yml", "--quick", "--output", "here", cwd=tmp_path
    )
    printed_by(
        "sweep",
        "grid.yml",
        "--quick",
        "--output",
        "there",
        "--scheduler",
        cluster.scheduler.address,
        cwd=tmp_path,
    )
    here, there = (pd.read_csv(tmp_path / name / "comparison.csv") for name in ("here", "there"))
    assert here.equals(there)
    areas = here[here["result"].str.startswith("2D: AUC")].set_index("n_genes")["value"]
    assert areas[60] > max(areas[5], 0.7)


def test_a_bad_grid_is_refused_before_anything_runs(tmp_path, capsys):
    (tmp_path / "grid.yml").write_text(GRID.format([5, "many"]))
    assert main(["sweep", str(tmp_path / "grid.yml"), "--output", str(tmp_path / "run")]) == 1
    assert "n_genes must be a whole number" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
