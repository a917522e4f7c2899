"""Risks at a horizon: how well they rank, whether they are right, and what acting on them gains."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.cohorts.alignment import finite
from prognosig.cohorts.outcome import Outcome
from prognosig.stats.estimate import Z_95, Estimate
from prognosig.stats.roc import FEWEST_PER_CLASS


@dataclass(frozen=True)
class AtHorizon:
    """Who had the event by a horizon, and who passed it without.

    A patient who left earlier is neither. The others stand in for them, weighted by the inverse
    of their chance of still being followed (Uno et al. 2007, JASA 102:527). Intervals take those
    weights as known. Make one with `of`.

    Parameters
    ----------
    patients : Index
        Their IDs.
    cases, controls : ndarray
        Each patient's weight as one, or 0.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import AtHorizon
    >>> cohort = load_cohort("ur_rehman", "simulated").with_outcome("event", "time")
    >>> AtHorizon.of(cohort.outcome, 5).auc(cohort.expression["MKI67"]).direction(0.5)
    1
    """

    patients: pd.Index
    cases: np.ndarray
    controls: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome, horizon: float = np.inf) -> Self:
        """Two classes need no horizon."""
        events = outcome.event.to_numpy()
        if outcome.time is None:
            return cls(outcome.patients, 1.0 * events, 1.0 * ~events)
        times = outcome.time.to_numpy(float)
        left, counts = np.unique(times[~events], return_counts=True)
        # Of one day, events come before departures.
        at_risk = len(times) - np.sort(times).searchsorted(left, "right") + counts
        followed = np.r_[1, np.cumprod(1 - counts / at_risk)].clip(1e-12)
        cases = (events & (times <= horizon)) / followed[left.searchsorted(times)]
        controls = (times > horizon) / followed[left.searchsorted(horizon, "right")]
        return cls(outcome.patients, cases, controls)

    @property
    def lacks(self) -> str:
        """Why nothing can be estimated, if so."""
        had, spared = np.count_nonzero(self.cases), np.count_nonzero(self.controls)
        too_few = min(had, spared) < FEWEST_PER_CLASS
        return f"too few: {had} with the event and {spared} past the horizon without" * bool(
            too_few
        )

    def auc(self, scores: ArrayLike) -> Estimate:
        """The chance that a case outscores a control."""
        if self.lacks:
            return Estimate.impossible(self.lacks)
        ranks = np.unique(finite(scores, "score", self.patients), return_inverse=True)[1]
        cases, controls = (weights / weights.sum() for weights in (self.cases, self.controls))
        cases_below, controls_below = (
            (one.cumsum() - one / 2)[ranks]
            for one in (np.bincount(ranks, w) for w in (cases, controls))
        )
        value = cases @ controls_below
        influence = cases * (controls_below - value) + controls * (1 - cases_below - value)
        return Estimate.normal(value, float(np.linalg.norm(influence)), null=0.5).within(0, 1)

    def net_benefit(
        self, treated: ArrayLike, threshold: float, instead: ArrayLike = False
    ) -> Estimate:
        """True calls per patient, minus false ones at the threshold's odds (Vickers, Elkin 2006).

        It is the gain from treating the `treated`, over treating those marked by `instead`.
        """
        worth = self.cases - self.controls * threshold / (1 - threshold)
        terms = worth * (np.asarray(treated, float) - np.asarray(instead, float))
        return Estimate.normal(terms.mean(), terms.std(ddof=1) / np.sqrt(len(terms)))

    def decision_curve(self, risks: pd.DataFrame) -> pd.DataFrame:
        """Net benefit by threshold, of each column of risks and of treating all or none."""
        thresholds = np.linspace(0.01, min(3 * self.cases.mean(), 0.9), 40)
        policies = risks.assign(**{"treat all": 1.0, "treat none": 0.0})
        curves = {
            name: [self.net_benefit(risk >= one, one).value for one in thresholds]
            for name, risk in policies.items()
        }
        return pd.DataFrame(curves, pd.Index(thresholds, name="threshold"))

    def calibration(self, risks: pd.Series, groups: int = 4) -> pd.DataFrame:
        """The `predicted` and `observed` risk in equal groups, with Wilson's interval."""
        weights = self.cases + self.controls
        parts = {"cases": self.cases, "weights": weights, "squares": weights**2}
        by_risk = pd.DataFrame(parts, risks.index).groupby(
            risks.rank(method="first") * groups // (len(risks) + 1)
        )
        sums = by_risk.sum()
        share, n = sums["cases"] / sums["weights"], sums["weights"] ** 2 / sums["squares"]
        middle = (share + Z_95**2 / (2 * n)) / (1 + Z_95**2 / n)
        reach = Z_95 * np.sqrt(share * (1 - share) / n + (Z_95 / (2 * n)) ** 2) / (1 + Z_95**2 / n)
        predicted = risks.groupby(by_risk.ngroup()).mean().to_numpy()
        table = {
            "predicted": predicted,
            "observed": share,
            "low": middle - reach,
            "high": middle + reach,
        }
        return pd.DataFrame(table).reset_index(drop=True)


def cumulative_hazard(outcome: Outcome, at: ArrayLike, rates: ArrayLike = 1.0) -> np.ndarray:
    """Breslow's estimate, for a patient whose relative rate is 1."""
    times, ranks = np.unique(np.asarray(outcome.time, float), return_inverse=True)
    at_risk = np.bincount(ranks, np.broadcast_to(rates, ranks.shape))[::-1].cumsum()[::-1]
    steps = np.bincount(ranks, outcome.event.to_numpy()) / at_risk
    return np.r_[0, steps.cumsum()][times.searchsorted(at, "right")]
