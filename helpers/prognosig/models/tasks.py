"""A model with the clinical table and the labels that it should learn: the unit we evaluate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline

from prognosig.evaluation.cross_validation import out_of_fold_scores, seeded, stratified_folds
from prognosig.evaluation.estimate import Estimate, estimate_table
from prognosig.evaluation.roc import auc, auc_difference, auc_value
from prognosig.models.forest import BalancedForest
from prognosig.models.imputation import CovariateFiller
from prognosig.parallel import in_jobs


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
    """Gaps in `X` are filled from the training patients alone, in every fit and every fold."""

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
        filled = CovariateFiller().fit_transform(self.X)
        fits = [
            (fold_of != fold, random_state + repeat)
            for repeat, fold_of in enumerate(numbers)
            for fold in range(folds)
        ]
        return pd.DataFrame(
            [
                seeded(self.model, seed).fit(filled[rows], self.y[rows]).mean_decrease_gini_
                for rows, seed in fits
            ],
            columns=self.X.columns,
        )


def cross_validate_all(
    tasks: Mapping[str, Task], folds: int, repeats: int, random_state: int
) -> dict[str, CrossValidation]:
    """Many tasks on the same folds, one to a job."""
    one = partial(
        Task.cross_validate, folds=folds, repeats=repeats, random_state=random_state, n_jobs=1
    )
    return dict(zip(tasks, in_jobs(one, tasks.values()), strict=True))


def auc_table(results: Mapping[str, CrossValidation]) -> pd.DataFrame:
    """The mean `auc` with its interval over patients, and its `sd` over repeats; best first."""
    table = estimate_table({name: one.auc for name, one in results.items()}).rename(
        columns={"value": "auc"}
    )
    table["sd"] = [pd.Series(one.auc_by_repeat).std() for one in results.values()]
    return table.rename_axis("model").sort_values("auc", ascending=False, kind="stable")
