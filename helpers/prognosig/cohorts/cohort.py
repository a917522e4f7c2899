"""A cohort: patients, their expression, and an account of what they are and are not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.cohorts.outcome import Outcome
from prognosig.cohorts.samples import is_normal
from prognosig.cohorts.subgroups import meets
from prognosig.cohorts.vocabulary import covariate
from prognosig.errors import InputError, examples, naming, option, require_known


@dataclass(frozen=True)
class Basis:
    """What a result rests on: its line in a footer, and how it falls short of the paper.

    Parameters
    ----------
    label : str
        Its words in a figure's footer.
    caveats : tuple of str
        Any of these keeps a claim from counting as reproduced.

    Examples
    --------
    >>> from prognosig.cohorts import Basis
    >>> Basis("MSigDB 6.2", ("the paper names no release",)).caveats
    ('the paper names no release',)
    """

    label: str
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Cohort:
    """Patients, their expression, and an account of what they are and are not.

    Parameters
    ----------
    name : str
        As shown in figures and messages.
    expression, clinical : DataFrame
        Samples x genes, and a row for each of the same patients in the same order.
    scale, endpoint : str
        In words: what the values are, and what counts as an event.
    scores : DataFrame
        Signature scores that came with the data.
    flow : tuple
        Each step of selection, with the number of patients left after it.
    caveats, gene_caveat : tuple of str, str
        How the patients, and the genes, differ from the paper's.
    notes : tuple of str
        What the reader converted, dropped or filled in.
    features : str, default "genes"
        Whether the columns are "genes" or "probes".
    files : mapping
        The SHA-256 of each unpinned file that was read.
    time_unit : str
        Of its clinical times, where that is known.
    reading : mapping
        For a user's file: what was read as its layout, identifiers, scale and clinical file.
    preparation : mapping
        What was settled in reading it, for `read_cohort(like=)` and a saved model.

    Attributes
    ----------
    outcome : Outcome
        The one named with `with_outcome`. It follows the patients through every subset.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> cohort.triple_negative().outcome
    <Outcome: 17 of 40 had the event, 1>
    """

    name: str
    expression: pd.DataFrame
    clinical: pd.DataFrame
    scale: str = "log2"
    endpoint: str = ""
    scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    flow: tuple[tuple[str, int], ...] = ()
    caveats: tuple[str, ...] = ()
    gene_caveat: str = ""
    notes: tuple[str, ...] = ()
    features: str = "genes"  # or "probes"
    files: Mapping[str, str] = field(default_factory=dict)  # SHA-256 of each unpinned file read
    time_unit: str = ""
    reading: Mapping[str, str] = field(default_factory=dict)
    preparation: Mapping[str, Any] = field(default_factory=dict)
    _outcome: Outcome | None = None

    def __post_init__(self) -> None:
        if not self.expression.index.equals(self.clinical.index):
            raise InputError(
                f"{self.name}: expression and clinical must list the same samples in the same "
                "order."
            )
        if not self.patients.is_unique:
            repeated = examples(self.patients[self.patients.duplicated()].unique())
            raise InputError(f"{self.name}: sample {repeated} is repeated. Give each its own ID.")
        if not self.flow:
            object.__setattr__(self, "flow", (("samples", len(self)),))

    @classmethod
    def join(
        cls, name: str, expression: pd.DataFrame, clinical: pd.DataFrame, **details: Any
    ) -> Self:
        """The patients who are in both tables, matched by ID."""
        patients = clinical.index[clinical.index.isin(expression.index)]
        flow = [("samples", len(clinical)), ("with expression", len(patients))]
        flow = flow[: 1 + (len(patients) < len(clinical))]
        rows = expression if expression.index.equals(patients) else expression.loc[patients]
        return cls(name, rows, clinical.loc[patients], flow=tuple(flow), **details)

    def __len__(self) -> int:
        return len(self.clinical)

    def __repr__(self) -> str:
        remarks = "; ".join(filter(None, [self.scale, *self.caveats, self.gene_caveat]))
        return (
            f"<Cohort {self.name}: {len(self):,} samples x {self.expression.shape[1]:,} "
            f"{self.features}; {remarks}>"
        )

    @property
    def patients(self) -> pd.Index:
        return self.clinical.index

    @property
    def outcome(self) -> Outcome:
        if self._outcome is None:
            raise InputError(f"No outcome has been named for {self.name}. Call with_outcome first.")
        return self._outcome

    @property
    def label(self) -> str:
        return f"{self.name} ({'; '.join([f'n = {len(self):,}', *self.caveats])})"

    @property
    def genes(self) -> Basis:
        """What a whole-transcriptome method rests on."""
        label = f"{self.expression.shape[1]:,} {self.features} in {self.name}"
        if not self.gene_caveat:
            return Basis(label)
        return Basis(f"{label} ({self.gene_caveat})", (f"only {label}",))

    def where(self, keep: ArrayLike, reason: str, name: str | None = None) -> Self:
        """The patients for whom `keep` is true. `reason` describes them in `flow`."""
        mask = np.asarray(
            keep.loc[self.patients] if isinstance(keep, pd.Series) else keep, dtype=bool
        )
        if mask.all():
            return replace(self, name=name or self.name)
        return replace(
            self,
            name=name or self.name,
            expression=self.expression[mask],
            clinical=self.clinical[mask],
            flow=(*self.flow, (reason, int(mask.sum()))),
            _outcome=None if self._outcome is None else self._outcome[mask],
        )

    def known(self, *fields: str) -> Self:
        """The patients with a value in each of these clinical fields."""
        for name in fields:
            require_known(name, self.clinical.columns, f"clinical field of {self.name}")
        return self.where(
            self.clinical[list(fields)].notna().all(axis=1), f"with known {', '.join(fields)}"
        )

    def triple_negative(self) -> Self:
        name = self.name if self.name.endswith("TNBC") else f"{self.name} TNBC"
        return self.where(meets(self.clinical, "triple-negative"), "triple-negative", name)

    def only(self, rules: str) -> Self:
        """The patients who meet every rule, as in "er-positive,age<50"."""
        cohort = self
        for rule in filter(None, map(str.strip, rules.split(","))):
            cohort = cohort.where(meets(cohort.clinical, rule), rule)
        return cohort

    def with_er(self, status: str) -> Self:
        return self.where(self.clinical["er"] == status, f"ER-{status}", f"{self.name} ER-{status}")

    def with_genes(self, genes: Iterable[str]) -> Self:
        return replace(self, expression=self.expression[list(genes)])

    def with_score(self, values: pd.Series, column: str = "score") -> Self:
        """The patients who have a score, with it as a clinical column."""
        return replace(self, clinical=self.clinical.assign(**{column: values})).known(column)

    def with_outcome(
        self,
        event: str,
        time: Any = None,
        positive: object = None,
        time_unit: str = "",
        **options: Any,
    ) -> Self:
        """The patients whose outcome is known, with it as `outcome`. See `Outcome.read`."""
        with naming(self.reading.get("clinical file") or self.name):
            unit = time_unit or self.time_unit
            if not time and (
                stated := "time_unit" * bool(time_unit) or "dates" * bool(options.get("dates"))
            ):
                raise InputError(f"{option(stated)} needs the times too: give {option('time')}.")
            if time and self.time_unit not in ("", unit):
                raise InputError(
                    f"its times are in {self.time_unit}. Leave out {option('time_unit')}."
                )
            outcome = Outcome.read(self.clinical, event, time, positive, unit, **options)
        normal = outcome.patients.to_series().map(lambda name: is_normal(str(name))).astype(bool)
        outcome = outcome.without(normal, "normal tissue", allow_lopsided_loss=True)
        return self.restricted_to(outcome, f"with known {', '.join([*outcome.columns[1:], event])}")

    def without_times(self) -> Self:
        """With two classes for its outcome: the event at any time, or not."""
        return replace(self, _outcome=replace(self.outcome, time=None, unit=""))

    def followed_for(self, minimum: float) -> Self:
        """Without those who had no event but left sooner than this: they might yet have had it."""
        outcome = Outcome.survival(self.outcome)
        early = ~outcome.event & (pd.Series(outcome.time) < minimum)
        reason = f"followed for under {minimum:g} {outcome.unit}".strip()
        kept = outcome.without(early, reason, allow_lopsided_loss=True)
        if kept.event.all():
            raise InputError(
                f"{self.name}: every patient without the event was {reason}. Check the time's "
                f"unit, or lower {option('min_follow_up')} or {option('horizon')}."
            )
        return self.restricted_to(kept, "followed for long enough")

    def restricted_to(self, outcome: Outcome, reason: str) -> Self:
        """The patients of an outcome, with it as their own."""
        return replace(self.where(self.patients.isin(outcome.patients), reason), _outcome=outcome)

    def with_covariates(self, names: Sequence[str]) -> Self:
        """With these clinical columns checked, and under the names as they are spelled here."""
        outcome = self.outcome.columns
        with naming(self.reading.get("clinical file") or self.name):
            columns = {name: covariate(self.clinical, name) for name in names}
            for name in (name for name, column in columns.items() if column.name in outcome):
                raise InputError(f"{name!r} is the outcome, so it cannot be a covariate too.")
        others = self.clinical.drop(columns=[column.name for column in columns.values()])
        return replace(self, clinical=others.assign(**columns))

    def with_caveat(self, caveat: str) -> Self:
        return replace(self, caveats=(*self.caveats, caveat))

    def split(self, share: float, random_state: int) -> tuple[Self, Self]:
        """Training and validation patients, with `share` of each outcome in validation."""
        from sklearn.model_selection import train_test_split  # slow to load

        _, held_out = train_test_split(
            self.patients,
            test_size=round(share * len(self)),
            stratify=self.outcome.event,
            random_state=random_state,
        )
        validation, whole = self.patients.isin(held_out), self.with_caveat("our own split")
        return (
            whole.where(~validation, "training", f"{self.name} training"),
            whole.where(validation, "validation", f"{self.name} validation"),
        )
