"""Turning a table of numbers and factors into the arrays that the tree kernel reads."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from prognosig.cohorts.vocabulary import comparable, number, plain
from prognosig.errors import InputError
from prognosig.models.trees import MAX_LEVELS, MAX_SAMPLES, UNSEEN_LEVEL, Data

Levels = dict[int, tuple[pd.Index, bool]]  # by column position: the levels, and whether ordered


def is_factor(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column.infer_objects())


def level_codes(levels: pd.Index, column: pd.Series) -> np.ndarray:
    """Each cell's place among the levels, or -1. "Positive" and "pos" are both "positive"."""
    codes = levels.get_indexer(column.astype(object))
    for same in (plain, comparable):
        unmatched = (codes < 0) & column.notna().to_numpy()
        if unmatched.any():
            keys = pd.Series(range(len(levels)), [same(level) for level in levels])
            keys = keys[~keys.index.duplicated(keep=False)].to_dict()
            codes[unmatched] = [keys.get(same(cell), -1) for cell in column[unmatched]]
    return codes


def factor_levels(X: pd.DataFrame | ArrayLike) -> Levels:
    """Text and categorical columns are factors. An ordered one is split like a number, as in R."""
    if not isinstance(X, pd.DataFrame):
        return {}
    levels = {}
    for position, dtype in enumerate(X.dtypes):
        if dtype.kind in "biuf" or not is_factor(X.iloc[:, position]):
            continue
        factor = pd.Categorical(X.iloc[:, position])
        names = (
            factor.categories if factor.ordered else factor.remove_unused_categories().categories
        )
        if len(names) > MAX_LEVELS and not factor.ordered:
            raise InputError(
                f"Predictor {X.columns[position]!r} is text with {len(names)} levels; the limit is "
                f"{MAX_LEVELS}. Convert it to numbers if it holds numbers, or merge rare levels."
            )
        levels[position] = (names, bool(factor.ordered))
    return levels


def encode(X: pd.DataFrame | ArrayLike, levels: Levels) -> np.ndarray:
    """Samples x predictors as floats, with each factor replaced by its level's number."""
    if isinstance(X, pd.DataFrame) and X.isna().to_numpy().any():
        gaps = X.isna().sum()
        raise InputError(
            f"Predictor {gaps.idxmax()!r} has {gaps.max()} missing value(s) (NaN). "
            "Drop those patients, or impute within the training fold."
        )
    if isinstance(X, pd.DataFrame):
        worded = [at for at, kind in enumerate(X.dtypes) if kind.kind == "O" and at not in levels]
        X = X.copy() if worded else X
        for position in worded:
            X.isetitem(position, number(X.iloc[:, position]))
    if levels:
        X = pd.DataFrame(X).copy()
        for position, (names, ordered) in levels.items():
            column = X.iloc[:, position]
            codes = level_codes(names, column)
            if ordered and (codes < 0).any():
                raise InputError(
                    f"Ordered predictor {column.name!r} has the unknown level "
                    f"{column[codes < 0].iloc[0]!r}. Add it to the categories before fitting."
                )
            X.isetitem(position, np.where(codes < 0, UNSEEN_LEVEL, codes))
    return check_array(X, dtype=np.float64, order="C")


def unordered(levels: Levels, n_predictors: int) -> np.ndarray:
    return np.array([not levels.get(index, ((), True))[1] for index in range(n_predictors)])


def training_data(samples: np.ndarray, levels: Levels, second_class: np.ndarray) -> Data:
    if len(samples) > MAX_SAMPLES:
        raise InputError(f"The forest takes at most {MAX_SAMPLES:,} samples. Fit it on a subset.")
    values = samples.T.copy()
    factors = unordered(levels, len(values))
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    rises = np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0
    positions = rises.astype(np.int64).cumsum(axis=1)
    # Narrow ranks keep more of them in the processor's cache.
    ranks = np.empty(values.shape, np.uint16 if len(samples) <= 2**16 else np.uint32)
    distinct = np.zeros_like(values)
    np.put_along_axis(ranks, order, positions, axis=1)
    np.put_along_axis(distinct, positions, ordered, axis=1)
    ranks[factors] = values[factors]
    n_ranks = ranks.max(axis=1).astype(np.uint64) + 1
    return Data(
        values, ranks, distinct, n_ranks, factors, 1 + (second_class.astype(np.uint64) << 32)
    )
