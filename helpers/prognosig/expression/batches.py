"""ComBat batch correction (Johnson, Li and Rabinovic 2007, Biostatistics 8:118)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.errors import InputError
from prognosig.expression.checks import complete_matrix

CONVERGED = 1e-4  # as in R's sva, whose results we match


def combat(expression: pd.DataFrame, batch: ArrayLike) -> pd.DataFrame:
    """Remove each batch's shift and stretch, shrunk across genes by parametric empirical Bayes.

    A gene that is constant within any batch passes through unchanged, and is listed in
    `result.attrs["constant_genes"]`.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    batch : array-like
        Each sample's batch.

    Returns
    -------
    DataFrame
        The corrected matrix.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from prognosig.expression import combat
    >>> x = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30)))
    >>> x[20:] += 3
    >>> corrected = combat(x, [1] * 20 + [2] * 20).to_numpy()
    >>> print(abs(corrected[20:].mean() - corrected[:20].mean()) < 0.1)
    True
    """
    expression = complete_matrix(expression)
    values = expression.to_numpy()
    members = _batch_members(batch, expression.index)
    if len(members) == 1:
        unchanged = expression.copy()
        unchanged.attrs["constant_genes"] = []
        return unchanged

    # Everything that ComBat estimates follows from each batch's means and variances.
    sizes = np.array([[len(rows)] for rows in members])
    summaries = [_summarise(values[rows]) for rows in members]
    means, variances, varying = (np.array(part) for part in zip(*summaries, strict=True))
    usable = varying.all(axis=0)
    if usable.sum() < 2:
        raise InputError("ComBat needs at least two genes that vary within every batch.")
    means, variances = means[:, usable], variances[:, usable]
    grand_mean = (sizes * means).sum(axis=0) / len(values)
    pooled_sd = np.sqrt(((sizes - 1) * variances).sum(axis=0) / len(values))

    corrected = np.empty_like(values)
    slope, intercept = np.ones(values.shape[1]), np.zeros(values.shape[1])
    for rows, mean, variance in zip(members, means, variances, strict=True):
        shift, stretch = _shrink(
            (mean - grand_mean) / pooled_sd, variance / pooled_sd**2, len(rows)
        )
        slope[usable] = 1 / np.sqrt(stretch)
        intercept[usable] = grand_mean - (grand_mean + shift * pooled_sd) * slope[usable]
        corrected[rows] = values[rows] * slope + intercept
    result = pd.DataFrame(corrected, expression.index, expression.columns, copy=False)
    result.attrs["constant_genes"] = expression.columns[~usable].to_list()
    return result


def _batch_members(batch: ArrayLike, samples: pd.Index) -> list[np.ndarray]:
    if isinstance(batch, pd.Series) and not batch.index.equals(samples):
        batch = batch.reindex(samples)
    codes, names = pd.factorize(np.asarray(batch))
    if len(codes) != len(samples) or (codes < 0).any():
        raise InputError(f"ComBat needs one batch label for each of the {len(samples)} samples.")
    members = [np.flatnonzero(codes == code) for code in range(len(names))]
    for name, rows in zip(names, members, strict=True):
        if len(rows) < 2:
            raise InputError(f"Batch {name} has one sample. Drop it, or merge it with another.")
    return members


def _summarise(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return block.mean(axis=0), block.var(axis=0, ddof=1), (block != block[0]).any(axis=0)


def _shrink(mean: np.ndarray, variance: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Posterior shift and variance of each gene in one batch, on the standardised scale."""
    prior_mean, prior_spread = mean.mean(), mean.var(ddof=1)
    typical, scatter = variance.mean(), max(variance.var(ddof=1), 1e-30)
    shape, scale = 2 + typical**2 / scatter, typical + typical**3 / scatter
    shift, stretch = mean, variance
    while True:
        new_shift = (prior_spread * n * mean + stretch * prior_mean) / (prior_spread * n + stretch)
        squares = (n - 1) * variance + n * (mean - new_shift) ** 2
        new_stretch = (squares / 2 + scale) / (n / 2 + shape - 1)
        # The divisor keeps its sign, as in sva: that decides the iteration at which both stop.
        change = max(
            (np.abs(new_shift - shift) / np.where(shift == 0, 1, shift)).max(),
            (np.abs(new_stretch - stretch) / stretch).max(),
        )
        shift, stretch = new_shift, new_stretch
        if change <= CONVERGED:
            return shift, stretch
