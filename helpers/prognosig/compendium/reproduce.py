"""`prognosig reproduce`: choose the data, run every notebook, and gather the results."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from unittest.mock import patch

from prognosig.compendium import ledger, parameters, runner
from prognosig.compendium.publish import publish
from prognosig.compendium.report import write_index
from prognosig.compendium.results import write_summary
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import FAILED, INCOMPLETE, InputError, SourceUnavailable, examples, in_brief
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
    # Whatever could be fetched has been, so no notebook need wait on a server that is down.
    with folder.held(), patch.dict(os.environ, PROGNOSIG_OFFLINE="1"):
        # The first notebook shows the others' verdicts, so it runs last, and every time.
        runs = runner.run_notebooks(jobs[1:], fresh) + runner.run_notebooks(jobs[:1], fresh=True)
        status = conclude(folder, runs, missing)
        if (counts := ledger.scoreboard(folder.ledger())).any(axis=None):
            print(f"\n{counts.to_string()}\n")
        elif quick:
            print("A quick run departs from the papers' protocols, so it gives no verdicts.")
        whole = not status and not any(run.lacked for run in runs)
        if whole and chosen == "compact" and not quick and not output and IN_CHECKOUT:
            changes = "".join(f"\n  {change}" for change in publish(folder))
            moved = f"These values moved:{changes}" if changes else "No value moved."
            print(f"Refreshed figures/ and notebooks/. {moved}")
    states = {FAILED: ", with failures", INCOMPLETE: ", incomplete", 0: ""}
    print(f"Results on {chosen} data{states[status]}: {folder.path / 'report' / 'index.html'}")
    if chosen != (data or "compact"):
        print(FELL_BACK)
    return status


def run_one(
    name: str, given: Sequence[tuple[str, str]], quick: bool, output: Path | None, fresh: bool
) -> int:
    """`prognosig run`: one notebook, with parameters as typed. Return the exit status."""
    notebook = runner.find_notebook(name)
    values = (runner.quick_parameters(notebook) if quick else {}) | parameters.from_text(
        dict(given), runner.defaults_of(notebook)
    )
    if output and values.get("output"):
        raise InputError("The output is named twice. Give --output or -p output, not both.")
    output = output or (Path(values["output"]) if values.get("output") else None)
    folder = RunFolder(output.resolve()) if output else RunFolder.named(notebook.stem)
    with folder.held():
        status = conclude(folder, runner.run_notebooks([(notebook, folder, values)], fresh), {})
    if status != FAILED:
        print(f"Results: {folder.path / 'report' / 'index.html'}")
    return status


def conclude(folder: RunFolder, runs: Sequence[runner.Run], missing: Mapping[str, str]) -> int:
    """Say what went wrong, in the report too, and return the status."""
    failures = [run.failure for run in runs if run.failure]
    unavailable = {role: why for run in runs for role, why in run.unavailable.items()} | dict(
        missing
    )
    problems = failures + [f"Missing: {reason}" for reason in in_brief(unavailable.values())]
    status = FAILED if failures else INCOMPLETE if problems else 0
    lacked = {file for run in runs for file in run.lacked if file not in "".join(problems)}
    if lacked:
        problems.append(
            f"These could not be had, so the next run tries again: {examples(sorted(lacked))}."
        )
    if old := [run.name for run in runs if run.kept_old]:
        problems.append(f"The results of {examples(old, 30)} are those of an earlier run.")
    if not all(run.failure or run.kept_old for run in runs):
        write_summary(folder, folder.records(), problems)
    else:
        write_index(folder, folder.records(), problems)
    for problem in problems:
        print(f"\n{problem}", file=sys.stderr)
    return status


def _prepare(data: str | None, cohort_settings: str) -> tuple[str, dict[str, str]]:
    """Fetch and parse once, here, where progress can be seen. A named data set never falls back."""
    from prognosig.catalogue.datasets import data_set  # slow, and `run` needs none of it

    try:
        return data or "compact", data_set(data or "compact", cohort_settings).prepare()
    except SourceUnavailable as error:
        if data:
            raise
        print(f"{error}\nFalling back to simulated data.", file=sys.stderr)
        return "simulated", {}
