"""The project keeps its own promises: layers, notebooks, docs, environment and wheel."""

import ast
import importlib
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from itertools import takewhile

import api_reference
import nbformat
import pytest
import readme_results
import yaml
from running import debris, printed_by, succeed

import prognosig
from prognosig.catalogue.datasets import read_settings
from prognosig.compendium.runner import defaults_of
from prognosig.io.cache import LAYERS
from prognosig.io.locations import FIGURES, NOTEBOOKS, PACKAGE, PROJECT
from prognosig.io.registry import sources

PYPROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
RELEASED = "515edee"
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (PROJECT / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_a_folder_imports_only_from_those_before_it():
    assert {path.parent.name for path in PACKAGE.glob("*/*.py")} == set(LAYERS)
    for path in PACKAGE.glob("*/*.py"):
        text = path.read_text(encoding="utf-8")
        imported = re.findall(
            r"^ *(?:from|import) prognosig(?:\.| import )(\w+)", text, re.MULTILINE
        )
        assert not set(imported) & set(LAYERS[LAYERS.index(path.parent.name) + 1 :]), path


def test_every_top_level_name_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in prognosig.__all__ if name not in docs] == []


def test_help_loads_no_heavy_library():
    code = (
        "import sys, prognosig.cli.commands; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_conda_environment_and_the_pins_are_in_step_with_pyproject():
    needed = [*PYPROJECT["dependencies"], *PYPROJECT["optional-dependencies"]["dev"]]
    conda = yaml.safe_load((PROJECT / "environment.yml").read_text())
    assert conda["channels"] == ["conda-forge"]
    assert set(conda["dependencies"]) == {
        *needed,
        f"python{PYPROJECT['requires-python']}",
        "make",
        "pip",
    }
    pins = [
        re.fullmatch(r"([\w.-]+)==[\w.]+", line)
        for line in (PROJECT / "constraints.txt").read_text().lower().splitlines()
    ]
    assert all(pins)
    assert {re.match(r"[\w-]+", name)[0] for name in needed} <= {pin[1] for pin in pins}


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_committed_notebook_is_run_clean_and_plain(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert debris(path) == []
    assert code[0].metadata["tags"] == ["parameters"]
    assert {"seed", "output"} <= set(defaults_of(path))
    assert any(f'Notebook("{path.stem}"' in cell.source for cell in code[1:3])
    assert any("## Conclusion" in cell.source for cell in nbformat.read(path, 4).cells)
    for node in (node for cell in code for node in ast.walk(ast.parse(cell.source))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("prognosig"):
            assert node.module.count(".") <= 1  # never from a file inside a folder
            public = set(importlib.import_module(node.module).__all__)
            assert {alias.name for alias in node.names} <= public


def test_the_readmes_numbers_are_those_of_the_committed_figures():
    assert readme_results.refreshed() == readme_results.README.read_text(encoding="utf-8")
    assert all(figure.with_suffix(".csv").exists() for figure in FIGURES.glob("*.png"))


def test_the_api_reference_is_that_of_the_docstrings():
    assert api_reference.refreshed() == api_reference.PAGE.read_text(encoding="utf-8")


def test_the_tutorial_runs(real_files, tmp_path, monkeypatch):
    """Its downloads are pinned files, so they are copied from the cache."""
    monkeypatch.chdir(tmp_path)
    pinned, printed = {one.url: one for one in sources().values()}, []
    page = (PROJECT / "docs/tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "text":
            (tmp_path / "genes.txt").write_text(block)
        elif language == "python":
            exec(block, {})
        for program, *arguments in map(shlex.split, block.splitlines() * (language == "sh")):
            if program == "curl":
                shutil.copy(pinned[arguments[-1]].fetch(), arguments[-2])
            else:
                printed.append(succeed(*takewhile(">".__ne__, arguments), cwd=tmp_path).stdout)
    assert "10,000" in printed[0]
    assert "CDC2O" in printed[1]
    assert "400 patients with 48 events" in " ".join(printed[1].split())
    verdict = (tmp_path / "audit/report.html").read_text(encoding="utf-8")
    assert all(
        text in verdict
        for text in ("Too few events to tell", "nearly GGI (partial)", "71 of 104", "CDC20?")
    )
    assert "It adds to proliferation" not in verdict
    assert printed[3].splitlines()[1].startswith("F2007,")
    patient = (tmp_path / "new_patient.html").read_text(encoding="utf-8")
    assert all(text in patient for text in ("genes) lacks ", "risk: high; published cut-off: -0.3"))


def test_every_link_leads_somewhere():
    texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    for path in NOTEBOOKS.glob("*.ipynb"):
        texts[path] = "".join(
            cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"
        )
    for path, text in texts.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"(?s)```.*?```", "", text)):
            assert (path.parent / target).exists(), (path, target)


def test_the_api_examples_run(tmp_path, monkeypatch, empty_cache):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec("\n".join(blocks("docs/api.md", "python")), namespace)
    assert len(namespace["rps"]) == 200


def test_the_api_examples_of_the_last_release_still_run(tmp_path, monkeypatch, empty_cache):
    shown = ["git", "show", f"{RELEASED}:docs/api.md"]
    page = subprocess.run(shown, cwd=PROJECT, capture_output=True, text=True, check=False)
    if page.returncode:
        pytest.skip("needs the repository's history")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.stdout, re.DOTALL)), namespace)
    assert len(namespace["neighbours"]) == namespace["trained"].model.n_neighbors_


def test_the_command_examples_run(tmp_path):
    cohort = prognosig.load_cohort("hatzis_validation", "simulated")
    cohort.expression.T.to_csv(tmp_path / "tumours.csv")
    cohort.expression.head(1).T.to_csv(tmp_path / "new_patient.csv")
    cohort.clinical.to_csv(tmp_path / "patients.csv")
    (tmp_path / "grid.yml").write_text(blocks("docs/parameters.md", "yaml")[0])
    printed = []
    for line in "".join(
        [*blocks("docs/own-cohort.md", "sh"), *blocks("docs/parameters.md", "sh")]
    ).splitlines():
        arguments = shlex.split(line)[1:]
        # In a checkout runs/ is the project's own, so these runs are sent elsewhere.
        further = ["--quick", "--output", "runs/44_your_recurrence"] * (
            arguments[0] in ("run", "sweep")
        )
        printed.append(printed_by(*arguments, *further, cwd=tmp_path))
    assert printed[2].splitlines() == printed[1].splitlines()[:2]
    assert printed[3].startswith("sample,score,band,score_percentile\nSIM_validation_000,")
    assert "2 runs" in printed[-1]
    (tmp_path / "cohorts.yml").write_text(blocks("docs/data.md", "yaml")[0])
    assert read_settings(tmp_path / "cohorts.yml")["GSE90623"].fields["relapse"] == "came back"


def test_the_wheel_runs_a_notebook_in_an_empty_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=PROJECT,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "empty").mkdir()
    succeed(
        "run", "30", "-p", "data", "simulated", cwd=tmp_path / "empty", PYTHONPATH=tmp_path / "site"
    )
    assert (tmp_path / "empty/runs/30_recurrence_tables/report/index.html").exists()
    bundled = tmp_path / "site/prognosig/bundled/notebooks"
    assert {path.name for path in bundled.iterdir()} == {
        path.name for path in NOTEBOOKS.glob("*.ipynb")
    }
