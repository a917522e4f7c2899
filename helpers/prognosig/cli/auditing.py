"""`prognosig audit`."""

import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from prognosig.analyses.auditing import audit
from prognosig.compendium.audit_report import write_audit
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import INCOMPLETE, InputError
from prognosig.io.registry import LACKED

OUTCOME_OPTIONS = ("positive", "time_unit", "dates", "allow_lopsided_loss")


def audit_files(
    signature: str,
    on: list[str],
    trained_on: list[str],
    outcome: str | None,
    time: str | None,
    covariates: str,
    only: str,
    horizon: float | None,
    n_nulls: int,
    seed: int,
    allow_partial: bool,
    output: Path | None,
    **reading: Any,
) -> int:
    settings = {name: value for name in OUTCOME_OPTIONS if (value := reading.pop(name))}
    if not outcome and (time or settings):
        raise InputError("Name the outcome's column too, with --outcome.")
    cohorts: list[Any] = list(on)
    files = [
        one
        for one in on
        if (Path(one).is_file() or Path(one).suffix)
        and Path(one).suffix.lower() not in (".yml", ".yaml")
    ]
    if reading:
        if len(files) != 1:
            raise InputError(
                "--clinical and the reading options are for one file. Describe each cohort in a "
                "YAML file."
            )
        unnamed = {"not_genes": [reading.get("not_genes"), outcome, time, covariates]}
        cohorts[on.index(files[0])] = {"expression": files[0], **reading, **unnamed}
    result = audit(
        signature,
        cohorts,
        (time, outcome) if time else outcome,
        covariates,
        trained_on,
        n_nulls,
        seed,
        only=only,
        horizon=horizon,
        allow_partial=allow_partial,
        **settings,
    )
    name = re.sub(r"[^\w-]", "_", f"audit-{Path(signature).stem}-{Path(on[0]).stem}")
    folder = RunFolder(output.resolve()) if output else RunFolder.named(name)
    write_audit(result, folder, [signature, *on, *trained_on, *reading.values()])
    for cohort, notes in result.notes.items():
        if notes:
            print(f"{cohort}: " * bool(cohort) + " ".join(notes), file=sys.stderr)
    print(*(textwrap.fill(one, 100, subsequent_indent="  ") for one in result.sentences), sep="\n")
    print(f"Report: {folder.path / 'report.html'}")
    lacks_cohort = any(
        file in " ".join(notes) for notes in result.notes.values() for file in LACKED
    )
    return INCOMPLETE if lacks_cohort else 0
