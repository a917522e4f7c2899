"""The audit's statistics against R, against loops, and against simulated truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr

from prognosig import Cohort, Outcome, audit
from prognosig.analyses import audit_column
from prognosig.models.risks import held_out
from prognosig.signatures.proliferation import MARKERS
from prognosig.stats import AtHorizon, Estimate, discrimination_difference, pool_estimates
from prognosig.stats.meta import holm, interaction_p
from prognosig.stats.regression import Regression, design_of


def test_effects_and_paired_tests_are_rs(from_r):
    patients, theirs = from_r("audit_input"), from_r("audit").set_index("name")
    cohort = Cohort("simulated", patients[[]], patients)
    survival, response = (
        audit_column("score", cohort, outcome, ["age", "stage"])
        for outcome in (("time", "event"), "response")
    )
    leads = (
        discrimination_difference(
            one.cohorts["simulated"].outcome, patients["score"], patients["rival"]
        )
        for one in (survival, response)
    )
    ours = {
        "hazard_ratio": survival.estimate("discrimination", "hazard"),
        "adjusted_hazard_ratio": survival.estimate("beyond_clinical"),
        "adjusted_odds_ratio": response.estimate("beyond_clinical"),
        "concordance": survival.estimate("discrimination"),
        "auc": response.estimate("discrimination"),
        **dict(zip(["concordance_lead", "auc_lead"], leads, strict=True)),
    }
    assert set(ours) == set(theirs.index)
    for name, one in ours.items():
        assert_allclose([one.value, one.low, one.high], theirs.loc[name], rtol=0, atol=1e-6)


@pytest.mark.parametrize("time", ["time", None])
def test_a_batch_of_fits_equals_each_alone(from_r, rng, time):
    patients = from_r("audit_input")
    model, design = (
        Regression(Outcome.read(patients, "event", time)),
        design_of(patients[["age", "stage"]]),
    )
    scores = rng.normal(size=(len(patients), 20)) + patients[["score"]].to_numpy()
    alone = [model.ratio(column, design) for column in scores.T]
    effects, errors = model.effects(scores, design)
    assert_allclose(effects, [np.log(one.value) for one in alone], rtol=0, atol=1e-6)
    assert_allclose(errors, [one.error for one in alone], rtol=1e-3)


def test_pooling_is_metafors(from_r):
    for name, rows in from_r("pooling").groupby("name"):
        ours, r = pool_estimates(map(Estimate.normal, rows["y"], rows["se"])), rows.iloc[0]
        low, p = (r.z_low, r.z_p) if name == "two" else (min(r.z_low, r.hk_low), max(r.z_p, r.hk_p))
        found = [
            ours.mean.value,
            ours.mean.low,
            ours.mean.p,
            ours.tau_squared,
            ours.i_squared.value,
            ours.i_squared.p,
        ]
        assert_allclose(found, [r["mean"], low, p, r.tau2, r.i2, r.q_p], rtol=0, atol=1e-6)
        assert_allclose(ours.prediction.low, np.nan if name == "two" else r.reach_low, atol=1e-6)


def test_auc_at_a_horizon_and_net_benefit_equal_a_loop(from_r):
    patients = from_r("audit_input")
    time, event, score = (patients[name].to_numpy() for name in ("time", "event", "rival"))
    followed = KaplanMeierFitter().fit(time - 0.1 * event, 1 - event).predict
    cases = {i: 1 / followed(time[i] - 0.5) for i in np.flatnonzero(event & (time <= 5))}
    controls = dict.fromkeys(np.flatnonzero(time > 5), 1 / followed(5))
    won = sum(
        cases[i] * controls[j] * (np.sign(score[i] - score[j]) + 1) / 2
        for i, j in product(cases, controls)
    )
    judge = AtHorizon.of(Outcome.read(patients, "event", "time"), 5)
    assert judge.auc(score).value == pytest.approx(
        won / sum(cases.values()) / sum(controls.values())
    )
    true, false = (sum(w for i, w in group.items() if score[i] > 0) for group in (cases, controls))
    assert judge.net_benefit(score > 0, 0.2).value == pytest.approx((true - false / 4) / len(time))
    assert judge.cases.mean() == pytest.approx(1 - KaplanMeierFitter().fit(time, event).predict(5))


def test_an_interaction_compares_levels_within_cohorts_and_is_corrected():
    ratios = {("a", "x"): 0.1, ("a", "y"): 0.6, ("b", "x"): 2.0}
    p = interaction_p({key: Estimate.normal(value, 0.2, "log") for key, value in ratios.items()})
    assert p == pytest.approx(2 * ndtr(-0.5 / np.hypot(0.2, 0.2)))
    assert_allclose(holm(pd.Series([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


@pytest.mark.parametrize(("cohorts", "between"), [(3, 0.2), (5, 0), (5, 0.3), (10, 0.2)])
def test_pooled_intervals_cover(cohorts, between, rng):
    errors = rng.uniform(0.1, 0.3, (600, cohorts))
    means = (
        pool_estimates(map(Estimate.normal, rng.normal(0, np.hypot(own, between)), own)).mean
        for own in errors
    )
    assert 0.93 < np.mean([one.direction() == 0 for one in means]) < 0.99


def test_a_useless_baseline_is_not_below_chance(rng):
    outcomes = (Outcome.of(rng.random(80) < 0.25) for _ in range(40))
    areas = [held_out(one, rng.normal(size=(80, 3))).discrimination for one in outcomes]
    assert np.mean([one.value for one in areas]) == pytest.approx(0.5, abs=0.02)
    assert min(one.value for one in areas) > 0.4


LIST = [f"OWN{number}" for number in range(10)]


def simulated(rng, name="one", n=200, own=0.0, echo=0.0, growth=0.0, survival=False):
    """The list has its `own` effect, or is an `echo` of proliferation, which has `growth`'s."""
    programme, proliferation, age = rng.normal(size=(3, n))
    x = pd.DataFrame(
        rng.normal(8, 1, (n, 90)), columns=[*LIST, *MARKERS[:10], *(f"G{i}" for i in range(70))]
    )
    x[LIST] += (echo * proliferation if echo else programme)[:, None]
    x[MARKERS[:10]] += proliferation[:, None]
    risk = own * programme + growth * proliferation + 0.5 * age
    times = rng.exponential(np.exp(-risk)) * 8
    clinical = pd.DataFrame(
        {
            "age": age,
            "time": times.clip(max=8),
            "event": times < 8,
            "response": rng.random(n) < expit(risk - 1),
        }
    )
    cohort = Cohort(
        name, x.add_prefix(name, axis=0), clinical.add_prefix(name, axis=0), time_unit="years"
    )
    return cohort.with_outcome("event", "time") if survival else cohort.with_outcome("response")


