"""ESTIMATE's walk down each sample's ranking, summed in closed form."""

import numpy as np
from scipy.sparse import csr_array

from prognosig.kernels import compiled
from prognosig.parallel import in_threads

SAMPLES_PER_BLOCK = 32
FEW_SETS = 4  # for more, it is quicker to rank every gene


def enrichment(values: np.ndarray, order: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Samples x sets. `members` marks each set among the genes in `order`, which settles ties.

    A gene counts once for each step from its own to the last, so only members need ranks.
    """
    genes = np.flatnonzero(members.any(axis=0) | (len(members) > FEW_SETS))
    sets = csr_array(members[:, genes], dtype=float)

    def of(block: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(block[:, order])
        weights, steps, known = _places(rows, np.sort(rows, axis=1), genes)
        with np.errstate(invalid="ignore", divide="ignore"):
            walked = sets @ (weights * steps) / (sets @ weights)
            others = (known * (known + 1) / 2 - sets @ steps) / (known - sets @ (steps > 0))
        return (walked - others).T

    blocks = np.split(values, range(SAMPLES_PER_BLOCK, len(values), SAMPLES_PER_BLOCK))
    return np.vstack(in_threads(of, blocks))


@compiled(nogil=True)
def _places(
    rows: np.ndarray, ordered: np.ndarray, genes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Genes x samples: weights and steps left, or 0 for a gap. And each sample's gene count."""
    weights, steps = np.zeros((len(genes), len(rows))), np.zeros((len(genes), len(rows)))
    counts, has_all = np.empty(len(rows)), len(genes) == rows.shape[1]
    for sample, row in enumerate(rows):
        known = ordered[sample, : np.searchsorted(ordered[sample], np.inf, "right")]
        counts[sample], met = len(known), np.zeros(len(known) * has_all, np.int64)
        for place, gene in enumerate(genes):
            value, earlier = row[gene], 0
            if np.isnan(value):
                continue
            below, through = np.searchsorted(known, value), np.searchsorted(known, value, "right")
            if has_all:  # every tied gene before this one has been met
                earlier, met[below] = met[below], met[below] + 1
            elif through - below > 1:
                for other in range(gene):
                    earlier += row[other] == value
            weights[place, sample] = ((below + through + 1) / 2) ** 0.25
            steps[place, sample] = through - earlier
    return weights, steps, counts
