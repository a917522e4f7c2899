"""BASE: do a profile's heavy genes gather at the top of a sample's ranking?

Cheng et al. 2007, BMC Bioinformatics 8:452, in the form that the same laboratory's `base5` has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.expression.checks import (
    complete_matrix,
    gene_profile,
    require_alike,
    require_log_scale,
    require_reference_size,
    select_genes,
)
from prognosig.kernels import compiled
from prognosig.parallel import in_threads
from prognosig.random_bits import shuffle

VALUES_PER_BLOCK = 2**18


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
        shifts: pd.Series | None = None,
    ) -> tuple["BaseReference", pd.DataFrame]:
        """The frozen reference, and its own samples' scores (raw, with no permutations).

        `shifts` move some genes' centres away from their medians.
        """
        reference = complete_matrix(reference)
        require_log_scale(reference, shifted=True)
        require_reference_size(reference, "BASE")
        weights = _checked_weights(weights, reference.columns)
        values, kept = reference.to_numpy(), reference.columns.get_indexer(weights.index)
        # One matrix is reused for every step, so that a large cohort is held only twice.
        work = np.empty(values.shape)
        _fill_rows(work, lambda rows: np.sort(values[rows], axis=1))
        quantiles = column_medians(work)
        relative = work[:, : len(kept)]
        _fill_rows(relative, lambda rows: _to_quantiles(values[rows], quantiles, kept))
        medians = column_medians(relative)
        relative -= medians
        null_means = np.ones((weights.shape[1], 2))
        if n_permutations:
            rng = np.random.default_rng(random_state)
            picks = rng.integers(len(values), size=n_permutations)
            drawn, draws = np.unique(picks, return_counts=True)
            seeds = rng.integers(2**63, size=len(drawn), dtype=np.uint64)
            profiles = _profiles(weights)

            def null_sums(rows: slice) -> np.ndarray:
                sizes = np.abs(np.sort(relative[drawn[rows]], axis=1)[:, ::-1])
                return _null_sums(sizes, profiles, draws[rows], seeds[rows])

            sums = in_threads(null_sums, _blocks(len(drawn), len(kept) * 4))
            null_means = np.sum(sums, axis=0) / n_permutations
        moves = 0 if shifts is None else shifts.reindex(weights.index).fillna(0).to_numpy()
        fitted = cls(reference.columns, quantiles, medians + moves, weights, null_means)
        return fitted, fitted._score_rows(lambda rows: relative[rows] - moves, reference.index)

    def relative(self, values: np.ndarray) -> np.ndarray:
        """The weighted genes, quantile-normalised, minus the reference's medians."""
        return _to_quantiles(values, self.quantiles, self._kept) - self.medians

    def score(self, expression: pd.DataFrame) -> pd.DataFrame:
        values = select_genes(expression, self.genes).to_numpy()
        return self._score_rows(lambda rows: self.relative(values[rows]), expression.index)

    @cached_property
    def _kept(self) -> np.ndarray:
        return self.genes.get_indexer(self.weights.index)

    def _score_rows(
        self, relative_rows: Callable[[slice], np.ndarray], samples: pd.Index
    ) -> pd.DataFrame:
        def deviations(rows: slice) -> np.ndarray:
            relative = np.ascontiguousarray(relative_rows(rows))
            return _deviations(relative, np.argsort(-relative, axis=1), profiles)

        profiles = _profiles(self.weights)
        raw = np.vstack(in_threads(deviations, _blocks(len(samples), len(self.genes))))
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
    """One BASE score per sample and profile; positive when the heavy genes are highly expressed.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    weights : DataFrame or Series
        Genes x profiles, within 0 to 1. List the zero-weight genes too: they are the background.
    normalize : bool, default True
        Divide by the mean deviation of the same sign under shuffled weights. Unlike the original's
        null, that does not depend on gene order. If False, give the raw deviations.
    n_permutations : int, default 1000
        Draws for BASE's null.
    random_state : int or None, default 0
        The seed.
    reference : DataFrame, optional
        The cohort to place the samples against; by default their own.

    Returns
    -------
    DataFrame
        Samples x profiles.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import base_scores, load_cohort
    >>> x = load_cohort("hess", "simulated").expression
    >>> weights = pd.Series(x.columns.str.contains("PROLIFERATION"), x.columns, float)
    >>> print(base_scores(x, weights)[0].corr(x["MKI67"]) > 0.5)
    True
    """
    if normalize and n_permutations < 1:
        raise InputError("n_permutations must be at least 1; use normalize=False for raw scores.")
    expression = complete_matrix(expression)
    cohort, draws = expression if reference is None else reference, n_permutations * normalize
    fitted, own_scores = BaseReference.fit(cohort, pd.DataFrame(weights), draws, random_state)
    if reference is None:
        return own_scores
    require_alike(select_genes(expression, fitted.genes), gene_profile(reference))
    return fitted.score(expression)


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


def _blocks(n: int, width: int) -> list[slice]:
    step = max(VALUES_PER_BLOCK // width, 1)
    return [slice(start, start + step) for start in range(0, n, step)]


def _fill_rows(target: np.ndarray, rows_of: Callable[[slice], np.ndarray]) -> None:
    in_threads(lambda rows: np.copyto(target[rows], rows_of(rows)), _blocks(*target.shape))


def column_medians(values: np.ndarray) -> np.ndarray:
    def medians(columns: slice) -> np.ndarray:
        # A vectorised sort is several times faster than np.median's partition.
        ordered = np.sort(values[:, columns].T.copy(), axis=1)
        return (ordered[:, (len(values) - 1) // 2] + ordered[:, len(values) // 2]) / 2

    return np.concatenate(in_threads(medians, _blocks(values.shape[1], len(values))))


def _to_quantiles(values: np.ndarray, quantiles: np.ndarray, kept: np.ndarray) -> np.ndarray:
    values = np.ascontiguousarray(values)
    return _replace_by_rank(values, np.argsort(values, axis=1), quantiles).take(kept, axis=1)


@compiled(nogil=True)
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


@compiled(nogil=True, fastmath=True)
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


@compiled(nogil=True)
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


@compiled(nogil=True)
def _null_sums(
    sizes: np.ndarray, profiles: np.ndarray, draws: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    """Summed lead and lag when each sample's sorted values meet shuffled weights `draws` times."""
    shuffled = np.empty(profiles.shape[1])
    order = np.arange(profiles.shape[1]).astype(np.uint32)
    sums = np.zeros((len(profiles), 2))
    for sample in range(len(sizes)):
        state = seeds[sample]
        for _ in range(draws[sample]):
            state = shuffle(order, state)
            for profile in range(len(profiles)):
                for gene in range(len(order)):
                    shuffled[gene] = profiles[profile, order[gene]]
                lead, lag = _walk(sizes[sample], shuffled)
                sums[profile, 0] += lead
                sums[profile, 1] += lag
    return sums
