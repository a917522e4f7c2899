"""Which lung samples count: each series' tumours, and the recurrence paper's eligibility rule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import pandas as pd

from prognosig.cohorts import fields
from prognosig.cohorts.cohort import Cohort
from prognosig.expression.genes import collapse
from prognosig.expression.normalise import scale_genes

DISEASE_FREE = "recurrence or death"
RESECTABLE = ("I", "IA", "IB", "II", "IIA", "IIB", "IIIA")
FLAGGED = "exclude for prognosis analysis due to incomplete resection or adjuvant therapy"


@dataclass(frozen=True)
class LungSeries:
    clinical: Callable[[pd.DataFrame], pd.DataFrame]
    keep: dict[str, tuple[str, str]]  # by reason: a field of GEO's, and the value to keep
    vital_status: str = "status"
    logged: bool = True


LUNG_SERIES = {
    "GSE31210": LungSeries(
        fields.gse31210,
        {"tumours": ("tissue", "primary lung tumor"), "not flagged by GEO": (FLAGGED, "none")},
        vital_status="death",
        logged=False,
    ),
    "GSE50081": LungSeries(fields.gse50081, {"adenocarcinoma": ("histology", "adenocarcinoma")}),
    "GSE30219": LungSeries(fields.gse30219, {"adenocarcinoma": ("histology", "ADC")}),
}


def adenocarcinomas(cohort: Cohort) -> Cohort:
    """From a series whose clinical table is still GEO's own."""
    series = LUNG_SERIES[cohort.name]
    for reason, (field, value) in series.keep.items():
        cohort = cohort.where(cohort.clinical[field] == value, reason)
    return replace(cohort, clinical=series.clinical(cohort.clinical))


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
