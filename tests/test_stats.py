import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

from prognosig import InputError, Outcome, SurvivalApplicability, patient_concordance
from prognosig.stats import compare_with_panel, paired_t, resampled_aucs, spearman
from prognosig.stats.association import associate
from prognosig.stats.concordance import discrimination, overall_concordance
from prognosig.stats.confidence import ConfidenceRanking
from prognosig.stats.estimate import (
    Z_95,
    Estimate,
    NullRange,
    bootstrap,
    difference,
    proportion,
    ratio_of,
)
from prognosig.stats.roc import (
    auc,
    auc_difference,
    auc_value,
    bootstrap_auc,
    roc_points,
    specificity_at,
)
from prognosig.stats.survival import compare_groups, fit_cox, hazard_ratio_table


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
    result = compare_groups(Outcome.survival(*outcome), data["high"], 5)
    cox, low, gap = result.hazard_ratio, result.low_survival, result.survival_difference
    close(
        [result.log_rank_p, cox.value, cox.low, cox.high],
        r[["log_rank_p", "cox", "cox_low", "cox_high"]],
    )
    close([low.value, low.low, low.high], r[["survival_low", "survival_lower", "survival_upper"]])
    close(
        [gap.value, gap.error],
        [r.survival_low - r.survival_high, r.difference_error],
    )

    prism, haenszel = result.hazard_ratios["log-rank"], result.hazard_ratios["Mantel-Haenszel"]
    close(prism.value, (r.observed_high / r.expected_high) / (r.observed_low / r.expected_low))
    close(
        np.log(prism.high / prism.value) / Z_95, np.sqrt(1 / r.expected_low + 1 / r.expected_high)
    )
    close(haenszel.error, r.variance**-0.5)
    close(
        [haenszel.value, haenszel.p],
        [np.exp((r.observed_high - r.expected_high) / r.variance), r.log_rank_p],
    )

    model = SurvivalApplicability("risk", ["high"], n_estimators=5).fit(data, *outcome)
    c = model.concordance_
    close(
        [c.value, c.error, model.hazard_ratio_.value],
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
    assert discrimination(Outcome.survival([1, 2, 3], [1, 1, 1]), [9, 5, 1]).value == 1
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
    result = compare_groups(Outcome.survival([6, 7, 8, 1, 2, 5.5], event), high, 5)
    assert all(np.isnan(ratio.value) for ratio in result.hazard_ratios.values())
    assert reason in hazard_ratio_table({"all": result}).loc["all", "hazard ratio, Cox"]


@pytest.mark.parametrize(
    ("age", "message"),
    [([50] * 4, "'age' is the same"), ([50, np.nan, 60, 70], "'age' is missing")],
)
def test_cox_names_a_constant_or_gapped_column(age, message):
    with pytest.raises(InputError, match=message):
        fit_cox(pd.DataFrame({"age": age}), Outcome.survival([1, 2, 3, 4], [1, 0, 1, 1]))


def test_the_confidence_curve_pools_pairs_and_shares_ties():
    columns = {"c_score": [0.9, 0.5, 0.5, 0.1], "right": [4, 1, 0, 0], "total": [4, 1, 1, 2]}
    ranking = ConfidenceRanking(pd.DataFrame(columns), n_resamples=20)
    assert_allclose(ranking.curve()["accuracy"], [1, 4.5 / 5, 5 / 6, 5 / 8])
    assert ranking.gain(0.25).value == pytest.approx(1 - 5 / 8)
    assert ranking.area_over(ranking).high == 0


def test_wilsons_interval_holds_the_shares_that_a_score_test_would_not_reject():
    ours = proportion(np.arange(20) < 3)
    for bound in (ours.low, ours.high):
        close(abs(0.15 - bound) / np.sqrt(bound * (1 - bound) / 20), Z_95)


def test_a_clipped_interval_keeps_its_standard_error():
    y, scores = np.arange(20) < 8, np.r_[np.arange(10, 18), np.arange(12)]
    area = auc(y, scores)
    wins = (scores[y, None] > scores[~y]) + (scores[y, None] == scores[~y]) / 2
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / 8 + wins.mean(axis=0).var(ddof=1) / 12)
    assert area.high == 1 < area.value + Z_95 * error
    close([area.error, difference(area, area).error], [error, error * np.sqrt(2)])


