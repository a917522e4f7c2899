"""Several cohorts as one."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.expression.combat import combat
from prognosig.expression.normalise import quantile_normalise


def stack(cohorts: Sequence[Cohort], name: str) -> Cohort:
    """All patients on the shared genes, uncorrected. The `cohort` field says whose they are."""
    if not cohorts:
        raise InputError("There are no cohorts to pool.")
    return Cohort(
        name,
        pd.concat([cohort.expression for cohort in cohorts], join="inner"),
        pd.concat([cohort.clinical.assign(cohort=cohort.name) for cohort in cohorts]),
        scale=" and ".join(dict.fromkeys(cohort.scale for cohort in cohorts)),
        caveats=tuple(dict.fromkeys(caveat for cohort in cohorts for caveat in cohort.caveats)),
        gene_caveat=next((cohort.gene_caveat for cohort in cohorts if cohort.gene_caveat), ""),
    )


def pool(cohorts: Sequence[Cohort], name: str = "pooled") -> Cohort:
    """Stack, quantile-normalise, and remove the cohorts' batch effects with ComBat."""
    stacked = stack(cohorts, name)
    corrected = combat(quantile_normalise(stacked.expression), stacked.clinical["cohort"])
    return replace(stacked, expression=corrected, scale="batch-corrected")
