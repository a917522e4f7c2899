"""Checking outcomes before anything is computed from them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from prognosig.errors import InputError, examples

# Sorted as text, these would put the event first and turn every score upside down.
EVENT_FIRST = [("pcr", "rd"), ("dead", "living"), ("case", "control")]


def require_same_patients(*columns: Any) -> None:
    """Arguments are paired by position, so labelled ones must list the same patients in order."""
    lengths = [np.shape(column)[0] for column in columns]
    if len(set(lengths)) > 1:
        raise InputError(f"Inputs have inconsistent numbers of samples: {lengths}. Align them.")
    labelled = [
        column.index
        for column in columns
        if isinstance(column, pd.Series | pd.DataFrame)
        and not isinstance(column.index, pd.RangeIndex)
    ]
    if any(not index.equals(labelled[0]) for index in labelled[1:]):
        raise InputError(
            "Inputs list different patients, or the same in another order. "
            "Align them first, as in y.loc[X.index]."
        )


def two_classes(y: ArrayLike, X: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """The two sorted labels, and which samples have the second: the class that scores point to."""
    labels = column_or_1d(y, warn=True)
    if X is not None:
        require_same_patients(
            X if hasattr(X, "shape") else np.asarray(X), y if hasattr(y, "shape") else labels
        )
    if pd.isna(labels).any():
        raise InputError(
            f"{pd.isna(labels).sum()} outcome(s) are missing (NaN). Drop those patients."
        )
    check_classification_targets(labels)
    classes = np.unique(labels)
    if len(classes) != 2:
        raise InputError(
            f"Only binary classification is supported, but the outcome has {len(classes)} "
            f"class{'es' * (len(classes) > 1)}: {examples(classes)}."
        )
    if tuple(str(label).lower() for label in classes) in EVENT_FIRST:
        classes = classes[::-1]
    return classes, labels == classes[1]


def finite(values: ArrayLike, what: str) -> np.ndarray:
    numbers = pd.Series(np.asarray(values).ravel()).to_numpy(dtype=float, na_value=np.nan)
    bad = ~np.isfinite(numbers)
    if bad.any():
        where = values.index[bad] if isinstance(values, pd.Series) else np.flatnonzero(bad)
        raise InputError(
            f"The {what} is missing or infinite for {examples(where)}. Drop those patients."
        )
    return numbers


def survival_outcome(time: ArrayLike, event: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    require_same_patients(time, event)
    times, events = finite(time, "time"), finite(event, "event")
    if not np.isin(events, (0, 1)).all():
        raise InputError(
            "Events must be 1 (event) or 0 (censored), but they are "
            f"{examples(np.unique(events))}. If they are coded 1 and 2, as in R, subtract 1."
        )
    if (times < 0).any():
        raise InputError(
            f"{(times < 0).sum()} survival time(s) are negative. Correct or drop them."
        )
    return times, events.astype(bool)
