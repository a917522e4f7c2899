"""The one gene-identifier resolver, and the collapse of probes to genes."""

import re
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache, partial

import numpy as np
import pandas as pd

from prognosig.errors import require_known
from prognosig.expression.annotation import hgnc_genes

# From the most to the least certain: a name is read as the first kind that knows it.
IDENTIFIER_KINDS = ("symbol", "entrez", "ensembl", "refseq", "probe", "aliases", "synonyms")
COLLAPSE_RULES = ("highest_mean", "most_variable", "average", "highest", "sum")
_SUFFIX = re.compile(r"^((?:ENSG|[NX][MR]_)\d+)\.\d+$|^(\d+)\.0$")


_looked_through: dict[int, dict[str, list[int]]] = {}


def _places(columns: pd.Index) -> dict[str, list[int]]:
    """Kept while the index lives, since every signature of a panel looks through the same one."""
    if id(columns) not in _looked_through:
        places = defaultdict(list)
        for position, identifier in enumerate(columns):
            places[_key(identifier)].append(position)
        _looked_through[id(columns)] = places
        weakref.finalize(columns, _looked_through.pop, id(columns), None)
    return _looked_through[id(columns)]


@lru_cache(2**17, typed=True)
def _key(identifier: object) -> str:
    """Letter case, an Ensembl version and the '.0' of a number read as a float do not matter."""
    text = str(identifier).strip().upper()
    return _SUFFIX.sub(r"\1\2", text) if "." in text else text


class GeneResolver:
    """Maps symbols (current or old), Entrez, Ensembl and probe IDs to one symbol per gene.

    `genes` has a `symbol` column and any others of `IDENTIFIER_KINDS`, with several identifiers
    in a cell separated by spaces. An identifier that two genes share resolves to neither.
    """

    def __init__(self, genes: pd.DataFrame) -> None:
        self.genes = genes[genes["symbol"] != ""]
        self._symbols: dict[str, str | None] = {}
        for kind in reversed([kind for kind in IDENTIFIER_KINDS if kind in genes]):
            known: dict[str, str | None] = {}
            for symbol, cell in zip(self.genes["symbol"], self.genes[kind], strict=True):
                for key in map(_key, cell.split()):
                    known[key] = symbol if known.get(key, symbol) == symbol else None
            self._symbols.update(known)

    def resolve(self, identifiers: Iterable[object]) -> list[str | None]:
        if not isinstance(identifiers, pd.Index) or len(identifiers) < len(self._symbols):
            return [self._symbols.get(_key(identifier)) for identifier in identifiers]
        found: list[str | None] = [None] * len(identifiers)
        places = _places(identifiers)
        for key, symbol in self._symbols.items():
            for position in places.get(key, ()):
                found[position] = symbol
        return found

    @cached_property
    def identifiers(self) -> dict[str, dict[str, str]]:
        """For Entrez and Ensembl, where the table has them: each symbol's."""
        first = self.genes.drop_duplicates("symbol").set_index("symbol")
        return first.filter(["entrez", "ensembl"]).fillna("").to_dict()

    def symbols(self, identifiers: Iterable[object]) -> list[str]:
        """As `resolve`, but an unknown identifier stands for itself."""
        names = [str(identifier).strip() for identifier in identifiers]
        return [symbol or name for symbol, name in zip(self.resolve(names), names, strict=True)]

    def resolve_rows(self, identifiers: pd.DataFrame) -> list[str | None]:
        """For several columns of identifiers: each row's first that is known."""
        columns = (self.resolve(column) for _, column in identifiers.items())
        return [next(filter(None, symbols), None) for symbols in zip(*columns, strict=True)]

    def to_genes(self, expression: pd.DataFrame, rule: str = "highest_mean") -> pd.DataFrame:
        """One column per known gene, named by its symbol."""
        return collapse(expression, self.resolve(expression.columns), rule)


@cache
def hgnc_resolver() -> GeneResolver:
    """The resolver for all human genes. It needs the HGNC download."""
    return GeneResolver(hgnc_genes())


def choose_probes(probes: pd.DataFrame, genes: Sequence[str], rule: str) -> np.ndarray:
    """The positions of the columns that stand for their genes. Empty columns never do.

    `highest_mean` is the papers' rule and `most_variable` is genefu's. The others keep every
    column. `average` is for standardised probes, whose means say nothing. `highest` takes each
    sample's own highest value, and so does not depend on the other samples. `sum` is for the
    unlogged transcripts of one gene.
    """
    require_known(rule, COLLAPSE_RULES, "collapse rule")
    counts = probes.count().to_numpy()
    measured = np.flatnonzero(counts)
    if rule in ("average", "highest", "sum") or len(set(genes)) == len(genes):
        return measured
    if rule == "highest_mean":
        merit = probes.mean().to_numpy()
    else:
        gaps = len(probes) - counts
        merit = probes.std().fillna(0).to_numpy() * (1 + np.log((len(probes) + 1) / (gaps + 1)))
    by_gene = pd.Series(merit[measured], measured).groupby(np.array(genes)[measured], sort=False)
    return by_gene.idxmax().to_numpy()


def _columns(frame: pd.DataFrame, positions: Sequence[int] | np.ndarray) -> pd.DataFrame:
    """Without a copy, when all are wanted."""
    return (
        frame if np.array_equal(positions, np.arange(frame.shape[1])) else frame.iloc[:, positions]
    )


def collapse(
    expression: pd.DataFrame, genes: Sequence[str | None], rule: str = "highest_mean"
) -> pd.DataFrame:
    """One column per gene. `genes` names the gene of every column, or is None to drop it."""
    named = [position for position, gene in enumerate(genes) if gene]
    names = [gene for gene in genes if gene]
    probes = _columns(expression, named).set_axis(names, axis=1, copy=False)
    chosen = _columns(probes, choose_probes(probes, names, rule))
    if chosen.columns.is_unique:
        return chosen
    repeated = chosen.columns.duplicated(keep=False)
    groups = chosen.loc[:, repeated].T.groupby(level=0)
    merge = {"sum": partial(groups.sum, min_count=1), "average": groups.mean, "highest": groups.max}
    merged = merge[rule]().T
    values = chosen.to_numpy(float)[:, ~chosen.columns.duplicated()]
    values[:, chosen.columns.unique().get_indexer(merged.columns)] = merged
    return pd.DataFrame(values, chosen.index, chosen.columns.unique(), copy=False)
