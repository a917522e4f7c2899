"""The E2F4 score: BASE on the transcription factor's target genes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.expression.checks import as_matrix
from prognosig.expression.gaps import complete_from, fill_gaps
from prognosig.expression.genes import GeneResolver, collapse, hgnc_resolver
from prognosig.io.cache import cached
from prognosig.io.formats import read_gmt
from prognosig.io.registry import fetch
from prognosig.signatures.matching import gene_table
from prognosig.signatures.signature import Formula, Score

ENCODE_EXPERIMENTS = ("E2F4_K562", "E2F4_GM12878", "E2F4_HELAS3")


@cached
def encode_targets() -> pd.DataFrame:
    """Genes bound in all three cell lines; Khaleel 2014's own 199 targets are not available."""
    bound = read_gmt(fetch("encode_targets"))
    shared = sorted(set.intersection(*(set(bound[name]) for name in ENCODE_EXPERIMENTS)))
    return gene_table(shared, hgnc_resolver()).assign(aliases=shared)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class E2F4(Formula):
    """Every measured gene is background. Gaps take the reference's median: no evidence."""

    targets: Iterable[str] | None = None
    stand_in: Callable[[], pd.DataFrame] = encode_targets
    stand_in_name: str = "ENCODE stand-in targets"
    n_permutations: int = 1000
    random_state: int | None = 0

    @property
    def table(self) -> pd.DataFrame:
        if "targets" in self.state:
            return self.state["targets"]
        return self.stand_in() if self.targets is None else gene_table(self.targets)

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        from prognosig.signatures.base import column_medians  # Numba is slow to load

        state = super().fit(reference, clinical).state
        cohort = fill_gaps(_one_column_each(reference))
        centre = pd.Series(column_medians(cohort.to_numpy()), cohort.columns)
        base, _ = self._placed_base(cohort, state["landmarks"])
        return replace(self, state={**state, "targets": self.table, "centre": centre, "base": base})

    def _score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None) -> Score:
        (_, found, placed), x = self._genes(expression, clinical), _one_column_each(expression)
        if self.state:
            scores = self.state["base"].score(complete_from(x, self.state["centre"]))
        else:
            _, scores = self._placed_base(fill_gaps(x), found.landmarks)
        remark = self.stand_in_name if self.targets is None else ""
        values, peers = scores.iloc[:, 0].rename(self.name), self.state.get("peers")
        return Score(self.title, values, found.coverage, remark, placed=placed, peers=peers)

    def _placed_base(
        self, cohort: pd.DataFrame, landmarks: pd.DataFrame
    ) -> tuple[Any, pd.DataFrame]:
        """BASE centres genes on their medians. This puts each target's where the mix has it."""
        targets = cohort[self._targets_in(cohort)]
        wanted = landmarks["median"].reindex(GeneResolver(self.table).resolve(targets.columns))
        shifts = wanted.to_numpy() - targets.median()
        return self._base(cohort, [targets.columns], shifts if self.balances else None)

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        return self._base(fill_gaps(cohort.expression), lists)[1]

    def _targets_in(self, cohort: pd.DataFrame) -> pd.Index:
        return cohort.columns[pd.notna(GeneResolver(self.table).resolve(cohort.columns))]

    def _base(
        self, cohort: pd.DataFrame, lists: Sequence[pd.Index], shifts: pd.Series | None = None
    ) -> tuple[Any, pd.DataFrame]:
        from prognosig.signatures.base import BaseReference

        weights = pd.DataFrame(dict(enumerate(map(cohort.columns.isin, lists))), cohort.columns)
        return BaseReference.fit(cohort, weights, self.n_permutations, self.random_state, shifts)


def _one_column_each(expression: pd.DataFrame) -> pd.DataFrame:
    x = as_matrix(expression)
    return collapse(x, [str(gene) for gene in x.columns], "highest")
