"""Choosing genes by Student's t-test, from class sums that a few patients can be taken out of."""

from typing import NamedTuple

import numpy as np

from prognosig.kernels import compiled


class ClassSums(NamedTuple):
    values: np.ndarray  # patients x genes, less each gene's mean, which keeps the sums accurate
    is_case: np.ndarray
    sums: np.ndarray  # controls' sum, cases' sum, and everyone's sum of squares

    @classmethod
    def of(cls, values: np.ndarray, is_case: np.ndarray) -> "ClassSums":
        centred = np.subtract(values, values.mean(axis=0), order="C")
        sums = [
            centred[~is_case].sum(axis=0),
            centred[is_case].sum(axis=0),
            np.einsum("ij,ij->j", centred, centred),
        ]
        return cls(centred, is_case, np.array(sums))

    def best_genes(self, n_genes: int, held_out: np.ndarray) -> np.ndarray:
        """The columns with the largest |t| without the held-out patients, in column order."""
        return _best_genes(self.values, self.is_case, self.sums, held_out, n_genes)


GENES_PER_BLOCK = 512


@compiled(nogil=True, error_model="numpy")
def _best_genes(
    values: np.ndarray, is_case: np.ndarray, sums: np.ndarray, held_out: np.ndarray, n_genes: int
) -> np.ndarray:
    """Ranks by the share of variance that the classes explain, which rises with |t|."""
    n = len(values) - len(held_out)
    n_cases = is_case.sum() - is_case[held_out].sum()
    per_control, per_case, per_patient = 1 / (n - n_cases), 1 / n_cases, 1 / n
    block, merit = np.empty((3, GENES_PER_BLOCK)), np.empty(GENES_PER_BLOCK)
    # Candidates pile up until there are many; then the weakest go, and the bar rises.
    genes, merits = (
        np.empty(2 * n_genes + GENES_PER_BLOCK, np.int64),
        np.empty(2 * n_genes + GENES_PER_BLOCK),
    )
    count, bar = 0, 0.0
    for start in range(0, values.shape[1], GENES_PER_BLOCK):
        stop = min(start + GENES_PER_BLOCK, values.shape[1])
        size = stop - start
        for part in range(3):
            source, target = sums[part, start:stop], block[part]
            for gene in range(size):
                target[gene] = source[gene]
        controls, cases, squares, all_squares = block[0], block[1], block[2], sums[2, start:stop]
        for patient in held_out:
            own, row = cases if is_case[patient] else controls, values[patient, start:stop]
            for gene in range(size):
                own[gene] -= row[gene]
                squares[gene] -= row[gene] * row[gene]
        for gene in range(size):
            gap = cases[gene] * per_case - controls[gene] * per_control
            spread = squares[gene] - (cases[gene] + controls[gene]) ** 2 * per_patient
            # What is left of a constant gene is rounding error.
            merit[gene] = gap * gap / spread if spread > 1e-10 * all_squares[gene] else -1.0
        for gene in range(size):
            if merit[gene] >= bar:
                genes[count], merits[count] = start + gene, merit[gene]
                count += 1
        if count > 2 * n_genes or (stop == values.shape[1] and count > n_genes):
            kept = np.sort(np.argsort(-merits[:count], kind="mergesort")[:n_genes])
            genes[:n_genes], merits[:n_genes] = genes[kept], merits[kept]
            count, bar = n_genes, merits[:n_genes].min()
    return genes[:count].copy()
