"""Which lung samples count: each series' tumours, and the recurrence paper's eligibility rule."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.expression.genes import collapse
from prognosig.expression.normalise import scale_genes
from prognosig.expression.vocabulary import column_of

DISEASE_FREE = "recurrence or death"
RESECTABLE = ("I", "IA", "IB", "II", "IIA", "IIB", "IIIA")
FLAGGED = "exclude for prognosis analysis due to incomplete resection or adjuvant therapy"


# For each series and reason: a field of GEO's, and the value to keep.
TUMOURS = {
    "GSE31210": {
        "tumours": ("tissue", "primary lung tumor"),
        "not flagged by GEO": (FLAGGED, "none"),
    },
    "GSE50081": {"adenocarcinoma": ("histology", "adenocarcinoma")},
    "GSE30219": {"adenocarcinoma": ("histology", "ADC")},
}


def adenocarcinomas(cohort: Cohort) -> Cohort:
    """From a series whose clinical table is still GEO's own."""
    for reason, (field, value) in TUMOURS.get(cohort.name, {}).items():
        cohort = cohort.where(column_of(cohort.clinical, field) == value, reason)
    return cohort


def with_gene_names(probes: pd.DataFrame, genes: Sequence[str | None]) -> pd.DataFrame:
    """The paper selects among probes, so we keep them all, each named `SYMBOL probe`."""
    return probes.set_axis(
        [" ".join(filter(None, names)) for names in zip(genes, probes.columns, strict=True)], axis=1
    )


def genes_of(probes: Iterable[str]) -> list[str]:
    """Lung columns are named `SYMBOL probe`, or by the probe alone where it has no gene."""
    return [probe.split()[0] for probe in probes]


def on_shared_features(cohorts: Sequence[Cohort]) -> list[Cohort]:
    """Standardised within each cohort, on the shared probes or, across platforms, genes."""
    matrices = [cohort.expression for cohort in cohorts]
    if not all(matrix.columns.equals(matrices[0].columns) for matrix in matrices):
        matrices = [collapse(matrix, genes_of(matrix.columns)) for matrix in matrices]
    standardised = [scale_genes(matrix, matrix, "z").dropna(axis=1) for matrix in matrices]
    shared = reduce(pd.Index.intersection, (matrix.columns for matrix in standardised))
    return [
        replace(cohort, expression=matrix[shared], scale="z-score")
        for cohort, matrix in zip(cohorts, standardised, strict=True)
    ]


def eligible(cohort: Cohort, min_follow_up: float) -> Cohort:
    """Stage I to IIIA, and either recurrent or seen free of it for `min_follow_up` years."""
    cohort = cohort.known("relapse", "time", "event")
    cohort = cohort.where(cohort.clinical["stage"].isin(RESECTABLE), "stage I to IIIA")
    settled = (cohort.clinical["relapse"] == 1) | (cohort.clinical["relapse_time"] >= min_follow_up)
    return cohort.where(settled, f"recurrent, or followed for {min_follow_up:g} years")
