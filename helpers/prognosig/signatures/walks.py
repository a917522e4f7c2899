"""ESTIMATE's walk down each sample's ranking, summed in closed form."""

import numpy as np

from prognosig.kernels import compiled
from prognosig.parallel import in_threads

SAMPLES_PER_BLOCK = 32


def enrichment(values: np.ndarray, order: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Samples x sets. `members` marks each set among the genes in `order`, which settles ties."""

    def of(block: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(block[:, order])
        return _sums(rows, np.sort(rows, axis=1), members)

    blocks = np.split(values, range(SAMPLES_PER_BLOCK, len(values), SAMPLES_PER_BLOCK))
    return np.vstack(in_threads(of, blocks))


@compiled(nogil=True, error_model="numpy")
def _sums(rows: np.ndarray, ordered: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A gene counts once for each step from its own to the last, so only members need ranks.

    A sample is ranked over the genes that it has.
    """
    scores = np.empty((len(rows), len(members)))
    for number in range(len(members)):
        genes = np.flatnonzero(members[number])
        for sample, row in enumerate(rows):
            known = ordered[sample, : np.searchsorted(ordered[sample], np.inf, "right")]
            weighted = weights = steps = found = 0.0
            for gene in genes:
                value, earlier = row[gene], 0
                if np.isnan(value):
                    continue
                below, through = (
                    np.searchsorted(known, value),
                    np.searchsorted(known, value, "right"),
                )
                for other in range(gene if through - below > 1 else 0):
                    earlier += row[other] == value
                weight, steps_left = ((below + through + 1) / 2) ** 0.25, through - earlier
                weighted, weights = weighted + weight * steps_left, weights + weight
                steps, found = steps + steps_left, found + 1
            all_steps = len(known) * (len(known) + 1) / 2
            scores[sample, number] = weighted / weights - (all_steps - steps) / (len(known) - found)
    return scores
