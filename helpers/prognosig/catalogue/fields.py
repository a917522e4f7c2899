"""How a study's own clinical fields become our vocabulary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from prognosig.cohorts import vocabulary
from prognosig.cohorts.times import unit_named
from prognosig.cohorts.vocabulary import PER_YEAR, harmonise, number
from prognosig.errors import MissingColumn, require_known
from prognosig.io.columns import column_of

Finder = str | Callable[[pd.DataFrame], pd.Series]
TIMES = ("time", "relapse_time", "follow_up")


@dataclass(frozen=True)
class Fields:
    """For each field of the vocabulary: a column's name, several between "|", or a function.

    With no `time_unit`, it is read from each column's name. Without that, times are left as they
    are, unless the study `needs_years`.
    A study with a `relapse` and no `event` gets disease-free survival: recurrence or death.
    """

    required: Mapping[str, Finder]
    optional: Mapping[str, Finder] = field(default_factory=dict)
    time_unit: str = ""
    needs_years: bool = True

    def translate(
        self, samples: pd.DataFrame, mapping: Mapping[str, str] | None = None, time_unit: str = ""
    ) -> tuple[pd.DataFrame, str]:
        """The table, and its time unit. The user's `mapping` and `time_unit` overrule ours."""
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
        result = "years"
        for name in clinical.columns.intersection(TIMES):
            if unit := time_unit or self.time_unit or unit_named(columns[name].name):
                require_known(unit, PER_YEAR, "time unit")
                clinical[name] /= PER_YEAR[unit]
            elif self.needs_years:
                raise MissingColumn(
                    f"Column {columns[name].name!r} does not say whether it is in days, months or "
                    "years. State its `time_unit`."
                )
            else:
                result = ""
        disease_free = "relapse" in clinical and "event" not in clinical
        return _with_disease_free(clinical) if disease_free else clinical, result


def _find(samples: pd.DataFrame, names: str) -> pd.Series:
    return column_of(samples, *([names] if names in samples else names.split("|")))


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
