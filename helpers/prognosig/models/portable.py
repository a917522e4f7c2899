"""scikit-learn's fitted models as plain arrays, which do not depend on its version."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from prognosig.errors import InputError
from prognosig.models import trees
from prognosig.models.forest import BalancedForest
from prognosig.models.imputation import CovariateFiller

LINEAR = (LogisticRegression, LinearRegression, Ridge, ElasticNet)
FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    intercept: float

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return X.to_numpy(float) @ self.weights + self.intercept

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return expit(np.outer(self.predict(X), [-1, 1]))


@dataclass(frozen=True)
class MeanOfTrees:
    """In the layout of our own forest, with each leaf's value where a split has its gain."""

    nodes: trees.Nodes
    roots: np.ndarray

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        samples = np.ascontiguousarray(X.to_numpy(np.float32), float)  # scikit-learn's precision
        trees.require_sound(self.nodes, self.roots, samples.shape[1])
        values = trees.sum_leaves(
            samples, np.zeros(samples.shape[1], bool), self.nodes, self.roots, self.nodes.gain
        )
        return values / len(self.roots)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        share = self.predict(X)
        return np.column_stack([1 - share, share])


@dataclass(frozen=True)
class Filled:
    """What a task's fitted pipeline does."""

    filler: CovariateFiller
    model: Any

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(self.filler.transform(X))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(self.filler.transform(X))


def portable(pipeline: Pipeline) -> Filled:
    filler, model = pipeline[0], pipeline[-1]
    if isinstance(model, LINEAR):
        return Filled(filler, Linear(np.ravel(model.coef_), float(np.ravel(model.intercept_)[0])))
    if isinstance(model, FORESTS):
        return Filled(filler, _mean_of_trees(model))
    if isinstance(model, BalancedForest):
        return Filled(filler, model)
    raise InputError(
        f"A {type(model).__name__} cannot be saved without pickling it. Use a BalancedForest, or "
        f"one of scikit-learn's {', '.join(kind.__name__ for kind in (*LINEAR, *FORESTS))}."
    )


def _mean_of_trees(forest: Any) -> MeanOfTrees:
    parts, roots = [], [0]
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        # Renumber, so that the two children of every split are neighbours.
        splits = np.flatnonzero(tree.children_left >= 0)
        children = np.column_stack([tree.children_left, tree.children_right])
        order = np.r_[0, children[splits].ravel()]
        left = np.where(children[:, 0] >= 0, np.argsort(order)[children[:, 0]] + roots[-1], 0)
        feature = np.maximum(tree.feature, trees.LEAF)
        columns = feature.astype(np.int32), left.astype(np.int32), tree.threshold
        parts.append([column[order] for column in (*columns, tree.value[:, 0, -1])])
        roots.append(roots[-1] + len(order))
    nodes = trees.Nodes(*map(np.concatenate, zip(*parts, strict=True)))
    return MeanOfTrees(nodes, np.array(roots[:-1]))
