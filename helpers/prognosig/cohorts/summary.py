"""Tables that describe cohorts."""

from collections.abc import Iterable, Mapping

import pandas as pd

from prognosig.cohorts.cohort import Cohort


def overview(cohorts: Iterable[Cohort]) -> pd.DataFrame:
    rows = {
        cohort.name: {
            "patients": len(cohort),
            "genes": cohort.expression.shape[1],
            "scale": cohort.scale,
            "outcome": _outcome(cohort),
            "exclusions": "; ".join(f"{count:,} {step}" for step, count in cohort.flow),
            "remarks": "; ".join(
                filter(None, [*cohort.caveats, cohort.gene_caveat, *cohort.notes])
            ),
        }
        for cohort in cohorts
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cohort")


def _outcome(cohort: Cohort) -> str:
    clinical, parts = cohort.clinical, []
    if "response" in clinical:
        parts.append(f"{clinical['response'].sum():.0f} pCR of {clinical['response'].count()}")
    if "event" in clinical:
        parts.append(f"{clinical['event'].sum():.0f} events ({cohort.endpoint})")
    return "; ".join(parts)


def characteristics(clinical: pd.DataFrame, stages: Iterable[str]) -> pd.Series:
    """The rows of the recurrence paper's tables. Follow-up is in months."""
    age, months = clinical["age"].dropna(), 12 * clinical["follow_up"].dropna()
    spreads = {
        "median_age": age.median(),
        "sd_age": age.std(),
        "median_follow_up": months.median(),
        "sd_follow_up": months.std(),
    }
    sexes = {sex: (clinical["sex"] == sex).sum() for sex in ("male", "female")}
    return pd.Series(
        {
            "patients": len(clinical),
            **spreads,
            **sexes,
            **{stage: (clinical["stage"] == stage).sum() for stage in stages},
        }
    )


def level_counts(cohorts: Iterable[Cohort], fields: Mapping[str, str]) -> pd.DataFrame:
    """Patients at each level of each field, by cohort. `fields` gives their titles."""
    counts = {
        cohort.name: pd.concat(
            {
                title: column.map(
                    "{:g}".format if column.dtype == float else str, na_action="ignore"
                )
                .astype(object)
                .fillna("unknown")
                .value_counts()
                for field, title in fields.items()
                for column in [cohort.clinical.reindex(columns=[field])[field]]
            },
            names=["field", "level"],
        )
        for cohort in cohorts
    }
    table = pd.DataFrame(counts).fillna(0).astype(int).sort_index()
    return table.loc[list(fields.values())]
