"""Naming a file's genes: whatever the identifiers, with a download only where one is needed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import InputError, SourceUnavailable, examples, option, require_known
from prognosig.expression.annotation import u133_plus_2_probes, u133a_probes
from prognosig.expression.checks import is_numbering
from prognosig.expression.genes import GeneResolver, hgnc_resolver
from prognosig.io.columns import spelling
from prognosig.io.formats import packaged_table
from prognosig.io.matrix_text import MISSING

TABLES = ("oncotype_dx", "mammaprint", "ggi", "gene76", "endopredict", "pam50", "juul", "farmer")
ENSEMBL = re.compile(r"ENSG\d+(\.\d+)?(_PAR_Y)?", re.IGNORECASE)
AFFYMETRIX = re.compile(r"X?(\d+_(?:[a-z]_)?at)", re.IGNORECASE)
TRANSCRIPT = re.compile(r"(ENST|[NX][MR]_)\d+(\.\d+)?|uc\d{3}[a-z]{3}\.\d+", re.IGNORECASE)
PROBE = re.compile(
    r".*_[as]t|ILMN_\d+|A_\d+_P\d+|GI_\d+-\w|TC\w+\.hg\.\d|probe[ _]?\d+", re.IGNORECASE
)
# "ESR1|2099", "ESR1 (2099)", and "ENSG00000091831_ESR1" either way round.
JOINT = re.compile(
    r"\s*\|\s*|\s+\((?=[\w.]+\)$)|\)$|(?<=ENSG\d{11})(?:\.\d+)?[_: ](?!PAR_Y)|[_: ](?=ENSG\d{11})"
)
DOTTED = re.compile(r"(?!ENS|[NX][MR]_)([A-Z][\w.]*)\.(\d+)")  # R's spelling of "ESR1|2099"
TRANSCRIPT_NAME = re.compile(r"([A-Z]\S*)-[02]\d\d")  # Ensembl's "ESR1-201"
PROSE = re.compile(r"(?!.*///).*\w \w.*")  # a description, and no symbol
KINDS = ("auto", "entrez", "other")
Column = tuple[str, list[str]]  # its name, and its cells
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


def best_resolver() -> GeneResolver:
    """For all human genes if HGNC's table can be had, and otherwise for the signatures' own."""
    try:
        return hgnc_resolver()
    except SourceUnavailable:
        return packaged_resolver()


@dataclass(frozen=True)
class Naming:
    genes: list[str | None]  # for each row; None drops it
    kind: str  # in words
    notes: tuple[str, ...] = ()
    features: str = "genes"


def count_genes(names: Iterable[str]) -> int:
    """How many of these are surely genes, or their probes. A bare number could be a sample."""
    parts = {part for name in set(names) for part in JOINT.split(name) if not _is_number(part)}
    parts = {found[1] if (found := DOTTED.fullmatch(part)) else part for part in parts}
    patterns = (ENSEMBL, TRANSCRIPT, PROBE)
    known = packaged_resolver().resolve(parts)
    return sum(
        bool(symbol) or any(pattern.fullmatch(name) for pattern in patterns)
        for name, symbol in zip(parts, known, strict=True)
    )


def are_entrez(names: Iterable[str], download: bool = False) -> bool:
    """Do these numbers hit genes' Entrez IDs far more often than the numbers beside them do?

    Row numbers, lengths and a platform's own numbers hit as often as their neighbours.
    """
    numbers = np.unique([int(float(name)) for name in names if _is_number(name)])
    resolver = hgnc_resolver() if download else packaged_resolver()
    known = pd.to_numeric(resolver.genes["entrez"], errors="coerce").dropna().unique()
    if download:  # there are more genes than numbers, so the numbers are the trials
        trials, targets = numbers, known
    else:
        trials, targets = known, numbers
    hits, *beside = (np.isin(trials + shift, targets).sum() for shift in (0, -7, -5, -3, 3, 5, 7))
    if not hits or is_numbering(numbers):
        return False
    chance = (np.mean(beside) + 0.01) / (len(trials) + 0.02)
    return bool(
        (hits - chance * len(trials)) > 6 * np.sqrt(len(trials) * chance * (1 - chance))
        and hits > 1
    )


def name_genes(identifiers: pd.DataFrame, kind: str = "auto") -> Naming:
    """A gene for each row, from the surest of the columns that describe it.

    The packaged signatures' genes get their current symbols. Other symbols and Entrez IDs stay as
    they are, in capitals, so the result is the same with and without a network.
    """
    require_known(kind, KINDS, "kind of identifier")
    if kind == "entrez":  # BrainArray writes them as probes
        identifiers = identifiers.replace(r"^(\d+)_at$", r"\1", regex=True)
    columns = split_identifiers(identifiers)
    numbers = [(name, cells) for name, cells in columns if _mostly(_is_number, cells)]
    words = [(name, cells) for name, cells in columns if not _mostly(_is_number, cells)]
    if kind == "other":
        cells = max(columns, key=lambda column: len(set(column[1])))[1]
        return _as_probes(cells, "kept as they are, and not read as genes")
    if kind == "entrez":
        usable = [column for column in numbers if not is_numbering(column[1])]
        if not usable:
            shown = examples(identifiers.iloc[:, 0], 3)
            raise InputError(f"{shown} are not Entrez IDs. Leave out {option('identifiers')}.")
        return _as_they_are(
            max(usable, key=lambda column: _says_entrez(column[0]))[1], "Entrez IDs"
        )

    symbols = max(words, key=_symbol_evidence, default=("", []))
    if _symbol_evidence(symbols)[0] > 0:
        return _as_they_are(symbols[1], "gene symbols")
    for _, cells in words:
        if _mostly(ENSEMBL.fullmatch, cells):
            return _mapped(hgnc_resolver().resolve(cells), "Ensembl IDs")
    for name, cells in numbers:
        if (_says_entrez(name) and not is_numbering(cells)) or are_entrez(cells):
            return _as_they_are(cells, "Entrez IDs")
    if _symbol_evidence(symbols)[1]:
        return _as_they_are(symbols[1], "gene symbols")
    return _least_sure(words, numbers)


def _least_sure(words: Sequence[Column], numbers: Sequence[Column]) -> Naming:
    """Probes, transcripts, names that no signature of ours has, or bare numbers."""
    for _, cells in words:
        probes = [found and found[1].lower() for found in map(AFFYMETRIX.fullmatch, cells)]
        if _mostly(bool, probes):
            entrez = {**u133_plus_2_probes().to_dict(), **u133a_probes().to_dict()}
            # Other Affymetrix arrays share a few probe names with U133, for other genes.
            if sum(probe in entrez for probe in probes) > 0.4 * len(probes):
                return _mapped(
                    hgnc_resolver().resolve(map(entrez.get, probes)), "Affymetrix U133 probes"
                )
            stems = [cell.removesuffix("_at") for cell in cells]
            if are_entrez(stems):
                return _as_they_are(stems, "Entrez IDs, as BrainArray writes them")
        if _mostly(PROBE.fullmatch, cells):
            return _as_probes(cells, f"probes; to have genes, name their {option('platform')}")
        if _mostly(TRANSCRIPT.fullmatch, cells):
            raise InputError(
                f"Its rows are transcripts ({examples(cells, 2)}), with no column of genes. Add "
                "one, and they will be added up; or keep them with "
                f"{option('identifiers', 'other')}."
            )
    distinct = [cells for _, cells in words if len(set(cells)) > len(cells) / 4]
    if distinct:
        return _as_they_are(distinct[0], "names that no packaged signature has")
    with suppress(SourceUnavailable):
        for _, cells in numbers:
            if not is_numbering(cells) and are_entrez(cells, download=True):
                return _as_they_are(cells, "Entrez IDs")
    raise InputError(
        f"Its genes go by {examples([*numbers, *words][0][1], 3)}, which could be row numbers, a "
        f"platform's probes or Entrez IDs. Say which: {option('platform', 'GPL123')}, "
        f"{option('identifiers', 'entrez')}, or {option('identifiers', 'other')} to keep them."
    )


def split_identifiers(identifiers: pd.DataFrame) -> list[Column]:
    """The columns, with any that joins two identifiers as two."""
    return [one for name, column in identifiers.items() for one in _parts(str(name), column)]


def _parts(name: str, column: pd.Series) -> list[Column]:
    cells = ["" if cell in MISSING else cell for cell in column.fillna("").astype(str)]
    if _mostly(DOTTED.fullmatch, cells) and _mostly(re.compile(r"\.\d{3}").search, cells):
        cells = ["|".join(cell.rsplit(".", 1)) for cell in cells]
    if _mostly(TRANSCRIPT_NAME.fullmatch, cells):
        return [(name, [cell.rpartition("-")[0] for cell in cells]), ("transcript", cells)]
    if _mostly(re.compile(r"X\d+").fullmatch, cells):  # R's spelling of a number
        return [(name, [cell.removeprefix("X") for cell in cells])]
    if not _mostly(JOINT.search, cells):
        return [(name, cells)]
    parts = pd.DataFrame([JOINT.split(cell) for cell in cells]).fillna("").replace("?", "")
    return [(name, part.to_list()) for _, part in parts.items() if part.any()]


def _is_number(cell: str) -> bool:
    return cell.removesuffix(".0").isdecimal() and len(cell) < 15


def _mostly(test: Callable[[Any], object], cells: Sequence[Any]) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 2000 + 1] if cell != ""]
    return sum(map(bool, map(test, filled))) > len(filled) / 2


def _says_entrez(name: str) -> bool:
    return bool(re.search("entrez|ncbigene|locuslink", spelling(name)))


def _symbol_evidence(column: Column) -> tuple[int, bool]:
    """How many of our signatures' genes it names, and whether it is called a column of symbols."""
    names = {cell.upper() for cell in column[1] if not _is_number(cell)}
    found = len(set(filter(None, packaged_resolver().resolve(names))))
    if any(_mostly(kind.fullmatch, column[1]) for kind in (ENSEMBL, TRANSCRIPT, PROBE, PROSE)):
        return 0, False
    return found, bool(re.search("symbol|genename|hugo", spelling(column[0])))


