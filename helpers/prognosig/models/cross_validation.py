"""Repeated, stratified cross-validation of any classifier."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError
from prognosig.models.classifier import ExpressionModel, TwoClassModel, two_classes
from prognosig.parallel import in_jobs
from prognosig.stats.roc import auc_value


def stratified_folds(
    is_case: np.ndarray, folds: int, repeats: int, random_state: int | None
) -> np.ndarray:
    """Repeats x samples of fold numbers. Each class is shuffled and dealt round the folds."""
    if not 2 <= folds <= len(is_case) or repeats < 1:
        raise InputError(
            f"Cross-validation of {len(is_case)} patients needs 2 to {len(is_case)} folds and at "
            f"least 1 repeat, not folds={folds} and repeats={repeats}."
        )
    if min(is_case.sum(), (~is_case).sum()) < 2:
        raise InputError("Cross-validation needs at least two patients in each class.")
    keys = np.random.default_rng(random_state).random((repeats, len(is_case))) + is_case
    return keys.argsort(axis=1).argsort(axis=1) % folds


def outcome_folds(
    outcome: Outcome, folds: int, repeats: int, random_state: int | None
) -> np.ndarray:
    """As `stratified_folds`. In survival nearly everyone may have the event."""
    events = outcome.event.to_numpy()
    strata = events if (~events).sum() > 1 else np.arange(len(events)) % 2 == 0
    return stratified_folds(strata, folds, repeats, random_state)


def seeded(model: Any, random_state: int | None) -> Any:
    """A fresh copy to be fitted on 1s and 0s, with every unset `random_state` filled in."""
    model, settings = clone(model), model.get_params()
    for part in _ours(model):
        part.set_params(positive=None)
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return model.set_params(**dict.fromkeys(unset, random_state))


def _ours(model: Any) -> list[Any]:
    """Our classifiers in a model, or among its steps."""
    return [one for one in (model, *model.get_params().values()) if isinstance(one, TwoClassModel)]


def _events(model: Any, X: Any, y: Any) -> np.ndarray:
    stated = next((one.positive for one in _ours(model)), None)
    symmetric = not any(isinstance(one, ExpressionModel) for one in _ours(model))
    return two_classes(y, X, stated, symmetric)[1]


def case_scores(model: Any, X: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A fitted classifier's score for its second class."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    model = model.for_own_cohort() if hasattr(model, "for_own_cohort") else model
    return np.asarray(model.decision_function(X))


def out_of_fold_scores(
    model: Any,
    X: pd.DataFrame | ArrayLike,
    y: ArrayLike,
    folds: int = 10,
    repeats: int = 10,
    n_jobs: int | None = -1,
    random_state: int | None = 0,
) -> np.ndarray:
    """Each patient's score from a model that was fitted without them.

    Parameters
    ----------
    model : classifier
        Any of scikit-learn's kind, or a pipeline.
    X : DataFrame or array-like
        Patients x predictors.
    y : array-like or Outcome
        Each patient's class.
    folds : int, default 10
        Stratified folds in each repeat.
    repeats : int, default 10
        How often to cross-validate, on new folds.
    n_jobs : int or None, default -1
        Threads, with -1 for every core. The result does not depend on it.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    ndarray
        Repeats x patients.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.models import out_of_fold_scores
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> out_of_fold_scores(CorrelationKNN(20), cohort.expression, cohort.outcome, 5, 2).shape
    (2, 100)
    """
    is_case = _events(model, X, y)
    fold_numbers = stratified_folds(is_case, folds, repeats, random_state)
    model = seeded(model, random_state)
    if hasattr(model, "predict_folds"):
        return model.predict_folds(X, is_case, fold_numbers, n_jobs)
    table = X if isinstance(X, pd.DataFrame) else np.asarray(X)

    def score_fold(held_out: np.ndarray) -> np.ndarray:
        fitted = clone(model).fit(table[~held_out], is_case[~held_out].astype(int))
        return case_scores(fitted, table[held_out])

    masks = [numbers == fold for numbers in fold_numbers for fold in range(folds)]
    scores = np.empty(fold_numbers.shape)
    for task, values in enumerate(in_jobs(score_fold, masks, n_jobs)):
        scores[task // folds, masks[task]] = values
    return scores


def repeated_cv_auc(
    model: Any,
    X: pd.DataFrame | ArrayLike,
    y: ArrayLike,
    folds: int = 10,
    repeats: int = 10,
    n_jobs: int | None = -1,
    random_state: int | None = 0,
) -> np.ndarray:
    """One AUC per repeat, each from that repeat's pooled out-of-fold scores.

    Everything inside `model`, a pipeline's steps included, is refitted on each training fold.

    Parameters
    ----------
    model : classifier
        Any of scikit-learn's kind, or a pipeline.
    X : DataFrame or array-like
        Patients x predictors.
    y : array-like or Outcome
        Each patient's class.
    folds : int, default 10
        Stratified folds in each repeat.
    repeats : int, default 10
        How often to cross-validate, on new folds.
    n_jobs : int or None, default -1
        Threads, with -1 for every core. The result does not depend on it.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    ndarray
        The repeats' AUCs.

    Examples
    --------
    >>> from prognosig import BalancedForest, load_cohort, repeated_cv_auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> patients = cohort.clinical.assign(score=cohort.expression["MKI67"])
    >>> repeated_cv_auc(BalancedForest(50), patients[["score", "er"]], cohort.outcome).shape
    (10,)
    """
    is_case = _events(model, X, y)
    scores = out_of_fold_scores(model, X, y, folds, repeats, n_jobs, random_state)
    return np.array([auc_value(is_case, repeat) for repeat in scores])
