"""METABRIC as the applicability authors divided, described and scored it."""

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.expression.vocabulary import DAYS_PER_YEAR, column_of, harmonise, number
from prognosig.sources.cache import cached
from prognosig.sources.formats import text_table

DISEASE_DEATH = "death from disease"


@cached
def scored(part: str) -> Cohort:
    """All patients, with the authors' own Oncotype DX scores and no expression."""
    clinical = clinical_table(part, text_table("metabric_relapse", index_col="PATIENT_ID"))
    supplied = text_table("metabric_oncotype_dx")["score"].astype(float)
    scores = (
        supplied.set_axis(supplied.index.str.replace(".", "-"))
        .loc[clinical.index]
        .to_frame("oncotype_dx")
    )
    return Cohort(
        f"METABRIC_{part}", clinical[[]], clinical, "no expression", DISEASE_DEATH, scores
    )


def clinical_table(part: str, relapses: pd.DataFrame) -> pd.DataFrame:
    """The applicability authors' "discovery" or "validation" table, with cBioPortal's relapses."""
    samples = (
        text_table(f"metabric_{part}_samples").dropna(subset="METABRIC_ID").set_index("METABRIC_ID")
    )
    relapses = relapses.reindex(samples.index)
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
        integrative_cluster=column_of(relapses, "INTCLUST"),
        chemotherapy=treatment.str.contains("CT"),
        radiotherapy=treatment.str.contains("RT"),
        hormone_therapy=treatment.str.contains("HT"),
        time=number(samples["T"]) / DAYS_PER_YEAR,
        event=(status == "d-d.s.").where(status.notna()),
        relapse_time=number(column_of(relapses, "RFS_MONTHS")) / 12,
        relapse=column_of(relapses, "RFS_STATUS"),
    )
    return clinical.assign(listed_stage=number(samples["stage"])).rename_axis(None)
