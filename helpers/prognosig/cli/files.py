"""The commands that read a user's file. Results go to standard output, and remarks to its error."""

import logging
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

import prognosig
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_files import read_clinical, read_cohort
from prognosig.errors import INCOMPLETE, InputError, NoExpression, options_start_with, require_known
from prognosig.io.columns import column_of
from prognosig.io.csv_output import csv_text
from prognosig.signatures.breast import Packaged
from prognosig.signatures.registry import SIGNATURES
from prognosig.signatures.scoring import score

PACKAGED = [name for name, one in SIGNATURES.items() if isinstance(one, Packaged)]


@contextmanager
def _plain_remarks() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        yield


@_plain_remarks()
def score_file(
    file: str,
    clinical: str | None,
    signatures: str | None,
    reference: str | None,
    allow_partial: bool,
    save: str | None,
    **reading: Any,
) -> int:
    asked = [name.strip().lower() for name in (signatures or "").split(",") if name.strip()]
    prefixed = [name for name in reading if name.startswith("reference_")]
    its_own = {name.removeprefix("reference_"): reading.pop(name) for name in prefixed}
    if its_own and not reference:
        raise InputError("There are options for a reference, but no --reference.")
    cohort = read_cohort(file, clinical, **reading)
    with options_start_with("--reference-"):
        basis = read_cohort(reference, **its_own) if reference else cohort
    # What was asked for must be scored; of the default list, we give what the file allows.
    scores = score(
        cohort.expression,
        asked or PACKAGED,
        cohort.clinical,
        basis.expression if reference else None,
        allow_partial=allow_partial,
        skip_unscorable=not asked,
    )
    if save:
        frozen = prognosig.FrozenScores(list(scores), allow_partial=allow_partial)
        prognosig.save_model(frozen.fit(basis.expression, basis.clinical), save)
    _print(scores)
    return INCOMPLETE if asked and scores.attrs["problems"] else 0


@_plain_remarks()
def apply_model(path: str, file: str, clinical: str | None, **reading: Any) -> int:
    loaded = prognosig.load_model(path)
    steps = [step for _, step in getattr(loaded, "steps", [("", loaded)]) if hasattr(step, "fit")]
    if isinstance(steps[0], prognosig.FrozenScores) or hasattr(steps[0], "genes_"):
        cohort = read_cohort(file, clinical, **reading)
        table = cohort.expression
    else:
        cohort = _read_patients(file, reading)
        names = getattr(steps[0], "feature_names_in_", cohort.clinical)
        table = pd.DataFrame({name: column_of(cohort.clinical, name) for name in names})
    for step in steps:
        table = _apply(step, table, cohort.clinical, alone=len(steps) == 1)
    _print(table)
    return INCOMPLETE if table.attrs.get("problems") else 0


@_plain_remarks()
def inspect_file(
    file: str,
    clinical: str | None,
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
        cohort = read_cohort(file, clinical, not_genes=not_genes, **reading)
    except NoExpression:
        if clinical:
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


def _apply(model: Any, X: pd.DataFrame, clinical: pd.DataFrame, alone: bool) -> pd.DataFrame:
    if isinstance(model, prognosig.FrozenScores):
        return model.transform(X, clinical, skip_unscorable=alone and len(model.states_) > 1)
    if hasattr(model, "decision_function"):
        bands = {"band": model.predict_band(X)} if hasattr(model, "predict_band") else {}
        return pd.DataFrame({"score": model.decision_function(X), **bands}, X.index)
    if hasattr(model, "predict_proba"):
        return pd.DataFrame({"votes": model.predict_proba(X)[:, 1]}, X.index)
    return model.transform(X) if hasattr(model, "transform") else model.predict(X)


def _print(result: pd.DataFrame) -> None:
    for label in result.attrs.get("labels", {}).values():
        print(label, file=sys.stderr)
    sys.stdout.write(csv_text(result.rename_axis("sample"), digits=12))
