"""The response-probability score (Zhao, Schaafsma and Cheng 2020, Cancer Med 9:6281)."""

import warnings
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
    select_genes,
)
from prognosig.expression.gaps import complete_from, fill_gaps
from prognosig.expression.likeness import specimen
from prognosig.models.classifier import UNFITTED, ExpressionModel, ModelSignature, two_classes
from prognosig.models.gene_logistic import gene_logistic, signed_strength
from prognosig.signatures.base import BaseReference, base_scores, column_medians

LARGEST_WEIGHT = 10
SMALLEST_COVERAGE = 0.5


class ResponseSignature(ExpressionModel):
    """Weights every gene by its association with response, and scores samples with BASE.

    Trained on all patients it is the paper's RPS; on triple-negative ones, its TNBC-RPS. The score
    is a ranking, not a probability: positive means more like the responders.

    Parameters
    ----------
    n_genes : int, optional
        Keep only this many genes, those with the smallest P; by default all.
    n_permutations : int, default 1000
        Draws for BASE's null.
    positive : label, optional
        The label that is the event. The usual words, such as pCR or Deceased, need none; of two
        numbers it is the larger.
    random_state : int or None, default 0
        The seed.

    Attributes
    ----------
    weights_ : DataFrame
        By gene, the logistic fit and the `up` and `down` weights: -log10 P, capped at 10, on a
        common scale of 0 to 1.

    Examples
    --------
    >>> from prognosig import ResponseSignature, load_cohort
    >>> from prognosig.stats import auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> model = ResponseSignature().fit(training.expression, training.outcome)
    >>> rps = model.decision_function(cohort.expression, reference=cohort.expression)
    >>> print(f"{auc(cohort.outcome, rps):.1f}")
    0.7 (0.6 to 0.8)
    """

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_permutations: int = 1000,
        positive: object = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_genes = n_genes
        self.n_permutations = n_permutations
        self.positive = positive
        self.random_state = random_state

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        expression = complete_matrix(self._expression(X, reset=True))
        self.labels_, responded = two_classes(y, expression, self.positive)
        fits = gene_logistic(expression, responded)
        if self.n_genes is not None:
            if self.n_genes < 4:
                raise InputError(f"n_genes must be at least 4, not {self.n_genes}.")
            fits = fits[fits["p"].rank(method="first") <= self.n_genes]
        strength = -np.log10(fits["p"].clip(lower=10.0**-LARGEST_WEIGHT))
        if not strength.any():
            raise InputError("No gene differs between the classes, so there is nothing to weight.")
        strength /= strength.max()
        self.weights_ = fits.assign(
            up=strength.where(fits["slope"] > 0, 0.0), down=strength.where(fits["slope"] < 0, 0.0)
        )
        used = expression[fits.index]
        self.profile_ = gene_profile(used)
        self.centre_ = pd.Series(column_medians(used.to_numpy()), used.columns)
        profiles = self.weights_[["up", "down"]]
        if (profiles == 1).all().any():
            # BASE compares a sample's genes with each other, and these leave it no contrast.
            warnings.warn("Every gene moves alike, so every score will be 0.", stacklevel=2)
            profiles = profiles * 0
        draws, seed = self.n_permutations, self.random_state
        self.reference_, own = BaseReference.fit(used, profiles, draws, seed)
        self.specimen_, self.peers_ = specimen(expression), (own["up"] - own["down"]).to_numpy()
        return self

    @property
    def strength_(self) -> pd.Series:
        """Signed -log10 P, uncapped: the ranking of genes from response down to resistance."""
        return signed_strength(self.weights_)

    @property
    def genes_(self) -> pd.Index:  # type: ignore[override]
        return self.weights_.index

    def decision_function(
        self, X: Any, reference: pd.DataFrame | None = None, *, allow_partial: bool = False
    ) -> np.ndarray:
        """BASE on the up weights minus BASE on the down weights.

        Samples are placed relative to the training cohort, so one scores the same alone as in a
        batch. A batch from elsewhere is its own `reference`, as in the paper. A few samples from
        elsewhere need one: a cohort measured like them.
        """
        expression, cohort = self._with_reference(X, reference, getattr(self, "specimen_", None))
        if cohort is None:
            expression = complete_from(as_matrix(expression), self.centre_)
            require_alike(expression, self.profile_)
            scores = self.reference_.score(expression)
        else:
            coverage = self.coverage(cohort)
            fraction = 0 if allow_partial else SMALLEST_COVERAGE
            coverage.require("The response signature", fraction, 4, cohort.columns)
            # A short signature is scored from its own genes alone, as a panel assay would be.
            genes = cohort.columns if self.n_genes is None else pd.Index(coverage.found)
            own = cohort is expression
            cohort = fill_gaps(as_matrix(cohort[genes]).dropna(axis=1, how="all"))
            scores = base_scores(
                cohort
                if own
                else select_genes(fill_gaps(expression, cohort.median()), cohort.columns),
                self.weights_[["up", "down"]],
                n_permutations=self.n_permutations,
                random_state=self.random_state,
                reference=None if own else cohort,
            )
        return (scores["up"] - scores["down"]).to_numpy()

    def as_signature(self) -> ModelSignature:
        check_is_fitted(self, msg=UNFITTED)
        return ModelSignature(title="The response signature", model=self, rebuild=self._on)

    def _on(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None
    ) -> pd.DataFrame:
        """The same weights on other genes, all lists in one pass of BASE."""
        genes = cohort.expression.columns
        weights = self.weights_.loc[list(self.coverage(cohort.expression).found), ["up", "down"]]
        profiles = np.zeros((len(genes), 2, len(lists)))
        for number, others in enumerate(lists):
            profiles[genes.get_indexer(others), :, number] = weights
        table = pd.DataFrame(profiles.reshape(len(genes), -1), genes)
        draws = min(self.n_permutations, 100)  # BASE's own null only weighs up against down
        both = base_scores(
            cohort.expression, table, n_permutations=draws, random_state=self.random_state
        )
        return both.iloc[:, : len(lists)] - both.iloc[:, len(lists) :].to_numpy()
