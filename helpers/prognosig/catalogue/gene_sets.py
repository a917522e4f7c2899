"""A data set's gene sets: published ones, or ones made from the planted programmes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from prognosig.catalogue import simulated
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.signatures import collections
from prognosig.signatures.e2f4 import E2F4
from prognosig.signatures.enrichment import GeneSets
from prognosig.signatures.matching import gene_table
from prognosig.signatures.microenvironment import Microenvironment
from prognosig.signatures.registry import SIGNATURES
from prognosig.signatures.signature import Signature


@dataclass(frozen=True)
class GeneSetLibrary:
    resolver: Callable[[], GeneResolver]
    signatures: Mapping[str, Signature]
    panel: Callable[[], list[Signature]]
    pathways: Callable[[], GeneSets]
    go_terms: Callable[[], GeneSets]


def _planted_sets(per_programme: int, size: int) -> GeneSets:
    rng, sets = simulated.rng_for(f"sets of {size}"), {}
    members = {name: simulated.programme_genes(name) for name in simulated.PROGRAMMES}
    members["noise"] = list(simulated.gene_model().filter(like="SIM_NOISE", axis=0).index)
    for programme, genes in members.items():
        for number in range(per_programme):
            drawn = rng.choice(genes, size, replace=False)
            sets[f"SIM_{programme.upper()}_SET_{number}"] = drawn.tolist()
    return sets


def _planted_panel() -> list[Signature]:
    sets = _planted_sets(3, 12).items()
    planted = (collections.listed(name, "planted", genes, "simulated") for name, genes in sets)
    return [*collections.packaged_panel(), *planted]


def _planted_genes() -> pd.DataFrame:
    return pd.DataFrame({"symbol": simulated.gene_model().index, "entrez": ""})


def _planted_estimate() -> tuple[pd.DataFrame, GeneSets]:
    stromal, immune = map(simulated.programme_genes, ("stroma", "immune"))
    return _planted_genes(), {"stromal": stromal, "immune": immune}


def _planted_targets() -> pd.DataFrame:
    return gene_table(simulated.programme_genes("proliferation"))


_PLANTED_OPTIONS: dict[type, dict[str, Any]] = {
    E2F4: {"stand_in": _planted_targets, "stand_in_name": "planted targets"},
    Microenvironment: {"sets": _planted_estimate, "affymetrix": True},
}
PUBLISHED = GeneSetLibrary(
    hgnc_resolver,
    SIGNATURES,
    collections.published_panel,
    collections.pathways,
    partial(collections.gene_sets, "msigdb_go"),
)
PLANTED = GeneSetLibrary(
    lambda: GeneResolver(_planted_genes()),
    {name: one.using(**_PLANTED_OPTIONS.get(type(one), {})) for name, one in SIGNATURES.items()},
    _planted_panel,
    partial(_planted_sets, 5, 30),
    partial(_planted_sets, 10, 20),
)
