"""Writing tables, with text that a spreadsheet will not run."""

import re
from pathlib import Path

import pandas as pd

from prognosig.io.atomic import write_file

FORMULA = re.compile(r"[\t\r]|\s*[=@]|\s*[+-](?![\d.]+(e[+-]?\d+)?$)")


def as_text(cell: object) -> object:
    """A leading apostrophe is the spreadsheets' own mark for 'this is not a formula'."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def csv_text(table: pd.DataFrame, digits: int = 6) -> str:
    """A named index is kept as the first column(s)."""
    table = table.reset_index() if any(table.index.names) else table.copy()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            table.isetitem(position, table.iloc[:, position].astype(object).map(as_text))
    return table.rename(columns=as_text).to_csv(
        index=False, float_format=f"%.{digits}g", lineterminator="\n"
    )


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_file(path, csv_text(table))
