"""The recurrence classifier of the lung paper (Oncotarget 2017, PMC5668084)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.expression.checks import (
    as_matrix,
    complete_matrix,
    gene_profile,
    require_alike,
    require_log_scale,
    select_genes,
)
from prognosig.expression.gaps import MOST_GAPS, complete_from
from prognosig.expression.likeness import specimen
from prognosig.expression.normalise import matched_to
from prognosig.kernels import compiled
from prognosig.models.classifier import UNFITTED, ExpressionModel, ModelSignature, two_classes
from prognosig.models.t_selection import ClassSums

NO_DECISION = 0.5
FEWEST_GENES = 2
CELLS_AT_ONCE = 2**22


class CorrelationKNN(ExpressionModel):
    """Nearest neighbours by Pearson correlation, over standardised genes chosen by t-test.

    The score is the neighbours' weighted vote, from -1 (none recurred) to 1 (all did). Each class
    weighs the same in total, so both kinds of error count equally whatever the class sizes.

    Parameters
    ----------
    n_genes : int, default 102
        How many genes to choose.
    n_neighbors : int, optional
        The paper does not give it. By default, the odd number nearest the square root of the
        number of training patients: a rule that never sees an outcome.
    recurrence_weight : float, default 1.0
        The cost of a missed recurrence relative to a false alarm.
    genes : sequence of str, optional
        Use these genes, and choose none.
    positive : label, optional
        The label that is the event. The usual words, such as pCR or Deceased, need none; of two
        numbers it is the larger.

    Attributes
    ----------
    genes_ : Index
        The chosen genes.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.stats import auc
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> known, new = lung.split(0.3, random_state=0)
    >>> model = CorrelationKNN(50).fit(known.expression, known.outcome)
    >>> print(auc(new.outcome, model.decision_function(new.expression)))
    0.88 (0.79 to 0.96)
    """

    def __init__(
        self,
        n_genes: int = 102,
        n_neighbors: int | None = None,
        *,
        recurrence_weight: float = 1.0,
        genes: Sequence[str] | None = None,
        positive: object = None,
    ) -> None:
        self.n_genes = n_genes
        self.n_neighbors = n_neighbors
        self.recurrence_weight = recurrence_weight
        self.genes = genes
        self.positive = positive

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        expression = self.candidate_genes(self._expression(X, reset=True))
        self.labels_, self.recurred_ = two_classes(y, expression, self.positive)
        chosen = self.choose_genes(
            ClassSums.of(expression.to_numpy(), self.recurred_), np.empty(0, np.int64)
        )
        training = expression.iloc[:, chosen]
        self.genes_, self.patients_ = training.columns, training.index
        self.n_neighbors_ = self.neighbours_for(len(training))
        self.profile_ = gene_profile(training)
        self.training_, self.specimen_ = training.to_numpy(), specimen(expression, self.genes_)
        return self

    def decision_function(
        self, X: Any, reference: pd.DataFrame | None = None, *, allow_partial: bool = False
    ) -> np.ndarray:
        """Above 0 means high risk. A batch from elsewhere is its own `reference`.

        That is a cohort measured like `X`, which a few samples from elsewhere need. Each of its
        genes is moved to the training cohort's mean and spread. A gene that it lacks counts as
        average; over a tenth may be lacking only with `allow_partial`.
        """
        nearest, _ = self._nearest(self._adapted(X, reference, allow_partial))
        return self.vote(self.recurred_, nearest)

    def _adapted(
        self, X: Any, reference: pd.DataFrame | None, allow_partial: bool = False
    ) -> pd.DataFrame:
        check_is_fitted(self)
        training = pd.DataFrame(self.training_, columns=self.genes_)
        samples, reference = self._with_reference(
            X, reference, getattr(self, "specimen_", training)
        )
        if reference is None:
            return samples
        fraction = 0 if allow_partial else 1 - MOST_GAPS
        self.coverage(reference).require("The classifier", fraction, 4, reference.columns)
        x, cohort = (as_matrix(one.reindex(columns=self.genes_)) for one in (samples, reference))
        shared = cohort.dropna(axis=1, how="all")
        if reference is not samples:
            require_alike(complete_from(x, shared.median()), gene_profile(shared))
        return matched_to(x, training, cohort)

    @property
    def peers_(self) -> np.ndarray:
        """Each training patient's score from the others. The genes were chosen with them in."""
        k = min(self.n_neighbors_ + 1, len(self.training_))
        return self.vote(
            self.recurred_, nearest_by_correlation(self.training_, self.training_, k)[0][:, 1:]
        )

    def as_signature(self) -> ModelSignature:
        check_is_fitted(self, msg=UNFITTED)
        return ModelSignature(
            title="The neighbour classifier", model=self, rebuild=self._on, trains_itself=True
        )

    def _on(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None
    ) -> pd.DataFrame:
        """Trained anew on each list. The cohort is placed against itself, as when it is scored."""
        if training is None:
            raise InputError("To put a fitted classifier on other genes, give its training cohort.")
        known, recurred = training.expression, training.outcome.event.to_numpy()
        new = matched_to(cohort.expression, known, cohort.expression)
        tables = ((known[genes].to_numpy(), new[genes].to_numpy()) for genes in lists)
        nearest = (nearest_by_correlation(*pair, self.n_neighbors_)[0] for pair in tables)
        return pd.DataFrame(np.transpose([self.vote(recurred, one) for one in nearest]), new.index)

    def predict_band(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        """ "high", "low", or "no decision" for a score strictly between -0.5 and 0.5."""
        return risk_band(self.decision_function(X))

    def explain(self, X: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """Each sample's neighbours, nearest first. Their `contribution`s add up to its score."""
        nearest, correlations = self._nearest(self._adapted(X, None))
        columns = {
            "sample": pd.DataFrame(X).index.repeat(self.n_neighbors_),
            "neighbour": self.patients_[nearest.ravel()],
            "correlation": correlations.ravel(),
            "outcome": self.labels_[self.recurred_[nearest].ravel().astype(int)],
        }
        weights = self._signed_weights(self.recurred_)[nearest]
        contribution = weights / np.abs(weights).sum(axis=1, keepdims=True)
        return pd.DataFrame(columns).assign(contribution=contribution.ravel())

    # The steps below are shared with leave-k-out, which runs them without refitting.

    def candidate_genes(self, expression: pd.DataFrame) -> pd.DataFrame:
        if self.genes is not None:
            expression = select_genes(expression, pd.Index(self.genes))
        expression = complete_matrix(expression)
        require_log_scale(expression, shifted=True)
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

    def _nearest(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        centre = pd.Series(np.median(self.training_, axis=0), self.genes_)
        samples = complete_from(as_matrix(table.reindex(columns=self.genes_)), centre)
        require_alike(samples, self.profile_)
        return nearest_by_correlation(self.training_, samples.to_numpy(), self.n_neighbors_)


def nearest_by_correlation(
    training: np.ndarray, samples: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's k nearest training patients, and its correlations with them."""
    centre, spread = training.mean(axis=0), training.std(axis=0)
    profiles = (np.vstack([training, samples]) - centre) / np.where(spread > 0, spread, np.inf)
    profiles -= profiles.mean(axis=1, keepdims=True)
    profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
    known, new = profiles[: len(training)], profiles[len(training) :]
    nearest, correlations = np.empty((len(new), k), np.int64), np.empty((len(new), k))
    step = max(CELLS_AT_ONCE // len(known), 1)
    for rows in (slice(start, start + step) for start in range(0, len(new), step)):
        _keep_largest(new[rows] @ known.T, nearest[rows], correlations[rows])
    return nearest, correlations


@compiled(nogil=True)
def _keep_largest(table: np.ndarray, places: np.ndarray, largest: np.ndarray) -> None:
    """Each row's largest values in order, and their places. Of equals, the first comes first."""
    largest[:], places[:] = -np.inf, 0
    for row, values in enumerate(table):
        top, where = largest[row], places[row]
        for column, value in enumerate(values):
            slot = len(top) - 1
            if value > top[slot]:
                while slot and value > top[slot - 1]:
                    top[slot], where[slot] = top[slot - 1], where[slot - 1]
                    slot -= 1
                top[slot], where[slot] = value, column


def risk_band(scores: ArrayLike) -> np.ndarray:
    """The recurrence paper's calls, with its band of no decision.

    Parameters
    ----------
    scores : array-like
        From `CorrelationKNN`.

    Returns
    -------
    ndarray
        "high", "low", or "no decision" for a score strictly between -0.5 and 0.5.

    Examples
    --------
    >>> from prognosig.models import risk_band
    >>> risk_band([-0.8, 0.2, 0.5]).tolist()
    ['low', 'no decision', 'high']
    """
    values = np.asarray(scores)
    return np.select(
        [values >= NO_DECISION, values <= -NO_DECISION], ["high", "low"], "no decision"
    )
