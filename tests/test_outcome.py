"""One reading of labels, and of who is who, for files, statistics and estimators alike."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import CorrelationKNN, InputError, Outcome, load_cohort, patient_concordance
from prognosig.cohorts import stack
from prognosig.stats import auc


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["pCR", "RD"], ""),
        (["PCR ", "rd"], "pCR"),
        (["yes", "No"], ""),
        (["TRUE", "FALSE"], "pCR"),
        ([1.0, 0.0], ""),
        (["1:Recurred", "0:Not Recurred"], ""),
        (["RD", "pCR"], "RD"),
        (["good", "poor"], "Good"),
        (["0:Dead", "1:Alive"], "Dead"),
        (["CR", "PD"], ""),
        (["1:DECEASED", "0:LIVING"], "dead"),
        ([2.0, 1.0], "2"),
    ],
)
def test_outcome_spellings(labels, positive):
    table = pd.DataFrame({"y": pd.Series([*labels, None], dtype=object)})
    outcome = Outcome.read(table, "y", positive=positive)
    assert (outcome.event.to_list(), outcome.label) == ([True, False], labels[0])
    assert outcome.left_out.to_dict() == {2: "no y"}


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([1.0, 2.0], ""),
        (["good", "poor"], ""),
        (["pCR", "RD", "near pCR"], ""),
        (["dead", "relapsed", "alive"], ""),
        (["pCR", "RD"], "Relapse"),
        (["Deceased", "Living"], "Responder"),
        ([0, 1], "Alive"),
    ],
)
def test_an_outcome_that_could_be_misread_is_refused(labels, positive):
    with pytest.raises(InputError, match=r"Column 'outcome'.*name the event with `positive`"):
        Outcome.of(pd.Series(labels, name="outcome"), positive=positive)


def test_it_knows_its_event_its_unit_and_whom_it_left_out():
    table = pd.DataFrame(
        {"Status": ["Living", "Deceased", "NA", "Living"], "OS months": ["3", "9.5", "1", None]},
        list("abcd"),
    )
    outcome = Outcome.read(table, "status", "os_months", unit="months")
    assert (outcome.label, outcome.unit) == ("Deceased", "months")
    assert outcome.time.to_dict() == {"a": 3, "b": 9.5}
    assert outcome.left_out.to_dict() == {"c": "no status", "d": "no OS months, without it"}
    assert "1 of 2 had the event, 'Deceased'; time in months; 1 left out" in repr(outcome)


def test_it_follows_its_cohort_through_subsets_splits_and_stacks():
    cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    joined = stack(cohort.with_er("positive").split(0.3, 0)[::-1], "both")
    assert joined.outcome.unit == "years"
    assert joined.outcome.time.equals(joined.clinical["time"])
    assert joined.outcome.event.equals(joined.clinical["event"] == 1)
    with pytest.raises(InputError, match="differ in kind"):
        stack([cohort, load_cohort("gse20271", "simulated").with_outcome("response")], "both")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("named", [False, True])
def test_pandas_inputs_are_matched_by_index_and_never_by_position(seed, named):
    cohort = load_cohort("lung_transfer_b", "simulated")
    X, known = (
        one if named else one.reset_index(drop=True) for one in (cohort.expression, cohort.clinical)
    )
    y, gene, moved = known["relapse"], X.iloc[:, 0], X.sample(frac=1, random_state=seed)
    assert auc(y, moved.iloc[:, 0]) == auc(y, gene)
    pairs = patient_concordance(known["time"], y[moved.index], moved.iloc[:, 0])
    assert pairs.equals(patient_concordance(known["time"], y, gene))
    scores = [CorrelationKNN(20).fit(one, y).decision_function(X) for one in (X, moved)]
    assert_allclose(*scores)


def test_inputs_that_list_other_patients_are_refused():
    y = pd.Series(np.arange(20) % 2)
    with pytest.raises(InputError, match="different patients"):
        auc(y, y.set_axis(range(5, 25)))
    with pytest.raises(InputError, match="inconsistent numbers"):
        auc(y, y[1:])


@pytest.mark.parametrize(
    ("labels", "positive", "events"),
    [
        (["dead", "relapsed", "alive", "Deceased"], "dead", [1, 0, 0, 1]),
        (["CR", "PR", "SD", "PD"], ["CR", "PR"], [1, 1, 0, 0]),
    ],
)
def test_of_several_values_only_the_named_ones_are_the_event(labels, positive, events):
    assert list(Outcome.of(labels, positive=positive)) == events


def test_outcomes_with_opposite_events_are_never_joined():
    good, poor = (Outcome.of(["good", "poor"], positive=label) for label in ("good", "poor"))
    with pytest.raises(InputError, match="differ in kind, event"):
        Outcome.joined([good, poor])
    with pytest.raises(InputError, match=r"Outcome\.of"):
        Outcome(pd.Series([0, 1]))
