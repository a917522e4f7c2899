from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import (
    Cohort,
    CorrelationKNN,
    InputError,
    ResponseSignature,
    UnscoredWarning,
    module_score,
    pam50,
    score,
)
from prognosig.catalogue import data_set
from prognosig.errors import CoverageError
from prognosig.expression.genes import GeneResolver
from prognosig.io.formats import r_objects, read_gmt
from prognosig.signatures import SIGNATURES, Coverage, as_signature, read_signatures, risk_group
from prognosig.signatures.breast import SUBTYPES, on_range
from prognosig.signatures.centring import cohort_landmarks
from prognosig.signatures.modules import Sum, module

FOLDER = Path(__file__).parent / "reference/genefu"


def reference_table(name):
    return pd.read_csv(FOLDER / f"{name}.tsv", sep="\t", index_col=0)


GENEFU = reference_table("genefu_scores")
ESTIMATE = ["stromal", "immune", "estimate", "purity"]
PACKAGED = ["oncotype_dx", "mammaprint", "ggi", "endopredict", "ror_s"]


def matches(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-8)


@pytest.mark.parametrize("identifiers", ["symbol", "lower case", "entrez"])
@pytest.mark.parametrize(
    ("column", "name", "options"),
    [
        ("oncotype_dx", "oncotype_dx", {}),
        ("gene70_none", "mammaprint", {"scaling": "none"}),
        ("gene70_scale", "mammaprint", {"scaling": "z"}),
        ("gene70_robust", "mammaprint", {"scaling": "robust"}),
        ("ggi", "ggi", {}),
        ("endopredict", "endopredict", {}),
        ("ror_s", "ror_s", {"scaling": "none"}),
    ],
)
def test_scores_match_genefu_under_any_identifier(genefu_input, identifiers, column, name, options):
    expression, entrez = genefu_input
    names = {"symbol": entrez.index, "lower case": entrez.index.str.lower(), "entrez": entrez}
    ours = score(
        expression.set_axis(list(names[identifiers]), axis=1),
        name,
        centring="cohort",
        options={name: options},
    )
    matches(ours[name], GENEFU[column])


@pytest.mark.parametrize(("prefix", "scaling"), [("pam50", "none"), ("pam50_robust", "robust")])
def test_pam50_matches_genefu(expression, prefix, scaling):
    calls = pam50(expression, scaling=scaling, centring="cohort")
    assert calls["subtype"].to_list() == GENEFU[prefix].to_list()
    matches(calls[list(SUBTYPES)], GENEFU[[f"{prefix}_{name}" for name in SUBTYPES]])


def as_genefu_weighs(weights, x):
    """genefu gives the up and the down genes a share by their number, whatever their weights."""
    weights = weights.dropna().sort_values(key=abs, ascending=False, kind="stable")
    weights = weights[~weights.index.duplicated() & weights.index.isin(x.columns)]
    return weights / weights.abs().groupby((weights > 0).to_numpy()).transform("mean")


@pytest.fixture(params=["nkis", "vdxs"])
def oracle(request, mirror):
    def read(suffix):
        return pd.read_csv(
            mirror.parent / f"oracles/genefu/{request.param}_{suffix}", sep="\t", index_col=0
        )

    probes, entrez = read("expr.tsv.gz").T, read("annot.tsv.gz")["EntrezGene.ID"]
    return (
        probes,
        probes.set_axis(entrez[probes.columns].to_list(), axis=1),
        read("clinical.tsv.gz"),
        read("scores.tsv"),
    )


