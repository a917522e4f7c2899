"""R's random forest as a scikit-learn classifier."""

from collections.abc import Callable
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from prognosig.errors import InputError
from prognosig.models import predictors, trees
from prognosig.models.classifier import TwoClassModel, two_classes
from prognosig.models.trees import Data, Nodes, Rules, Scratch
from prognosig.parallel import in_threads, thread_count

NODES_PER_GROVE = 2**19


class Grove(NamedTuple):
    """The trees that one task grew."""

    nodes: Nodes
    roots: np.ndarray
    seeds: np.ndarray


class BalancedForest(TwoClassModel):
    """A two-class forest that behaves as R's randomForest (Liaw and Wiener 2002, R News 2:18).

    Probabilities are shares of hard votes. Text and categorical columns are unordered factors. A
    node whose drawn predictors are all constant becomes a leaf. Missing values are an error.

    Parameters
    ----------
    n_estimators : int, default 500
        The number of trees.
    balanced : bool, default True
        Each tree draws the smaller class's size from each class, with replacement. If False, it
        draws a plain bootstrap sample.
    max_features : int, optional
        Predictors tried per node (R's mtry); by default the square root, rounded down.
    node_size : int, default 1
        A node with at most this many distinct cases is not split.
    permutation_importance : bool, default False
        Also measure `mean_decrease_accuracy_`.
    positive : label, optional
        The label that is the event, and so comes second in `classes_` and `predict_proba`. The
        usual words need none. Labels that name no event are sorted, since the forest treats both
        alike.
    n_jobs : int or None, default -1
        Threads, with -1 for every core. The result does not depend on it.
    random_state : int or None
        The seed.

    Attributes
    ----------
    oob_decision_function_ : ndarray
        Out-of-bag vote shares; NaN for a sample that was in every bag.
    mean_decrease_gini_ : ndarray
        R's MeanDecreaseGini; `feature_importances_` is the same, summing to 1.
    mean_decrease_accuracy_, mean_decrease_accuracy_se_ : ndarray
        R's unscaled MeanDecreaseAccuracy and its standard error. R prints their ratio.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import BalancedForest
    >>> X = pd.DataFrame({"er": ["positive", "negative"] * 10})
    >>> forest = BalancedForest(50, random_state=0).fit(X, ["Living", "Deceased"] * 10)
    >>> forest.classes_.tolist(), forest.predict_proba(X[:2])[:, 1].tolist()
    (['Living', 'Deceased'], [0.0, 1.0])
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        balanced: bool = True,
        max_features: int | None = None,
        node_size: int = 1,
        permutation_importance: bool = False,
        positive: object = None,
        n_jobs: int | None = -1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.balanced = balanced
        self.max_features = max_features
        self.node_size = node_size
        self.permutation_importance = permutation_importance
        self.positive = positive
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        self.levels_ = predictors.factor_levels(X)
        samples = predictors.encode(X, self.levels_)
        validate_data(self, X, y, skip_check_array=True)
        self.labels_, second = two_classes(y, X, self.positive, symmetric=True)
        data = predictors.training_data(samples, self.levels_, second)
        rules, seeds = self._rules(data), self._seeds()
        rows, first = _by_class(np.arange(len(second)), second)
        largest = _largest_tree(rows, first, rules)

        def grow(seeds: np.ndarray) -> tuple[Grove, np.ndarray]:
            nodes, roots = Nodes.empty(largest * len(seeds)), np.empty(len(seeds), np.int64)
            votes = np.zeros((len(rows), 2), np.int64)
            work = Scratch.for_data(data)
            used = trees.grow_trees(
                data, rules, work, rows, first, rows, seeds, nodes, roots, votes, True
            )
            return Grove(Nodes(*(array[:used].copy() for array in nodes)), roots, seeds), votes

        # The groves depend on the data alone, so sums over them are the same for any n_jobs.
        per_grove = int(np.clip(NODES_PER_GROVE // largest, 1, 250))
        grown = in_threads(
            grow, np.split(seeds, range(per_grove, len(seeds), per_grove)), self.n_jobs
        )
        self.groves_ = [grove for grove, _ in grown]
        votes = np.sum([votes for _, votes in grown], axis=0)
        cast = votes.sum(axis=1, keepdims=True)
        self.oob_decision_function_ = votes / np.where(cast > 0, cast, np.nan)
        gains = np.zeros(self.n_features_in_)
        for nodes, _, _ in self.groves_:
            gains += np.bincount(nodes.feature + 1, nodes.gain, len(gains) + 1)[1:]
        self.mean_decrease_gini_ = gains / self.n_estimators
        self.feature_importances_ = gains / (gains.sum() or 1)
        if self.permutation_importance:
            self._measure_permutation_importance(data, second)
        return self

    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame) and not self.levels_:
            X = predictors.encode(X, {})
        validate_data(self, X, reset=False, skip_check_array=True)
        samples = predictors.encode(X, self.levels_)
        factors = predictors.unordered(self.levels_, self.n_features_in_)

        def vote(block: np.ndarray) -> np.ndarray:
            votes = np.zeros(len(block))
            for grove in self.groves_:
                votes += trees.sum_leaves(
                    block, factors, grove.nodes, grove.roots, grove.nodes.child
                )
            return votes

        blocks = np.array_split(samples, thread_count(self.n_jobs))
        share = np.concatenate(in_threads(vote, blocks, self.n_jobs)) / self.n_estimators
        return np.column_stack([1 - share, share])

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """The majority's class; an even vote goes to the first."""
        second = self.predict_proba(X)[:, 1] > 0.5
        return self.labels_[second.astype(int)]

    def predict_folds(
        self,
        X: pd.DataFrame | ArrayLike,
        is_event: np.ndarray,
        folds: np.ndarray,
        n_jobs: int | None,
    ) -> np.ndarray:
        """Out-of-fold votes for the second class, for fold numbers given as repeats x samples.

        Equal to fitting on each training fold, but no tree is stored or grown further than the
        held-out samples need. `repeated_cv_auc` uses it.
        """
        levels, second = predictors.factor_levels(X), is_event
        data = predictors.training_data(predictors.encode(X, levels), levels, second)
        rules, seeds = self._rules(data), self._seeds()

        def one_repeat(fold_of: np.ndarray) -> np.ndarray:
            work, nodes = Scratch.for_data(data), Nodes.empty(2 * len(second))
            votes, no_roots = np.zeros((len(second), 2), np.int64), np.empty(0, np.int64)
            for fold in np.unique(fold_of):
                rows, first = _by_class(np.flatnonzero(fold_of != fold), second)
                held_out = np.flatnonzero(fold_of == fold).astype(np.uint32)
                trees.grow_trees(
                    data, rules, work, rows, first, held_out, seeds, nodes, no_roots, votes, False
                )
            return votes[:, 1] / self.n_estimators

        return np.array(in_threads(one_repeat, folds, n_jobs))

    def out_of_bag_leaves(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> np.ndarray:
        """Trees x training samples: each one's leaf where it was out of the bag, otherwise -1."""
        _, second = two_classes(y, X, self.positive, symmetric=True)
        data = predictors.training_data(predictors.encode(X, self.levels_), self.levels_, second)
        return np.vstack(self._by_grove(trees.out_of_bag_leaves, data, second))

    def _by_grove(self, kernel: Callable, data: Data, second: np.ndarray) -> list[np.ndarray]:
        rows, first = _by_class(np.arange(len(second)), second)

        def one(grove: Grove) -> np.ndarray:
            bags = data, Scratch.for_data(data), rows, first, bool(self.balanced), grove.seeds
            return kernel(*bags, grove.nodes, grove.roots)

        return in_threads(one, self.groves_, self.n_jobs)

    def _measure_permutation_importance(self, data: Data, second: np.ndarray) -> None:
        sums = np.sum(self._by_grove(trees.permutation_losses, data, second), axis=0)
        mean, mean_square = sums / self.n_estimators
        self.mean_decrease_accuracy_ = mean
        variance = np.maximum(mean_square - mean**2, 0)
        self.mean_decrease_accuracy_se_ = np.sqrt(variance / self.n_estimators)

    def _rules(self, data: Data) -> Rules:
        n_predictors = len(data.values)
        tries = int(np.sqrt(n_predictors)) if self.max_features is None else self.max_features
        counts = {"n_estimators": self.n_estimators, "node_size": self.node_size}
        for name, value in (counts | {"max_features": tries}).items():
            if not isinstance(value, Integral) or value < 1:
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
        return Rules(int(min(tries, n_predictors)), int(self.node_size), bool(self.balanced))

    def _seeds(self) -> np.ndarray:
        return check_random_state(self.random_state).randint(
            2**64, size=self.n_estimators, dtype=np.uint64
        )


def _by_class(rows: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows with the first class's in front, and the number of those."""
    in_second = second[rows]
    first = len(rows) - int(in_second.sum())
    if first in (0, len(rows)):
        raise InputError("A training fold holds one class only. Use stratified folds.")
    return np.concatenate([rows[~in_second], rows[in_second]]).astype(np.uint32), first


def _largest_tree(rows: np.ndarray, first: int, rules: Rules) -> int:
    return 2 * (2 * min(first, len(rows) - first) if rules.balanced else len(rows))
