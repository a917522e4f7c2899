"""Scores fixed on a reference cohort, so that they can be given to one new patient."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from prognosig.cohorts.vocabulary import er_status
from prognosig.expression.checks import named
from prognosig.signatures.registry import choose
from prognosig.signatures.scoring import placed_on, score
from prognosig.signatures.signature import Signature


class FrozenScores(TransformerMixin, BaseEstimator):
    """`score`, with its reference kept. A sample gets the same result alone as in any batch.

    It holds some of the reference's values and its scores, without sample IDs. A batch from
    elsewhere becomes its own reference, with an `ElsewhereWarning`.

    Parameters
    ----------
    signatures, er, centring, allow_partial, options : object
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
        er: str | None = None,
        centring: str = "balanced",
        allow_partial: bool = False,
        options: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.signatures = signatures
        self.er = er
        self.centring = centring
        self.allow_partial = allow_partial
        self.options = options

    def fit(self, reference: pd.DataFrame, clinical: Any = None, y: object = None) -> Self:
        """In a pipeline the outcome arrives as `clinical`. Only an ER column is read from that."""
        er_status(_table(clinical), named(reference).index)  # refuses a table of other samples
        self.states_ = {
            name: dict(placed_on(one, reference, _table(clinical)).state)
            for name, one in self.chosen().items()
        }
        return self

    def transform(
        self,
        expression: pd.DataFrame,
        clinical: Any = None,
        reference: pd.DataFrame | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """As `score` gives them, with its `details`, `skip_unscorable`, `er` and `centring`.

        For samples from elsewhere, `reference` is a cohort measured like them.
        """
        check_is_fitted(self)
        chosen = {
            name: one.using(state=self.states_[name], er=None)
            for name, one in self.chosen().items()
        }
        for name in (name for name, one in chosen.items() if "affymetrix" in one.state):
            chosen[name] = chosen[name].using(affymetrix=False)  # that was said of other samples
        if reference is not None:
            chosen = {name: one.adapted_to(named(reference)) for name, one in chosen.items()}
        return score(expression, chosen, _table(clinical), reference, **options)

    def chosen(self) -> dict[str, Signature]:
        return choose(self.signatures, self.allow_partial, self.options, self.er, self.centring)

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
