"""`prognosig reproduce`: choose the data, run every notebook, and gather the results."""

import json
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import requires, version
from pathlib import Path

from prognosig.cohorts.datasets import data_set
from prognosig.compendium import ledger, parameters
from prognosig.compendium.publish import publish
from prognosig.compendium.report import write_report
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.runner import (
    Outcome,
    defaults_of,
    find_notebook,
    quick_parameters,
    run_notebooks,
)
from prognosig.compendium.tables import write_csv
from prognosig.errors import SourceUnavailable
from prognosig.sources.atomic import write_file
from prognosig.sources.cache import code_fingerprint
from prognosig.sources.locations import IN_CHECKOUT, NOTEBOOKS

FELL_BACK = (
    "The real data could not be had, so this run used SIMULATED data: it says nothing about the "
    "papers."
)


def reproduce(
    data: str | None = None, quick: bool = False, output: Path | None = None, fresh: bool = False
) -> int:
    """Return the exit status. With no `data`, use `compact`, or `simulated` if it cannot be had."""
    chosen = _prepare(data)
    folder = RunFolder(output.resolve()) if output else RunFolder.named(chosen + "-quick" * quick)
    print(f"Running the notebooks on {chosen} data{', quickly' * quick}.", file=sys.stderr)
    start, *others = (
        (notebook, folder, {"data": chosen, **(quick_parameters(notebook) if quick else {})})
        for notebook in sorted(NOTEBOOKS.glob("[0-3]*.ipynb"))
    )
    # The first notebook shows the others' verdicts, so it runs last, and every time.
    outcomes = run_notebooks(others, fresh) + run_notebooks([start], fresh=True)
    problems = conclude(folder, outcomes)
    if not data_set(chosen).is_simulated:
        print(f"\n{ledger.scoreboard(folder.ledger()).to_string()}\n")
    if not problems and chosen == "compact" and not quick and not output and IN_CHECKOUT:
        changes = publish(folder)
        print(
            "Refreshed figures/ and notebooks/. "
            + ("These values moved:" if changes else "No value moved.")
        )
        print("".join(f"  {change}\n" for change in changes), end="")
    summary = f"Results on {chosen} data: {folder.path / 'report' / 'index.html'}"
    print(f"{summary}\n{FELL_BACK}" if chosen != (data or "compact") else summary)
    return int(bool(problems))


def run_one(
    name: str, given: Mapping[str, str], quick: bool, output: Path | None, fresh: bool
) -> int:
    """`prognosig run`: one notebook, with parameters as typed. Return the exit status."""
    notebook = find_notebook(name)
    values = (quick_parameters(notebook) if quick else {}) | parameters.from_text(
        given, defaults_of(notebook)
    )
    output = output or (Path(values["output"]) if values.get("output") else None)
    folder = RunFolder(output.resolve()) if output else RunFolder.named(notebook.stem)
    problems = conclude(folder, run_notebooks([(notebook, folder, values)], fresh))
    if not problems:
        print(f"Results: {folder.path / 'report' / 'index.html'}")
    return int(bool(problems))


def conclude(folder: RunFolder, outcomes: Sequence[Outcome]) -> list[str]:
    """Write the ledger, the provenance and the report; print and return what went wrong."""
    records = folder.records()
    problems = [outcome.failure for outcome in outcomes if outcome.failure]
    problems += dict.fromkeys(
        f"Missing cohort {role}: {reason}"
        for outcome in outcomes
        for role, reason in records.get(outcome.name, {}).get("unavailable", {}).items()
    )
    write_csv(folder.ledger(), folder.path / "claims.csv")
    libraries = [
        re.split(r"[^\w-]", line)[0] for line in requires("prognosig") or () if "extra" not in line
    ]
    data_sets = {record["data"] for record in records.values()}
    provenance = {
        "python": platform.python_version(),
        "code": code_fingerprint(),
        "versions": {name: version(name) for name in ["prognosig", *libraries]},
        "inputs": {
            path: sha256
            for name in sorted(data_sets)
            for path, sha256 in data_set(name).input_hashes().items()
        },
        "notebooks": {
            name: {field: record.get(field) for field in ("seconds", "parameters")}
            for name, record in records.items()
        },
    }
    write_file(
        folder.path / "provenance.json", json.dumps(provenance, indent=1, default=str) + "\n"
    )
    write_report(folder, problems)
    for problem in problems:
        print(f"\n{problem}", file=sys.stderr)
    return problems


def _prepare(data: str | None) -> str:
    """Fetch and parse once, here, where progress can be seen. A named data set never falls back."""
    try:
        data_set(data or "compact").prepare()
    except SourceUnavailable as error:
        if data:
            raise
        print(f"{error}\nFalling back to simulated data.", file=sys.stderr)
        return "simulated"
    return data or "compact"
