"""The set-up that the response notebooks share: its cohorts, two signatures and the panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from prognosig.cohorts.cohort import Basis, Cohort
from prognosig.cohorts.pooling import pool
from prognosig.cohorts.user_signatures import read_signatures
from prognosig.compendium.notebook import Input, Notebook
from prognosig.evaluation.association import Association, associate
from prognosig.evaluation.estimate import Estimate
from prognosig.evaluation.panel import compare_with_panel
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.models.baselines import direction
from prognosig.models.response_signature import ResponseSignature
from prognosig.parallel import in_jobs
from prognosig.signatures.panel import Entry, score_panel
from prognosig.sources.cache import cached

TRAINING = "hatzis_discovery"
VALIDATION = ("gse20194", "hatzis_validation", "gse20271", "gse32646", "gse22093", "hess")
GROUPS: dict[str, Callable[[Cohort], Cohort]] = {
    "all": lambda cohort: cohort,
    "ER+": lambda cohort: cohort.with_er("positive"),
    "ER−": lambda cohort: cohort.with_er("negative"),
    "TNBC": Cohort.triple_negative,
}


@dataclass(frozen=True)
class Scored:
    """One group of one cohort, with the response score that the paper uses for it."""

    cohort: Cohort
    scores: pd.Series

    @property
    def y(self) -> pd.Series:
        return self.cohort.clinical["response"]

    @property
    def association(self) -> Association:
        return associate(self.y, self.scores)

    def where(self, keep: pd.Series, reason: str) -> "Scored":
        cohort = self.cohort.where(keep, reason)
        return Scored(cohort, self.scores[cohort.patients])

    def independent(self) -> "Scored":
        return self.where(self.cohort.clinical["duplicate"] != "confirmed", "not duplicates")


@dataclass(frozen=True)
class CohortResult:
    """Our score and the panel in one group of one validation cohort."""

    name: str
    n: int
    auc: Estimate
    panel: pd.DataFrame
    using: list[Input]


class ResponseStudy:
    """Trains on GSE25055's role, and validates on whichever of the other six cohorts are here.

    `duplicates` goes to `pool`. `signature_files` add a user's own signatures to the panel.
    """

    def __init__(
        self,
        nb: Notebook,
        duplicates: str,
        n_permutations: int = 1000,
        signature_files: Sequence[str] = (),
    ) -> None:
        self.nb, self.duplicates, self.signature_files = nb, duplicates, signature_files
        self.model = ResponseSignature(n_permutations=n_permutations, random_state=nb.seed)
        self._panels: dict[Cohort, tuple[pd.DataFrame, pd.DataFrame]] = {}
        self.training = nb.cohort(TRAINING).known("response")
        self.cohorts = {
            role: cohort.known("response") for role, cohort in nb.available(VALIDATION).items()
        }

    @cached_property
    def pooled(self) -> Cohort:
        pooled = cached(pool)(list(self.cohorts.values()), self.training, self.duplicates)
        if len(self.cohorts) == len(VALIDATION):
            return pooled
        names = " and ".join(cohort.name for cohort in self.cohorts.values())
        return replace(pooled, caveats=(f"{names} only, of six cohorts", *pooled.caveats))

    @property
    def absent(self) -> str:
        """What the missing validation cohorts need."""
        return "; ".join(self.nb.missing[role] for role in VALIDATION if role in self.nb.missing)

    @property
    def using(self) -> list[Input]:
        trained = Basis(f"trained on {self.training.label}", self.training.caveats)
        return [trained, self.training.genes, self.pooled, self.pooled.genes]

    @cached_property
    def rps(self) -> ResponseSignature:
        return self.fit(self.training)

    @cached_property
    def tnbc_rps(self) -> ResponseSignature:
        return self.fit(self.training.triple_negative())

    def fit(self, cohort: Cohort, **settings: int | None) -> ResponseSignature:
        return (
            clone(self.model)
            .set_params(**settings)
            .fit(cohort.expression, cohort.clinical["response"])
        )

    def score(
        self, group: str, cohort: Cohort | None = None, signature: ResponseSignature | None = None
    ) -> Scored:
        """A group of `cohort`, by default the pooled one, with samples placed as in the paper.

        RPS is computed in the whole cohort. TNBC-RPS is computed among its TNBC patients.
        """
        cohort = self.pooled if cohort is None else cohort
        members = GROUPS[group](cohort)
        among = members if group == "TNBC" else cohort
        if len(among) < SMALLEST_REFERENCE:
            return Scored(
                members.where(np.zeros(len(members), bool), "enough to score"),
                pd.Series(dtype=float),
            )
        signature = signature or (self.tnbc_rps if group == "TNBC" else self.rps)
        values = signature.decision_function(among.expression, among.expression, allow_partial=True)
        return Scored(members, pd.Series(values, among.patients)[members.patients])

    def rescore_without_self(self) -> pd.Series:
        """TNBC-RPS of each pooled patient who is also in training, from weights without them."""
        training, pooled = self.training.triple_negative(), self.pooled.triple_negative()
        twins = pooled.clinical["training_twin"].dropna()
        distinct = twins.unique()
        refits = in_jobs(partial(_score_without, self.model, training, pooled), distinct)
        scores = dict(zip(distinct, refits, strict=True))
        return pd.Series(
            {sample: scores[twin][sample] for sample, twin in twins.items()}, dtype=float
        )

    @cached_property
    def entries(self) -> list[Entry]:
        library = self.nb.data.gene_sets
        own = [
            entry
            for file in self.signature_files
            for entry in read_signatures(Path(file), library.resolver())
        ]
        return [*library.panel(), *own]

    @cached_property
    def panel_table(self) -> pd.DataFrame:
        return self._panel_of(self.pooled)[1]

    @property
    def panel_basis(self) -> Basis:
        label = (
            f"our panel of {self.panel_table['scored'].sum()} signatures, with the coverage in "
            "its table"
        )
        return Basis(label, ("our own panel, since the paper's list is not available",))

    def panel_scores(self, group: str, cohort: Cohort | None = None) -> pd.DataFrame:
        """A group's panel scores. Lists take their direction from that group in training."""
        cohort = self.pooled if cohort is None else cohort
        scores, table = self._panel_of(cohort)
        trainees = GROUPS[group](self.training)
        known = self._panel_of(self.training)[0].loc[trainees.patients]
        signs = known.apply(partial(direction, trainees.clinical["response"])).reindex(table.index)
        signs[table["direction"] == "published"] = 1
        return (scores * signs).loc[GROUPS[group](cohort).patients].dropna(axis=1, how="all")

    def against_panel(self, group: str, cohort: Cohort | None = None) -> pd.DataFrame:
        """Every signature's AUC in a group, and our score's lead over it."""
        scored = self.score(group, cohort)
        table = compare_with_panel(scored.y, scored.scores, self.panel_scores(group, cohort))
        return table.join(self.panel_table[["group", "status"]])

    def by_cohort(self, group: str) -> dict[str, CohortResult]:
        """By role, each validation cohort scored from its own data."""
        results = {}
        for role, cohort in self.cohorts.items():
            scored = self.score(group, cohort)
            using: list[Input] = [self.training, self.training.genes, cohort, cohort.genes]
            results[role] = CohortResult(
                cohort.name,
                len(scored.y),
                scored.association.auc,
                self.against_panel(group, cohort),
                using,
            )
        return results

    def _panel_of(self, cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
        if cohort not in self._panels:
            self._panels[cohort] = score_panel(self.entries, cohort.expression, cohort.clinical)
        return self._panels[cohort]


def _score_without(
    model: ResponseSignature, training: Cohort, pooled: Cohort, twin: str
) -> pd.Series:
    others = training.patients != twin
    refitted = clone(model).fit(training.expression[others], training.clinical["response"][others])
    return pd.Series(
        refitted.decision_function(pooled.expression, pooled.expression, allow_partial=True),
        pooled.patients,
    )
