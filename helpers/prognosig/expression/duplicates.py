"""Finding the same patient in two expression matrices."""

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils.extmath import randomized_svd

from prognosig.errors import InputError, examples
from prognosig.expression.checks import SMALLEST_REFERENCE, as_matrix

FEWEST_GENES, MOST_GENES = 50, 2000
MOST_COMPONENTS = 20
# Chance pairs expected in a comparison, were the background normal. Its real tails are heavier.
FALSE_ALARMS = 1e-6


def can_compare(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    shared = a.columns.intersection(b.columns)
    return min(len(a), len(b)) >= SMALLEST_REFERENCE and len(shared) >= 2 * FEWEST_GENES


def find_duplicates(
    expression_a: pd.DataFrame, expression_b: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Likely same-patient pairs, from expression alone.

    Genes are standardised within each cohort, so normalisations and gene subsets may differ. A
    pair must be each other's best match. Tumours of one subtype also resemble each other, so the
    main patterns that many tumours share are taken out, and what is left of the pair's correlation
    must stand far above that of unmatched pairs. Expression can flag a pair but cannot prove it:
    `shared_patients` weighs the other evidence.

    Parameters
    ----------
    expression_a, expression_b : DataFrame
        Samples x genes. With one matrix, pairs are sought within it.

    Returns
    -------
    DataFrame
        Best first: `a`, `b`, their `correlation`, and its `excess` over unmatched pairs, in their
        standard deviations.

    Examples
    --------
    >>> from prognosig import find_duplicates, load_cohort
    >>> a = load_cohort("hatzis_discovery", "simulated").expression
    >>> b = load_cohort("gse20194", "simulated").expression
    >>> len(find_duplicates(a, b))
    80
    """
    within = expression_b is None
    expression_a = as_matrix(expression_a)
    expression_b = expression_a if expression_b is None else as_matrix(expression_b)
    a, b = _standardised(expression_a, expression_b)
    correlation = _correlations(a, b)
    if within:
        np.fill_diagonal(correlation, -1)
    best_b, best_a = correlation.argmax(axis=1), correlation.argmax(axis=0)
    rows = np.flatnonzero(best_a[best_b] == np.arange(len(a)))
    columns = best_b[rows]

    both = np.vstack([a, b])
    components = min(MOST_COMPONENTS, len(a) // 5, len(b) // 5, a.shape[1] // 10)
    patterns = randomized_svd(both, components, random_state=0)[2]
    private = both - both @ patterns.T @ patterns
    residual = np.arctanh(_correlations(private[: len(a)], private[len(a) :]).clip(-0.9999, 0.9999))
    unmatched = np.ones(residual.shape, bool)
    unmatched[rows, columns] = False
    if within:
        np.fill_diagonal(unmatched, False)
        rows, columns = rows[rows < columns], columns[rows < columns]
    centre, spread = residual[unmatched].mean(), residual[unmatched].std()
    pairs = pd.DataFrame({"a": expression_a.index[rows], "b": expression_b.index[columns]})
    pairs["correlation"] = correlation[rows, columns].astype(float)
    pairs["excess"] = (residual[rows, columns] - centre) / spread
    pairs = pairs[pairs["excess"] > norm.isf(FALSE_ALARMS / residual.size)]
    return pairs.sort_values("correlation", ascending=False, ignore_index=True)


def _standardised(a: pd.DataFrame, b: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The shared genes that vary most, as z-scores within each cohort. Gaps become 0."""
    if min(len(a), len(b)) < SMALLEST_REFERENCE:
        raise InputError(
            f"Finding duplicates needs at least {SMALLEST_REFERENCE} samples in each cohort."
        )
    a, b = (one.loc[:, ~one.columns.duplicated()] for one in (a, b))
    # A thousand samples are enough to tell which genes vary.
    spreads = pd.concat(
        [one.iloc[:: len(one) // 1000 + 1].std() for one in (a, b)], axis=1, join="inner"
    )
    spreads = spreads[(spreads > 1e-12).all(axis=1)]
    if len(spreads) < FEWEST_GENES:
        raise InputError(
            f"Finding duplicates needs {FEWEST_GENES} shared genes that vary; there are "
            f"{len(spreads)}. One matrix has {examples(a.columns, 3)}; the other, "
            f"{examples(b.columns, 3)}."
        )
    genes = (spreads / spreads.median()).sum(axis=1).nlargest(MOST_GENES).index
    first, second = (
        ((one[genes] - one[genes].mean()) / one[genes].std()).fillna(0).to_numpy(np.float32)
        for one in (a, b)
    )
    return first, second


def _correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return cosine_similarity(a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True))
