"""Cox (Efron's ties) and logistic regression, for loops of thousands of fits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.cohorts.outcome import Outcome
from prognosig.kernels import compiled
from prognosig.stats.estimate import Estimate

RIDGE = 1e-9  # so that a covariate which repeats others does no harm
EVENTS_PER_TERM = 2
LARGEST_ERROR = 5  # of a log ratio per SD; beyond it the score separates the outcomes


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    errors: np.ndarray
    chi_square: float  # the likelihood ratio against no predictors


class Regression:
    """The model that suits an outcome, with its patients sorted once for all its fits."""

    def __init__(self, outcome: Outcome) -> None:
        events, self.is_cox = outcome.event.to_numpy(), outcome.time is not None
        times = np.asarray(outcome.time, float) if self.is_cox else np.zeros(len(events))
        self.informative = int(events.sum() if self.is_cox else min(events.sum(), (~events).sum()))
        # Latest first, and of one time the events last. Each risk set is then a run from the top.
        self.order = np.lexsort((events, -times))
        self.events, at = events[self.order].astype(float), np.flatnonzero(events[self.order])
        at = at[: len(at) * self.is_cox]
        _, first, tie, sizes = np.unique(-times[self.order][at], True, True, True)
        before = at[first][tie]
        # Unsigned, which spares the kernel a wrap-around check at every access.
        bounds = np.array([before, before + sizes[tie]], np.uint64)
        self.ties = *bounds, (at - before) / sizes[tie]

    def fit(self, design: np.ndarray, penalty: ArrayLike = RIDGE) -> Fit:
        x = self._sorted(design)
        start, penalties = np.zeros(len(x)), np.zeros(len(x))
        penalties[-design.shape[1] :] = penalty
        if not self.is_cox:
            start[0] = np.log(self.events.mean() / (1 - self.events.mean()))
        beta, errors, gain = _newton(x, self.events, *self.ties, start, penalties, 1e-18)
        return Fit(beta[-design.shape[1] :], errors[-design.shape[1] :], 2 * gain)

    def effects(self, scores: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column of `scores`: its log ratio beside the design, and that one's error."""
        x = self._sorted(np.column_stack([design, np.zeros(len(design))]))
        penalties = np.full(len(x), RIDGE)
        start = _newton(x, self.events, *self.ties, np.zeros(len(x)), penalties, 1e-12)[0]
        columns = np.ascontiguousarray(scores.T)
        return _each(columns, self.order, x, self.events, *self.ties, start, penalties)

    def ratio(self, scores: np.ndarray, design: np.ndarray) -> Estimate:
        """The hazard or odds ratio per unit of one score, beside the design."""
        if self.informative < max(5, EVENTS_PER_TERM * (design.shape[1] + 1)):
            return Estimate.impossible(f"too few events, {self.informative}, for this model")
        fit = self.fit(np.column_stack([design, scores]))
        if not fit.errors[-1] * scores.std() < LARGEST_ERROR or not np.ptp(scores):
            return Estimate.impossible("the score separates the outcomes, or repeats a covariate")
        return Estimate.normal(fit.coefficients[-1], fit.errors[-1], "log")

    def _sorted(self, design: np.ndarray) -> np.ndarray:
        centred = (design - design.mean(axis=0))[self.order].T
        return np.ascontiguousarray(
            centred if self.is_cox else np.vstack([np.ones(len(design)), centred])
        )


def design_of(covariates: pd.DataFrame) -> np.ndarray:
    """Numbers as they are and text as indicators, each standardised. There must be no gaps."""
    columns = (
        pd.get_dummies(covariates, drop_first=True, dtype=float) if covariates.size else covariates
    )
    values = columns.to_numpy(float)
    return standardised(values[:, (values != values[:1]).any(axis=0)])


def standardised(values: np.ndarray) -> np.ndarray:
    if len(values) < 2:
        return values * 0
    spread = values.std(axis=0, ddof=1)
    return (values - values.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)


