from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import chi2, chi2_contingency

from prognosig import InputError, ResponseSignature, find_duplicates, load_cohort, repeated_cv_auc
from prognosig.analyses import score_panel
from prognosig.catalogue import simulated
from prognosig.cohorts.overlap import shared_patients
from prognosig.cohorts.pooling import pool
from prognosig.expression.batches import combat
from prognosig.expression.normalise import quantile_normalise
from prognosig.models.gene_logistic import gene_logistic
from prognosig.models.neighbours import nearest_by_correlation
from prognosig.signatures.collections import published_panel
from prognosig.stats.roc import auc_value


@pytest.fixture(scope="module")
def cohorts():
    return [
        load_cohort(role, "simulated")
        for role in ("hatzis_discovery", "hatzis_validation", "gse20194")
    ]


def test_combat_matches_sva_and_passes_constant_genes_through(from_r):
    data = from_r("combat_input")
    ours = combat(data.drop(columns="batch"), data["batch"])
    assert_allclose(ours, from_r("combat"), atol=1e-9)
    assert ours.attrs["constant_genes"] == ["X1", "X2"]
    assert ours["X2"].equals(data["X2"])


def test_quantile_normalisation_keeps_ranks_and_equalises_distributions(rng):
    expression = pd.DataFrame(rng.normal(size=(40, 200)))
    result = quantile_normalise(expression)
    assert result.rank(axis=1).equals(expression.rank(axis=1))
    assert_allclose(
        np.sort(result, axis=1),
        np.tile(np.sort(expression, axis=1).mean(axis=0), (40, 1)),
        atol=1e-12,
    )


def test_logistic_fits_match_r(from_r):
    data = from_r("binary_input")
    assert_allclose(
        gene_logistic(data.filter(like="X"), data["y"])[["slope", "error", "p"]],
        from_r("logistic"),
        rtol=1e-6,
    )


