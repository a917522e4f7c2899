"""Each scale, planted and read back; and no stated scale against the values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import InputError, read_cohort, score
from prognosig.cli.commands import main
from prognosig.expression.annotation import hgnc_genes
from prognosig.expression.checks import is_centred
from prognosig.expression.scale import HOUSEKEEPING


def oncotype(expression):
    return score(expression, "oncotype_dx")["oncotype_dx"]


def test_ct_values_are_asked_about_then_turned_and_corrected_for_loading(saved, expression, rng):
    panel = expression.drop(columns=HOUSEKEEPING, errors="ignore").assign(ACTB=14.0, GAPDH=13.0)
    path = saved((35.5 - panel).add(rng.normal(0, 1, 40), axis=0), index_label="sample")
    with pytest.raises(InputError, match="scale='ct'"):
        read_cohort(path)
    assert_allclose(oncotype(read_cohort(path, scale="ct").expression), oncotype(panel), atol=1e-8)


def test_delta_ct_is_caught_by_er_status(saved, expression):
    er = pd.DataFrame({"ER": expression["ESR1"] > expression["ESR1"].median()})
    files = saved(14 - expression.T), saved(er, "clinical.csv")
    with pytest.raises(InputError, match="delta_ct"):
        read_cohort(*files)
    assert_allclose(read_cohort(*files, scale="delta_ct").expression, expression - 14)


@pytest.mark.parametrize(
    "logged", [lambda x: np.log2(x + 1), np.log1p, lambda x: np.log2(x + 1).round(4)]
)
def test_logged_counts_are_corrected_for_depth(saved, counts, logged):
    truth = np.log2(counts / counts.sum() * 1e6 + 1).T
    assert_allclose(read_cohort(saved(logged(counts))).expression, truth, atol=1e-3)


def test_z_scores_may_be_huge_and_are_never_ranked_within_a_sample(saved, expression):
    z = (expression - expression.mean()) / expression.std()
    z.loc["S03", "ERBB2"] = 180
    cohort = read_cohort(saved(z.T))
    assert_allclose(cohort.expression, z)
    assert oncotype(cohort.expression).notna().all()
    assert is_centred(z.to_numpy())
    assert not is_centred(z.to_numpy() + np.linspace(-4, 4, z.shape[1]))


def test_estimate_refuses_z_scores(rng, real_files):
    genes = hgnc_genes()["symbol"].drop_duplicates()
    z = pd.DataFrame(rng.normal(size=(10, len(genes))), columns=genes)
    with pytest.raises(InputError, match="ranks genes within a sample"):
        score(z, "stromal")


@pytest.mark.parametrize("scale", ["auto", "linear", "ratio"])
def test_ratios_below_one_are_measurements(saved, expression, scale):
    logged = expression - expression.mean()
    assert_allclose(read_cohort(saved(2**logged.T), scale=scale).expression, logged)


@pytest.mark.parametrize("form", [lambda x: x, lambda x: np.log2(x + 1)])
def test_transcripts_add_up(saved, counts, rng, form):
    tpm = counts / counts.sum() * 1e6
    share = rng.uniform(0.2, 0.8, tpm.shape)
    table = form(pd.concat([tpm * share, tpm * (1 - share)])).reset_index()
    table.insert(0, "transcript_id", [f"ENST{row:011}" for row in table.index])
    assert_allclose(read_cohort(saved(table, index=False)).expression, np.log2(tpm + 1).T)


@pytest.mark.parametrize("stated", ["counts", "tpm", "linear", "ratio", "zscore", "ct", "log10"])
def test_log_values_contradict_any_other_scale(saved, expression, stated):
    with pytest.raises(InputError, match=f"so they are not {stated}"):
        read_cohort(saved(expression.T), scale=stated)


@pytest.mark.parametrize("stated", ["log2", "tpm", "log_counts", "zscore"])
def test_counts_contradict_any_other_scale(saved, counts, stated):
    with pytest.raises(InputError, match=f"so they are not {stated}"):
        read_cohort(saved(counts), scale=stated)


def test_a_reference_has_its_own_scale(saved, expression, capsys):
    logged, unlogged = str(saved(expression.T)), str(saved(2**expression.T, "unlogged.csv"))
    results = []
    for options in (
        [logged],
        [unlogged, "--scale", "linear", "--reference", logged],
        [logged, "--reference", unlogged, "--reference-scale", "linear"],
    ):
        assert main(["score", *options, "--signatures", "ggi"]) == 0
        results.append([float(row.split(",")[1]) for row in capsys.readouterr().out.split()[1:]])
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-3)


def test_what_could_pass_for_log2_is_asked_about(saved, expression, counts):
    panel = expression.iloc[:, 3:24].assign(ACTB=expression["ACTB"] + 5, GAPDH=13.0)
    doubts = {
        "'ct'": 24 - panel,
        "'log10'": panel / np.log2(10),
        "'linear'": (2 ** (panel - panel.mean() + 0.9)).clip(upper=30).assign(ACTB=16.0),
        "'counts'": counts.T + 0.37,
    }
    for scale, values in doubts.items():
        with pytest.raises(InputError, match=f"Say which: scale={scale}"):
            read_cohort(saved(values.T))
