"""Which pathways and biological processes a ranking of genes favours."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

GeneSets = Mapping[str, Sequence[str]]


def walking_sum(strength: pd.Series, gene_sets: GeneSets, min_genes: int = 20) -> pd.DataFrame:
    """Zhao 2020's enrichment score, from -1 (genes at the bottom of a ranking) to 1 (at the top).

    The area under the running count of hits is the hits' summed distance from the bottom.

    Parameters
    ----------
    strength : Series
        By gene; the largest is at the top.
    gene_sets : mapping
        Lists of genes, by name.
    min_genes : int, default 20
        Sets with fewer ranked genes are left out.

    Returns
    -------
    DataFrame
        Each set's number of `genes`, and its `enrichment`.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.signatures import walking_sum
    >>> strength = pd.Series([4, 3, 2, 1], list("ABCD"))
    >>> walking_sum(strength, {"top": ["A"], "end": ["D"]}, 1)["enrichment"].to_dict()
    {'top': 0.5, 'end': -1.0}
    """
    height = ((strength.rank() - 1) / len(strength)).to_dict()
    rows = {}
    for name, genes in gene_sets.items():
        if len(hits := [height[gene] for gene in genes if gene in height]) >= min_genes:
            rows[name] = len(hits), 2 * np.mean(hits) - 1
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["genes", "enrichment"])
    return table.rename_axis("pathway")


def over_representation(
    chosen: Iterable[str],
    background: Iterable[str],
    gene_sets: GeneSets,
    sizes: tuple[int, int] = (10, 500),
) -> pd.DataFrame:
    """The one-sided hypergeometric test of each set, with Benjamini and Hochberg's FDR.

    Parameters
    ----------
    chosen, background : iterable of str
        The genes of interest, and all that were measured.
    gene_sets : mapping
        Lists of genes, by name.
    sizes : tuple of int
        The fewest and the most measured genes that a set may have.

    Returns
    -------
    DataFrame
        By set, smallest P first: `genes`, `hits`, `fold`, `p` and `fdr`.

    Examples
    --------
    >>> from prognosig.signatures import over_representation
    >>> table = over_representation("AB", "ABCDEF", {"set": ["A", "B"]}, (1, 9))
    >>> table["p"].round(3).to_dict()
    {'set': 0.067}
    """
    measured = set(background)
    picked = measured.intersection(chosen)
    rows = {
        name: (len(measured.intersection(genes)), len(picked.intersection(genes)))
        for name, genes in gene_sets.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["genes", "hits"])
    table = table[table["genes"].between(*sizes)].rename_axis("term")
    p = hypergeom.sf(table["hits"] - 1, len(measured), table["genes"], len(picked)).clip(0, 1)
    fold = table["hits"] / table["genes"] * len(measured) / max(len(picked), 1)
    return table.assign(fold=fold, p=p, fdr=false_discovery_control(p)).sort_values(
        "p", kind="stable"
    )
