"""Reading a user's table."""

from pathlib import Path

import pandas as pd

from prognosig.expression.vocabulary import number


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep=None, engine="python", dtype=str)


def numbers_in(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    return number(table[column])
