"""Harrell's concordance, patient by patient, in O(n log n)."""

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike

from prognosig.evaluation.estimate import Estimate
from prognosig.evaluation.outcomes import finite, require_same_patients, survival_outcome

PAIR_KINDS = ["concordant", "discordant", "tied"]


def patient_concordance(time: ArrayLike, event: ArrayLike, risk: ArrayLike) -> pd.DataFrame:
    """Each patient's `concordant`, `discordant` and `tied` pairs, and their `concordance`.

    A pair is comparable when one has an event while the other is still followed. So a patient
    censored at another's event time is comparable, and two events at one time are not. It is
    concordant when the earlier event has the higher risk. Ties in risk count half. Every pair is
    counted for both its patients; one with no pair has concordance NaN.
    """
    require_same_patients(time, event, risk)
    times, events = survival_outcome(time, event)
    levels, ranks = np.unique(finite(risk, "risk"), return_inverse=True)
    # Non-negative floats sort as their bits do, and the spare bit puts events before censorings.
    keys = (np.abs(times).view(np.uint64) << np.uint64(1)) | ~events
    order = np.argsort(keys)
    counts = np.empty((len(times), 3), np.int64)
    counts[order] = _count_pairs(keys[order], ranks[order], len(levels))
    index = next((x.index for x in (time, event, risk) if isinstance(x, pd.Series)), None)
    pairs = pd.DataFrame(counts, index, PAIR_KINDS)
    comparable = counts[:, 0] + counts[:, 1] + counts[:, 2]
    pairs["concordance"] = (counts[:, 0] + counts[:, 2] / 2) / np.where(
        comparable, comparable, np.nan
    )
    return pairs


def comparable_pairs(pairs: pd.DataFrame) -> pd.Series:
    return pairs["concordant"] + pairs["discordant"] + pairs["tied"]


def overall_concordance(pairs: pd.DataFrame) -> Estimate:
    """The cohort's C from `patient_concordance`, with R survival's jackknife interval."""
    comparable = comparable_pairs(pairs).to_numpy()
    if not comparable.sum():
        return Estimate.impossible("no comparable pairs")
    right = (pairs["concordant"] + pairs["tied"] / 2).to_numpy()
    value = right.sum() / comparable.sum()
    influence = (right - value * comparable) / (comparable.sum() / 2)
    interval = Estimate.normal(value, np.sqrt((influence**2).sum()))
    return Estimate(interval.value, max(interval.low, 0), min(interval.high, 1))


def concordance_index(time: ArrayLike, event: ArrayLike, risk: ArrayLike) -> float:
    """Harrell's C. It takes a risk, where lifelines' function of this name takes a time."""
    return overall_concordance(patient_concordance(time, event, risk)).value


@njit(cache=True, nogil=True)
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
