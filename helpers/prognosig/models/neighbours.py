"""The recurrence classifier of the lung paper (Oncotarget 2017, PMC5668084)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from prognosig.errors import InputError, examples
from prognosig.evaluation.outcomes import two_classes
from prognosig.expression.checks import (
    as_matrix,
    complete_matrix,
    gene_profile,
    require_alike,
    require_log_scale,
    select_genes,
)
from prognosig.expression.scale import complete_from
from prognosig.models.t_selection import ClassSums

NO_DECISION = 0.5
FEWEST_GENES = 3


class CorrelationKNN(ClassifierMixin, BaseEstimator):
    """Nearest neighbours by Pearson correlation, over standardised genes chosen by t-test.

    The score is the neighbours' weighted vote, from -1 (none recurred) to 1 (all did). Each class
    weighs the same in total, so both kinds of error count equally whatever the class sizes.

    Parameters
    ----------
    n_genes : how many genes to choose.
    n_neighbors : the paper does not give it. By default, the odd number nearest the square root of
        the number of training patients: a rule that never sees an outcome.
    recurrence_weight : the cost of a missed recurrence relative to a false alarm.
    genes : use these genes, and choose none.
    """

    def __init__(
        self,
        n_genes: int = 102,
        n_neighbors: int | None = None,
        *,
        recurrence_weight: float = 1.0,
        genes: Sequence[str] | None = None,
    ) -> None:
        self.n_genes = n_genes
        self.n_neighbors = n_neighbors
        self.recurrence_weight = recurrence_weight
        self.genes = genes

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        expression = self.candidate_genes(X)
        self.classes_, self.recurred_ = two_classes(y, expression)
        chosen = self.choose_genes(
            ClassSums.of(expression.to_numpy(), self.recurred_), np.empty(0, np.int64)
        )
        training = expression.iloc[:, chosen]
        self.n_features_in_ = np.shape(X)[1]
        self.genes_, self.patients_ = training.columns, training.index
        self.n_neighbors_ = self.neighbours_for(len(training))
        self.profile_ = gene_profile(training)
        self.training_ = training.to_numpy()
        return self

    def decision_function(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """Above 0 means high risk. Samples unlike the training cohort in scale are refused."""
        nearest, _ = self._nearest(X)
        return self.vote(self.recurred_, nearest)

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    def predict_band(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """ "high", "low", or "no decision" for a score strictly between -0.5 and 0.5."""
        return risk_band(self.decision_function(X))

    def explain(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """Each sample's neighbours, nearest first. Their `contribution`s add up to its score."""
        nearest, correlations = self._nearest(X)
        columns = {
            "sample": pd.DataFrame(X).index.repeat(self.n_neighbors_),
            "neighbour": self.patients_[nearest.ravel()],
            "correlation": correlations.ravel(),
            "outcome": self.classes_[self.recurred_[nearest].ravel().astype(int)],
        }
        weights = self._signed_weights(self.recurred_)[nearest]
        contribution = weights / np.abs(weights).sum(axis=1, keepdims=True)
        return pd.DataFrame(columns).assign(contribution=contribution.ravel())

    # The steps below are shared with leave-k-out, which runs them without refitting.

    def candidate_genes(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        expression = pd.DataFrame(X)
        if not expression.columns.is_unique:
            repeated = examples(expression.columns[expression.columns.duplicated()].unique())
            raise InputError(f"Gene {repeated} is repeated. Keep one column for each gene.")
        if self.genes is not None:
            expression = select_genes(expression, pd.Index(self.genes))
        expression = complete_matrix(expression)
        require_log_scale(expression)
        return expression

    def choose_genes(self, sums: ClassSums, held_out: np.ndarray) -> np.ndarray:
        wanted = self.n_genes if self.genes is None else len(self.genes)
        chosen = sums.best_genes(min(max(wanted, 1), sums.values.shape[1]), held_out)
        if len(chosen) < FEWEST_GENES:
            raise InputError(
                f"A correlation needs at least {FEWEST_GENES} genes that vary; there are "
                f"{len(chosen)}."
            )
        return chosen

    def neighbours_for(self, n_patients: int) -> int:
        k = 2 * int(np.sqrt(n_patients) / 2) + 1 if self.n_neighbors is None else self.n_neighbors
        if not 1 <= k <= n_patients:
            raise InputError(
                f"n_neighbors must be from 1 to the {n_patients} training patients, not {k}."
            )
        return k

    def vote(self, recurred: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        # Whole numbers until the last step, so that an even vote is exactly 0.
        weights = self._signed_weights(recurred)[nearest]
        return weights.sum(axis=1) / np.abs(weights).sum(axis=1)

    def _signed_weights(self, recurred: np.ndarray) -> np.ndarray:
        if not self.recurrence_weight > 0:
            raise InputError(f"recurrence_weight must be positive, not {self.recurrence_weight}.")
        n_recurred = np.count_nonzero(recurred)
        return np.where(
            recurred, self.recurrence_weight * (len(recurred) - n_recurred), -n_recurred
        )

    def _nearest(self, X: pd.DataFrame | ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        centre = pd.Series(np.median(self.training_, axis=0), self.genes_)
        table = pd.DataFrame(X)
        samples = complete_from(as_matrix(table.reindex(columns=self.genes_)), centre)
        require_alike(samples, self.profile_)
        return nearest_by_correlation(self.training_, samples.to_numpy(), self.n_neighbors_)


def nearest_by_correlation(
    training: np.ndarray, samples: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's k nearest training patients, and its correlations with them."""
    centre, spread = training.mean(axis=0), training.std(axis=0)
    profiles = (np.vstack([training, samples]) - centre) / spread
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
    correlations = profiles[len(training) :] @ profiles[: len(training)].T
    nearest = np.argsort(-correlations, axis=1, kind="stable")[:, :k]
    return nearest, np.take_along_axis(correlations, nearest, axis=1)


def risk_band(scores: ArrayLike) -> np.ndarray:
    values = np.asarray(scores)
    return np.select(
        [values >= NO_DECISION, values <= -NO_DECISION], ["high", "low"], "no decision"
    )
