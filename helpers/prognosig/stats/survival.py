"""Comparing the survival of two groups, and Cox models."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter, NelsonAalenFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from lifelines.statistics import logrank_test
from numpy.typing import ArrayLike

from prognosig.cohorts.alignment import aligned, finite
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError, examples
from prognosig.stats.estimate import Estimate, difference

HAZARD_RATIOS = ("Cox", "log-rank", "Mantel-Haenszel")


@dataclass(frozen=True)
class GroupComparison:
    """High- against low-risk patients. What cannot be estimated says why in its `remark`."""

    patients: pd.DataFrame  # time, event, high_risk
    horizon: float
    log_rank_p: float
    high_risk_fares_worse: bool
    hazard_ratios: dict[str, Estimate]
    low_survival: Estimate
    high_survival: Estimate
    survival_difference: Estimate  # low-risk minus high-risk

    @property
    def hazard_ratio(self) -> Estimate:
        return self.hazard_ratios["Cox"]

    @property
    def prism_ratio(self) -> Estimate:
        """Prism's log-rank ratio, with Cox's error where few events make its own too small."""
        own = self.hazard_ratios["log-rank"]
        error = np.fmax(own.error, self.hazard_ratio.error)
        return Estimate.normal(np.log(own.value), error, "log") if np.isfinite(error) else own


def hazard_ratio_table(comparisons: Mapping[str, GroupComparison]) -> pd.DataFrame:
    """Tabulate several results of `compare_groups`.

    Parameters
    ----------
    comparisons : mapping
        A row for each.

    Returns
    -------
    DataFrame
        Patients, events, the three ratios and the log-rank P.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import compare_groups, hazard_ratio_table
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> ki67 = cohort.expression["MKI67"]
    >>> hazard_ratio_table({"all": compare_groups(cohort.outcome, ki67 > 8)}).shape
    (1, 6)
    """
    rows = {
        name: {"n": len(one.patients), "events": one.patients["event"].sum()}
        | {f"hazard ratio, {kind}": str(ratio) for kind, ratio in one.hazard_ratios.items()}
        | {"log-rank P": one.log_rank_p}
        for name, one in comparisons.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("patients")


def fit_cox(covariates: pd.DataFrame, outcome: Outcome, penalty: float = 0) -> CoxPHFitter:
    """lifelines' Cox model (Efron ties), after checks that name the column at fault.

    Parameters
    ----------
    covariates : DataFrame
        Numbers, with no gaps.
    outcome : Outcome
        With times.
    penalty : float, default 0
        A ridge penalty.

    Returns
    -------
    CoxPHFitter
        Fitted.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import fit_cox
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> fit_cox(cohort.expression[["MKI67"]], cohort.outcome).params_.round(2).to_dict()
    {'MKI67': 0.29}
    """
    times, events = _arrays(Outcome.survival(outcome, like=covariates))
    if not events.any():
        raise InputError("No patient had an event, so a Cox model cannot be fitted.")
    for name, column in covariates.items():
        if np.ptp(finite(column, f"covariate {name!r}")) == 0:
            raise InputError(f"Covariate {name!r} is the same for every patient. Leave it out.")
    table = covariates.astype(float).assign(**{" time": times, " event": events})
    try:
        with warnings.catch_warnings():
            # A penalty guarantees a finite solution, whatever lifelines' heuristics suspect.
            warnings.simplefilter("ignore" if penalty else "error", ConvergenceWarning)
            # A score in small units is not at fault; lifelines standardises it before fitting.
            warnings.filterwarnings("ignore", r"Column\(s\) .* have very low variance")
            options = {} if penalty else {"precision": 1e-9, "r_precision": 1e-13}
            return CoxPHFitter(penalizer=penalty).fit(table, " time", " event", fit_options=options)
    except (ConvergenceError, ConvergenceWarning) as error:
        raise InputError(
            f"The Cox model on {examples(covariates.columns, 8)} has no finite solution: "
            "a covariate separates the events or repeats the others. Leave it out, or merge levels."
        ) from error


def hazard_ratios(model: CoxPHFitter) -> dict[str, Estimate]:
    """A Cox model's hazard ratios, per unit of each covariate.

    Parameters
    ----------
    model : CoxPHFitter
        From `fit_cox`.

    Returns
    -------
    dict of Estimate
        With Wald's interval and P, and the error on the log scale.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import fit_cox, hazard_ratios
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> print(hazard_ratios(fit_cox(cohort.expression[["MKI67"]], cohort.outcome))["MKI67"])
    1.34 (0.98 to 1.83)
    """
    return {
        name: Estimate.normal(coefficient, model.standard_errors_[name], "log")
        for name, coefficient in model.params_.items()
    }


def survival_at(outcome: Outcome, horizon: float) -> Estimate:
    """Kaplan-Meier survival, with its log-log interval and Greenwood's standard error.

    Parameters
    ----------
    outcome : Outcome
        With times.
    horizon : float
        A time, in the outcome's unit.

    Returns
    -------
    Estimate
        It has no value if nobody was followed that long.

    Examples
    --------
    >>> from prognosig import Outcome
    >>> from prognosig.stats import survival_at
    >>> print(survival_at(Outcome.survival([1, 2, 6, 7], [1, 0, 1, 0]), 5))
    0.75 (0.13 to 0.96)
    """
    times, events = _arrays(outcome)
    if not len(times):
        return Estimate.impossible("no patients")
    curve = KaplanMeierFitter().fit(times, events)
    value = float(curve.predict(horizon))
    if times.max() < horizon and value > 0:
        return Estimate.impossible(f"nobody was followed to {horizon:g}")
    if value in (0, 1):
        return Estimate(value, error=0.0)
    deaths, at_risk = curve.event_table.loc[:horizon, ["observed", "at_risk"]].to_numpy().T
    low, high = curve.confidence_interval_.loc[:horizon].iloc[-1]
    error = value * np.sqrt((deaths / (at_risk * (at_risk - deaths))).sum())
    return Estimate(value, low, high, error=error)


def compare_groups(
    outcome: Outcome, high_risk: ArrayLike, horizon: float | None = None
) -> GroupComparison:
    """High- against low-risk patients: the log-rank test, hazard ratios, and survival at a time.

    GraphPad Prism's log-rank ratio is (O1/E1)/(O2/E2), and its Mantel-Haenszel ratio is
    exp((O1-E1)/V). Each has its own interval.

    Parameters
    ----------
    outcome : Outcome
        With times.
    high_risk : array-like of bool
        Each patient's group.
    horizon : float, optional
        A time, in the outcome's unit. By default five years, for which that unit must be known.

    Returns
    -------
    GroupComparison
        With `log_rank_p`; `hazard_ratios` by "Cox", "log-rank" and "Mantel-Haenszel"; and
        `low_survival`, `high_survival` and `survival_difference`. What cannot be estimated says
        why in its `remark`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import compare_groups
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(compare_groups(cohort.outcome, ki67 > ki67.median()).hazard_ratio)
    2.29 (1.11 to 4.73)
    """
    times, events = _arrays(outcome)
    high = Outcome.of(aligned(high_risk, outcome.patients).rename("high_risk")).event.to_numpy()
    p, excess = np.nan, 0.0
    if events.any() and 0 < high.sum() < len(high):
        test = logrank_test(times[high], times[~high], events[high], events[~high])
        # A patient's expected events are the pooled hazard up to their own time.
        hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(times, events).predict(times)
        observed, expected = np.bincount(high, events), np.bincount(high, hazard)
        p, excess = float(test.p_value), observed[1] - expected[1]
    if reason := _why_no_ratio(times, events, high):
        ratios = dict.fromkeys(HAZARD_RATIOS, Estimate.impossible(reason))
    else:
        rates, error = np.log(observed / expected), np.sqrt((1 / expected).sum())
        # The statistic is excess squared over variance. At zero, Peto's approximation stands in.
        variance = excess**2 / test.test_statistic if abs(excess) > 1e-6 else error**-2
        ratios = {
            "Cox": _cox_ratio(outcome, high),
            "log-rank": Estimate.normal(rates[1] - rates[0], error, "log"),
            "Mantel-Haenszel": Estimate.normal(excess / variance, variance**-0.5, "log"),
        }
    horizon = outcome.span(years=5) if horizon is None else horizon
    survival = survival_at(outcome[~high], horizon), survival_at(outcome[high], horizon)
    patients = pd.DataFrame({"time": times, "event": events, "high_risk": high})
    gap = difference(*survival).within(-1, 1)
    return GroupComparison(patients, horizon, p, bool(excess > 0), ratios, *survival, gap)


def _arrays(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(Outcome.survival(outcome).time, float), outcome.event.to_numpy()


def _cox_ratio(outcome: Outcome, high: np.ndarray) -> Estimate:
    try:
        table = pd.DataFrame({"high": high}, outcome.patients)
        return hazard_ratios(fit_cox(table, outcome))["high"]
    except InputError:
        return Estimate.impossible("the groups' events hardly overlap in time")


def _why_no_ratio(times: np.ndarray, events: np.ndarray, high: np.ndarray) -> str:
    groups = {"high": high, "low": ~high}
    for name, members in groups.items():
        if not members.any():
            return f"no patient is {name} risk"
    for name, members in groups.items():
        if not events[members].any():
            return f"no events in the {name}-risk group"
        if times[members & events].min() > times[~members].max():
            return f"the {name}-risk group's events all follow the other group's last visit"
    return ""
