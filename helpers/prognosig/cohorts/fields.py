"""What each study calls its clinical fields, and how they become our vocabulary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from prognosig.errors import MissingColumn, require_known
from prognosig.expression import vocabulary
from prognosig.expression.vocabulary import DAYS_PER_YEAR, column_of, harmonise, number

Finder = str | tuple[str, ...] | Callable[[pd.DataFrame], pd.Series]
PER_YEAR = {"days": DAYS_PER_YEAR, "months": 12.0, "years": 1.0}
TIMES = ("time", "relapse_time", "follow_up")


@dataclass(frozen=True)
class Fields:
    """For each field of the vocabulary: a column's name, its plausible names, or a function.

    With no `time_unit`, it is read from the column's name, or else from the size of its values.
    A study with a `relapse` and no `event` gets disease-free survival: recurrence or death.
    """

    required: Mapping[str, Finder]
    optional: Mapping[str, Finder] = field(default_factory=dict)
    time_unit: str = ""

    def translate(
        self, samples: pd.DataFrame, mapping: Mapping[str, str] | None = None, time_unit: str = ""
    ) -> pd.DataFrame:
        """`mapping` and `time_unit` are the user's, and overrule ours."""
        for name in mapping or ():
            require_known(name, vocabulary.FIELDS, "clinical field")
        columns = {}
        for name, finder in {**self.required, **self.optional, **(mapping or {})}.items():
            try:
                columns[name] = (
                    finder(samples)
                    if callable(finder)
                    else column_of(samples, *([finder] if isinstance(finder, str) else finder))
                )
            except MissingColumn as error:
                if name in self.required or name in (mapping or ()):
                    raise MissingColumn(f"Cannot find the field {name!r}. {error}") from None
        clinical = harmonise(samples, **columns)
        for name in clinical.columns.intersection(TIMES):
            unit = time_unit or self.time_unit or _unit_of(clinical[name], str(columns[name].name))
            require_known(unit, PER_YEAR, "time unit")
            clinical[name] /= PER_YEAR[unit]
        return (
            _with_disease_free(clinical)
            if "relapse" in clinical and "event" not in clinical
            else clinical
        )


def _unit_of(times: pd.Series, name: str) -> str:
    named = [unit for unit in PER_YEAR if unit[:-1] in name.lower()]
    # No cancer cohort is followed for over 40 years, nor for less than 40 months at the longest.
    return (
        named[0]
        if named
        else "days"
        if times.max() > 480
        else "months"
        if times.max() > 40
        else "years"
    )


def _with_disease_free(clinical: pd.DataFrame) -> pd.DataFrame:
    clinical = clinical.assign(follow_up=clinical.get("follow_up", float("nan")))
    relapsed, dead = clinical["relapse"], clinical.get("died", 0) == 1
    death_time = clinical["follow_up"].fillna(clinical["relapse_time"])
    return clinical.assign(
        time=clinical["relapse_time"].mask((relapsed == 0) & dead, death_time),
        event=((relapsed == 1) | dead).astype(float).where(relapsed.notna()),
    )


def _millimetres(*names: str) -> Finder:
    def find(samples: pd.DataFrame) -> pd.Series:
        sizes = number(column_of(samples, *names))
        return sizes * 10 if sizes.median() < 8 else sizes

    return find


def _from_title(unwanted: str) -> Finder:
    return lambda samples: column_of(samples, "title").str.replace(unwanted, "", regex=True)


# Stage group by pT and pN, without metastasis (TNM, 6th edition; T2 is not subdivided).
TNM_STAGES = {
    **{"T1N0": "IA", "T2N0": "IB", "T1N1": "IIA", "T2N1": "IIB", "T3N0": "IIB"},
    **dict.fromkeys(["T3N1", "T1N2", "T2N2", "T3N2"], "IIIA"),
    **dict.fromkeys(["T4N0", "T4N1", "T4N2", "T1N3", "T2N3", "T3N3", "T4N3"], "IIIB"),
}


def _tnm_stage(samples: pd.DataFrame) -> pd.Series:
    tumour, nodes, spread = (column_of(samples, f"p{part} stage") for part in "tnm")
    return (tumour + nodes).map(TNM_STAGES).mask(spread == "M1", "IV")


HATZIS = Fields(
    {
        "patient": "sample id",
        "age": "age_years",
        "response": "pathologic_response_pcr_rd",
        "er": "er_status_ihc",
        "pr": "pr_status_ihc",
        "her2": "her2_status",
        "t_stage": "clinical_t_stage",
        "stage": "clinical_ajcc_stage",
        "node": "clinical_nodal_status",
        "grade": "grade",
        "pam50": "pam50_class",
    }
)