def passed(signature, cohorts):
    result = audit(signature, cohorts, None, ["age"], n_nulls=39, rivals=[])
    tests = [
        "discrimination",
        "random_genes",
        "random_genes_adjusted",
        "beyond_clinical",
        "beyond_proliferation",
    ]
    passes = {test: result.estimate(test).p <= 0.05 for test in tests}
    return passes | {
        test: result.table.query("test == @test and cohort == cohort.iloc[-1]")["p"].min() < 0.05
        for test in ("subgroup", "interaction")
    }


@pytest.mark.parametrize(("signed", "cohorts", "survival"), [(False, 1, False), (True, 1, True)])
def test_a_useless_signature_passes_each_test_about_one_time_in_twenty(
    signed, cohorts, survival, rng
):
    signature = dict.fromkeys(LIST, 1.0) if signed else LIST
    runs = [
        passed(signature, [simulated(rng, f"c{i}", 120, survival=survival) for i in range(cohorts)])
        for _ in range(50)
    ]
    rates = pd.DataFrame(runs).mean()
    assert rates.max() <= 0.14
    assert 0.01 < rates.mean() < 0.08


@pytest.mark.parametrize("survival", [False, True])
def test_an_echo_of_proliferation_fails_that_test_and_a_planted_list_passes(survival, rng):
    def run(**truth):
        return passed(
            LIST,
            [simulated(rng, name, 300, growth=0.8, survival=survival, **truth) for name in "ab"],
        )

    echoes = pd.DataFrame([run(echo=1) for _ in range(5)]).sum()
    assert (echoes["discrimination"], echoes["beyond_proliferation"]) in [(5, 0), (5, 1)]
    planted = run(own=-0.8)
    assert all(
        planted[test] for test in ("discrimination", "beyond_clinical", "beyond_proliferation")
    )
