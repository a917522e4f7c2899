"""GEO's SOFT and platform files, through GEOparse."""

import csv
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from prognosig.errors import InputError
from prognosig.io.series_matrix import Series, no_values, sample_fields
from prognosig.io.streams import chunks, open_bytes

GEO_TYPES = {b"^DATABASE": "GSE", b"^SERIES": "GSE", b"^SAMPLE": "GSM"}
GEO_TYPES |= {b"^PLATFORM": "GPL", b"^Annotation": "GPL"}


def soft_type(head: bytes) -> str | None:
    return next(
        (kind for start, kind in GEO_TYPES.items() if head.lstrip().startswith(start)), None
    )


def _parse(path: Path) -> Any:
    """GEOparse passes over damage, so it is given only text that we have unpacked and checked."""
    import GEOparse

    GEOparse.set_verbosity("ERROR")
    with open_bytes(path) as stream, TemporaryDirectory() as folder, warnings.catch_warnings():
        kind = soft_type(stream.read(200))
        if not kind:
            raise InputError(f"{path} is not a GEO SOFT file. Get it from GEO again.")
        stream.seek(0)
        plain, open_tables = Path(folder, "plain.soft"), 0
        with plain.open("wb") as copy:
            for piece in chunks(stream, path):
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


def _as_text(column: pd.Series) -> pd.Series:
    """GEOparse reads a column of IDs as numbers, and as floats if it has gaps."""
    return column.astype(str).str.strip().str.removesuffix(".0").where(column.notna())


def read_platform(path: Path) -> pd.DataFrame:
    """A platform's annotation by probe, as text: from SOFT, .annot.gz, or a bare table."""
    with open_bytes(path) as stream:
        if soft_type(stream.read(200)):
            table = _parse(path).table
        else:
            stream.seek(0)
            notes = next((number for number, line in enumerate(stream) if line[:1] != b"#"), 0)
            stream.seek(0)
            literally = {"dtype": str, "quoting": csv.QUOTE_NONE, "encoding_errors": "replace"}
            table = pd.read_csv(stream, sep="\t", skiprows=notes, **literally)
    if "ID" not in table or table.empty:
        raise InputError(f"{path} has no table of probes with an ID column. Get it from GEO again.")
    return table.apply(_as_text).dropna(subset="ID").drop_duplicates("ID").set_index("ID")


def read_soft(path: Path) -> Series:
    """The samples of a family file, or the one sample of a GSM file."""
    record = _parse(path)
    samples = getattr(record, "gsms", {}) if record.geotype != "SAMPLE" else {record.name: record}
    if record.geotype == "PLATFORM":
        raise InputError(
            f"{path} holds no samples. Give a series matrix, or a family or sample SOFT file."
        )
    values = {
        name: sample.table["VALUE"].set_axis(_as_text(sample.table["ID_REF"]))
        for name, sample in samples.items()
        if {"ID_REF", "VALUE"} <= set(sample.table.columns)
    }
    if not values:
        raise no_values(path, record.metadata.get("supplementary_file", []))
    fields = pd.DataFrame(
        [sample_fields(samples[name].metadata) for name in values], list(values), dtype=object
    )
    return Series(pd.DataFrame(values).T.rename_axis(columns=None), fields)
