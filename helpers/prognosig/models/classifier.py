"""What our classifiers share: reading labels and expression as scikit-learn expects."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from prognosig.cohorts.alignment import aligned, patients_of
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.cohorts.vocabulary import EVENTS, meaning, plain
from prognosig.errors import InputError, examples
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.expression.likeness import from_elsewhere, specimen
from prognosig.signatures.matching import Coverage
from prognosig.signatures.signature import Score, Signature

UNFITTED = "Fit this %(name)s first. To keep it fitted when it is cloned, pass as_signature(model)."


def two_classes(
    y: Any, X: Any, positive: object = None, symmetric: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The two labels with the event second, and which rows of `X` had it.

    Of two numbers the larger is the event, as scikit-learn requires. A `symmetric` method treats
    both classes alike, so it can do without knowing which is the event.
    """
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None.")
    if isinstance(y, Outcome):
        y, positive = Outcome.of(y, positive=positive).event.astype(int), None
    y = y.squeeze(axis=1) if isinstance(y, pd.DataFrame) else y
    y = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    labels = aligned(y, patients_of(_rows(X)))
    if gaps := labels.isna().sum():
        raise InputError(f"{gaps} outcome(s) are missing (NaN). Drop those patients.")
    values = np.asarray(y) if isinstance(y, np.ndarray) else np.asarray(labels.infer_objects())
    check_classification_targets(values)
    levels = {meaning(label): label for label in np.unique(values)}
    if len(levels) < 2 or (len(levels) > 2 and positive is None):
        raise InputError(
            f"Only binary classification is supported, but the outcome has {len(levels)} "
            f"class{'es' * (len(levels) > 1)}: {examples(levels.values())}."
            + " Name the event with `positive`."
            * (len(levels) > 2)
        )
    unknown = {EVENTS.get(plain(label)) for label in levels.values()} != {0, 1}
    if positive is None and unknown and (symmetric or values.dtype.kind in "iuf"):
        positive = list(levels.values())[1]
    is_event = Outcome.of(labels, positive=positive).event.to_numpy()
    if is_event.all():
        raise InputError("Every patient had the event. Name fewer labels with `positive`.")
    if len(levels) > 2:  # no one label stands for a class, so predictions are flags
        return np.array([False, True]), is_event
    return labels.iloc[[is_event.argmin(), is_event.argmax()]].to_numpy(values.dtype), is_event


def events_as_trained(y: Any, X: Any, classes: np.ndarray, event: object = None) -> pd.Series:
    """Which rows of `X` had a fitted model's event. They may all be of one class."""
    if not isinstance(y, Outcome):
        y = aligned(y if isinstance(y, pd.Series) else np.ravel(y), patients_of(_rows(X)))
        if y.isin(classes.tolist()).all():
            return y == classes[1]
    return Outcome.of(y, None, classes[1] if event is None else event, _rows(X)).event


def _rows(X: Any) -> Any:
    return X if hasattr(X, "shape") else np.asarray(X)


class _EventSortsFirst(np.ndarray):
    """Classes such as [Living, Deceased], whose event is second although it sorts first.

    scikit-learn's metrics take the label that sorts last as positive, and its scorers take that to
    be `classes_[-1]`. They offer no other way to tell them, so that one look-up gives the label
    that sorts last. Otherwise either our scores or their AUCs would be upside down.
    """

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[0 if isinstance(key, int) and key == -1 else key]


class TwoClassModel(ClassifierMixin, BaseEstimator):
    labels_: np.ndarray
    positive: object

    @property
    def classes_(self) -> np.ndarray:
        """The two labels, with the event second."""
        in_order = self.labels_[0] < self.labels_[1]
        return self.labels_ if in_order else self.labels_.view(_EventSortsFirst)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, with the labels matched to the rows and read as they are in `fit`."""
        truth = events_as_trained(y, X, self.labels_, self.positive)
        called = self.predict(X) == self.labels_[1]
        return float(np.average(called == truth, weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class ExpressionModel(TwoClassModel):
    """A classifier of samples x genes. A frame's genes go by name, and an array's by position."""

    genes_: pd.Index
    specimen_: pd.DataFrame | None

    def decision_function(self, X: Any, reference: pd.DataFrame | None = None) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The event's label where the score is above 0."""
        scores = self.decision_function(X)
        return self.labels_[(scores > 0).astype(int)]

    def coverage(self, X: pd.DataFrame) -> Coverage:
        """Which of the model's genes `X` has."""
        check_is_fitted(self)
        return Coverage.of(self.genes_, X.columns)

    def for_own_cohort(self) -> Self:
        """A copy for held-out samples of its training cohort, which cannot be from elsewhere."""
        trusting = copy(self)
        trusting.specimen_ = None
        return trusting

    def _with_reference(
        self, X: Any, reference: pd.DataFrame | None, known: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The samples; and the reference that was given, or themselves if from elsewhere."""
        samples = self._expression(X)
        if reference is X:
            return samples, samples
        if reference is None:
            return samples, samples if known is not None and from_elsewhere(
                known, samples
            ) else None
        reference = self._expression(reference)
        if len(samples) < SMALLEST_REFERENCE:
            from_elsewhere(specimen(reference, self.genes_), samples)
        return samples, reference

    def _expression(self, X: Any, reset: bool = False) -> pd.DataFrame:
        if not reset:
            check_is_fitted(self)
        X = X.to_df() if hasattr(X, "obs_names") else X
        if not isinstance(X, pd.DataFrame):
            values = validate_data(self, X, reset=reset, dtype=float, ensure_min_features=1 + reset)
            return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None))
        if not X.columns.is_unique:
            repeated = examples(X.columns[X.columns.duplicated()].unique())
            raise InputError(f"Gene {repeated} is repeated. Keep one column for each gene.")
        return validate_data(self, X, skip_check_array=True) if reset else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on two columns; these compare profiles of genes
        return tags


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelSignature(Signature):
    """A fitted model, placing samples against a reference like any other signature."""

    model: Any
    rebuild: Callable[[Sequence[pd.Index], Cohort, Cohort | None], pd.DataFrame]

    def coverage(self, expression: pd.DataFrame) -> Coverage:
        return self.model.coverage(expression)

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        return replace(self, state={"reference": reference})

    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        reference = self.state.get("reference", expression)
        values = self.model.decision_function(
            expression, reference, allow_partial=self.allow_partial
        )
        shared = expression[:0].filter(reference.columns)
        return Score(self.title, pd.Series(values, expression.index), self.coverage(shared))

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        return self.rebuild(lists, cohort, training)
