"""What happened to each patient: one of two classes, or an event in time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from prognosig.cohorts import vocabulary
from prognosig.cohorts.alignment import aligned, finite, patients_of
from prognosig.cohorts.times import read_times, time_columns
from prognosig.cohorts.vocabulary import EVENT_WORDS, meaning, plain
from prognosig.errors import InputError, examples, option
from prognosig.io.columns import column_of, words

GAP_CODES = {"-1", "-9", "-99", "9", "99", "999"}  # beside 0 and 1
LOPSIDED = 0.15  # the difference between the two outcomes' shares of patients lost
# In a column of this name, 1 may well mean that the event did not happen.
AMBIGUOUS_NAME = re.compile(
    r"cens|cnsr|alive|living|^(?!.*(event|death|died)).*(surviv(?!.*(status|indicator))|free\b)"
    r"|\bned\b|remission|^no[nt]?\b|nonresp|^rd$|residual|resistan"
)


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What happened to each patient: one of two classes, or an event in time.

    Make one with `read`, `of` or `survival`, or with `Cohort.with_outcome`. Which label is the
    event is known from its spelling or stated with `positive`, and never left to sort order. It
    can be given wherever a `y` is asked for, scikit-learn's searches included.

    Parameters
    ----------
    event : Series of bool
        By patient: did the event happen?
    time : Series, optional
        For survival: the time of the event, or of the last visit.
    label : object, default True
        The event, as the source spelled it.
    unit : str
        "days", "weeks", "months" or "years"; empty if it was not stated.
    left_out : Series
        By patient who is not here, the reason.
    others : tuple
        The labels that were taken as no event.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import Outcome
    >>> table = pd.DataFrame({"status": ["Living", "Deceased", None], "os": [60, 14, 3]})
    >>> Outcome.read(table, "status", "os", unit="months")
    <Outcome: 1 of 2 had the event, 'Deceased'; time in months; 1 left out, no status>
    """

    event: pd.Series
    time: pd.Series | None = None
    label: object = True
    unit: str = ""
    left_out: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    others: tuple[object, ...] = ()

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        event: str,
        time: str | Sequence[str] | None = None,
        positive: object = None,
        unit: str = "",
        *,
        dates: str = "",
        allow_lopsided_loss: bool = False,
        adverse: bool = False,
    ) -> Self:
        """From a table's columns. Patients with a gap are left out, and listed in `left_out`.

        `time` is one column; two, for the event's time and the last visit's; or dates, with the
        start as a further column. Their `unit` is read from their names, or stated. `dates` is
        "dmy" or "mdy", where the dates themselves do not show that. If it must be `adverse`, a
        response is not taken for the event unless it is named.
        """
        flags, label = _events(column_of(table, event), positive)
        known, names, times = flags.notna(), time_columns(time, table), None
        others = column_of(table, event)[flags == 0].drop_duplicates()
        if adverse and not _listed(positive) and meaning(label) == "response":
            raise InputError(
                f"Column {event!r} is a response, and this needs an event such as a recurrence. "
                f"Name that, as in {option('positive', next(iter(others), 'PD'))}."
            )
        if names:
            times, unit = read_times(table, names, flags, unit, dates)
            times = times[known]
        whole = cls(
            flags[known] == 1,
            times,
            label,
            unit,
            pd.Series(f"no {event}", table.index[~known], object),
            tuple(others[~others.map(meaning).duplicated()]),
        )
        return (
            whole
            if times is None
            else whole.without(times.isna(), f"no {times.name}", allow_lopsided_loss)
        )

    def without(self, lost: pd.Series, reason: str, allow_lopsided_loss: bool = False) -> Self:
        """Leave patients out, counted by outcome. Losing mostly one outcome biases any result."""
        lost = aligned(lost, self.patients)
        if not lost.any():
            return self
        from scipy.stats import fisher_exact  # slow to load

        counts = [[(side & lost).sum(), (side & ~lost).sum()] for side in (self.event, ~self.event)]
        gap = lost[self.event].mean() - lost[~self.event].mean()
        if abs(gap) > LOPSIDED and fisher_exact(counts).pvalue < 0.01 and not allow_lopsided_loss:
            had, other = (f"{gone} of {gone + kept}" for gone, kept in counts)
            raise InputError(
                f"{had} patients with the event, and {other} without it, have {reason}. Leaving "
                "them out would bias the result. If their times are in another column, name both: "
                f"{option('time', ['days_to_death', 'days_to_last_follow_up'])}. To go on without "
                f"them, pass {option('allow_lopsided_loss', True)}."
            )
        reasons = self.event[lost].map(
            {True: f"{reason}, with the event", False: f"{reason}, without it"}
        )
        return replace(self[~lost], left_out=pd.concat([self.left_out, reasons]))

    @classmethod
    def of(cls, event: Any, time: Any = None, positive: object = None, like: Any = None) -> Self:
        """From values with no gaps, or another Outcome; in the order of the rows of `like`."""
        if isinstance(event, cls):
            if positive not in (None, "") and not _same_event(positive, event.label):
                raise InputError(f"This outcome's event is {event.label!r}, not {positive!r}.")
            patients = patients_of(like, event.event) if like is not None else event.patients
            times = None if event.time is None else aligned(event.time, patients)
            return replace(event, event=aligned(event.event, patients), time=times)
        patients = patients_of(*(one for one in (like, event, time) if one is not None))
        flags, label = _events(aligned(event, patients), positive)
        finite(flags, "outcome")
        if time is not None:
            time = pd.Series(
                finite(time, "time", patients), patients, name=getattr(time, "name", None)
            )
        return cls(flags == 1, time, label)

    @classmethod
    def survival(
        cls, time: Any, event: Any = None, like: Any = None, positive: object = None
    ) -> Self:
        """From times and events; or, alone, an Outcome or a table of those two columns."""
        if event is None and isinstance(time, pd.DataFrame) and time.shape[1] == 2:
            time, event = time.iloc[:, 0], time.iloc[:, 1]
        if event is None and not (isinstance(time, cls) and time.time is not None):
            raise InputError(
                "Survival needs times and events: give both, an Outcome that has times, or a "
                "table with those two columns in that order."
            )
        return (
            cls.of(time, None, positive, like)
            if event is None
            else cls.of(event, time, positive, like)
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Several cohorts' outcomes, end to end."""
        alike = len({(one.unit, one.time is None) for one in parts}) == 1
        if not alike or not all(_same_event(a.label, b.label) for a in parts for b in parts):
            raise InputError("These outcomes differ in kind, event or time unit. Make them alike.")
        event, left_out = (
            pd.concat([getattr(one, part) for one in parts]) for part in ("event", "left_out")
        )
        time = None if parts[0].time is None else pd.concat([one.time for one in parts])
        return replace(parts[0], event=event, time=time, left_out=left_out)

    def __post_init__(self) -> None:
        if not isinstance(self.event, pd.Series) or self.event.dtype != bool:
            raise InputError("An Outcome holds a Series of booleans. Make it with Outcome.of.")
        if self.time is not None and (self.time < 0).any():
            negative = examples(self.time.index[self.time < 0])
            raise InputError(f"The time is negative for {negative}. Correct or drop them.")

    @property
    def patients(self) -> pd.Index:
        return self.event.index

    @property
    def columns(self) -> list[str]:
        """The columns that it was read from."""
        return [
            str(self.event.name),
            *([] if self.time is None else str(self.time.name).split(", ")),
        ]

    def in_unit(self, unit: str) -> Self:
        """With its times in the unit of another outcome's."""
        if self.time is None or unit == self.unit:
            return self
        if not unit or not self.unit:
            raise InputError("Only one of the two cohorts has a `time_unit`. State the other's.")
        ratio = vocabulary.PER_YEAR[unit] / vocabulary.PER_YEAR[self.unit]
        return replace(self, time=self.time * ratio, unit=unit)

    def span(self, years: float) -> float:
        """So many years, in this outcome's unit."""
        if not self.unit:
            raise InputError(
                f"The unit of {getattr(self.time, 'name', None) or 'the times'} is not known. "
                f"State it with {option('time_unit', 'months')} or the like, or give "
                f"{option('horizon')}."
            )
        return years * vocabulary.PER_YEAR[self.unit]

    @property
    def shape(self) -> tuple[int]:
        return self.event.shape

    def __len__(self) -> int:
        return len(self.event)

    def __array__(self, dtype: Any = None, copy: object = None) -> np.ndarray:
        return self.event.to_numpy(dtype or int)

    def __iter__(self) -> Iterator[int]:
        return iter(np.asarray(self).tolist())

    def __getitem__(self, rows: Any) -> Any:
        """By position or by a mask, as scikit-learn's splitters ask."""
        if isinstance(rows, int | np.integer):
            return int(self.event.iloc[rows])
        rows = aligned(rows, self.patients).to_numpy() if isinstance(rows, pd.Series) else rows
        rows = np.arange(len(self))[rows]
        times = None if self.time is None else self.time.iloc[rows]
        return replace(self, event=self.event.iloc[rows], time=times)

    def __str__(self) -> str:
        unit = "" if self.time is None else f"; time in {self.unit or 'an unstated unit'}"
        lost = "".join(f"; {n} left out, {why}" for why, n in self.left_out.value_counts().items())
        label = (
            int(self.label)
            if isinstance(self.label, float) and self.label in (0, 1)
            else self.label
        )
        rest = f"; no event is {examples(self.others, 12)}" * (len(self.others) > 1)
        return f"{self.event.sum()} of {len(self)} had the event, {label!r}{rest}{unit}{lost}"

    def __repr__(self) -> str:
        return f"<Outcome: {self}>"


def _events(labels: pd.Series, positive: Any) -> tuple[pd.Series, object]:
    """1, 0 or NaN for each patient, and the event's own label. Sort order never decides it."""
    distinct = labels.dropna().unique().tolist()
    meanings = {one: meaning(one) for one in distinct if plain(one) not in vocabulary.UNKNOWN}
    if {"0", "1"} == set(meanings.values()) - GAP_CODES and _listed(positive):
        meanings = {one: text for one, text in meanings.items() if text not in GAP_CODES}
    named = _listed(positive, distinct)
    levels, wanted = set(meanings.values()), set(map(meaning, named))
    kinds = [
        vocabulary.EVENTS.get(plain(one)) for one in {m: o for o, m in meanings.items()}.values()
    ]
    are_flags = levels <= {"0", "1"} and not {"censored", "event"} & set(map(plain, meanings))
    if not wanted and are_flags and AMBIGUOUS_NAME.search(" ".join(words(labels.name))):
        raise InputError(
            f"Column {labels.name!r} holds {examples(map(plain, meanings))}, and its name leaves "
            f"open which is the event. Say so: {option('positive', 0)} if 1 marks a patient who "
            f"was censored or spared, or {option('positive', 1)} if it marks the event."
        )
    # Plain flags stand for any event, and so does a group in which nobody had it.
    implied = wanted <= set(EVENT_WORDS) and (not wanted or levels <= {"0", "1"} or kinds == [0])
    if implied and None not in kinds and len(set(kinds)) == len(kinds):
        wanted = set(EVENT_WORDS)
    elif not wanted or not wanted <= levels:
        name = "The outcome" if labels.name is None else f"Column {labels.name!r}"
        absent = examples(repr(one) for one in named if meaning(one) not in levels)
        remedy = f"None is {absent}" if wanted else "They do not say which is the event"
        raise InputError(
            f"{name} has the values {examples(meanings, 8)}. {remedy}: name the event with "
            f"{option('positive')}, as one of them or several with commas between."
            + " If they are 1 and 2, as in R, subtract 1."
            * (levels == {"1", "2"})
        )
    flags = {label: float(text in wanted) for label, text in meanings.items()}
    found = list({meanings[label]: label for label in reversed(flags) if flags[label]}.values())
    label = found[0] if len(found) == 1 else found[::-1] or positive or True
    return labels.map(flags).astype(float), label


def _listed(positive: Any, labels: Sequence[object] = ()) -> list[Any]:
    if isinstance(positive, list | tuple | set):
        return list(positive)
    if isinstance(positive, str) and positive not in labels:
        return [one for one in positive.split(",") if one.strip()]
    return [] if positive is None else [positive]


def _same_event(first: Any, second: Any) -> bool:
    """Could these labels name one event? A plain flag could name any that is known as one."""
    a, b = (set(map(meaning, _listed(one))) for one in (first, second))
    return a == b or ({"1"} in (a, b) and a | b <= set(EVENT_WORDS))
