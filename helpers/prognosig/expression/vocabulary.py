"""The one clinical vocabulary: every source's spellings in, the same few values out."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from prognosig.errors import InputError, MissingColumn, examples

DAYS_PER_YEAR = 365.25
UNKNOWN = {"", "na", "n/a", "nan", "<na>", "null", "unknown", "u", "nc", "nx", "tx", "undef", "nd"}
YES = "1 yes y true"
NO = "0 no n false"

Translator = Callable[[pd.Series], pd.Series]


def _translate(column: pd.Series, meanings: Mapping[str, object]) -> pd.Series:
    """Look up each distinct value, ignoring case. A spelling that we do not know is an error."""
    translated = {}
    for value in column.dropna().unique():
        text = re.sub(r"\.0$", "", str(value).strip().lower())
        text = re.sub(r"^([01]):.*", r"\1", text)  # cBioPortal's "1:Recurred"
        text = re.sub(r"^(p?stage|grade|g(?=\d)|[cp](?=[tn]\d)) ?", "", text)
        if text not in meanings and text not in UNKNOWN:
            raise InputError(
                f"Column {column.name!r}, sample {column.index[column == value][0]}: cannot read "
                f"{value!r}. Use one of {', '.join(meanings)}, or leave the cell empty."
            )
        translated[value] = meanings.get(text, np.nan)
    return column.astype(object).map(translated)


def _spellings(meanings: Mapping[object, str]) -> Translator:
    """A translator from space-separated spellings; '_' stands for a space within one."""
    lookup = {
        spelling.replace("_", " "): meaning
        for meaning, spellings in meanings.items()
        for spelling in spellings.split()
    }
    return lambda column: _translate(column, lookup)


receptor_status = _spellings(
    {
        "positive": f"positive pos p + er+ erpos prpos herpos {YES}",
        "negative": f"negative neg - er- erneg prneg herneg {NO}",
        "indeterminate": "indeterminate i",
    }
)
response = _spellings({1.0: f"pcr responder {YES}", 0.0: f"rd ncr non-pcr npcr non-responder {NO}"})
happened = _spellings(
    {
        1.0: f"{YES} relapsed relapse recurred recurrent recurrence dead deceased died event",
        0.0: f"{NO} not_relapsed no_relapse not_recurred non-recurrent non-recurrence "
        "no_recurrence alive living censored",
    }
)
sex = _spellings({"female": "female f", "male": "male m"})
grade = _spellings({1.0: "1 i", 2.0: "2 ii", 3.0: "3 iii", np.nan: "4=indeterminate"})
t_stage = _spellings({f"T{level}": f"{level} t{level}" for level in range(5)})
node_status = _spellings({"negative": "0 n0 negative", "positive": "1 2 3 n1 n2 n3 positive"})
subtype = _spellings({name: name.lower() for name in ("Basal", "Her2", "LumA", "LumB", "Normal")})
stage = _spellings(
    {
        "0": "0",
        **{
            roman + letter: f"{roman}{letter} {digit}{letter}".lower()
            for digit, roman in enumerate(["I", "II", "III", "IV"], 1)
            for letter in ("", "A", "B", "C")
        },
        "inflammatory": "inflammatory",
    }
)


def number(column: pd.Series) -> pd.Series:
    known = column.mask(column.astype(str).str.strip().str.lower().isin(UNKNOWN))
    numbers = pd.to_numeric(known, errors="coerce").astype(float)
    unreadable = known[numbers.isna() & known.notna()]
    if len(unreadable):
        raise InputError(
            f"Column {column.name!r}, sample {unreadable.index[0]}: {unreadable.iloc[0]!r} is not "
            "a number. Correct it, or leave the cell empty."
        )
    return numbers


def text(column: pd.Series) -> pd.Series:
    return column.astype(object).str.strip()


# Times are in years and sizes in millimetres; responses, events and treatments are 1 or 0.
FIELDS: dict[str, Translator] = {
    "patient": text,
    "age": number,
    "sex": sex,
    "response": response,
    "er": receptor_status,
    "pr": receptor_status,
    "her2": receptor_status,
    "t_stage": t_stage,
    "stage": stage,
    "grade": grade,
    "size": number,
    "node": node_status,
    "pam50": subtype,
    "tp53": _spellings({"mutant": "mut mutant", "wild type": "wt wild_type"}),
    "integrative_cluster": text,
    "chemotherapy": happened,
    "radiotherapy": happened,
    "hormone_therapy": happened,
    "time": number,
    "event": happened,
    "relapse_time": number,
    "relapse": happened,
    "died": happened,
    "follow_up": number,
    "use": text,  # what the submitters used the array for
}


def spelling(name: object) -> str:
    """A column's name without case, spaces or punctuation, as R and spreadsheets vary them."""
    return re.sub(r"[\W_]", "", str(name).casefold())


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


def harmonise(table: pd.DataFrame, **fields: str | pd.Series) -> pd.DataFrame:
    """A clinical table in our vocabulary. Each keyword names a column of `table`, or is one."""
    columns = {
        field: FIELDS[field](column_of(table, source) if isinstance(source, str) else source)
        for field, source in fields.items()
    }
    return pd.DataFrame(columns, table.index).infer_objects()