@compiled(nogil=True)
def _each(
    columns: np.ndarray,
    order: np.ndarray,
    x: np.ndarray,
    events: np.ndarray,
    before: np.ndarray,
    through: np.ndarray,
    share: np.ndarray,
    start: np.ndarray,
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    effects, errors = np.empty(len(columns)), np.empty(len(columns))
    for index, column in enumerate(columns):
        x[-1] = column[order] - column.mean()
        beta, spread, _ = _newton(x, events, before, through, share, start, penalties, 1e-3)
        effects[index], errors[index] = beta[-1], spread[-1]
    return effects, errors


@compiled(nogil=True, error_model="numpy")
def _newton(
    x: np.ndarray,
    events: np.ndarray,
    before: np.ndarray,
    through: np.ndarray,
    share: np.ndarray,
    start: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Coefficients, their errors, and the rise in log-likelihood. It ends on a step this small."""
    beta, step, variance = start.copy(), np.zeros(len(x)), np.eye(len(x))
    first = best = -np.inf
    for iteration in range(60):
        likelihood, gradient, information = _derivatives(x, events, before, through, share, beta)
        likelihood -= (penalties * beta**2).sum() / 2
        if not likelihood > best - 1e-9:
            step /= 2
            beta -= step
            continue
        first, best = likelihood if iteration == 0 else first, likelihood
        gradient -= penalties * beta
        variance = np.linalg.inv(information + np.diag(penalties))
        step = variance @ gradient
        beta += step
        if step @ gradient < tolerance:
            break
    return beta, np.sqrt(np.diag(variance)), best - first


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _derivatives(
    x: np.ndarray,
    events: np.ndarray,
    before: np.ndarray,
    through: np.ndarray,
    share: np.ndarray,
    beta: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """`x` is terms x patients. With no risk sets, the model is logistic."""
    (p, n), logs = x.shape, np.minimum(np.maximum(beta @ x, -200.0), 200.0)
    likelihood, rates, means = logs @ events, np.exp(logs), np.zeros((p, len(share)))
    if not len(share):
        likelihood -= np.log1p(rates).sum()
        expected = rates / (1 + rates)
        weights = expected / (1 + rates)
    else:
        sums, hazard, at_risk = np.zeros(n + 1), np.zeros(n + 1), np.empty(len(share))
        _risk_sums(rates, np.ones(n), before, through, share, sums, at_risk)
        likelihood -= np.log(at_risk).sum()
        inverse = 1 / at_risk
        for one, part in enumerate(share):
            hazard[through[one]] += (1 - part) * inverse[one]
            hazard[before[one]] += part * inverse[one]
        for term in range(p):
            _risk_sums(rates, x[term], before, through, share, sums, means[term])
            means[term] *= inverse
        expected, running = np.empty(n), 0.0
        for patient in range(n - 1, -1, -1):
            running += hazard[patient + 1]
            expected[patient] = rates[patient] * running
        weights = expected
    information = np.empty((p, p))
    for a in range(p):
        for b in range(a + 1):
            total = 0.0
            for patient in range(n):
                total += weights[patient] * x[a, patient] * x[b, patient]
            for one in range(len(share)):
                total -= means[a, one] * means[b, one]
            information[a, b] = information[b, a] = total
    return likelihood, x @ (events - expected), information


@compiled(nogil=True, fastmath=False)  # a fused multiply-add would slow the running sum
def _risk_sums(
    rates: np.ndarray,
    values: np.ndarray,
    before: np.ndarray,
    through: np.ndarray,
    share: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Set `totals` to the sum of rate times value over each event's risk set."""
    running = 0.0
    for patient in range(len(rates)):
        running += rates[patient] * values[patient]
        sums[patient + 1] = running
    for one in range(len(share)):
        totals[one] = sums[through[one]] + share[one] * (sums[before[one]] - sums[through[one]])
