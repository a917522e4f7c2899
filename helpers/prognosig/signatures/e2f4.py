"""The E2F4 score: BASE on the transcription factor's target genes."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from prognosig.expression.checks import as_matrix
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.signatures.base import base_scores
from prognosig.signatures.matching import gene_table
from prognosig.sources.cache import cached
from prognosig.sources.formats import read_gmt
from prognosig.sources.registry import fetch

STAND_IN = "ENCODE stand-in targets"
ENCODE_EXPERIMENTS = ("E2F4_K562", "E2F4_GM12878", "E2F4_HELAS3")


def target_table(targets: Iterable[str] | None) -> pd.DataFrame:
    return _encode_targets() if targets is None else gene_table(targets)


@cached
def _encode_targets() -> pd.DataFrame:
    """Genes bound in all three cell lines; Khaleel 2014's own 199 targets are not available."""
    bound = read_gmt(fetch("encode_targets"))
    shared = sorted(set.intersection(*(set(bound[name]) for name in ENCODE_EXPERIMENTS)))
    return gene_table(shared, hgnc_resolver()).assign(aliases=shared)


def e2f4(
    expression: pd.DataFrame, reference: pd.DataFrame | None, table: pd.DataFrame, **options: Any
) -> pd.Series:
    """Every measured gene is background. Gaps take the reference's median: no evidence."""
    expression = as_matrix(expression)
    cohort = (expression if reference is None else as_matrix(reference)).dropna(axis=1, how="all")
    expression = expression.loc[:, expression.columns.isin(cohort.columns)]
    if cohort.isna().to_numpy().any() or expression.isna().to_numpy().any():
        cohort, expression = cohort.fillna(cohort.median()), expression.fillna(cohort.median())
    is_target = [gene is not None for gene in GeneResolver(table).resolve(cohort.columns)]
    weights = pd.DataFrame({"e2f4": is_target}, cohort.columns, dtype=float)
    frozen = None if reference is None else cohort
    return base_scores(expression, weights, reference=frozen, **options)["e2f4"]
