import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prognosig import CorrelationKNN, InputError, load_cohort
from prognosig.analyses import selection_leak
from prognosig.models.leave_out import leave_k_out, leave_out_splits
from prognosig.models.neighbours import risk_band
from prognosig.stats.roc import auc_value


@pytest.fixture(scope="module")
def lung():
    cohort = load_cohort("lung", "simulated")
    return cohort.expression, cohort.clinical["relapse"]


@pytest.mark.parametrize(("n_genes", "k"), [(10, 1), (102, 15), (700, 7)])
def test_leave_5_out_equals_a_plain_scikit_learn_loop(lung, n_genes, k):
    X, y = (one.to_numpy() for one in lung)
    result = leave_k_out(CorrelationKNN(n_genes, k), X, y, n_splits=50)
    chosen = np.zeros(X.shape[1])
    for split, ours in zip(result.splits, result.split_scores, strict=True):
        genes, labels = np.delete(X, split, axis=0), np.delete(y, split)
        steps = make_pipeline(SelectKBest(k=n_genes), StandardScaler()).fit(genes, labels)
        nearest = (
            NearestNeighbors(n_neighbors=k, metric="correlation")
            .fit(steps.transform(genes))
            .kneighbors(steps.transform(X[split]))[1]
        )
        recurred, free = (
            (labels[nearest] == label).sum(axis=1) / (labels == label).sum() for label in (1, 0)
        )
        assert_allclose(ours, (recurred - free) / (recurred + free), atol=1e-12)
        chosen += steps[0].get_support()
    assert_allclose(result.frequency.reindex(range(X.shape[1]), fill_value=0), chosen / 50)
    split = result.splits[0]
    refitted = CorrelationKNN(n_genes, k).fit(np.delete(X, split, axis=0), np.delete(y, split))
    assert_allclose(refitted.decision_function(X[split]), result.split_scores[0])


def test_planted_genes_make_the_consensus(lung):
    result = leave_k_out(CorrelationKNN(60), *lung)
    planted = [int(gene.split("_")[-1]) < 60 for gene in result.consensus.index]
    assert np.mean(planted) > 0.9
    assert auc_value(lung[1], result.scores) > 0.72


def test_noise_gives_chance_unless_genes_are_chosen_beforehand():
    honest, leaky = [], []
    for seed in range(12):
        X, y = (
            pd.DataFrame(np.random.default_rng(seed).normal(size=(153, 3000))),
            pd.Series(np.arange(153) < 55),
        )
        areas = selection_leak(CorrelationKNN(), X, y, n_splits=62)
        honest.append(areas["inside"].value)
        leaky.append(areas["before"].value)
    assert np.mean(honest) == pytest.approx(0.5, abs=0.05)
    assert np.mean(leaky) > 0.9


@pytest.mark.parametrize("n", [11, 50, 153])
def test_splits_hold_out_everyone_and_nobody_twice_at_once(n):
    splits = leave_out_splits(n, 5, 500, 0)
    assert all(len(set(split)) == 5 for split in splits)
    assert np.bincount(splits.ravel(), minlength=n).min() >= 500 // -(-n // 5)


def test_an_explanation_adds_up_to_the_score(lung):
    X, y = lung
    model = CorrelationKNN().fit(X[:150], y[:150])
    scores, explained = model.decision_function(X[150:]), model.explain(X[150:])
    assert_allclose(
        explained.groupby("sample", sort=False)["contribution"].sum(), scores, atol=1e-12
    )
    assert (explained["outcome"].to_numpy() == y[explained["neighbour"]].to_numpy()).all()
    assert np.abs(scores).max() <= 1
    assert model.decision_function(X[150:151])[0] == scores[0]


def test_weighting_recurrence_trades_specificity_for_sensitivity(lung):
    X, y = lung
    calls = [
        CorrelationKNN(recurrence_weight=weight).fit(X[:150], y[:150]).predict(X[150:]).mean()
        for weight in (0.2, 1, 5)
    ]
    assert calls[0] < calls[1] < calls[2]


def test_the_no_decision_band_is_open():
    assert risk_band([-0.5, -0.49, 0.49, 0.5]).tolist() == [
        "low",
        "no decision",
        "no decision",
        "high",
    ]


def test_constant_genes_are_never_chosen_and_gaps_are_named(lung):
    X, y = lung
    few = X.iloc[:, :5].assign(flat=7.1)
    assert "flat" not in CorrelationKNN().fit(few, y).genes_
    with pytest.raises(InputError, match="missing value for sample SIM_lung_000, gene flat"):
        CorrelationKNN().fit(few.assign(flat=np.nan), y)


def test_a_reference_places_another_batch_and_one_of_its_patients_alike(lung, rng):
    X, y = lung
    model = CorrelationKNN().fit(X, y)
    batch = X * rng.uniform(0.5, 2, X.shape[1]) + rng.normal(0, 5, X.shape[1])
    assert_allclose(model.decision_function(batch, batch), model.decision_function(X))
    assert model.decision_function(batch[:1], batch)[0] == model.decision_function(X)[0]
    with pytest.raises(InputError, match="looks unlike"):
        model.decision_function(X[:1], batch)
