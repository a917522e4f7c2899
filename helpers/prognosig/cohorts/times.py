"""Follow-up times: from one column, from two, or from dates. A unit is never guessed."""

import re
from collections.abc import Sequence

import pandas as pd

from prognosig.cohorts.vocabulary import PER_YEAR, number, without_unknown
from prognosig.errors import InputError, examples, option, require_known
from prognosig.io.columns import column_of, words

UNIT_WORDS = {
    "days": {"day", "days"},
    "weeks": {"week", "weeks", "wks"},
    "months": {"month", "months", "mo", "mos", "mths"},
    "years": {"year", "years", "yr", "yrs"},
}
SHORT_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)\b.*")
DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?\b.*|.*[a-z]{3}.*\d\d.*|" + SHORT_DATE.pattern, re.I)


def unit_named(name: object) -> str:
    """The unit in a column's name, if it has exactly one."""
    own = {*words(name), *re.findall("days|months|years", str(name).lower())}
    found = [unit for unit, spellings in UNIT_WORDS.items() if spellings & own]
    return found[0] if len(found) == 1 else ""


def time_columns(time: str | Sequence[str] | None, table: pd.DataFrame | None = None) -> list[str]:
    """From a list, or from names with commas between them."""
    if not isinstance(time, str):
        return list(time or ())
    return (
        [time]
        if table is not None and time in table
        else [one.strip() for one in time.split(",") if one.strip()]
    )


def read_times(
    table: pd.DataFrame, names: Sequence[str], had_event: pd.Series, unit: str, dates: str
) -> tuple[pd.Series, str]:
    """Each patient's time to the event or to the last visit, and its unit if that is known."""
    require_known(unit, ("", *PER_YEAR), "time unit")
    columns = [without_unknown(column_of(table, name)) for name in names]
    name = ", ".join(str(column.name) for column in columns)
    if any(map(_holds_dates, columns)):
        found = unit or "days"
        columns = [x * (PER_YEAR[found] / 365.25) for x in _days_from_the_start(columns, dates)]
    else:
        units = [unit_named(column.name) for column in columns]
        found, columns = next(filter(None, units), unit), list(map(number, columns))
        if unit and found != unit:
            raise InputError(f"{name} is in {found}, not {unit}. Leave out {option('time_unit')}.")
        if found:
            columns = [
                x * (PER_YEAR[found] / PER_YEAR[own or found])
                for x, own in zip(columns, units, strict=True)
            ]
    if len(columns) > 2:
        raise InputError(f"{name} are too many. Name the event's time, and the last visit's.")
    if len(columns) == 2:
        # The event's time is the one that patients without the event lack; failing that, the first.
        at_event, last_visit = sorted(columns, key=lambda one: (one[had_event == 0] > 0).sum())
        columns = [at_event.where(had_event == 1, last_visit)]
    return columns[0].rename(name), found


def _holds_dates(column: pd.Series) -> bool:
    """A spreadsheet counts days from 1900. No follow-up is that long for every patient."""
    numbers = pd.to_numeric(column, errors="coerce").dropna()
    if len(numbers) > 3 and numbers.between(1900, 2100).all() and unit_named(column.name) != "days":
        raise InputError(f"Column {column.name!r} holds calendar years. Give dates, or durations.")
    if len(numbers) and (numbers.between(20_000, 60_000) | numbers.between(19e6, 21e6)).all():
        return True
    cells = column.dropna().astype(str)
    return "date" in words(column.name) or cells.map(DATE.fullmatch).notna().mean() > 0.5


def _days_from_the_start(columns: list[pd.Series], order: str) -> list[pd.Series]:
    require_known(order, ("", "dmy", "mdy"), "order of dates")
    if len(columns) < 2:
        raise InputError(
            f"Column {columns[0].name!r} holds dates. Name the start's column too, and then the "
            f"end's: {option('time', ['start', 'end'])}."
        )
    cells = pd.concat(columns).dropna().astype(str)
    parts = cells.str.extract(f"^{SHORT_DATE.pattern}").dropna().astype(int)
    possible = [way for way, month in (("dmy", 1), ("mdy", 0)) if (parts[month] <= 12).all()]
    if len(parts) and (order not in possible if order else len(possible) != 1):
        raise InputError(
            f"The dates ({examples(cells[cells.str.fullmatch(SHORT_DATE)], 3)}) do not show "
            "whether the day or the month comes first. Write them as 2020-03-31, or say which: "
            f"{option('dates', 'dmy')} or {option('dates', 'mdy')}."
        )
    days = [_as_days(column, (order or possible[0]) == "dmy") for column in columns]
    start = min(
        days, key=lambda one: sum((one - other).median() for other in days if (one - other).count())
    )
    return [one - start for one in days if one is not start]


def _as_days(column: pd.Series, day_first: bool) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        if not (column > 19e6).any():  # as a spreadsheet counts them
            return column.astype(float)
        column = column.map(
            lambda x: re.sub(r"(....)(..)", r"\1-\2-", f"{x:.0f}", count=1), "ignore"
        )

    def day(cell: object) -> float:
        short = SHORT_DATE.fullmatch(str(cell))
        moment = pd.to_datetime(str(cell), dayfirst=bool(short) and day_first, errors="coerce")
        if pd.isna(moment) or not DATE.fullmatch(str(cell)):
            sample = column.index[column == cell][0]
            raise InputError(
                f"Column {column.name!r}, sample {sample}: {cell!r} is not a date. Write it as "
                "2020-03-31."
            )
        return (moment.tz_localize(None) - pd.Timestamp("1899-12-30")).days

    return (
        column.astype(object)
        .map({cell: day(cell) for cell in column.dropna().unique()})
        .astype(float)
    )
