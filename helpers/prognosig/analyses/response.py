"""Tests of a response signature: what its training patients add, and what a plain model gives."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import ElasticNetCV, RidgeCV
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.models.response_signature import ResponseSignature
from prognosig.parallel import in_jobs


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


def penalised_scores(
    training: Cohort, validation: Cohort, random_state: int = 0
) -> dict[str, pd.Series]:
    """Ridge and elastic-net least squares, tuned by cross-validation in the training patients.

    Genes are standardised within each cohort, which needs no outcomes.

    Parameters
    ----------
    training : Cohort
        The training patients, with their outcome named.
    validation : Cohort
        The patients to score.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    dict of Series
        Their scores, by model.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import penalised_scores
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> list(penalised_scores(training.with_genes(["MKI67", "ESR1", "DCN"]), cohort))
    ['ridge', 'elastic net']
    """
    genes = training.expression.columns.intersection(validation.expression.columns)
    known, new = (
        StandardScaler().fit_transform(one.expression[genes].to_numpy())
        for one in (training, validation)
    )
    y = np.asarray(training.outcome)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=random_state).split(known, y))
    net = ElasticNetCV(l1_ratio=[0.1, 0.5], eps=0.03, cv=folds, tol=1e-3, max_iter=5000)
    return {
        name: pd.Series(model.fit(known, y).predict(new), validation.patients)
        for name, model in (("ridge", RidgeCV(np.logspace(0, 6, 25))), ("elastic net", net))
    }