@pytest.mark.filterwarnings("ignore::prognosig.errors.UnscoredWarning")
def test_every_column_of_genefus_output_on_real_cohorts(oracle):
    probes, genes, clinical, theirs = oracle
    names = {
        "oncotypedx": "oncotype_dx",
        "gene70": "mammaprint",
        "rorS": "ror_s",
        "endoPredict": "endopredict",
    }
    scalings = {"none": "none", "scale": "z", "robust": "robust"}
    modules = {
        **r_objects("desmedt_modules")["mod1"],
        "pik3cags": r_objects("pik3ca_signature")["sig.pik3cags"],
    }
    checked = {"endoPredict.nomap", "endoPredict.nomap.risk"}  # genefu scored these with no genes
    for column in theirs.columns.drop(list(checked)):
        method, *parts = column.split(".")
        by_probe = "nomap" in parts or method == "gene76"
        common = {"allow_partial": True, "collapse": "most_variable"}
        x = probes if by_probe else genes
        if method == "rescale":
            first = SimpleNamespace(landmarks=cohort_landmarks(probes.iloc[:, :1]))
            matches(on_range(probes.iloc[:, :1], first, "tail_").iloc[:, 0], theirs[column])
        elif method == "pam50":
            calls = pam50(x, scaling=scalings.get(parts[0], "none"), centring="cohort", **common)
            if parts[-1] == "subtype":
                assert calls["subtype"].to_list() == theirs[column].to_list()
            else:
                matches(calls[parts[-1]], theirs[column])
        elif method in ("mod1", "pik3cags"):
            table = modules[parts[0] if method == "mod1" else method]
            key = "probe" if by_probe else "EntrezGene.ID"
            weights = table.dropna(subset=key).set_index(key)["coefficient"]
            if "weighted" in parts:
                weights = as_genefu_weighs(weights, x)
            matches(
                module_score(x, weights, weighted="weighted" in parts, **common), theirs[column]
            )
        else:
            name = names.get(method, method)
            options = {"scaling": scalings[parts[1]]} if name == "mammaprint" else {}
            options |= {"scaling": "none"} if name == "ror_s" else {}
            options |= {"centring": "cohort"}
            options |= {"grade": clinical["grade"]} if "hg" in parts else {}
            chosen = as_signature(name, by="probe" if by_probe else "symbol", **common, **options)
            ours = chosen.score(x, clinical).values
            if "risk" in parts:
                words = {0: "low", 0.5: "intermediate", 1: "high"}
                expected = theirs[column].map(
                    lambda risk, words=words: words.get(risk, str(risk).lower())
                )
                assert risk_group(ours, name).astype(str).to_list() == expected.to_list(), column
            else:
                matches(ours, theirs[column])
        checked.add(column)
    assert checked == set(theirs.columns)


def test_estimate_matches_r(mirror):
    expression = pd.read_csv(mirror / "formats/estimate_sample_input.txt", sep="\t").T
    theirs = pd.read_csv(
        mirror.parent / "oracles/estimate/sample_scores.tsv", sep="\t", index_col=0
    )
    matches(score(expression, ESTIMATE), theirs)


def test_default_mammaprint_and_ror_s_ignore_each_genes_baseline(expression, rng):
    expression += rng.normal(0, 1e-3, expression.shape)  # rounding would decide exact ties
    shifted = expression + rng.normal(0, 2, expression.shape[1])
    names = ["mammaprint", "ror_s"]
    assert_allclose(score(shifted, names), score(expression, names), atol=1e-8)
    genefu = {name: {"scaling": "none"} for name in names}
    assert not np.allclose(
        score(shifted, names, options=genefu), score(expression, names, options=genefu)
    )


def test_an_absent_gene_is_named_and_refused_unless_allowed(expression):
    fewer = expression.drop(columns=["MKI67", "CD68"])
    with pytest.raises(CoverageError, match=r"14 of 16 genes; missing MKI67, CD68.*allow_partial"):
        score(fewer, "oncotype_dx")
    partial = score(fewer, "oncotype_dx", centring="cohort", allow_partial=True)
    assert partial.attrs["labels"]["oncotype_dx"] == "Oncotype DX (14 of 16 genes)"
    assert partial["oncotype_dx"].corr(GENEFU["oncotype_dx"]) > 0.95


def test_a_constant_gene_counts_as_missing(expression):
    with pytest.raises(CoverageError, match="missing PGR"):
        score(expression.assign(PGR=5.0), "oncotype_dx")


def test_unknown_identifiers_are_shown_from_both_sides(expression):
    with pytest.raises(CoverageError, match=r"missing MKI67.*look like S01"):
        score(expression.T, "oncotype_dx", allow_partial=True)


