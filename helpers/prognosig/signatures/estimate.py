"""ESTIMATE: stromal and immune content (Yoshihara et al. 2013, Nat Commun 4:2612)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognosig.expression.checks import as_matrix
from prognosig.expression.genes import GeneResolver
from prognosig.parallel import in_threads
from prognosig.signatures.matching import Coverage
from prognosig.sources.cache import cached
from prognosig.sources.formats import read_gmt, text_table
from prognosig.sources.registry import fetch

SMALLEST_COVERAGE = 0.7
SAMPLES_PER_BLOCK = 200


@dataclass(frozen=True)
class EstimateSets:
    background: pd.DataFrame  # a resolver's table of the genes that are ranked
    sets: Mapping[str, Sequence[str]]  # "stromal" and "immune"


@cached
def published_sets() -> EstimateSets:
    genes = text_table("estimate_genes").rename(
        columns={"GeneSymbol": "symbol", "EntrezID": "entrez"}
    )
    sets = read_gmt(fetch("estimate_sets"))
    return EstimateSets(
        genes[["symbol", "entrez"]],
        {"stromal": sets["StromalSignature"], "immune": sets["ImmuneSignature"]},
    )


def estimate_scores(
    expression: pd.DataFrame,
    sets: EstimateSets | None = None,
    *,
    resolver: GeneResolver | None = None,
    allow_partial: bool = False,
) -> pd.DataFrame:
    """`stromal`, `immune`, their sum `estimate`, and `purity`, which holds for Affymetrix only.

    Each sample is scored alone, from its ranks. A `resolver` lets ESTIMATE's 2013 symbols find
    genes that have been renamed since. The coverage is in `result.attrs["coverage"]`.
    """
    sets = sets or published_sets()
    table = sets.background
    if resolver:
        table = table.assign(aliases=[symbol or "" for symbol in resolver.resolve(table["entrez"])])
    ranked = GeneResolver(table).to_genes(expression, "highest")
    wanted = pd.Index(dict.fromkeys(gene for genes in sets.sets.values() for gene in genes))
    coverage = Coverage.of(wanted, ranked.columns)
    coverage.require("ESTIMATE", 0 if allow_partial else SMALLEST_COVERAGE, 10, expression.columns)
    background = Coverage.of(pd.Index(table["symbol"]), ranked.columns)
    background.require(
        "ESTIMATE's background", 0 if allow_partial else SMALLEST_COVERAGE, 20, expression.columns
    )

    values = as_matrix(ranked).to_numpy()
    members = np.array([ranked.columns.isin(genes) for genes in sets.sets.values()])
    by_symbol = ranked.columns.argsort()  # ties are walked in this order, as in R
    blocks = np.split(values, range(SAMPLES_PER_BLOCK, len(values), SAMPLES_PER_BLOCK))
    parts = in_threads(
        lambda block: _enrichment(block[:, by_symbol], members[:, by_symbol]), blocks
    )
    scores = pd.DataFrame(
        np.vstack(parts),
        expression.index,
        list(sets.sets),
    )
    scores["estimate"] = scores["stromal"] + scores["immune"]
    scores["purity"] = np.cos(0.6049872018 + 0.0001467884 * scores["estimate"]).where(
        lambda purity: purity >= 0
    )
    scores.attrs["coverage"] = coverage
    return scores


def _enrichment(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The walk's sum in closed form: a gene counts once for every step from its own to the last.

    A sample is ranked over the genes that it has.
    """
    measured, frame = ~np.isnan(values), pd.DataFrame(values)
    steps_left = np.nan_to_num(
        measured.sum(axis=1, keepdims=True)
        + 1
        - frame.rank(axis=1, method="first", ascending=False).to_numpy()
    )
    weights = np.nan_to_num(frame.rank(axis=1).to_numpy()) ** 0.25
    others = (~members.T).astype(float)
    return (weights * steps_left) @ members.T / (weights @ members.T) - steps_left @ others / (
        measured @ others
    )
