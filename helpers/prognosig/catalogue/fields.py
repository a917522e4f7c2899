"""How a study's own clinical fields become our vocabulary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from prognosig.cohorts import vocabulary
from prognosig.cohorts.vocabulary import PER_YEAR, harmonise, number
from prognosig.errors import MissingColumn, require_known
from prognosig.io.columns import column_of

Finder = str | Callable[[pd.DataFrame], pd.Series]
TIMES = ("time", "relapse_time", "follow_up")


@dataclass(frozen=True)
class Fields:
    """For each field of the vocabulary: a column's name, several between "|", or a function.

    With no `time_unit`, it is read from the column's name, or else from the size of its values.
    A study with a `relapse` and no `event` gets disease-free survival: recurrence or death.
    """

    required: Mapping[str, Finder]
    optional: Mapping[str, Finder] = field(default_factory=dict)
    time_unit: str = ""

    def translate(
        self, samples: pd.DataFrame, mapping: Mapping[str, str] | None = None, time_unit: str = ""
    ) -> pd.DataFrame:
        """`mapping` and `time_unit` are the user's, and overrule ours."""
        for name in mapping or ():
            require_known(name, vocabulary.FIELDS, "clinical field")
        columns = {}
        for name, finder in {**self.required, **self.optional, **(mapping or {})}.items():
            try:
                columns[name] = finder(samples) if callable(finder) else _find(samples, finder)
            except MissingColumn as error:
                if name in self.required or name in (mapping or ()):
                    raise MissingColumn(f"Cannot find the field {name!r}. {error}") from None
        clinical = harmonise(samples, **columns)
        for name in clinical.columns.intersection(TIMES):
            unit = time_unit or self.time_unit or _unit_of(clinical[name], str(columns[name].name))
            require_known(unit, PER_YEAR, "time unit")
            clinical[name] /= PER_YEAR[unit]
        disease_free = "relapse" in clinical and "event" not in clinical
        return _with_disease_free(clinical) if disease_free else clinical


def _find(samples: pd.DataFrame, names: str) -> pd.Series:
    return column_of(samples, *([names] if names in samples else names.split("|")))


def _unit_of(times: pd.Series, name: str) -> str:
    named = [unit for unit in PER_YEAR if unit[:-1] in name.lower()]
    # No cancer cohort is followed for over 40 years, nor for less than 40 months at the longest.
    by_size = "days" if times.max() > 480 else "months" if times.max() > 40 else "years"
    return named[0] if named else by_size


def _with_disease_free(clinical: pd.DataFrame) -> pd.DataFrame:
    clinical = clinical.assign(follow_up=clinical.get("follow_up", float("nan")))
    relapsed, dead = clinical["relapse"], clinical.get("died", 0) == 1
    death_time = clinical["follow_up"].fillna(clinical["relapse_time"])
    return clinical.assign(
        time=clinical["relapse_time"].mask((relapsed == 0) & dead, death_time),
        event=((relapsed == 1) | dead).astype(float).where(relapsed.notna()),
    )


def millimetres(names: str) -> Finder:
    def find(samples: pd.DataFrame) -> pd.Series:
        sizes = number(_find(samples, names))
        return sizes * 10 if sizes.median() < 8 else sizes

    return find


def from_title(unwanted: str) -> Finder:
    return lambda samples: column_of(samples, "title").str.replace(unwanted, "", regex=True)
