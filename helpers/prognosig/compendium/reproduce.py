"""`prognosig reproduce`: choose the data, run every notebook, and gather the results."""

import json
import os
import platform
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import requires, version
from pathlib import Path

from prognosig.catalogue.datasets import data_set
from prognosig.compendium import ledger, parameters, runner
from prognosig.compendium.publish import publish
from prognosig.compendium.report import write_report
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import FAILED, INCOMPLETE, InputError, SourceUnavailable
from prognosig.io.atomic import write_file
from prognosig.io.cache import code_fingerprint
from prognosig.io.csv_output import write_csv
from prognosig.io.locations import IN_CHECKOUT, NOTEBOOKS

FELL_BACK = (
    "The real data could not be had, so this run used SIMULATED data: it says nothing about the "
    "papers."
)


def reproduce(
    data: str | None = None,
    quick: bool = False,
    output: Path | None = None,
    fresh: bool = False,
    cohort_settings: str = "",
) -> int:
    """Return the exit status. With no `data`, use `compact`, or `simulated` if it cannot be had."""
    chosen, missing = _prepare(data, cohort_settings)
    folder = RunFolder(output.resolve()) if output else RunFolder.named(chosen + "-quick" * quick)
    print(f"Running the notebooks on {chosen} data{', quickly' * quick}.", file=sys.stderr)
    jobs = []
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        given = {"data": chosen, "cohort_settings": cohort_settings}
        given = given if "data" in runner.defaults_of(notebook) else {}
        jobs.append(
            (notebook, folder, given | (runner.quick_parameters(notebook) if quick else {}))
        )
    for name in set(folder.records()) - {notebook.stem for notebook, _, _ in jobs}:
        folder.forget(name)
        folder.notebook(name).unlink(missing_ok=True)
    with _offline():
        # The first notebook shows the others' verdicts, so it runs last, and every time.
        runs = runner.run_notebooks(jobs[1:], fresh) + runner.run_notebooks(jobs[:1], fresh=True)
    status = conclude(folder, runs, missing)
    if not data_set(chosen).is_simulated:
        print(f"\n{ledger.scoreboard(folder.ledger()).to_string()}\n")
    if not status and chosen == "compact" and not quick and not output and IN_CHECKOUT:
        changes = "".join(f"\n  {change}" for change in publish(folder))
        moved = f"These values moved:{changes}" if changes else "No value moved."
        print(f"Refreshed figures/ and notebooks/. {moved}")
    states = {FAILED: ", with failures", INCOMPLETE: f", without {', '.join(missing)}", 0: ""}
    print(f"Results on {chosen} data{states[status]}: {folder.path / 'report' / 'index.html'}")
    if chosen != (data or "compact"):
        print(FELL_BACK)
    return status


@contextmanager
def _offline() -> Iterator[None]:
    """Whatever could be fetched has been, so no notebook need wait on a server that is down."""
    before = os.environ.get("PROGNOSIG_OFFLINE", "")
    os.environ["PROGNOSIG_OFFLINE"] = "1"
    try:
        yield
    finally:
        os.environ["PROGNOSIG_OFFLINE"] = before


def run_one(
    name: str, given: Sequence[tuple[str, str]], quick: bool, output: Path | None, fresh: bool
) -> int:
    """`prognosig run`: one notebook, with parameters as typed. Return the exit status."""
    notebook = runner.find_notebook(name)
    values = (runner.quick_parameters(notebook) if quick else {}) | parameters.from_text(
        dict(given), runner.defaults_of(notebook)
    )
    output = output or (Path(values["output"]) if values.get("output") else None)
    folder = RunFolder(output.resolve()) if output else RunFolder.named(notebook.stem)
    status = conclude(folder, runner.run_notebooks([(notebook, folder, values)], fresh), {})
    if status != FAILED:
        print(f"Results: {folder.path / 'report' / 'index.html'}")
    return status


def conclude(folder: RunFolder, runs: Sequence[runner.Run], missing: Mapping[str, str]) -> int:
    """Write the ledger, provenance and report, print what went wrong, and return the status."""
    records = folder.records()
    failures = [run.failure for run in runs if run.failure]
    met = {
        role: why
        for run in runs
        for role, why in records.get(run.name, {}).get("unavailable", {}).items()
    }
    reasons = dict.fromkeys((met | dict(missing)).values())
    problems = failures + [f"Missing: {reason}" for reason in reasons]
    write_csv(folder.ledger(), folder.path / "claims.csv")
    libraries = [
        re.split(r"[^\w-]", line)[0] for line in requires("prognosig") or () if "extra" not in line
    ]
    provenance = {
        "python": platform.python_version(),
        "code": code_fingerprint(),
        "versions": {name: version(name) for name in ["prognosig", *libraries]},
        "inputs": {
            file: sha256 for record in records.values() for file, sha256 in record["files"].items()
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
    return FAILED if failures else INCOMPLETE if problems else 0


def _prepare(data: str | None, cohort_settings: str) -> tuple[str, dict[str, str]]:
    """Fetch and parse once, here, where progress can be seen. A named data set never falls back."""
    if cohort_settings and data != "original":
        raise InputError(
            "Cohort settings are for the original data. Add --data original, or DATA=original."
        )
    try:
        return data or "compact", data_set(data or "compact", cohort_settings).prepare()
    except SourceUnavailable as error:
        if data:
            raise
        print(f"{error}\nFalling back to simulated data.", file=sys.stderr)
        return "simulated", {}
