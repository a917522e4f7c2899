"""Filling gaps in clinical covariates."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from prognosig.cohorts.vocabulary import number
from prognosig.errors import InputError
from prognosig.models.forest import BalancedForest
from prognosig.models.predictors import is_factor, level_codes

ROWS_AT_ONCE = 256


class CovariateFiller(TransformerMixin, BaseEstimator):
    """Fills gaps with the training median or commonest level; an unseen level counts as a gap.

    Parameters
    ----------
    one_hot : bool, default False
        Make factors indicator columns, for models that know only numbers.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.models import CovariateFiller
    >>> CovariateFiller().fit_transform(pd.DataFrame({"age": [40, None, 60]}))["age"].to_list()
    [40.0, 50.0, 60.0]
    """

    def __init__(self, one_hot: bool = False) -> None:
        self.one_hot = one_hot

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.levels_: dict[str, pd.CategoricalDtype] = {}
        self.fills_: dict[str, object] = {}
        for name, column in X.items():
            if column.isna().all():
                raise InputError(f"Covariate {name!r} is missing for every patient. Leave it out.")
            if is_factor(column):
                factor = column.astype("category").cat.remove_unused_categories()
                self.levels_[name], self.fills_[name] = factor.dtype, factor.mode().iloc[0]
            else:
                self.fills_[name] = float(column.astype(float).median())
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        filled = self._known(X)
        filled = filled.fillna(self.fills_) if filled.isna().to_numpy().any() else filled
        return pd.get_dummies(filled, dtype=float) if self.one_hot else filled

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(list(self.fills_), object)

    def unseen(self, X: pd.DataFrame) -> pd.DataFrame:
        """Which cells hold a level that training did not have."""
        return self._known(X).isna() & X[list(self.fills_)].notna()

    def _known(self, X: pd.DataFrame) -> pd.DataFrame:
        known = {}
        for name in self.fills_:
            if name in self.levels_:
                levels = self.levels_[name]
                codes = level_codes(levels.categories, X[name])
                known[name] = pd.Categorical.from_codes(codes, dtype=levels)
            else:
                known[name] = number(X[name]).to_numpy()
        return pd.DataFrame(known, X.index)


def impute_using_label(X: pd.DataFrame, y: pd.Series, random_state: int | None = 0) -> pd.DataFrame:
    """R's rfImpute: five rounds of averaging over neighbours in a forest grown on the label.

    The filled values carry the label, so cross-validation afterwards is optimistic. It is here to
    reproduce, and to measure, that leak.

    Parameters
    ----------
    X : DataFrame
        Patients x predictors, with gaps.
    y : Series
        Two classes.
    random_state : int, default 0
        Seeds the forests.

    Returns
    -------
    DataFrame
        With no gaps.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.models import impute_using_label
    >>> known = load_cohort("hess", "simulated").clinical
    >>> print(impute_using_label(known[["age", "listed_stage"]], known["response"]).count().min())
    100
    """
    filled, gaps = CovariateFiller().fit_transform(X), X.isna()
    gapped = np.flatnonzero(gaps.any(axis=1))
    rng = np.random.default_rng(random_state)
    for _ in range(5 if len(gapped) else 0):
        forest = BalancedForest(300, balanced=False, random_state=int(rng.integers(2**31)))
        leaves = forest.fit(filled, y).out_of_bag_leaves(filled, y)
        for start in range(0, len(gapped), ROWS_AT_ONCE):
            rows = gapped[start : start + ROWS_AT_ONCE]
            proximity = _proximity(leaves, rows)
            for name in X.columns[gaps.iloc[rows].any()]:
                gap = gaps[name].to_numpy()
                near, seen = proximity[np.ix_(gap[rows], ~gap)] + 1e-12, filled.loc[~gap, name]
                filled.iloc[rows[gap[rows]], X.columns.get_loc(name)] = _weighted(near, seen)
    return filled


def _proximity(leaves: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` x patients: of the trees that left both out, the share with them in one leaf."""
    outside = (leaves >= 0).astype(np.float32)
    together = np.empty((len(rows), leaves.shape[1]))
    for place, row in enumerate(rows):
        trees = leaves[leaves[:, row] >= 0]
        together[place] = (trees == trees[:, [row]]).sum(axis=0)
    return together / np.maximum(outside[:, rows].T @ outside, 1)


def _weighted(near: np.ndarray, seen: pd.Series) -> np.ndarray:
    if not is_factor(seen):
        return near @ seen.to_numpy() / near.sum(axis=1)
    levels = pd.get_dummies(seen, dtype=float)
    return levels.columns[(near @ (levels / levels.sum()).to_numpy()).argmax(axis=1)].to_numpy()
