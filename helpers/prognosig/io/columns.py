"""Finding a column by its name, however that is written."""

import re

import pandas as pd

from prognosig.errors import InputError, MissingColumn, examples


def spelling(name: object) -> str:
    """A column's name without case, spaces or punctuation, as R and spreadsheets vary them."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def words(name: object) -> list[str]:
    """The words of "OS.time", "days_to_death" or "followUpMonths", in small letters."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(name)).casefold())


def column_of(table: pd.DataFrame, *names: str) -> pd.Series:
    """The column under the first of these names that the table has, however it is punctuated."""
    for name in names:
        found = (
            [name]
            if name in table
            else [column for column in table if spelling(column) == spelling(name)]
        )
        if len(found) > 1:
            raise InputError(
                f"The columns {examples(map(repr, found))} could each be {name!r}. Give the "
                "exact name."
            )
        if found:
            return table[found[0]]
    raise MissingColumn(
        f"There is no column {' or '.join(map(repr, names))}. The columns are: "
        f"{examples(map(repr, table.columns), 40)}."
    )
