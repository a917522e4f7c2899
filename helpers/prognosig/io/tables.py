"""A user's table, as they really save it: finding its separator, header and decimal mark."""

import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from prognosig.errors import InputError, examples, option
from prognosig.io.columns import column_of, spelling
from prognosig.io.matrix_text import MISSING, require_within_limit, split_cells
from prognosig.io.streams import not_utf8, open_bytes

DELIMITERS = ("\t", ";", ",", "|", " ")
PREVIEW_ROWS = 60
MAX_TABLE_BYTES, MAX_WORKBOOK_BYTES = 2**28, 2**30
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
MAGIC = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet"}
ID_COLUMNS = ("sample", "sampleid", "samplename", "id", "patient", "patientid", "geoaccession")
SAMPLE_COLUMNS = (*ID_COLUMNS, "")


@dataclass(frozen=True)
class Header:
    row: int  # counted from 0
    names: list[str]  # one for every column of the body


def binary_format(path: Path) -> str | None:
    with open_bytes(path) as stream:
        return MAGIC.get(stream.read(4))


def split_rows(text: str, path: Path) -> tuple[str, list[list[str]]]:
    """The separator that cuts the most rows alike, and the rows that it gives."""
    if "\0" in text:
        raise InputError(not_utf8(path))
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


def excel_rows(path: Path) -> list[list[str]]:
    """The cells of the one sheet that holds a table."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as workbook:
            if sum(member.file_size for member in workbook.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_WORKBOOK_BYTES // 2**30} GB, the limit for a "
                    "workbook. Save it as CSV."
                )
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, keep_default_na=False
        )
    except Exception as error:  # each Excel engine has its own errors
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Save it as CSV."
        ) from error
    tables = {name: sheet for name, sheet in sheets.items() if min(sheet.shape) > 1}
    if len(tables) != 1:
        raise InputError(
            f"{path} has {len(tables)} sheets with a table ({examples(tables)}). Save the one "
            "you mean by itself."
        )
    return [[_cell_text(cell) for cell in row] for row in next(iter(tables.values())).to_numpy()]


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return cell.strftime("%Y-%m-%d") if isinstance(cell, date) else str(cell).strip()


def parquet_table(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        shape = parquet.read_metadata(path)
        require_within_limit(path, shape.num_rows * shape.num_columns)
        table = pd.read_parquet(path)
    except (ArrowException, OSError) as error:
        raise InputError(
            f"{path} is not a Parquet file that can be read ({error}). Write it again."
        ) from error
    if not isinstance(table.index, pd.RangeIndex) or table.index.name:
        table = table.reset_index(names=table.index.name or "")
    return table.rename(columns=str)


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
            raise InputError(
                f"{where}: {marked[mark][0]!r}, beside {large[0]!r}, could be a decimal or a "
                "number of thousands. Save the numbers without separators between thousands, or "
                f"pass {option('decimal', mark)}."
            )
    return mark


def read_table(path: Path) -> pd.DataFrame:
    """A small table, such as a clinical one, as text by line number. Gaps are NaN."""
    kind = binary_format(path)
    if kind == "parquet":
        table = parquet_table(path)
        rows = [
            list(table.columns),
            *table.convert_dtypes().astype(object).map(_cell_text).to_numpy().tolist(),
        ]
    elif kind == "excel":
        rows = excel_rows(path)
    else:
        with open_bytes(path) as stream:
            content = stream.read(MAX_TABLE_BYTES + 1)
            if len(content) > MAX_TABLE_BYTES:
                raise InputError(
                    f"{path} is over the limit of {MAX_TABLE_BYTES // 2**20} MB for such a "
                    "table. Is it the expression file?"
                )
            _, rows = split_rows(content.decode("utf-8-sig"), path)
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
    table = table.mask(table.isin(MISSING[:-1]))  # "None" can be a treatment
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


def index_by_sample(
    table: pd.DataFrame, samples: pd.Index | None, where: str, column: str = ""
) -> pd.DataFrame:
    """Indexed by `column`, or the one that holds most `samples`, or one named like an ID."""
    if column:
        ids = column_of(table, column)
    else:
        named = sorted(
            table, key=lambda name: (*SAMPLE_COLUMNS, spelling(name)).index(spelling(name))
        )
        ids = table[named[0]]
        if samples is not None:
            # An unnamed first column may be row numbers, which must not pass for sample IDs.
            found = {
                name: table[name].dropna().drop_duplicates().isin(samples).sum() for name in named
            }
            by_name = [name for name in named if spelling(name) in ID_COLUMNS and found[name]]
            ids = table[max(by_name or named, key=found.__getitem__)]
    if samples is not None and not ids.isin(samples).any():
        raise InputError(
            f"{where}: no sample ID matches the expression file. Column {ids.name!r} has "
            f"{examples(ids, 3)}; the expression file has {examples(samples, 3)}. Spell them "
            "alike, leading zeros included."
        )
    if ids.isna().any() or not ids.is_unique:
        line = ids.index[ids.isna() | ids.duplicated()][0]
        problem = "has no sample ID" if pd.isna(ids[line]) else f"repeats sample {ids[line]}"
        raise InputError(
            f"{where}, line {line} {problem} (column {ids.name!r}). Give each sample one row, or "
            f"name the ID column with {option('sample_column')}."
        )
    return table.set_axis(ids.to_list())
