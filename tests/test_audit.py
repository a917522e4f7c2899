"""`audit` as its users call it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from running import figure_numbers, printed_by
from sklearn.metrics import roc_auc_score

from prognosig import (
    Cohort,
    CorrelationKNN,
    InputError,
    ResponseSignature,
    audit,
    load_cohort,
    save_model,
)
from prognosig.analyses import audit_column
from prognosig.analyses.audit_scores import signature_from
from prognosig.analyses.audit_tests import Finding
from prognosig.analyses.audit_verdict import sentences
from prognosig.catalogue.simulated import programme_genes
from prognosig.cli.commands import main
from prognosig.signatures.modules import module
from prognosig.stats import Estimate
from prognosig.stats.random_genes import random_lists

GENES = ["MKI67", "AURKA", "BIRC5", "CCNB1"]
QUICKLY = {"n_nulls": 20, "rivals": []}


def trial(role):
    return load_cohort(role, "simulated").with_outcome("response")


def test_the_table_counts_each_patient_once_and_leaves_out_training():
    first, overlapping, other = map(trial, ["hatzis_discovery", "gse20194", "hess"])
    weights = dict.fromkeys(GENES, 1.0)
    table = audit(weights, [first, overlapping], "response", ["age"], **QUICKLY).table
    assert list(table) == ["cohort", "test", "measure", "value", "low", "high", "p", "n", "events"]
    areas = table.query("test == 'discrimination'").set_index("cohort")
    assert areas["n"].to_dict() == {first.name: 300, overlapping.name: 120, "pooled": 420}
    assert areas["value"].iloc[0] == pytest.approx(
        roc_auc_score(first.outcome, first.expression[GENES].mean(axis=1))
    )
    trained = audit(GENES, [overlapping, other], trained_on=first, **QUICKLY)
    assert len(trained.cohorts[overlapping.name]) == 120
    assert "from the training patients" in trained.notes[""][0]


def test_a_cohorts_own_outcomes_never_turn_a_list():
    agreeing, contrary = trial("hatzis_discovery"), trial("hess")
    contrary = replace(
        contrary, clinical=contrary.clinical.assign(response=1 - contrary.clinical["response"])
    )
    result = audit(GENES, [agreeing, contrary], "response", **QUICKLY)
    assert (result.table.query("test == 'discrimination'")["value"] < 0.4).all()
    assert "predicts the outcome:" not in result.verdict


def test_a_list_of_opposed_genes_does_not_cancel():
    cohort = trial("hatzis_discovery")
    genes = programme_genes("proliferation")[-20:]
    x = cohort.expression.assign(**{gene: 16 - cohort.expression[gene] for gene in genes[:10]})
    assert (
        audit(genes, replace(cohort, expression=x), **QUICKLY).estimate("discrimination").low > 0.65
    )


def test_random_lists_are_one_list_in_all_cohorts_and_repeat_no_gene():
    genes = pd.Index([f"G{i}" for i in range(30)])
    measured, present = [genes, genes[::-1], genes[:8]], np.ones((3, 6), bool)
    present[2, :2] = False
    whole, reverse, part = random_lists(measured, present, 500, 0)
    assert (whole == 29 - reverse).all()
    assert {len(set(row)) for row in part} == {4}
    assert np.ptp(np.bincount(whole.ravel())) < 60


def test_a_planted_subgroup_is_named_and_a_marker_of_grade_works_in_none(rng):
    n = 1000
    grade, er = rng.integers(1, 4, n), rng.choice(["negative", "positive"], n)
    patients = pd.DataFrame(
        {"grade": grade, "er": er, "tracks": grade + rng.normal(size=n), "own": rng.normal(size=n)}
    )
    times = rng.exponential(np.exp(-0.7 * grade - 0.6 * patients["own"] * (er == "positive")))
    cohort = replace(
        trial("hess"),
        expression=patients[[]],
        clinical=patients.assign(t=times, e=1),
        _outcome=None,
    )
    useless, planted = (
        audit_column(name, cohort, ("t", "e"), ["grade", "er"]).verdict
        for name in ("tracks", "own")
    )
    assert "works in no grade group" in useless
    assert "er positive" in planted
    assert "er negative" not in planted
    negative, positive = re.search(
        r"differs by er .*negative, (\S+) .*positive, (\S+)", planted
    ).groups()
    assert float(negative) < 1.3 < float(positive)


def test_too_few_events_is_a_verdict():
    cohort = trial("hess")
    for events in (3, 8):
        few = cohort.where(cohort.outcome.event.cumsum().le(events) | ~cohort.outcome.event, "few")
        assert audit("ggi", few, **QUICKLY).verdict.startswith("Too few events to tell")


def test_a_published_score_under_a_new_name_is_recognised(empty_cache):
    genes = signature_from("ggi").table.query("symbol != ''").set_index("symbol")["weight"]
    assert (
        "nearly GGI under another name" in audit(genes.to_dict(), trial("hess"), n_nulls=5).verdict
    )


@pytest.mark.parametrize("model", [ResponseSignature(n_permutations=20), CorrelationKNN(20)])
def test_a_saved_model_is_not_judged_on_its_own_patients(model, tmp_path):
    first, new = trial("hess"), trial("hatzis_validation")
    save_model(model.fit(first.expression, first.outcome), tmp_path / "model")
    assert "was trained on" in audit(tmp_path / "model", first, **QUICKLY).verdict
    result = audit(tmp_path / "model", new, trained_on=first, **QUICKLY)
    assert result.estimate("discrimination").low > 0.55
    assert np.isfinite(result.estimate("random_genes").p)


@pytest.mark.parametrize(
    ("rule", "query"),
    [
        ("Triple negative", "er == pr == her2 == 'negative'"),
        ("ER+, age<50", "er == 'positive' and age < 50"),
        ("grade=2|3,node-negative", "grade > 1 and node == 'negative'"),
        ("PAM50 != basal", "pam50 != 'Basal'"),
    ],
)
def test_filters(rule, query):
    cohort = trial("hatzis_discovery")
    assert cohort.only(rule).patients.equals(cohort.clinical.query(query).index)


@pytest.mark.parametrize(
    "text",
    [
        "MKI67\nAURKA\nBIRC5\nCCNB1\n",
        "\ufeffGene Symbol\r\nMki67\r\n\r\nSTK15\r\nbirc5 \r\nCCNB1\r\nMKI67\r\n",
        "# from table 2\nMKI67, AURKA, BIRC5,\nCCNB1",
        "MKI67 AURKA BIRC5 CCNB1",
        "Table S1\nrank;gene;description\n1;MKI67;a\n2;AURKA;b\n3;BIRC5;c\n4;CCNB1;d\n",
        "MKI67, AURKA, BIRC5 and CCNB1.",
        "MKI67, AURKA (STK15), BIRC5 CCNB1",
        "1. MKI67\n2. AURKA\n3. BIRC5\n4. CCNB1\n",
        "1\tMKI67\n2\tAURKA\n3\tBIRC5\n4\tCCNB1\n",
        "4288\n6790\n332\n891\n",
    ],
)
def test_a_gene_list_as_people_write_it(text, saved, empty_cache):
    chosen = signature_from(saved(text, "mine.txt"))
    assert (set(chosen.genes["symbol"]), chosen.directed) == (set(GENES), False)


@pytest.mark.parametrize("text", ["gene,direction\nMKI67,up\nESR1,Down\n", "MKI67\t1\nESR1\t-1\n"])
def test_signs_are_read(text, saved, empty_cache):
    chosen = signature_from(saved(text))
    assert (chosen.genes["weight"].to_list(), chosen.directed) == ([1, -1], True)
    with pytest.raises(InputError, match="'t' seems to hold weights"):
        signature_from(saved("gene,t\nMKI67,2.5\nESR1,-3\n"))


def test_the_command_on_a_file_and_a_description(saved, tmp_path, capsys, empty_cache):
    for name, role in (("a", "scanb"), ("b", "bild")):
        cohort = load_cohort(role, "simulated")
        saved(cohort.expression.T, f"{name}.csv")
        clinical = cohort.clinical.assign(months=12 * cohort.clinical["time"])
        names = {"event": "dead", "age": "Age (y)"} if name == "b" else {}
        saved(
            clinical[["age", "event", "months"]].rename(columns=names),
            f"{name}_patients.csv",
            index_label="id",
        )
    description = (
        "name: <b>\nexpression: b.csv\nclinical: b_patients.csv\noutcome: dead\ntime: "
        "months\nfields: {age: Age (y)}"
    )
    arguments = [
        "audit",
        saved("\n".join([*GENES, "NOSUCH"]), "mine.txt"),
        "--on",
        tmp_path / "a.csv",
        saved(description, "b.yml"),
    ]
    arguments += [
        "--clinical",
        tmp_path / "a_patients.csv",
        "--outcome",
        "event",
        "--time",
        "months",
    ]
    arguments += ["--covariates", "age", "--n-nulls", 20, "--output", tmp_path / "out"]
    for _ in range(2):
        assert main(list(map(str, arguments))) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "'mine' predicts the outcome" in said
    assert "no cohort measures them: NOSUCH" in said
    table = pd.read_csv(tmp_path / "out/audit.csv").query("measure == 'auc_at_horizon'")
    assert table["cohort"].to_list() == ["a", "<b>", "pooled"]
    page = (tmp_path / "out/report.html").read_text()
    assert "<h3>&lt;b&gt;" in page
    assert page.count('src="data:') == page.count("src=") == 3


def test_notebook_41_takes_survival_and_its_baseline_is_not_below_chance(saved, tmp_path, rng):
    cohort = load_cohort("scanb", "simulated")
    clinical = cohort.clinical[["er", "time", "event"]].assign(noise=rng.normal(size=len(cohort)))
    given = {
        "expression": saved(cohort.expression.T),
        "clinical": saved(clinical, "c.csv", index_label="id"),
    }
    given |= {"outcome": "event", "time": "time", "covariates": "[noise]"}
    printed_by(
        "run",
        41,
        "--quick",
        "--output",
        tmp_path / "run",
        *(x for pair in given.items() for x in ("-p", *pair)),
    )
    areas = (
        figure_numbers(tmp_path / "run", "41_your_scores-outcome")
        .query("panel == 'A'")
        .set_index("series")
    )
    assert areas.loc["GGI", "low"] > 0.55
    assert areas.loc["clinical only", "high"] >= 0.5


def test_the_collections_need_no_set_up(real_files):
    genes = [*GENES, "TOP2A", "MELK", "MKI76"]
    result = audit(genes, "breast-survival", only="er-positive", **QUICKLY)
    assert list(result.cohorts) == ["METABRIC_200", "GSE96058", "GSE3143", "NKI"]
    assert "MKI76 (no known gene; MKI67?)" in result.verdict
    lung = audit(["SPP1", "PLAUR", "VEGFA", "PGK1"], "lung", **QUICKLY)
    assert list(lung.cohorts) == ["GSE31210", "GSE50081", "GSE30219"]
    beer = load_cohort("Beer")
    assert (len(beer), beer.clinical["event"].sum(), (beer.clinical["stage"] == "I").sum()) == (
        86,
        24,
        67,
    )
    negative = load_cohort("GSE20271").triple_negative().clinical["response"]
    assert (len(negative), negative.sum()) == (59, 13)


@pytest.fixture
def marked(rng):
    """Five genes that raise the hazard, and a `size` that is the same thing again."""
    x = pd.DataFrame(
        rng.normal(8, 1, (240, 30)),
        columns=programme_genes("proliferation")[:5] + [f"G{i}" for i in range(25)],
    )
    x.index = [f"P{i}" for i in range(240)]
    risk = (x.iloc[:, :5] - 8).sum(axis=1) / 2
    clinical = pd.DataFrame(
        {
            "time": rng.exponential(3 * np.exp(-risk)),
            "event": 1,
            "age": rng.normal(60, 9, 240),
            "size": risk + rng.normal(0, 0.1, 240),
        }
    )
    cohort = Cohort("mine", x, clinical, time_unit="years").with_outcome("event", "time")
    return dict.fromkeys(x.columns[:5], 1.0), cohort


def audited(genes, cohorts, **settings):
    return audit(genes, cohorts, ("time", "event"), n_nulls=19, rivals=[], **settings)


def test_a_named_covariate_is_used_or_named(marked):
    genes, cohort = marked
    gappy = replace(cohort, clinical=cohort.clinical.assign(size=cohort.clinical["size"][::2]))
    verdict = audited(genes, gappy, covariates=["age", "size"]).verdict
    assert "Nothing shows that it adds to the clinical covariates (in 120 of" in verdict
    flat = cohort.with_score(cohort.clinical["size"] * 0, "size")
    assert "not adjusted for size" in audited(genes, flat, covariates=["age", "size"]).verdict
    with pytest.raises(InputError, match="infinite"):
        audited(
            genes, cohort.with_score(cohort.clinical["age"] * np.inf, "age"), covariates=["age"]
        )


def test_a_score_in_reverse_improves_nothing(marked):
    genes, cohort = marked
    for reversed_ in (dict.fromkeys(genes, -1.0), -pd.Series(genes)):
        result = audited(reversed_, cohort, covariates=["age"])
        assert "in reverse" in result.verdict and "improve" not in result.verdict
        assert "It adds" not in result.verdict
        assert result.estimate("beyond_clinical", "gain").value == pytest.approx(0, abs=1e-9)
    assert signature_from(pd.Series(1, list(genes))).directed


def test_the_verdict_names_its_limits(marked):
    genes, cohort = marked
    assert audited(genes, cohort, only="age<60").verdict.startswith("Among age<60 patients only")
    assert "Nothing can be told at the horizon" in audited(genes, cohort, horizon=900).verdict
    assert "no patient is left" in audited(genes, cohort, only="age<1").verdict
    assert "1% of the weight" in audited(genes | {"ABSENT": 500.0}, cohort).verdict


def test_ratios_and_typeset_signs_are_weights(tmp_path, empty_cache):
    for text in (
        "gene,HR\nESR1,0.5\nMKI67,2",
        "gene,weight\n(Intercept),-9\nESR1,−0.693147\nMKI67,0.693147",
        "gene,exp(coef),p\nESR1,0.5,0.01\nMKI67,2,0.2",
        "gene,adj. HR (95% CI)\nESR1,0.5 (0.3-0.8)\nMKI67,2 (1-4)",
    ):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        weights = signature_from(tmp_path / "list.csv").genes["weight"]
        assert weights.to_list() == pytest.approx([-np.log(2), np.log(2)])


def test_the_verdict_says_when_random_lists_are_too_few_to_beat():
    def verdict(n_nulls):
        return audit(["MKI67", "AURKA"], trial("hess"), n_nulls=n_nulls, rivals=[]).verdict

    assert "With only 18 random lists" in verdict(18)
    assert "With only" not in verdict(19)


def test_signs_are_read_or_asked_for_and_never_passed_over(saved, empty_cache):
    signed = signature_from(saved("gene,regulation\nESR1,Down\nMKI67,Up"))
    assert (signed.directed, signed.genes["weight"].to_list()) == (True, [-1, 1])
    table = pd.DataFrame({"gene": ["ESR1", "MKI67"], "HR": [0.5, 2]})
    assert signature_from(table).genes["weight"].to_list() == pytest.approx(np.log([0.5, 2]))
    for text in ("gene,p value\nESR1,0.01\nMKI67,0.2", "My 2-gene signature\nESR1\nMKI67"):
        plain = signature_from(saved(text))
        assert (plain.directed, plain.genes["symbol"].to_list()) == (False, ["ESR1", "MKI67"])
    for text, message in {
        "gene,effect\nESR1,0.5\nMKI67,2.0": "'effect' seems to hold weights",
        "gene,direction\nESR1,down\nMKI67,upp": "MKI67: 'upp'",
        "gene,weight\nESR1,1\nesr1,-5": "ESR1: one gene has weights of both signs",
    }.items():
        with pytest.raises(InputError, match=message):
            signature_from(saved(text))
    with pytest.raises(InputError, match="No weight is given for ESR1"):
        signature_from({"ESR1": np.nan, "MKI67": 1})


def test_the_verdict_says_which_way_a_list_was_turned(marked):
    weights, cohort = marked
    genes, x = list(weights), cohort.expression
    assert "the event goes with high values" in audited(genes, cohort).verdict
    assert "goes with low values" in audited(genes, replace(cohort, expression=16 - x)).verdict
    teacher = replace(cohort, expression=x.assign(**{genes[0]: 16 - x[genes[0]]}))
    twins = [teacher.where(np.arange(240) % 2 == side, "half", str(side)) for side in (0, 1)]
    assert f"and low {genes[0]}." in audited(genes, twins[0], trained_on=twins[1]).verdict


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"series": 96058}, "`series` must be one name"),
        ({"expression": "x.csv", "fields": ["age"]}, "`fields` must pair names"),
        ({"series": "hess", "outcome": "response", "fields": None}, "would do nothing"),
    ],
)
def test_a_slip_in_a_description_is_named(description, message, monkeypatch):
    monkeypatch.setattr("prognosig.analyses.audit_cohorts.load_cohort", trial)
    with pytest.raises(InputError, match=message):
        audit(GENES, [description], "event", **QUICKLY)


def test_a_mistyped_file_is_named_even_beside_reading_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text("sample,dead\na,1\nb,0\n")
    assert main(["audit", "ggi", "--on", "tumors.csv", "--clinical", "p.csv", "--outcome", "dead"])
    assert "There is no file tumors.csv" in capsys.readouterr().err


def test_two_genes_in_one_item_are_refused_and_a_repeated_typo_counts_once(saved, empty_cache):
    for torn in (["MKI67", "BIRC5 CCNB1"], saved("gene,weight\nMKI67,1\nBIRC5 CCNB1,2\n", "a.csv")):
        with pytest.raises(InputError, match="'BIRC5 CCNB1' names several genes"):
            signature_from(torn)
    result = audit([*GENES, *["MKI76"] * 5], trial("hess"), **QUICKLY)
    assert "This rests on 80% of its genes" in result.verdict


def test_a_rival_is_never_turned_against_the_outcome(marked):
    genes, cohort = list(marked[0]), marked[1]
    rival = module(genes, title="Rival")
    # Mostly noise, and opposed to the rival.
    weights = {genes[0]: -1.0, genes[1]: -1.0, **{f"G{i}": 1.0 for i in range(6)}}
    result = audit(weights, cohort, ("time", "event"), n_nulls=20, rivals=[rival])
    theirs = concordance_index(cohort.clinical["time"], -cohort.expression[genes].mean(axis=1))
    lead = result.estimate("nearest_published", "lead").value
    assert lead == pytest.approx(result.estimate("discrimination").value - theirs)
    assert "is lower than that signature's" in result.verdict


def test_a_large_effect_in_reverse_is_not_ruled_out():
    wide = Finding(Estimate(0.8, 0.55, 1.2, p=0.3), 200, 80)
    found = {
        ("discrimination", "concordance"): Finding(Estimate(0.39, 0.33, 0.45), 200, 80),
        ("beyond_clinical", "hazard_ratio_per_sd"): wide,
        ("subgroup", "hazard_ratio_per_sd: er | positive"): wide,
    }
    verdict = " ".join(sentences("Mine", found, 1, False, False))
    assert "a large effect cannot be ruled out" in verdict
    assert "works in no" not in verdict


def test_the_words_of_a_description_are_not_taken_for_genes(saved, empty_cache):
    rows = "AURKA,aurora kinase A\nCCNB1,cyclin B1\n"
    with pytest.raises(InputError, match="seems to hold descriptions"):
        signature_from(saved(rows, "a.csv"))
    headed = signature_from(saved(f"gene,description\n{rows}", "b.csv"))
    assert set(headed.genes["symbol"]) == {"AURKA", "CCNB1"}
