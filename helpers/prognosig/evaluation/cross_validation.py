"""Repeated, stratified cross-validation of any classifier."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from prognosig.errors import InputError
from prognosig.evaluation.outcomes import two_classes
from prognosig.evaluation.roc import auc_value
from prognosig.parallel import in_jobs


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


def seeded(model: Any, random_state: int | None) -> Any:
    """A fresh copy of `model`, with every `random_state` that was left unset filled in."""
    model = clone(model)
    unset = [
        name
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, random_state))


def case_scores(model: Any, X: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A fitted classifier's score for its second class."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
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
    """Repeats x samples: each patient's score from a model that was fitted without them."""
    _, is_case = two_classes(y, X)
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
    """
    _, is_case = two_classes(y, X)
    scores = out_of_fold_scores(model, X, is_case, folds, repeats, n_jobs, random_state)
    return np.array([auc_value(is_case, repeat) for repeat in scores])