def _as_they_are(names: Sequence[str], kind: str) -> Naming:
    repaired, notes = repair_dates(names)
    if kind == "gene symbols":  # among those, a number is a date that Excel has made one
        repaired = ["" if _is_number(name) else name for name in repaired]
    known = packaged_resolver().resolve(repaired)
    genes = [
        symbol or name.upper().removesuffix(".0") or None
        for symbol, name in zip(known, repaired, strict=True)
    ]
    unnamed = sum(
        not name or (_is_number(name) and not gene) for name, gene in zip(names, genes, strict=True)
    )
    notes += [f"{unnamed:,} rows with no gene name were dropped"] * bool(unnamed)
    return Naming(genes, kind, tuple(notes))


def _as_probes(names: Sequence[str], kind: str) -> Naming:
    return Naming([probe_name(name) or None for name in names], kind, features="probes")


def probe_name(name: str) -> str:
    """A bare number would later be taken for an Entrez ID."""
    return f"probe_{name}" if _is_number(name) else name


def _mapped(genes: list[str | None], kind: str) -> Naming:
    if not any(genes):
        raise InputError(f"None of the {kind} belongs to a known human gene. Use gene symbols.")
    return Naming(
        genes, kind, (f"{sum(map(bool, genes)):,} of {len(genes):,} {kind} were mapped to genes",)
    )


def repair_dates(names: Sequence[str]) -> tuple[list[str], list[str]]:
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


def has_transcripts(identifiers: pd.DataFrame) -> bool:
    """Is each row one transcript, and not a probe that merely names one?"""
    columns = [cells for _, cells in split_identifiers(identifiers)]
    is_array = any(_mostly(PROBE.fullmatch, cells) for cells in columns)
    is_array |= any(re.search("probe|idref", spelling(name)) for name in identifiers)
    own = (cells for cells in columns if len(set(cells)) == len(cells))
    return not is_array and any(
        _mostly(kind.fullmatch, cells) for cells in own for kind in (TRANSCRIPT, TRANSCRIPT_NAME)
    )
