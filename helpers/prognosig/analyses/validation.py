"""Validating on patients who were not trained on, beside what a result must beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.overlap import shared_patients
from prognosig.errors import InputError, examples
from prognosig.expression.gaps import MOST_GAPS, fill_gaps
from prognosig.expression.genes import hgnc_resolver
from prognosig.models.imputation import CovariateFiller
from prognosig.models.tasks import logistic_task
from prognosig.stats.survival import fit_cox


@dataclass(frozen=True)
class Split:
    training: Cohort
    validation: Cohort
    pairs: pd.DataFrame  # that may be one patient
    account: str  # of what was left out or filled in


def training_and_validation(
    cohort: Cohort,
    other: Cohort | None = None,
    share: float = 0.3,
    same_id_is_same_patient: bool = True,
    random_state: int = 0,
) -> Split:
    """Training and validation patients, of whom nobody is in both, or in one twice.

    The second sample of each pair that `shared_patients` confirms is left out. Genes with many
    gaps are dropped, and other gaps take the gene's median. No outcome is seen for either.

    Parameters
    ----------
    cohort : Cohort
        With its outcome named.
    other : Cohort, optional
        The validation patients. Only the genes that both cohorts have are kept.
    share : float, default 0.3
        Of `cohort`, held out when there is no `other`.
    same_id_is_same_patient : bool, default True
        Both cohorts follow one numbering.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    Split
        With `training` and `validation`, the `pairs` that were found, and an `account` in words.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import training_and_validation
    >>> a, b = (load_cohort(role, "simulated") for role in ("hatzis_discovery", "gse20194"))
    >>> split = training_and_validation(a.with_outcome("response"), b.with_outcome("response"))
    >>> len(b), len(split.validation)
    (200, 120)
    """
    found = {"training": shared_patients(cohort)}
    if other is not None:
        cohort, other = _on_shared_genes(cohort, other)
        other = other.restricted_to(other.outcome.in_unit(cohort.outcome.unit), "")
        found["validation"] = shared_patients(other)
        found["both"] = shared_patients(cohort, other, same_id_is_same_patient)
    pairs = pd.concat([one.assign(within=where) for where, one in found.items()]).set_index(
        "within"
    )
    repeats = pairs.loc[pairs["confirmed"], "b"]
    cohort = cohort.where(
        ~cohort.patients.isin(repeats[repeats.index == "training"]), "not repeated"
    )
    if other is None:
        held_out = cohort.patients.isin(cohort.split(share, random_state)[1].patients)
        # A flagged pair is kept, but must not be on both sides.
        for a, b in pairs.loc[~pairs["confirmed"], ["a", "b"]].to_numpy():
            pair = cohort.patients.isin([a, b])
            held_out[pair] = held_out[pair].all()
        sides = {"training": ~held_out, "validation": held_out}
        parts = [cohort.where(rows, side, f"{cohort.name} {side}") for side, rows in sides.items()]
    else:
        new = ~other.patients.isin(repeats[repeats.index != "training"])
        parts = [cohort, other.where(new, "not in training")]
    if parts[1].outcome.event.nunique() < 2:
        raise InputError(
            f"{len(parts[1])} validation patients are left once repeats are removed, without both "
            "outcomes. If the two files merely reuse IDs, set same_id_is_same_patient to False."
        )
    account = f"Possible repeats of one patient: {len(pairs)}."
    if len(pairs):
        account += (
            f" The second sample of the {len(repeats)} confirmed pair(s) is left out; any other "
            "pair is only flagged."
        )
    gaps = np.maximum(*(one.expression.isna().mean() for one in parts))
    if gaps.any():
        account += (
            f" {(gaps > MOST_GAPS).sum():,} genes with many gaps are dropped; gaps in "
            f"{gaps.between(1e-9, MOST_GAPS).sum():,} others take the gene's median."
        )
        parts = [
            replace(c, expression=fill_gaps(c.expression.loc[:, gaps <= MOST_GAPS])) for c in parts
        ]
    return Split(parts[0], parts[1], pairs, account)


def clinical_risk(training: Cohort, validation: Cohort, columns: Sequence[str]) -> pd.Series:
    """The validation patients' risk under a logistic model, or for survival a Cox model.

    Parameters
    ----------
    training : Cohort
        The training patients, with their outcome named.
    validation : Cohort
        The patients to score.
    columns : sequence of str
        Clinical fields. Their gaps are filled from the training patients.

    Returns
    -------
    Series
        A probability, or for survival a log hazard ratio.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import clinical_risk
    >>> from prognosig.stats import auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> print(auc(cohort.outcome, clinical_risk(training, cohort, ["er", "grade"])))
    0.64 (0.53 to 0.75)
    """
    known, new, outcome = training.clinical[list(columns)], validation.clinical, training.outcome
    if outcome.time is None:
        model = logistic_task(known, outcome.event).fit()
        return pd.Series(model.predict_proba(new)[:, 1], new.index)
    filler = CovariateFiller(one_hot=True).fit(known)
    table = filler.transform(known)
    weights = fit_cox(table.loc[:, table.nunique() > 1], outcome, 0.01).params_
    return filler.transform(new)[weights.index] @ weights


def _on_shared_genes(first: Cohort, second: Cohort) -> tuple[Cohort, Cohort]:
    matrices = [first.expression, second.expression]
    if (
        len(matrices[0].columns.intersection(matrices[1].columns))
        < min(matrix.shape[1] for matrix in matrices) / 2
    ):
        matrices = [hgnc_resolver().to_genes(matrix, "highest") for matrix in matrices]
    shared = matrices[0].columns.intersection(matrices[1].columns)
    if first.expression.shape[1] and not len(shared):
        raise InputError(
            f"The cohorts share no gene: one has {examples(first.expression.columns, 3)}, the "
            f"other {examples(second.expression.columns, 3)}."
        )
    return replace(first, expression=matrices[0][shared]), replace(
        second, expression=matrices[1][shared]
    )
