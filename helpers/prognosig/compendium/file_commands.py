"""`prognosig score` and `prognosig apply`: a user's file in, CSV out, remarks on standard error."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_files import read_clinical, read_cohort
from prognosig.compendium.tables import csv_text
from prognosig.errors import INCOMPLETE, InputError
from prognosig.expression.vocabulary import column_of
from prognosig.signatures.frozen import FrozenScores
from prognosig.signatures.scoring import SIGNATURES, score

PACKAGED = [*(name for name in SIGNATURES if name != "e2f4"), "pam50"]
# The library's messages name its arguments; here the same things are options.
AS_OPTIONS = {
    "allow_partial=True": "--allow-partial",
    "reference=": "--reference",
    "clinical=": "--clinical",
    "genes='rows' or genes='columns'": "--genes rows or --genes columns",
    "decimal=": "--decimal ",
    "sample_column": "--sample-column",
    "State the scale": "State it with --scale",
}


def score_file(options: Namespace) -> int:
    asked = [name.strip().lower() for name in (options.signatures or "").split(",") if name.strip()]
    with _remarks():
        cohort = _read(options.file, options.clinical, options)
        reference = _read(options.reference, None, options) if options.reference else None
        # What was asked for must be scored; of the default list, we give what the file allows.
        scores = score(
            cohort.expression,
            asked or PACKAGED,
            cohort.clinical,
            reference and reference.expression,
            allow_partial=options.allow_partial,
            skip_unscorable=not asked,
        )
        if options.save:
            from prognosig.models.storage import save_model

            basis = reference or cohort
            frozen = FrozenScores(list(scores), allow_partial=options.allow_partial)
            save_model(frozen.fit(basis.expression, basis.clinical), options.save)
    _print(scores)
    return INCOMPLETE if asked and scores.attrs["problems"] else 0


def apply_model(options: Namespace) -> int:
    from prognosig.models.forest import BalancedForest
    from prognosig.models.neighbours import CorrelationKNN
    from prognosig.models.response_signature import ResponseSignature
    from prognosig.models.storage import load_model

    with _remarks():
        model = load_model(options.model)
        if isinstance(model, FrozenScores | ResponseSignature | CorrelationKNN):
            cohort = _read(options.file, options.clinical, options)
        else:
            cohort = read_clinical(options.file, options.sample_column, options.decimal)
        if isinstance(model, FrozenScores):
            result = model.transform(
                cohort.expression, cohort.clinical, skip_unscorable=len(model.signatures) > 1
            )
        elif isinstance(model, ResponseSignature | CorrelationKNN):
            result = pd.DataFrame(
                {"score": model.decision_function(cohort.expression)}, cohort.patients
            )
            if isinstance(model, CorrelationKNN):
                result["band"] = model.predict_band(cohort.expression)
        elif isinstance(model, BalancedForest):
            columns = {
                name: column_of(cohort.clinical, name)
                for name in getattr(model, "feature_names_in_", cohort.clinical)
            }
            result = pd.DataFrame(
                {"votes": model.predict_proba(pd.DataFrame(columns))[:, 1]}, cohort.patients
            )
        else:
            result = model.predict(
                pd.DataFrame(
                    {
                        name: column_of(cohort.clinical, name)
                        for name in [model.biomarker, *model.filler_.fills_]
                    }
                )
            )
    _print(result)
    return INCOMPLETE if result.attrs.get("problems") else 0


def _read(expression: str, clinical: str | None, options: Namespace) -> Cohort:
    return read_cohort(
        expression,
        clinical,
        genes=options.genes,
        scale=options.scale,
        sample_column=options.sample_column,
        decimal=options.decimal,
    )


def _print(result: pd.DataFrame) -> None:
    for label in result.attrs.get("labels", {}).values():
        print(label, file=sys.stderr)
    sys.stdout.write(csv_text(result.rename_axis("sample"), digits=12))


def _as_options(message: object) -> str:
    text = str(message)
    for argument, option in AS_OPTIONS.items():
        text = text.replace(argument, option)
    return text


@contextmanager
def _remarks() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(
            _as_options(message), file=sys.stderr
        )
        try:
            yield
        except InputError as error:
            raise InputError(_as_options(error)) from error
