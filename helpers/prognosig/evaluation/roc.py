"""The area under the ROC curve, with DeLong's variance (DeLong et al. 1988, Biometrics 44:837)."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from prognosig.errors import InputError
from prognosig.evaluation.estimate import Estimate, bootstrap
from prognosig.evaluation.outcomes import finite, require_same_patients

FEWEST_PER_CLASS = 5


def auc_value(y: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a case outscores a control, ties counting half. NaN if a class is absent."""
    is_case, values = np.asarray(y, dtype=bool), np.asarray(scores, dtype=float)
    if is_case.all() or not is_case.any():
        return np.nan
    return float(_share_beaten(values[is_case], values[~is_case]).mean())


def auc(y: ArrayLike, scores: ArrayLike) -> Estimate:
    """The AUC, with P against 0.5. Under `FEWEST_PER_CLASS` in a class, it is not estimated.

    `scores` may be repeats x patients, as from repeated cross-validation: the repeats' AUCs are
    averaged, and the interval is that of the average over patients.
    """
    return _from_placements(y, [(1, scores)], 0.5, (0, 1))


def auc_difference(y: ArrayLike, scores: ArrayLike, baseline: ArrayLike) -> Estimate:
    """The AUC of `scores` less that of `baseline` on the same patients: DeLong's paired test."""
    return _from_placements(y, [(1, scores), (-1, baseline)], 0.0, (-1, 1))


def bootstrap_auc(
    y: ArrayLike,
    scores: ArrayLike,
    baseline: ArrayLike | None = None,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> Estimate:
    """As `auc`, or `auc_difference` given a baseline, but with a bootstrap interval."""
    analytic = auc(y, scores) if baseline is None else auc_difference(y, scores, baseline)
    if np.isnan(analytic.value):
        return analytic

    def statistic(is_case: np.ndarray, *terms: np.ndarray) -> float:
        first, *others = (
            np.mean([auc_value(is_case, repeat) for repeat in term.T]) for term in terms
        )
        return float(first - sum(others))

    columns = [np.atleast_2d(term).T for term in (scores, baseline) if term is not None]
    return bootstrap(
        statistic, cases(y), *columns, n_resamples=n_resamples, random_state=random_state
    )


def specificity_at(y: np.ndarray, scores: np.ndarray, sensitivity: float = 0.9) -> float:
    """At the highest cut-off that finds at least this share of the cases."""
    is_case = np.asarray(y, dtype=bool)
    if is_case.all() or not is_case.any():
        return np.nan
    descending = np.sort(scores[is_case])[::-1]
    cut_off = descending[int(np.ceil(sensitivity * len(descending) - 1e-9)) - 1]
    return float((scores[~is_case] < cut_off).mean())


def roc_points(y: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """Sensitivity and specificity when scores of at least `cut_off` are called positive."""
    false_positive, sensitivity, cut_off = roc_curve(
        np.asarray(y, dtype=bool), scores, drop_intermediate=False
    )
    return pd.DataFrame(
        {"cut_off": cut_off, "sensitivity": sensitivity, "specificity": 1 - false_positive}
    )


def sensitivity_at(y: ArrayLike, scores: ArrayLike, specificities: np.ndarray) -> np.ndarray:
    points = roc_points(y, scores)
    return np.interp(1 - specificities, 1 - points["specificity"], points["sensitivity"])


def cases(y: ArrayLike) -> np.ndarray:
    outcome = finite(y, "outcome")
    if not np.isin(outcome, (0, 1)).all():
        raise InputError("The outcome must be 1 or 0. Compare it with the positive label first.")
    return outcome.astype(bool)


def _share_beaten(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (
        2 * len(others)
    )


def _from_placements(
    y: ArrayLike, terms: list[tuple[int, ArrayLike]], null: float, bounds: tuple[int, int]
) -> Estimate:
    is_case = cases(y)
    n_cases, n_controls = int(is_case.sum()), int((~is_case).sum())
    if min(n_cases, n_controls) < FEWEST_PER_CLASS:
        return Estimate.impossible(f"too few: {n_cases} with and {n_controls} without the outcome")
    of_cases, of_controls = np.zeros(n_cases), np.zeros(n_controls)
    for sign, scores in terms:
        repeats = np.asarray(scores) if np.ndim(scores) == 2 else [scores]
        for repeat in repeats:
            require_same_patients(y, repeat)
            values = finite(repeat, "score")
            of_cases += sign * _share_beaten(values[is_case], values[~is_case]) / len(repeats)
            of_controls += sign * _share_beaten(values[~is_case], values[is_case]) / len(repeats)
    error = np.sqrt(of_cases.var(ddof=1) / n_cases + of_controls.var(ddof=1) / n_controls)
    area = Estimate.normal(of_cases.mean(), error)
    p = Estimate.normal(area.value - null, error).p
    return replace(area, low=max(area.low, bounds[0]), high=min(area.high, bounds[1]), p=p)