@pytest.mark.parametrize("seed", range(10))
def test_logistic_fits_converge_with_rare_classes_and_outliers(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(80) < rng.integers(2, 10)
    x = rng.standard_t(1.5, (80, 200)) + np.outer(y, rng.normal(0, 8, 200))
    fits = gene_logistic(x, y).query("test == 'Wald'")
    for gene, slope in fits["slope"].items():
        # At the maximum, the intercept that fits the mean also leaves no trend in the residuals.
        logit = slope * x[:, gene]
        intercept = brentq(lambda a, logit=logit: expit(a + logit).sum() - y.sum(), -1e7, 1e7)
        assert (y - expit(intercept + logit)) @ x[:, gene] == pytest.approx(0, abs=1e-5)


def test_separating_genes_get_the_likelihood_ratio_p_and_constant_ones_no_weight(rng):
    y = np.arange(40) < 15
    genes = pd.DataFrame(rng.normal(8, 1, (40, 20))).rename(columns=str)
    genes = genes.assign(
        constant=7.0, down=8.0 - 5 * y + rng.random(40), touching=(np.arange(40) < 10) + 5.0
    )
    weights = ResponseSignature().fit(genes, y).weights_
    null_deviance = -2 * (15 * np.log(15 / 40) + 25 * np.log(25 / 40))
    assert weights.loc["down", "p"] == pytest.approx(chi2.sf(null_deviance, 1))
    g_test = chi2_contingency([[10, 0], [5, 25]], correction=False, lambda_="log-likelihood")
    assert weights.loc["touching", "p"] == pytest.approx(g_test.pvalue)
    assert weights.loc[["constant", "down"], ["up", "down"]].to_numpy().tolist() == [[0, 0], [0, 1]]


def test_the_signature_finds_planted_response_in_another_batch(cohorts):
    training, validation, _ = cohorts
    for n_genes in (None, 50):
        model = ResponseSignature(n_genes).fit(training.expression, training.clinical["response"])
        scores = model.decision_function(validation.expression, validation.expression)
        assert auc_value(validation.clinical["response"], scores) > 0.7
    assert len(model.weights_) == 50


def test_cross_validation_on_noise_gives_chance(rng):
    areas = [
        repeated_cv_auc(
            ResponseSignature(n_permutations=50),
            rng.normal(size=(60, 200)),
            np.arange(60) % 2,
            5,
            1,
        )
        for _ in range(10)
    ]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_a_sample_scores_the_same_alone_and_one_on_another_scale_is_refused(cohorts):
    training = cohorts[0]
    model = ResponseSignature().fit(training.expression, training.clinical["response"])
    x = training.expression
    assert model.decision_function(x.head(1))[0] == model.decision_function(x)[0]
    with pytest.raises(InputError, match="looks unlike"):
        model.decision_function((x - x.mean()).head(3))


def test_planted_duplicates_are_found_across_scalings_and_gene_subsets(cohorts):
    training, _, overlapping = cohorts
    other = overlapping.expression.sample(frac=0.6, axis=1, random_state=0)
    pairs = find_duplicates(training.expression, (other - other.mean()) / other.std())
    assert set(zip(pairs["a"], pairs["b"], strict=True)) == set(
        zip(training.patients[:80], overlapping.patients[:80], strict=True)
    )


@pytest.mark.parametrize("n", [12, 30, 100, 400])
def test_no_duplicates_between_simulated_cohorts_that_share_none(n):
    for seed in range(3):
        first, second = (simulated.breast(f"{side}{seed}", n) for side in "ab")
        assert find_duplicates(first.expression, second.expression).empty


def test_pooling_removes_confirmed_duplicates_and_flags_the_rest(cohorts):
    training, validation, overlapping = cohorts
    clinical = overlapping.clinical.copy()
    clinical.loc[clinical.index[:5], ["patient", "age"]] = [[f"other{i}", 20.0] for i in range(5)]
    mislabelled = replace(overlapping, clinical=clinical)
    assert pool([validation, mislabelled], training).clinical[
        "duplicate"
    ].value_counts().to_dict() == {"no": 320, "flagged": 5}
    kept = pool([validation, mislabelled], training, duplicates="keep")
    assert len(kept) == 400
    assert kept.clinical["training_twin"].dropna().to_list() == training.patients[5:80].to_list()


def test_real_duplicates_are_found_from_expression_alone(real_files):
    hatzis, maqc = load_cohort("GSE25055"), load_cohort("GSE20194")
    pairs = find_duplicates(hatzis.expression, maqc.expression)
    numbers = [one.clinical["patient"].str.replace("_", "-") for one in (hatzis, maqc)]
    same = numbers[0][pairs["a"]].to_numpy() == numbers[1][pairs["b"]].to_numpy()
    assert same.sum() >= 180
    assert same.all()
    assert shared_patients(hatzis, maqc)["same_number"].sum() == 187
    assert find_duplicates(hatzis.expression, load_cohort("GSE16446").expression).empty


def test_the_panel_ranks_only_distinct_signatures_that_have_their_genes(real_files):
    whole, few = (
        score_panel(published_panel(), load_cohort(name), True)
        for name in ("GSE173839", "GSE25065")
    )
    assert whole.scores.shape[1] >= 143
    assert not whole.too_few
    assert "have half their genes" in few.too_few
    assert not whole.table["source"].str.contains("21558518").any()
    assert set(whole.table["status"]) == {"exact", "second-hand", "substitute"}
    assert len({"Farmer", "Ignatiadis Stroma1"} & set(whole.scores)) == 1
    found = few.table.query("scored")["coverage"].str.extract(r"(\d+) of (\d+)").astype(int)
    assert (2 * found[0] >= found[1]).all()


def test_duplicates_and_neighbours_do_not_depend_on_the_size_of_their_pieces(monkeypatch, rng):
    first, second = (
        load_cohort(role, "simulated").expression for role in ("hatzis_discovery", "gse20194")
    )
    together = pd.concat([first, second.sub(second.mean()).add(first.mean())])
    whole = find_duplicates(first, second), find_duplicates(together)
    monkeypatch.setattr("prognosig.expression.duplicates.TILE", 70)
    monkeypatch.setattr("prognosig.expression.duplicates.BACKGROUND", 260)
    for expected, found in zip(
        whole, (find_duplicates(first, second), find_duplicates(together)), strict=True
    ):
        assert len(found) >= 75
        assert set(found["a"] + found["b"]) <= set(expected["a"] + expected["b"])
    monkeypatch.setattr("prognosig.models.neighbours.CELLS_AT_ONCE", 500)
    known = rng.normal(size=(60, 8))
    z = (known - known.mean(axis=0)) / known.std(axis=0)
    assert (nearest_by_correlation(known, known, 7)[0] == np.argsort(-np.corrcoef(z))[:, :7]).all()
