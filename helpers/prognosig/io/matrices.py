"""A user's expression file as labels and numbers, before we know which way round it is."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import InputError, NoExpression, examples
from prognosig.io import frames, tables
from prognosig.io.matrix_text import MISSING, Layout, read_body, read_rows, require_within_limit
from prognosig.io.streams import chunks, open_text, read_line
from prognosig.io.tables import NUMBER, PREVIEW_ROWS, Header

PREVIEW_CHARACTERS = 2**23
# From the header, the columns that are to be read as text even if they hold numbers.
TextColumns = Callable[[Sequence[str]], Collection[str]]


@dataclass(frozen=True)
class Matrix:
    labels: pd.DataFrame  # the text columns, under their names
    header: list[str]  # the names of the columns of numbers
    values: np.ndarray
    first: str  # the name of the file's first column
    beside_text: np.ndarray  # by column of numbers: is there text, not the first, left; right?
    samples: pd.DataFrame | None = None  # as text, if the format has a table of them


def read_matrix(
    source: Any, decimal: str | None = None, sheet: str = "", text: TextColumns = lambda _: ()
) -> Matrix:
    path, content = frames.name_of(source), frames.load(source, sheet)
    if isinstance(content, frames.Frame):
        return _from_frame(content, path, text)
    if content is not None:
        layout, first = _layout(content, path, ",", decimal or ".", text)
        return _matrix(layout, *read_rows(content[first:], layout, first + 1))
    with open_text(path) as stream:
        head = stream.read(PREVIEW_CHARACTERS) + read_line(stream, path)
        lines = head.split("\n", 4 * PREVIEW_ROWS)[: 4 * PREVIEW_ROWS]
        delimiter, rows = tables.split_rows("\n".join(lines), path)
        layout, first = _layout(rows, path, delimiter, decimal, text)
        # The file's size foretells the matrix's, so one that is too large is refused at once.
        n_lines = 0.45 * path.stat().st_size / len(head) * head.count("\n")
        require_within_limit(path, n_lines * len(layout.numeric))
        body = itertools.chain(head.split("\n", first)[first:], chunks(stream, path))
        return _matrix(layout, *read_body((piece.encode() for piece in body), layout, first + 1))


def _layout(
    rows: Sequence[Sequence[str]],
    path: Path,
    delimiter: str,
    decimal: str | None,
    text: TextColumns,
) -> tuple[Layout, int]:
    """How the columns are to be read, and the number of the first row of values."""
    if rows and rows[0] and rows[0][0] in ("#1.2", "#1.3"):
        header, described, first = _gct_header(rows, path)
    elif lanes := _lane_header(rows):
        header, described, first = lanes
    else:
        header = tables.find_header(rows, path)
        described, first = -1, header.row + 1
    width = len(header.names)
    # Some exports repeat a unit, such as "normalized_count", under every sample's name.
    unit = set(filter(None, rows[first][1:])) if len(rows) > first + 1 and width > 2 else set()
    first += len(unit) == 1 and not unit & set(MISSING) and not _starts_as_number(*unit)
    preview = [row for row in rows[first : first + PREVIEW_ROWS] if any(row) and len(row) >= width]
    preview = preview[: max(5, 50_000 // width)]
    columns = [[row[at] for row in preview if row[at] not in MISSING] for at in range(width)]
    labels = {*range(described + 1), *_text_columns(header.names, columns, text, path)}
    numeric = [at for at in range(width) if at not in labels]
    names = [header.names[at] for at in numeric]
    if sum(bool(NUMBER.fullmatch(one)) and not _is_whole(one) for one in names) > len(names) / 2:
        raise InputError(
            f"{path}, line {header.row + 1}: the header holds values ({examples(names, 3)}). Add "
            "a row that names the columns."
        )
    mark = tables.decimal_mark((cell for at in numeric for cell in columns[at]), str(path), decimal)
    return Layout(path, header.names, sorted(labels), delimiter, mark, bool(decimal)), first


def _text_columns(
    names: Sequence[str], columns: Sequence[Sequence[str]], text: TextColumns, path: Path
) -> set[int]:
    """From each column's name and its first few cells."""
    wordy = {
        at for at, cells in enumerate(columns) if cells and not any(map(_starts_as_number, cells))
    }
    forced = set(text(names))
    labels = wordy | {at for at, name in enumerate(names) if not name or name in forced}
    corner = next((at for at, cells in enumerate(columns) if names[at] or cells), 0)
    cells = columns[corner]
    whole = [int(cell.removesuffix(".0")) for cell in cells if _is_whole(cell)]
    counts_rows = len(whole) == len(cells) > 2 and set(np.diff(whole)) == {1}
    padded = any(len(cell) > 1 and cell.isdigit() and cell[0] == "0" for cell in cells)
    # The first column is a label too, unless it holds measurements and the labels stand elsewhere.
    named_elsewhere = any(columns[at] for at in labels - {corner})
    if counts_rows or padded or not named_elsewhere or not all(map(_starts_as_number, cells)):
        labels.add(corner)
    if len(labels) == len(names):
        raise NoExpression(f"{path} has no column of expression values. Is it the right file?")
    return labels


