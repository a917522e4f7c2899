"""`prognosig score` and `prognosig apply`: a user's file in, CSV out, remarks on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

import prognosig
from prognosig.cohorts.user_files import read_clinical, read_cohort
from prognosig.errors import INCOMPLETE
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
    cohort = read_cohort(file, clinical, **reading)
    basis = read_cohort(reference, **reading) if reference else cohort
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
        cohort = read_clinical(file, reading["sample_column"], reading["decimal"])
        names = getattr(steps[0], "feature_names_in_", cohort.clinical)
        table = pd.DataFrame({name: column_of(cohort.clinical, name) for name in names})
    for step in steps:
        table = _apply(step, table, cohort.clinical, alone=len(steps) == 1)
    _print(table)
    return INCOMPLETE if table.attrs.get("problems") else 0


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
