"""A cohort: patients, their expression, and an account of what they are and are not."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.errors import InputError, examples, require_known
from prognosig.signatures.scoring import pam50


@dataclass(frozen=True)
class Basis:
    """What a result rests on: its line in a footer, and how it falls short of the paper."""

    label: str
    caveats: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Cohort:
    """`expression` (samples x genes) and `clinical` list the same patients in the same order.

    `clinical` speaks the vocabulary of `prognosig.expression.vocabulary`. `scores` holds signature
    scores that came with the data. `flow` counts the patients left after each step. `caveats` says
    how the patients differ from the paper's, and `gene_caveat` how the genes do.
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
    files: Mapping[str, str] = field(
        default_factory=dict
    )  # the unpinned files read: SHA-256 by path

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
        flow = (*self.flow, (reason, int(mask.sum())))
        return replace(
            self,
            name=name or self.name,
            expression=self.expression[mask],
            clinical=self.clinical[mask],
            flow=flow,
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
        receptors = self.clinical.reindex(columns=["er", "pr", "her2"])
        return self.where((receptors == "negative").all(axis=1), "triple-negative", name)

    def with_er(self, status: str) -> Self:
        return self.where(self.clinical["er"] == status, f"ER-{status}", f"{self.name} ER-{status}")

    def with_genes(self, genes: Iterable[str]) -> Self:
        return replace(self, expression=self.expression[list(genes)])

    def with_score(self, values: pd.Series, column: str = "score") -> Self:
        """The patients who have a score, with it as a clinical column."""
        return replace(self, clinical=self.clinical.assign(**{column: values})).known(column)

    def with_subtypes(self) -> Self:
        """With PAM50 calls from the expression, where the source has none."""
        if "pam50" in self.clinical:
            return self
        calls = pam50(self.expression, self.clinical, allow_partial=True)
        coverage = calls.attrs["coverage"]
        caveats = (*self.caveats, f"PAM50 from {coverage}") if coverage.missing else self.caveats
        return replace(self, clinical=self.clinical.assign(pam50=calls["subtype"]), caveats=caveats)

    def split(self, share: float, by: str, random_state: int) -> tuple[Self, Self]:
        """Training and validation patients, with `share` of each class of `by` in validation."""
        from sklearn.model_selection import train_test_split  # slow to load

        _, held_out = train_test_split(
            self.patients,
            test_size=round(share * len(self)),
            stratify=self.clinical[by],
            random_state=random_state,
        )
        validation = self.patients.isin(held_out)
        whole = replace(self, caveats=(*self.caveats, "our own split"))
        return (
            whole.where(~validation, "training", f"{self.name} training"),
            whole.where(validation, "validation", f"{self.name} validation"),
        )
