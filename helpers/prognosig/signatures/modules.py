"""Modules: the weighted mean of a list of genes, and sums of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.expression.gaps import fill_gaps
from prognosig.kernels import compiled
from prognosig.signatures.matching import Coverage, GeneWeights, Match, gene_table
from prognosig.signatures.signature import Formula, Score, Signature

SAMPLES_IN_CACHE = 256


def weighted_mean(x: pd.DataFrame, weights: pd.Series) -> pd.Series:
    """sum(w x) / sum(|w|). A gap takes the mean of the sample's other genes of the same sign."""
    size, values, total = weights.abs().to_numpy(), x.to_numpy(), np.zeros(len(x))
    for sign in np.unique(np.sign(weights))[::-1]:
        side = np.sign(weights.to_numpy()) == sign
        measured = ~np.isnan(values[:, side]) @ size[side]
        sums = np.nan_to_num(values[:, side]) @ size[side]
        total += (
            sign * (size[side].sum() / size.sum()) * sums / np.where(measured, measured, np.nan)
        )
    return pd.Series(total, x.index)


def many_means(values: np.ndarray, positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Samples x lists: `weighted_mean` of each row of `positions`, in values with no gaps."""
    weights = np.broadcast_to(weights, positions.shape)
    shares = weights / np.abs(weights).sum(axis=1, keepdims=True)
    means = np.zeros((len(positions), len(values)))
    for start in range(0, len(values), SAMPLES_IN_CACHE):
        genes = np.ascontiguousarray(values[start : start + SAMPLES_IN_CACHE].T)
        _add_genes(genes, np.ascontiguousarray(positions, np.int64), shares, means, start)
    return means.T


@compiled(nogil=True, fastmath=True)
def _add_genes(
    genes: np.ndarray, positions: np.ndarray, shares: np.ndarray, means: np.ndarray, start: int
) -> None:
    for one in range(len(positions)):
        total = means[one, start:]
        for slot in range(positions.shape[1]):
            values, share = genes[positions[one, slot]], shares[one, slot]
            for sample in range(len(values)):
                total[sample] += share * values[sample]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Module(Formula):
    genes: pd.DataFrame
    needs: float = 0.5

    @property
    def table(self) -> pd.DataFrame:
        return self.genes

    @property
    def relative(self) -> bool:
        return False

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        return weighted_mean(x, reference.rows["weight"])

    def genes_in(self, expression: pd.DataFrame) -> pd.DataFrame:
        return self._match(expression).values

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        x = fill_gaps(cohort.expression)
        positions = x.columns.get_indexer(np.concatenate(lists)).reshape(len(lists), -1)
        weights = self._match(x).rows["weight"].to_numpy()[: positions.shape[1]]
        return pd.DataFrame(many_means(x.to_numpy(float), positions, weights), x.index)


def module(genes: GeneWeights | pd.DataFrame, weighted: bool = False, **options: Any) -> Module:
    """Only signs count, unless `weighted`. A repeated gene keeps its largest weight."""
    table = genes if isinstance(genes, pd.DataFrame) and "symbol" in genes else gene_table(genes)
    if weighted and not np.isfinite(table["weight"]).all():
        raise InputError("A weighted module needs finite weights. Use weighted=False for signs.")
    table = table[table["weight"] != 0]
    table = table.sort_values("weight", key=np.abs, ascending=False, kind="stable")
    table = table if weighted else table.assign(weight=np.sign(table["weight"]))
    return Module(genes=table).using(**options)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sum(Signature):
    """Modules added up; with `scaled`, each at median 0 and interquartile range 1.

    A part with too few of its genes is left out, and they all count as missing.
    """

    parts: Sequence[Module]
    scaled: bool = False

    def coverage(self, expression: pd.DataFrame) -> Coverage:
        found: list[str] = []
        missing: list[str] = []
        for part in self.parts:
            own = part.coverage(expression)
            (found if len(own.found) >= part.fewest else missing).extend(own.found)
            missing.extend(own.missing)
        return Coverage(tuple(found), tuple(missing))

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        return replace(self, state={"reference": self._parts(reference).reset_index(drop=True)})

    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        parts = self._parts(expression)
        if self.scaled:
            reference = self.state.get("reference", parts)
            spread = (reference.quantile(0.75) - reference.quantile(0.25)).replace(0, 1)
            parts = (parts - reference.median()) / spread
        return Score(self.title, parts.sum(axis=1, skipna=False), self.coverage(expression))

    def _parts(self, expression: pd.DataFrame) -> pd.DataFrame:
        fraction = 0 if self.allow_partial else Module.needs
        self.coverage(expression).require(self.title, fraction, 2, expression.columns)
        return pd.DataFrame(
            {
                number: part.using(allow_partial=True).score(expression).values
                for number, part in enumerate(self.parts)
                if len(part.coverage(expression).found) >= part.fewest
            },
            expression.index,
        )
