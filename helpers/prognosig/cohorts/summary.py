"""Tables that describe cohorts."""

from collections.abc import Iterable, Mapping

import pandas as pd

from prognosig.cohorts.cohort import Cohort


def overview(cohorts: Iterable[Cohort]) -> pd.DataFrame:
    """Describe several cohorts.

    Parameters
    ----------
    cohorts : iterable of Cohort
        A row for each.

    Returns
    -------
    DataFrame
        Their sizes, scales, outcomes, exclusions and caveats.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import overview
    >>> overview([load_cohort("hess", "simulated")])["patients"].to_dict()
    {'SIM_trial_D': 100}
    """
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


def level_counts(cohorts: Iterable[Cohort], fields: Mapping[str, str]) -> pd.DataFrame:
    """Count the patients at each level of some clinical fields.

    Parameters
    ----------
    cohorts : iterable of Cohort
        A column for each.
    fields : mapping
        Each field's title.

    Returns
    -------
    DataFrame
        By field and level. Gaps count as "unknown".

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import level_counts
    >>> level_counts([load_cohort("hess", "simulated")], {"er": "ER"}).iloc[:, 0].to_dict()
    {('ER', 'negative'): 40, ('ER', 'positive'): 60}
    """

    def counts(cohort: Cohort, field: str) -> pd.Series:
        column = cohort.clinical.reindex(columns=[field])[field]
        levels = column.map("{:g}".format if column.dtype == float else str, na_action="ignore")
        return levels.astype(object).fillna("unknown").value_counts()

    columns = {
        one.name: pd.concat({title: counts(one, field) for field, title in fields.items()})
        for one in cohorts
    }
    table = pd.DataFrame(columns).fillna(0).astype(int).sort_index()
    return table.loc[list(fields.values())].rename_axis(["field", "level"])
