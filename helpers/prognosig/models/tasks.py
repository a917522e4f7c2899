"""A model with the clinical table and the labels that it should learn: the unit we evaluate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from prognosig.models.cross_validation import out_of_fold_scores, seeded, stratified_folds
from prognosig.models.forest import BalancedForest
from prognosig.models.imputation import CovariateFiller
from prognosig.parallel import in_jobs
from prognosig.stats.estimate import Estimate, estimate_table
from prognosig.stats.roc import auc, auc_difference, auc_value


@dataclass(frozen=True)
class CrossValidation:
    y: pd.Series
    scores: np.ndarray  # repeats x patients, each from a model that did not see that patient

    @property
    def auc(self) -> Estimate:
        """The mean over repeats, with DeLong's interval over patients."""
        return auc(self.y, self.scores)

    @property
    def auc_by_repeat(self) -> np.ndarray:
        return np.array([auc_value(self.y, repeat) for repeat in self.scores])

    def gain_over(self, baseline: "CrossValidation") -> Estimate:
        return auc_difference(self.y, self.scores, baseline.scores)


@dataclass(frozen=True)
class Task:
    """A model, with the clinical table and the labels that it should learn: the unit that we
    evaluate.

    Gaps in `X` are filled from the training patients alone, in every fit and every fold.

    Parameters
    ----------
    model : estimator
        Not yet fitted.
    X : DataFrame
        Patients x predictors. Text columns are factors.
    y : Series
        In the same order.

    Examples
    --------
    >>> from prognosig import BalancedForest, load_cohort
    >>> from prognosig.models import Task
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> task = Task(BalancedForest(50), cohort.clinical[["age", "er"]], cohort.outcome.event)
    >>> task.cross_validate(folds=5, repeats=2).scores.shape
    (2, 100)
    """

    model: Any
    X: pd.DataFrame
    y: pd.Series

    def on(self, X: pd.DataFrame) -> "Task":
        """The same model and labels, with other predictors."""
        return replace(self, X=X.loc[self.X.index])

    def with_trees(self, n_trees: int) -> "Task":
        return replace(self, model=clone(self.model).set_params(n_estimators=n_trees))

    def without(self, *predictors: str) -> "Task":
        return replace(self, X=self.X.drop(columns=list(predictors)))

    def pipeline(self) -> Pipeline:
        filler = CovariateFiller(one_hot=not isinstance(self.model, BalancedForest))
        return make_pipeline(filler, clone(self.model))

    def fit(self) -> Pipeline:
        return self.pipeline().fit(self.X, self.y)

    def cross_validate(
        self,
        folds: int = 10,
        repeats: int = 10,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
    ) -> CrossValidation:
        # With nothing to fill, the forest can take its much faster path.
        direct = isinstance(self.model, BalancedForest) and self.X.notna().all(axis=None)
        model = self.model if direct else self.pipeline()
        scores = out_of_fold_scores(
            model, self.X, self.y, folds, repeats, n_jobs if direct else 1, random_state
        )
        return CrossValidation(self.y, scores)

    def held_out_scores(self, fitted: Pipeline, random_state: int | None) -> pd.Series:
        """A forest's out-of-bag votes; for any other model, one 10-fold cross-validation."""
        if isinstance(self.model, BalancedForest):
            scores = np.nan_to_num(fitted[-1].oob_decision_function_[:, 1], nan=0.5)
        elif is_classifier(self.model):
            scores = self.cross_validate(10, 1, random_state).scores[0]
        else:
            folds = KFold(10, shuffle=True, random_state=random_state)
            scores = cross_val_predict(self.pipeline(), self.X, self.y, cv=folds)
        return pd.Series(scores, self.X.index)

    def drop_one_importance(
        self, folds: int = 10, repeats: int = 1, random_state: int | None = 0
    ) -> dict[str, Estimate]:
        """The cross-validated AUC lost by leaving each predictor out, on the same folds."""
        full = self.cross_validate(folds, repeats, random_state)
        return {
            name: full.gain_over(self.without(name).cross_validate(folds, repeats, random_state))
            for name in self.X
        }

    def importance_by_fold(self, folds: int, repeats: int, random_state: int) -> pd.DataFrame:
        """A forest's mean decrease in Gini in every training fold: one row per fit."""
        numbers = stratified_folds(self.y.to_numpy(bool), folds, repeats, random_state)
        parts = [np.flatnonzero(fold_of != fold) for fold_of in numbers for fold in range(folds)]
        return self._importances(parts, random_state)

    def resampled_importance(self, n_resamples: int, random_state: int) -> pd.DataFrame:
        """The same in bootstrap resamples of the patients."""
        rng, n = np.random.default_rng(random_state), len(self.y)
        return self._importances(list(rng.integers(n, size=(n_resamples, n))), random_state)

    def _importances(self, parts: list[np.ndarray], seed: int) -> pd.DataFrame:
        X, y = self.X, self.y.to_numpy()
        forests = (
            seeded(self.pipeline(), seed + number).fit(X.iloc[rows], y[rows])[-1]
            for number, rows in enumerate(parts)
        )
        return pd.DataFrame([one.mean_decrease_gini_ for one in forests], columns=X.columns)


def logistic_task(X: pd.DataFrame, y: pd.Series) -> Task:
    """A lightly penalised logistic regression, for a few clinical predictors.

    Parameters
    ----------
    X : DataFrame
        Patients x predictors. Text columns are factors.
    y : Series
        In the same order.

    Returns
    -------
    Task
        With its predictors standardised in each training fold.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.models import logistic_task
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> patients = cohort.clinical.assign(score=cohort.expression["MKI67"])
    >>> print(logistic_task(patients[["score"]], cohort.outcome.event).cross_validate(5, 1).auc)
    0.70 (0.60 to 0.81)
    """
    return Task(make_pipeline(StandardScaler(), LogisticRegression()), X, y)


def cross_validate_all(
    tasks: Mapping[str, Task], folds: int, repeats: int, random_state: int
) -> dict[str, CrossValidation]:
    """Many tasks on the same folds, one to a job."""
    one = partial(
        Task.cross_validate, folds=folds, repeats=repeats, random_state=random_state, n_jobs=1
    )
    return dict(zip(tasks, in_jobs(one, tasks.values()), strict=True))


def auc_table(results: Mapping[str, CrossValidation]) -> pd.DataFrame:
    """Tabulate several cross-validations, best first.

    Parameters
    ----------
    results : mapping
        From `Task.cross_validate`; a row for each.

    Returns
    -------
    DataFrame
        The mean `auc` with its interval over patients, and its `sd` over repeats.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.models import auc_table, logistic_task
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> result = logistic_task(cohort.clinical[["age"]], cohort.outcome.event).cross_validate(5, 2)
    >>> auc_table({"age": result}).columns.to_list()
    ['auc', 'low', 'high', 'sd']
    """
    table = estimate_table({name: one.auc for name, one in results.items()}).rename(
        columns={"value": "auc"}
    )
    table["sd"] = [pd.Series(one.auc_by_repeat).std() for one in results.values()]
    return table.rename_axis("model").sort_values("auc", ascending=False, kind="stable")
