"""The commands that read a user's file. Results go to standard output, and remarks to its error."""

import logging
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import prognosig
from prognosig.analyses.applying import (
    apply_model,
    freeze,
    score_table,
    steps_of,
    takes_expression,
)
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_files import read_clinical, read_cohort
from prognosig.compendium.patient_pages import write_pages
from prognosig.errors import (
    INCOMPLETE,
    InputError,
    NoExpression,
    options_start_with,
    require_known,
)
from prognosig.expression.identifiers import best_resolver
from prognosig.io.atomic import spare_inputs
from prognosig.io.csv_output import csv_text
from prognosig.signatures.breast import Packaged
from prognosig.signatures.registry import SIGNATURES

AFFYMETRIX = {"purity": {"affymetrix": True}}
PACKAGED = [name for name, one in SIGNATURES.items() if isinstance(one, Packaged)]


@contextmanager
def _plain_remarks() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        yield


@_plain_remarks()
def score_file(
    file: str,
    signatures: str | None,
    allow_partial: bool,
    affymetrix: bool,
    er: str | None,
    centring: str,
    save: str | None,
    report: Path | None,
    **reading: Any,
) -> int:
    asked = _signatures(signatures or "")
    outputs = [*map(Path, filter(None, [save])), *_report_files(report)]
    spare_inputs(outputs, [file, *reading.values(), *map(str.strip, (signatures or "").split(","))])
    if len({one.resolve() for one in outputs}) < len(outputs):
        raise InputError("--save and --report name one file. Give each its own.")
    if affymetrix and "purity" not in asked:
        raise InputError("--affymetrix is for purity. Add that to --signatures.")
    cohort, reference = _cohorts(file, reading)
    chosen = asked or {name: name for name in PACKAGED}
    settings: dict[str, Any] = {"er": er, "centring": centring, "allow_partial": allow_partial}
    if affymetrix:
        settings["options"] = AFFYMETRIX
    # What was asked for must be scored; of the default list, we give what the file allows.
    scores = score_table(cohort, chosen, reference, skip_unscorable=not asked, **settings)
    if save:
        scored = {name: chosen[name] for name in scores.attrs["labels"]}
        frozen = freeze(cohort, scored, reference, **settings)
        prognosig.save_model(frozen, save, trained_on=reference or cohort)
    _print(scores, report)
    return INCOMPLETE if (asked and scores.attrs["problems"]) or "unscored" in scores.attrs else 0


@_plain_remarks()
def apply_file(
    path: str,
    file: str,
    affymetrix: bool,
    er: str | None,
    centring: str,
    report: Path | None,
    **reading: Any,
) -> int:
    spare_inputs(_report_files(report), [path, file, *reading.values()])
    model = prognosig.load_model(path)
    if takes_expression(model):
        cohort, reference = _cohorts(file, reading, model.reading_)
    else:
        cohort, reference = _read_patients(file, reading), None
    if affymetrix and "purity" not in getattr(steps_of(model)[0], "states_", ()):
        raise InputError("--affymetrix is for purity, which this model lacks. Leave it out.")
    stated = AFFYMETRIX if affymetrix else None
    table = apply_model(model, cohort, reference, er=er, centring=centring, options=stated)
    _print(table, report)
    return INCOMPLETE if table.attrs.get("problems") or "unscored" in table.attrs else 0


def _report_files(report: Path | None) -> list[Path]:
    return [report, *report.glob("*.html")] if report else []


def _signatures(listed: str) -> dict[str, Any]:
    """Published names, and the sets in any files."""
    found: list[tuple[str, Any]] = []
    for name in dict.fromkeys(filter(None, map(str.strip, listed.split(",")))):
        if not Path(name).suffix and not Path(name).is_file():
            found.append((name.lower(), name.lower()))
            continue
        from prognosig.signatures.files import signature_tables

        tables = signature_tables(name, best_resolver())
        found += [(own, genes) for own, (genes, _) in tables.items()]
    if len(dict(found)) < len(found):
        raise InputError("Two signatures have one name. Rename one in its file.")
    return dict(found)


def _cohorts(
    file: str, reading: dict[str, Any], like: dict[str, Any] | None = None
) -> tuple[Cohort, Cohort | None]:
    """The samples, and any reference, each with its own reading options."""
    reference, prefixed = reading.pop("reference", None), [x for x in reading if "reference_" in x]
    its_own = {name.removeprefix("reference_"): reading.pop(name) for name in prefixed}
    if not reference:
        if its_own:
            raise InputError("There are options for a reference, but no --reference.")
        return read_cohort(file, like=like, **reading), None
    status = its_own.pop("er", None)
    with options_start_with("--reference-"):
        basis = read_cohort(reference, like=like, **its_own)
    cohort = read_cohort(file, like=like, **reading)
    if reading.get("clinical") and basis.clinical.empty:  # one table may list both
        with suppress(InputError):
            basis = read_cohort(reference, reading["clinical"], like=like, **its_own)
    if status:
        basis = replace(basis, clinical=pd.DataFrame({"er": status}, basis.patients))
    return cohort, basis


@_plain_remarks()
def inspect_file(
    file: str,
    outcome: str | None,
    positive: str | None,
    time: str | None,
    time_unit: str,
    dates: str,
    allow_lopsided_loss: bool,
    **reading: Any,
) -> int:
    from prognosig.analyses.reading import account

    if not outcome and (positive or time or time_unit or dates):
        raise InputError("Name the outcome's column too, with --outcome.")
    logging.getLogger("prognosig").setLevel(logging.ERROR)  # the account has the notes
    try:
        not_genes = [reading.pop("not_genes", ""), outcome or "", time or ""]
        cohort = read_cohort(file, not_genes=not_genes, **reading)
    except NoExpression:
        if "clinical" in reading:
            raise
        cohort = _read_patients(file, reading)
    finally:
        logging.getLogger("prognosig").setLevel(logging.NOTSET)
    named = None
    if outcome:
        settings = {"dates": dates, "allow_lopsided_loss": allow_lopsided_loss}
        named = cohort.with_outcome(outcome, time, positive, time_unit, **settings).outcome
    for what, text in account(cohort, named, scores=True).items():
        print(textwrap.fill(f"{what:<17} {text}", 100, subsequent_indent=" " * 18))
    return 0


def _read_patients(file: str, reading: dict[str, Any]) -> Cohort:
    for name in reading:
        require_known(name, ("sample_column", "decimal", "sheet"), "option for a table of patients")
    return read_clinical(file, **reading)


def _print(result: pd.DataFrame, report: Path | None) -> None:
    placed = [f"Placed against {result.attrs['placed']}."] if result.attrs.get("placed") else []
    labels = result.attrs.get("labels", {}).values()
    print(*labels, *placed, *result.attrs["remarks"], sep="\n", file=sys.stderr)
    if report:
        write_pages(result, report)
    sys.stdout.write(csv_text(result.rename_axis("sample"), digits=4))