def test_a_gap_leaves_one_sample_unscored_and_says_so(expression):
    expression.loc["S05", "ESR1"] = np.nan
    with pytest.warns(UnscoredWarning, match="S05"):
        assert score(expression, "oncotype_dx")["oncotype_dx"].isna().sum() == 1


def test_unlogged_values_are_refused(expression):
    with pytest.raises(InputError, match="unlogged"):
        score(2**expression, "ggi")


def test_one_patient_needs_a_reference_and_then_scores_as_in_any_batch(expression):
    options = {"e2f4": {"targets": expression.columns[:30]}}
    names = [*PACKAGED, "e2f4"]
    with pytest.raises(InputError, match="Pass `reference`"):
        score(expression.head(1), "oncotype_dx")
    alone = score(expression.head(1), names, reference=expression, options=options)
    assert_allclose(alone, score(expression, names, options=options).head(1), atol=1e-10)


def test_a_sample_on_another_scale_than_the_reference_is_refused(expression):
    with pytest.raises(InputError, match="S01 looks unlike"):
        score(expression.head(1) - 8, "mammaprint", reference=expression)


def test_pam50_will_not_centre_an_all_er_negative_cohort_on_itself(expression):
    clinical = pd.DataFrame({"er": "Negative"}, expression.index)
    with pytest.raises(InputError, match="0% of this cohort is ER-positive"):
        pam50(expression, clinical, centring="cohort")


def test_gene76_on_genes_is_labelled_approximate_and_needs_er(expression):
    with pytest.raises(InputError, match="ER status"):
        score(expression, "gene76", allow_partial=True)
    clinical = pd.DataFrame({"er": 1}, expression.index)
    assert (
        "approximate"
        in score(expression, "gene76", clinical, allow_partial=True).attrs["labels"]["gene76"]
    )


@pytest.mark.parametrize("seed", range(3))
def test_scores_do_not_depend_on_the_order_of_genes_or_samples(expression, seed):
    shuffled = expression.sample(frac=1, random_state=seed).sample(
        frac=1, axis=1, random_state=seed
    )
    assert_allclose(
        score(shuffled, PACKAGED).loc[expression.index], score(expression, PACKAGED), atol=1e-10
    )


def test_a_misspelt_signature_gets_the_nearest_name(expression):
    with pytest.raises(InputError, match="Did you mean 'oncotype_dx'"):
        score(expression, "oncotypedx")


def test_gene76_matches_genefu_on_simulated_probes():
    table, theirs = reference_table("gene76_input"), reference_table("gene76_scores")
    with pytest.warns(UnscoredWarning, match="S19"):
        ours = score(table.drop(columns="er"), "gene76", table[["er"]])
    matches(ours["gene76"], theirs["score"])
    matches(risk_group(ours["gene76"], "gene76").map({"low": 0, "high": 1}), theirs["risk"])
    assert ours.attrs["labels"]["gene76"] == "Gene76 (76 of 76 probes)"


def test_estimate_matches_r_on_simulated_input_with_ties():
    x, sets = reference_table("estimate_input").T, read_gmt(FOLDER / "estimate_sets.gmt")
    named = {"stromal": sets["StromalSignature"], "immune": sets["ImmuneSignature"]}

    def own():
        return pd.DataFrame({"symbol": x.columns}), named

    ours = score(x, [as_signature(name, sets=own, affymetrix=True) for name in ESTIMATE])
    matches(ours, reference_table("estimate_scores"))
    assert ours.attrs["labels"]["immune"] == "ESTIMATE immune (60 of 66 genes)"


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_table_has_one_score_whichever_way_it_comes_in(expression, tmp_path, seed):
    rng = np.random.default_rng(seed)
    weights = pd.Series(rng.normal(size=9), rng.choice(expression.columns, 9, replace=False))
    weights.rename_axis("gene").to_csv(tmp_path / "own.csv", header=["weight"])
    resolver = GeneResolver(pd.DataFrame({"symbol": expression.columns}))
    (from_file,) = read_signatures(tmp_path / "own.csv", resolver)
    by_hand = sum(expression[gene] * weight for gene, weight in weights.items()) / sum(abs(weights))
    matches(module_score(expression, weights, weighted=True), by_hand)
    matches(score(expression, {"own": weights.to_dict()})["own"], by_hand)
    matches(from_file.score(expression).values, by_hand)
    matches(module_score(expression, weights), expression[weights.index] @ np.sign(weights) / 9)


