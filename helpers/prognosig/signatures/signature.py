"""What every signature is: something to fit on a reference, and then to score samples with."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import UnscoredWarning, examples, require_known
from prognosig.expression.checks import (
    gene_profile,
    named,
    require_alike,
    require_reference_size,
)
from prognosig.expression.genes import GeneResolver
from prognosig.expression.identifiers import packaged_resolver
from prognosig.expression.likeness import from_elsewhere, specimen
from prognosig.expression.normalise import matched_to, standardised
from prognosig.signatures.centring import (
    CENTRINGS,
    MIX,
    balanced_landmarks,
    cohort_landmarks,
    status_for_mix,
)
from prognosig.signatures.matching import Coverage, Match, match


@dataclass(frozen=True)
class Score:
    """One signature's values, with what a reader must know about how they were made.

    Parameters
    ----------
    title : str
        The signature's.
    values : Series
        By sample.
    coverage : Coverage
        The genes that it was made from.
    remark : str
        Any other way in which it is not the published score.
    details : DataFrame
        What else was computed on the way, such as PAM50's correlations.
    placed : str
        In words, the mix that the samples were placed against.
    arms : Series, optional
        Each sample's arm, for a score whose arms are not on one scale.
    peers : DataFrame, optional
        The reference's own `value` and `arm`; by default the samples are their own peers.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.signatures import as_signature
    >>> x = load_cohort("hess", "simulated").expression.drop(columns="PGR")
    >>> as_signature("oncotype_dx", allow_partial=True).score(x).caveats
    ('Oncotype DX (15 of 16 genes)',)
    """

    title: str
    values: pd.Series
    coverage: Coverage
    remark: str = ""
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    placed: str = ""
    arms: pd.Series | None = None
    peers: pd.DataFrame | None = None

    def as_peers(self) -> pd.DataFrame:
        table = pd.DataFrame({"value": self.values, "arm": "" if self.arms is None else self.arms})
        return table.reset_index(drop=True)

    @property
    def label(self) -> str:
        """Such as 'Oncotype DX (8 of 16 genes)'."""
        parts = filter(None, [str(self.coverage) if self.coverage.total else "", self.remark])
        return f"{self.title} ({', '.join(parts)})".removesuffix(" ()")

    @property
    def caveats(self) -> tuple[str, ...]:
        return (self.label,) if self.coverage.missing or self.remark else ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Signature(ABC):
    """Something to fit on a reference cohort, and then to score any samples with.

    Published scores, gene lists, weighted tables and fitted models are all of this kind;
    `as_signature` makes them. A new kind implements `coverage`, `fit` and `score`. None is ever
    changed in place.

    Parameters
    ----------
    name, title : str
        Its column's name, and its name for people.
    source, status : str
        Where it came from; and whether our version is "exact", "second-hand" or a "substitute".
    groups : tuple of str
        The patients whom it was proposed for; none means any.
    directed : bool, default True
        Is a high score known to mean higher risk, or likelier response?
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    trains_itself : bool, default False
        Does `on_other_genes` learn each list's direction?
    centring : str, default "balanced"
        A cohort-relative score is placed against 60% ER-positive tumours; or with "cohort",
        against the cohort as it is, which is genefu's way.
    er : str, optional
        "positive" or "negative", for a cohort of one status.
    state : mapping
        All that `fit` learned.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig import load_cohort
    >>> from prognosig.signatures import as_signature
    >>> x = load_cohort("hess", "simulated").expression
    >>> fitted = as_signature("oncotype_dx").fit(x)
    >>> alone, batch = fitted.score(x[:1]), fitted.score(x)
    >>> print(np.isclose(alone.values.iloc[0], batch.values.iloc[0]))
    True
    """

    name: str = ""
    title: str = "Module"
    source: str = ""
    status: str = "exact"
    groups: tuple[str, ...] = ()
    directed: bool = True
    allow_partial: bool = False
    trains_itself: bool = False  # does `on_other_genes` learn each list's direction?
    centring: str = "balanced"
    er: str | None = None
    # All that `fit` learned. Its keys are part of the model file's format.
    state: Mapping[str, Any] = field(default_factory=dict)
    risk_cuts: ClassVar[tuple[float, ...]] = ()
    limits: ClassVar[tuple[float, ...]] = ()  # at which it is clipped

    def __post_init__(self) -> None:
        require_known(self.centring, CENTRINGS, "centring")
        require_known(self.er or "positive", MIX, "ER status")

    @abstractmethod
    def coverage(self, expression: pd.DataFrame) -> Coverage:
        """Which of its genes `expression` has."""

    @abstractmethod
    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        """A copy that places any samples against `reference`, one alone as in a batch."""

    @abstractmethod
    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        """Each sample's score. Until it is fitted, the samples are their own reference."""

    def using(self, **options: Any) -> Self:
        """A copy with other options."""
        for name in options:
            require_known(name, (one.name for one in fields(self)), f"option of {self.title}")
        return replace(self, **options)

    def adapted_to(self, batch: pd.DataFrame) -> Self:
        """For samples from elsewhere, of which `batch` is a cohort. If unfitted, fit it on that."""
        return replace(self, state={})

    def has_meaningful_cut(self, coverage: Coverage) -> bool:
        """Does its published cut-off carry over to the scale on which we give it?"""
        return False

    def shares_work_with(self, other: "Signature") -> bool:
        """Is its score among the `details` of the other's?"""
        return False

    def from_shared(self, other: Score) -> Score:
        """Its own score, from that of a signature which it `shares_work_with`."""
        raise NotImplementedError

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        """Samples x lists: the scores if each list stood in for the genes that it has here."""
        own, free = self.coverage(cohort.expression).found, self.using(state={}, allow_partial=True)
        tables = (cohort.expression[genes].set_axis(own[: len(genes)], axis=1) for genes in lists)
        return pd.DataFrame(dict(enumerate(free.score(x, cohort.clinical).values for x in tables)))

    def __repr__(self) -> str:
        return f"<Signature {self.title}{', fitted' * bool(self.state)}>"


