"""A user's table, as they really save it: finding its separator, header and decimal mark."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.errors import InputError, examples, option
from prognosig.io import frames
from prognosig.io.matrix_text import MISSING, split_cells, ungrouped
from prognosig.io.streams import open_text

DELIMITERS = ("\t", ";", ",", "|", " ")
PREVIEW_ROWS = 60
MAX_TABLE_BYTES = 2**28
SAMPLE_COLUMNS = ("sample", "sampleid", "samplename", "geoaccession")
PATIENT_COLUMNS: tuple[str, ...] = ("patient", "patientid", "patientno", "patientnumber", "mrn")
PATIENT_COLUMNS += ("subject", "subjectid", "usubjid", "casesubmitterid", "bcrpatientbarcode")
ID_COLUMNS = (*SAMPLE_COLUMNS[:3], "id", *PATIENT_COLUMNS, "geoaccession")
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")


@dataclass(frozen=True)
class Header:
    row: int  # counted from 0
    names: list[str]  # one for every column of the body


def split_rows(text: str, path: Path) -> tuple[str, list[list[str]]]:
    """The separator that cuts the most rows alike, and the rows that it gives."""
    if "\0" in text:
        raise InputError(f"{path} is not a table in any form that we read. Save it as CSV.")
    preview = [line for line in text[: 2**24].splitlines()[: 4 * PREVIEW_ROWS] if line.strip()]

    def agreement(delimiter: str) -> float:
        counts = Counter(
            re.sub(r'"[^"]*"', "", line).strip(" ").count(delimiter) for line in preview
        )
        return max((rows for count, rows in counts.items() if count), default=0)

    # Decimal commas and spaces cut rows alike too, so the earlier separators need only come close.
    votes = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    delimiter = next(one for one in DELIMITERS if votes[one] >= 0.5 * max(votes.values()))
    return delimiter, split_cells(text, delimiter, path)


def find_header(rows: Sequence[Sequence[str]], path: Path) -> Header:
    """The first row that names the body's columns, below any titles, notes and blank rows."""
    filled = [(number, row) for number, row in enumerate(rows[: 4 * PREVIEW_ROWS]) if any(row)]
    if len(filled) < 2:
        raise InputError(f"{path} has no table: it needs a header and at least one row.")
    body = [row for _, row in filled[len(filled) // 2 :]]
    width = max(map(len, body), key=Counter(map(len, body)).__getitem__)
    used = {index for row in body for index, cell in enumerate(row[:width]) if cell}
    for (number, row), (_, below) in itertools.pairwise(filled):
        if row[0].startswith("#") and (below[0].startswith("#") or not _has_number(below)):
            continue
        named = {index for index, cell in enumerate(row) if cell}
        if len(row) == width - 1 == len(named) and len(below) == width and _is_data(below, body):
            return Header(number, ["", *row])  # R writes no name over its row names
        # Only the corner may be unnamed. With two columns, that tells a header from a title.
        if len(used) > 1 and used - {min(used)} <= named:
            return Header(number, [*row, *[""] * width][: max(width, max(named) + 1)])
        if _has_number(row) and len(named) > 2:
            break
    raise InputError(
        f"{path}: no row names all the columns (the first reads {examples(filled[0][1], 3)!r}). "
        "Give every column a name, and separate them by commas, semicolons or tabs."
    )


def _is_data(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """A header has no numbers or gaps, and its names do not come again in their columns."""
    repeats = any(
        cell == other[index]
        for other in body
        if other is not row
        for index, cell in enumerate(row[: len(other)])
    )
    return _has_number(row) or repeats or any(cell in MISSING for cell in row[1:])


def _has_number(row: Sequence[str]) -> bool:
    return any(NUMBER.fullmatch(cell) for cell in row[1:])


def decimal_mark(cells: Iterable[str], where: str, given: str | None = None) -> str:
    """A comma or a point. One that could be grouping thousands is an error, unless `given`."""
    if given:
        return given
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in ".,"}
    mark = max(marked, key=lambda mark: len(marked[mark]))
    if marked[mark] and all(GROUPED.fullmatch(cell) for cell in marked[mark]):
        large = [cell for cell in numbers if cell.isdigit() and 40 < int(cell) < 1000]
        if large:
            other = "," if mark == "." else "."
            raise InputError(
                f"{where}: {marked[mark][0]!r}, beside {large[0]!r}, could be a decimal or a "
                f"number of thousands. If thousands, pass {option('decimal', other)}; if a "
                f"decimal, {option('decimal', mark)}."
            )
    return mark


def read_table(source: Any, sheet: str = "") -> pd.DataFrame:
    """A small table, such as a clinical one, as text by line number. Gaps are NaN."""
    path, content = frames.name_of(source), frames.load(source, sheet)
    if isinstance(content, frames.Frame):
        return frames.as_text(content.table if content.samples is None else content.samples)
    if content is None:
        with open_text(path) as stream:
            text = stream.read(MAX_TABLE_BYTES + 1)
        if len(text) > MAX_TABLE_BYTES:
            raise InputError(
                f"{path} is over the limit of {MAX_TABLE_BYTES // 2**20} MB for such a table. Is "
                "it the expression file?"
            )
    rows = split_rows(text, path)[1] if content is None else content
    header = find_header(rows, path)
    body, width = {}, len(header.names)
    for line, row in enumerate(rows[header.row + 1 :], header.row + 2):
        if any(row) and (len(row) < width or any(row[width:])):
            raise InputError(
                f"{path}, line {line}: {len(row)} cell(s), where the header has {width}. "
                "Complete or remove the line."
            )
        if any(row):
            body[line] = row[:width]
    table = pd.DataFrame(body.values(), list(body), header.names, dtype=object)
    table = table.mask(table.isin(frames.BLANK))
    table = table.loc[:, (table.columns != "") | table.notna().any()]
    if not table.columns.is_unique:
        raise InputError(
            f"{path}: the column "
            f"{examples(map(repr, table.columns[table.columns.duplicated()]))} is there twice. "
            "Rename one."
        )
    return table


def as_numbers(column: pd.Series, where: str, decimal: str | None = None) -> pd.Series | None:
    """The column as floats, if every cell that it has is a number."""
    if decimal:
        column = column.map(lambda cell: ungrouped(cell, decimal), na_action="ignore")
    cells = column.dropna()
    if not all(NUMBER.fullmatch(cell) for cell in cells):
        return None
    mark = decimal_mark(cells, f"{where}, column {column.name!r}", decimal)
    mixed = (
        cells[cells.str.contains("," if mark == "." else ".", regex=False)] if len(cells) else cells
    )
    if len(mixed):
        raise InputError(
            f"{where}, column {column.name!r}, row {mixed.index[0]}: {mixed.iloc[0]!r} does not "
            f"have the decimal mark {mark!r} of the others. Use one mark."
        )
    return column.map(lambda cell: float(cell.replace(",", ".")), na_action="ignore").astype(float)
