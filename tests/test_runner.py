import json

import nbformat
import pandas as pd
import pytest
from running import command, succeed, write_notebook

from prognosig import InputError
from prognosig.cli.commands import main
from prognosig.compendium import ledger, parameters, publish
from prognosig.compendium.blinding import Sealed
from prognosig.compendium.publish import copy_outputs
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.runner import find_notebook, run_notebook, run_notebooks
from prognosig.io.download import sha256_of
from prognosig.stats import Estimate


def test_a_failure_names_the_notebook_cell_and_cause_and_spares_the_others(tmp_path):
    folder = RunFolder(tmp_path / "run")
    bad, good = (
        write_notebook(tmp_path / "90_bad.ipynb", "1 / seed"),
        write_notebook(tmp_path / "91_good.ipynb", "nb.finish()"),
    )
    failed, finished = run_notebooks([(bad, folder, {}), (good, folder, {})])
    assert (
        "90_bad failed in cell In [4], which starts `1 / seed`.\n  ZeroDivisionError"
        in failed.failure
    )
    assert not finished.failure
    assert list(folder.records()) == ["91_good"]


def test_a_notebook_is_reused_until_a_parameter_an_input_or_its_code_changes(tmp_path):
    folder, file = RunFolder(tmp_path / "run"), tmp_path / "input.csv"
    notebook = write_notebook(tmp_path / "90_own.ipynb", "nb.finish()")
    file.write_text("1")
    given = {"file": str(file)}
    assert [run_notebook(notebook, folder, given).reused for _ in range(2)] == [False, True]
    file.write_text("2")
    assert not run_notebook(notebook, folder, given).reused
    given["seed"] = 1
    assert not run_notebook(notebook, folder, given).reused
    write_notebook(notebook, "nb.say('new')\nnb.finish()")
    assert not run_notebook(notebook, folder, given).reused

    copy_outputs(folder.notebook("90_own"), notebook)
    assert "new" in nbformat.read(notebook, 4).cells[-1].outputs[0].data["text/markdown"]
    assert str(tmp_path) not in notebook.read_text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["sede", "5"], "Did you mean 'seed'"),
        (["allow_partial", "false"], "must be True or False"),
        (["signatures", "[e2f4]"], "must be a list"),
    ],
)
def test_plain_papermill_refuses_a_wrong_name_or_type(tmp_path, given, message):
    result = command(
        "papermill",
        find_notebook("14"),
        tmp_path / "out.ipynb",
        "-p",
        *given,
        "-p",
        "output",
        tmp_path,
        cwd=tmp_path,
    )
    assert result.returncode
    assert message in result.stderr


def test_the_command_line_reads_values_as_their_defaults_types(capsys):
    defaults = {"flag": True, "names": [], "label": "", "share": 0.5}
    given = {"flag": "false", "names": "[a, b]", "label": "007", "share": "1"}
    assert parameters.from_text(given, defaults) == {
        "flag": False,
        "names": ["a", "b"],
        "label": "007",
        "share": 1,
    }
    assert main(["run", "15", "-p", "sede", "5"]) == 1
    assert "Did you mean 'seed'" in capsys.readouterr().err


def test_a_named_data_set_never_falls_back(empty_cache, capsys):
    assert main(["reproduce", "--data", "compact"]) == 1
    assert "no connection" in capsys.readouterr().err


def test_any_folder_and_any_core_count_give_the_same_numbers(tmp_path):
    arguments = ["run", "15", "--quick", "-p", "data", "simulated", "--output"]
    succeed(
        *arguments,
        "one",
        cwd=tmp_path,
        LOKY_MAX_CPU_COUNT=1,
        OPENBLAS_NUM_THREADS=1,
        PROGNOSIG_CACHE=tmp_path / "a",
    )
    succeed(*arguments, "all", cwd=tmp_path, PROGNOSIG_CACHE=tmp_path / "b")
    for file in (
        "claims.csv",
        "figures/15_applicability_figure5.csv",
        "figures/15_applicability_figure5.png",
    ):
        assert (tmp_path / "one" / file).read_bytes() == (tmp_path / "all" / file).read_bytes()


def test_predictions_changed_after_sealing_are_refused(tmp_path):
    path = tmp_path / "predictions.csv"
    path.write_text("sample,score\na,0.5\n")
    sealed, outcomes = (
        Sealed(path, sha256_of(path), pd.Index(["a"])),
        pd.DataFrame({"event": [0, 1]}, ["b", "a"]),
    )
    assert sealed.join(outcomes).to_dict("index") == {"a": {"event": 1, "score": 0.5}}
    path.write_text("sample,score\na,-0.5\n")
    with pytest.raises(InputError, match="changed after it was sealed"):
        sealed.join(outcomes)


def test_publishing_copies_real_results_lists_what_moved_and_spares_other_files(
    tmp_path, monkeypatch
):
    figures, notebooks, folder = (
        tmp_path / "figures",
        tmp_path / "notebooks",
        RunFolder(tmp_path / "run"),
    )
    monkeypatch.setattr(publish, "FIGURES", figures)
    monkeypatch.setattr(publish, "NOTEBOOKS", notebooks)
    for place in (
        figures,
        notebooks,
        *(folder.path / part for part in ("figures", "tables", "notebooks")),
    ):
        place.mkdir(parents=True)
    claim = ledger.claims()["r3.auc"]
    for place, value in ((figures, 0.7), (folder.path, 0.8)):
        row = claim.row(Estimate(value), "compact", "consistent", "")
        pd.DataFrame([row]).to_csv(place / "claims.csv", index=False)
    for name in ("provenance.json", "findings.json"):
        (folder.path / name).write_text("{}")
    before = {"notebooks": {"89_gone": {"outputs": ["figures/89_gone.png"]}}}
    (figures / "provenance.json").write_text(json.dumps(before))
    for name, data in (("90_real", "compact"), ("91_example", "own files")):
        write_notebook(notebooks / f"{name}.ipynb", "pass")
        write_notebook(folder.notebook(name), "pass")
        made = {"figures": {name: ""}, "tables": {name: ""}}
        folder.write_record(name, {"data": data, "claims": [], **made})
        for file in (f"figures/{name}.png", f"figures/{name}.csv", f"tables/{name}.csv"):
            (folder.path / file).write_text("new")
    for name in ("90_real.png", "89_gone.png", "90_real-my_copy.csv"):
        (figures / name).write_text("old")

    (moved,) = publish.publish(folder)
    assert moved.endswith("0.7 (consistent) is now 0.8 (consistent)")
    found = {
        path.relative_to(figures).as_posix(): path.read_text() for path in figures.rglob("*.*")
    }
    assert "0.8" in found.pop("claims.csv")
    assert found == {
        **dict.fromkeys(["90_real.png", "90_real.csv", "tables/90_real.csv"], "new"),
        "90_real-my_copy.csv": "old",
        "provenance.json": "{}",
        "findings.json": "{}",
    }
    assert nbformat.read(notebooks / "91_example.ipynb", 4).cells[-1].execution_count == 3
