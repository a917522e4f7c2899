"""Harrell's concordance, patient by patient, in O(n log n)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.cohorts.alignment import finite
from prognosig.cohorts.outcome import Outcome
from prognosig.kernels import compiled
from prognosig.stats.estimate import Estimate
from prognosig.stats.roc import auc, auc_difference

PAIR_KINDS = ["concordant", "discordant", "tied"]


def patient_concordance(time: Any, event: Any = None, risk: Any = None) -> pd.DataFrame:
    """Each patient's `concordant`, `discordant` and `tied` pairs, and their `concordance`.

    A pair is comparable when one has an event while the other is still followed. So a patient
    censored at another's event time is comparable, and two events at one time are not. It is
    concordant when the earlier event has the higher risk. Ties in risk count half. Every pair is
    counted for both its patients; one with no pair has concordance NaN.

    Parameters
    ----------
    time : array-like or Outcome
        Each patient's time; or a survival `Outcome`, with `risk` straight after it.
    event : array-like
        1 for an event, and 0 for a censored patient.
    risk : array-like
        Higher means an earlier event.

    Returns
    -------
    DataFrame
        By patient.

    Examples
    --------
    >>> from prognosig import patient_concordance
    >>> patient_concordance([1, 2, 3], [1, 1, 0], [9, 1, 5])["concordance"].to_list()
    [1.0, 0.5, 0.5]
    """
    event, risk = (None, event) if risk is None else (event, risk)
    given = next((one for one in (time, event, risk) if isinstance(one, pd.Series)), None)
    outcome = Outcome.survival(time, event, like=None if event is None else given)
    risks = finite(risk, "risk", outcome.patients)
    pairs = pd.DataFrame(pair_counts(*as_survival(outcome), risks), outcome.patients, PAIR_KINDS)
    return pairs.assign(concordance=right_pairs(pairs) / comparable_pairs(pairs))


def as_survival(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Times and events. Two classes are survival with one time, and their concordance the AUC."""
    events = outcome.event.to_numpy()
    return np.zeros(len(events)) if outcome.time is None else outcome.time.to_numpy(float), events


def pair_counts(times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """Patients x `PAIR_KINDS`."""
    levels, ranks = np.unique(risks, return_inverse=True)
    # Non-negative floats sort as their bits do, and the spare bit puts events before censorings.
    keys = (np.abs(times).view(np.uint64) << np.uint64(1)) | ~events
    order = np.argsort(keys)
    counts = np.empty((len(times), 3), np.int64)
    counts[order] = _count_pairs(keys[order], ranks[order], len(levels))
    return counts


def concordance_value(times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> float:
    concordant, discordant, tied = pair_counts(times, events, risks).sum(axis=0).tolist()
    return (concordant + tied / 2) / (concordant + discordant + tied or np.nan)


def right_pairs(pairs: pd.DataFrame) -> pd.Series:
    return pairs["concordant"] + pairs["tied"] / 2


def comparable_pairs(pairs: pd.DataFrame) -> pd.Series:
    return pairs["concordant"] + pairs["discordant"] + pairs["tied"]


def overall_concordance(pairs: pd.DataFrame, baseline: pd.DataFrame | None = None) -> Estimate:
    """The cohort's C from `patient_concordance`, with R survival's jackknife interval.

    With another score's pairs as the `baseline`, it is the paired difference.
    """
    comparable = comparable_pairs(pairs).to_numpy()
    if not comparable.sum():
        return Estimate.impossible("no comparable pairs")
    right = (right_pairs(pairs) - (0 if baseline is None else right_pairs(baseline))).to_numpy()
    value = right.sum() / comparable.sum()
    error = np.linalg.norm(right - value * comparable) / (comparable.sum() / 2)
    if baseline is None:
        return Estimate.normal(value, error, null=0.5).within(0, 1)
    return Estimate.normal(value, error).within(-1, 1)


def discrimination(outcome: Outcome, scores: ArrayLike) -> Estimate:
    """The AUC for two classes, or Harrell's concordance for survival.

    Parameters
    ----------
    outcome : Outcome
        What happened to each patient.
    scores : array-like
        A higher score means that the event is likelier.

    Returns
    -------
    Estimate
        With DeLong's or the jackknife's standard error, and P against 0.5.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import discrimination
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(discrimination(cohort.outcome, ki67))
    0.61 (0.52 to 0.71)
    """
    if getattr(outcome, "time", None) is None:
        return auc(outcome, scores)
    return overall_concordance(patient_concordance(outcome, scores))


def discrimination_difference(outcome: Outcome, scores: ArrayLike, baseline: ArrayLike) -> Estimate:
    """One score's AUC or concordance minus another's, on the same patients.

    Parameters
    ----------
    outcome : Outcome
        Two classes, or survival.
    scores, baseline : array-like
        Higher means likelier, or sooner.

    Returns
    -------
    Estimate
        By DeLong's paired test, or by R survival's.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import discrimination_difference
    >>> cohort = load_cohort("ur_rehman", "simulated").with_outcome("event", "time")
    >>> x = cohort.expression
    >>> discrimination_difference(cohort.outcome, x["MKI67"], x["SIM_NOISE_0"]).direction()
    1
    """
    if outcome.time is None:
        return auc_difference(outcome, scores, baseline)
    return overall_concordance(*(patient_concordance(outcome, one) for one in (scores, baseline)))


@compiled(nogil=True)
def _count_pairs(keys: np.ndarray, ranks: np.ndarray, n_levels: int) -> np.ndarray:
    """Two sweeps in time, counting by risk in a Fenwick tree (Fenwick 1994)."""
    n = len(keys)
    counts = np.zeros((n, 3), np.int64)
    for forward in (True, False):
        # Forward, everyone meets the earlier events; backward, events meet everyone later.
        tree, equal = np.zeros(n_levels + 1, np.int32), np.zeros(n_levels, np.int32)
        seen = entered = 0
        for step in range(n):
            patient = step if forward else n - 1 - step
            while keys[entered if forward else n - 1 - entered] != keys[patient]:
                other = entered if forward else n - 1 - entered
                entered += 1
                if not forward or not keys[other] & np.uint64(1):
                    seen += 1
                    equal[ranks[other]] += 1
                    node = ranks[other] + 1
                    while node <= n_levels:
                        tree[node] += 1
                        node += node & -node
            if forward or not keys[patient] & np.uint64(1):
                lower, node = 0, ranks[patient]
                while node:
                    lower += tree[node]
                    node &= node - 1
                tied = equal[ranks[patient]]
                counts[patient, 1 if forward else 0] += lower
                counts[patient, 0 if forward else 1] += seen - lower - tied
                counts[patient, 2] += tied
    return counts
