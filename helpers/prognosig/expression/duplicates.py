"""Finding the same patient in two expression matrices."""

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from prognosig.errors import InputError, examples
from prognosig.expression.checks import SMALLEST_REFERENCE, as_matrix

FEWEST_GENES, MOST_GENES = 50, 2000
MOST_COMPONENTS = 20
BACKGROUND = 2000  # samples of each cohort, from which chance likeness is learned
TILE = 3000
CELLS = TILE**2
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
    genes = _varied_genes(expression_a, expression_b)
    a = _standardised(expression_a, genes)
    b = a if within else _standardised(expression_b, genes)
    rows, columns, correlations = _mutual_matches(a, b)

    some_a, some_b = (np.arange(0, len(one), -(-len(one) // BACKGROUND)) for one in (a, b))
    components = min(MOST_COMPONENTS, len(a) // 5, len(b) // 5, a.shape[1] // 10)
    patterns = randomized_svd(np.vstack([a[some_a], b[some_b]]), components, random_state=0)[2]

    def private(z: np.ndarray) -> np.ndarray:
        return _unit(z - z @ patterns.T @ patterns)

    partner = np.full(len(a), -1)
    partner[rows] = columns
    unmatched = (partner[some_a, None] != some_b) & ~((some_a[:, None] == some_b) & within)
    background = _fisher(private(a[some_a]) @ private(b[some_b]).T)[unmatched]
    residuals = [
        (private(a[rows[part]]) * private(b[columns[part]])).sum(axis=1)
        for part in gen_batches(len(rows), BACKGROUND)
    ]
    pairs = pd.DataFrame({"a": expression_a.index[rows], "b": expression_b.index[columns]})
    pairs["correlation"] = correlations.astype(float)
    pairs["excess"] = (_fisher(np.concatenate(residuals)) - background.mean()) / background.std()
    is_clear = pairs["excess"] > norm.isf(FALSE_ALARMS / (len(a) * len(b)))
    pairs = pairs[is_clear & ((rows < columns) | (not within))]
    return pairs.sort_values("correlation", ascending=False, ignore_index=True)


def _varied_genes(a: pd.DataFrame, b: pd.DataFrame) -> pd.Index:
    """The shared genes that vary most."""
    if min(len(a), len(b)) < SMALLEST_REFERENCE:
        raise InputError(
            f"Finding duplicates needs at least {SMALLEST_REFERENCE} samples in each cohort."
        )
    # A thousand samples are enough to tell which genes vary.
    own = [one.iloc[:: len(one) // 1000 + 1].std() for one in (a, b)]
    spreads = pd.concat([one[~one.index.duplicated()] for one in own], axis=1, join="inner")
    spreads = spreads[(spreads > 1e-12).all(axis=1)]
    if len(spreads) < FEWEST_GENES:
        raise InputError(
            f"Finding duplicates needs {FEWEST_GENES} shared genes that vary; there are "
            f"{len(spreads)}. One matrix has {examples(a.columns, 3)}; the other, "
            f"{examples(b.columns, 3)}."
        )
    return (spreads / spreads.median()).sum(axis=1).nlargest(MOST_GENES).index


def _standardised(expression: pd.DataFrame, genes: pd.Index) -> np.ndarray:
    """As z-scores, a few genes at a time. Gaps become 0."""
    first = np.flatnonzero(~expression.columns.duplicated())
    places = first[expression.columns[first].get_indexer(genes)]
    z = np.empty((len(expression), len(genes)), np.float32)
    for part in gen_batches(len(genes), max(CELLS // 4 // len(expression), 1)):
        values = expression.iloc[:, places[part]]
        z[:, part] = ((values - values.mean()) / values.std()).fillna(0)
    return z


def _mutual_matches(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows that are each other's best match, and their correlations; tile by tile."""
    best = [np.full(len(one), -np.inf) for one in (a, b)]
    match = [np.zeros(len(one), int) for one in (a, b)]
    if a is b:
        best[1], match[1] = best[0], match[0]
    for down in gen_batches(len(a), TILE):
        these = _unit(a[down])
        for across in gen_batches(len(b), TILE):
            if a is b and across.start < down.start:
                continue
            tile = these @ _unit(b[across]).T
            if a is b and across == down:
                np.fill_diagonal(tile, -1)
            for side, (own, others, values) in enumerate(
                ((down, across, tile), (across, down, tile.T))
            ):
                top = values.max(axis=1)
                better = np.flatnonzero(top > best[side][own])
                best[side][own][better] = top[better]
                match[side][own][better] = values[better].argmax(axis=1) + others.start
    rows = np.flatnonzero(match[1][match[0]] == np.arange(len(a)))
    return rows, match[0][rows], best[0][rows]


def _unit(rows: np.ndarray) -> np.ndarray:
    """So that their products are correlations."""
    return normalize(rows - rows.mean(axis=1, keepdims=True), copy=False)


def _fisher(correlations: np.ndarray) -> np.ndarray:
    return np.arctanh(correlations.clip(-0.9999, 0.9999))
