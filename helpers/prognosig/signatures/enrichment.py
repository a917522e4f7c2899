"""Which pathways and biological processes a ranking of genes favours."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

GeneSets = Mapping[str, Sequence[str]]


def walking_sum(strength: pd.Series, gene_sets: GeneSets, min_genes: int = 20) -> pd.DataFrame:
    """Zhao 2020's enrichment score, from -1 (genes at the bottom) to 1 (at the top).

    The area under the running count of hits is the hits' summed distance from the bottom of the
    ranking. Sets with fewer than `min_genes` ranked genes are left out.
    """
    height = ((strength.rank() - 1) / len(strength)).to_dict()
    found = {
        name: [height[gene] for gene in genes if gene in height]
        for name, genes in gene_sets.items()
    }
    rows = {
        name: (len(hits), 2 * np.mean(hits) - 1)
        for name, hits in found.items()
        if len(hits) >= min_genes
    }
    return pd.DataFrame.from_dict(
        rows, orient="index", columns=["genes", "enrichment"]
    ).rename_axis("pathway")


def over_representation(
    chosen: Iterable[str],
    background: Iterable[str],
    gene_sets: GeneSets,
    sizes: tuple[int, int] = (10, 500),
) -> pd.DataFrame:
    """The one-sided hypergeometric test of each set, with Benjamini and Hochberg's FDR."""
    measured = set(background)
    picked = measured.intersection(chosen)
    rows = {
        name: (len(measured.intersection(genes)), len(picked.intersection(genes)))
        for name, genes in gene_sets.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["genes", "hits"]).rename_axis(
        "term"
    )
    table = table[table["genes"].between(*sizes)]
    p = hypergeom.sf(table["hits"] - 1, len(measured), table["genes"], len(picked)).clip(0, 1)
    fold = table["hits"] / table["genes"] * len(measured) / max(len(picked), 1)
    return table.assign(fold=fold, p=p, fdr=false_discovery_control(p)).sort_values(
        "p", kind="stable"
    )
