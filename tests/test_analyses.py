"""The steps that notebooks share, against plain loops and planted truth, with no Notebook."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from test_applicability import TEST, TRAIN

from prognosig import (
    Cohort,
    CorrelationKNN,
    InputError,
    ResponseSignature,
    analyses,
    load_cohort,
    pam50,
    score,
)
from prognosig.catalogue import simulated
from prognosig.cohorts import pool
from prognosig.models import leave_k_out
from prognosig.signatures import as_signature
from prognosig.stats import auc, discrimination, random_gene_null, random_gene_scores
from prognosig.stats.random_genes import random_lists

PROLIFERATION = [f"SIM_PROLIFERATION_{number}" for number in range(10)]


@pytest.fixture(scope="module")
def training():
    return load_cohort("hatzis_discovery", "simulated").with_outcome("response")


@pytest.fixture(scope="module")
def validation():
    return load_cohort("hatzis_validation", "simulated").with_outcome("response")


@pytest.fixture(scope="module")
def lung():
    return load_cohort("lung", "simulated").with_outcome("relapse")


def table_cohort(table, *outcome):
    return Cohort("table", table[[]], table).with_outcome(*outcome)


def test_a_cohorts_own_score_comes_before_ours(training):
    ours = analyses.score_cohort(training, "ggi")
    assert_allclose(ours.values, score(training.expression, "ggi")["ggi"])
    supplied = replace(training, scores=-ours.values[::-1].to_frame("ggi"))
    theirs = analyses.score_cohort(supplied, "ggi")
    assert theirs.values.equals(-ours.values)
    assert theirs.label == "GGI, as scored by the authors"


def test_a_group_is_scored_within_itself_unless_it_is_too_small(training):
    group = training.with_er("negative")
    scored = analyses.scored_within(group, "oncotype_dx").clinical["score"]
    assert_allclose(scored, score(group.expression, "oncotype_dx", er="negative")["oncotype_dx"])
    few = analyses.scored_within(training.where(np.arange(300) < 9, "few"), "oncotype_dx")
    assert "too few" in str(auc(few.outcome, few.clinical["score"]))


def test_subtypes_from_some_of_the_genes_need_leave_and_carry_a_caveat(training):
    genes = training.expression.columns[20:]
    bare = replace(training, clinical=training.clinical.drop(columns="pam50")).with_genes(genes)
    with pytest.raises(InputError, match="allow_partial"):
        analyses.with_subtypes(bare)
    called = analyses.with_subtypes(bare, allow_partial=True)
    assert called.caveats == ("PAM50 from 30 of 50 genes",)
    direct = pam50(bare.expression, bare.clinical, allow_partial=True)
    assert called.clinical["pam50"].equals(direct["subtype"])


def test_an_unsigned_rival_faces_as_it_does_in_training_and_a_signed_one_stays(
    training, validation
):
    against = dict.fromkeys(PROLIFERATION, -1)
    panel = [
        as_signature(against, title="unsigned", directed=False),
        as_signature(against, title="signed"),
        as_signature(["ABSENT"], title="absent"),
    ]
    known, rivals = (analyses.score_panel(panel, one, needed=0) for one in (training, validation))
    assert rivals.table.loc["absent", ["coverage", "scored"]].to_list() == ["0 of 1 genes", False]
    scored = analyses.scored_within(validation, "ggi").with_er("positive")
    table = analyses.against_panel(scored, rivals, known, training).panel
    y, mean = scored.outcome.event, scored.expression[PROLIFERATION].mean(axis=1)
    area, own = roc_auc_score(y, mean), roc_auc_score(y, scored.clinical["score"])
    assert table["auc"].to_dict() == pytest.approx({"unsigned": area, "signed": 1 - area})
    assert_allclose(table["lead"], own - table["auc"])


def test_rescoring_without_self_equals_a_plain_loop_and_removes_the_leak():
    twins = simulated.breast("B", 30, ("A", 40, 24)).with_outcome("response")
    own = simulated.breast("A", 40).with_outcome("response")
    noise = own.expression.filter(like="NOISE").columns
    own, pooled = own.with_genes(noise), pool([twins.with_genes(noise)], own, "keep")
    model = ResponseSignature(n_permutations=20)
    rescored, x = analyses.rescore_without_self(model, own, pooled), pooled.expression
    assert rescored.index.equals(pooled.patients[:24])
    for row in (0, 11, 23):
        others = np.arange(40) != row
        model.fit(own.expression[others], own.clinical["response"][others])
        assert rescored.iloc[row] == pytest.approx(model.decision_function(x, x)[row])
    leaky = model.fit(own.expression, own.outcome).decision_function(x, x)[:24]
    y = pooled.clinical["response"][:24]
    assert roc_auc_score(y, leaky) > 0.95
    assert roc_auc_score(y, rescored) < 0.7


def test_plain_models_find_planted_response_without_the_new_outcomes(training, validation):
    few = training.with_genes(training.expression.columns[::8])
    flipped = analyses.plain_scores([few], validation.with_outcome("response", positive=0))
    for name, scores in analyses.plain_scores([few], validation).items():
        assert roc_auc_score(validation.outcome.event, scores) > 0.7
        assert scores.equals(flipped[name])


@pytest.mark.parametrize("outcome", [("response",), ("event", "time")])
def test_random_genes_are_beaten_by_a_planted_list_and_by_few_useless_ones(
    training, validation, outcome
):
    genes = [*training.expression.filter(like="NOISE"), *PROLIFERATION]
    known, new = (one.with_genes(genes).with_outcome(*outcome) for one in (training, validation))
    null = random_gene_null(PROLIFERATION[:5], new, known, n_nulls=100)

    def p(listed):
        return null.p_against(
            discrimination(new.outcome, new.expression[listed].mean(axis=1)).value
        )

    assert null.value == pytest.approx(0.51, abs=0.03)
    assert p(PROLIFERATION[:5]) < 0.02
    assert np.mean([p(genes[start : start + 5]) < 0.05 for start in range(0, 400, 5)]) < 0.1


def test_a_random_list_takes_its_direction_from_training_and_never_from_validation(
    training, validation
):
    flipped = validation.with_outcome("response", positive=0)
    ours, again = (random_gene_scores("ggi", one, training, 5) for one in (validation, flipped))
    assert ours.equals(again)
    assert (random_gene_null(PROLIFERATION, flipped, n_nulls=20).draws >= 0.5).all()


def test_a_classifier_on_random_genes_equals_refitting_it_on_them(lung):
    known, new = lung.split(0.3, 0)
    trained = leave_k_out(CorrelationKNN(12), known.expression, known.outcome, n_splits=31)
    [[drawn]] = random_lists([lung.expression.columns], np.ones((1, 12), bool), 1, 0)
    genes = lung.expression.columns[drawn]
    refitted = CorrelationKNN(12).fit(known.expression[genes], known.outcome)
    x = new.expression
    assert_allclose(random_gene_scores(trained, new, known, 1)[0], refitted.decision_function(x, x))
    again = leave_k_out(CorrelationKNN(12), known.expression[genes], known.outcome, n_splits=31)
    assert_allclose(random_gene_scores(trained, known, n_nulls=1)[0], again.scores)


def test_shuffled_outcomes_give_chance_and_other_splits_keep_the_signal(lung):
    trained = leave_k_out(CorrelationKNN(40), lung.expression, lung.outcome, n_splits=44)
    null = analyses.shuffled_outcome_null(trained, lung, 30)
    assert null.value == pytest.approx(0.5, abs=0.04)
    usual, even = (
        analyses.over_splits(CorrelationKNN(40), lung, 0.3, range(6), evenly)
        for evenly in (False, True)
    )
    assert usual["validation AUC"].nunique() == 6
    assert usual["validation AUC"].mean() > null.high
    rarer = np.sign(0.5 - lung.outcome.event.mean())
    assert np.sign((usual - even)[["low risk", "high risk"]].mean()).to_list() == [rarer] * 2


def test_beyond_prevalence_by_hand():
    calls = pd.DataFrame(
        {
            "outcome": [1, 1, 0, 0, 0, 0, 0, 0],
            "p_score": [1, 0, 1, 0, 0, 0, 0, 0],
            "c_score": range(8),
        }
    )
    everyone, top = (analyses.beyond_prevalence(calls, share, n_resamples=0) for share in (1, 0.5))
    assert everyone["balanced accuracy"].value == pytest.approx((1 / 2 + 5 / 6) / 2)
    assert everyone["net benefit"].value == pytest.approx((1 - 1 / 3) / 8)
    assert top["net benefit"].value == 0


@pytest.mark.parametrize("outcome", [("response",), ("event", "time")])
def test_the_effect_score_finds_a_planted_subgroup_and_nothing_else(outcome):
    """The covariates are prognostic, and they shift the score."""
    cohorts = [
        analyses.scored_within(simulated.breast(name, 600).with_outcome(*outcome), "ggi")
        for name in "AB"
    ]
    covariates, rng = ["age", "er", "grade"], np.random.default_rng(0)

    def finds(planted):
        known, new = (
            analyses.with_simulated_outcome(
                one,
                covariates,
                rng,
                one.clinical["age"] < one.clinical["age"].median() if planted else None,
            )
            for one in cohorts
        )
        confidence = analyses.effect_score(known, new, covariates)
        return analyses.modification(new, confidence, covariates).direction(1) > 0

    assert np.mean([finds(False) for _ in range(60)]) < 0.1
    assert np.mean([finds(True) for _ in range(20)]) > 0.7


def test_a_split_holds_nobody_twice_and_has_no_gaps(training):
    x = training.expression.copy()
    x.iloc[:100, 0], x.iloc[5, 1] = np.nan, np.nan
    rows, ids = [*range(300), 0], [*x.index, "again"]
    cohort = Cohort("own", x.iloc[rows].set_axis(ids), training.clinical.iloc[rows].set_axis(ids))
    split = analyses.training_and_validation(cohort.with_outcome("response"))
    assert sorted([*split.training.patients, *split.validation.patients]) == sorted(x.index)
    assert len(split.validation) == 90
    assert split.training.expression.columns.equals(x.columns[1:])
    assert split.validation.expression.notna().all(axis=None)
    assert split.training.expression.notna().all(axis=None)


def test_clinical_risk_is_fitted_on_the_training_patients_alone():
    known, new = (table_cohort(table, "response") for table in (TRAIN, TEST))
    centre, spread = TRAIN["score"].mean(), TRAIN["score"].std(ddof=0)
    by_hand = LogisticRegression().fit((TRAIN[["score"]] - centre) / spread, TRAIN["response"])
    expected = by_hand.predict_proba((TEST[["score"]] - centre) / spread)[:, 1]
    assert_allclose(analyses.clinical_risk(known, new, ["score"]), expected)
    known, new = (table_cohort(table, "event", "time") for table in (TRAIN, TEST))
    assert analyses.clinical_risk(known, new, ["score"]).corr(TEST["score"]) == pytest.approx(1)
