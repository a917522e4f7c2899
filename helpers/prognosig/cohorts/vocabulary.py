"""The one clinical vocabulary: every source's spellings in, the same few values out."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from prognosig.errors import InputError, MissingColumn, examples
from prognosig.io.columns import column_of
from prognosig.io.tables import NUMBER

PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
# Ways of saying that there is no value. TCGA puts its own in brackets, and one in quotes.
NOT_GIVEN = {"", "na", "n/a", "nan", "<na>", "null", "unknown", "missing", "?", "--", "'--", "nd"}
NOT_GIVEN |= {
    f"not {done}" for done in ("available", "applicable", "evaluated", "reported", "done")
}
NOT_GIVEN |= {"not known", "not assessed", "not performed"}
NOT_GIVEN |= {"performed but not available", "discrepancy"}
UNKNOWN = NOT_GIVEN | {"u", "unk", "nc", "nx", "tx", "gx", "undef", "ne", "pending", "ltfu"}
UNKNOWN |= {"not evaluable", "not assessable", "lost to follow-up", "lost to follow up"}
YES = "1 yes y true"
NO = "0 no n false"

Translator = Callable[[pd.Series], pd.Series]


def plain(label: object) -> str:
    """Without case, stray spaces or a float's ".0". Of cBioPortal's "1:Dead", the known half."""
    text = str(label).strip().strip("[]").casefold().replace("_", " ").removesuffix(".0")
    code, _, word = text.partition(":")
    return text if code not in ("0", "1") else word.strip() if word.strip() in EVENTS else code


def meaning(label: object) -> str:
    """The same text for labels that mean the same, such as Dead and 1:DECEASED."""
    return str(OUTCOME_WORDS.get(plain(label), plain(label)))


def comparable(label: object) -> object:
    """Equal for any two codings of one fact, such as 1 and pCR, or P and positive."""
    text = plain(label)
    return {"f": "female", "m": "male"}.get(text, EVENTS.get(text, RECEPTORS.get(text, text)))


def _translate(column: pd.Series, meanings: Mapping[str, object]) -> pd.Series:
    """Look up each distinct value, ignoring case. A spelling that we do not know is an error."""
    translated = {}
    for value in column.dropna().unique():
        text = re.sub(r"^(p?stage|grade|g(?=\d)|[cp](?=[tn]\d)) ?", "", plain(value))
        if text not in meanings and text not in UNKNOWN:
            raise InputError(
                f"Column {column.name!r}, sample {column.index[column == value][0]}: cannot read "
                f"{value!r}. Use one of {', '.join(meanings)}, or leave the cell empty."
            )
        translated[value] = meanings.get(text, np.nan)
    return column.astype(object).map(translated)


def _lookup(meanings: Mapping[object, str]) -> dict[str, object]:
    """From space-separated spellings; '_' stands for a space within one."""
    return {
        spelling.replace("_", " "): meaning
        for meaning, spellings in meanings.items()
        for spelling in spellings.split()
    }


def _spellings(meanings: Mapping[object, str]) -> Translator:
    return partial(_translate, meanings=_lookup(meanings))


POSITIVE = f"positive positve pos p + er+ er_positive er-positive erpos prpos herpos {YES}"
NEGATIVE = f"negative neg - er- er_negative er-negative erneg prneg herneg {NO}"
RECEPTORS = _lookup({1.0: POSITIVE, 0.0: NEGATIVE})
receptor_status = _spellings(
    {
        "positive": POSITIVE,
        "negative": NEGATIVE,
        "indeterminate": "indeterminate i equivocal borderline",
    }
)
# The one vocabulary of outcomes. The spellings on one line mean the same.
OUTCOME_WORDS = _lookup(
    {
        "1": f"{YES} event",
        "0": f"{NO} no_event non-event censored",
        "response": "pcr cr responder responders response responded complete_response",
        "no response": "rd pd ncr non-pcr npcr no_pcr non-responder non-responders nonresponder "
        "non_responder no_response non-response residual_disease progressive_disease",
        "relapse": "relapsed relapse recurred recurrent recurrence recurred/progressed "
        "progressed progression",
        "no relapse": "not_relapsed no_relapse not_recurred non-recurrent non-recurrence "
        "no_recurrence diseasefree disease_free disease-free recurrence-free relapse-free "
        "no_progression progression-free ned",
        "death": "dead deceased died death",
        "alive": "alive living",
        "case": "case",
        "control": "control",
    }
)
EVENT_WORDS = ("1", "response", "relapse", "death", "case")
EVENTS = {word: float(meaning in EVENT_WORDS) for word, meaning in OUTCOME_WORDS.items()}
happened = partial(_translate, meanings=EVENTS)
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


def without_unknown(column: pd.Series, spellings: set[str] = UNKNOWN) -> pd.Series:
    """With a gap wherever the column says in words that there is no value."""
    if column.dtype.kind in "biufM":
        return column
    return column.mask(column.isin([x for x in column.dropna().unique() if plain(x) in spellings]))


def number(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "fi":
        return column.astype(float)
    known = without_unknown(column)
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
    "response": happened,
    "er": receptor_status,
    "pr": receptor_status,
    "her2": receptor_status,
    "t_stage": t_stage,
    "stage": stage,
    "listed_stage": number,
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
    "arm": text,
    "use": text,  # what the submitters used the array for
}


def harmonise(table: pd.DataFrame, **fields: str | pd.Series) -> pd.DataFrame:
    """A clinical table in our vocabulary. Each keyword names a column of `table`, or is one."""
    columns = {
        field: FIELDS[field](column_of(table, source) if isinstance(source, str) else source)
        for field, source in fields.items()
    }
    return pd.DataFrame(columns, table.index).infer_objects()


def er_status(clinical: pd.DataFrame | None, samples: pd.Index) -> pd.Series:
    """Each sample's ER status, under any usual column name; NaN where it is not given."""
    names = ["er", "er status", "er status ihc", "er status by ihc", "er ihc", "estrogen receptor"]
    names += ["estrogen receptor status", "breast carcinoma estrogen receptor status"]
    try:
        er = column_of(pd.DataFrame(clinical), *names)
    except MissingColumn:
        return pd.Series(np.nan, samples, dtype=object)
    if not er.index.isin(samples).any():
        raise InputError(
            f"The clinical table's index ({examples(er.index, 3)}) has none of the samples "
            f"({examples(samples, 3)}). Index it by sample ID."
        )
    return receptor_status(er).reindex(samples)


def covariate(table: pd.DataFrame, name: str) -> pd.Series:
    """One stray word must not turn a column of numbers into categories."""
    column = column_of(table, name)
    if column.dtype == object:
        cells = column.dropna()
        numeric = cells.map(lambda cell: bool(NUMBER.fullmatch(str(cell)))).astype(bool)
        if numeric.mean() > 0.5 and cells[numeric].nunique() > 6:
            return number(column)
    return column
