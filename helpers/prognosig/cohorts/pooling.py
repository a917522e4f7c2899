"""Several cohorts as one."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.cohorts.overlap import shared_patients
from prognosig.errors import InputError, require_known
from prognosig.expression.batches import combat
from prognosig.expression.normalise import quantile_normalise

SMALLEST_BATCH = 5


def stack(cohorts: Sequence[Cohort], name: str) -> Cohort:
    """All patients on the shared genes, uncorrected. The `cohort` field says whose they are.

    Parameters
    ----------
    cohorts : sequence of Cohort
        With distinct sample IDs.
    name : str
        The new cohort's.

    Returns
    -------
    Cohort
        With their outcome, if all have one named.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import stack
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> len(stack([cohort, training], "both"))
    220
    """
    if not cohorts:
        raise InputError("There are no cohorts to pool.")
    stacked = Cohort(
        name,
        pd.concat([cohort.expression for cohort in cohorts], join="inner"),
        pd.concat([cohort.clinical.assign(cohort=cohort.name) for cohort in cohorts]),
        scale=" and ".join(dict.fromkeys(cohort.scale for cohort in cohorts)),
        caveats=tuple(dict.fromkeys(caveat for cohort in cohorts for caveat in cohort.caveats)),
        time_unit=cohorts[0].time_unit * (len({one.time_unit for one in cohorts}) == 1),
        gene_caveat=next((cohort.gene_caveat for cohort in cohorts if cohort.gene_caveat), ""),
    )
    named = [cohort._outcome for cohort in cohorts if cohort._outcome is not None]
    return replace(stacked, _outcome=Outcome.joined(named) if len(named) == len(cohorts) else None)


def pool(
    cohorts: Sequence[Cohort],
    training: Cohort | None = None,
    duplicates: str = "remove",
    wanted: int = 0,
) -> Cohort:
    """Stack, quantile-normalise, and remove the cohorts' batch effects with ComBat.

    Parameters
    ----------
    cohorts : sequence of Cohort
        To be pooled.
    training : Cohort, optional
        Its patients count as duplicates too.
    duplicates : str, default "remove"
        "remove" or "keep" a sample whose patient is confirmed to be in `training`, or earlier in
        the pool.
    wanted : int, default 0
        How many cohorts there should be. A pool of fewer carries a caveat.

    Returns
    -------
    Cohort
        The clinical field `duplicate` says "confirmed", "flagged" or "no", and `training_twin`
        names the training sample of a confirmed one.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import pool
    >>> a, b = (load_cohort(role, "simulated") for role in ("hatzis_discovery", "gse20194"))
    >>> pool([b], training=a).flow
    (('samples', 200), ('not confirmed duplicates', 120))
    """
    require_known(duplicates, ("remove", "keep"), "way to treat duplicates")
    marked = [
        _mark_duplicates(cohort, cohorts[:position], training)
        for position, cohort in enumerate(cohorts)
    ]
    stacked = stack(marked, "pooled")
    if len(cohorts) < wanted:
        names = ", ".join(cohort.name for cohort in cohorts)
        stacked = stacked.with_caveat(f"{names} only, of {wanted} cohorts")
    if duplicates == "remove":
        stacked = stacked.where(
            stacked.clinical["duplicate"] != "confirmed", "not confirmed duplicates"
        )
        # ComBat cannot estimate a batch from what is left of a cohort that was nearly all repeats.
        sizes = stacked.clinical.groupby("cohort")["cohort"].transform("size")
        stacked = stacked.where(sizes >= SMALLEST_BATCH, "in a batch large enough to correct")
    corrected = combat(quantile_normalise(stacked.expression), stacked.clinical["cohort"])
    return replace(stacked, expression=corrected, scale="batch-corrected")


def overlap_caveat(pooled: Cohort) -> str:
    """What a figure of these patients must say of itself.

    Parameters
    ----------
    pooled : Cohort
        From `pool`, with its `training`; or a part of that.

    Returns
    -------
    str
        Empty if none of them was trained on.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import overlap_caveat, pool
    >>> a, b, c = (load_cohort(x, "simulated") for x in ("hatzis_discovery", "gse20194", "hess"))
    >>> overlap_caveat(pool([b, c], a, "keep"))[:36]
    '80 of these 300 samples are from pat'
    """
    shared = int(pooled.clinical["training_twin"].count())
    text = (
        f"{shared} of these {len(pooled)} samples are from patients whom the score was trained on"
    )
    return f"{text}, so this is no independent validation." * bool(shared)


def _mark_duplicates(cohort: Cohort, earlier: Sequence[Cohort], training: Cohort | None) -> Cohort:
    found = [shared_patients(cohort), *(shared_patients(other, cohort) for other in earlier)]
    twin = pd.Series(None, cohort.patients, dtype=object)
    if training is not None:
        found.append(shared_patients(training, cohort))
        sure = found[-1].query("confirmed").drop_duplicates("b")
        twin[sure["b"]] = sure["a"].to_numpy()
    status = pd.Series("no", cohort.patients)
    status[[b for pairs in found for b in pairs["b"]]] = "flagged"
    status[[b for pairs in found for b in pairs["b"][pairs["confirmed"]]]] = "confirmed"
    return replace(cohort, clinical=cohort.clinical.assign(duplicate=status, training_twin=twin))
