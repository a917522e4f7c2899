"""Breast cancers with long follow-up. METABRIC is divided as the applicability authors had it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from prognosig.catalogue.entry import SUBSET, Copy, Entry, without_expression
from prognosig.catalogue.fields import Fields, millimetres
from prognosig.catalogue.geo_series import (
    on_u133a,
    probes_to_genes,
    table_of_probes,
    version_notes,
    version_of,
)
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.vocabulary import PER_YEAR, number
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.io import cbioportal, geo
from prognosig.io.cache import cached
from prognosig.io.formats import r_matrix, r_objects, text_table
from prognosig.io.tables import read_table

METABRIC_ARRAYS, PARTS = 1980, ("discovery", "validation")


def _metabric(part: str, relapses: pd.DataFrame | None = None) -> Cohort:
    """The authors' own table and Oncotype DX scores, beside cBioPortal's relapses."""
    if relapses is None:
        relapses = text_table("metabric_relapse", index_col="PATIENT_ID")
    own = text_table(f"metabric_{part}_samples").dropna(subset="METABRIC_ID")
    own = own.set_index("METABRIC_ID").rename_axis(None)
    status, supplied = own["last_follow_up_status"], text_table("metabric_oncotype_dx")["score"]
    samples = own.join(relapses[["INTCLUST", "RFS_MONTHS", "RFS_STATUS"]]).assign(
        # In the discovery table, stage 0 stands for unknown.
        known_stage=own["stage"].mask((own["stage"] == "0") & (part == "discovery")),
        node=number(own["lymph_nodes_positive"]).clip(upper=1),
        years=number(own["T"]) / PER_YEAR["days"],
        died_of_it=(status == "d-d.s.").where(status.notna()),
        **{given: own["Treatment"].str.contains(given) for given in ("CT", "RT", "HT")},
    )
    scores = supplied.astype(float).set_axis(supplied.index.str.replace(".", "-"))
    return replace(without_expression(samples), scores=scores[own.index].to_frame("oncotype_dx"))


@cached
def _metabric_200() -> Cohort:
    carrier, whole = r_objects("metabric_200_expression")["stni"], _metabric("discovery")
    entrez = carrier.rowAnnotation.set_index("PROBEID")["ENTREZ"]
    genes = probes_to_genes(r_matrix(carrier.gexp).T, entrez)
    return Cohort.join("", genes, whole.clinical, scores=whole.scores)


@cached
def _metabric_halves(path: Path, sha256: str) -> dict[str, Cohort]:
    expression, genes, patients = cbioportal.read_study(path)
    expression = collapse(expression, hgnc_resolver().resolve_rows(genes.iloc[:, ::-1]))
    notes = version_notes(cbioportal.METABRIC, sha256)
    if len(expression) != METABRIC_ARRAYS:
        notes += (f"the archive has {len(expression):,} arrays, where it had {METABRIC_ARRAYS:,}",)
    join = partial(Cohort.join, "", expression, notes=notes, files={str(path): sha256})
    halves = {part: _metabric(part, patients) for part in PARTS}
    return {part: join(half.clinical, scores=half.scores) for part, half in halves.items()}


def _metabric_profiled(part: str) -> Cohort:
    return _metabric_halves(*version_of(cbioportal.METABRIC))[part]


@cached
def _nki() -> Cohort:
    objects = r_objects("nki")
    entrez = objects["annot.nkis"].set_index("probe")["EntrezGene.ID"]
    genes = probes_to_genes(r_matrix(objects["data.nkis"]), entrez)
    return Cohort.join("", genes, objects["demo.nkis"].rename(index=str))


@cached
def _scanb() -> Cohort:
    genes = hgnc_resolver().to_genes(r_matrix(r_objects("scanb_expression")["exprBC"]).T)
    samples = r_objects("scanb_samples")["samplesBC"].astype(object).set_index("title")
    return Cohort.join("", genes, samples.rename(index=str).rename_axis(None))


@cached
def _gse3143() -> Cohort:
    """The two tables match row for row."""
    genes = r_matrix(r_objects("gse3143_expression")["gse3143"]).rename(
        columns=lambda name: name[3:]
    )
    samples = r_objects("gse3143_samples")["gse3143pheno"].astype(object).set_index("TTBNO")
    samples = samples.rename(index=str).rename_axis(None)
    return Cohort("", hgnc_resolver().to_genes(genes).set_axis(samples.index), samples)


def _ur_rehman() -> Cohort:
    table = geo.supplement("GSE47561", "GSE47561_sample_characteristics.txt.gz")
    matrix = geo.supplement("GSE47561", "GSE47561_log2_RMA_renormalized_data.txt.gz")
    with table.reading() as file:
        samples = read_table(file)
    return on_u133a("GSE47561", matrix, table_of_probes, samples, version_of(table))


METABRIC_FIELDS = Fields(
    {"age": "age_at_diagnosis", "er": "ER.Expr", "pr": "PR.Expr", "her2": "Her2.Expr"}
    | {"stage": "known_stage", "listed_stage": "stage", "grade": "grade", "size": "size"}
    | {"node": "node", "pam50": "Pam50Subtype", "tp53": "P53_mutation_status"}
    | {"chemotherapy": "CT", "radiotherapy": "RT", "hormone_therapy": "HT"}
    | {"integrative_cluster": "INTCLUST", "time": "years", "event": "died_of_it"}
    | {"relapse": "RFS_STATUS", "relapse_time": lambda own: number(own["RFS_MONTHS"]) / 12},
    time_unit="years",
)
METABRIC = partial(Entry, fields=METABRIC_FIELDS, endpoint="death from disease")
TABLES = {part: Copy(partial(_metabric, part)) for part in PARTS}
ARRAYS = {
    part: Copy(partial(_metabric_profiled, part), caveats=("cBioPortal's copy of the arrays",))
    for part in PARTS
}
ENTRIES = [
    *(METABRIC(f"METABRIC_{part}", compact=copy, original=copy) for part, copy in TABLES.items()),
    *(METABRIC(f"METABRIC_{part}_profiled", original=copy) for part, copy in ARRAYS.items()),
    METABRIC(
        "METABRIC_200",
        compact=Copy(_metabric_200, caveats=("part of the discovery cohort",), gene_caveat=SUBSET),
    ),
    Entry(
        "NKI",
        Fields(
            {"age": "age", "er": "er", "grade": "grade", "node": "node"}
            | {"size": millimetres("size"), "time": "t.rfs", "event": "e.rfs"},
            time_unit="days",
        ),
        Copy(_nki, scale="log ratio", caveats=("stand-in for Ur-Rehman",), gene_caveat=SUBSET),
        endpoint="relapse",
    ),
    Entry(
        "GSE96058",
        Fields(
            {"age": "age_at_diagnosis", "er": "er_status", "pr": "pgr_status", "grade": "nhg"}
            | {"her2": "her2_status", "pam50": "pam50_subtype", "chemotherapy": "chemo_treated"}
            | {"time": "overall_survival_days", "event": "overall_survival_event"}
        ),
        Copy(_scanb, 400, caveats=("not in the papers",), gene_caveat="half of the genes"),
        endpoint="death",
    ),
    # Its ER level, from 0 to 3, agrees poorly with ESR1.
    Entry(
        "GSE3143",
        Fields(
            {"time": "Survival_Time(months)", "event": "Status(0=alive,1=dead)"}
            | {"er": lambda own: number(own["ERlev"]).clip(upper=1)},
            time_unit="months",
        ),
        Copy(_gse3143, 158, caveats=("not in the papers",)),
        endpoint="death",
    ),
    # Unverified, but for the authors' own names for the two outcome columns.
    Entry(
        "GSE47561",
        Fields(
            {
                "time": "RFS_time|relapse free survival time|t.rfs|time to relapse",
                "event": "relapse_free_survival|RFS_event|RFS status|e.rfs|relapse",
                "er": "ER|ER status|ER IHC",
                "node": "node|nodes|node status|nodal status|lymph node status|LN status|LN",
                "age": "age|age at diagnosis|age (years)",
                "size": millimetres("size|tumour size|tumor size|size (mm)|size (cm)"),
                "grade": "grade|tumour grade|tumor grade|histological grade",
            },
            needs_years=False,  # only concordance is computed in it
        ),
        original=Copy(_ur_rehman, 1570),
        endpoint="relapse",
    ),
]
