"""Scores fixed on a reference cohort, so that they can be given to one new patient."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from prognosig.signatures.registry import choose
from prognosig.signatures.scoring import score


class FrozenScores(TransformerMixin, BaseEstimator):
    """`score`, with its reference kept. A sample gets the same result alone as in any batch.

    It holds the reference's values of the signatures' genes, without sample IDs.

    Parameters
    ----------
    signatures, allow_partial, options : object
        As for `score`.

    Attributes
    ----------
    states_ : dict
        By signature, what it took from the reference.

    Examples
    --------
    >>> from prognosig import FrozenScores, load_cohort
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> frozen = FrozenScores(["oncotype_dx", "pam50"]).fit(cohort.expression)
    >>> frozen.transform(cohort.expression.head(1)).shape
    (1, 2)
    """

    def __init__(
        self,
        signatures: Any,
        *,
        allow_partial: bool = False,
        options: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.signatures = signatures
        self.allow_partial = allow_partial
        self.options = options

    def fit(self, reference: pd.DataFrame, clinical: Any = None, y: object = None) -> Self:
        """In a pipeline the outcome arrives as `clinical`. Only an ER column is read from that."""
        chosen = choose(self.signatures, self.allow_partial, self.options)
        self.states_ = {
            name: dict(one.fit(reference, _table(clinical)).state) for name, one in chosen.items()
        }
        return self

    def transform(
        self, expression: pd.DataFrame, clinical: Any = None, *, skip_unscorable: bool = False
    ) -> pd.DataFrame:
        """As `score` gives them, with the same `attrs`."""
        check_is_fitted(self)
        chosen = choose(self.signatures, self.allow_partial, self.options)
        fitted = {name: one.using(state=self.states_[name]) for name, one in chosen.items()}
        return score(expression, fitted, _table(clinical), skip_unscorable=skip_unscorable)

    def fit_transform(
        self, reference: pd.DataFrame, clinical: Any = None, y: object = None
    ) -> pd.DataFrame:
        """A reference's own samples are never refused as unlike it."""
        settings = self.fit(reference, clinical).get_params(deep=False)
        return score(reference, clinical=_table(clinical), **settings)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.states_), object)


def _table(clinical: Any) -> pd.DataFrame | None:
    return pd.DataFrame(clinical) if isinstance(clinical, pd.DataFrame | pd.Series | dict) else None
