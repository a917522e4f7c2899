"""Tests of the applicability framework: other rankings, and variants of its models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognosig.cohorts.cohort import Cohort
from prognosig.stats.confidence import ConfidenceRanking, brier_terms
from prognosig.stats.estimate import Estimate, bootstrap, proportion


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


def accuracy_by_class(assessed: pd.DataFrame) -> dict[str, Estimate]:
    """Accuracy among responders and among the others: in all patients, and the most confident
    quarter.

    Parameters
    ----------
    assessed : DataFrame
        From an applicability model's `assess`.

    Returns
    -------
    dict of Estimate
        Labelled with the group, the class and its size.

    Examples
    --------
    >>> from prognosig import ResponseApplicability, load_cohort
    >>> from prognosig.analyses import accuracy_by_class, fit_variant
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> model = ResponseApplicability("grade", ["age"], n_estimators=20, random_state=0)
    >>> assessed = fit_variant(model, cohort).assess(cohort.clinical, cohort.outcome)
    >>> list(accuracy_by_class(assessed))[:2]
    ['all: RD (69)', 'all: pCR (31)']
    """
    top = assessed.nlargest(len(assessed) // 4, "c_score")
    return {
        f"{group}: {'pCR' if outcome else 'RD'} ({len(members)})": proportion(members["right"])
        for group, rows in (("all", assessed), ("top quarter", top))
        for outcome, members in rows.groupby("outcome")
    }


def compare_variants(
    model: Any,
    variants: Mapping[str, Mapping[str, Any]],
    training: Cohort,
    validation: Cohort,
    **resampling: Any,
) -> tuple[str, dict[str, Estimate]]:
    """Choose among variants of a model on training alone, and judge them all in validation.

    Both use the area under accuracy against coverage; in training, from held-out C-scores.

    Parameters
    ----------
    model : ResponseApplicability or SurvivalApplicability
        The "plain" variant.
    variants : mapping
        By name, the parameters to change.
    training : Cohort
        The training patients, with their outcome named.
    validation : Cohort
        The validation patients, with their outcome named.
    **resampling : dict
        `n_resamples` and `random_state`.

    Returns
    -------
    (str, dict of Estimate)
        The variant that training chose, and each one's gain over the plain one.

    Examples
    --------
    >>> from prognosig import ResponseApplicability, load_cohort
    >>> from prognosig.analyses import compare_variants
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> model = ResponseApplicability("grade", ["age"], n_estimators=20, random_state=0)
    >>> variants = {"with ER": {"covariates": ["age", "er"]}}
    >>> best, gains = compare_variants(model, variants, training, cohort, n_resamples=50)
    >>> list(gains)
    ['with ER']
    """
    models = {
        name: fit_variant(model, training, **settings)
        for name, settings in {"plain": {}, **variants}.items()
    }
    held_out = {
        name: ConfidenceRanking(one.assess_training(), n_resamples=0).area().value
        for name, one in models.items()
    }
    ranked = {
        name: ConfidenceRanking(one.assess(validation.clinical, validation.outcome), **resampling)
        for name, one in models.items()
    }
    gains = {name: ranked[name].area_over(ranked["plain"]) for name in variants}
    return max(held_out, key=held_out.__getitem__), gains


def calibration_gain(
    model: Any, training: Cohort, validation: Cohort, **resampling: Any
) -> Estimate:
    """How calibrating the C-score changes its Brier score in validation. Lower is better.

    Parameters
    ----------
    model : ResponseApplicability or SurvivalApplicability
        It is fitted with and without calibration.
    training : Cohort
        The training patients, with their outcome named.
    validation : Cohort
        The validation patients, with their outcome named.
    **resampling : dict
        `n_resamples` and `random_state`.

    Returns
    -------
    Estimate
        The Brier score with calibration minus that without.

    Examples
    --------
    >>> from prognosig import ResponseApplicability, load_cohort
    >>> from prognosig.analyses import calibration_gain
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> model = ResponseApplicability("grade", ["age"], n_estimators=20, random_state=0)
    >>> print(f"{calibration_gain(model, training, cohort, n_resamples=50):.1f}")
    -0.1 (-0.1 to -0.0)
    """
    models = (fit_variant(model, training, calibrate=flag) for flag in (True, False))
    after, before = (
        brier_terms(one.assess(validation.clinical, validation.outcome)) for one in models
    )
    return bootstrap(np.mean, after - before, **resampling)
