"""A clinical model's risks for patients whom it has not seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from prognosig.cohorts.outcome import Outcome
from prognosig.models.cross_validation import outcome_folds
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
    fitted: pd.DataFrame  # the pairs of one unshrunk model of all the patients

    @property
    def discrimination(self) -> Estimate:
        found = _no_surer(overall_concordance(self.pairs), overall_concordance(self.fitted), 0.5)
        return found.within(0, 1)

    def gain_over(self, baseline: "HeldOut") -> Estimate:
        own = overall_concordance(self.pairs, baseline.pairs)
        return _no_surer(own, overall_concordance(self.fitted, baseline.fitted), 0)


def _no_surer(own: Estimate, other: Estimate, null: float) -> Estimate:
    """Folds shrunk to nothing give only ties, which would pass for precision."""
    return Estimate.normal(own.value, np.fmax(own.error, other.error), null=null)


def held_out(
    outcome: Outcome,
    design: np.ndarray,
    horizon: float = np.inf,
    random_state: int | None = 0,
    last_rises: bool = False,
) -> HeldOut:
    """Cross-validate a logistic or Cox model. One seed gives every design the same folds.

    A fold is the opposite of the rest, so useless predictors would seem worse than chance. Two
    things prevent that. Only patients of one fold are compared. And the model is shrunk by what
    chance alone would have fitted (van Houwelingen and le Cessie 1990), if need be to nothing.

    If the `last_rises`, that column is used only where high values mark the event.
    """
    (times, events), design = as_survival(outcome), standardised(design)
    pairs, risks = np.zeros((len(events), 3)), np.zeros(len(events))
    for numbers in outcome_folds(outcome, FOLDS, REPEATS, random_state):
        for new in (numbers == fold for fold in range(FOLDS)):
            known = outcome[~new]
            index = _shrunk_index(Regression(known), design, ~new, last_rises)
            pairs[new] += pair_counts(times[new], events[new], index[new].round(12))
            risks[new] += risks_from(known, index[~new], index[new], horizon) / REPEATS
    patients = outcome.patients
    weights = Regression(outcome).fit(design, PENALTY).coefficients if design.size else np.empty(0)
    fitted = pair_counts(times, events, (design @ weights).round(12))
    own, whole = (pd.DataFrame(one, patients, PAIR_KINDS) for one in (pairs, fitted))
    return HeldOut(own, pd.Series(risks, patients), whole)


def _shrunk_index(
    model: Regression, design: np.ndarray, known: np.ndarray, last_rises: bool
) -> np.ndarray:
    if not design.size:
        return np.zeros(len(design))
    fit, terms = model.fit(design[known], PENALTY), design.shape[1]
    if last_rises and fit.coefficients[-1] < 0:
        return _shrunk_index(model, design[:, :-1], known, False)
    return design @ fit.coefficients * (1 - terms / max(fit.chi_square, terms))


def risks_from(known: Outcome, own: np.ndarray, new: np.ndarray, horizon: float) -> np.ndarray:
    """For log ratios `new`, at the level where the `known` patients' `own` give their outcomes."""
    if known.time is not None:
        return 1 - np.exp(-cumulative_hazard(known, horizon, np.exp(own)) * np.exp(new))
    rate = known.event.mean()
    return expit(new + brentq(lambda shift: expit(own + shift).mean() - rate, -50, 50))
