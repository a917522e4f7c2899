"""Pooling estimates over cohorts, by random effects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import chi2, t

from prognosig.stats.estimate import LINKS, SCALES, Z_95, Estimate, Interval


@dataclass(frozen=True)
class Pooled:
    mean: Estimate
    prediction: Interval  # where a new cohort's own value may lie; from three cohorts
    i_squared: Estimate  # the share of the spread that is not chance, with the P of Cochran's Q
    tau_squared: float
    cohorts: int


def pool_estimates(estimates: Iterable[Estimate], null: float = 0, shares: bool = False) -> Pooled:
    """The mean of independent estimates, with the variance between them fitted by REML.

    From three on, the interval is the wider of Hartung and Knapp's and the normal one (Jackson et
    al. 2017, Stat Med 36:3923). Two say too little of their spread for the first, so they get the
    second, which is too narrow if cohorts truly differ.

    Parameters
    ----------
    estimates : iterable of Estimate
        On one scale. Any with no standard error are left out.
    null : float, default 0
        The value of no effect, for the P value: 1 for a ratio, 0.5 for an AUC.
    shares : bool, default False
        They are AUCs or the like, to be pooled as logits.

    Returns
    -------
    Pooled
        With `mean`, `prediction`, `i_squared`, `tau_squared` and the number of `cohorts`.

    Examples
    --------
    >>> from prognosig.stats import Estimate, pool_estimates
    >>> areas = [Estimate.normal(value, 0.04) for value in (0.62, 0.70, 0.66)]
    >>> print(pool_estimates(areas, null=0.5, shares=True).mean)
    0.66 (0.55 to 0.75)
    """
    known = [one for one in estimates if np.isfinite(one.value) and one.error >= 0]
    nothing = Estimate.impossible("no cohort gave an estimate")
    if len(known) < 2:
        return Pooled(
            next(iter(known), nothing), Interval(np.nan), Estimate(np.nan), np.nan, len(known)
        )
    values, errors = np.array([(one.value, one.error) for one in known]).T
    scale, k = "logit" if shares else known[0].scale, len(known)
    if shares:
        values = values.clip(0.005, 0.995)
        errors = errors / (values * (1 - values))
    # A perfect result in a small cohort has no error by formula, and must not outweigh the rest.
    y, v = LINKS[scale](values), np.where(errors > 1e-9, errors, max(errors.max(), 1e-9)) ** 2
    between = _reml(y, v)
    w = 1 / (v + between)
    centre, plain = np.average(y, weights=w), w.sum() ** -0.5
    mean, prediction = (
        Estimate.normal(centre, plain, scale, float(LINKS[scale](null))),
        Interval(np.nan),
    )
    if k > 2:
        error, critical = plain * np.sqrt(w @ (y - centre) ** 2 / (k - 1)), t.isf(0.025, k - 1)
        low, high = SCALES[scale](centre + np.array([-1, 1]) * max(critical * error, Z_95 * plain))
        p = 2 * t.sf(abs(centre - LINKS[scale](null)) / max(error, 1e-300), k - 1)
        mean = replace(mean, low=low, high=high, p=max(p, mean.p), error=max(error, plain))
        reach = critical * np.sqrt(between + mean.error**2)
        prediction = Interval(*SCALES[scale](centre + np.array([0, -reach, reach])).tolist())
    typical = (k - 1) * (1 / v).sum() / ((1 / v).sum() ** 2 - (v**-2).sum())
    q = ((y - np.average(y, weights=1 / v)) ** 2 / v).sum()
    i_squared = Estimate(between / (between + typical), p=chi2.sf(q, k - 1))
    return Pooled(mean, prediction, i_squared, between, k)


def _reml(y: np.ndarray, v: np.ndarray) -> float:
    def slope(between: float) -> float:
        w = 1 / (v + between)
        return w**2 @ (y - np.average(y, weights=w)) ** 2 - w.sum() + (w**2).sum() / w.sum()

    return brentq(slope, 0, 10 * (np.ptp(y) ** 2 + v.max()), xtol=1e-14) if slope(0) > 0 else 0.0


def interaction_p(ratios: Mapping[tuple[str, str], Estimate]) -> float:
    """Do ratios by (cohort, level) differ between levels? Levels are compared within cohorts."""
    known = {key: one for key, one in ratios.items() if np.isfinite(one.value)}
    if len(known) < 2:
        return np.nan
    y, errors = np.array([(np.log(one.value), one.error) for one in known.values()]).T
    keys, fits = pd.DataFrame(list(known)), []
    for factors in (keys[[0]], keys):
        x = pd.get_dummies(factors).to_numpy(float) / errors[:, None]
        beta, _, rank, _ = np.linalg.lstsq(x, y / errors, rcond=1e-9)
        fits.append((((y / errors - x @ beta) ** 2).sum(), rank))
    (alike, fewer), (differing, more) = fits
    return float(chi2.sf(alike - differing, more - fewer)) if more > fewer else np.nan


def holm(p: pd.Series) -> pd.Series:
    """P values corrected for their number (Holm 1979). Gaps do not count."""
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)
