"""A data set's gene sets: published ones, or ones made from the planted programmes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from prognosig.cohorts import simulated
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.signatures import collections
from prognosig.signatures.enrichment import GeneSets
from prognosig.signatures.estimate import EstimateSets, published_sets
from prognosig.signatures.panel import Entry, module, packaged_entries


@dataclass(frozen=True)
class GeneSetLibrary:
    resolver: Callable[[], GeneResolver]
    e2f4_targets: Callable[[], list[str] | None]  # None stands for the ENCODE stand-in
    panel: Callable[[], list[Entry]]
    pathways: Callable[[], GeneSets]
    go_terms: Callable[[], GeneSets]
    estimate: Callable[[], EstimateSets]


def _planted_sets(per_programme: int, size: int) -> GeneSets:
    rng, sets = simulated.rng_for(f"sets of {size}"), {}
    for programme in (*simulated.PROGRAMMES, "noise"):
        genes = (
            simulated.gene_model().filter(like="SIM_NOISE", axis=0).index
            if programme == "noise"
            else simulated.programme_genes(programme)
        )
        for number in range(per_programme):
            sets[f"SIM_{programme.upper()}_SET_{number}"] = rng.choice(
                genes, size, replace=False
            ).tolist()
    return sets


def _planted_panel() -> list[Entry]:
    sets = _planted_sets(3, 12)
    return [
        *packaged_entries(),
        *(Entry(name, "planted", module(genes), "simulated") for name, genes in sets.items()),
    ]


def _planted_genes() -> pd.DataFrame:
    return pd.DataFrame({"symbol": simulated.gene_model().index, "entrez": ""})


def _planted_estimate() -> EstimateSets:
    sets = {
        "stromal": simulated.programme_genes("stroma"),
        "immune": simulated.programme_genes("immune"),
    }
    return EstimateSets(_planted_genes(), sets)


PUBLISHED = GeneSetLibrary(
    hgnc_resolver,
    lambda: None,
    collections.published_panel,
    collections.pathways,
    partial(collections.gene_sets, "msigdb_go"),
    published_sets,
)
PLANTED = GeneSetLibrary(
    lambda: GeneResolver(_planted_genes()),
    partial(simulated.programme_genes, "proliferation"),
    _planted_panel,
    partial(_planted_sets, 5, 30),
    partial(_planted_sets, 10, 20),
    _planted_estimate,
)
