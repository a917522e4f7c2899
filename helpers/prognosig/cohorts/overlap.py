"""The one rule for "the same patient", from IDs, expression and clinical fields."""

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.samples import TCGA, patient_of
from prognosig.cohorts.vocabulary import UNKNOWN, comparable, plain
from prognosig.expression.duplicates import can_compare, find_duplicates
from prognosig.io.columns import spelling
from prognosig.io.tables import ID_COLUMNS, PATIENT_COLUMNS

AGE_SLACK = 1.5  # years: studies round differently
# Agreement is evidence only if fewer strangers than this would agree as well.
BY_CHANCE = 0.02
ROUNDING = 0.02  # of a typical spread: no second measurement comes this close


def shared_patients(
    first: Cohort, second: Cohort | None = None, same_id_is_same_patient: bool = False
) -> pd.DataFrame:
    """Pairs of samples that may be one patient, with the evidence for each.

    A pair is confirmed when two of three agree: the patient number, the expression and the
    clinical fields. One kind alone only flags it, since numbers are reused and arrays get
    mislabelled. Two things need no second witness: a row of identical values, unless sex or age
    rules one patient out; and a number that is repeated within one cohort.

    Parameters
    ----------
    first, second : Cohort
        With one cohort, pairs are sought within it. A patient's number is a clinical field
        such as `patient` or `MRN`, or else the sample ID.
    same_id_is_same_patient : bool, default False
        Both cohorts follow one numbering, so that a shared number confirms a pair.

    Returns
    -------
    DataFrame
        The samples `a` and `b`; `same_number`, `identical`, `correlation` and `same_clinical`; and
        whether the pair is `confirmed`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import shared_patients
    >>> a, b = (load_cohort(role, "simulated") for role in ("hatzis_discovery", "gse20194"))
    >>> print(shared_patients(a, b)["confirmed"].sum())
    80
    """
    within, other = second is None, first if second is None else second
    ids = [one.patients.to_series() for one in (first, other)]
    numbers = [_patient_numbers(one.clinical) for one in (first, other)]
    equal = [_equal(_key(a, within), _key(b, within), within) for a, b in (numbers, ids)]
    pairs = pd.concat(equal).drop_duplicates().assign(same_number=True)
    pairs = pairs.merge(_identical(first, other, within).assign(identical=True), how="outer")
    if can_compare(first.expression, other.expression):
        alike = find_duplicates(first.expression, None if within else other.expression)
        pairs = pairs.merge(alike[["a", "b", "correlation"]], how="outer")
    pairs = pairs.reindex(columns=["a", "b", "same_number", "identical", "correlation"])
    pairs = pairs.assign(**pairs[["same_number", "identical"]].notna())
    pairs["identical"] |= _same_but_for_rounding(first.expression, other.expression, pairs)
    agree, contradict = _compare_clinical(first.clinical, other.clinical, pairs)
    measured_alike = pairs["correlation"].notna() | pairs["identical"]
    confirmed = (
        (pairs["same_number"].astype(int) + measured_alike + agree >= 2)
        | (pairs["identical"] & ~contradict)
        | (pairs["same_number"] & (within or same_id_is_same_patient))
    )
    return pairs.assign(same_clinical=agree, confirmed=confirmed)


def _patient_numbers(clinical: pd.DataFrame) -> pd.Series:
    named = (clinical[x] for known in PATIENT_COLUMNS for x in clinical if spelling(x) == known)
    return next(named, clinical.index.to_series())


def _key(numbers: pd.Series, exact: bool) -> pd.Series:
    """Between studies, PERU12-14 is peru12_14."""
    numbers = numbers.dropna().astype(str)
    numbers = numbers[~numbers.map(plain).isin(UNKNOWN)]
    return numbers.map(lambda x: x if exact and not TCGA.fullmatch(x) else patient_of(x))


def _equal(a: pd.Series, b: pd.Series, within: bool) -> pd.DataFrame:
    """Each sample of `b` beside the first of `a` that has its key."""
    a = a.drop_duplicates()
    b = b[b.isin(a)]
    pairs = pd.DataFrame({"a": a.index[pd.Index(a).get_indexer(b)], "b": b.index})
    return pairs[pairs["a"] != pairs["b"]] if within else pairs


def _identical(first: Cohort, second: Cohort, within: bool) -> pd.DataFrame:
    """Rows of expression, or without it of clinical values, that are equal throughout."""
    tables = [one.expression if first.expression.size else one.clinical for one in (first, second)]
    shared = tables[0].columns.intersection(tables[1].columns)
    shared = shared[:: len(shared) // 200 + 1]
    a, b = (
        pd.util.hash_pandas_object(table[shared].assign(**{" ": 0}), index=False)
        for table in tables
    )
    # Where a few coarse columns make many patients alike, being alike proves nothing.
    coarse = a.duplicated().mean() > BY_CHANCE and (len(shared) < 10 or not first.expression.size)
    return _equal(a, b[:0] if coarse or shared.empty else b, within)


def _same_but_for_rounding(a: pd.DataFrame, b: pd.DataFrame, pairs: pd.DataFrame) -> np.ndarray:
    genes = a.columns.intersection(b.columns)
    genes = genes[:: len(genes) // 200 + 1]
    if len(genes) < 10:
        return np.zeros(len(pairs), bool)
    gaps = (a[genes].loc[pairs["a"]] - b[genes].loc[pairs["b"]].to_numpy()).abs().max(axis=1)
    return gaps.to_numpy() < ROUNDING * a[genes].std().median()


def _compare_clinical(
    a: pd.DataFrame, b: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Do each pair's fields agree as strangers' would not? Do they rule out one patient?"""
    chance, (known, differing) = np.ones(len(pairs)), np.zeros((2, len(pairs)))
    contradict = np.zeros(len(pairs), bool)
    columns = {spelling(name): column for name, column in b.items()}
    for name, ours in a.items():
        field = spelling(name)
        if field not in columns or field in ID_COLUMNS:
            continue
        theirs, is_age = columns[field], field in ("age", "ageyears", "ageatdiagnosis")
        both = ours.loc[pairs["a"]].notna().to_numpy() & theirs.loc[pairs["b"]].notna().to_numpy()
        if {ours.dtype.kind, theirs.dtype.kind} <= set("iuf"):
            value, others = ours.loc[pairs["a"]].to_numpy(float), np.sort(theirs.dropna())
            gap = np.abs(value - theirs.loc[pairs["b"]].to_numpy(float)) + 1e-9
            same = gap <= (AGE_SLACK if is_age else ROUNDING * theirs.std()) + 1e-6
            as_alike = others.searchsorted(value + gap) - others.searchsorted(value - gap)
        else:
            ours, theirs = (x.astype(object).map(comparable, "ignore") for x in (ours, theirs))
            same = ours.loc[pairs["a"]].to_numpy() == theirs.loc[pairs["b"]].to_numpy()
            as_alike = ours.loc[pairs["a"]].map(theirs.value_counts()).to_numpy(float)
        contradict |= both & ~same & (is_age or field in ("sex", "gender"))
        # A field on which no pair agrees, such as a batch, describes the file and not the patient.
        if same.any() or ours.isin(theirs.dropna()).any():
            chance *= np.where(both & same, as_alike / max(theirs.count(), 1), 1)
            known, differing = known + both, differing + (both & ~same)
    # Studies do correct a field now and then.
    return (chance < BY_CHANCE) & (differing <= known / 4) & ~contradict, contradict
