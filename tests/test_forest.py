import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from prognosig import BalancedForest, InputError, repeated_cv_auc
from prognosig.models.cross_validation import out_of_fold_scores, stratified_folds

CASES = ["numeric_balanced", "numeric_plain", "factor_balanced", "factor_plain"]


@pytest.fixture
def table(from_r):
    return from_r("forest_input")


@pytest.mark.parametrize("case", CASES)
def test_votes_importances_and_auc_agree_with_r(from_r, table, case):
    theirs = from_r("forest_measures").query("case == @case")
    X, y, balanced = table[theirs["predictor"]], table["y"][:200], case.endswith("balanced")
    forest = BalancedForest(
        20000, balanced=balanced, permutation_importance=True, random_state=0
    ).fit(X[:200], y)
    votes = np.concatenate(
        [forest.oob_decision_function_[:, 1], forest.predict_proba(X[200:])[:, 1]]
    )
    # Two runs of 20,000 trees, a third of them out of bag, differ by up to 0.008 (one SD).
    gaps = votes - from_r("forest_votes")[case]
    assert np.sqrt(np.mean(gaps**2)) < 0.008
    assert np.abs(gaps).max() < 0.035
    assert_allclose(forest.mean_decrease_gini_, theirs["gini"], rtol=0.025)
    assert_allclose(
        forest.mean_decrease_accuracy_, theirs["accuracy"], atol=6 * theirs["accuracy_error"].max()
    )
    assert_allclose(forest.mean_decrease_accuracy_se_, theirs["accuracy_error"], rtol=0.05)
    areas = repeated_cv_auc(BalancedForest(balanced=balanced), X[:200], y, repeats=20)
    assert areas.mean() == pytest.approx(
        theirs["cv_auc"].iloc[0], abs=4 * theirs["cv_sd"].iloc[0] / np.sqrt(10)
    )


@pytest.mark.parametrize("balanced", [True, False])
def test_the_fast_cross_validation_equals_fitting_every_fold(table, balanced):
    X, y, forest = (
        table.drop(columns="y"),
        table["y"],
        BalancedForest(40, balanced=balanced, random_state=3),
    )
    X.loc[0, "subtype"] = "rare"
    assert_array_equal(
        out_of_fold_scores(forest, X, y, 5, 2),
        out_of_fold_scores(make_pipeline(forest), X, y, 5, 2),
    )


def test_results_are_the_same_on_any_number_of_threads(table):
    X, y = table.drop(columns="y"), table["y"]
    one, many = (
        BalancedForest(600, n_jobs=n, permutation_importance=True, random_state=1).fit(X, y)
        for n in (1, 3)
    )
    for name in ("oob_decision_function_", "mean_decrease_gini_", "mean_decrease_accuracy_"):
        assert_array_equal(getattr(one, name), getattr(many, name))
    assert_array_equal(one.predict_proba(X), many.predict_proba(X))
    assert_array_equal(*(repeated_cv_auc(BalancedForest(30), X, y, n_jobs=n) for n in (1, 3)))


@pytest.mark.parametrize("n", [40, 700, 6000])
def test_a_whole_tree_separates_the_cases_in_its_bag(rng, n):
    X, y = rng.normal(size=(n, 3)), rng.integers(2, size=n)
    tree = BalancedForest(1, balanced=False, random_state=0).fit(X, y)
    in_bag = np.isnan(tree.oob_decision_function_[:, 0])
    assert in_bag.mean() == pytest.approx(0.632, abs=0.15)
    assert_array_equal(tree.predict(X)[in_bag], y[in_bag])
    assert_array_equal(tree.predict(X)[~in_bag], tree.oob_decision_function_[~in_bag, 1])


def test_a_factor_is_split_by_any_subset_of_its_levels(rng):
    X = pd.DataFrame({"site": rng.choice(list("abcdefghijklmn"), 600)})
    y = X["site"].isin(list("bdgkn"))
    forest = BalancedForest(20, random_state=0).fit(X, y)
    assert_array_equal(forest.predict(X), y)
    assert len(forest.groves_[0].nodes.feature) == 20 * 3


def test_balanced_draws_keep_a_rare_class_in_play(rng):
    X, y = rng.normal(size=(400, 3)), np.arange(400) < 30
    shares = [
        BalancedForest(balanced=flag, random_state=0)
        .fit(X, y)
        .predict_proba(rng.normal(size=(300, 3)))[:, 1]
        .mean()
        for flag in (True, False)
    ]
    assert shares[0] > 0.33
    assert shares[1] < 0.15


def test_constant_predictors_leave_only_ties_which_break_as_in_r():
    forest = BalancedForest(400, random_state=0).fit(np.ones((30, 2)), np.arange(30) % 2)
    assert forest.predict_proba([[1, 1]])[0, 1] == pytest.approx(1 / 3, abs=0.08)


def test_scores_point_to_pcr_however_it_is_spelt(table):
    for labels in (["RD", "pCR"], ["rd", "pcr"], ["RD", "PCR"]):
        forest = BalancedForest(50, random_state=0).fit(table[["a"]], np.take(labels, table["y"]))
        assert forest.classes_.tolist() == labels


def test_mistakes_are_named(table):
    X, y = table[["a", "b"]], table["y"]
    with pytest.raises(InputError, match="'b' has 1 missing"):
        BalancedForest().fit(X.assign(b=X["b"].mask(X.index == 3)), y)
    with pytest.raises(InputError, match="'id' is text with 260 levels"):
        BalancedForest().fit(X.assign(id=X.index.astype(str)), y)
    with pytest.raises(InputError, match="different patients"):
        BalancedForest().fit(X.rename(index=str), y.rename(index="p{}".format))


def test_folds_are_stratified_and_any_classifier_works(table):
    y = table["y"].to_numpy(bool)
    for numbers in stratified_folds(y, 10, 5, 0):
        assert np.ptp(np.bincount(numbers[y])) <= 1
        assert np.ptp(np.bincount(numbers)) <= 1
    assert repeated_cv_auc(LogisticRegression(), table[["a", "b"]], y, repeats=2).min() > 0.7


def test_shuffled_labels_give_chance(table, rng):
    areas = [
        repeated_cv_auc(
            BalancedForest(100), table.drop(columns="y"), rng.permutation(table["y"]), repeats=1
        )
        for _ in range(12)
    ]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.045)