def _is_whole(cell: str) -> bool:
    return cell.removesuffix(".0").isdecimal()


def _starts_as_number(cell: str) -> bool:
    """Also true of a badly written number, so that it is reported and not taken for a label."""
    return not cell.strip("+-0123456789.,'eE%$€ \u00a0\u2212") and any(map(str.isdigit, cell))


def _gct_header(rows: Sequence[Sequence[str]], path: Path) -> tuple[Header, int, int]:
    sizes = [int(cell) for cell in rows[1] if cell.isdigit()] if len(rows) > 3 else []
    if len(sizes) not in (2, 4):
        raise InputError(
            f"{path}, line 2: a GCT file gives its numbers of genes and samples here. Correct "
            "the line."
        )
    gene_fields, sample_fields = sizes[2:] or (1, 0)
    return Header(2, list(rows[2])), gene_fields, 3 + sample_fields


def _lane_header(rows: Sequence[Sequence[str]]) -> tuple[Header, int, int] | None:
    """NanoString names its samples in the first row, and other columns below the lanes' data."""
    for at, row in enumerate(rows[1:PREVIEW_ROWS], 1):
        named = [cell for cell in row if cell]
        if row and row[0].replace(" ", "") == "CodeClass" and len(named) < len(row) == len(rows[0]):
            return Header(0, [*named, *rows[0][len(named) :]]), len(named) - 1, at + 1
    return None


def _matrix(layout: Layout, labels: pd.DataFrame, values: np.ndarray) -> Matrix:
    if not len(values):
        raise InputError(f"{layout.path} has a header but no rows of values.")
    filled = labels.columns[(labels != "").any()]
    first = layout.names[min([*filled, *layout.numeric])]
    beside = np.column_stack([np.isin(layout.numeric, filled[1:] + side) for side in (1, -1)])
    labels = labels[filled].set_axis([layout.names[at] for at in filled], axis=1)
    return Matrix(labels, [layout.names[at] for at in layout.numeric], values, first, beside)


def _from_frame(frame: frames.Frame, path: Path, text: TextColumns) -> Matrix:
    table, names = frame.table, list(frame.table.columns)
    is_number = np.array([getattr(dtype, "kind", "O") in "iuf" for dtype in table.dtypes])
    preview = [["0.5"] if flag else ["text"] for flag in is_number]
    preview[0] = frames.as_text(table.iloc[:PREVIEW_ROWS, :1]).iloc[:, 0].dropna().to_list()
    labels = sorted(
        {*_text_columns(names, preview, text, path), *np.flatnonzero(~is_number).tolist()}
    )
    layout = Layout(path, names, labels)
    words = frames.as_text(table.iloc[:, labels].set_axis(labels, axis=1)).fillna("")
    values = table.iloc[:, layout.numeric].to_numpy(float, copy=True, na_value=np.nan)
    matrix = _matrix(layout, words.reset_index(drop=True), values)
    return replace(matrix, samples=None if frame.samples is None else frames.as_text(frame.samples))
