"""ESTIMATE: stromal and immune content (Yoshihara et al. 2013, Nat Commun 4:2612)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError, option
from prognosig.expression.checks import as_matrix, is_centred, named
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.expression.likeness import specimen, strangeness
from prognosig.io.cache import cached
from prognosig.io.formats import read_gmt, text_table
from prognosig.io.registry import fetch
from prognosig.signatures.matching import Coverage
from prognosig.signatures.signature import Score, Signature

SMALLEST_COVERAGE = 0.7
# Spearman's, with ESTIMATE's own arrays. U133 arrays after RMA reach 0.8; other makers', 0.65.
LIKE_AFFYMETRIX = 0.72


@cached
def published_sets() -> tuple[pd.DataFrame, Mapping[str, Sequence[str]]]:
    """The genes that are ranked, and the two sets. Today's symbols are known too."""
    genes = text_table("estimate_genes")
    entrez, sets = genes["EntrezID"], read_gmt(fetch("estimate_sets"))
    aliases = [symbol or "" for symbol in hgnc_resolver().resolve(entrez)]
    background = pd.DataFrame({"symbol": genes["GeneSymbol"], "entrez": entrez, "aliases": aliases})
    return background, {"stromal": sets["StromalSignature"], "immune": sets["ImmuneSignature"]}


@cached
def _affymetrix_levels() -> pd.Series:
    return pd.read_csv(fetch("estimate_arrays"), sep="\t").mean(axis=1)


def _show_affymetrix(samples: pd.DataFrame) -> bool:
    """Which genes are bright depends on the probes, so one maker's arrays agree on it."""
    levels = _affymetrix_levels().reindex(samples.columns).dropna()
    if len(levels) < 1000:
        return False
    return samples[levels.index].T.rank().corrwith(levels.rank()).median() > LIKE_AFFYMETRIX


@dataclass(frozen=True)
class _Estimated(Score):
    some_samples: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Microenvironment(Signature):
    """`name` is `stromal`, `immune`, their sum `estimate`, or `purity` (for Affymetrix only).

    Each sample is scored alone, from its ranks, with no reference.
    """

    sets: Callable[[], tuple[pd.DataFrame, Mapping[str, Sequence[str]]]] = published_sets
    affymetrix: bool = False  # stated, for arrays whose values do not show it

    def coverage(self, expression: pd.DataFrame) -> Coverage:
        background, sets = self.sets()
        measured = pd.Index(GeneResolver(background).resolve(expression.columns))
        return Coverage.of(pd.Index([*sets["stromal"], *sets["immune"]]).unique(), measured)

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        """A statement that the arrays are Affymetrix's holds for later ones that look alike."""
        if self.name != "purity" or not self.affymetrix:
            return self
        return replace(self, state={"affymetrix": specimen(self._ranked(reference))})

    def _ranked(self, expression: pd.DataFrame) -> pd.DataFrame:
        return GeneResolver(self.sets()[0]).to_genes(named(expression), "highest")

    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        (background, sets), fraction = self.sets(), 0 if self.allow_partial else SMALLEST_COVERAGE
        expression = named(expression)
        ranked = self._ranked(expression)
        coverage = self.coverage(ranked)
        coverage.require("ESTIMATE", fraction, 10, expression.columns)
        measured = Coverage.of(pd.Index(background["symbol"]), ranked.columns)
        measured.require("ESTIMATE's background", fraction, 20, expression.columns)

        values = as_matrix(ranked).to_numpy()
        if is_centred(values[:200]):
            raise InputError(
                "ESTIMATE ranks genes within a sample, and these values are centred gene by gene, "
                "as z-scores are. Give the log expression that they were made from."
            )
        walks = _walks(values, ranked.columns, [sets["stromal"], sets["immune"]])
        scores = pd.DataFrame(_results(*walks.T), expression.index)
        some = ranked.iloc[:: len(ranked) // 50 + 1]
        return self.from_shared(
            _Estimated(self.title, scores["estimate"], coverage, details=scores, some_samples=some)
        )

    def from_shared(self, other: Score) -> Score:
        if self.name == "purity" and not self.affymetrix:
            assert isinstance(other, _Estimated)
            vouched = self.state.get("affymetrix")
            alike = vouched is not None and not strangeness(vouched, other.some_samples)[1]
            if not alike and not _show_affymetrix(other.some_samples):
                raise InputError(
                    "ESTIMATE's purity formula holds for Affymetrix arrays only, and these values "
                    f"do not show that they are. If they are, pass {option('affymetrix', True)}. "
                    "Otherwise use `estimate`, which ranks the samples in the same way."
                )
        remark = "for Affymetrix arrays only" * (self.name == "purity")
        own = {"values": other.details[self.name], "peers": self.state.get("peers")}
        return replace(other, title=self.title, remark=remark, **own)

    def shares_work_with(self, other: Signature) -> bool:
        return isinstance(other, Microenvironment) and other.sets is self.sets

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        x, sets = cohort.expression, self.sets()[1]
        own = pd.Index(self.coverage(x).found)
        moved = [
            one[own.isin(genes)[: len(one)]]
            for genes in (sets["stromal"], sets["immune"])
            for one in lists
        ]
        scores = _walks(as_matrix(x).to_numpy(), x.columns, moved)
        return pd.DataFrame(_results(*np.hsplit(scores, 2))[self.name], x.index)


def _walks(values: np.ndarray, genes: pd.Index, sets: Sequence[Any]) -> np.ndarray:
    from prognosig.signatures.walks import enrichment  # Numba is slow to load

    by_symbol = genes.argsort()  # ties are walked in this order, as in R
    in_order = genes[by_symbol]
    return enrichment(values, by_symbol, np.array([in_order.isin(one) for one in sets]))


def _results(stromal: np.ndarray, immune: np.ndarray) -> dict[str, np.ndarray]:
    angle = 0.6049872018 + 0.0001467884 * (stromal + immune)
    # The formula was fitted on Affymetrix arrays, and only falls over a quarter of a turn.
    purity = np.where((angle >= 0) & (angle <= np.pi / 2), np.cos(angle), np.nan)
    return {"stromal": stromal, "immune": immune, "estimate": stromal + immune, "purity": purity}
