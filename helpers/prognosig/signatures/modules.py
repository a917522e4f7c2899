"""Module scores: the signed mean of a list of genes."""

import numpy as np
import pandas as pd

from prognosig.errors import InputError
from prognosig.signatures.matching import GeneWeights, gene_table, match

MODULE_COVERAGE = 0.5


def signed_mean(x: pd.DataFrame, weights: pd.Series, weighted: bool = False) -> pd.Series:
    """genefu's sig.score: the mean of the up genes less that of the down genes, by their shares."""
    size = weights.abs().to_numpy() if weighted else np.ones(len(weights))
    values, up = x.to_numpy(), weights.to_numpy() >= 0
    total = np.zeros(len(x))
    for side, sign in ((up, 1), (~up, -1)):
        if side.any():
            measured = ~np.isnan(values[:, side]) @ size[side]
            sums = np.nan_to_num(values[:, side]) @ size[side]
            total += sign * side.mean() * sums / np.where(measured > 0, measured, np.nan)
    return pd.Series(total, x.index)


def module_score(
    expression: pd.DataFrame,
    genes: GeneWeights | pd.DataFrame,
    *,
    weighted: bool = False,
    allow_partial: bool = False,
    collapse: str = "highest_mean",
) -> pd.Series:
    """Score a list of genes, or weights by gene. Only signs count, unless `weighted`.

    A repeated gene keeps its largest weight. The coverage is in `result.attrs["coverage"]`.
    """
    table = genes if isinstance(genes, pd.DataFrame) else gene_table(genes)
    if weighted and not np.isfinite(table["weight"]).all():
        raise InputError("A weighted module needs finite weights. Use weighted=False for signs.")
    table = table.sort_values("weight", key=np.abs, ascending=False, kind="stable")
    found = match(expression, table, rule=collapse)
    found.coverage.require("Module", 0 if allow_partial else MODULE_COVERAGE, 1, expression.columns)
    scores = signed_mean(found.values, found.rows["weight"], weighted)
    scores.attrs["coverage"] = found.coverage
    return scores
