"""GEO's SOFT and platform files, through GEOparse."""

import csv
import warnings
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from prognosig.errors import InputError, examples, option
from prognosig.io.series_matrix import Series, no_values, sample_fields
from prognosig.io.streams import chunks, open_bytes

GEO_TYPES = {b"^DATABASE": "GSE", b"^SERIES": "GSE", b"^SAMPLE": "GSM", b"^DATASET": "GDS"}
GEO_TYPES |= {b"^PLATFORM": "GPL", b"^Annotation": "GPL"}


def soft_type(head: bytes) -> str | None:
    kind = next(
        (kind for start, kind in GEO_TYPES.items() if head.lstrip().startswith(start)), None
    )
    return "GDS" if kind and b"\n^DATASET" in head else kind


def _parse(path: Path, platform: str = "") -> Any:
    """GEOparse passes over damage, so it is given only text that we have unpacked and checked."""
    import GEOparse

    GEOparse.set_verbosity("ERROR")
    with open_bytes(path) as stream, TemporaryDirectory() as folder, warnings.catch_warnings():
        kind = soft_type(stream.read(2000))
        if not kind:
            raise InputError(f"{path} is not a GEO SOFT file. Get it from GEO again.")
        stream.seek(0)
        plain, open_tables = Path(folder, "plain.soft"), 0
        pieces = chunks(stream, path)
        if platform and kind == "GSE":
            kind, pieces = "GPL", _platform_section(stream, path, platform)
        with plain.open("wb") as copy:
            for piece in pieces:
                copy.write(piece)
                open_tables += piece.count(b"_table_begin") - piece.count(b"_table_end")
        if open_tables > 0:
            raise InputError(
                f"{path} is cut short: a table in it has no end. Get it from GEO again."
            )
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        options = {"encoding": "utf-8", "errors": "replace"}
        try:
            return GEOparse.get_GEO(
                filepath=str(plain), geotype=kind, silent=True, open_kwargs=options
            )
        except (ValueError, KeyError, IndexError) as error:
            raise InputError(
                f"{path} is not a valid SOFT file ({error}). Get it from GEO again."
            ) from error


def _platform_section(lines: Iterable[bytes], path: Path, platform: str) -> Iterator[bytes]:
    """A family file's samples, which are most of it, need not be read."""
    start = f"^PLATFORM = {platform}".encode()
    lines = dropwhile(lambda line: line.rstrip() != start, lines)
    if not (first := next(lines, b"")):
        raise InputError(f"{path} has no table for {platform}. Get it from GEO again.")
    yield first
    yield from takewhile(lambda line: not line.startswith(b"^"), lines)


def _as_text(column: pd.Series) -> pd.Series:
    """GEOparse reads a column of IDs as numbers, and as floats if it has gaps."""
    return column.astype(str).str.strip().str.removesuffix(".0").where(column.notna())


def read_platform(path: Path, platform: str = "") -> pd.DataFrame:
    """A platform's annotation by probe, as text: from SOFT, .annot.gz, or a bare table.

    A series' family file may have several, so it needs the `platform`'s accession.
    """
    with open_bytes(path) as stream:
        if soft_type(stream.read(2000)):
            table = _parse(path, platform).table
        else:
            stream.seek(0)
            notes = next((number for number, line in enumerate(stream) if line[:1] != b"#"), 0)
            stream.seek(0)
            literally = {"dtype": str, "quoting": csv.QUOTE_NONE, "encoding_errors": "replace"}
            table = pd.read_csv(stream, sep="\t", skiprows=notes, **literally)
    return _by_probe(table, path)


def _by_probe(table: pd.DataFrame, path: Path, column: str = "ID") -> pd.DataFrame:
    if column not in table or table.empty:
        raise InputError(f"{path} has no table of probes with an ID column. Get it from GEO again.")
    return table.apply(_as_text).dropna(subset=column).drop_duplicates(column).set_index(column)


def read_soft(path: Path, platform: str = "") -> Series:
    """The samples of a family file, a GSM file or a GDS; of one `platform`, if it has several."""
    record = _parse(path)
    if record.geotype == "PLATFORM":
        raise InputError(f"{path} holds no samples. Give a series matrix, or a family SOFT file.")
    if record.geotype == "DATASET":
        return _data_set(record, path)
    samples = {record.name: record} if record.geotype == "SAMPLE" else record.gsms
    samples = {name: one for name, one in samples.items() if {"ID_REF", "VALUE"} <= set(one.table)}
    if not samples:
        raise no_values(path, record.metadata.get("supplementary_file", []))
    fields = pd.DataFrame([sample_fields(one.metadata) for one in samples.values()], list(samples))
    listed = sorted(set(fields.get("platform_id", pd.Series()).dropna()))
    if len(listed) > 1:
        if platform.upper() not in listed:
            raise InputError(
                f"{path} holds samples of the platforms {examples(listed, 9)}, whose probes and "
                f"values do not compare. Choose one, as with {option('platform', listed[0])}."
            )
        fields, listed = fields[fields["platform_id"] == platform.upper()], [platform.upper()]
    tables = (samples[name].table.drop_duplicates("ID_REF") for name in fields.index)
    columns = (table["VALUE"].set_axis(_as_text(table["ID_REF"])) for table in tables)
    values = pd.DataFrame(dict(zip(fields.index, columns, strict=True)))
    own = getattr(record, "gpls", {}).get(listed[0] if listed else "")
    probes = _by_probe(own.table, path) if own is not None and len(own.table) else None
    return Series(values.T.rename_axis(columns=None), fields.dropna(axis=1, how="all"), probes)


def _data_set(record: Any, path: Path) -> Series:
    """A curated data set names its own genes, and groups its samples into subsets."""
    table = record.table.set_axis(_as_text(record.table["ID_REF"]).to_list())
    values = table.filter(regex=r"^GSM\d+$")
    fields = record.columns.reindex(values.columns).astype(object)
    fields["platform_id"] = record.metadata["platform"][0]
    fields["organism_ch1"] = record.metadata.get("sample_organism", ["Homo sapiens"])[0]
    probes = table.drop(columns=values.columns)
    if "Gene symbol" not in probes and "IDENTIFIER" in probes:
        # Where a probe has no gene, this column repeats the probe, or gives a GenBank accession.
        given = _as_text(probes["IDENTIFIER"])
        no_gene = given.str.fullmatch(r"[A-Z]{1,2}_?\d{5,}(\.\d+)?|--.*") | (given == given.index)
        probes["Gene symbol"] = given.mask(no_gene)
    return Series(values.T, fields, _by_probe(probes, path, "ID_REF"))
