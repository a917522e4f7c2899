"""Tests of the recurrence classifier: leaks, chance, a rival, and how patients were sampled."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.models.leave_out import LeaveOut, leave_k_out
from prognosig.models.neighbours import CorrelationKNN
from prognosig.parallel import in_jobs
from prognosig.stats.concordance import overall_concordance, patient_concordance
from prognosig.stats.estimate import Estimate, NullRange
from prognosig.stats.roc import auc, auc_value
from prognosig.stats.survival import fit_cox, survival_at

COX_PENALTIES = (0.1, 1.0, 10.0)


def selection_leak(
    model: CorrelationKNN, X: pd.DataFrame, y: Outcome | pd.Series, **leaving_out: int
) -> dict[str, Estimate]:
    """Measure the mistake of choosing genes before cross-validation.

    Parameters
    ----------
    model : CorrelationKNN
        The settings to use.
    X : DataFrame
        Samples x genes, on a log scale.
    y : array-like or Outcome
        Each patient's class.
    **leaving_out : dict
        `held_out`, `n_splits` and `random_state`, for `leave_k_out`.

    Returns
    -------
    dict of Estimate
        The held-out AUC with genes chosen "inside" each split, and once "before", on everyone.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from prognosig import CorrelationKNN
    >>> from prognosig.analyses import selection_leak
    >>> noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2000)))
    >>> areas = selection_leak(CorrelationKNN(50), noise, np.arange(60) % 2, n_splits=12)
    >>> {when: round(area.value, 1) for when, area in areas.items()}
    {'inside': 0.3, 'before': 1.0}
    """
    fixed = clone(model).set_params(genes=clone(model).fit(X, y).genes_.to_list())
    return {
        when: auc(y, leave_k_out(one, X, y, **leaving_out).scores)
        for when, one in (("inside", model), ("before", fixed))
    }


def shuffled_outcome_null(
    trained: LeaveOut, cohort: Cohort, n_nulls: int = 1000, random_state: int = 0
) -> NullRange:
    """The held-out AUC of the whole procedure, when outcomes are dealt to patients at random.

    Parameters
    ----------
    trained : LeaveOut
        From `leave_k_out`; its settings are used again.
    cohort : Cohort
        Its training patients, with their outcome named.
    n_nulls : int, default 1000
        How many draws to make.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    NullRange
        Of the AUC.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import shuffled_outcome_null
    >>> from prognosig.models import leave_k_out
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> trained = leave_k_out(CorrelationKNN(20), lung.expression, lung.outcome, n_splits=44)
    >>> print(f"{shuffled_outcome_null(trained, lung, n_nulls=10).value:.1f}")
    0.5
    """
    rng = np.random.default_rng(random_state)
    outcomes = [rng.permutation(np.asarray(cohort.outcome)) for _ in range(n_nulls)]
    scores = in_jobs(partial(trained.again, cohort.expression), outcomes)
    return NullRange.of(list(map(auc_value, outcomes, scores)))


def auc_over_splits(
    model: CorrelationKNN, cohort: Cohort, share: float, seeds: Iterable[int], **leaving_out: int
) -> NullRange:
    """The validation AUC, over other random splits into training and validation.

    Parameters
    ----------
    model : CorrelationKNN
        The settings to use.
    cohort : Cohort
        With its outcome named.
    share : float
        Of the patients, for validation.
    seeds : iterable of int
        One for each draw.
    **leaving_out : dict
        `held_out`, `n_splits` and `random_state`, for `leave_k_out`.

    Returns
    -------
    NullRange
        What the luck of the split gives.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import auc_over_splits
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> print(f"{auc_over_splits(CorrelationKNN(50), lung, 0.3, range(3), n_splits=31):.1f}")
    0.8 (0.8 to 0.9)
    """
    areas = []
    for first, second in (cohort.split(share, seed) for seed in seeds):
        final = leave_k_out(model, first.expression, first.outcome, **leaving_out).model
        scores = final.for_own_cohort().decision_function(second.expression)
        areas.append(auc_value(second.outcome, scores))
    return NullRange.of(areas)


def ridge_cox_weights(
    cohort: Cohort, survival: Outcome, n_genes: int, random_state: int = 0
) -> pd.Series:
    """A ridge Cox model, whose genes and penalty are chosen inside the training folds.

    Parameters
    ----------
    cohort : Cohort
        Its two-class outcome chooses the genes, as for the classifier.
    survival : Outcome
        The same patients' times and events.
    n_genes : int
        How many to choose.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    Series
        Log hazard ratios, by gene.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import ridge_cox_weights
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> len(ridge_cox_weights(lung, lung.with_outcome("event", "time").outcome, n_genes=5))
    5
    """
    X, survival = cohort.expression, Outcome.survival(survival, like=cohort.expression)

    def fit(rows: np.ndarray, penalty: float) -> pd.Series:
        chosen = CorrelationKNN(n_genes).fit(X.iloc[rows], cohort.outcome[rows]).genes_
        return fit_cox(X.iloc[rows][chosen], survival[rows], penalty).params_

    def held_out_concordance(penalty: float) -> float:
        pairs = []
        for rows, held_out in KFold(3, shuffle=True, random_state=random_state).split(X):
            weights = fit(rows, penalty)
            risk = X.iloc[held_out][weights.index] @ weights
            pairs.append(patient_concordance(survival[held_out], risk))
        return overall_concordance(pd.concat(pairs)).value

    return fit(np.arange(len(X)), max(COX_PENALTIES, key=held_out_concordance))


def survival_if_sampled_evenly(
    cohort: Cohort, survival: Outcome, members: pd.Series, horizon: float, seeds: Iterable[int]
) -> NullRange:
    """A group's survival at `horizon`, over samples with as many of one outcome as of the other.

    Parameters
    ----------
    cohort : Cohort
        Its two-class outcome is what is sampled on, with replacement.
    survival : Outcome
        The same patients' times and events.
    members : Series of bool
        Who is in the group.
    horizon : float
        A time, in the outcome's unit.
    seeds : iterable of int
        One for each draw.

    Returns
    -------
    NullRange
        Of the Kaplan-Meier estimate.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import survival_if_sampled_evenly
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> survival, early = lung.with_outcome("event", "time").outcome, lung.clinical["stage"] == "IA"
    >>> print(f"{survival_if_sampled_evenly(lung, survival, early, 5, range(5)):.1f}")
    0.6 (0.6 to 0.7)
    """
    event, survival = cohort.outcome.event, Outcome.survival(survival, like=cohort.clinical)
    by_outcome, draws = pd.Series(np.arange(len(event))).groupby(event.to_numpy()), []
    inside = members[cohort.patients].to_numpy()
    for seed in seeds:
        rows = by_outcome.sample(
            by_outcome.size().min(), replace=True, random_state=seed
        ).to_numpy()
        draws.append(survival_at(survival[rows[inside[rows]]], horizon).value)
    return NullRange.of(draws)
