"""The body of a delimited matrix: labels and numbers, read in bounded pieces."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from prognosig.errors import InputError

MISSING: tuple[str, ...] = (
    "",
    "NA",
    "na",
    "N/A",
    "n/a",
    "#N/A",
    "NaN",
    "nan",
    "null",
    "NULL",
    "Null",
    "None",
)
MISSING += ("#DIV/0!", "#NUM!", "#VALUE!", "#NV", "-", "--", ".", "Undetermined", "Undet.", "No Ct")
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class Layout:
    path: Path
    names: Sequence[str]  # of all columns
    labels: Sequence[int] = (0,)  # the columns that hold text
    delimiter: str = "\t"
    decimal: str = "."
    grouped: bool = False  # may the other mark separate thousands?
    numeric: list[int] = field(init=False)

    def __post_init__(self) -> None:
        text = set(self.labels)
        object.__setattr__(
            self, "numeric", [index for index in range(len(self.names)) if index not in text]
        )


def require_within_limit(path: Path, values: float) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_VALUES:,} values. Split it by sample."
        )


def read_body(
    pieces: Iterable[bytes], layout: Layout, first_line: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The label columns, by position, and the numbers. Blank rows are dropped."""
    labels, blocks, line = [], [], first_line
    for piece in pieces:
        try:
            text, numbers = _read_regular(piece, layout)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            # Arrow is fast but strict, and does not say where it stopped.
            text, numbers = read_rows(
                split_cells(piece.decode(), layout.delimiter, layout.path), layout, line
            )
        line += piece.count(b"\n")
        filled = (text != "").any(axis=1).to_numpy() | ~np.isnan(numbers).all(axis=1)
        labels.append(text[filled])
        blocks.append(numbers if filled.all() else numbers[filled])
        require_within_limit(layout.path, sum(block.size for block in blocks))
    if not blocks:
        return read_rows([], layout, first_line)
    values = np.empty((sum(map(len, blocks)), len(layout.numeric)))
    start = 0
    while blocks:  # each block is freed once copied, so the matrix is never held twice
        block = blocks.pop(0)
        values[start : start + len(block)], start = block, start + len(block)
    return pd.concat(labels, ignore_index=True), values


def split_cells(text: str, delimiter: str, path: Path) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise InputError(
            f"{path}: cannot be split into cells ({error}). Check its quotation marks."
        ) from error


def read_rows(
    rows: Iterable[Sequence[str]], layout: Layout, first_line: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Cell by cell, naming the place of the first that is not a number."""
    labels, numbers, width = [], [], len(layout.names)
    for line, row in enumerate(rows, first_line):
        if not any(row):
            continue
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"{layout.path}, line {line}: {len(row)} cell(s), starting {row[0][:40]!r}, "
                f"where the header has {width}. Complete or remove the line."
            )
        labels.append([row[index] for index in layout.labels])
        numbers.append(
            np.array([_number(row[index], layout, line, index) for index in layout.numeric])
        )
    return pd.DataFrame(labels, columns=list(layout.labels), dtype=object), np.reshape(
        numbers, (len(labels), len(layout.numeric))
    )


def ungrouped(cell: str, decimal: str) -> str:
    """Without the marks between its thousands."""
    marks = "[., \u00a0']".replace(decimal, "")
    is_grouped = re.fullmatch(rf"-?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?", cell)
    return re.sub(marks, "", cell) if is_grouped else cell


def _number(cell: str, layout: Layout, line: int, column: int) -> float:
    if cell in MISSING:
        return np.nan
    cell = ungrouped(cell, layout.decimal) if layout.grouped else cell
    other_mark = "," if layout.decimal == "." else "."
    if other_mark not in cell and "_" not in cell:
        with suppress(ValueError):
            return float(cell.replace(",", "."))
    raise InputError(
        f"{layout.path}, line {line}, column {layout.names[column]!r}: {cell[:40]!r} is not a "
        f"number with the decimal mark {layout.decimal!r}. Correct it, or leave the cell empty."
    )


def _read_regular(piece: bytes, layout: Layout) -> tuple[pd.DataFrame, np.ndarray]:
    names = [str(index) for index in range(len(layout.names))]
    types = dict.fromkeys(names, pa.float64()) | {
        names[index]: pa.string() for index in layout.labels
    }
    table = arrow_csv.read_csv(
        pa.BufferReader(piece),
        # Every block has a fixed cost for each column, so a wide table gets large blocks.
        arrow_csv.ReadOptions(
            column_names=names, block_size=min(max(2**21, 2**12 * len(names)), 2**27)
        ),
        arrow_csv.ParseOptions(delimiter=layout.delimiter),
        arrow_csv.ConvertOptions(
            column_types=types, null_values=MISSING, decimal_point=layout.decimal
        ),
    )
    text = pd.DataFrame(
        {
            index: [cell.strip().strip('"') for cell in table[index].to_pylist()]
            for index in layout.labels
        },
        dtype=object,
    )
    batches = table.select(layout.numeric).to_batches()
    if not batches:
        raise pa.ArrowInvalid("no rows")
    return text, np.vstack([batch.to_tensor(null_to_nan=True).to_numpy() for batch in batches])
