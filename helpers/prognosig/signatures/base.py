"""BASE: do a profile's heavy genes gather at the top of a sample's ranking?

Cheng et al. 2007, BMC Bioinformatics 8:452, in the form that the same laboratory's `base5` has.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit

from prognosig.errors import InputError, examples
from prognosig.expression.checks import (
    complete_matrix,
    gene_profile,
    require_alike,
    require_log_scale,
    require_reference_size,
)
from prognosig.random_bits import below


@dataclass(frozen=True)
class BaseReference:
    """All that BASE takes from a cohort. With it, a sample scores the same alone or in a batch."""

    genes: pd.Index  # every measured gene: all take part in quantile normalisation
    quantiles: np.ndarray
    medians: np.ndarray  # of the weighted genes, after normalisation
    weights: pd.DataFrame
    null_means: np.ndarray  # profiles x (upward, downward) deviation under the null

    @classmethod
    def fit(
        cls,
        reference: pd.DataFrame,
        weights: pd.DataFrame,
        n_permutations: int = 1000,
        random_state: int | None = 0,
    ) -> tuple["BaseReference", pd.DataFrame]:
        """The frozen reference, and its own samples' scores (raw, with no permutations)."""
        reference = complete_matrix(reference)
        require_log_scale(reference)
        require_reference_size(reference, "BASE")
        weights = _checked_weights(weights, reference.columns)
        values = np.ascontiguousarray(reference.to_numpy())
        quantiles = _column_medians(np.sort(values, axis=1))
        relative = _to_quantiles(values, quantiles, reference.columns.get_indexer(weights.index))
        medians = _column_medians(relative)
        relative -= medians
        null_means = np.ones((weights.shape[1], 2))
        if n_permutations:
            sizes = np.abs(np.sort(relative, axis=1)[:, ::-1])
            seed = np.random.default_rng(random_state).integers(2**63, dtype=np.uint64)
            null_means = _null_means(sizes, _profiles(weights), n_permutations, seed)
        fitted = cls(reference.columns, quantiles, medians, weights, null_means)
        return fitted, fitted._score_relative(relative, reference.index)

    def relative(self, expression: pd.DataFrame) -> np.ndarray:
        """The weighted genes, quantile-normalised and less the reference's medians."""
        values = np.ascontiguousarray(select_genes(expression, self.genes).to_numpy())
        kept = self.genes.get_indexer(self.weights.index)
        return _to_quantiles(values, self.quantiles, kept) - self.medians

    def score(self, expression: pd.DataFrame) -> pd.DataFrame:
        return self._score_relative(self.relative(expression), expression.index)

    def _score_relative(self, relative: np.ndarray, samples: pd.Index) -> pd.DataFrame:
        order = np.argsort(-relative, axis=1)
        raw = _deviations(relative, order, _profiles(self.weights))
        null = np.where(raw > 0, self.null_means[:, 0], self.null_means[:, 1])
        scores = np.divide(raw, null, out=np.zeros_like(raw), where=null > 0)
        return pd.DataFrame(scores, samples, self.weights.columns)


