"""What happened to each patient: one of two classes, or an event in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from prognosig.cohorts import vocabulary
from prognosig.cohorts.alignment import aligned, finite, patients_of
from prognosig.errors import InputError, examples, naming, require_known
from prognosig.io.columns import column_of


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
        "days", "months" or "years"; empty if it was not stated.
    left_out : Series
        By patient who is not here, the reason.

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

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        event: str,
        time: str = "",
        positive: object = None,
        unit: str = "",
    ) -> Self:
        """From a table's columns. Patients with a gap are left out, and listed in `left_out`."""
        require_known(unit, ("", *vocabulary.PER_YEAR), "time unit")
        flags, label = _events(column_of(table, event), positive)
        times = vocabulary.number(column_of(table, time)) if time else None
        reasons = pd.Series(f"no {event}", table.index, object).where(flags.isna())
        if times is not None:
            reasons = reasons.mask(reasons.isna() & times.isna(), f"no {time}")
            times = times[reasons.isna()]
        return cls(flags[reasons.isna()] == 1, times, label, unit, reasons.dropna())

    @classmethod
    def of(cls, event: Any, time: Any = None, positive: object = None, like: Any = None) -> Self:
        """From values with no gaps, or another Outcome; in the order of the rows of `like`."""
        if isinstance(event, cls):
            if positive not in (None, "", event.label):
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
        if len({(one.unit, one.time is None) for one in parts}) > 1:
            raise InputError("These outcomes differ in kind or in time unit. Make them alike.")
        event, left_out = (
            pd.concat([getattr(one, part) for one in parts]) for part in ("event", "left_out")
        )
        time = None if parts[0].time is None else pd.concat([one.time for one in parts])
        return replace(parts[0], event=event, time=time, left_out=left_out)

    def __post_init__(self) -> None:
        if self.time is not None and (self.time < 0).any():
            negative = examples(self.time.index[self.time < 0])
            raise InputError(f"The time is negative for {negative}. Correct or drop them.")

    @property
    def patients(self) -> pd.Index:
        return self.event.index

    @property
    def shape(self) -> tuple[int]:
        return self.event.shape

    def __len__(self) -> int:
        return len(self.event)

    def __array__(self, dtype: Any = None, copy: object = None) -> np.ndarray:
        return self.event.to_numpy(dtype or int)

    def __getitem__(self, rows: Any) -> Self:
        """By position or by a mask, as scikit-learn's splitters ask."""
        rows = aligned(rows, self.patients).to_numpy() if isinstance(rows, pd.Series) else rows
        rows = np.arange(len(self))[rows]
        times = None if self.time is None else self.time.iloc[rows]
        return replace(self, event=self.event.iloc[rows], time=times)

    def __repr__(self) -> str:
        unit = "" if self.time is None else f"; time in {self.unit or 'an unstated unit'}"
        lost = "".join(f"; {n} left out, {why}" for why, n in self.left_out.value_counts().items())
        events = f"{self.event.sum()} of {len(self)} had the event, {self.label!r}"
        return f"<Outcome: {events}{unit}{lost}>"


def _events(labels: pd.Series, positive: object) -> tuple[pd.Series, object]:
    """1, 0 or NaN for each patient, and the event's own label. Sort order never decides it."""
    spelled = {label: vocabulary.plain(label) for label in labels.dropna().unique().tolist()}
    spelled = {label: text for label, text in spelled.items() if text not in vocabulary.UNKNOWN}
    levels, wanted = set(spelled.values()), "" if positive is None else vocabulary.plain(positive)
    known = vocabulary.EVENTS
    if wanted in levels and len(levels) <= 2:
        is_event = {text: text == wanted for text in levels}
    elif (
        levels <= set(known)
        and wanted in ("", *known)
        and (len(levels) < 2 or len({known[text] for text in levels}) == 2)
    ):
        is_event = {text: known[text] == known.get(wanted, 1) for text in levels}
    else:
        with naming("The outcome" if labels.name is None else f"Column {labels.name!r}"):
            raise InputError(
                f"its values are {examples(spelled, 8)}. An outcome needs exactly two"
                + (
                    f", one of them {positive!r}."
                    if wanted
                    else "; name the event with `positive`."
                )
                + " If they are 1 and 2, as in R, subtract 1." * (levels == {"1", "2"})
            )
    flags = {label: float(is_event[text]) for label, text in spelled.items()}
    label = next((label for label, flag in flags.items() if flag), positive or True)
    return labels.map(flags).astype(float), label
