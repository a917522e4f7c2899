"""The columns that a user names: outcomes in any spelling, and covariates."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.tables import NUMBER
from prognosig.errors import InputError, examples
from prognosig.expression import vocabulary
from prognosig.expression.vocabulary import column_of


def binary(column: pd.Series, positive: object = "") -> pd.Series:
    """1 for the `positive` label and 0 for the other. The usual spellings need no `positive`."""
    labels = column.map(_plain, na_action="ignore").mask(lambda text: text.isin(vocabulary.UNKNOWN))
    levels, wanted = list(labels.dropna().unique()), _plain(positive)
    if wanted in levels and len(levels) == 2:
        return (labels == wanted).astype(float).where(labels.notna())
    for translate in (vocabulary.response, vocabulary.happened):
        try:
            known = translate(column).astype(float)
            flipped = bool(wanted) and translate(pd.Series([wanted])).iloc[0] == 0
        except InputError:
            continue
        if known.nunique() == 2:
            return 1 - known if flipped else known
    raise InputError(
        f"Column {column.name!r} has the values {examples(levels, 8)}. An outcome needs exactly two"
        + (
            f", one of them {positive!r}."
            if wanted
            else "; say which is the event with `positive`."
        )
    )


def _plain(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def covariate(table: pd.DataFrame, name: str) -> pd.Series:
    """One stray word must not turn a column of numbers into categories."""
    column = column_of(table, name)
    if column.dtype == object:
        cells = column.dropna()
        numeric = cells.map(lambda cell: bool(NUMBER.fullmatch(cell))).astype(bool)
        if numeric.mean() > 0.5 and cells[numeric].nunique() > 6:
            raise InputError(
                f"Column {column.name!r} holds numbers, but sample {cells.index[~numeric][0]} "
                f"has {cells[~numeric].iloc[0]!r}. Correct it, or leave the cell empty."
            )
    return column


def with_outcome(
    cohort: Cohort,
    outcome: str,
    positive: object = "",
    time: str = "",
    covariates: Sequence[str] = (),
) -> Cohort:
    """The patients with a known outcome, and only `covariates`, `outcome` and `time`."""
    try:
        table = cohort.clinical
        known = {"outcome": binary(column_of(table, outcome), positive)}
        if time:
            known["time"] = vocabulary.number(column_of(table, time))
        for name in covariates:
            if name in known or column_of(table, name).name in [
                column_of(table, one).name for one in (outcome, time) if one
            ]:
                raise InputError(f"{name!r} is the outcome, so it cannot be a covariate too.")
        columns = {name: covariate(table, name) for name in covariates}
    except InputError as error:
        raise InputError(f"{cohort.name}: {error}") from error
    return replace(cohort, clinical=pd.DataFrame(columns | known)).known(*known)
