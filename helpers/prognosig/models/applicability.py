"""For which patients can a biomarker be trusted? (doi:10.21203/rs.3.rs-571421/v1)

An outcome model (the paper's CPM) gives each patient a P-score. A predictability model (PPM) learns
from clinical covariates whom the first model gets right, and gives a C-score.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from prognosig.cohorts.alignment import finite
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError, examples, require_known
from prognosig.models.classifier import events_as_trained, two_classes
from prognosig.models.cross_validation import seeded
from prognosig.models.forest import BalancedForest
from prognosig.models.imputation import CovariateFiller, impute_using_label
from prognosig.models.tasks import Task
from prognosig.stats.concordance import (
    comparable_pairs,
    overall_concordance,
    patient_concordance,
    right_pairs,
)
from prognosig.stats.confidence import ConfidenceRanking
from prognosig.stats.survival import fit_cox, hazard_ratios

LOW_CONFIDENCE, HIGH_CONFIDENCE = 0.2, 0.8
BANDS = ("low", "middle", "high")


def confidence_band(c_score: pd.Series) -> pd.Series:
    """The paper's bands: high above 0.8, low below 0.2."""
    codes = (c_score >= LOW_CONFIDENCE).astype(int) + (c_score > HIGH_CONFIDENCE)
    return pd.Series(pd.Categorical.from_codes(codes, BANDS, ordered=True), c_score.index)


def _results(pairs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"right": right_pairs(pairs), "total": comparable_pairs(pairs)})


