"""A user's expression file as labels and numbers, before we know which way round it is."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.io import tables
from prognosig.io.columns import spelling
from prognosig.io.matrix_text import (
    MISSING,
    Layout,
    read_body,
    read_rows,
    require_within_limit,
)
from prognosig.io.streams import chunks, open_bytes, read_line
from prognosig.io.tables import NUMBER, PREVIEW_ROWS, Header

# Columns of numbers that describe a gene, and are not samples.
ANNOTATIONS = {
    *("id", "idref", "entrez", "entrezid", "entrezgene", "entrezgeneid", "geneid", "ncbigeneid"),
    *("length", "genelength", "chr", "chromosome", "start", "end", "strand", "description"),
    *("sample", "sampleid", "patient", "patientid"),
}
PREVIEW_BYTES = 2**23


@dataclass(frozen=True)
class Matrix:
    labels: pd.DataFrame  # the text columns, under their names
    header: list[str]  # the names of the columns of numbers
    values: np.ndarray


def read_matrix(path: Path, decimal: str | None = None) -> Matrix:
    kind = tables.binary_format(path)
    if kind == "parquet":
        return _from_parquet(path)
    if kind == "excel":
        rows = tables.excel_rows(path)
        layout, first = _layout(rows, path, ",", decimal or ".")
        return _matrix(layout, *read_rows(rows[first:], layout, first + 1))
    with open_bytes(path) as stream:
        head = stream.read(PREVIEW_BYTES) + read_line(stream, path)
        if b"\n" not in head:
            head = head.replace(b"\r", b"\n")  # Excel for Mac ends lines with a bare return
        lines = head.split(b"\n", 4 * PREVIEW_ROWS)[: 4 * PREVIEW_ROWS]
        delimiter, rows = tables.split_rows(b"\n".join(lines).decode("utf-8-sig"), path)
        layout, first = _layout(rows, path, delimiter, decimal)
        # The size of the file foretells the size of the matrix, so one too large is refused at
        # once.
        require_within_limit(
            path, 0.9 * path.stat().st_size / len(head) * head.count(b"\n") * len(layout.numeric)
        )
        body = itertools.chain(head.split(b"\n", first)[first:], chunks(stream, path))
        return _matrix(layout, *read_body(body, layout, first + 1))


def _layout(
    rows: Sequence[Sequence[str]], path: Path, delimiter: str, decimal: str | None
) -> tuple[Layout, int]:
    """How the columns are to be read, and the number of the first row of values."""
    if rows and rows[0] and rows[0][0] in ("#1.2", "#1.3"):
        header, described, first = _gct_header(rows, path)
    else:
        header = tables.find_header(rows, path)
        described, first = 0, header.row + 1
    width = len(header.names)
    preview = [row for row in rows[first : first + PREVIEW_ROWS] if any(row) and len(row) >= width]
    preview = preview[: max(5, 50_000 // width)]
    columns = [
        [row[index] for row in preview if row[index] not in MISSING] for index in range(width)
    ]
    corner = next((index for index in range(width) if header.names[index] or columns[index]), 0)
    labels = [
        index
        for index, (name, cells) in enumerate(zip(header.names, columns, strict=True))
        if index <= max(corner, described)
        or not name
        or spelling(name) in ANNOTATIONS
        or (cells and not any(map(_starts_as_number, cells)))
    ]
    if len(labels) == width:
        raise InputError(
            f"{path} has no column of numbers under its header (line {header.row + 1}). Is it "
            "the expression file?"
        )
    layout = Layout(path, header.names, labels, delimiter)
    names = [header.names[index] for index in layout.numeric]
    if (
        sum(
            bool(NUMBER.fullmatch(name)) and not name.removesuffix(".0").isdigit() for name in names
        )
        > len(names) / 2
    ):
        raise InputError(
            f"{path}, line {header.row + 1}: the header holds values ({examples(names, 3)}). Add "
            "a row that names the columns."
        )
    mark = tables.decimal_mark(
        (cell for index in layout.numeric for cell in columns[index]), str(path), decimal
    )
    return Layout(path, header.names, labels, delimiter, mark), first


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


def _matrix(layout: Layout, labels: pd.DataFrame, values: np.ndarray) -> Matrix:
    if not len(values):
        raise InputError(f"{layout.path} has a header but no rows of values.")
    labels = labels.set_axis([layout.names[index] for index in layout.labels], axis=1)
    return Matrix(
        labels.loc[:, (labels != "").any().to_numpy()],
        [layout.names[index] for index in layout.numeric],
        values,
    )


def _from_parquet(path: Path) -> Matrix:
    table = tables.parquet_table(path)
    is_label = [
        dtype.kind not in "iuf" or spelling(name) in ANNOTATIONS
        for name, dtype in table.dtypes.items()
    ]
    is_label[0] = is_label[0] or (not any(is_label) and table.dtypes.iloc[0].kind in "iu")
    if not any(is_label) or all(is_label):
        raise InputError(f"{path} needs a column of gene or sample names, and columns of numbers.")
    numbers = table.loc[:, np.logical_not(is_label)]
    return Matrix(
        table.loc[:, is_label].astype(str),
        list(numbers.columns),
        numbers.to_numpy(float, na_value=np.nan),
    )
