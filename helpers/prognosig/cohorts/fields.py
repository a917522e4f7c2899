"""What each study calls its clinical fields, and in which units it gives them."""

import pandas as pd

from prognosig.expression import vocabulary
from prognosig.expression.vocabulary import DAYS_PER_YEAR, harmonise, number
from prognosig.sources.formats import text_table


def hatzis(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        patient="sample id",
        age="age_years",
        response="pathologic_response_pcr_rd",
        er="er_status_ihc",
        pr="pr_status_ihc",
        her2="her2_status",
        t_stage="clinical_t_stage",
        stage="clinical_ajcc_stage",
        node="clinical_nodal_status",
        grade="grade",
        pam50="pam50_class",
    )


def gse20194(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        # A technical replicate of M230 is titled BR_FNA_M230R1.
        patient=samples["title"].str.replace(r"^BR_FNA_|R\d$", "", regex=True),
        age="age",
        response="pcr_vs_rd",
        er="er_status",
        pr="pr_status",
        her2="her2 status",
        t_stage="tbefore",
        node="nbefore",
        grade="bmngrd",
    )


def gse20271(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        patient=samples["title"].str.removeprefix("breast cancer "),
        age="age",
        response="pcr or rd",
        er="er status",
        pr="pr status",
        her2="her 2 status",
        t_stage="prechemo t",
        node="prechemo n",
        grade="bmn grade",
    )


def hess(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        patient="idtext",
        age="age",
        response="pCRtxt",
        er="ERposTxt",
        pr="PRposTxt",
        her2="HERposTxt",
        t_stage="Tbefore",
        node="Nbefore",
        grade="BMNgrd",
    )


def gse16446(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        response="pCR",
        er="ER_preTrt",
        her2="HER2_preTrt",
        t_stage="tumor_stage_preTrt",
        node="preTrt_lymph_node_status",
        grade="hist_grade",
    )


def metabric(part: str) -> pd.DataFrame:
    """The applicability authors' "discovery" or "validation" table, with cBioPortal's relapses."""
    samples = (
        text_table(f"metabric_{part}_samples").dropna(subset="METABRIC_ID").set_index("METABRIC_ID")
    )
    relapses = text_table("metabric_relapse", index_col="PATIENT_ID").reindex(samples.index)
    status, treatment = samples["last_follow_up_status"], samples["Treatment"]
    clinical = harmonise(
        samples,
        age="age_at_diagnosis",
        er="ER.Expr",
        pr="PR.Expr",
        her2="Her2.Expr",
        # In the discovery table, stage 0 stands for unknown.
        stage=samples["stage"].mask((samples["stage"] == "0") & (part == "discovery")),
        grade="grade",
        size="size",
        node=number(samples["lymph_nodes_positive"]).clip(upper=1),
        pam50="Pam50Subtype",
        tp53="P53_mutation_status",
        integrative_cluster=relapses["INTCLUST"],
        chemotherapy=treatment.str.contains("CT"),
        radiotherapy=treatment.str.contains("RT"),
        hormone_therapy=treatment.str.contains("HT"),
        time=number(samples["T"]) / DAYS_PER_YEAR,
        event=(status == "d-d.s.").where(status.notna()),
        relapse_time=number(relapses["RFS_MONTHS"]) / 12,
        relapse=relapses["RFS_STATUS"],
    )
    return clinical.assign(listed_stage=number(samples["stage"])).rename_axis(None)


def nki(samples: pd.DataFrame) -> pd.DataFrame:
    return harmonise(
        samples,
        age="age",
        er="er",
        grade="grade",
        node="node",
        size=number(samples["size"]) * 10,
        time=number(samples["t.rfs"]) / DAYS_PER_YEAR,
        event="e.rfs",
    )


def gse31210(samples: pd.DataFrame) -> pd.DataFrame:
    return _lung(
        samples,
        relapse=samples["relapse"],
        relapse_time=number(samples["days before relapse/censor"]) / DAYS_PER_YEAR,
        died=samples["death"],
        follow_up=number(samples["days before death/censor"]) / DAYS_PER_YEAR,
        age="age (years)",
        sex="gender",
        stage="pathological stage",
    )


def gse50081(samples: pd.DataFrame) -> pd.DataFrame:
    return _lung(
        samples,
        relapse=samples["recurrence"],
        relapse_time=number(samples["disease-free survival time"]),
        died=samples["status"],
        follow_up=number(samples["survival time"]),
        age="age",
        sex="Sex",
        stage="Stage",
    )


# Stage group by pT and pN without metastasis (TNM, 6th edition; T2 is not subdivided).
TNM_STAGES = {
    **{"T1N0": "IA", "T2N0": "IB", "T1N1": "IIA", "T2N1": "IIB", "T3N0": "IIB"},
    **dict.fromkeys(["T3N1", "T1N2", "T2N2", "T3N2"], "IIIA"),
    **dict.fromkeys(["T4N0", "T4N1", "T4N2", "T1N3", "T2N3", "T3N3", "T4N3"], "IIIB"),
}


def gse30219(samples: pd.DataFrame) -> pd.DataFrame:
    stage = (samples["pt stage"] + samples["pn stage"]).map(TNM_STAGES)
    return _lung(
        samples,
        relapse=samples["relapse (event=1; no event=0)"],
        relapse_time=number(samples["disease free survival in months"]) / 12,
        died=samples["status"],
        follow_up=number(samples["follow-up time (months)"]) / 12,
        age="age at surgery",
        sex="gender",
        stage=stage.mask(samples["pm stage"] == "M1", "IV"),
    )


def _lung(
    samples: pd.DataFrame,
    relapse: pd.Series,
    relapse_time: pd.Series,
    died: pd.Series,
    follow_up: pd.Series,
    **others: str | pd.Series,
) -> pd.DataFrame:
    """`time` and `event` are disease-free survival: recurrence or death, whichever came first."""
    relapsed, dead = vocabulary.happened(relapse), vocabulary.happened(died)
    return harmonise(
        samples,
        **others,
        relapse=relapsed,
        relapse_time=relapse_time,
        follow_up=follow_up,
        time=relapse_time.mask((relapsed == 0) & (dead == 1), follow_up),
        event=((relapsed == 1) | (dead == 1)).where(relapsed.notna()),
    )