def every_kind(x, y):
    registry = data_set("simulated").gene_sets.signatures
    return {
        **registry,
        "list": ["MKI67", "AURKA"],
        "weights": {"MKI67": 2.0, "ESR1": -0.5},
        "sum": Sum(parts=[module(["MKI67", "AURKA"]), module(["DCN"])], scaled=True),
        "response": ResponseSignature(n_permutations=50).fit(x, y),
        "neighbours": CorrelationKNN(30).fit(x, y),
    }


@pytest.mark.parametrize("kind", [*SIGNATURES, "list", "weights", "sum", "response", "neighbours"])
def test_every_kind_of_signature_keeps_the_protocol(kind):
    cohort = data_set("simulated").cohort("hess").with_outcome("response")
    x, clinical = cohort.expression, cohort.clinical
    signature = as_signature(every_kind(x, cohort.outcome)[kind])
    whole, fitted = signature.score(x, clinical), signature.fit(x, clinical)
    alone = fitted.score(x.iloc[[7]], clinical)
    pd.testing.assert_series_equal(alone.values, whole.values.iloc[[7]], atol=1e-10)
    assert alone.coverage == whole.coverage == signature.coverage(x)
    assert not signature.state  # fitting made a copy
    assert score(x, {kind: signature}, clinical).attrs["coverage"] == {kind: whole.coverage}
    if kind != "pam50":  # on its own genes, "other genes" must give the signature itself
        own = signature.on_other_genes([pd.Index(whole.coverage.found)], cohort, cohort)
        assert own.iloc[:, 0].corr(whole.values) > 0.999


def test_coverage_comes_back_one_way(expression):
    fewer = expression.drop(columns="ESR1")
    results = (
        score(fewer, "ror_s", er="positive"),
        pam50(fewer, er="positive"),
        module_score(fewer, ["ESR1", "PGR"]),
    )
    for result in results:
        ((name, coverage),) = result.attrs["coverage"].items()
        assert isinstance(coverage, Coverage)
        assert coverage.missing == ("ESR1",)
        assert str(coverage) in result.attrs["labels"][name]


def test_an_option_that_a_signature_lacks_is_named(expression):
    with pytest.raises(InputError, match="Unknown option of GGI 'scaling'"):
        score(expression, "ggi", options={"ggi": {"scaling": "z"}})


def test_a_sum_with_no_usable_part_is_refused_and_not_scored_as_zero(expression):
    parts = [module(["MKI67", "NONE"], fewest=2), module(["ESR1", "NOR"], fewest=2)]
    with pytest.raises(CoverageError, match="0 of 4 genes"):
        Sum(parts=parts, allow_partial=True).score(expression)


def test_genes_and_weights_are_taken_in_any_usual_container(expression):
    genes, mean = ["MKI67", "AURKA"], expression[["MKI67", "AURKA"]].mean(axis=1)
    for given in (genes, pd.Series(genes), pd.DataFrame({"Gene": genes, "Weight": 2.0})):
        matches(as_signature(given).score(expression).values, mean)
    with pytest.raises(InputError, match="needs a data frame"):
        score(expression.to_numpy(), "ggi")


@pytest.mark.parametrize("name", ["immune", "estimate"])
def test_estimates_random_lists_score_as_each_does_alone(rng, name):
    x = pd.DataFrame(rng.normal(8, 1, (12, 200)).round(1) + rng.integers(6, size=200)).add_prefix(
        "G"
    )

    def with_sets(genes):
        sets = {"stromal": list(genes[:8]), "immune": list(genes[8:])}
        return as_signature(name, sets=lambda: (pd.DataFrame({"symbol": x.columns}), sets))

    lists = [pd.Index(rng.choice(x.columns, 20, replace=False)) for _ in range(6)]
    together = with_sets(x.columns[:20]).on_other_genes(lists, Cohort("x", x, x[[]]))
    assert_allclose(together.T, [with_sets(genes).score(x).values for genes in lists])
