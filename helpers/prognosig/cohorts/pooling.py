"""Several cohorts as one."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.overlap import patient_numbers, shared_patients
from prognosig.errors import InputError, require_known
from prognosig.expression.combat import combat
from prognosig.expression.normalise import quantile_normalise

SMALLEST_BATCH = 5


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


def pool(
    cohorts: Sequence[Cohort], training: Cohort | None = None, duplicates: str = "remove"
) -> Cohort:
    """Stack, quantile-normalise, and remove the cohorts' batch effects with ComBat.

    A sample whose patient is also in `training`, or earlier in the pool, is removed if that is
    confirmed, unless `duplicates="keep"`. The clinical field `duplicate` says "confirmed",
    "flagged" or "no", and `training_twin` names the training sample of a confirmed one.
    """
    require_known(duplicates, ("remove", "keep"), "way to treat duplicates")
    marked = [
        _mark_duplicates(cohort, cohorts[:position], training)
        for position, cohort in enumerate(cohorts)
    ]
    stacked = stack(marked, "pooled")
    if duplicates == "remove":
        stacked = stacked.where(
            stacked.clinical["duplicate"] != "confirmed", "not confirmed duplicates"
        )
        # ComBat cannot estimate a batch from what is left of a cohort that was nearly all repeats.
        sizes = stacked.clinical.groupby("cohort")["cohort"].transform("size")
        stacked = stacked.where(sizes >= SMALLEST_BATCH, "in a batch large enough to correct")
    corrected = combat(quantile_normalise(stacked.expression), stacked.clinical["cohort"])
    return replace(stacked, expression=corrected, scale="batch-corrected")


def _mark_duplicates(cohort: Cohort, earlier: Sequence[Cohort], training: Cohort | None) -> Cohort:
    status = pd.Series("no", cohort.patients)
    twin = pd.Series(None, cohort.patients, dtype=object)
    numbers = patient_numbers(cohort)
    confirmed = numbers.index[numbers.duplicated()].to_list()
    for other in [*earlier, *([] if training is None else [training])]:
        pairs = shared_patients(other, cohort)
        status[pairs["b"]] = "flagged"
        sure = pairs[pairs["confirmed"]].drop_duplicates("b")
        confirmed += sure["b"].to_list()
        if other is training:
            twin[sure["b"]] = sure["a"].to_numpy()
    status[confirmed] = "confirmed"
    return replace(cohort, clinical=cohort.clinical.assign(duplicate=status, training_twin=twin))
