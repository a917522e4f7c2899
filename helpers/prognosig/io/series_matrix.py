"""GEO's series-matrix format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.io.matrix_text import MISSING, Layout, read_body
from prognosig.io.streams import chunks, open_bytes, read_line

BEGIN, END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
PLAIN_TAGS = ("title", "source_name_ch1", "organism_ch1", "platform_id", "description")


@dataclass(frozen=True)
class Series:
    values: pd.DataFrame  # samples x probes
    samples: pd.DataFrame  # text: GEO's plain fields, and one column per characteristic
    probes: pd.DataFrame | None = None  # the platform's table, if the file carries it
    accession: str = ""


def sample_fields(tags: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """One sample's fields from its cells. A characteristic goes by its key, never its row."""
    fields = defaultdict(list)
    for tag, cells in tags.items():
        for cell in filter(None, cells):
            if tag in PLAIN_TAGS:
                fields[tag].append(cell)
            elif tag.startswith("characteristics_ch"):
                key, colon, value = (part.strip() for part in cell.partition(":"))
                key, value = (key, value) if colon else ("characteristics", key)
                if value not in MISSING:
                    fields[key if tag.endswith("ch1") else f"{key} (ch2)"].append(value)
    return {key: "; ".join(dict.fromkeys(values)) for key, values in fields.items()}


def no_values(path: Path, supplements: Sequence[str]) -> InputError:
    where = (
        f"Its data are probably in its supplementary files: {examples(supplements, 3)}."
        if supplements
        else "Look for its supplementary files in GEO."
    )
    return InputError(f"{path} has no table of values. {where} Give such a file instead.")


def read_series_matrix(path: Path, allow_empty: bool = False) -> Series:
    """An RNA-seq series has samples, but an empty table."""
    with open_bytes(path) as stream:
        tags, n_lines = _read_tags(stream, path)
        accessions = tags["!Sample_geo_accession"][0] if "!Sample_geo_accession" in tags else []
        if not accessions:
            raise InputError(f"{path} lists no samples. Get it from GEO again.")
        header = _cells(read_line(stream, path))
        if sorted(header[1:]) != sorted(set(accessions)) or len(header[1:]) != len(accessions):
            raise InputError(
                f"{path}, line {n_lines + 1}: the table's columns are not the samples listed "
                "above it. Get it from GEO again."
            )
        probes, values = read_body(_until_end(stream, path), Layout(path, header), n_lines + 2)
    if not len(values) and not allow_empty:
        raise no_values(path, [row[0] for row in tags.get("!Series_supplementary_file", ()) if row])

    by_sample = {
        tag.removeprefix("!Sample_"): rows
        for tag, rows in tags.items()
        if tag.startswith("!Sample_")
    }
    for tag, rows in by_sample.items():
        if any(len(row) != len(accessions) for row in rows):
            raise InputError(
                f"{path}: a !Sample_{tag} line does not have one cell for each of the "
                f"{len(accessions)} samples. Get it from GEO again."
            )
    fields = [
        sample_fields({tag: [row[index] for row in rows] for tag, rows in by_sample.items()})
        for index in range(len(accessions))
    ]
    matrix = pd.DataFrame(values.T, header[1:], probes.iloc[:, :1].to_numpy().ravel(), copy=False)
    samples = pd.DataFrame(fields, accessions, dtype=object).loc[matrix.index]
    own = (row[0] for row in tags.get("!Series_geo_accession", ()) if row)
    return Series(matrix, samples, accession=next(filter(re.compile(r"GSE\d+").fullmatch, own), ""))


def _cells(line: bytes) -> list[str]:
    # A bare carriage return inside a cell is not the end of a line.
    return [
        cell.strip().strip('"').strip()
        for cell in line.decode("utf-8-sig", "replace").replace("\r", " ").split("\t")
    ]


def _read_tags(stream: IO[bytes], path: Path) -> tuple[dict[str, list[list[str]]], int]:
    tags: dict[str, list[list[str]]] = defaultdict(list)
    number = 0
    while line := read_line(stream, path):
        number += 1
        if line.startswith(BEGIN):
            return dict(tags), number
        tag, *cells = _cells(line)
        if tag and not tags and not tag.startswith("!"):
            break
        if tag:
            tags[tag].append(cells)
    raise InputError(
        f"{path} is not a whole GEO series matrix: it has no {BEGIN.decode()} line. Get it from "
        "GEO again."
    )


def _until_end(stream: IO[bytes], path: Path) -> Iterator[bytes]:
    ended = False
    for piece in chunks(stream, path):  # to the very end, where gzip checks its sum
        if not ended:
            position = piece.rfind(END)
            ended = position >= 0
            yield piece[:position] if ended else piece
    if not ended:
        raise InputError(
            f"{path} is cut short: it has no {END.decode()} line. Get it from GEO again."
        )
