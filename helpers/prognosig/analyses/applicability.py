"""Tests of the applicability framework: what prevalence explains, and what it does not."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.models.imputation import CovariateFiller
from prognosig.models.risks import risks_from
from prognosig.stats.decision import cumulative_hazard
from prognosig.stats.estimate import Estimate, bootstrap
from prognosig.stats.regression import Regression, standardised
from prognosig.stats.roc import auc_value

SLOPE_PENALTY, PLANTED_RATIO = 10.0, 3.0


def fit_variant(model: Any, cohort: Cohort, **settings: Any) -> Any:
    """A copy of an applicability model, with other settings, fitted on a cohort.

    Parameters
    ----------
    model : ResponseApplicability or SurvivalApplicability
        It is left as it is.
    cohort : Cohort
        With the model's columns among its clinical fields, and its outcome named.
    **settings : dict
        Parameters to change.

    Returns
    -------
    estimator
        Fitted.

    Examples
    --------
    >>> from prognosig import ResponseApplicability, load_cohort
    >>> from prognosig.analyses import fit_variant
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> model = ResponseApplicability("grade", ["age"], n_estimators=20, random_state=0)
    >>> fit_variant(model, cohort, labels="in_sample").labels
    'in_sample'
    """
    return clone(model).set_params(**settings).fit(cohort.clinical, cohort.outcome)


def beyond_prevalence(
    assessed: pd.DataFrame, coverage: float = 1.0, **resampling: Any
) -> dict[str, Estimate]:
    """Measures of the most confident calls that a rare outcome cannot flatter.

    Parameters
    ----------
    assessed : DataFrame
        From `ResponseApplicability.assess`.
    coverage : float, default 1
        The share of patients to keep.
    **resampling : dict
        For `bootstrap`.

    Returns
    -------
    dict of Estimate
        Balanced accuracy; and net benefit over the better of treating all and none, at a threshold
        of the whole cohort's response rate.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.analyses import beyond_prevalence
    >>> calls = pd.DataFrame({"outcome": [True, False, False, False], "p_score": 0, "c_score": 1})
    >>> beyond_prevalence(calls, n_resamples=0)["balanced accuracy"].value
    0.5
    """
    top = assessed.nlargest(max(round(coverage * len(assessed)), 1), "c_score", keep="all")
    odds = assessed["outcome"].mean() / (1 - assessed["outcome"].mean())

    def net_benefit(had: np.ndarray, called: np.ndarray) -> float:
        worth = np.where(had, 1, -odds)
        return (worth * called).mean() - max(worth.mean(), 0)

    columns = top["outcome"].to_numpy(bool), (top["p_score"] > 0.5).to_numpy()
    return {
        "balanced accuracy": bootstrap(auc_value, *columns, **resampling),
        "net benefit": bootstrap(net_benefit, *columns, **resampling),
    }


def effect_score(training: Cohort, new: Cohort, covariates: Sequence[str]) -> pd.Series:
    """For each new patient: how strongly the `score` bears on the outcome in patients like them.

    It is the score's slope in a ridge regression where that slope may depend on the covariates.
    Their own effects have other terms, so neither they nor the outcome's rarity can pass for it.

    Parameters
    ----------
    training, new : Cohort
        With the clinical field `score`. Only the first needs its outcome.
    covariates : sequence of str
        Clinical fields.

    Returns
    -------
    Series
        A log odds or hazard ratio per SD of the score.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import effect_score, scored_within
    >>> cohort = load_cohort("metabric_discovery", "simulated").with_outcome("event", "time")
    >>> cohort = scored_within(cohort, "ggi")
    >>> effect_score(cohort, cohort, ["er"]).groupby(cohort.clinical["er"]).mean().idxmax()
    'positive'
    """
    (known, others), z = _designs(training, [training, new], covariates), _z(training)
    terms = np.column_stack([known, z**2, z, known * z[:, None]])
    penalties = np.r_[np.ones(known.shape[1] + 2), np.full(known.shape[1], SLOPE_PENALTY)]
    slope, *by_covariate = (
        Regression(training.outcome).fit(terms, penalties).coefficients[known.shape[1] + 1 :]
    )
    return pd.Series(slope + others @ by_covariate, new.patients)


def modification(cohort: Cohort, confidence: pd.Series, covariates: Sequence[str] = ()) -> Estimate:
    """Does the `score` bear more on the outcome where a confidence score is high?

    Parameters
    ----------
    cohort : Cohort
        With its outcome, and the clinical field `score`.
    confidence : Series
        By patient, learned from others.
    covariates : sequence of str
        Clinical fields to adjust for.

    Returns
    -------
    Estimate
        The factor by which the score's ratio per SD grows with an SD of confidence; 1 is none.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import modification, scored_within
    >>> cohort = load_cohort("metabric_discovery", "simulated").with_outcome("event", "time")
    >>> modification(scored_within(cohort, "ggi"), cohort.clinical["er"] == "positive").direction(1)
    1
    """
    z, c = _z(cohort), standardised(confidence[cohort.patients].to_numpy(float))
    # Without the square, a curved effect of the score would pass for a difference between patients.
    terms = np.column_stack([*_designs(cohort, [cohort], covariates), c, z, z**2])
    return Regression(cohort.outcome).ratio(z * c, terms)


def with_simulated_outcome(
    cohort: Cohort,
    covariates: Sequence[str],
    rng: np.random.Generator,
    only_in: pd.Series | None = None,
) -> Cohort:
    """The same patients, with outcomes drawn from a model in which the `score` works alike in all.

    Parameters
    ----------
    cohort : Cohort
        With its outcome, to which that model is fitted, and the clinical field `score`.
    covariates : sequence of str
        The model's other terms.
    rng : Generator
        For the draws.
    only_in : Series of bool, optional
        Plant a subgroup instead: the score has a ratio of 3 per SD there, and no effect elsewhere.

    Returns
    -------
    Cohort
        With about as many events as it had.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import scored_within, with_simulated_outcome
    >>> cohort = scored_within(load_cohort("hess", "simulated").with_outcome("response"), "ggi")
    >>> len(with_simulated_outcome(cohort, ["er"], np.random.default_rng(0)).outcome)
    100
    """
    real, [design], z = cohort.outcome, _designs(cohort, [cohort], covariates), _z(cohort)
    *weights, slope = Regression(real).fit(np.column_stack([design, z]), 1.0).coefficients
    index = design @ weights + z * (
        slope if only_in is None else np.log(PLANTED_RATIO) * only_in.to_numpy()
    )
    if real.time is None:
        drawn = Outcome.of(
            rng.random(len(z)) < risks_from(real, index, index, np.inf), like=real.event
        )
    else:
        times, events = np.sort(real.time), real.event.to_numpy()
        reached = cumulative_hazard(real, times, np.exp(index)).searchsorted(
            rng.exponential(np.exp(-index))
        )
        failure = np.r_[times, np.inf][reached]
        leaving = rng.choice(real.time[~events], len(z))
        drawn = Outcome.of(failure <= leaving, np.minimum(failure, leaving), like=real.event)
    return cohort.restricted_to(drawn, "")


def _z(cohort: Cohort) -> np.ndarray:
    return standardised(cohort.clinical["score"].to_numpy(float))


def _designs(
    basis: Cohort, cohorts: Sequence[Cohort], covariates: Sequence[str]
) -> list[np.ndarray]:
    """Each cohort's covariates, filled, coded and standardised as those of `basis` are."""
    if not covariates:
        return [np.empty((len(one), 0)) for one in cohorts]
    filler = CovariateFiller(one_hot=True).fit(basis.clinical[list(covariates)])
    own = filler.transform(basis.clinical).to_numpy(float)
    tables = [
        own if one is basis else filler.transform(one.clinical).to_numpy(float) for one in cohorts
    ]
    return [(table - own.mean(axis=0)) / np.maximum(own.std(axis=0), 0.1) for table in tables]
