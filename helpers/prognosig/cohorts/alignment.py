"""Pairing each patient's values across the arguments of a call."""

from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.vocabulary import number
from prognosig.errors import InputError, examples


def patients_of(*inputs: Any) -> pd.Index:
    """The labels of the first input that has any; otherwise positions."""
    labelled = (one.index for one in inputs if isinstance(one, pd.Series | pd.DataFrame))
    return next(labelled, pd.RangeIndex(len(inputs[0])))


def aligned(values: Any, patients: pd.Index) -> pd.Series:
    """In the order of `patients`: by label where both sides have them, otherwise by position."""
    column = values if isinstance(values, pd.Series) else pd.Series(np.asarray(values))
    if len(column) != len(patients):
        raise InputError(
            f"Inputs have inconsistent numbers of samples: {len(patients)} and {len(column)}. "
            "Give each the same patients."
        )
    if column is not values or column.index.equals(patients):
        return column.set_axis(patients)
    if patients.is_unique and patients.isin(column.index).all():
        return column.loc[patients]
    # Row numbers on one side, against names on the other, were never meant as labels.
    sides = (column.index, patients)
    if any(one.equals(pd.RangeIndex(len(one))) for one in sides) and any(
        one.inferred_type != "integer" for one in sides
    ):
        return column.set_axis(patients)
    raise InputError(
        f"Inputs list different patients: {examples(patients, 3)} against "
        f"{examples(column.index, 3)}. Index them by the same IDs, or pass arrays in one order."
    )


def finite(values: Any, what: str, patients: pd.Index | None = None) -> np.ndarray:
    """As floats with no gaps, in the order of `patients`."""
    column = aligned(values, patients_of(values) if patients is None else patients)
    numbers = (number(column) if column.dtype == object else column).to_numpy(
        float, na_value=np.nan
    )
    if not np.isfinite(numbers).all():
        where = examples(column.index[~np.isfinite(numbers)])
        raise InputError(f"The {what} is missing or infinite for {where}. Drop those patients.")
    return numbers
