"""The steps that the notebooks for a user's own files share."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_files import read_cohort
from prognosig.compendium.notebook import Notebook
from prognosig.errors import InputError, examples
from prognosig.evaluation.estimate import Estimate
from prognosig.evaluation.roc import auc, auc_difference
from prognosig.expression.duplicates import can_compare, find_duplicates
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.scale import MOST_GAPS, fill_gaps
from prognosig.models.baselines import logistic_model
from prognosig.models.tasks import Task

MOST_ALIKE_BY_CHANCE = 0.02
Example = Callable[[Path, str], tuple[str, str]]


def read(
    nb: Notebook,
    expression: str,
    clinical: str,
    reading: Mapping[str, Any],
    example: Example | None = None,
) -> Cohort:
    """The user's files, or with none named, the simulated example. What the reader did is said."""
    if not expression:
        if clinical or example is None:
            raise InputError(f"{clinical} was given with no expression file. Give both.")
        expression, clinical = example(nb.folder.path / "examples", nb.name[:2])
        nb.simulated = True
    logging.getLogger("prognosig").setLevel(logging.ERROR)  # the notes are shown below instead
    cohort = read_cohort(expression, clinical or None, **reading)
    nb.say(
        " ".join(
            [
                f"{cohort.name}: {len(cohort):,} samples and {cohort.expression.shape[1]:,} genes.",
                *(f"{note[0].upper()}{note[1:]}." for note in cohort.notes),
            ]
        )
    )
    return cohort


def overlaps(first: Cohort, second: Cohort | None = None) -> pd.DataFrame:
    """Pairs of samples that seem to be one patient, within a cohort or between two.

    The `evidence` is matching expression or, for cohorts without it, an identical clinical row.
    A shared ID alone is listed too, since two files may simply count from 1.
    """
    other = second or first
    if can_compare(first.expression, other.expression):
        pairs = find_duplicates(first.expression, second and second.expression)[["a", "b"]].assign(
            evidence="matching expression"
        )
    else:
        tables = (
            (first.expression, other.expression)
            if first.expression.shape[1]
            else (first.clinical, other.clinical)
        )
        shared = tables[0].columns.intersection(tables[1].columns)
        a, b = (
            pd.util.hash_pandas_object(table[shared], index=False)
            .rename("row")
            .rename_axis(side)
            .reset_index()
            for table, side in zip(tables, "ab", strict=True)
        )
        pairs = (
            a.drop_duplicates("row")
            .merge(b, on="row")[["a", "b"]]
            .assign(evidence="identical values")
        )
        pairs = pairs if second else pairs[pairs["a"] != pairs["b"]]
        # Where a few coarse columns make many patients alike, being alike proves nothing.
        if a["row"].duplicated().mean() > MOST_ALIKE_BY_CHANCE:
            pairs = pairs[:0]
    same_id = first.patients.intersection(second.patients).difference(pairs["b"]) if second else []
    return pd.concat(
        [
            pairs,
            pd.DataFrame({"a": same_id, "b": same_id, "evidence": "same ID only"}, dtype=object),
        ],
        ignore_index=True,
    )


def training_and_validation(
    nb: Notebook, cohort: Cohort, other: Cohort | None, share: float, same_id_is_same_patient: bool
) -> tuple[Cohort, Cohort]:
    """With no `other` cohort, a `share` is held out. Nobody is in both, or in one twice."""
    if other is not None:
        cohort, other = _on_shared_genes(cohort, other)
    pairs = pd.concat(
        [overlaps(cohort), *([] if other is None else [overlaps(other), overlaps(cohort, other)])],
        keys=["training", "validation", "both"][: 1 if other is None else 3],
        names=["within", None],
    )
    pairs = pairs.droplevel(1).assign(
        removed=(pairs["evidence"] != "same ID only").to_numpy() | same_id_is_same_patient
    )
    removed = pairs[pairs["removed"]]
    nb.table(
        pairs,
        "overlaps",
        f"Possible repeats of one patient: {len(pairs)}. The second sample of {len(removed)} "
        "pair(s) is left out.",
        rows=min(len(pairs), 10),
    )
    cohort = cohort.where(
        ~cohort.patients.isin(removed["b"][removed.index == "training"]), "not repeated"
    )
    if other is None:
        training, validation = (
            replace(part, caveats=cohort.caveats)
            for part in cohort.split(share, "outcome", nb.seed)
        )
    else:
        training, validation = (
            cohort,
            other.where(
                ~other.patients.isin(removed["b"][removed.index != "training"]), "not in training"
            ),
        )
    if validation.clinical["outcome"].nunique() < 2:
        raise InputError(
            f"{len(validation)} validation patients are left once repeats are removed, without "
            "both outcomes. If the two files merely reuse IDs, set same_id_is_same_patient to "
            "False."
        )
    return (
        _complete(nb, training, validation)
        if cohort.expression.shape[1]
        else (training, validation)
    )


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


def _complete(nb: Notebook, training: Cohort, validation: Cohort) -> tuple[Cohort, Cohort]:
    """Drop genes with many gaps, and fill the rest with medians. No outcome is seen."""
    gaps = np.maximum(training.expression.isna().mean(), validation.expression.isna().mean())
    if gaps.any():
        nb.say(
            f"{(gaps > MOST_GAPS).sum():,} genes with many gaps are dropped; gaps in "
            f"{gaps.between(1e-9, MOST_GAPS).sum():,} others take the gene's median."
        )
    first, second = (
        replace(one, expression=fill_gaps(one.expression.loc[:, gaps <= MOST_GAPS]))
        for one in (training, validation)
    )
    return first, second


def against_baselines(
    nb: Notebook,
    training: Cohort,
    validation: Cohort,
    scores: pd.Series,
    random_aucs: Sequence[float],
    covariates: Sequence[str],
) -> dict[str, Estimate]:
    """Validation AUCs of the score, a clinical model fitted in training, and random genes."""
    y = validation.clinical["outcome"]
    areas = {"the signature": auc(y, scores)}
    if covariates:
        model = Task(
            logistic_model(), training.clinical[list(covariates)], training.clinical["outcome"]
        ).fit()
        clinical = model.predict_proba(validation.clinical)[:, 1]
        areas["clinical only"] = auc(y, clinical)
        lead = auc_difference(y, scores, clinical)
        nb.say(
            f"Against the clinical model, the signature's AUC differs by {lead:+.2f}: "
            f"{lead.in_words('better', 'worse', 'no clear difference')}."
        )
    else:
        nb.say("There is no clinical baseline, since no `covariates` were named.")
    areas["random signatures"] = Estimate.from_draws(float(np.mean(random_aucs)), random_aucs)
    return areas
