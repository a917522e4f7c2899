"""The one random-gene null, for any signature and any outcome."""

from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError
from prognosig.signatures.registry import as_signature
from prognosig.stats.concordance import discrimination
from prognosig.stats.estimate import NullRange
from prognosig.stats.roc import auc_value


def directions(outcome: Outcome, scores: pd.DataFrame) -> pd.Series:
    """For each column: -1 if low scores go with the outcome in these patients, otherwise 1."""
    return 1 - 2 * (_measures(outcome, scores) < 0.5)


def random_gene_scores(
    signature: Any,
    cohort: Cohort,
    training: Cohort | None = None,
    n_nulls: int = 1000,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Scores of random signatures, each made as the real one is but from as many random genes.

    A formula or a set of weights keeps its constants, and then faces as it does in `training`. A
    classifier is trained anew. Genes are drawn from those that the cohorts have, so where those
    were preselected, so are the random ones.

    Parameters
    ----------
    signature : str, genes, weights, fitted model or Signature
        Anything that `as_signature` takes.
    cohort : Cohort
        The patients to score, with their outcome named.
    training : Cohort, optional
        Without it, each random signature is turned to face the outcome in `cohort` itself, which
        favours it. A `leave_k_out` result is instead run again there.
    n_nulls : int, default 1000
        How many draws to make.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    DataFrame
        Samples x random signatures.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import random_gene_scores
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> random_gene_scores("oncotype_dx", cohort, training, n_nulls=5).shape
    (100, 5)
    """
    chosen, genes = as_signature(signature), cohort.expression.columns
    if training is not None:
        genes = training.expression.columns.intersection(genes)
        cohort, training = cohort.with_genes(genes), training.with_genes(genes)
    size, rng = len(chosen.coverage(cohort.expression).found), np.random.default_rng(random_state)
    if not size:
        raise InputError(f"{cohort.name} has none of the genes of {chosen.title}.")
    if n_nulls < 1:
        raise InputError(f"n_nulls must be at least 1, not {n_nulls}.")
    lists = [genes[rng.choice(len(genes), size, replace=False)] for _ in range(n_nulls)]
    scores = chosen.on_other_genes(lists, cohort, training)
    if not pd.api.types.is_numeric_dtype(scores.iloc[:, 0]):
        raise InputError(f"{chosen.title} gives classes, not a score that could be ranked.")
    if chosen.trains_itself:
        return scores
    if training is None:
        return scores * directions(cohort.outcome, scores)
    return scores * directions(training.outcome, chosen.on_other_genes(lists, training))


def random_gene_null(
    signature: Any,
    cohort: Cohort,
    training: Cohort | None = None,
    n_nulls: int = 1000,
    random_state: int | None = 0,
) -> NullRange:
    """How well would as many random genes do? See `random_gene_scores` for how they are treated.

    Parameters
    ----------
    signature : str, genes, weights, fitted model or Signature
        Anything that `as_signature` takes.
    cohort : Cohort
        The patients to judge on, with a two-class or a survival outcome named.
    training : Cohort, optional
        Where each random signature gets its direction, or is trained.
    n_nulls : int, default 1000
        How many draws to make.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    NullRange
        Of the AUC, or for survival the concordance.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import random_gene_null
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> null = random_gene_null(["MKI67", "AURKA"], cohort, training, n_nulls=50)
    >>> print(f"{null:.1f}")
    0.5 (0.4 to 0.7)
    """
    scores = random_gene_scores(signature, cohort, training, n_nulls, random_state)
    return NullRange.of(_measures(cohort.outcome, scores))


def _measures(outcome: Outcome, scores: pd.DataFrame) -> pd.Series:
    def measure(values: np.ndarray) -> float:
        known = ~np.isnan(values)
        if outcome.time is None:  # no interval is needed, and this is many times faster
            return auc_value(outcome.event.to_numpy()[known], values[known])
        return discrimination(outcome[known], values[known]).value

    columns = scores.loc[outcome.patients].to_numpy(float).T
    return pd.Series([measure(column) for column in columns], scores.columns, float)
