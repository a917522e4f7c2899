import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from prognosig import InputError, SurvivalApplicability, patient_concordance
from prognosig.evaluation.association import associate
from prognosig.evaluation.concordance import concordance_index, overall_concordance
from prognosig.evaluation.confidence import ConfidenceRanking
from prognosig.evaluation.estimate import Z_95, proportion
from prognosig.evaluation.roc import (
    auc,
    auc_difference,
    auc_value,
    bootstrap_auc,
    roc_points,
    specificity_at,
)
from prognosig.evaluation.survival import compare_groups, fit_cox, hazard_ratio_table, log_rank


def close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-6)


def test_delong_wilcoxon_and_chi_square_match_r(from_r):
    data, theirs = from_r("binary_input"), from_r("delong").iloc[0]
    result = associate(data["y"], data["first"])
    close([result.auc.value, result.auc.low, result.auc.high], theirs[["auc", "low", "high"]])
    close([result.rank_sum_p, result.tertile_p], theirs[["rank_sum_p", "tertile_p"]])
    close(auc_difference(data["y"], data["first"], data["second"]).p, theirs["paired_p"])
    resampled = bootstrap_auc(data["y"], data["first"])
    assert_allclose([resampled.low, resampled.high], theirs[["low", "high"]], atol=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_auc_and_specificity_agree_with_scikit_learn_on_tied_scores(seed):
    rng = np.random.default_rng(seed)
    y, scores = rng.random(60) < 0.4, rng.integers(8, size=60)
    assert auc_value(y, scores) == pytest.approx(roc_auc_score(y, scores))
    assert specificity_at(y, scores) == pytest.approx(
        roc_points(y, scores).query("sensitivity >= 0.9")["specificity"].max()
    )


def test_a_stratum_too_small_for_an_auc_says_so():
    assert (
        str(auc([1, 1, 0, 0, 0, 0, 0], range(7)))
        == "not estimable (too few: 2 with and 5 without the outcome)"
    )


def test_survival_statistics_match_r(from_r):
    data, r = from_r("survival_input"), from_r("survival").iloc[0]
    outcome = data["time"], data["event"]
    observed, expected, variance = log_rank(*outcome, data["high"])
    close(
        [*observed, *expected, variance],
        r[["observed_low", "observed_high", "expected_low", "expected_high", "variance"]],
    )
    result = compare_groups(*outcome, data["high"])
    cox, low, gap = result.hazard_ratio, result.low_survival, result.survival_difference
    close(
        [result.log_rank_p, cox.value, cox.low, cox.high],
        r[["log_rank_p", "cox", "cox_low", "cox_high"]],
    )
    close([low.value, low.low, low.high], r[["survival_low", "survival_lower", "survival_upper"]])
    close(
        [gap.value, (gap.high - gap.value) / Z_95],
        [r.survival_low - r.survival_high, r.difference_error],
    )

    prism, haenszel = result.hazard_ratios["log-rank"], result.hazard_ratios["Mantel-Haenszel"]
    close(prism.value, (r.observed_high / r.expected_high) / (r.observed_low / r.expected_low))
    close(
        np.log(prism.high / prism.value) / Z_95, np.sqrt(1 / r.expected_low + 1 / r.expected_high)
    )
    close(
        [haenszel.value, haenszel.p],
        [np.exp((r.observed_high - r.expected_high) / r.variance), r.log_rank_p],
    )

    model = SurvivalApplicability("risk", ["high"], n_estimators=5).fit(data, *outcome)
    c = model.concordance_
    close(
        [c.value, (c.high - c.value) / Z_95, model.hazard_ratio_.value],
        r[["concordance", "concordance_error", "risk_ratio"]],
    )
    assert model.wald_p_ == pytest.approx(r.wald_p, rel=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_patient_concordance_equals_a_brute_force_loop(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 60)
    time, event, risk = rng.integers(0, 8, n), rng.random(n) < rng.random(), rng.integers(-3, 3, n)
    counts = np.zeros((n, 3), int)
    for i, j in itertools.permutations(range(n), 2):
        if event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j])):
            counts[[i, j], 0 if risk[i] > risk[j] else 1 if risk[i] < risk[j] else 2] += 1
    pairs = patient_concordance(time, event, risk)
    assert_array_equal(pairs[["concordant", "discordant", "tied"]], counts)
    with np.errstate(invalid="ignore"):
        assert_allclose(
            pairs["concordance"], (counts[:, 0] + counts[:, 2] / 2) / counts.sum(axis=1)
        )


def test_a_higher_risk_with_an_earlier_event_is_concordant():
    assert concordance_index([1, 2, 3], [1, 1, 1], [9, 5, 1]) == 1
    assert "no comparable pairs" in str(
        overall_concordance(patient_concordance([1, 2], [0, 0], [1, 2]))
    )


def test_events_coded_1_and_2_are_refused():
    with pytest.raises(InputError, match="subtract 1"):
        patient_concordance([1, 2, 3], [1, 2, 2], [1, 2, 3])


@pytest.mark.parametrize(
    ("high", "event", "reason"),
    [
        ([0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0], "no events in the low-risk group"),
        ([0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 0, 0], "no events in the high-risk group"),
        ([0, 0, 0, 0, 0, 0], [1, 0, 0, 1, 1, 0], "no patient is high risk"),
        ([0, 0, 0, 1, 1, 1], [1, 1, 0, 1, 1, 1], "all follow the other group's last visit"),
    ],
)
def test_a_group_with_no_events_gives_a_statement_and_no_ratio(high, event, reason):
    result = compare_groups([6, 7, 8, 1, 2, 5.5], event, high)
    assert all(np.isnan(ratio.value) for ratio in result.hazard_ratios.values())
    assert reason in hazard_ratio_table({"all": result}).loc["all", "Cox"]


@pytest.mark.parametrize(
    ("age", "message"),
    [([50] * 4, "'age' is the same"), ([50, np.nan, 60, 70], "'age' is missing")],
)
def test_cox_names_a_constant_or_gapped_column(age, message):
    with pytest.raises(InputError, match=message):
        fit_cox(pd.DataFrame({"age": age}), [1, 2, 3, 4], [1, 0, 1, 1])


def test_the_confidence_curve_pools_pairs_and_shares_ties():
    ranking = ConfidenceRanking([0.9, 0.5, 0.5, 0.1], [4, 1, 0, 0], [4, 1, 1, 2], n_resamples=20)
    assert_allclose(ranking.curve()["accuracy"], [1, 4.5 / 5, 5 / 6, 5 / 8])
    assert ranking.gain(0.25).value == pytest.approx(1 - 5 / 8)
    assert ranking.area_over(ranking).high == 0


def test_wilsons_interval_matches_scipy():
    from scipy.stats import binomtest

    ours = proportion(np.arange(20) < 3)
    close([ours.low, ours.high], binomtest(3, 20).proportion_ci(method="wilson"))
