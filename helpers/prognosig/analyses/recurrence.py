"""Tests of the recurrence classifier: leaks, chance, transfer, and how patients were sampled."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.models.leave_out import LeaveOut, fewest_splits, leave_k_out
from prognosig.models.neighbours import CorrelationKNN
from prognosig.parallel import in_jobs
from prognosig.stats.estimate import Estimate, NullRange
from prognosig.stats.roc import auc, auc_value
from prognosig.stats.survival import survival_at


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


def over_splits(
    model: CorrelationKNN,
    cohort: Cohort,
    share: float,
    seeds: Iterable[int],
    evenly: bool = False,
    held_out: int = 5,
) -> pd.DataFrame:
    """The whole study, repeated over random splits into training and validation.

    Parameters
    ----------
    model : CorrelationKNN
        Not yet fitted.
    cohort : Cohort
        From `eligible`.
    share : float
        Of validation patients.
    seeds : iterable of int
        One for each split.
    evenly : bool, default False
        First draw as many patients without a recurrence as there are with one, as the paper did.
    held_out : int, default 5
        As for `leave_k_out`. Each training patient is held out twice.

    Returns
    -------
    DataFrame
        A row for each split: AUCs, and five-year survival in stage I by predicted risk.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import over_splits
    >>> from prognosig.cohorts import eligible
    >>> cohort = eligible(load_cohort("lung", "simulated"), 4)
    >>> len(over_splits(CorrelationKNN(20), cohort, 0.3, [0]))
    1
    """

    def study(seed: int) -> dict[str, float]:
        classes = cohort.clinical.groupby(cohort.outcome.event)
        drawn = (
            classes.sample(classes.size().min(), random_state=seed).index
            if evenly
            else cohort.patients
        )
        sample = cohort.where(cohort.patients.isin(drawn), "drawn")
        first, second = sample.split(share, seed)
        n_splits = 2 * fewest_splits(len(first), held_out)
        trained = leave_k_out(model, first.expression, first.outcome, held_out, n_splits, seed)
        new = pd.Series(
            trained.model.for_own_cohort().decision_function(second.expression), second.patients
        )
        patients = sample.clinical.assign(score=pd.concat([trained.scores, new]))
        early = patients[patients["stage"].isin(["I", "IA", "IB"])]
        survival = Outcome.of(early["event"], early["time"])
        low, high = (
            survival_at(survival[(early["score"] > 0) == call], 5).value for call in (False, True)
        )
        return {
            "training AUC": auc_value(first.outcome, trained.scores),
            "validation AUC": auc_value(second.outcome, new),
            "stage I AUC": auc_value(early["relapse"], early["score"]),
            "low risk": low,
            "high risk": high,
            "difference": low - high,
        }

    return pd.DataFrame(map(study, seeds))


def transfer_scores(
    model: CorrelationKNN, source: Cohort, target: Cohort, **leaving_out: int
) -> pd.Series:
    """The target's scores from a model of the source; or held out, if the two are one.

    Parameters
    ----------
    model : CorrelationKNN
        Not yet fitted.
    source, target : Cohort
        From `on_shared_features`.
    **leaving_out : dict
        For `leave_k_out`.

    Returns
    -------
    Series
        By patient.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import transfer_scores
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> len(transfer_scores(CorrelationKNN(20), lung, lung, n_splits=50))
    220
    """
    if source is target:
        return leave_k_out(model, source.expression, source.outcome, **leaving_out).scores
    fitted = clone(model).fit(source.expression, source.outcome)
    return pd.Series(
        fitted.decision_function(target.expression, target.expression), target.patients
    )
