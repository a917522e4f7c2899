"""Copying a complete default run into the committed `figures/` and `notebooks/`."""

import json
from pathlib import Path

import nbformat
import pandas as pd

from prognosig.compendium import ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.atomic import write_file
from prognosig.io.locations import FIGURES, NOTEBOOKS

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def publish(folder: RunFolder) -> list[str]:
    """Return a line for each claim that moved."""
    before, after = FIGURES / "claims.csv", folder.path / "claims.csv"
    changes = ledger.moved(pd.read_csv(before), pd.read_csv(after)) if before.exists() else []
    copies = {
        FIGURES / name: folder.path / name
        for name in ("claims.csv", "findings.json", "provenance.json")
    }
    for name, record in folder.records().items():
        if not (NOTEBOOKS / f"{name}.ipynb").exists():
            continue
        copy_outputs(folder.notebook(name), NOTEBOOKS / f"{name}.ipynb")
        if record["data"] != "compact":  # the examples for users' own files
            continue
        for file in (f"{stem}.{kind}" for stem in record["figures"] for kind in ("png", "csv")):
            copies[FIGURES / file] = folder.path / "figures" / file
        for file in (f"tables/{stem}.csv" for stem in record["tables"]):
            copies[FIGURES / file] = folder.path / file
    outdated = _published_before() - set(copies)
    for target, source in copies.items():
        write_file(target, source.read_bytes())
    for old in outdated:
        old.unlink(missing_ok=True)
    return changes


def _published_before() -> set[Path]:
    provenance = FIGURES / "provenance.json"
    notebooks = json.loads(provenance.read_bytes())["notebooks"] if provenance.exists() else {}
    files = (file for one in notebooks.values() for file in one.get("outputs", ()))
    ours = (file for file in files if file.endswith((".png", ".csv")))
    return {FIGURES / file.removeprefix("figures/") for file in ours}


def copy_outputs(executed: Path, source: Path) -> None:
    """Give `source` the outputs of its executed copy, without papermill's paths and timings.

    A notebook that was edited while the run went on is left as it is.
    """
    notebook = nbformat.read(source, 4)
    ran = [
        cell
        for cell in nbformat.read(executed, 4).cells
        if "injected-parameters" not in cell.metadata.get("tags", ())
    ]
    if [cell.source for cell in ran] != [cell.source for cell in notebook.cells]:
        return
    code = [pair for pair in zip(notebook.cells, ran, strict=True) if pair[0].cell_type == "code"]
    for count, (cell, result) in enumerate(code, 1):
        cell.execution_count, cell.outputs = count, result.outputs
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    write_file(source, nbformat.writes(notebook) + "\n")
