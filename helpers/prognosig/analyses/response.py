"""Tests of a response signature: what its training patients add, and what a plain model gives."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import RidgeCV

from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.lung import on_shared_features
from prognosig.models.gene_logistic import gene_logistic, signed_strength
from prognosig.models.response_signature import ResponseSignature
from prognosig.parallel import in_jobs
from prognosig.signatures.enrichment import GeneSets, walking_sum
from prognosig.stats.estimate import Estimate


def rescore_without_self(
    model: ResponseSignature, training: Cohort, pooled: Cohort, allow_partial: bool = False
) -> pd.Series:
    """Each pooled patient who is also in `training`, scored by weights fitted without them.

    Parameters
    ----------
    model : ResponseSignature
        The settings to use.
    training : Cohort
        The training patients, with their outcome named.
    pooled : Cohort
        From `pool`, with duplicates kept. Samples are placed against it.
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.

    Returns
    -------
    Series
        By pooled sample that has a `training_twin`.

    Examples
    --------
    >>> from prognosig import ResponseSignature, load_cohort
    >>> from prognosig.analyses import rescore_without_self
    >>> from prognosig.cohorts import pool
    >>> a, b = (load_cohort(role, "simulated") for role in ("hatzis_discovery", "gse20194"))
    >>> training = a.triple_negative().with_outcome("response")
    >>> pooled = pool([b.triple_negative()], training, duplicates="keep")
    >>> len(rescore_without_self(ResponseSignature(n_permutations=20), training, pooled))
    23
    """
    twins = pooled.clinical["training_twin"].dropna()
    refit = partial(_score_without, model, training, pooled, allow_partial)
    scores = dict(zip(twins.unique(), in_jobs(refit, twins.unique()), strict=True))
    return pd.Series({sample: scores[twin][sample] for sample, twin in twins.items()}, dtype=float)


def _score_without(
    model: ResponseSignature, training: Cohort, pooled: Cohort, allow_partial: bool, twin: str
) -> pd.Series:
    others = training.where(training.patients != twin, "others")
    refitted = clone(model).fit(others.expression, others.outcome)
    return score_cohort(pooled, refitted, allow_partial=allow_partial).values


def plain_scores(
    training: Sequence[Cohort], new: Cohort, top_genes: int = 50
) -> dict[str, pd.Series]:
    """Two plain models, trained across cohorts on the genes that all have.

    Genes are standardised within each cohort, which needs no outcomes.

    Parameters
    ----------
    training : sequence of Cohort
        With their outcomes.
    new : Cohort
        The patients to score.
    top_genes : int, default 50
        How many the second model averages.

    Returns
    -------
    dict of Series
        "ridge", tuned by leaving out training patients; and "best genes", each with its sign.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import plain_scores
    >>> a, b = (load_cohort(x, "simulated").with_outcome("response") for x in ("hess", "gse20271"))
    >>> list(plain_scores([a], b))
    ['ridge', 'best genes']
    """
    *known, others = (one.expression for one in on_shared_features([*training, new]))
    x = pd.concat(known).to_numpy()
    # Cohorts differ in their rates of response, which no gene should be asked to explain.
    y = np.concatenate([one.outcome.event - one.outcome.event.mean() for one in training])
    strength = pd.Series(y @ x, others.columns)
    best = np.sign(strength[strength.abs().nlargest(top_genes).index])
    ridge = RidgeCV(np.logspace(0, 6, 25)).fit(x, y).predict(others.to_numpy())
    return {"ridge": pd.Series(ridge, new.patients), "best genes": others[best.index] @ best}


def enrichment_estimates(
    cohort: Cohort, pathways: GeneSets, n_resamples: int = 100, random_state: int | None = 0
) -> dict[str, Estimate]:
    """Each pathway's enrichment among the genes of response, with patients resampled.

    Parameters
    ----------
    cohort : Cohort
        With its outcome.
    pathways : mapping
        Genes by name.
    n_resamples, random_state : int
        Genes are ranked anew in each resample, as `ResponseSignature` ranks them.

    Returns
    -------
    dict of Estimate
        From 1, if its genes most favour response, to -1.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import enrichment_estimates
    >>> cohort = load_cohort("hatzis_discovery", "simulated").with_outcome("response")
    >>> enrichment_estimates(cohort, {"growth": ["MKI67", "AURKA"]}, 10)["growth"].direction()
    1
    """
    x, y, rng = (
        cohort.expression,
        cohort.outcome.event.to_numpy(),
        np.random.default_rng(random_state),
    )

    def enrichment(rows: np.ndarray) -> pd.Series:
        return walking_sum(
            signed_strength(gene_logistic(x.iloc[rows].reset_index(drop=True), y[rows])),
            pathways,
            1,
        )["enrichment"]

    sides = np.flatnonzero(y), np.flatnonzero(~y)
    resamples = [
        np.concatenate([rng.choice(side, len(side)) for side in sides]) for _ in range(n_resamples)
    ]
    table = pd.DataFrame(in_jobs(enrichment, [np.arange(len(y)), *resamples]))
    return {name: Estimate.resampled(one.iloc[0], one.iloc[1:]) for name, one in table.items()}
