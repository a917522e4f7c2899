"""Every notebook through papermill, on planted signal and on shuffled outcomes."""

import json

import pandas as pd
import pytest
from running import debris, figure_numbers, ours, succeed

from prognosig.compendium import ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.runner import find_notebook, quick_parameters, run_notebooks
from prognosig.io.locations import FIGURES, NOTEBOOKS, PROJECT


def snapshot():
    return {
        path: path.stat().st_mtime_ns
        for folder in (FIGURES, NOTEBOOKS)
        for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """A plain `reproduce` with no cache, no mirror and no network."""
    folder, before = tmp_path_factory.mktemp("offline"), snapshot()
    result = succeed(
        "reproduce",
        "--quick",
        "--output",
        folder / "run",
        PROGNOSIG_CACHE=folder / "cache",
        PROGNOSIG_MIRROR="",
    )
    assert snapshot() == before
    return folder / "run", result


def run(folder, data, numbers):
    notebooks = [find_notebook(number) for number in numbers]
    outcomes = run_notebooks(
        [(one, RunFolder(folder), {"data": data, **quick_parameters(one)}) for one in notebooks]
    )
    assert [outcome.failure for outcome in outcomes if outcome.failure] == []
    return ours(folder)


def test_with_no_files_the_run_is_simulated_says_so_and_gives_no_verdicts(offline):
    folder, result = offline
    assert "SIMULATED" in result.stdout.splitlines()[-1]
    claims = pd.read_csv(folder / "claims.csv")
    assert claims.columns.to_list() == ledger.COLUMNS
    assert len(claims) == len(ledger.claims())
    assert claims["verdict"].isna().all()
    assert (claims["data"] == "simulated").all()


def test_every_notebook_ran_cleanly_and_every_figure_has_its_numbers(offline):
    folder, _ = offline
    names = [path.stem for path in sorted(NOTEBOOKS.glob("*.ipynb"))]
    assert list(json.loads((folder / "provenance.json").read_text())["notebooks"]) == names
    assert [debris(folder / "notebooks" / f"{name}.ipynb") for name in names] == [[]] * len(names)
    for figure in folder.glob("figures/*.png"):
        assert figure.with_suffix(".pdf").exists()
        if "_your_" not in figure.stem:  # those bring their own examples
            assert (figure_numbers(folder, figure.stem)["data"] == "simulated").all()
        assert figure.name in (folder / f"report/{figure.stem.split('-')[0]}.html").read_text()
    pages = "".join(page.read_text() for page in folder.glob("report/*.html"))
    assert str(folder.parent) not in pages
    assert str(PROJECT) not in pages


def test_planted_signal_is_found(offline):
    found = ours(offline[0])
    at_least = {
        "a2.cpm_auc": 0.65,
        "a3.validation.mammaprint": 0.03,
        "r3.six.positive": 0.5,
        "a5.concordance": 0.62,
        "a5.ppm_discovery": 0.58,
        "a6.c.mammaprint": 0.62,
        "r1.training_auc": 0.8,
        "r2.auc.all": 0.75,
        "r3.auc": 0.75,
        "r4.auc.grade3": 0.72,
        "r6.er.proliferation": 0.3,
        "l1.training.hr": 2.5,
        "l1.validation.hr": 2,
        "l2.auc": 0.7,
    }
    assert {key: found[key] for key, bound in at_least.items() if not found[key] > bound} == {}
    assert found.filter(regex=r"a4\.\w+\.[^n]").mean() > 0.03
    assert found["r5.combined"] > found["r5.clinical"] + 0.1
    assert found["r6.tnbc.stromal"] < -0.3
    assert found["l0.n_training"] + found["l0.n_validation"] == found["l0.n"]


def test_the_audits_find_the_planted_duplicates_and_the_leaks(offline):
    folder, _ = offline
    overlaps = pd.read_csv(folder / "tables/01_cohorts-overlaps.csv")
    assert overlaps[["first", "second", "confirmed"]].to_numpy().tolist() == [
        ["SIM_discovery", "SIM_overlapping", 80]
    ]
    leak = figure_numbers(folder, "29_response_audit-overlap").query("panel == 'B'")
    assert leak["value"].iloc[-1] > 0
    assert leak["value"].iloc[0] == 0
    noise = (
        figure_numbers(folder, "39_recurrence_audit-selection")
        .query("panel == 'B'")
        .set_index("series")["value"]
    )
    assert noise["102 genes, before"] > 0.9
    assert noise["102 genes, inside"] < 0.62
    labels = (
        figure_numbers(folder, "17_applicability_response_checks-labels")
        .query("panel == 'A'")
        .set_index("series")["value"]
    )
    assert labels["discovery, in-sample"] > labels["discovery, out-of-bag"] + 0.05


def test_shuffled_outcomes_give_chance(tmp_path):
    found = run(tmp_path, "shuffled", ["12", "15", "22", "23", "32"])
    chance = {
        "a2.cpm_auc": 0.12,
        "a5.concordance": 0.06,
        "r2.auc.all": 0.07,
        "r3.auc": 0.1,
        "l2.auc": 0.15,
    }
    assert {
        key: found[key] for key, slack in chance.items() if not abs(found[key] - 0.5) < slack
    } == {}


def test_real_patients_give_the_committed_numbers(real_files, tmp_path):
    found = run(tmp_path, "compact", ["12", "15", "23"])
    assert found["a2.n_analysed"] == 305
    assert found["a2.cpm_auc"] == pytest.approx(0.746, abs=0.02)
    assert found["a5.concordance"] == pytest.approx(0.678890, abs=1e-6)
    committed = pd.read_csv(FIGURES / "claims.csv").set_axis(list(ledger.claims()))["ours"]
    assert found["r3.auc"] == pytest.approx(committed["r3.auc"], abs=0.005)
