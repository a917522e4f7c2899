"""A run loses nothing, and passes nothing stale for new."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import command, succeed, write_notebook

from prognosig import FrozenScores, InputError, Notebook, load_model, plots, save_model
from prognosig.cli.commands import main
from prognosig.compendium import moving, parameters
from prognosig.compendium.results import intact_outputs
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.runner import defaults_of, run_notebook
from prognosig.io.locations import NOTEBOOKS, PACKAGE, PROJECT
from prognosig.stats import Estimate

TABLES = """
import pandas as pd
for part in ("a", "b", f"only{seed}"):
    nb.table(pd.DataFrame({"seed": [seed]}), part, "A table.", rows=0)
assert seed >= 0
nb.finish()
"""


def contents(folder):
    return {file: (folder.path / file).read_bytes() for file in folder.files()}


def interactive(path, seed, finish=True):
    nb = Notebook("90_own", {"seed": seed, "output": str(path)})
    for part in ("a", "b", f"only{seed}"):
        nb.table(pd.DataFrame({"seed": [seed]}), part, "A table.", rows=0)
    return nb.finish() if finish else nb


def test_results_are_replaced_only_on_success_and_only_our_own(tmp_path):
    folder, notebook = (
        RunFolder(tmp_path / "run"),
        write_notebook(tmp_path / "90_own.ipynb", TABLES),
    )
    run_notebook(notebook, folder, {"seed": 1})
    for name in ("tables/90_own-mine.csv", "models/90_own.copy.prognosig"):
        (folder.path / name).parent.mkdir(exist_ok=True)
        (folder.path / name).write_text("mine")
    before = contents(folder)
    failed = run_notebook(notebook, folder, {"seed": -1})
    assert failed.kept_old
    assert str(folder.failed_notebook("90_own")) in failed.failure
    assert contents(folder).items() > before.items()

    run_notebook(notebook, folder, {"seed": 2})
    assert set(contents(folder)) ^ set(before) == {f"tables/90_own-only{n}.csv" for n in (1, 2)}
    assert run_notebook(notebook, folder, {"seed": 2}).reused
    (folder.path / "tables/90_own-a.csv").write_text("edited")
    assert not run_notebook(notebook, folder, {"seed": 2}).reused

    own_output = {"file": str(folder.path / "tables/90_own-a.csv")}
    assert "is an input" in run_notebook(notebook, folder, own_output).failure
    with pytest.raises(InputError, match="is an input"):
        run_notebook(folder.notebook("90_own"), folder, {})


def test_a_result_is_not_reused_without_its_model_or_after_a_failed_download(tmp_path, empty_cache):
    cell = (
        "from prognosig import FrozenScores, score\nx = nb.cohort('hess').expression\n"
        "score(x, ['ggi', file or 'mammaprint'])\n"
        "nb.save_model(FrozenScores(['ggi']).fit(x))\nnb.finish()"
    )
    folder, notebook = RunFolder(tmp_path / "run"), write_notebook(tmp_path / "90_own.ipynb", cell)
    run_notebook(notebook, folder, {})
    assert run_notebook(notebook, folder, {}).reused
    folder.model("90_own").unlink()
    assert not run_notebook(notebook, folder, {}).reused
    assert run_notebook(notebook, folder, {"file": "e2f4"}).lacked
    assert folder.record("90_own")["key"] is None


def test_in_jupyterlab_nothing_is_replaced_before_the_end_and_the_run_is_recorded(
    tmp_path, monkeypatch
):
    said, folder = [], RunFolder(tmp_path)
    monkeypatch.setattr(Notebook, "say", lambda _, text, **about: said.append(text))
    interactive(tmp_path, 1)
    before = contents(folder)
    late = interactive(tmp_path, 2, finish=False)
    assert contents(folder) == before
    interactive(tmp_path, 3)
    assert said[-1] == f"The results are in {tmp_path}."
    with pytest.raises(InputError, match="Another run"):
        late.finish()
    cells = ["seed = 0\noutput = ''\nsize = 2 * 5", "seed, other = 1, 2"]
    Notebook("91_own", {"In": cells, "seed": 0, "output": str(tmp_path), "size": 10}).finish()
    recorded = json.loads((tmp_path / "provenance.json").read_text())["notebooks"]
    assert recorded["91_own"]["parameters"] == {"seed": 0, "size": 10}
    assert recorded["90_own"]["parameters"] == {"seed": 3}


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    with RunFolder(tmp_path).held():
        result = command("prognosig", "run", "30", "-p", "data", "simulated", "--output", tmp_path)
    assert (result.returncode, RunFolder(tmp_path).files()) == (1, [])
    assert "Another run is writing" in result.stderr


def assert_one_whole_run(folder, seeds):
    record = folder.record("90_own")
    seed = record["parameters"]["seed"]
    assert seed in seeds
    assert intact_outputs(folder, "90_own") == list(record["outputs"])
    tables = {
        file.name: file.read_text().split()[1].split(",")[0]
        for file in folder.path.glob("tables/*")
    }
    assert tables == {f"90_own-{part}.csv": str(seed) for part in ("a", "b", f"only{seed}")}
    provenance = json.loads((folder.path / "provenance.json").read_text())
    assert provenance["notebooks"]["90_own"]["parameters"]["seed"] == seed
    return seed


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_before_any_one_file_operation_leaves_one_whole_run(tmp_path):
    folder, found = RunFolder(tmp_path), []
    for last in range(1, 200):
        interactive(tmp_path, 0)
        if not (child := os.fork()):
            left = [last]

            def count_down(event, _, left=left):
                left[0] -= event in ("os.rename", "os.remove", "os.rmdir")
                if event.startswith("os.r") and not left[0]:
                    os.kill(os.getpid(), signal.SIGKILL)

            try:
                sys.addaudithook(count_down)
                interactive(tmp_path, 1)
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1]
        found.append(assert_one_whole_run(folder, (0, 1)))
        if not killed:
            break
    assert found == sorted(found)
    assert found.count(0) > 5 and found[-2:] == [1, 1]


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_the_command_killed_at_random_times_leaves_one_whole_run(tmp_path, rng):
    folder, notebook = (
        RunFolder(tmp_path / "run"),
        write_notebook(tmp_path / "90_own.ipynb", TABLES),
    )
    arguments = ["run", str(notebook), "--output", str(folder.path), "-p", "seed"]
    start, seed = time.perf_counter(), 0
    succeed(*arguments, 0)
    for new, delay in enumerate((time.perf_counter() - start) * rng.uniform(0.6, 1.05, 4), 1):
        line = [Path(sys.executable).with_name("prognosig"), *arguments, str(new)]
        with subprocess.Popen(line, start_new_session=True, stderr=subprocess.DEVNULL) as process:
            time.sleep(delay)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        time.sleep(0.2)  # for a move that was under way
        seed = assert_one_whole_run(folder, (seed, new))


def test_other_parameters_are_stamped_on_figures_and_get_no_verdicts(tmp_path):
    name, verdicts = "30_recurrence_tables", []
    for share in (0.275, 0.5):
        values = {"data": "compact", "seed": 7, "output": str(tmp_path), "validation_share": 0.275}
        nb = Notebook(name, values)
        values["validation_share"] = share  # as a later cell can
        figure, ax = plots.figure("a", height=1)
        plots.estimates(ax["a"], {"one": Estimate(1)}, "x")
        nb.save(figure, "A figure.", [])
        assert ("validation_share = 0.5" in figure.get_supxlabel()) == (share == 0.5)
        nb.record("l0.n", 211, [])
        nb.needs_original("", "")
        nb.finish()
        verdicts.append(set(nb.folder.ledger()["verdict"]))
    assert verdicts == [{"reproduced", "needs original data"}, {""}]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("[0-3]*.ipynb")), ids=lambda path: path.stem)
def test_the_protocol_is_each_notebooks_defaults(path):
    free = ("data", "cohort_settings", "seed", "output", "pathways_shown")
    defaults = {name: value for name, value in defaults_of(path).items() if name not in free}
    assert parameters.protocol(path.stem) == defaults


@pytest.mark.parametrize(
    "given",
    [
        {"validation_expression": "", "validation_reading": {"scale": "ct"}},
        {"reference": "", "reference_clinical": "file.csv"},
        {"expression": "file.csv", "time": "", "time_unit": "days"},
        {"table": "", "outcome": "dead"},
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(given):
    with pytest.raises(InputError, match="does nothing without"):
        parameters.require_used(given)


@pytest.mark.parametrize("option", ["--save", "--report"])
def test_no_command_overwrites_an_input(expression, saved, tmp_path, option, capsys):
    file, link = saved(expression.T), tmp_path / "link.html"
    link.hardlink_to(file)
    before = file.read_bytes()
    for output in (file, link):
        assert main(["score", str(file), "--er", "positive", option, str(output)]) == 1
        assert "is an input" in capsys.readouterr().err
    assert file.read_bytes() == before


def test_any_damage_to_a_model_is_called_damage(expression, tmp_path, rng):
    path, x = tmp_path / "model", expression.iloc[:12]
    save_model(FrozenScores(["endopredict"], centring="cohort").fit(x), path)
    whole, expected = path.read_bytes(), load_model(path).transform(x)
    ends = np.arange(len(whole) - 500, len(whole))  # the zip's own directory
    for at in [*rng.integers(len(whole), size=60), *rng.choice(ends, 140)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        try:
            assert load_model(path).transform(x).equals(expected)
        except InputError as error:
            assert "is damaged" in str(error)
            assert "Errno" not in str(error)


def copy_of_the_project(folder):
    for part in (PACKAGE, PROJECT / "data/published"):
        shutil.copytree(part, folder / part.relative_to(PROJECT), ignore=lambda *_: ["__pycache__"])
    shutil.copy(PROJECT / "data/sources.toml", folder / "data")
    return folder / "helpers"


def python(code, **environment):
    result = command("python", "-c", code, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_an_edit_after_import_does_not_file_an_old_result_under_the_new_code(tmp_path, empty_cache):
    step = copy_of_the_project(tmp_path) / "prognosig/io/step.py"
    step.write_text("from prognosig.io.columns import *\nANSWER = 1\ndef step(): return ANSWER\n")
    start = "from prognosig.io.step import step; from prognosig.io import cached; import pathlib\n"
    edit = f"f = pathlib.Path({str(step)!r}); f.write_text(f.read_text().replace('1', '22'))\n"
    runs = [start + edit, start]
    answers = [python(run + "print(cached(step)())", PYTHONPATH=step.parents[2]) for run in runs]
    assert answers == ["1", "22"]


def test_it_works_with_nowhere_to_write(tmp_path):
    helpers, file = copy_of_the_project(tmp_path), tmp_path / "data/sources.toml"
    for folder in [path for path in helpers.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()  # unlike a permission, this stops root too
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "PROGNOSIG_CACHE"), file / "below")
    code = (
        "from prognosig import patient_concordance as c; from prognosig.io import cached\n"
        "print(cached(c)([1, 2, 3], [1, 1, 0], [3, 2, 1])['concordance'].mean())"
    )
    assert python(code, PYTHONPATH=helpers, NUMBA_CACHE_DIR="", **nowhere) == "1.0"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("active", "used"), [("/conda", ".venv"), ("/conda/envs/prognosig", None)])
def test_make_installs_only_into_the_projects_own_environment(active, used):
    plan = subprocess.check_output(
        ["make", "--dry-run", "--always-make", "setup", f"CONDA_PREFIX={active}"],
        cwd=PROJECT,
        text=True,
    )
    assert f'"{used or active}/bin/python" -m pip install' in plan
    assert ("--constraint" in plan) == bool(used)


def test_a_move_that_was_broken_off_is_completed_by_the_next_notebook(tmp_path, monkeypatch):
    interactive(tmp_path, 0)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda *_, **__: None)
        patch.setattr(moving, "settle", lambda _: None)
        interactive(tmp_path, 1)
    (half_done,) = tmp_path.glob(".staging/*/tables/90_own-a.csv")
    half_done.replace(tmp_path / "tables/90_own-a.csv")
    interactive(tmp_path, 2, finish=False)
    assert_one_whole_run(RunFolder(tmp_path), [1])


def test_in_a_live_kernel_a_failed_or_skipped_cell_keeps_the_last_results(tmp_path):
    start = (
        "from prognosig import Notebook; nb = Notebook('90_own', dict(seed=1, "
        f"output={str(tmp_path)!r}))"
    )
    tables = TABLES.replace("nb.finish()", "").replace(
        "import pandas as pd", "import pandas as pd; seed = 1"
    )
    runs = [
        [start, tables],
        [start, tables, "1 / 0"],
        [start],
        [start, "x + 1", "x = 1", "x + 1", tables],
    ]
    code = (
        "from IPython import InteractiveShell as I; run = I.instance().run_cell\n"
        "print([[run(cell) for cell in [*cells, 'nb.finish()']][-1].success for cells in "
        f"{runs!r}])"
    )
    assert python(code).splitlines()[-1] == "[True, False, False, True]"


def test_files_that_no_run_wrote_are_not_replaced(tmp_path, expression):
    for number, name in enumerate(["claims.csv", "tables/90_own-a.csv"]):
        (mine := tmp_path / str(number) / name).parent.mkdir(parents=True)
        mine.write_text("mine")
        with pytest.raises(InputError, match="not written by a run"):
            interactive(tmp_path / str(number), 0)
    with pytest.raises(InputError, match="not a model"):
        save_model(FrozenScores(["ggi"]).fit(expression), mine)
    assert mine.read_text() == "mine"