def known_by(state: Mapping[str, Any]) -> pd.DataFrame:
    """What new samples are compared with. Models of format 1 have only the signatures' genes."""
    return state.get("specimen", state.get("reference", pd.DataFrame()))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Formula(Signature):
    """A signature that is arithmetic on a table of genes."""

    by: str = "symbol"  # or "probe", to match the published probes by name
    collapse: str = "highest_mean"
    needs: float = 0.7  # the share of its genes, unless `allow_partial`
    fewest: int = 1
    constants: pd.DataFrame | None = None  # of the ER mix; by default the packaged ones
    # Its own patients then fix the mix by themselves, so that no other patient can move them.
    for_er_positive: ClassVar[bool] = False

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """A row per gene or probe: its identifiers and constants."""

    @property
    def relative(self) -> bool:
        """Does it place a sample against a cohort?"""
        return True

    @property
    def balances(self) -> bool:
        return self.relative and self.state.get("centring", self.centring) == "balanced"

    def formula(
        self, x: pd.DataFrame, reference: Match, clinical: pd.DataFrame | None
    ) -> pd.Series | pd.DataFrame:
        """From its genes in the samples and in the reference. In a table, the score comes first."""
        raise NotImplementedError  # unless `_score` is the signature's own

    def remark(self, coverage: Coverage) -> str:
        return ""

    def coverage(self, expression: pd.DataFrame) -> Coverage:
        return self._match(named(expression)).coverage

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        reference = named(reference)
        found, placed = self._placed(reference, clinical)
        table = self.table if self.by == "symbol" else pd.DataFrame({"symbol": self.table["probe"]})
        own = [gene is not None for gene in GeneResolver(table).resolve(reference.columns)]
        # Every signature keeps the same genes of it, so that all judge new samples alike.
        published = reference.columns[pd.notna(packaged_resolver().resolve(reference.columns))]
        state: dict[str, Any] = {
            "reference": reference.loc[:, own].reset_index(drop=True),
            "placed": placed,
        }
        state["centring"] = self.centring
        state |= {
            "landmarks": found.landmarks,
            "specimen": specimen(reference, published),
        }
        return replace(self, state=state)

    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        expression = named(expression)
        return self._for(expression)._score(expression, clinical)

    def on_other_genes(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None = None
    ) -> pd.DataFrame:
        """Each stand-in takes its gene's mean and spread, and so its place in the formula."""
        x, clinical = cohort.expression, cohort.clinical
        found, _ = self.using(state={}, allow_partial=True)._placed(x, clinical)
        own, z = found.values, standardised(x, x).fillna(0).to_numpy().T.copy()
        centre, spread = own.mean().to_numpy(), own.std().to_numpy()

        def scores(genes: pd.Index) -> np.ndarray:
            values = z[np.resize(x.columns.get_indexer(genes), len(centre))].T * spread + centre
            other = pd.DataFrame(values, own.index, own.columns)
            result = self.formula(other, replace(found, values=other), clinical).to_numpy()
            return result if result.ndim == 1 else result[:, 0]

        return pd.DataFrame(np.transpose([scores(genes) for genes in lists]), x.index)

    def _for(self, expression: pd.DataFrame) -> Self:
        """Itself; or adapted, for a batch from elsewhere."""
        if not self.state:
            return self
        if from_elsewhere(known_by(self.state), expression):
            return self.adapted_to(expression)
        return self

    def adapted_to(self, batch: pd.DataFrame) -> Self:
        """A score with no reference of its own has its genes moved to the old one's level."""
        if self.relative:
            return replace(self, state={})
        return replace(self, state={**self.state, "batch": batch, "specimen": specimen(batch)})

    def _score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None) -> Score:
        x, found, placed = self._genes(expression, clinical)
        result = pd.DataFrame(self.formula(x, found, clinical))
        values = result.iloc[:, 0].rename(self.name or None)
        if len(unscored := values.index[values.isna()]):
            message = f"gaps leave {len(unscored)} sample(s) unscored: {examples(unscored)}."
            warnings.warn(f"{self.title}: {message}", UnscoredWarning, stacklevel=2)
        remark, peers = self.remark(found.coverage), self.state.get("peers")
        return Score(self.title, values, found.coverage, remark, result, placed, peers=peers)

    def _genes(
        self, expression: pd.DataFrame, clinical: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, Match, str]:
        if not self.state:
            found, placed = self._placed(expression, clinical)
            return found.values, found, placed
        found = self._checked(self.state["reference"], None)
        x = found.same_genes_in(expression)
        if "batch" in self.state:
            batch = found.same_genes_in(self.state["batch"])
            x = matched_to(x, found.values, batch).where(x.notna())
        require_alike(x, gene_profile(found.values))
        is_stored = "landmarks" in self.state  # format 1 has none
        landmarks = self.state["landmarks"] if is_stored else cohort_landmarks(found.values)
        return x, replace(found, landmarks=landmarks), self.state.get("placed", "")

    def _placed(self, reference: pd.DataFrame, clinical: pd.DataFrame | None) -> tuple[Match, str]:
        """Its genes in a reference, with their landmarks; and how those were found."""
        found = self._checked(reference, clinical)
        if not self.relative:
            return found, ""
        if not self.balances:
            return replace(found, landmarks=cohort_landmarks(found.values)), "the cohort as it is"
        er, told = status_for_mix(reference, clinical, self.er)
        if self.for_er_positive and (er == "positive").sum() >= min(20, er.count() / 2):
            er = er.where(er == "positive")
        landmarks = balanced_landmarks(found.values, er, self.constants)
        return replace(found, landmarks=landmarks), f"60% ER-positive tumours, from {told}"

    def _match(self, expression: pd.DataFrame) -> Match:
        require_known(self.by, ("symbol", "probe"), "way to match")
        return match(expression, self.table, self.by, self.collapse, varying=self.relative)

    def _checked(self, reference: pd.DataFrame, clinical: pd.DataFrame | None) -> Match:
        """Its genes in a cohort that can serve as the reference."""
        if self.relative:
            require_reference_size(reference, self.title)
        found = self._match(reference)
        fraction = 0 if self.allow_partial else self.needs
        found.coverage.require(self.title, fraction, self.fewest, reference.columns)
        return found
