"""The response-probability score (Zhao, Schaafsma and Cheng 2020, Cancer Med 9:6281)."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from prognosig.errors import InputError
from prognosig.evaluation.outcomes import two_classes
from prognosig.expression.checks import (
    as_matrix,
    complete_matrix,
    gene_profile,
    require_alike,
    select_genes,
)
from prognosig.expression.scale import complete_from
from prognosig.models.gene_logistic import gene_logistic
from prognosig.signatures.base import BaseReference, base_scores, column_medians
from prognosig.signatures.matching import Coverage

LARGEST_WEIGHT = 10
SMALLEST_COVERAGE = 0.5


class ResponseSignature(ClassifierMixin, BaseEstimator):
    """Weights every gene by its association with response, and scores samples with BASE.

    Trained on all patients it is the paper's RPS; on triple-negative ones, its TNBC-RPS. The score
    is a ranking, not a probability: positive means more like the responders.

    Parameters
    ----------
    n_genes : keep only this many genes, those with the smallest P; by default all.
    n_permutations : draws for BASE's null.

    Attributes
    ----------
    weights_ : by gene, the logistic fit and the `up` and `down` weights: -log10 P, capped at 10,
        on a common scale of 0 to 1.
    """

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        n_permutations: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.n_genes = n_genes
        self.n_permutations = n_permutations
        self.random_state = random_state

    def fit(self, X: pd.DataFrame | ArrayLike, y: ArrayLike) -> Self:
        expression = complete_matrix(X)
        self.classes_, _ = two_classes(y, expression)
        fits = gene_logistic(expression, y)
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
        self.n_features_in_ = expression.shape[1]
        used = expression[fits.index]
        self.profile_ = gene_profile(used)
        self.centre_ = pd.Series(column_medians(used.to_numpy()), used.columns)
        self.reference_, _ = BaseReference.fit(
            used, self.weights_[["up", "down"]], self.n_permutations, self.random_state
        )
        return self

    @property
    def strength_(self) -> pd.Series:
        """Signed -log10 P, uncapped: the ranking of genes from response down to resistance."""
        return -np.sign(self.weights_["slope"]) * np.log10(self.weights_["p"].clip(lower=1e-300))

    def coverage(self, X: pd.DataFrame) -> Coverage:
        """Which of the signature's genes `X` has."""
        return Coverage.of(self.weights_.index, X.columns)

    def decision_function(
        self,
        X: pd.DataFrame | ArrayLike,
        reference: pd.DataFrame | None = None,
        *,
        allow_partial: bool = False,
    ) -> np.ndarray:
        """BASE on the up weights less BASE on the down weights.

        Samples are placed relative to the training cohort, so one scores the same alone as in a
        batch, and samples unlike that cohort are refused. For another platform pass `reference`,
        a cohort measured like `X`. The paper passes `X` itself.
        """
        check_is_fitted(self)
        expression = pd.DataFrame(X)
        if reference is None:
            expression = complete_from(as_matrix(expression), self.centre_)
            require_alike(expression, self.profile_)
            scores = self.reference_.score(expression)
        else:
            cohort = pd.DataFrame(reference)
            coverage = self.coverage(cohort)
            coverage.require(
                "The response signature",
                0 if allow_partial else SMALLEST_COVERAGE,
                4,
                cohort.columns,
            )
            # A short signature is scored from its own genes alone, as a panel assay would be.
            genes = cohort.columns if self.n_genes is None else pd.Index(coverage.found)
            scores = base_scores(
                select_genes(expression, genes),
                self.weights_[["up", "down"]],
                n_permutations=self.n_permutations,
                random_state=self.random_state,
                reference=None if reference is X else cohort[genes],
            )
        return (scores["up"] - scores["down"]).to_numpy()

    def predict(self, X: pd.DataFrame | ArrayLike) -> np.ndarray:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]
