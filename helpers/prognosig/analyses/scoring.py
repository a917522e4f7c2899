"""Scoring a whole cohort."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import UnscoredWarning
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.signatures.matching import Coverage
from prognosig.signatures.registry import as_signature
from prognosig.signatures.signature import Score


def score_cohort(cohort: Cohort, signature: Any, **options: Any) -> Score:
    """The score that came with the cohort, if any; or else ours, placed against the cohort.

    Parameters
    ----------
    cohort : Cohort
        The patients.
    signature : str, genes, weights, fitted model or Signature
        Anything that `as_signature` takes.
    **options : dict
        Options of the signature, such as `allow_partial`.

    Returns
    -------
    Score
        NaN, with no warning, for a patient whose gaps leave them unscored.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import score_cohort
    >>> score_cohort(load_cohort("hess", "simulated"), "mammaprint").label
    'MammaPrint (52 of 52 genes)'
    """
    chosen = as_signature(signature, **options)
    if chosen.name in cohort.scores:
        values = cohort.scores.loc[cohort.patients, chosen.name]
        return Score(f"{chosen.title}, as scored by the authors", values, Coverage((), ()))
    with warnings.catch_warnings():
        # Unscored patients are dropped, and every figure gives the n that is left.
        warnings.simplefilter("ignore", UnscoredWarning)
        return chosen.score(cohort.expression, cohort.clinical)


def scored_within(cohort: Cohort, signature: Any, **options: Any) -> Cohort:
    """Score a cohort or a subgroup against itself, and keep the score with its patients.

    Parameters
    ----------
    cohort : Cohort
        The patients.
    signature : str, genes, weights, fitted model or Signature
        Anything that `as_signature` takes.
    **options : dict
        Options of the signature, such as `allow_partial`.

    Returns
    -------
    Cohort
        Those who could be scored, with the clinical field `score`. A group of under ten cannot be
        its own reference, and comes back empty.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import scored_within
    >>> from prognosig.stats import auc
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> scored = scored_within(cohort.with_er("positive"), "oncotype_dx")
    >>> print(auc(scored.outcome, scored.clinical["score"]))
    0.66 (0.47 to 0.85)
    """
    if len(cohort) < SMALLEST_REFERENCE:
        cohort = cohort.where(np.zeros(len(cohort), bool), "enough to score")
        return replace(cohort, clinical=cohort.clinical.assign(score=np.nan))
    return cohort.with_score(score_cohort(cohort, signature, **options).values)


def with_subtypes(
    cohort: Cohort, allow_partial: bool = False, centring: str = "balanced"
) -> Cohort:
    """With PAM50 calls from the expression, where the source has none.

    Parameters
    ----------
    cohort : Cohort
        The patients.
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    centring : str, default "balanced"
        As for `score`.

    Returns
    -------
    Cohort
        With the clinical field `pam50`, and a caveat if that rests on some of its genes.

    Examples
    --------
    >>> from prognosig import Cohort, load_cohort
    >>> from prognosig.analyses import with_subtypes
    >>> x = load_cohort("hess", "simulated").expression
    >>> with_subtypes(Cohort("mine", x, x[[]])).clinical.columns.to_list()
    ['pam50']
    """
    if "pam50" in cohort.clinical:
        return cohort
    calls = score_cohort(cohort, "pam50", allow_partial=allow_partial, centring=centring)
    cohort = cohort.with_caveat(f"PAM50 from {calls.coverage}") if calls.caveats else cohort
    return replace(cohort, clinical=cohort.clinical.assign(pam50=calls.values))
