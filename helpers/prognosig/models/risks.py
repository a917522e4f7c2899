"""A clinical model's risks for patients whom it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from prognosig.cohorts.outcome import Outcome
from prognosig.models.cross_validation import stratified_folds
from prognosig.stats.concordance import PAIR_KINDS, as_survival, overall_concordance, pair_counts
from prognosig.stats.decision import cumulative_hazard
from prognosig.stats.estimate import Estimate
from prognosig.stats.regression import Regression, standardised

FOLDS, REPEATS = 5, 10
PENALTY = 1.0  # on standardised predictors: it keeps a rare level finite


@dataclass(frozen=True)
class HeldOut:
    pairs: pd.DataFrame  # each patient's, counted within their own folds
    risks: pd.Series  # of the event by the horizon, averaged over repeats

    @property
    def discrimination(self) -> Estimate:
        return overall_concordance(self.pairs)

    def gain_over(self, baseline: "HeldOut") -> Estimate:
        return overall_concordance(self.pairs, baseline.pairs)


def held_out(
    outcome: Outcome, design: np.ndarray, horizon: float = np.inf, random_state: int | None = 0
) -> HeldOut:
    """Cross-validate a logistic or Cox model. One seed gives every design the same folds.

    A fold is the opposite of the rest, so useless predictors would seem worse than chance. Two
    things prevent that. Only patients of one fold are compared. And the model is shrunk by what
    chance alone would have fitted (van Houwelingen and le Cessie 1990), if need be to nothing.
    """
    (times, events), design = as_survival(outcome), standardised(design)
    pairs, risks = np.zeros((len(events), 3)), np.zeros(len(events))
    strata = events if (~events).sum() > 1 else np.arange(len(events)) % 2 == 0
    for numbers in stratified_folds(strata, FOLDS, REPEATS, random_state):
        for new in (numbers == fold for fold in range(FOLDS)):
            known, index = outcome[~new], np.zeros(len(events))
            fit = Regression(known).fit(design[~new], PENALTY) if design.size else None
            if fit and fit.chi_square > design.shape[1]:
                index = design @ fit.coefficients * (1 - design.shape[1] / fit.chi_square)
            pairs[new] += pair_counts(times[new], events[new], index[new].round(12))
            risks[new] += _risks(known, index[~new], index[new], horizon) / REPEATS
    patients = outcome.patients
    return HeldOut(pd.DataFrame(pairs, patients, PAIR_KINDS), pd.Series(risks, patients))


def _risks(known: Outcome, own: np.ndarray, new: np.ndarray, horizon: float) -> np.ndarray:
    if known.time is not None:
        return 1 - np.exp(-cumulative_hazard(known, horizon, np.exp(own)) * np.exp(new))
    rate = known.event.mean()
    return expit(new + brentq(lambda shift: expit(own + shift).mean() - rate, -50, 50))