# Each was read from the study's own table, unless a comment says otherwise.
STUDIES = {
    "GSE25055": HATZIS,
    "GSE25065": HATZIS,
    "GSE20194": Fields(
        {
            "patient": _from_title(r"^BR_FNA_|R\d$"),  # a replicate of M230 is BR_FNA_M230R1
            "age": "age",
            "response": "pcr_vs_rd",
            "er": "er_status",
            "pr": "pr_status",
            "her2": "her2 status",
            "t_stage": "tbefore",
            "node": "nbefore",
            "grade": "bmngrd",
        },
        {"use": "description"},
    ),
    "GSE20271": Fields(
        {
            "patient": _from_title("^breast cancer "),
            "age": "age",
            "response": "pcr or rd",
            "er": "er status",
            "pr": "pr status",
            "her2": "her 2 status",
            "t_stage": "prechemo t",
            "node": "prechemo n",
            "grade": "bmn grade",
        }
    ),
    # Second-hand. It has no PR or HER2 field, so none of its patients counts as triple-negative.
    "GSE22093": Fields(
        {
            "response": "pcr.v.rd",
            "age": "age",
            "t_stage": "prechemo t",
            "er": ("er positive vs negative by immunohistochemistry", "er status"),
        },
        {
            "patient": "title",
            "node": "prechemo n",
            "grade": "bmn grade",
            "pr": "pr status",
            "her2": "her2 status",
        },
    ),
    # Second-hand.
    "GSE32646": Fields(
        {
            "response": "pathologic response pcr ncr",
            "age": "age",
            "er": "er status ihc",
            "pr": "pr status ihc",
            "her2": "her2 status fish",
        },
        {"t_stage": "clinical t stage", "grade": "histological grade"},
    ),
    "Hess": Fields(
        {
            "patient": "idtext",
            "age": "age",
            "response": "pCRtxt",
            "er": "ERposTxt",
            "pr": "PRposTxt",
            "her2": "HERposTxt",
            "t_stage": "Tbefore",
            "node": "Nbefore",
            "grade": "BMNgrd",
        }
    ),
    "GSE16446": Fields(
        {
            "response": "pCR",
            "er": "ER_preTrt",
            "her2": "HER2_preTrt",
            "t_stage": "tumor_stage_preTrt",
            "node": "preTrt_lymph_node_status",
            "grade": "hist_grade",
        }
    ),
    "NKI": Fields(
        {
            "age": "age",
            "er": "er",
            "grade": "grade",
            "node": "node",
            "size": _millimetres("size"),
            "time": "t.rfs",
            "event": "e.rfs",
        },
        time_unit="days",
    ),
    # Unverified, but for the authors' own names for the two outcome columns.
    "GSE47561": Fields(
        {
            "time": ("RFS_time", "relapse free survival time", "t.rfs", "time to relapse"),
            "event": ("relapse_free_survival", "RFS_event", "RFS status", "e.rfs", "relapse"),
            "er": ("ER", "ER status", "ER IHC"),
            "node": (
                "node",
                "nodes",
                "node status",
                "nodal status",
                "lymph node status",
                "LN status",
                "LN",
            ),
            "age": ("age", "age at diagnosis", "age (years)"),
            "size": _millimetres("size", "tumour size", "tumor size", "size (mm)", "size (cm)"),
            "grade": ("grade", "tumour grade", "tumor grade", "histological grade"),
        }
    ),
    # Unverified altogether.
    "GSE90623": Fields(
        {
            "relapse": ("recurrence", "recurrence status", "relapse", "recurrent", "outcome"),
            "relapse_time": (
                "dfs",
                "dfs months",
                "dfs time",
                "disease free survival",
                "disease free survival months",
                "time to recurrence",
                "rfs months",
            ),
            "stage": ("stage", "tumor stage", "pathological stage", "tnm stage"),
            "age": ("age", "age (years)", "age at surgery"),
            "sex": ("sex", "gender"),
        },
        {
            "died": ("death", "vital status", "os status"),
            "follow_up": ("follow up", "follow up months", "os months"),
        },
    ),
    "GSE31210": Fields(
        {
            "relapse": "relapse",
            "relapse_time": "days before relapse/censor",
            "died": "death",
            "follow_up": "days before death/censor",
            "age": "age (years)",
            "sex": "gender",
            "stage": "pathological stage",
        },
        time_unit="days",
    ),
    "GSE50081": Fields(
        {
            "relapse": "recurrence",
            "relapse_time": "disease-free survival time",
            "died": "status",
            "follow_up": "survival time",
            "age": "age",
            "sex": "Sex",
            "stage": "Stage",
        },
        time_unit="years",
    ),
    "GSE30219": Fields(
        {
            "relapse": "relapse (event=1; no event=0)",
            "relapse_time": "disease free survival in months",
            "died": "status",
            "follow_up": "follow-up time (months)",
            "age": "age at surgery",
            "sex": "gender",
            "stage": _tnm_stage,
        },
        time_unit="months",
    ),
}
