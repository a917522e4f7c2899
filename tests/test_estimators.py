"""Our estimators among scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.metrics import average_precision_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from test_applicability import TRAIN

from prognosig import (
    BalancedForest,
    CorrelationKNN,
    FrozenScores,
    InputError,
    Outcome,
    ResponseApplicability,
    ResponseSignature,
    SurvivalApplicability,
    load_cohort,
    load_model,
    repeated_cv_auc,
    save_model,
    score,
)
from prognosig.cli.commands import main

NO_EVENT = {
    "check_classifiers_classes": "its labels 'one' and 'two' do not say which is the event, and "
    "a score that faces the event must not be left to sort order"
}
MODELS = [
    BalancedForest(25, random_state=0),
    CorrelationKNN(30),
    ResponseSignature(n_permutations=20),
]


@pytest.fixture(scope="module")
def cohort():
    return load_cohort("hatzis_validation", "simulated").with_outcome("response")


@pytest.mark.filterwarnings("ignore:Every gene moves alike", "ignore:invalid value")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_scikit_learns_checks_pass(model):
    cannot_apply = {} if isinstance(model, BalancedForest) else NO_EVENT
    results = check_estimator(model, expected_failed_checks=cannot_apply, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(
    ("event", "other", "positive"),
    [
        ("pCR", "RD", None),
        ("Responder", "non-responder", None),
        ("Deceased", "Living", None),
        ("good", "poor", "good"),
        (1, 2, 1),
    ],
)
def test_scores_face_the_event_and_scorers_agree(cohort, model, event, other, positive):
    X, flags = cohort.expression.iloc[:, :150], np.asarray(cohort.outcome)
    labels, named = np.where(flags, event, other), clone(model).set_params(positive=positive)

    def scores(fitted):
        has_votes = hasattr(fitted, "predict_proba")
        return fitted.predict_proba(X)[:, 1] if has_votes else fitted.decision_function(X)

    assert_allclose(scores(named.fit(X, labels)), scores(clone(model).fit(X, flags)))
    assert named.classes_.tolist() == [other, event]
    assert roc_auc_score(flags, scores(named)) > 0.7
    methods = ("decision_function", "predict_proba")
    precision = make_scorer(average_precision_score, response_method=methods, pos_label=event)
    for ours, plain in (("roc_auc", "roc_auc"), (precision, "average_precision")):
        assert_allclose(
            cross_val_score(make_pipeline(named), X, labels, scoring=ours, cv=KFold(2)),
            cross_val_score(model, X, flags, scoring=plain, cv=KFold(2)),
        )
    assert_allclose(repeated_cv_auc(named, X, labels, 2, 1), repeated_cv_auc(model, X, flags, 2, 1))


@pytest.mark.parametrize("model", MODELS[1:], ids=lambda model: type(model).__name__)
def test_labels_that_name_no_event_are_asked_about(cohort, model):
    with pytest.raises(InputError, match="name the event with `positive`"):
        clone(model).fit(cohort.expression, np.where(cohort.outcome, "one", "two"))
    with pytest.raises(InputError, match="name the event with `positive`"):
        repeated_cv_auc(model, cohort.expression, np.where(cohort.outcome, "one", "two"))


@pytest.mark.parametrize("model", MODELS[1:], ids=lambda model: type(model).__name__)
def test_genes_go_by_name_and_unlogged_values_are_refused(cohort, model):
    X, fitted = cohort.expression, clone(model).fit(cohort.expression, cohort.outcome)
    assert_allclose(fitted.decision_function(X.iloc[:, ::-1]), fitted.decision_function(X))
    with pytest.raises(InputError, match="unlogged"):
        clone(model).fit(2 ** X.to_numpy(), cohort.outcome)


def test_frozen_scores_clone_and_set_their_output(cohort):
    X, names = cohort.expression, ["ggi", "oncotype_dx"]
    frozen = clone(FrozenScores(names, options={"oncotype_dx": {"clip": False}}))
    result = frozen.set_output(transform="pandas").fit(X).transform(X[:3])
    expected = score(X, names, options=frozen.options)
    pd.testing.assert_frame_equal(result, expected[:3])
    pd.testing.assert_frame_equal(frozen.fit_transform(X), expected)
    assert frozen.get_feature_names_out().tolist() == names


def test_a_pipeline_of_our_estimators_is_searched_saved_and_applied(cohort, tmp_path, capsys):
    signatures = {"odx": "oncotype_dx", "pam50": "pam50", "mine": {"MKI67": 2, "ESR1": -1}}
    pipeline = make_pipeline(FrozenScores(signatures), BalancedForest(50, random_state=0))
    search = GridSearchCV(pipeline, {"balancedforest__node_size": [1, 9]}, scoring="roc_auc", cv=3)
    X = cohort.expression
    assert search.fit(X, cohort.clinical["response"]).best_score_ > 0.65
    save_model(search.best_estimator_, tmp_path / "model")
    assert_allclose(load_model(tmp_path / "model").predict_proba(X), search.predict_proba(X))
    X[:1].T.to_csv(tmp_path / "one.csv")
    assert main(["apply", str(tmp_path / "model"), str(tmp_path / "one.csv")]) == 0
    vote = float(capsys.readouterr().out.split(",")[-1])
    assert vote == pytest.approx(search.predict_proba(X)[0, 1])


@pytest.mark.parametrize(
    ("kind", "y"),
    [
        (ResponseApplicability, TRAIN["response"]),
        (ResponseApplicability, Outcome.of(TRAIN["response"])),
        (SurvivalApplicability, TRAIN[["time", "event"]]),
        (SurvivalApplicability, Outcome.read(TRAIN, "event", "time")),
    ],
)
def test_a_grid_search_finds_the_covariate_that_marks_the_subgroup(kind, y):
    model = kind(n_estimators=50, random_state=0)
    search = GridSearchCV(model, {"covariates": [["age"], ["group"]]}, cv=3, error_score="raise")
    useless, useful = search.fit(TRAIN, y).cv_results_["mean_test_score"]
    assert useful > useless + 0.03


def test_the_event_is_settled_once_however_models_are_nested_or_scored():
    labels, settings = TRAIN["response"].map({True: "good", False: "poor"}), {"random_state": 0}
    inner = BalancedForest(50, positive="good")
    model = ResponseApplicability(
        "score", ["group"], outcome_model=inner, positive="good", **settings
    )
    assessed = model.fit(TRAIN, labels).assess(TRAIN, labels)
    assert roc_auc_score(TRAIN["response"], assessed["p_score"]) > 0.8
    with pytest.raises(InputError, match="event is 'poor', not 'good'"):
        model.assess(TRAIN, Outcome.of(labels, positive="poor"))
    X = TRAIN[["score", "group"]]
    assert inner.fit(X, labels).score(X, labels[::-1]) == (inner.predict(X) == labels).mean()
