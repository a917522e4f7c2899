"""Cohorts whose columns are probes, as the recurrence paper has them, and its eligibility rule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.expression.genes import collapse
from prognosig.expression.normalise import standardised

RESECTABLE = ("I", "IA", "IB", "II", "IIA", "IIB", "IIIA")


def with_gene_names(probes: pd.DataFrame, genes: Sequence[str | None]) -> pd.DataFrame:
    """The paper selects among probes, so we keep them all, each named `SYMBOL probe`."""
    return probes.set_axis(
        [" ".join(filter(None, names)) for names in zip(genes, probes.columns, strict=True)], axis=1
    )


def genes_of(probes: Iterable[str]) -> list[str]:
    """Lung columns are named `SYMBOL probe`, or by the probe alone where it has no gene.

    Parameters
    ----------
    probes : iterable of str
        Column names.

    Returns
    -------
    list of str
        Each column's gene, or its probe if it has none.

    Examples
    --------
    >>> from prognosig.cohorts import genes_of
    >>> genes_of(["BRCA1 204531_s_at", "AFFX-1_at"])
    ['BRCA1', 'AFFX-1_at']
    """
    return [probe.split()[0] for probe in probes]


def on_shared_features(cohorts: Sequence[Cohort]) -> list[Cohort]:
    """Standardised within each cohort, on the shared probes or, across platforms, genes.

    Parameters
    ----------
    cohorts : sequence of Cohort
        With columns named `SYMBOL probe`.

    Returns
    -------
    list of Cohort
        The same patients, with z-scores of the same columns.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import on_shared_features
    >>> cohorts = [load_cohort(role, "simulated") for role in ("lung", "lung_transfer_a")]
    >>> [one.scale for one in on_shared_features(cohorts)]
    ['z-score', 'z-score']
    """
    matrices = [cohort.expression for cohort in cohorts]
    if not all(matrix.columns.equals(matrices[0].columns) for matrix in matrices):
        matrices = [collapse(matrix, genes_of(matrix.columns)) for matrix in matrices]
    scaled = [standardised(matrix, matrix).dropna(axis=1) for matrix in matrices]
    shared = reduce(pd.Index.intersection, (matrix.columns for matrix in scaled))
    return [
        replace(cohort, expression=matrix[shared], scale="z-score")
        for cohort, matrix in zip(cohorts, scaled, strict=True)
    ]


def eligible(cohort: Cohort, min_follow_up: float) -> Cohort:
    """Stage I to IIIA, and either recurrent or seen free of it for `min_follow_up` years.

    Parameters
    ----------
    cohort : Cohort
        Lung cancers, with `stage`, `relapse`, `relapse_time`, `time` and `event`.
    min_follow_up : float
        In years.

    Returns
    -------
    Cohort
        Those patients, with recurrence as their outcome.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import eligible
    >>> eligible(load_cohort("lung", "simulated"), 4).flow[-1]
    ('recurrent, or followed for 4 years', 209)
    """
    cohort = cohort.known("relapse", "time", "event").with_outcome("relapse")
    cohort = cohort.where(cohort.clinical["stage"].isin(RESECTABLE), "stage I to IIIA")
    settled = (cohort.clinical["relapse"] == 1) | (cohort.clinical["relapse_time"] >= min_follow_up)
    return cohort.where(settled, f"recurrent, or followed for {min_follow_up:g} years")