def test_each_error_is_on_its_stated_scale(rng):
    values = pd.Series(rng.normal(size=400))
    assert bootstrap(np.mean, values).error == pytest.approx(values.sem(), rel=0.1)
    rho = spearman(values, values + rng.normal(size=400))
    assert rho.scale == "fisher"
    close(np.arctanh(rho.high) - np.arctanh(rho.value), Z_95 * rho.error)
    with pytest.raises(InputError, match="identity scale, not the fisher"):
        difference(rho, rho)


def test_a_ratio_of_ratios_covers_the_truth_95_times_in_100(rng):
    top, bottom = rng.normal(np.log(4), 0.3, 4000), rng.normal(np.log(2), 0.4, 4000)
    ratios = [
        ratio_of(Estimate.normal(a, 0.3, "log"), Estimate.normal(b, 0.4, "log"))
        for a, b in zip(top, bottom, strict=True)
    ]
    close([one.value for one in ratios], np.exp(top - bottom))
    assert np.mean([one.low < 2 < one.high for one in ratios]) == pytest.approx(0.95, abs=0.012)
    assert "no events" in str(ratio_of(Estimate.impossible("no events"), ratios[0]))


def test_a_null_range_is_not_an_estimate():
    null = NullRange.of([np.nan, *range(101)])
    assert (null.value, null.low, null.high) == (50, 2.5, 97.5)
    assert null.p_against(100) == 2 / 102
    assert not isinstance(null, Estimate)
    assert not hasattr(null, "error")


def test_identical_groups_have_a_hazard_ratio_of_one():
    twins = Outcome.survival([1, 2, 3, 4, 5, 6] * 2, [1, 1, 0, 1, 1, 0] * 2)
    result = compare_groups(twins, np.arange(12) < 6, 5)
    assert result.log_rank_p == pytest.approx(1)
    assert all(one.low < 1 < one.high < 10 for one in result.hazard_ratios.values())


def test_a_panel_comparison_matches_r_and_uses_each_rivals_own_patients(from_r):
    data, theirs = from_r("binary_input"), from_r("delong").iloc[0]
    gapped = data["X1"].mask(data.index < 20)
    panel = pd.DataFrame({"second": data["second"], "gapped": gapped, "best": data["X20"]})
    table = compare_with_panel(data["y"], data["first"], panel[::-1])
    assert table.index.to_list() == ["best", "second", "gapped"]
    close(table.loc["second", "p"], theirs["paired_p"])
    ours, rival = (roc_auc_score(data["y"][20:], one[20:]) for one in (data["first"], gapped))
    close(table.loc["gapped", ["auc", "lead"]], [rival, ours - rival])
    ranked = table["p"].sort_values()
    by_hand = (ranked * 3 / [1, 2, 3])[::-1].cummin()
    close(table.loc[by_hand.index, "fdr"], by_hand)


def test_the_paired_t_pairs_cohorts_by_name_and_skips_a_rival_with_gaps():
    own = pd.Series({"a": 0.8, "b": 0.7, "c": 0.9, "d": 0.75})
    rivals = pd.DataFrame(
        [[0.7, 0.6, 0.65, 0.7], [np.nan, 0.5, 0.5, 0.5]], ["x", "y"], list("dcba")
    )
    t, cut_off = paired_t(own, rivals)
    gaps = np.array([0.1, 0.05, 0.3, 0.05])
    assert t.to_dict() == pytest.approx({"x": gaps.mean() / (gaps.std(ddof=1) / 2)})
    assert 2 * stats.t.sf(cut_off, 3) == pytest.approx(0.05)


def test_a_share_refuses_gaps_reads_words_and_is_never_certain():
    with pytest.raises(InputError, match="missing"):
        proportion([1, 0, np.nan])
    assert proportion(["no", "no", "yes"]).value == 1 / 3
    assert difference(proportion([1] * 3), proportion([0] * 3)).low < 0.7


def test_resampled_aucs_start_with_the_plain_ones_and_spread_as_delong_says(rng):
    y = rng.random(200) < 0.3
    scores = pd.DataFrame(
        {"tied": (y + rng.normal(size=200)).round(), "free": rng.normal(size=200)}
    )
    areas = resampled_aucs(y, scores)
    for name, values in scores.items():
        assert areas[name][0] == pytest.approx(roc_auc_score(y, values))
        assert areas[name].std() == pytest.approx(auc(y, values).error, rel=0.1)
