"""Patients who are in two cohorts, by their numbers, expression and clinical fields."""

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.expression.duplicates import can_compare, find_duplicates

STABLE_FIELDS = ["sex", "er", "pr", "response", "t_stage", "stage", "node", "grade"]
AGE_SLACK = 1.5  # years: studies round differently


def patient_numbers(cohort: Cohort) -> pd.Series:
    """Without case or punctuation, since PERU12-14 is PERU12_14. By default, the sample IDs."""
    numbers = cohort.clinical.get("patient", cohort.patients.to_series()).dropna()
    return numbers.astype(str).str.upper().str.replace(r"[\W_]", "", regex=True)


def shared_patients(first: Cohort, second: Cohort) -> pd.DataFrame:
    """Pairs `a`, `b` that may be one patient, with the evidence for each.

    A pair is `confirmed` when two of three agree: the patient number, the expression and the
    clinical fields. One kind alone only flags it: numbers are reused, and arrays get mislabelled.
    """
    a, b = (
        patient_numbers(one).rename("number").rename_axis(side).reset_index()
        for one, side in ((first, "a"), (second, "b"))
    )
    pairs = a.merge(b, on="number")[["a", "b"]].assign(same_number=True)
    if can_compare(first.expression, second.expression):
        pairs = pairs.merge(
            find_duplicates(first.expression, second.expression), how="outer", on=["a", "b"]
        )
    pairs = pairs.reindex(columns=["a", "b", "same_number", "correlation"])
    pairs["same_number"] = pairs["same_number"].notna()
    pairs["same_clinical"] = _clinical_agreement(
        first.clinical.loc[pairs["a"]], second.clinical.loc[pairs["b"]]
    )
    evidence = pairs[["same_number", "same_clinical"]].sum(axis=1) + pairs["correlation"].notna()
    return pairs.assign(confirmed=evidence >= 2)


def _clinical_agreement(a: pd.DataFrame, b: pd.DataFrame) -> np.ndarray:
    """The same age, at least three other fields alike, and at most one that differs."""
    a, b = (
        table.reindex(columns=["age", *STABLE_FIELDS]).reset_index(drop=True) for table in (a, b)
    )
    alike = (a[STABLE_FIELDS].astype(object) == b[STABLE_FIELDS].astype(object)).sum(axis=1)
    known = (a[STABLE_FIELDS].notna() & b[STABLE_FIELDS].notna()).sum(axis=1)
    return (
        ((a["age"] - b["age"]).abs() <= AGE_SLACK) & (alike >= 3) & (known - alike <= 1)
    ).to_numpy()
