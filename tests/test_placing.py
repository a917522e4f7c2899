"""A patient's score depends little on who else is in the file, and a model knows its own kind."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import (
    Cohort,
    CorrelationKNN,
    ElsewhereWarning,
    FrozenScores,
    InputError,
    ResponseSignature,
    load_cohort,
    pam50,
    read_cohort,
    save_model,
    score,
)
from prognosig.analyses import apply_model, calls, mix_constants, refused_alone
from prognosig.catalogue import simulated
from prognosig.cli.commands import main
from prognosig.io.locations import PROJECT
from prognosig.signatures import SIGNATURES, as_signature
from prognosig.signatures.centring import mix_landmarks, packaged_constants

RELATIVE = ["oncotype_dx", "mammaprint", "endopredict", "ror_s", "e2f4"]


@pytest.fixture(scope="module")
def cohort():
    return load_cohort("hatzis_discovery", "simulated")


def printed(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    out, err = capsys.readouterr()
    return pd.read_csv(io.StringIO(out), index_col=0), err


def test_the_mix_is_that_of_copying_patients_until_six_in_ten_are_positive(rng):
    x = pd.DataFrame(rng.normal(size=(401, 3)) + (np.arange(401) < 301)[:, None])
    er = pd.Series(["positive"] * 301 + ["negative"] * 100)
    copied = x.loc[x.index.repeat(np.where(er == "positive", 3 * 100, 2 * 301))]
    ours = mix_landmarks(x, er)
    assert_allclose(ours[["mean", "sd"]].T, [copied.mean(), copied.std(ddof=0)])
    assert_allclose(ours["median"], copied.median(), atol=0.02)


@pytest.mark.parametrize("name", RELATIVE)
def test_more_patients_of_one_status_hardly_move_a_score(cohort, name):
    negative = cohort.with_er("negative")
    x, clinical = (
        pd.concat([getattr(cohort, part), *[getattr(negative, part)] * 5], ignore_index=True)
        for part in ("expression", "clinical")
    )
    options = {"targets": ["ESR1", "FOXA1", "PGR", "MLPH", "NAT1"]} if name == "e2f4" else {}
    moves = {}
    for way in ("balanced", "cohort"):
        chosen = as_signature(name, centring=way, **options)
        before, after = chosen.score(x[:300], clinical[:300]), chosen.score(x, clinical)
        moves[way] = (after.values[:300] - before.values).abs().mean() / before.values.std()
    assert moves["balanced"] < 0.05
    assert moves["balanced"] < moves["cohort"] or name == "oncotype_dx"


def test_one_status_is_placed_with_constants_from_another_cohort(cohort):
    constants = mix_constants([load_cohort("hatzis_validation", "simulated")])
    negative = cohort.with_er("negative")
    truth = negative.clinical["pam50"]
    assert (calls(negative, "pam50", constants=constants) == truth).mean() > 0.9
    assert (calls(negative, "pam50", centring="cohort") == truth).mean() < 0.75


def test_er_comes_from_the_table_a_statement_or_expression_or_is_asked_for(cohort):
    negative = cohort.with_er("negative")
    with pytest.raises(InputError, match="er='negative'"):
        score(negative.expression, ["ggi", "pam50"], skip_unscorable=True)
    stated = pam50(negative.expression, er="negative")
    for name in ("ER_STATUS", "ER Status By IHC", "breast_carcinoma_estrogen_receptor_status"):
        assert pam50(negative.expression, pd.DataFrame({name: "Neg"}, negative.patients)).equals(
            stated
        )
    with pytest.raises(InputError, match="contradicts"):
        pam50(cohort.expression, cohort.clinical, er="negative")
    inferred, told = pam50(cohort.expression), pam50(cohort.expression, cohort.clinical)
    assert "by expression" in inferred.attrs["placed"]
    assert (inferred["subtype"] == told["subtype"]).mean() > 0.95
    one = negative.expression[:1]
    assert_allclose(
        pam50(one, None, negative.expression, er="negative").iloc[:, 1:], stated.iloc[:1, 1:]
    )


def test_the_packaged_constants_are_what_their_script_derives(real_files):
    names = runpy.run_path(PROJECT / "data/make_er_mix.py")["COHORTS"]
    derived = mix_constants(map(load_cohort, names), [SIGNATURES["e2f4"]])
    assert_allclose(packaged_constants(), derived, atol=6e-4)


def test_published_calls_with_the_default_settings(real_files):
    for name, least in {"METABRIC_200": 0.84, "GSE96058": 0.84, "GSE25055_TNBC": 0.75}.items():
        real = load_cohort(name)
        assert (calls(real, "pam50") == real.clinical["pam50"]).mean() >= least


@pytest.mark.parametrize("kind", [CorrelationKNN, ResponseSignature])
def test_a_model_takes_its_own_refuses_one_stranger_and_adapts_to_a_batch(cohort, rng, kind):
    known, new = cohort.expression[:200], cohort.expression[200:]
    model = kind().fit(known, cohort.clinical["response"][:200])
    moved = new + rng.normal(0, 1.5, new.shape[1])
    assert refused_alone(model, new).mean() <= 0.05
    assert refused_alone(model, moved).all()
    with pytest.raises(InputError, match="Pass `reference`"):
        model.decision_function(moved[:1])
    with pytest.warns(ElsewhereWarning, match="as a batch"):
        batch = model.decision_function(moved)
    assert np.corrcoef(batch, model.decision_function(new))[0, 1] > 0.9
    assert model.decision_function(moved[:1], moved)[0] == pytest.approx(batch[0])


def test_frozen_scores_notice_a_cohort_that_is_merely_higher(cohort):
    x, er = cohort.expression, cohort.clinical
    frozen = FrozenScores(["oncotype_dx"]).fit(x[:150], er)
    with pytest.warns(ElsewhereWarning, match="as a batch"):
        higher = frozen.transform(x[150:] + 1.5, er)
    assert_allclose(higher, score(x[150:], "oncotype_dx", er), atol=1e-8)
    with pytest.raises(InputError, match="looks unlike"):
        frozen.transform(x[150:151] + 1.5, er)
    negative = cohort.with_er("negative").expression[-30:]  # other patients, but no other platform
    assert_allclose(frozen.transform(negative), frozen.transform(x).loc[negative.index])


def test_apply_reads_a_new_file_as_the_training_file_was_read(cohort, saved, tmp_path, capsys):
    cycles = 12 - cohort.expression
    training = read_cohort(saved(cycles[:200].T), scale="delta_ct")
    model = CorrelationKNN(30).fit(training.expression, cohort.clinical["response"][:200])
    save_model(model, tmp_path / "m", trained_on=training)
    table, _ = printed(
        capsys, "apply", tmp_path / "m", saved(cycles[200:201].T.rename(index=str.lower))
    )
    expected = model.decision_function(cohort.expression[200:201] - 12)
    assert_allclose(table["score"], expected, atol=1e-3)


def test_apply_says_when_it_adapts_and_takes_a_reference(cohort, saved, tmp_path, capsys):
    x = cohort.expression
    save_model(CorrelationKNN().fit(x[:200], cohort.clinical["response"][:200]), tmp_path / "m")
    batch, one = saved(x[200:].T + 3, "batch.csv"), saved(x[200:201].T + 3, "one.csv")
    together, said = printed(capsys, "apply", tmp_path / "m", batch)
    assert set(together["placed"]) == {"adapted as a batch"}
    assert "as a batch" in said
    assert main(["apply", str(tmp_path / "m"), str(one)]) == 1
    assert "--reference" in capsys.readouterr().err
    alone, _ = printed(capsys, "apply", tmp_path / "m", one, "--reference", batch)
    assert alone["score"].item() == together["score"].iloc[0]


def test_percentiles_margins_and_groups(cohort):
    names = ["oncotype_dx", "mammaprint", "gene76", "pam50"]
    table = score(cohort.expression, names, cohort.clinical, details=True)
    for name, within in (("mammaprint", np.zeros(300)), ("gene76", cohort.clinical["er"])):
        groups = table[name].round(9).groupby(within)
        expected = 100 * (groups.rank() - 0.5) / groups.transform("size")
        assert_allclose(table[f"{name}_percentile"], expected, atol=0.51)
    correlations = pam50(cohort.expression, cohort.clinical).iloc[:, 1:]
    margins = correlations.apply(lambda row: -row.nlargest(2).diff().iloc[1], axis=1)
    assert_allclose(table["pam50_margin"], margins)
    assert table.filter(like="_risk").columns.to_list() == ["mammaprint_risk"]
    alone = score(cohort.expression[:1], names, cohort.clinical, cohort.expression, details=True)
    assert alone.filter(like="percentile").equals(table[:1].filter(like="percentile"))


def test_purity_is_given_for_affymetrix_arrays_only(real_files):
    u133 = load_cohort("GSE25055_TNBC").expression
    assert score(u133[:1], "purity")["purity"].between(0, 1).all()
    for name in ("GSE173839", "GSE96058"):  # Agilent's arrays, and sequencing
        with pytest.raises(InputError, match="affymetrix=True"):
            score(load_cohort(name).expression[:20], "purity", allow_partial=True)


@pytest.mark.parametrize("n", [1, 30])
def test_the_training_scale_is_not_assumed_of_other_samples(cohort, saved, tmp_path, capsys, n):
    logged, model = cohort.expression, str(tmp_path / "model")
    cycles = saved((14 - logged).T, "cycles.csv")
    arguments = ["--signatures", "ggi", "--scale", "delta_ct", "--centring", "cohort"]
    assert main(["score", str(cycles), *arguments, "--save", model]) == 0
    assert main(["apply", model, str(saved((14 - logged[:n]).T, "alike.csv"))]) == 0
    capsys.readouterr()
    assert main(["apply", model, str(saved(logged[:n].T, "logged.csv"))]) == 1
    assert "State its scale with --scale" in capsys.readouterr().err


def test_own_signatures_are_scored_frozen_and_reported(cohort, saved, tmp_path, capsys):
    x = cohort.expression[:60].rename(index={cohort.patients[0]: "<b>../a"})
    files = (
        saved("up\tnone\tmki67\tAURKA\n", "sets.gmt"),
        saved("Gene;Weight\nMKI67;3\nESR1;-1\n", "w.csv"),
    )
    asked = ["--signatures", ",".join([*map(str, files), "ggi"]), "--save", tmp_path / "m"]
    batch, _ = printed(capsys, "score", saved(x.T), *asked, "--report", tmp_path / "pages")
    assert_allclose(batch["up"], x[["MKI67", "AURKA"]].mean(axis=1), rtol=1e-3)
    assert_allclose(batch["w"], (3 * x["MKI67"] - x["ESR1"]) / 4, rtol=1e-3)
    for file in files:
        file.unlink()
    alone, _ = printed(capsys, "apply", tmp_path / "m", saved(x[:1].T))
    assert alone.equals(batch[:1])
    assert len(list((tmp_path / "pages").glob("*.html"))) == 60
    page = (tmp_path / "pages/_b____a.html").read_text()
    for part in ("&lt;b&gt;../a", "research", "up (2 of 2 genes)", "among 60 reference", "<svg"):
        assert part in page
    assert cohort.patients[1] not in page


def test_a_patients_er_status_is_not_taken_for_the_references(cohort):
    x = cohort.expression
    one = cohort.with_er("negative").expression[:1]
    for clinical in (cohort.clinical, None):
        stated = score(one, ["oncotype_dx", "mammaprint"], clinical, x, er="negative")
        assert stated.equals(score(one, ["oncotype_dx", "mammaprint"], clinical, x))
    frozen = FrozenScores(["gene76"]).fit(x, cohort.clinical)
    assert frozen.transform(one, er="negative").equals(frozen.transform(one, cohort.clinical))


def test_a_plain_mean_is_brought_to_the_models_level(cohort):
    x = cohort.expression
    frozen = FrozenScores({"ggi": "ggi", "own": ["MKI67", "AURKA"]}).fit(x)
    with pytest.warns(ElsewhereWarning):
        assert_allclose(frozen.transform(x + 1.5), frozen.transform(x))
    assert_allclose(frozen.transform(x[:1] + 1.5, reference=x + 1.5), frozen.transform(x[:1]))


@pytest.mark.parametrize("strangers", [1, 15, 70])
def test_samples_from_elsewhere_neither_move_nor_stop_the_others(cohort, rng, strangers):
    x = cohort.expression
    model = CorrelationKNN().fit(x[:200], cohort.clinical["response"][:200])
    mixed = x[200:] + np.outer(np.arange(100) < strangers, rng.normal(0, 3, x.shape[1]))
    table = apply_model(model, Cohort("mixed", mixed, mixed[[]]))
    assert_allclose(table["score"][strangers:], model.decision_function(mixed[strangers:]))
    assert table["score"][:strangers].isna().all() == (strangers < 10)
    assert table["placed"].notna().sum() == strangers


def test_a_references_stated_scale_does_not_reach_the_samples(cohort, saved, capsys):
    x = cohort.expression
    reference = ["--reference", saved(12 - x[:200].T, "ct.csv"), "--reference-scale", "delta_ct"]
    table, _ = printed(capsys, "score", saved(x[200:].T), "--signatures", "ggi", *reference)
    assert table["ggi"].corr(score(x[200:], "ggi")["ggi"]) > 0.99


@pytest.mark.parametrize(("n_own", "n_other"), [(1, 1), (20, 3), (20, 12), (3, 30), (1, 30)])
def test_own_and_other_samples_keep_their_kind_in_any_mix(n_own, n_other, rng):
    whole = simulated.breast("SIM_mixed", 200)
    x, shift = whole.expression, rng.normal(0, 1.3, whole.expression.shape[1])
    frozen = FrozenScores(["ggi", "mammaprint"], centring="cohort").fit(x[:140])
    own, other = x[140 : 140 + n_own], x[170 : 170 + n_other] + shift * x.std()
    mixed = pd.concat([own, other])
    table = apply_model(frozen, Cohort("mixed", mixed, mixed[[]]), centring="cohort")
    assert_allclose(table.loc[own.index, "mammaprint"], frozen.transform(own)["mammaprint"])
    expected = "adapted as a batch" if n_other >= 10 else "unlike the reference"
    assert set(table.loc[other.index, "placed"]) == {expected}


def test_a_stated_maker_vouches_only_for_samples_measured_alike(real_files):
    stated = {"purity": {"affymetrix": True}}
    said, other = (load_cohort(name).expression for name in ("GSE173839", "GSE96058"))
    frozen = FrozenScores(["purity"], options=stated, allow_partial=True).fit(said[:60])
    assert len(frozen.transform(said[60:62])) == 2
    with pytest.raises(InputError, match="Affymetrix arrays only"):
        frozen.transform(other[:2])
