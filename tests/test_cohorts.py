import numpy as np
import pandas as pd
import pytest

from prognosig import InputError, load_cohort, patient_concordance
from prognosig.catalogue.datasets import ENTRIES, ROLES, SHUFFLED, SIMULATED, data_set
from prognosig.cohorts.lung import eligible
from prognosig.cohorts.vocabulary import harmonise
from prognosig.expression.genes import GeneResolver, collapse, hgnc_resolver
from prognosig.signatures.e2f4 import encode_targets


def test_metabric_gives_the_authors_own_pair_counts(real_files):
    cohort = load_cohort("METABRIC_discovery").known("time", "event")
    pairs = patient_concordance(
        cohort.clinical["time"],
        cohort.clinical["event"],
        cohort.scores.loc[cohort.patients, "oncotype_dx"],
    )
    assert (pairs[["concordant", "discordant", "tied"]].sum() // 2).to_list() == [
        112436,
        52671,
        1937,
    ]


@pytest.mark.parametrize(
    ("name", "field", "known", "positive"),
    [
        ("GSE25055", "response", 306, 57),
        ("GSE25065", "response", 182, 42),
        ("GSE20194", "response", 230, 48),
        ("GSE16446", "response", 107, 15),
        ("GSE25055_TNBC", "response", 74, 29),
        ("METABRIC_discovery", "event", 980, 260),
        ("METABRIC_200", "event", 200, 75),
        ("NKI", "event", 146, 53),
    ],
)
def test_compact_cohorts_have_their_known_counts_and_one_vocabulary(
    real_files, name, field, known, positive
):
    clinical = load_cohort(name).clinical
    assert (clinical[field].count(), clinical[field].sum()) == (known, positive)
    assert set(clinical["er"].dropna()) <= {"positive", "negative", "indeterminate"}
    if "time" in clinical:
        assert 4 < clinical["time"].median() < 10  # years
        assert 15 < clinical["size"].median() < 30  # millimetres


@pytest.mark.parametrize("name", ["GSE25055", "GSE25065", "GSE20194", "METABRIC_200", "NKI"])
def test_expression_belongs_to_the_right_patients(real_files, name):
    cohort = load_cohort(name)
    assert cohort.expression["ESR1"].corr((cohort.clinical["er"] == "positive").astype(float)) > 0.6


def test_the_lung_stand_in_follows_the_eligibility_rule(real_files):
    cohort = eligible(load_cohort("lung"), 4)
    assert cohort.expression.shape == (171, 192)
    assert cohort.expression.to_numpy().max() < 20
    assert cohort.clinical.query("relapse == 0")["relapse_time"].min() >= 4
    training, validation = cohort.split(0.275, 0)
    assert (len(training), len(validation)) == (124, 47)
    assert training.patients.intersection(validation.patients).empty


def test_death_without_recurrence_is_a_disease_free_survival_event(real_files):
    clinical = load_cohort("GSE50081").clinical.query("relapse == 0 and event == 1")
    assert len(clinical) > 5
    assert clinical["time"].equals(clinical["follow_up"])


def test_one_resolver_reads_every_kind_of_identifier(real_files):
    names = ["CTSV", "ctsl2", 1515, "1515.0", "ENSG00000136943.11", "ZWINT", 11130, "nonsense"]
    assert hgnc_resolver().resolve(names) == ["CTSV"] * 5 + ["ZWINT"] * 2 + [None]
    assert len(encode_targets()) == 213


def test_a_current_symbol_beats_an_alias_and_a_shared_alias_resolves_to_nothing():
    resolver = GeneResolver(pd.DataFrame({"symbol": ["A", "B"], "aliases": ["B OLD", "OLD"]}))
    assert resolver.resolve(["b", "old"]) == ["B", None]


def test_probes_collapse_by_each_rule():
    probes = pd.DataFrame(
        {"steady": [9.0, 9.2], "wild": [1.0, 7.0], "empty": np.nan, "control": 3.0}
    )
    results = {
        rule: collapse(probes, ["G", "G", "G", None], rule)["G"].to_list()
        for rule in ("highest_mean", "most_variable", "average")
    }
    assert results == {"highest_mean": [9, 9.2], "most_variable": [1, 7], "average": [5, 8.1]}


def test_an_unknown_clinical_spelling_is_an_error_that_names_the_place():
    table = pd.DataFrame({"ER": ["P", "neg", "NA", "weak"]}, list("abcd"))
    assert harmonise(table[:3], er="ER")["er"].fillna("").to_list() == ["positive", "negative", ""]
    with pytest.raises(InputError, match="'ER', sample d: cannot read 'weak'"):
        harmonise(table, er="ER")


def test_simulated_data_fill_every_role_and_need_no_file(empty_cache):
    assert set(SIMULATED.roles) == set(ROLES)
    for role in SIMULATED.roles:
        first, again, shuffled = (
            SIMULATED.cohort(role),
            SIMULATED.cohort(role),
            SHUFFLED.cohort(role),
        )
        assert first.expression.equals(again.expression)
        assert first.expression.equals(shuffled.expression)
        assert sorted(first.clinical["time"]) == sorted(shuffled.clinical["time"])
        assert not first.clinical["time"].equals(shuffled.clinical["time"])
    assert not empty_cache.exists()


def test_every_role_names_a_copy_that_its_entry_has():
    for data in ("compact", "original"):
        named = [load for load in data_set(data).roles.values() if hasattr(load, "name")]
        assert len(named) > 12
        assert all(getattr(ENTRIES[load.name], data) for load in named)


def test_settings_reach_a_cohort_asked_for_by_its_role_or_are_refused(real_files):
    with pytest.raises(InputError, match="GSE31210 is in days"):
        load_cohort("lung", "compact", time_unit="months")
    with pytest.raises(InputError, match="for the catalogue's cohorts"):
        load_cohort("lung", "simulated", time_unit="months")
