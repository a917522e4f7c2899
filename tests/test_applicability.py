import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

from prognosig import InputError, ResponseApplicability, SurvivalApplicability
from prognosig.models.applicability import confidence_band
from prognosig.stats.confidence import ConfidenceRanking
from prognosig.stats.roc import auc_value

COVARIATES = ["group", "age"]


def patients(seed, n=600):
    """The biomarker works in group "works" alone."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "score": rng.normal(size=n),
            "group": rng.choice(["works", "fails", "fails too"], n, p=[0.5, 0.25, 0.25]),
            "age": rng.integers(4, 8, n) * 10.0,
        }
    )
    effect = np.where(table["group"] == "works", table["score"], 0)
    table["response"] = rng.random(n) < 1 / (1 + np.exp(-6 * effect))
    death = rng.exponential(np.exp(-2.5 * effect))
    return table.assign(time=np.minimum(death, 3), event=death < 3)


TRAIN, TEST = patients(0), patients(1)
WORKS = TEST["group"] == "works"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"calibrate": True},
        {"outcome_model": LogisticRegression(), "predictability_model": LinearSVC()},
    ],
)
def test_the_response_c_score_finds_the_subgroup(settings):
    model = ResponseApplicability(covariates=COVARIATES, random_state=0, **settings).fit(
        TRAIN, TRAIN["response"]
    )
    assessed = model.assess(TEST, TEST["response"])
    assert auc_value(WORKS, assessed["c_score"]) > 0.95
    assert auc_value(TEST["response"][WORKS], assessed["p_score"][WORKS]) > 0.9
    assert ConfidenceRanking(assessed, n_resamples=200).gain().low > 0.05


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"target": "concordance", "n_estimators": 50},
        {"target": "concordance", "predictability_model": LinearRegression()},
    ],
)
def test_the_survival_c_score_finds_the_subgroup(settings):
    model = SurvivalApplicability(covariates=COVARIATES, random_state=0, **settings).fit(
        TRAIN, TRAIN["time"], TRAIN["event"]
    )
    assessed = model.assess(TEST, TEST["time"], TEST["event"])
    assert auc_value(WORKS, assessed["c_score"]) > 0.9
    assert assessed["p_score"].corr(TEST["score"]) == pytest.approx(1)
    assert model.wald_p_ < 1e-6


def test_both_kinds_of_importance_point_to_the_subgroup():
    model = ResponseApplicability(covariates=COVARIATES, random_state=0).fit(
        TRAIN, TRAIN["response"]
    )
    lost = model.predictability_task_.drop_one_importance()
    assert model.gini_importance().idxmax() == "group"
    assert lost["group"].low > 0.05 > lost["age"].value


def test_default_labels_are_honest_and_in_sample_ones_flatter(rng):
    noise = rng.random(len(TRAIN)) < 0.5
    honest, flattering = (
        ResponseApplicability(covariates=COVARIATES, random_state=0, **settings)
        .fit(TRAIN, noise)
        .predictable_.mean()
        for settings in ({}, {"labels": "in_sample"})
    )
    assert honest == pytest.approx(0.5, abs=0.07)
    assert flattering > honest + 0.1


def test_label_aware_imputation_leaks_and_the_default_does_not(rng):
    table = TRAIN.assign(
        junk=np.where(rng.random(len(TRAIN)) < 0.5, np.nan, rng.normal(size=len(TRAIN)))
    )
    honest, leaky = (
        SurvivalApplicability(covariates=["junk"], n_estimators=100, random_state=0, **settings)
        .fit(table, table["time"], table["event"])
        .predictability_task_.cross_validate(repeats=1)
        .auc.value
        for settings in ({}, {"imputation": "label_aware"})
    )
    assert honest == pytest.approx(0.5, abs=0.07)
    assert leaky > honest + 0.08


def test_gaps_and_unseen_levels_are_filled_and_counted():
    model = ResponseApplicability(covariates=COVARIATES, random_state=0).fit(
        TRAIN, TRAIN["response"]
    )
    new = pd.DataFrame(
        {
            "score": 1.0,
            "group": ["works", None, "new"],
            "age": [TRAIN["age"].median(), np.nan, np.nan],
        }
    )
    result = model.predict(new)
    assert result[["n_missing", "n_unseen"]].to_numpy().tolist() == [[0, 0], [2, 0], [1, 1]]
    assert result["c_score"].nunique() == 1
    pd.testing.assert_frame_equal(model.predict(new.iloc[[1]]), result.iloc[[1]])


def test_calibration_improves_the_brier_score():
    plain, calibrated = (
        ResponseApplicability(covariates=COVARIATES, calibrate=flag, random_state=0)
        .fit(TRAIN, TRAIN["response"])
        .assess(TEST, TEST["response"])
        .eval("(c_score - right) ** 2")
        .mean()
        for flag in (False, True)
    )
    assert calibrated < plain


def test_the_bands_are_the_papers():
    assert confidence_band(pd.Series([0.19, 0.2, 0.8, 0.81])).to_list() == [
        "low",
        "middle",
        "middle",
        "high",
    ]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="no column 'oncotype'"):
        ResponseApplicability("oncotype").fit(TRAIN, TRAIN["response"])
    with pytest.raises(InputError, match="'time' is among the covariates"):
        SurvivalApplicability().fit(TRAIN, TRAIN["time"], TRAIN["event"])
    with pytest.raises(InputError, match="'response' is among the covariates"):
        ResponseApplicability().fit(TRAIN, TRAIN["response"])
    with pytest.raises(InputError, match="biomarker 'score' is missing"):
        ResponseApplicability(covariates=COVARIATES).fit(
            TRAIN.assign(score=np.nan), TRAIN["response"]
        )


def test_a_step_between_bands_is_the_difference_of_their_accuracies(rng):
    assessed = pd.DataFrame({"c_score": rng.random(400), "total": 1})
    assessed["band"] = pd.cut(assessed["c_score"], [0, 0.2, 0.8, 1], labels=["low", "mid", "high"])
    assessed["right"] = rng.random(400) < np.where(assessed["band"] == "high", 0.9, 0.5)
    steps = ConfidenceRanking(assessed, n_resamples=200).band_steps()
    expected = assessed.groupby("band", observed=True)["right"].mean().diff().dropna()
    assert [one.value for one in steps.values()] == pytest.approx(expected.to_list())
    assert [one.direction() for one in steps.values()] == [0, 1]
