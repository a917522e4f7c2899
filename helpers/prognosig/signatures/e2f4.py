"""The E2F4 score: BASE on the transcription factor's target genes."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from prognosig.expression.checks import as_matrix
from prognosig.expression.genes import GeneResolver, collapse, hgnc_resolver
from prognosig.expression.scale import complete_from, fill_gaps
from prognosig.signatures.base import BaseReference, column_medians
from prognosig.signatures.matching import gene_table
from prognosig.sources.cache import cached
from prognosig.sources.formats import read_gmt
from prognosig.sources.registry import fetch

ENCODE_EXPERIMENTS = ("E2F4_K562", "E2F4_GM12878", "E2F4_HELAS3")


def target_table(targets: Iterable[str] | None) -> pd.DataFrame:
    return _encode_targets() if targets is None else gene_table(targets)


@cached
def _encode_targets() -> pd.DataFrame:
    """Genes bound in all three cell lines; Khaleel 2014's own 199 targets are not available."""
    bound = read_gmt(fetch("encode_targets"))
    shared = sorted(set.intersection(*(set(bound[name]) for name in ENCODE_EXPERIMENTS)))
    return gene_table(shared, hgnc_resolver()).assign(aliases=shared)


@dataclass(frozen=True)
class E2F4Reference:
    """Every measured gene is background. Gaps take the reference's median: no evidence."""

    table: pd.DataFrame
    centre: pd.Series
    base: BaseReference

    @classmethod
    def fit(
        cls,
        reference: pd.DataFrame,
        table: pd.DataFrame,
        n_permutations: int = 1000,
        random_state: int | None = 0,
    ) -> tuple["E2F4Reference", pd.Series]:
        """The frozen reference, and its own samples' scores."""
        cohort = as_matrix(reference)
        cohort = fill_gaps(collapse(cohort, [str(gene) for gene in cohort.columns], "highest"))
        is_target = [gene is not None for gene in GeneResolver(table).resolve(cohort.columns)]
        weights = pd.DataFrame({"e2f4": is_target}, cohort.columns, dtype=float)
        base, scores = BaseReference.fit(cohort, weights, n_permutations, random_state)
        return cls(
            table, pd.Series(column_medians(cohort.to_numpy()), cohort.columns), base
        ), scores["e2f4"]

    def score(self, expression: pd.DataFrame) -> pd.Series:
        samples = as_matrix(expression)
        samples = collapse(samples, [str(gene) for gene in samples.columns], "highest")
        return self.base.score(complete_from(samples, self.centre))["e2f4"]
