"""The one rule for "the same patient", on planted pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognosig import Cohort, load_cohort
from prognosig.analyses import training_and_validation
from prognosig.cohorts import pool, shared_patients


@pytest.fixture(scope="module")
def first():
    cohort = load_cohort("gse20271", "simulated")
    return replace(cohort, clinical=cohort.clinical.assign(sex="female")).with_outcome("response")


def second(first, number=False, expression=None, clinical=False, **fields):
    """Strangers, but for the first patient, who takes what is named from the other cohort's."""
    other = load_cohort("gse32646", "simulated")
    x, table = other.expression.copy(), other.clinical.assign(sex="female")
    own_number = table["patient"].iloc[0]
    if clinical:
        table.iloc[0] = first.clinical.iloc[0]
    if expression is not None:
        noise = np.random.default_rng(0).normal(0, expression, x.shape[1])
        batch = x.mean() - first.expression.mean() if expression else 0
        x.iloc[0] = first.expression.iloc[0] + batch + noise
    fields["patient"] = first.clinical["patient"].iloc[0].lower() if number else own_number
    table.loc[table.index[0], list(fields)] = list(fields.values())
    return Cohort("second", x, table).with_outcome("response")


@pytest.mark.parametrize(
    ("planted", "confirmed"),
    [
        ({"number": True}, False),
        ({"expression": 0.1}, False),
        ({"expression": 0.1, "clinical": True, "sex": "male"}, False),
        ({"expression": 0.0, "clinical": True, "sex": "male"}, False),
        ({"expression": 0.1, "clinical": True}, True),
        ({"expression": 0.1, "number": True}, True),
        ({"number": True, "clinical": True, "grade": 9}, True),
    ],
)
def test_pooling_and_validation_draw_the_line_in_the_same_place(first, planted, confirmed):
    other = second(first, **planted)
    pairs = shared_patients(first, other)
    assert pairs[["a", "b", "confirmed"]].to_numpy().tolist() == [
        [first.patients[0], other.patients[0], confirmed]
    ]
    split = training_and_validation(first, other, same_id_is_same_patient=False)
    assert len(split.validation) == len(pool([other], first)) == len(other) - confirmed


def test_a_copy_under_new_ids_is_found_with_no_clinical_table(first):
    x = first.expression
    copy = x.set_axis(range(len(x)))
    pairs = shared_patients(Cohort("a", x, x[[]]), Cohort("b", copy, copy[[]]))
    assert pairs["confirmed"].sum() == len(x)


def test_ids_that_two_files_reuse_are_confirmed_only_on_request(first):
    other = load_cohort("gse32646", "simulated")
    a, b = (
        Cohort(
            "", *(t.reset_index(drop=True) for t in (one.expression, one.clinical[["age", "er"]]))
        )
        for one in (first, other)
    )
    assert shared_patients(a, b)["confirmed"].sum() <= 3  # strangers do agree now and then
    assert shared_patients(a, b, same_id_is_same_patient=True)["confirmed"].sum() == len(b)


def test_punctuation_is_ignored_in_ids_except_between_digits():
    a, b = (pd.DataFrame(index=ids) for ids in (["PERU12-14", "1-11"], ["peru 12_14", "11-1"]))
    assert shared_patients(Cohort("a", a, a), Cohort("b", b, b))["b"].to_list() == ["peru 12_14"]


def test_a_repeated_row_counts_only_where_rows_are_distinctive(first):
    table = first.clinical.iloc[[*range(len(first)), 3]].reset_index(drop=True)
    for columns, expected in ((["age", "time", "er"], [[3, len(first)]]), (["er", "grade"], [])):
        pairs = shared_patients(Cohort("", table[[]], table[columns]))
        assert pairs.query("confirmed")[["a", "b"]].to_numpy().tolist() == expected


@pytest.mark.parametrize("noise", [0, 0.2])
def test_two_files_codings_batches_and_rounding_do_not_hide_a_repeat(first, rng, noise):
    known = first.clinical[["age", "er", "response", "time"]].assign(batch="a")
    recoded = known.assign(
        er=known["er"].str[0].str.upper(),
        response=np.where(known["response"], "pCR", "RD"),
        time=known["time"].round(2),
        batch="b",
    )
    x = (first.expression + rng.normal(0, noise, first.expression.shape)).round(4)
    tables = (
        one.reset_index(drop=True) for one in (x, recoded if noise else recoded[["response"]])
    )
    pairs = shared_patients(Cohort("a", first.expression, known), Cohort("b", *tables))
    assert pairs["confirmed"].sum() == len(first)


def test_sample_ids_count_beside_patient_numbers_and_a_placeholder_is_no_number(first):
    table = first.clinical[["patient"]]
    pairs = shared_patients(Cohort("a", table[[]], table), Cohort("b", table[[]], table[[]]), True)
    assert pairs["confirmed"].sum() == len(first)
    assert shared_patients(Cohort("a", table[[]], table.assign(patient="Unknown"))).empty
