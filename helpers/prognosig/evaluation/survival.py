"""Comparing the survival of two groups, and Cox models."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.exceptions import ConvergenceError, ConvergenceWarning
from numpy.typing import ArrayLike
from scipy.stats import chi2

from prognosig.errors import InputError, examples
from prognosig.evaluation.estimate import Estimate
from prognosig.evaluation.outcomes import finite, require_same_patients, survival_outcome
from prognosig.evaluation.roc import cases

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
    survival_difference: Estimate  # low-risk less high-risk

    @property
    def hazard_ratio(self) -> Estimate:
        return self.hazard_ratios["Cox"]


def hazard_ratio_table(comparisons: Mapping[str, GroupComparison]) -> pd.DataFrame:
    rows = {
        name: {"n": len(one.patients), "events": one.patients["event"].sum()}
        | {kind: str(ratio) for kind, ratio in one.hazard_ratios.items()}
        | {"log-rank P": one.log_rank_p}
        for name, one in comparisons.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("patients")


def fit_cox(
    covariates: pd.DataFrame, time: ArrayLike, event: ArrayLike, penalty: float = 0
) -> CoxPHFitter:
    """lifelines' Cox model (Efron ties), after checks that name the column at fault."""
    require_same_patients(covariates, time, event)
    times, events = survival_outcome(time, event)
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
    """Per unit of each covariate, with Wald's interval and P."""
    return {
        name: Estimate.normal(coefficient, model.standard_errors_[name]).exp()
        for name, coefficient in model.params_.items()
    }


def log_rank(
    time: ArrayLike, event: ArrayLike, group: ArrayLike
) -> tuple[np.ndarray, np.ndarray, float]:
    """Observed and expected events, outside and inside the group, and their variance."""
    require_same_patients(time, event, group)
    (times, events), inside = survival_outcome(time, event), cases(group)
    event_times, deaths = np.unique(times[events], return_counts=True)
    at_risk = len(times) - np.sort(times).searchsorted(event_times)
    share = (inside.sum() - np.sort(times[inside]).searchsorted(event_times)) / at_risk
    variance = deaths * share * (1 - share) * (at_risk - deaths) / np.maximum(at_risk - 1, 1)
    observed = np.array([events[~inside].sum(), events[inside].sum()])
    return observed, np.array([deaths @ (1 - share), deaths @ share]), float(variance.sum())


def survival_at(time: ArrayLike, event: ArrayLike, horizon: float) -> tuple[Estimate, float]:
    """Kaplan-Meier survival with its log-log interval, and Greenwood's variance."""
    times, events = survival_outcome(time, event)
    if not len(times):
        return Estimate.impossible("no patients"), np.nan
    curve = KaplanMeierFitter().fit(times, events)
    value = float(curve.predict(horizon))
    if times.max() < horizon and value > 0:
        return Estimate.impossible(f"nobody was followed to {horizon:g}"), np.nan
    if value in (0, 1):
        return Estimate(value), 0.0
    deaths, at_risk = curve.event_table.loc[:horizon, ["observed", "at_risk"]].to_numpy().T
    low, high = curve.confidence_interval_.loc[:horizon].iloc[-1]
    return Estimate(value, low, high), value**2 * (deaths / (at_risk * (at_risk - deaths))).sum()


def compare_groups(
    time: ArrayLike, event: ArrayLike, high_risk: ArrayLike, horizon: float = 5
) -> GroupComparison:
    """The log-rank test, the hazard ratio three ways, and survival at `horizon`.

    GraphPad Prism's log-rank ratio is (O1/E1)/(O2/E2), and its Mantel-Haenszel ratio is
    exp((O1-E1)/V). Each has its own interval.
    """
    observed, expected, variance = log_rank(time, event, high_risk)
    (times, events), high = survival_outcome(time, event), cases(high_risk)
    excess = observed[1] - expected[1]
    p = float(chi2.sf(excess**2 / variance, 1)) if variance > 0 else np.nan
    reason = _why_no_ratio(times, events, high)
    if reason:
        ratios = dict.fromkeys(HAZARD_RATIOS, Estimate.impossible(reason))
    else:
        rates = observed / expected
        ratios = {
            "Cox": _cox_ratio(times, events, high),
            "log-rank": Estimate.normal(
                np.log(rates[1] / rates[0]), np.sqrt((1 / expected).sum())
            ).exp(),
            "Mantel-Haenszel": Estimate.normal(excess / variance, variance**-0.5).exp(),
        }
    (low_risk, low_variance), (high_risk_survival, high_variance) = (
        survival_at(times[side], events[side], horizon) for side in (~high, high)
    )
    gap = Estimate.normal(
        low_risk.value - high_risk_survival.value, np.sqrt(low_variance + high_variance)
    )
    gap = replace(
        gap,
        low=max(gap.low, -1),
        high=min(gap.high, 1),
        remark=low_risk.remark or high_risk_survival.remark,
    )
    patients = pd.DataFrame({"time": times, "event": events, "high_risk": high})
    return GroupComparison(
        patients, horizon, p, bool(excess > 0), ratios, low_risk, high_risk_survival, gap
    )


def _cox_ratio(times: np.ndarray, events: np.ndarray, high: np.ndarray) -> Estimate:
    try:
        return hazard_ratios(fit_cox(pd.DataFrame({"high": high}), times, events))["high"]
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
