"""Resected lung cancers. Columns are probes, since the recurrence paper selects among those."""

from functools import partial

import numpy as np
import pandas as pd

from prognosig.catalogue.entry import Copy, Entry
from prognosig.catalogue.fields import Fields
from prognosig.catalogue.geo_series import geo_fields
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.lung import with_gene_names
from prognosig.errors import InputError
from prognosig.expression.annotation import u133_plus_2_probes
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.scale import to_log2
from prognosig.io.cache import cached
from prognosig.io.columns import column_of
from prognosig.io.formats import r_matrix, r_objects, text_table

DISEASE_FREE = "recurrence or death"
FLAGGED = "exclude for prognosis analysis due to incomplete resection or adjuvant therapy"
# Chosen by others for their link with lung-cancer survival, they would flatter any classifier.
OUTCOME_CHOSEN_PROBES = """
201243_s_at 202490_at 202707_at 202814_s_at 203001_s_at 203147_s_at 204179_at 204584_at
205386_s_at 206426_at 208399_s_at 210016_at 218881_s_at 219171_s_at 221591_s_at
"""
# Stage group by pT and pN, without metastasis (TNM, 6th edition; T2 is not subdivided).
TNM_STAGES = {
    **{"T1N0": "IA", "T2N0": "IB", "T1N1": "IIA", "T2N1": "IIB", "T3N0": "IIB"},
    **dict.fromkeys(["T3N1", "T1N2", "T2N2", "T3N2"], "IIIA"),
    **dict.fromkeys(["T4N0", "T4N1", "T4N2", "T1N3", "T2N3", "T3N3", "T4N3"], "IIIB"),
}


def _tnm_stage(samples: pd.DataFrame) -> pd.Series:
    tumour, nodes, spread = (column_of(samples, f"p{part} stage") for part in "tnm")
    return (tumour + nodes).map(TNM_STAGES).mask(spread == "M1", "IV")


@cached
def _read(source: str) -> Cohort:
    """The rows have no IDs. They are GEO's samples but the last, the dead before the living."""
    samples, probes = (
        geo_fields(f"{source}_samples"),
        text_table(f"{source}_expression").astype(float),
    )
    status = column_of(samples, "death", "status").iloc[:-1].str.lower()
    is_alive = (status[status.isin(["dead", "alive"])] == "alive").sort_values(kind="stable")
    if not np.array_equal(is_alive, probes.pop("survival")):
        raise InputError("its rows do not follow GEO's vital status, so they cannot be named.")
    probes = probes.set_axis(is_alive.index).drop(columns=OUTCOME_CHOSEN_PROBES.split())
    probes, conversion = to_log2(probes)
    symbols = hgnc_resolver().resolve(u133_plus_2_probes().reindex(probes.columns))
    notes = (conversion,) * bool(conversion)
    return Cohort.join(
        "", with_gene_names(probes, symbols), samples, features="probes", notes=notes
    )


@cached
def _beer() -> Cohort:
    """There is no table of genes for its probes."""
    probes = r_matrix(r_objects("beer_expression")["beer.exprs"]).T
    samples = r_objects("beer_samples")["michigan"].phenoData.data[["Age", "SEX", "stage"]]
    samples = r_objects("beer_survival")["beer.survival"].join(samples).rename(index=str)
    return Cohort.join("", probes, samples.astype(object), features="probes")


def _few_probes(source: str) -> Copy:
    return Copy(partial(_read, source), gene_caveat="from published prognostic signatures")


LUNG = partial(Entry, endpoint=DISEASE_FREE, keep_probes=True)
ENTRIES = [
    # Unverified altogether.
    LUNG(
        "GSE90623",
        Fields(
            {
                "relapse": "recurrence|recurrence status|relapse|recurrent|outcome",
                "relapse_time": "dfs|dfs months|dfs time|disease free survival|"
                "disease free survival months|time to recurrence|rfs months",
                "stage": "stage|tumor stage|pathological stage|tnm stage",
                "age": "age|age (years)|age at surgery",
                "sex": "sex|gender",
            },
            {"died": "death|vital status|os status"}
            | {"follow_up": "follow up|follow up months|os months"},
        ),
        original=Copy(samples=211, deposited_as="log2"),  # RMA, by the paper's Methods
    ),
    LUNG(
        "GSE31210",
        Fields(
            {"relapse": "relapse", "relapse_time": "days before relapse/censor"}
            | {"died": "death", "follow_up": "days before death/censor"}
            | {"age": "age (years)", "sex": "gender", "stage": "pathological stage"},
            time_unit="days",
        ),
        _few_probes("gse31210"),
        Copy(samples=246),
        keep={"tumours": ("tissue", "primary lung tumor"), "not flagged by GEO": (FLAGGED, "none")},
    ),
    LUNG(
        "GSE50081",
        Fields(
            {"relapse": "recurrence", "relapse_time": "disease-free survival time"}
            | {"died": "status", "follow_up": "survival time"}
            | {"age": "age", "sex": "Sex", "stage": "Stage"},
            time_unit="years",
        ),
        _few_probes("gse50081"),
        Copy(samples=181),
        keep={"adenocarcinoma": ("histology", "adenocarcinoma")},
    ),
    LUNG(
        "GSE30219",
        Fields(
            {
                "relapse": "relapse (event=1; no event=0)",
                "relapse_time": "disease free survival in months",
            }
            | {"died": "status", "follow_up": "follow-up time (months)"}
            | {"age": "age at surgery", "sex": "gender", "stage": _tnm_stage},
            time_unit="months",
        ),
        _few_probes("gse30219"),
        Copy(samples=307),
        keep={"adenocarcinoma": ("histology", "ADC")},
    ),
    Entry(
        "Beer",
        Fields(
            {"time": "os", "event": "status", "age": "Age", "sex": "SEX", "stage": "stage"},
            time_unit="months",
        ),
        Copy(_beer, 86, caveats=("not in the papers",)),
        endpoint="death",
    ),
]
