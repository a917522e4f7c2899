"""Choosing patients by a few words, such as "triple-negative" or "age<50"."""

import operator
import re

import pandas as pd

from prognosig.cohorts.vocabulary import comparable, er_status, number, receptor_status
from prognosig.errors import InputError, MissingColumn, examples
from prognosig.io.columns import column_of, spelling
from prognosig.io.tables import NUMBER

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
COMPARISONS |= {"=<": operator.le, "=>": operator.ge}
RULE = re.compile(r"(.+?)\s*(<=|>=|=<|=>|!=|==?|<|>)\s*(.+)")
STATUS = re.compile(r"(er|pr|her2|node)[ _-]?(positive|negative|\+|-)", re.IGNORECASE)


def meets(clinical: pd.DataFrame, rule: str) -> pd.Series:
    """Who meets a rule. A `MissingColumn` says that the table cannot tell."""
    if spelling(rule) in ("triplenegative", "tnbc"):
        negative = _status(clinical, "er", "negative") & _status(clinical, "her2", "negative")
        try:
            return negative & _status(clinical, "pr", "negative")
        except MissingColumn:  # few ER-negative tumours have the progesterone receptor
            return negative
    if found := STATUS.fullmatch(rule):
        status = {"+": "positive", "-": "negative"}.get(found[2], found[2].lower())
        return _status(clinical, found[1].lower(), status)
    if spelling(rule) in ("stagei", "stage1"):
        rule = "stage=I|IA|IB|1|1A|1B"
    if not (found := RULE.fullmatch(rule)):
        raise InputError(
            f"Cannot read the filter {rule!r}. Use triple-negative, er-positive, her2-negative, "
            "stage-I, or a column as in grade=2|3 or age<50."
        )
    column, sign, value = column_of(clinical, found[1]), found[2], found[3]
    if sign in COMPARISONS:
        if not NUMBER.fullmatch(value):
            raise InputError(f"The filter {rule!r} compares with {value!r}, which is no number.")
        limit = number(pd.Series([value])).item()
        return COMPARISONS[sign](number(column), limit)
    wanted = {comparable(one) for one in value.split("|")}
    return column.notna() & (column.astype(object).map(comparable).isin(wanted) == (sign != "!="))


def levels_named(clinical: pd.DataFrame, rules: str) -> str:
    """For a message: the values of each column that a rule tests for equality."""
    found = (RULE.fullmatch(rule.strip()) for rule in rules.split(","))
    columns = [column_of(clinical, one[1]) for one in found if one and one[2] not in COMPARISONS]
    return "".join(f"; {one.name} has {examples(one.dropna().unique(), 8)}" for one in columns)


def _status(clinical: pd.DataFrame, marker: str, status: str) -> pd.Series:
    if marker == "er" and (er := er_status(clinical, clinical.index)).notna().any():
        return er == status
    names = (f"{marker}{end}" for end in ("", " status", " ihc", " status ihc", " status by ihc"))
    return receptor_status(column_of(clinical, *names)) == status
