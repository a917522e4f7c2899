"""The area under the ROC curve, with DeLong's variance (DeLong et al. 1988, Biometrics 44:837)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from prognosig.cohorts.alignment import finite
from prognosig.cohorts.outcome import Outcome
from prognosig.stats.estimate import Estimate, bootstrap

FEWEST_PER_CLASS = 5


def auc_value(y: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a case outscores a control, ties counting half. NaN if a class is absent."""
    is_case, values = np.asarray(y, dtype=bool), np.asarray(scores, dtype=float)
    if is_case.all() or not is_case.any():
        return np.nan
    return float(_share_beaten(values[is_case], values[~is_case]).mean())


def auc(y: ArrayLike, scores: ArrayLike) -> Estimate:
    """The area under the ROC curve. With under five patients in a class, it is not estimated.

    Parameters
    ----------
    y : array-like or Outcome
        Each patient's class.
    scores : array-like
        Higher means that the event is likelier. It may be repeats x patients, as from repeated
        cross-validation: the repeats' AUCs are averaged, and the interval is that of the average
        over patients.

    Returns
    -------
    Estimate
        With DeLong's standard error, and P against 0.5.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(auc(cohort.outcome, ki67))
    0.72 (0.62 to 0.82)
    """
    return _from_placements(y, [(1, scores)], 0.5, (0, 1))


def auc_difference(y: ArrayLike, scores: ArrayLike, baseline: ArrayLike) -> Estimate:
    """One AUC minus another on the same patients: DeLong's paired test.

    Parameters
    ----------
    y : array-like or Outcome
        Each patient's class.
    scores, baseline : array-like
        As for `auc`.

    Returns
    -------
    Estimate
        With P against zero.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import auc_difference
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(auc_difference(cohort.outcome, ki67, cohort.clinical["age"]))
    0.16 (0.00 to 0.31)
    """
    return _from_placements(y, [(1, scores), (-1, baseline)], 0.0, (-1, 1))


def bootstrap_auc(
    y: ArrayLike,
    scores: ArrayLike,
    baseline: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> Estimate:
    """As `auc`, or `auc_difference` given a baseline, but with a bootstrap interval.

    Parameters
    ----------
    y : array-like or Outcome
        Each patient's class.
    scores, baseline : array-like
        As for `auc`. The baseline is optional.
    n_resamples : int, default 1000
        Bootstrap resamples.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    Estimate
        With a percentile interval.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import bootstrap_auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(f"{bootstrap_auc(cohort.outcome, ki67, n_resamples=200):.1f}")
    0.7 (0.6 to 0.8)
    """
    analytic = auc(y, scores) if baseline is None else auc_difference(y, scores, baseline)
    if np.isnan(analytic.value):
        return analytic

    def statistic(is_case: np.ndarray, *terms: np.ndarray) -> float:
        first, *others = (
            np.mean([auc_value(is_case, repeat) for repeat in term.T]) for term in terms
        )
        return float(first - sum(others))

    outcome = Outcome.of(y)
    columns = [_repeats(term, outcome).T for term in (scores, baseline) if term is not None]
    return bootstrap(
        statistic, outcome.event, *columns, n_resamples=n_resamples, random_state=random_state
    )


def specificity_at(y: np.ndarray, scores: np.ndarray, sensitivity: float = 0.9) -> float:
    """Specificity at the highest cut-off that reaches a given sensitivity; made for `bootstrap`.

    Parameters
    ----------
    y, scores : ndarray
        Whether each patient had the event, and their score.
    sensitivity : float, default 0.9
        The share of events to be found.

    Returns
    -------
    float
        NaN if a class is absent.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig.stats import specificity_at
    >>> specificity_at(np.array([0, 1, 0, 1]), np.array([1, 2, 3, 4]))
    0.5
    """
    is_case = np.asarray(y, dtype=bool)
    if is_case.all() or not is_case.any():
        return np.nan
    descending = np.sort(scores[is_case])[::-1]
    cut_off = descending[int(np.ceil(sensitivity * len(descending) - 1e-9)) - 1]
    return float((scores[~is_case] < cut_off).mean())


def roc_points(y: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """Sensitivity and specificity when scores of at least `cut_off` are called positive.

    Parameters
    ----------
    y : array-like or Outcome
        Each patient's class.
    scores : array-like
        A higher score means that the event is likelier.

    Returns
    -------
    DataFrame
        `cut_off`, `sensitivity` and `specificity`, from the highest cut-off down.

    Examples
    --------
    >>> from prognosig.stats import roc_points
    >>> roc_points([0, 1, 0, 1], [1, 2, 3, 4])["sensitivity"].to_list()
    [0.0, 0.5, 0.5, 1.0, 1.0]
    """
    outcome = Outcome.of(y)
    false_positive, sensitivity, cut_off = roc_curve(
        outcome.event, finite(scores, "score", outcome.patients), drop_intermediate=False
    )
    return pd.DataFrame(
        {"cut_off": cut_off, "sensitivity": sensitivity, "specificity": 1 - false_positive}
    )


def sensitivity_at(y: ArrayLike, scores: ArrayLike, specificities: np.ndarray) -> np.ndarray:
    points = roc_points(y, scores)
    return np.interp(1 - specificities, 1 - points["specificity"], points["sensitivity"])


def _repeats(scores: Any, outcome: Outcome) -> np.ndarray:
    rows = np.asarray(scores) if np.ndim(scores) == 2 else [scores]
    return np.array([finite(row, "score", outcome.patients) for row in rows])


def _share_beaten(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (
        2 * len(others)
    )


def _from_placements(
    y: ArrayLike, terms: list[tuple[int, ArrayLike]], null: float, bounds: tuple[int, int]
) -> Estimate:
    outcome = Outcome.of(y)
    is_case = outcome.event.to_numpy()
    n_cases, n_controls = int(is_case.sum()), int((~is_case).sum())
    if min(n_cases, n_controls) < FEWEST_PER_CLASS:
        return Estimate.impossible(f"too few: {n_cases} with and {n_controls} without the outcome")
    of_cases, of_controls = np.zeros(n_cases), np.zeros(n_controls)
    for sign, scores in terms:
        repeats = _repeats(scores, outcome)
        for values in repeats:
            of_cases += sign * _share_beaten(values[is_case], values[~is_case]) / len(repeats)
            of_controls += sign * _share_beaten(values[~is_case], values[is_case]) / len(repeats)
    error = np.sqrt(of_cases.var(ddof=1) / n_cases + of_controls.var(ddof=1) / n_controls)
    return Estimate.normal(of_cases.mean(), error, null=null).within(*bounds)