class _Applicability(BaseEstimator):
    """The predictability side, which is the same for both kinds of outcome."""

    biomarker: str
    covariates: Sequence[str] | None
    use_p_score: bool
    calibrate: bool
    n_estimators: int
    random_state: int | None
    training_results_: pd.DataFrame
    assess: Callable[..., pd.DataFrame]

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
        """`p_score`, `c_score` and its `band`, for each patient.

        `n_missing` and `n_unseen` count the patient's covariates that were absent, or had a level
        new to the model. Both kinds take the training median or commonest level.
        """
        check_is_fitted(self)
        self._require_columns(X, self.filler_.fills_)
        p_score = pd.Series(self._p_score(X), X.index)
        features = self._features(X, p_score)
        if self.classifies_:
            c_score = self.predictability_model_.predict_proba(features)[:, 1]
        else:
            c_score = self.predictability_model_.predict(features).clip(0, 1)
        if self.calibrate:
            c_score = expit(self.calibration_[0] + self.calibration_[1] * c_score)
        result = pd.DataFrame({"p_score": p_score, "c_score": c_score})
        return result.assign(
            band=confidence_band(result["c_score"]),
            n_missing=X[list(self.filler_.fills_)].isna().sum(axis=1),
            n_unseen=self.filler_.unseen(X).sum(axis=1),
        )

    def score(self, X: pd.DataFrame, y: Any, *event: Any) -> float:
        """The area under accuracy against coverage, as patients are let in by falling C-score."""
        return ConfidenceRanking(self.assess(X, y, *event), n_resamples=0).area().value

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns that `predict` reads."""
        return np.array([self.biomarker, *self.filler_.fills_], object)

    def gini_importance(self, model: str = "predictability") -> pd.Series:
        """Mean decrease in Gini of the "predictability" or the "outcome" forest, as scripted.

        For the text's measure, use `drop_one_importance` on that model's task.
        """
        require_known(
            model,
            [name for name in ("predictability", "outcome") if hasattr(self, f"{name}_model_")],
            "fitted model",
        )
        forest = getattr(self, f"{model}_model_")
        forest = forest[-1] if isinstance(forest, Pipeline) else forest.model  # once loaded
        if not isinstance(forest, BalancedForest):
            raise InputError(f"The {model} model is not a forest. Use drop_one_importance.")
        return pd.Series(forest.mean_decrease_gini_, forest.feature_names_in_)

    def _p_score(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def _start(self, X: pd.DataFrame, outcomes: Sequence[Any], also: Sequence[str] = ()) -> None:
        self._require_columns(X, [*(self.covariates or ()), *also])
        others = [name for name in X if name != self.biomarker]
        self.covariates_ = others if self.covariates is None else list(self.covariates)
        if not self.covariates_:
            raise InputError(
                "The predictability model needs at least one covariate besides the biomarker."
            )
        for name in (one.name for one in outcomes if isinstance(one, pd.Series)):
            if name in [*self.covariates_, *also]:
                raise InputError(
                    f"The outcome {name!r} is among the covariates. Name them with covariates=."
                )
        self.filler_ = CovariateFiller().fit(X[list(dict.fromkeys([*self.covariates_, *also]))])

    def _require_columns(self, X: pd.DataFrame, covariates: Iterable[str]) -> None:
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                "X must be a data frame with the biomarker and the covariates as columns."
            )
        absent = [name for name in [self.biomarker, *covariates] if name not in X]
        if absent:
            raise InputError(
                f"X has no column {examples(map(repr, absent))}; it has {examples(X.columns, 12)}. "
                "Name the columns with biomarker= and covariates=."
            )
        finite(X[self.biomarker], f"biomarker {self.biomarker!r}")

    def _features(self, X: pd.DataFrame, p_score: pd.Series) -> pd.DataFrame:
        return (
            X[self.covariates_].assign(p_score=p_score) if self.use_p_score else X[self.covariates_]
        )

    def _model(self, chosen: Any, balanced: bool) -> Any:
        model = BalancedForest(self.n_estimators, balanced=balanced) if chosen is None else chosen
        if is_classifier(model) and not hasattr(model, "predict_proba"):
            model = CalibratedClassifierCV(model, ensemble=False)
        return seeded(model, self.random_state)

    def _fit_predictability(self, task: Task, predictable: pd.Series) -> None:
        if predictable.nunique() < 2:
            raise InputError(
                f"The outcome model treats all {len(predictable)} training patients alike (all "
                "well or all poorly predicted), so predictability cannot be learned. Use "
                "held-out labels, or more patients."
            )
        self.predictable_, self.predictability_task_ = predictable, task
        self.predictability_model_, self.classifies_ = task.fit(), is_classifier(task.model)
        if self.calibrate:
            held_out = task.held_out_scores(self.predictability_model_, self.random_state)
            curve = LogisticRegression(C=1e4).fit(held_out.to_numpy()[:, None], predictable)
            self.calibration_ = (float(curve.intercept_[0]), float(curve.coef_[0, 0]))


class ResponseApplicability(_Applicability):
    """P-score: the chance of response. C-score: the chance that the call (P > 0.5) is right.

    Parameters
    ----------
    biomarker : str, default "score"
        The column with the signature's score.
    covariates : sequence of str, optional
        The predictability model's columns; by default all others.
    outcome_covariates : sequence of str, optional
        Those that join the biomarker in the outcome model; by default the same.
    outcome_model, predictability_model : classifier, optional
        Any of scikit-learn's kind; by default balanced forests.
    labels : str, default "out_of_bag"
        How a training patient's call is made. "out_of_bag" uses only the trees (for another model,
        the folds) that did not see them. "in_sample", as in the authors' scripts, flatters.
    use_p_score : bool, default False
        Also give the predictability model the P-score.
    calibrate : bool, default False
        Map C-scores to probabilities, by a logistic curve on held-out training scores.
    positive : label, optional
        The label that is the event. The usual words, such as pCR or Deceased, need none; of two
        numbers it is the larger.
    n_estimators : int, default 500
        Trees in each forest.
    random_state : int or None
        The seed.

    Attributes
    ----------
    predictable_ : Series
        Whether each training patient was called correctly.
    outcome_task_, predictability_task_ : Task
        For `cross_validate` and `drop_one_importance`.

    Examples
    --------
    >>> from prognosig import ResponseApplicability, load_cohort
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> patients = cohort.clinical.assign(score=cohort.expression["MKI67"])
    >>> model = ResponseApplicability("score", ["age", "er"], n_estimators=50, random_state=0)
    >>> model.fit(patients, cohort.outcome).predict(patients).columns.to_list()
    ['p_score', 'c_score', 'band', 'n_missing', 'n_unseen']
    """

    def __init__(
        self,
        biomarker: str = "score",
        covariates: Sequence[str] | None = None,
        *,
        outcome_covariates: Sequence[str] | None = None,
        outcome_model: Any = None,
        predictability_model: Any = None,
        labels: str = "out_of_bag",
        use_p_score: bool = False,
        calibrate: bool = False,
        positive: object = None,
        n_estimators: int = 500,
        random_state: int | None = None,
    ) -> None:
        self.biomarker = biomarker
        self.covariates = covariates
        self.outcome_covariates = outcome_covariates
        self.outcome_model = outcome_model
        self.predictability_model = predictability_model
        self.labels = labels
        self.use_p_score = use_p_score
        self.calibrate = calibrate
        self.positive = positive
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        require_known(self.labels, ("out_of_bag", "in_sample"), "kind of labels")
        self._start(X, [y.event if isinstance(y, Outcome) else y], self.outcome_covariates or ())
        self.classes_, responded = two_classes(y, X, self.positive)
        self.event_ = y.label if isinstance(y, Outcome) else self.positive or self.classes_[1]
        others = self.covariates_ if self.outcome_covariates is None else self.outcome_covariates
        self.outcome_features_ = [self.biomarker, *others]
        self.outcome_task_ = Task(
            self._model(self.outcome_model, True),
            X[self.outcome_features_],
            pd.Series(responded, X.index),
        )
        self.outcome_model_ = self.outcome_task_.fit()
        if self.labels == "in_sample":
            p_score = pd.Series(self._p_score(X), X.index)
        else:
            p_score = self.outcome_task_.held_out_scores(self.outcome_model_, self.random_state)
        correct = (p_score > 0.5) == responded
        self.training_results_ = pd.DataFrame({"right": correct, "total": 1})
        model = self._model(self.predictability_model, True)
        self._fit_predictability(Task(model, self._features(X, p_score), correct), correct)
        return self

    def assess(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        """`predict`, plus the `outcome` and whether the call was `right`, out of a `total` of 1."""
        result = self.predict(X)
        outcome = events_as_trained(y, X, self.classes_, getattr(self, "event_", None))
        return result.assign(outcome=outcome, right=(result["p_score"] > 0.5) == outcome, total=1)

    def _p_score(self, X: pd.DataFrame) -> np.ndarray:
        return self.outcome_model_.predict_proba(X[self.outcome_features_])[:, 1]


class SurvivalApplicability(_Applicability):
    """P-score: a Cox model's log hazard ratio. C-score: the chance of being well predicted.

    A patient is well predicted when their own concordance reaches the cohort's. `fit`, `assess`
    and `score` take times and events; or, as a grid search needs, one `Outcome` or one table of
    those two columns.

    Parameters
    ----------
    biomarker : str, default "score"
        The column with the signature's score.
    covariates : sequence of str, optional
        The predictability model's columns; by default all others.
    predictability_model : estimator, optional
        Any classifier; by default a plain-bootstrap forest. With `target="concordance"`, any
        regressor.
    target : str, default "well_predicted"
        "well_predicted", or "concordance" to regress on each patient's own concordance.
    min_comparable : float, default 0.2
        Train on patients who are comparable with more than this share of the cohort.
    imputation : str, default "training"
        "training" fills gaps without seeing the label, within each fold. "label_aware" is the
        authors' rfImpute, which leaks the label and the outcome into the covariates.
    use_p_score : bool, default False
        Also give the predictability model the P-score.
    calibrate : bool, default False
        Map C-scores to probabilities, by a logistic curve on held-out training scores.
    positive : label, optional
        The label that is the event, unless it is 1 or a usual word such as Deceased.
    n_estimators : int, default 500
        Trees in each forest.
    random_state : int or None
        The seed.

    Attributes
    ----------
    hazard_ratio_ : Estimate
        Per unit of the biomarker; `wald_p_` is its P value.
    pairs_, concordance_ : DataFrame, Estimate
        The training patients' pair counts, and their overall C.
    predictable_ : Series
        Whether each patient with enough pairs was well predicted.
    predictability_task_ : Task
        For `cross_validate` and `drop_one_importance`.

    Examples
    --------
    >>> from prognosig import SurvivalApplicability, load_cohort
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> patients = cohort.clinical.assign(score=cohort.expression["MKI67"])
    >>> model = SurvivalApplicability("score", ["age", "er"], n_estimators=50, random_state=0)
    >>> print(model.fit(patients, cohort.outcome).concordance_)
    0.61 (0.52 to 0.71)
    """

    def __init__(
        self,
        biomarker: str = "score",
        covariates: Sequence[str] | None = None,
        *,
        predictability_model: Any = None,
        target: str = "well_predicted",
        min_comparable: float = 0.2,
        imputation: str = "training",
        use_p_score: bool = False,
        calibrate: bool = False,
        positive: object = None,
        n_estimators: int = 500,
        random_state: int | None = None,
    ) -> None:
        self.biomarker = biomarker
        self.covariates = covariates
        self.predictability_model = predictability_model
        self.target = target
        self.min_comparable = min_comparable
        self.imputation = imputation
        self.use_p_score = use_p_score
        self.calibrate = calibrate
        self.positive = positive
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, time: Any, event: Any = None) -> Self:
        require_known(self.target, ("well_predicted", "concordance"), "target")
        require_known(self.imputation, ("training", "label_aware"), "imputation")
        outcome = Outcome.survival(time, event, X, self.positive)
        self._start(X, [outcome.time, outcome.event])
        cox = fit_cox(X[[self.biomarker]], outcome)
        self.coefficient_ = float(cox.params_.iloc[0])
        self.centre_ = float(X[self.biomarker].mean())
        self.hazard_ratio_ = hazard_ratios(cox)[self.biomarker]
        self.wald_p_ = self.hazard_ratio_.p
        self.pairs_ = self._pairs(X, outcome)
        self.concordance_ = overall_concordance(self.pairs_)
        kept = (comparable_pairs(self.pairs_) > self.min_comparable * len(X)).to_numpy()
        concordance = self.pairs_["concordance"][kept]
        self.training_results_ = _results(self.pairs_)[kept]
        well = concordance >= self.concordance_.value
        features = self._features(X, pd.Series(self._p_score(X), X.index))[kept]
        if self.imputation == "label_aware":
            # The scripts' imputation also sees what the label is made from.
            seen = {" biomarker": X[self.biomarker], " time": outcome.time, " event": outcome.event}
            table = features.assign(**{name: np.asarray(one)[kept] for name, one in seen.items()})
            features = impute_using_label(table, well, self.random_state)[features.columns]
        model, regress = self.predictability_model, self.target == "concordance"
        if regress and model is None:
            model = RandomForestRegressor(self.n_estimators, max_features=1 / 3, min_samples_leaf=5)
        model = self._model(model, False)
        if is_classifier(model) == regress:
            raise InputError(
                f"target={self.target!r} needs a {'regressor' if regress else 'classifier'}."
            )
        self._fit_predictability(Task(model, features, concordance if regress else well), well)
        return self

    def assess(self, X: pd.DataFrame, time: Any, event: Any = None) -> pd.DataFrame:
        """`predict`, the outcome, and the pairs that are `right` (ties count half) of a `total`."""
        outcome = Outcome.survival(time, event, X, self.positive)
        result = self.predict(X).assign(time=outcome.time, event=outcome.event)
        return result.assign(**_results(patient_concordance(outcome, result["p_score"])))

    def _pairs(self, X: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
        # The biomarker itself, signed: rounding in the P-score could make false ties.
        return patient_concordance(outcome, np.sign(self.coefficient_) * X[self.biomarker])

    def _p_score(self, X: pd.DataFrame) -> np.ndarray:
        return self.coefficient_ * (X[self.biomarker].to_numpy(float) - self.centre_)
