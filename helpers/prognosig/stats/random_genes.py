"""The one random-gene null, for any signature and any outcome."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError
from prognosig.kernels import compiled
from prognosig.signatures.registry import as_signature
from prognosig.stats.concordance import as_survival, concordance_value
from prognosig.stats.estimate import NullRange


def directions(outcome: Outcome, scores: pd.DataFrame) -> pd.Series:
    """For each column: -1 if low scores go with the outcome in these patients, otherwise 1."""
    return 1 - 2 * (measures(outcome, scores) < 0.5)


def random_lists(
    measured: Sequence[pd.Index], present: np.ndarray, n_nulls: int, random_state: int | None
) -> list[np.ndarray]:
    """For each cohort: lists x the signature's genes that it has, as positions in its columns.

    `present` is cohorts x the signature's genes. Each gene's stand-in is the same in all cohorts
    that have it, since a list that does well by luck does so in all of them.
    """
    if n_nulls < 1:
        raise InputError(f"n_nulls must be at least 1, not {n_nulls}.")
    everything = pd.Index(np.concatenate([genes.to_numpy(object) for genes in measured])).unique()
    places = np.array([genes.get_indexer(everything) for genes in measured])
    drawn = _draw(places, present, n_nulls, np.random.default_rng(random_state))
    return [own[:, has] for own, has in zip(drawn, present, strict=True)]


@compiled(nogil=True)
def _draw(places: np.ndarray, present: np.ndarray, n_nulls: int, rng: Any) -> np.ndarray:
    drawn = np.full((len(places), n_nulls, present.shape[1]), -1, np.int32)
    last_used = np.full(places.shape, -1)
    for null in range(n_nulls):
        for slot in range(present.shape[1]):
            unfilled = present[:, slot].sum()
            while unfilled:
                gene = int(rng.random() * places.shape[1])
                for cohort in range(len(places)):
                    is_open = present[cohort, slot] and drawn[cohort, null, slot] < 0
                    if is_open and places[cohort, gene] >= 0 and last_used[cohort, gene] < null:
                        drawn[cohort, null, slot], last_used[cohort, gene] = (
                            places[cohort, gene],
                            null,
                        )
                        unfilled -= 1
    return drawn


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
    size = len(chosen.coverage(cohort.expression).found)
    if not size:
        raise InputError(f"{cohort.name} has none of the genes of {chosen.title}.")
    [drawn] = random_lists([genes], np.ones((1, size), bool), n_nulls, random_state)
    lists = [genes[positions] for positions in drawn]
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
    0.5 (0.3 to 0.7)
    """
    scores = random_gene_scores(signature, cohort, training, n_nulls, random_state)
    return NullRange.of(measures(cohort.outcome, scores))


def measures(outcome: Outcome, scores: pd.DataFrame) -> pd.Series:
    """Each column's AUC or concordance, with no interval."""
    times, events = as_survival(outcome)

    def measure(values: np.ndarray) -> float:
        known = ~np.isnan(values)
        return concordance_value(times[known], events[known], values[known])

    columns = scores.loc[outcome.patients].to_numpy(float).T
    return pd.Series([measure(column) for column in columns], scores.columns, float)
