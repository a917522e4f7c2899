"""Finding a signature's genes in a matrix, and saying how many were found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress, count
from typing import TypeAlias

import pandas as pd

from prognosig.errors import CoverageError, InputError, examples, option
from prognosig.expression.checks import as_matrix, require_log_scale
from prognosig.expression.genes import GeneResolver, choose_probes, collapse
from prognosig.io.columns import column_of

GeneWeights: TypeAlias = pd.Series | Mapping[str, float] | Iterable[str]


@dataclass(frozen=True)
class Coverage:
    """Which of a signature's genes (or probes) were measured.

    Parameters
    ----------
    found, missing : tuple of str
        Their names.
    unit : str, default "genes"
        "genes" or "probes".

    Examples
    --------
    >>> from prognosig.signatures import Coverage
    >>> print(Coverage(("ESR1", "PGR"), ("BCL2",)))
    2 of 3 genes
    """

    found: tuple[str, ...]
    missing: tuple[str, ...]
    unit: str = "genes"

    @classmethod
    def of(cls, wanted: pd.Index, measured: pd.Index, unit: str = "genes") -> "Coverage":
        present = wanted.isin(measured)
        return cls(tuple(wanted[present]), tuple(wanted[~present]), unit)

    @property
    def total(self) -> int:
        return len(self.found) + len(self.missing)

    @property
    def fraction(self) -> float:
        return len(self.found) / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{len(self.found)} of {self.total} {self.unit}"

    def require(self, title: str, fraction: float, fewest: int, columns: pd.Index) -> None:
        """Refuse fewer than `fewest` genes, or less than `fraction` of them."""
        if len(self.found) < fewest:
            remedy = (
                f"It needs at least {fewest}. The matrix's columns look like {examples(columns, 3)}"
                ": they must be gene symbols or Entrez IDs, with samples in rows."
            )
        elif self.fraction < fraction:
            allow = option("allow_partial", True)
            remedy = f"It needs {fraction:.0%}; pass {allow} to score with what there is."
        else:
            return
        message = f"{title}: found {self}; missing {examples(self.missing, 8)}. {remedy}"
        raise CoverageError(message)


def gene_table(genes: GeneWeights, resolver: GeneResolver | None = None) -> pd.DataFrame:
    """A signature table from weights by gene, or from a plain list (every weight 1).

    With a resolver, the table also carries each gene's other identifiers.
    """
    if isinstance(genes, pd.DataFrame):
        genes = column_of(genes, "weight").set_axis(column_of(genes, "gene", "symbol"))
    if isinstance(genes, Mapping) or (isinstance(genes, pd.Series) and genes.dtype.kind in "iuf"):
        weights = pd.Series(genes, dtype=float)
        if len(unknown := weights.index[weights.isna()]):
            raise InputError(f"No weight is given for {examples(unknown)}. Leave out such genes.")
    else:
        weights = pd.Series(1.0, list(genes))
    names = resolver.symbols(weights.index) if resolver else [str(name) for name in weights.index]
    table = pd.DataFrame({"symbol": names, "weight": weights.to_numpy()})
    if resolver:
        # Synonyms are too loose without the whole gene list to rule out their other meanings.
        for kind, by_symbol in resolver.identifiers.items():
            table[kind] = [by_symbol.get(name, "") for name in names]
    return table


@dataclass(frozen=True)
class Match:
    """A signature's columns of a matrix, and its table's rows in the same order."""

    values: pd.DataFrame
    rows: pd.DataFrame
    coverage: Coverage
    genes_by_column: dict[object, str]  # the columns that were used
    resolver: GeneResolver
    rule: str
    landmarks: pd.DataFrame = field(default_factory=pd.DataFrame)  # of a reference, by gene

    def same_genes_in(self, expression: pd.DataFrame) -> pd.DataFrame:
        """The same genes in other samples, from the same probes where a gene has several."""
        genes = [self.genes_by_column.get(column) for column in expression.columns]
        if not set(self.values.columns) <= set(genes):
            genes = self.resolver.resolve(expression.columns)
        values, names = _signature_columns(expression, genes)
        absent = self.values.columns.difference(names)
        if len(absent):
            raise CoverageError(
                f"The samples lack {examples(absent)}, which the reference has. "
                "Drop those genes from the reference, or measure them."
            )
        if self.rule not in ("average", "highest") and len(set(names)) < len(names):
            raise CoverageError(
                "The samples have several columns for a gene, and not the reference's. "
                "Collapse both to one column per gene."
            )
        return collapse(values, names, self.rule).reindex(columns=self.values.columns)


def match(
    expression: pd.DataFrame,
    table: pd.DataFrame,
    by: str = "symbol",
    rule: str = "highest_mean",
    varying: bool = False,
) -> Match:
    """Find a signature in a matrix.

    `by="symbol"` matches genes under any identifier, and keeps a repeated gene's first row.
    `by="probe"` matches the published probes by name. With `varying`, a gene that is constant
    across the samples counts as missing.
    """
    rows = table[table[by] != ""].drop_duplicates(by).set_index(by)
    resolver = GeneResolver(table if by == "symbol" else pd.DataFrame({"symbol": rows.index}))
    values, names = _signature_columns(expression, resolver.resolve(expression.columns))
    used = choose_probes(values, names, rule)
    genes_by_column = {values.columns[position]: names[position] for position in used}
    values = collapse(values, names, rule)
    if varying:
        values = values.loc[:, values.max() > values.min()]
    coverage = Coverage.of(rows.index, values.columns, "probes" if by == "probe" else "genes")
    found = list(coverage.found)
    return Match(values[found], rows.loc[found], coverage, genes_by_column, resolver, rule)


def _signature_columns(
    expression: pd.DataFrame, genes: list[str | None]
) -> tuple[pd.DataFrame, list[str]]:
    values = expression.iloc[:, list(compress(count(), genes))]
    if values.shape[1]:
        values = as_matrix(values)
        require_log_scale(values)
    return values, list(filter(None, genes))