def base_scores(
    expression: pd.DataFrame,
    weights: pd.DataFrame | pd.Series,
    *,
    normalize: bool = True,
    n_permutations: int = 1000,
    random_state: int | None = 0,
    reference: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One score per sample and profile; positive when the heavy genes are highly expressed.

    `weights` is genes x profiles, within 0 to 1. List the zero-weight genes too: they are the
    background. Scores are divided by the mean deviation of the same sign under shuffled weights,
    a null that, unlike the original's, does not depend on gene order. `normalize=False` gives the
    raw deviations. Samples are placed relative to `reference`, by default their own cohort.
    """
    if normalize and n_permutations < 1:
        raise InputError("n_permutations must be at least 1; use normalize=False for raw scores.")
    expression = complete_matrix(expression)
    fitted, own_scores = BaseReference.fit(
        expression if reference is None else reference,
        pd.DataFrame(weights),
        n_permutations if normalize else 0,
        random_state,
    )
    if reference is None:
        return own_scores
    require_alike(select_genes(expression, fitted.genes), gene_profile(reference))
    return fitted.score(expression)


def select_genes(expression: pd.DataFrame, genes: pd.Index) -> pd.DataFrame:
    absent = genes.difference(expression.columns)
    if len(absent):
        raise InputError(
            f"The samples lack {len(absent):,} of the reference's genes ({examples(absent)}). "
            "Pass reference=, a cohort with the samples' genes; a whole cohort can be its own."
        )
    return complete_matrix(expression[genes])


def _checked_weights(weights: pd.DataFrame, measured: pd.Index) -> pd.DataFrame:
    for what, genes in (("expression", measured), ("weights", weights.index)):
        if not genes.is_unique:
            repeated = examples(genes[genes.duplicated()].unique())
            raise InputError(f"Gene {repeated} is repeated in the {what}. Keep one of each.")
    shared = measured[measured.isin(weights.index)]
    if len(shared) < 2:
        raise InputError(
            f"The weights' genes ({examples(weights.index, 3)}) do not match the matrix's columns "
            f"({examples(measured, 3)}). Weights are genes x profiles; samples go in rows."
        )
    weights = weights.loc[shared].astype(float)
    for name, profile in weights.items():
        if not profile.between(0, 1).all():
            raise InputError(f"Profile {name!r} has a missing weight, or one outside 0 to 1.")
        if profile.min() == 1:
            raise InputError(f"Profile {name!r} has no background. List other genes with weight 0.")
    return weights


def _profiles(weights: pd.DataFrame) -> np.ndarray:
    return np.ascontiguousarray(weights.to_numpy().T)


def _column_medians(values: np.ndarray) -> np.ndarray:
    # A vectorised sort is several times faster than np.median's partition.
    ordered, n = np.sort(values.T.copy(), axis=1), len(values)
    return (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / 2


def _to_quantiles(values: np.ndarray, quantiles: np.ndarray, kept: np.ndarray) -> np.ndarray:
    normalised = _replace_by_rank(values, np.argsort(values, axis=1), quantiles)
    return np.ascontiguousarray(normalised[:, kept])


@njit(cache=True, nogil=True)
def _replace_by_rank(values: np.ndarray, order: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Tied values take the quantile at their mean rank, rounded down."""
    normalised = np.empty_like(values)
    for sample in range(len(values)):
        row, genes, start = values[sample], order[sample], 0
        for end in range(1, len(genes) + 1):
            if end == len(genes) or row[genes[end]] != row[genes[start]]:
                for position in range(start, end):
                    normalised[sample, genes[position]] = quantiles[(start + end - 1) // 2]
                start = end
    return normalised


@njit(cache=True, nogil=True, fastmath=True)
def _walk(sizes: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The largest lead, and the largest lag, of the foreground's running share."""
    foreground = total = 0.0
    for gene in range(len(sizes)):
        foreground += sizes[gene] * weights[gene]
        total += sizes[gene]
    if foreground <= 0 or foreground >= total:
        return 0.0, 0.0
    down = 1 / (total - foreground)
    up = 1 / foreground + down
    gap = lead = lag = 0.0
    for gene in range(len(sizes)):
        gap += sizes[gene] * (weights[gene] * up - down)
        lead, lag = max(lead, gap), max(lag, -gap)
    return lead, lag


@njit(cache=True, nogil=True)
def _deviations(relative: np.ndarray, order: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    raw = np.empty((len(relative), len(profiles)))
    for sample in range(len(relative)):
        row, genes, start = relative[sample], order[sample], 0
        # Ties keep their input order. Mending them here is cheaper than a stable sort.
        for end in range(1, len(genes) + 1):
            if end == len(genes) or row[genes[end]] != row[genes[start]]:
                if end - start > 1:
                    genes[start:end].sort()
                start = end
        sizes = np.abs(row[genes])
        for profile in range(len(profiles)):
            lead, lag = _walk(sizes, profiles[profile][genes])
            raw[sample, profile] = lead if lead > lag else -lag
    return raw


@njit(cache=True, nogil=True)
def _null_means(
    sizes: np.ndarray, profiles: np.ndarray, draws: int, state: np.uint64
) -> np.ndarray:
    """Mean lead and lag when a random sample's sorted values meet shuffled weights."""
    shuffled = profiles.copy()
    order = np.arange(profiles.shape[1]).astype(np.uint32)
    sums = np.zeros((len(profiles), 2))
    for _ in range(draws):
        for last in range(len(order) - 1, 0, -1):
            state, other = below(state, last + 1)
            order[last], order[other] = order[other], order[last]
        state, sample = below(state, len(sizes))
        for profile in range(len(profiles)):
            for gene in range(len(order)):
                shuffled[profile, gene] = profiles[profile, order[gene]]
            lead, lag = _walk(sizes[sample], shuffled[profile])
            sums[profile, 0] += lead
            sums[profile, 1] += lag
    return sums / draws
