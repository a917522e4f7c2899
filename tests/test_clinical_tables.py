"""Whose row is whose, and when their follow-up ended."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import BalancedForest, InputError, Outcome, read_cohort, score
from prognosig.analyses import training_and_validation
from prognosig.cohorts import read_clinical
from prognosig.io.formats import packaged_table
from prognosig.stats import compare_groups


@pytest.mark.parametrize(
    "name", ["censored", "cens", "OS_censor", "CNSR", "Alive", "Disease-free at 5y", "Survival_5yr"]
)
def test_a_flag_that_could_mean_either_is_asked_about(name):
    table = pd.DataFrame({name: [1, 0, 0]})
    with pytest.raises(InputError, match="positive=0"):
        Outcome.read(table, name)
    assert Outcome.read(table, name, positive=0).event.to_list() == [False, True, True]
    assert Outcome.read(table, name, positive="1").event.to_list() == [True, False, False]


@pytest.fixture
def tcga(rng):
    dead, days = np.arange(100) < 40, rng.integers(30, 3000, 100).astype(float)
    last = np.where(dead, np.where(np.arange(100) < 10, days - 20, np.nan), days)
    columns = {"days_to_death": np.where(dead, days, np.nan), "days_to_last_follow_up": last}
    return pd.DataFrame({"vital": np.where(dead, "Dead", "Alive"), **columns}), days


def test_a_lopsided_loss_stops_and_two_columns_mend_it(tcga):
    table, days = tcga
    with pytest.raises(InputError, match="30 of 40 patients with the event, and 0 of 60"):
        Outcome.read(table, "vital", "days_to_last_follow_up")
    kept = Outcome.read(table, "vital", "days_to_last_follow_up", allow_lopsided_loss=True)
    assert "30 left out, no days_to_last_follow_up, with the event" in str(kept)
    for names in (list(table)[1:], ",".join(list(table)[:0:-1])):
        assert_allclose(Outcome.read(table, "vital", names).time, days)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_times_from_dates(tcga, form):
    table, days = tcga
    start = pd.Series(pd.date_range("2001-01-01", periods=100, freq="17D"))
    table["surgery"] = start.dt.strftime(form)
    table["last seen"] = (start + pd.to_timedelta(days, "D")).dt.strftime(form)
    outcome = Outcome.read(table, "vital", ["surgery", "last seen"])
    assert_allclose(outcome.time, days)
    assert outcome.span(years=2) == 730.5


def test_dates_that_could_be_either_way_round_are_asked_about():
    table = pd.DataFrame({"dead": [1], "from": ["01/02/2020"], "to": ["01/03/2020"]})
    with pytest.raises(InputError, match="dates='dmy'"):
        Outcome.read(table, "dead", "from,to")
    days = [Outcome.read(table, "dead", "from,to", dates=way).time[0] for way in ("dmy", "mdy")]
    assert days == [29, 1]


def test_a_unit_is_named_or_stated_and_sets_the_horizon():
    table = pd.DataFrame({"dead": [1, 0, 1, 0], "time": [3.0, 36, 12, 30]})
    high = [True, True, False, False]
    with pytest.raises(InputError, match="unit of time is not known"):
        compare_groups(Outcome.read(table, "dead", "time"), high)
    assert compare_groups(Outcome.read(table, "dead", "time", unit="months"), high).horizon == 60
    with pytest.raises(InputError, match="in days, not months"):
        Outcome.read(table.rename(columns={"time": "days"}), "dead", "days", unit="months")


def test_only_those_who_left_early_without_the_event_are_unsettled(saved):
    text = "id,relapse,months\na,1,2\nb,0,2\nc,0,48\nd,1,70\n"
    cohort = read_clinical(saved(text)).with_outcome("relapse", "months")
    assert cohort.followed_for(48).patients.to_list() == ["a", "c", "d"]


def test_a_tcga_patients_row_goes_to_the_primary_tumour_alone(saved, expression):
    samples = ["TCGA.A1.0001.11A", "TCGA.A1.0001.06A", "TCGA.A1.0001.01A", "TCGA.A1.0002.11B"]
    clinical = saved("barcode,age\nTCGA-A1-0002,70\nTCGA-A1-0001,50\n", "clinical.csv")
    cohort = read_cohort(saved(expression[:4].set_axis(samples).T), clinical)
    assert cohort.clinical["age"].dropna().to_dict() == {"TCGA.A1.0001.01A": 50}
    assert "3 sample(s) are normal tissue or a patient's second tumour" in " ".join(cohort.notes)


def test_a_row_may_repeat_but_not_differ(saved):
    assert len(read_clinical(saved("id,age\na,50\nb,60\na,50\n"))) == 2
    with pytest.raises(InputError, match="line 4 repeats sample a"):
        read_clinical(saved("id,age\na,50\nb,60\na,51\n"))


def test_a_unique_first_column_is_the_id_whatever_its_name(saved, rng):
    table = pd.DataFrame({"dead": np.arange(60) % 2}, [f"H{i}" for i in range(60)])
    first, second = (
        read_clinical(
            saved(table.sample(frac=1, random_state=1), name, index_label="Fall-Nr")
        ).with_outcome("dead")
        for name in ("a.csv", "b.csv")
    )
    with pytest.raises(InputError, match="0 validation patients are left"):
        training_and_validation(first, second)


@pytest.mark.filterwarnings("ignore::prognosig.UnscoredWarning")
def test_er_as_registries_write_it(saved, expression):
    plain = ["positive", "negative"] * 18 + ["positive", "", "", ""]
    written = ["Positive", "NEG"] * 18 + ["Positve", "Equivocal", "[Not Available]", "Unknown"]
    results, genes = [], packaged_table("gene76").query("symbol != ''")["symbol"].unique()
    expression = expression.iloc[:, : len(genes)].set_axis(genes, axis=1)
    for er in (plain, written):
        clinical = saved(pd.DataFrame({"ER Status": er}, expression.index), "clinical.csv")
        cohort = read_cohort(saved(expression.T), clinical)
        results.append(score(cohort.expression, "gene76", cohort.clinical)["gene76"])
    assert results[0].count() == 37
    assert_allclose(*results)


def test_a_new_file_may_spell_a_level_its_own_way(rng):
    X = pd.DataFrame({"er": ["positive", "negative"] * 20, "age": rng.normal(60, 9, 40)})
    forest = BalancedForest(50, random_state=0).fit(X, X["er"] == "positive")
    assert_allclose(forest.predict_proba(X.assign(er=X["er"].str.title())), forest.predict_proba(X))
    with pytest.raises(InputError, match=">89"):
        forest.predict_proba(X[:1].assign(age=">89"))


def test_dates_that_a_spreadsheet_left_as_numbers(tcga):
    table, days = tcga
    start = 40000 + np.arange(100.0)
    assert_allclose(Outcome.read(table.assign(a=start, b=start + days), "vital", "a,b").time, days)
    assert Outcome.read(table.assign(a=20200131, b=20200301), "vital", "a,b").time[0] == 30
    with pytest.raises(InputError, match="calendar years"):
        Outcome.read(table.assign(a=2001, b=2009), "vital", "a,b")


def test_two_columns_that_both_match_numbered_samples_are_asked_about(saved, expression, rng):
    numbers = rng.permutation(40) + 1
    clinical = pd.DataFrame({"No": range(1, 41), "Lab": numbers, "age": numbers + 100})
    files = saved(expression.set_axis(range(1, 41)).T), saved(clinical, "c.csv", index=False)
    with pytest.raises(InputError, match="'No', 'Lab' each match"):
        read_cohort(*files)
    assert read_cohort(*files, sample_column="lab").clinical["age"].to_list() == [*range(101, 141)]


def test_two_biopsies_of_one_patient_are_never_on_both_sides(saved, rng):
    table = pd.DataFrame(
        {"Patient ID": np.arange(120) // 2 + 7000, "dead": np.arange(120) % 4 // 2}
    )
    path = saved(
        table.assign(ki67=rng.random(120)).rename(index="S{}".format), index_label="sample"
    )
    split = training_and_validation(read_clinical(path).with_outcome("dead"))
    sides = [set(one.clinical["Patient ID"]) for one in (split.training, split.validation)]
    assert len(sides[0]) + len(sides[1]) == len(sides[0] | sides[1]) == 60


def test_normal_tissue_has_no_outcome_even_with_a_row_of_its_own(saved):
    text = "sample,OS\nTCGA-A1-0001-01,1\nTCGA-A1-0001-11,1\nTCGA-A1-0002-01,0\n"
    assert "1 of 2 had" in str(read_clinical(saved(text)).with_outcome("OS").outcome)


def test_an_unknown_outcome_is_no_non_event_and_a_response_no_recurrence():
    table = pd.DataFrame({"best": ["CR", "SD", "PD", "Not evaluable"], "flag": [1, 0, 0, 99]})
    assert "1 of 3 had the event, 'CR'; no event is SD, PD" in str(
        Outcome.read(table, "best", positive="CR")
    )
    assert len(Outcome.read(table, "flag", positive=1)) == 3
    with pytest.raises(InputError, match="positive='PD'"):
        Outcome.read(table.iloc[[0, 2]], "best", adverse=True)


def test_a_validation_cohort_takes_the_training_cohorts_unit():
    outcome = Outcome.read(pd.DataFrame({"dead": [1], "months": [18]}), "dead", "months")
    assert outcome.in_unit("years").time.to_list() == [1.5]
