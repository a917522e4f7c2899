"""Naming a user's genes: whatever the identifiers, with a download only where one is needed."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.expression.annotation import u133_plus_2_probes, u133a_probes
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.io.formats import packaged_table
from prognosig.io.matrix_text import MISSING

TABLES = ("oncotype_dx", "mammaprint", "ggi", "gene76", "endopredict", "pam50", "juul", "farmer")
ENSEMBL = re.compile(r"ENSG\d+(\.\d+)?", re.IGNORECASE)
AFFYMETRIX = re.compile(r"X?(\d+_(?:[a-z]_)?at)", re.IGNORECASE)
MONTHS = {"mar": 3, "sep": 9, "sept": 9, "oct": 10, "dec": 12}
# The genes that Excel turns into dates. MARC1, MARC2 and SEP15 collide with others, so are not
# here.
DATE_GENES = {
    **{(9, day): f"SEPT{day}" for day in range(1, 15)},
    **{(3, day): f"MARCH{day}" for day in range(3, 12)},
    (12, 1): "DEC1",
}
DATE = re.compile(
    r"(\d{1,2})[-. ]+([a-z]{3,4})(?:[-. ]\d+)?|([a-z]{3,4})[-. ](\d\d)"
    r"|\d{4}-(\d\d)-(\d\d)(?: .*)?|\d+/\d+/\d+"
)


@cache
def packaged_resolver() -> GeneResolver:
    return GeneResolver(
        pd.concat([packaged_table(name)[["symbol", "entrez", "aliases"]] for name in TABLES])
    )


def count_genes(names: Iterable[str]) -> int:
    """How many of these are surely genes. A bare number could as well be a sample."""
    texts = [name for name in names if not name.isdigit()]
    known = packaged_resolver().resolve(texts)
    return sum(
        bool(symbol or ENSEMBL.fullmatch(name) or AFFYMETRIX.fullmatch(name))
        for name, symbol in zip(texts, known, strict=True)
    )


def name_genes(identifiers: pd.DataFrame) -> tuple[list[str | None], list[str]]:
    """A gene for each row, from the column that names the most; and notes on what was done.

    The packaged signatures' genes get their current symbols. Other symbols and Entrez IDs stay as
    they are, in capitals, so the result is the same with and without a network.
    """
    columns = [column.to_list() for _, column in identifiers.items()]
    names = max(columns, key=lambda column: sum(map(bool, packaged_resolver().resolve(column))))
    if not any(packaged_resolver().resolve(names)):
        names = max(columns, key=count_genes)
    if sum(bool(ENSEMBL.fullmatch(name)) for name in names) > len(names) / 2:
        return _counted(hgnc_resolver().resolve(names), "Ensembl IDs")
    probes = [AFFYMETRIX.fullmatch(name) for name in names]
    if sum(map(bool, probes)) > len(names) / 2:
        entrez = {**u133_plus_2_probes().to_dict(), **u133a_probes().to_dict()}
        return _counted(
            hgnc_resolver().resolve(probe and entrez.get(probe[1].lower()) for probe in probes),
            "Affymetrix probes",
        )
    repaired, notes = _repair_dates(names)
    known = packaged_resolver().resolve(repaired)
    genes = [
        symbol or name.upper().removesuffix(".0") or None
        for symbol, name in zip(known, repaired, strict=True)
    ]
    unnamed = sum(name in MISSING for name in names)
    genes = [None if name in MISSING else gene for name, gene in zip(names, genes, strict=True)]
    return genes, notes + [f"{unnamed} rows with no gene name were dropped"] * bool(unnamed)


def _counted(genes: list[str | None], kind: str) -> tuple[list[str | None], list[str]]:
    if not any(genes):
        raise InputError(
            f"None of the {kind} belongs to a known human gene. Use gene symbols or Entrez IDs."
        )
    return genes, [f"{sum(map(bool, genes)):,} of {len(genes):,} {kind} were mapped to genes"]


def _repair_dates(names: Sequence[str]) -> tuple[list[str], list[str]]:
    repaired = list(names)
    mended: list[str] = []
    lost: list[str] = []
    for position, name in enumerate(names):
        if date := DATE.fullmatch(name.lower()):
            day, month = date[1] or date[4] or date[6], date[2] or date[3]
            if month and month not in MONTHS:
                continue  # a real symbol, such as HSP-70
            gene = DATE_GENES.get(
                (MONTHS[month] if month else int(date[5] or 0), int(day or 0)), ""
            )
            repaired[position] = gene
            (mended if gene else lost).append(f"{name} to {gene}" if gene else name)
    notes = [
        f"gene names that a spreadsheet had made dates were repaired: {examples(mended)}"
    ] * bool(mended)
    return repaired, notes + [
        f"rows named by dates that fit no one gene were dropped: {examples(lost)}"
    ] * bool(lost)
