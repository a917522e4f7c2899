"""The published breast-cancer scores, as genefu 2.39 defines them."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from prognosig.cohorts.vocabulary import er_status
from prognosig.errors import InputError, option, require_known
from prognosig.io.formats import packaged_table
from prognosig.signatures.centring import packaged_constants
from prognosig.signatures.matching import Coverage, Match
from prognosig.signatures.modules import weighted_mean
from prognosig.signatures.signature import Formula, Score

SUBTYPES = ("Basal", "Her2", "LumA", "LumB", "Normal")
FEWEST_FOR_CORRELATION = 4

# Paik 2004: each group's coefficient, and the floor under its score.
ONCOTYPE_GROUPS = {
    "her2": (0.47, 8.0),
    "estrogen": (-0.34, -np.inf),
    "proliferation": (1.04, 6.5),
    "invasion": (0.10, -np.inf),
    "CD68": (0.05, -np.inf),
    "GSTM1": (-0.08, -np.inf),
    "BAG1": (-0.07, -np.inf),
}
ONCOTYPE_RANGE = 15
GENE76_OFFSETS = {"positive": 313.5, "negative": 280.0}
ROR_S_WEIGHTS = pd.Series({"Basal": 0.05, "Her2": 0.12, "LumA": -0.34, "LumB": 0.23})
SMALLEST_ER_SHARE = 0.1


class Packaged(Formula):
    file: ClassVar[str]

    @property
    def table(self) -> pd.DataFrame:
        return packaged_table(self.file)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OncotypeDX(Packaged):
    """A group is averaged over the genes present; one with none is set to mid-range for all."""

    clip: bool = True
    file, risk_cuts, for_er_positive = "oncotype_dx", (18, 31), True
    limits = 0, 100

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        scaled = ONCOTYPE_RANGE * on_range(x, reference).to_numpy()
        groups, weights = (reference.rows[name].to_numpy() for name in ("group", "weight"))
        unscaled = np.zeros(len(x))
        for group, (coefficient, floor) in ONCOTYPE_GROUPS.items():
            own = groups == group
            total = weights[own].sum()
            level = scaled[:, own] @ weights[own] / total if total else ONCOTYPE_RANGE / 2
            unscaled += coefficient * np.maximum(level, floor)
        scores = 20 * (unscaled - 6.7)
        return pd.Series(scores.clip(0, 100) if self.clip else scores, x.index)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MammaPrint(Packaged):
    """The template is in log ratios, so genes are centred first. genefu uses scaling="none"."""

    scaling: str = "median"
    file, risk_cuts = "mammaprint", (-0.3,)

    @property
    def relative(self) -> bool:
        return self.scaling != "none"

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        centred = centred_genes(x, reference, self.scaling)
        return -spearman(centred, reference.rows[["template"]])["template"]

    def has_meaningful_cut(self, coverage: Coverage) -> bool:
        """A correlation has no unit, but it does need most genes, centred on a usual mix."""
        return self.balances and coverage.fraction >= self.needs


class EndoPredict(Packaged):
    """Genes that are absent count as average for the sample, so the score stays in its range."""

    file, risk_cuts, for_er_positive = "endopredict", (5,), True
    limits = 0, 15

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        genes = self.table.set_index("symbol")
        scaled = (6 + 8 * on_range(x, reference, "tail_")).clip(1, 15)
        centred = scaled.sub(scaled.mean(axis=1, skipna=False), axis=0)
        levels = centred.reindex(columns=genes.index, fill_value=0.0) + np.log2(500)
        unscaled = ((levels - genes["offset"]) / genes["slope"]) @ genes["weight"] - 2.63
        return (1.5 * unscaled + 18.95).clip(0, 15)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GGI(Packaged):
    """With the reference patients' `grade`, grade 1 averages -1 and grade 3 averages +1."""

    grade: pd.Series | None = None
    file, risk_cuts, relative = "ggi", (0,), False

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        fitted = super().fit(reference, clinical)
        # Grades are looked up by ID, so only they need the reference's IDs to be kept.
        named = {**fitted.state, "reference": fitted.state["reference"].set_axis(reference.index)}
        return fitted if self.grade is None else replace(fitted, state=named)

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        scores = weighted_mean(x, reference.rows["weight"])
        if self.grade is None:
            return scores
        means = weighted_mean(reference.values, reference.rows["weight"]).groupby(self.grade).mean()
        if not {1, 3} <= set(means.index):
            raise InputError("Scaling GGI by grade needs patients of grade 1 and of grade 3.")
        return 2 * (scores - (means[1] + means[3]) / 2) / (means[3] - means[1])


class Gene76(Packaged):
    """Each ER arm has its own probes and offset; the two arms are not on one scale."""

    file, risk_cuts, relative = "gene76", (0,), False

    def formula(
        self, x: pd.DataFrame, reference: Match, clinical: pd.DataFrame | None
    ) -> pd.Series:
        er, scores = self._arms(x.index, clinical), pd.Series(np.nan, x.index)
        if er.isna().all():
            raise InputError(
                f"Gene76 needs ER status: pass {option('clinical')}, with an 'er' column."
            )
        # On genes, each published probe takes its gene's value.
        rows = self.table.set_index(reference.rows.index.name).query("index in @x.columns")
        for arm, offset in GENE76_OFFSETS.items():
            if len(weights := rows.loc[rows["er"] == arm, "weight"]):
                scores = scores.mask(er == arm, offset + x[weights.index] @ weights.to_numpy())
        return scores

    def score(self, expression: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Score:
        result = super().score(expression, clinical)
        er = self._arms(result.values.index, clinical)
        return replace(result, arms=er.map({status: f"ER-{status}" for status in GENE76_OFFSETS}))

    def _arms(self, samples: pd.Index, clinical: pd.DataFrame | None) -> pd.Series:
        """Once fitted, `er` describes the reference and not the samples."""
        er = er_status(clinical, samples)
        return er.astype(object).where(er.notna(), self.er) if self.er and not self.state else er

    def remark(self, coverage: Coverage) -> str:
        return "approximate" if coverage.unit != "probes" or coverage.missing else ""

    def _match(self, expression: pd.DataFrame) -> Match:
        by = "probe" if self.table["probe"].isin(expression.columns).all() else self.by
        return Formula._match(replace(self, by=by), expression)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PAM50(Packaged):
    """The centroids are centred, so genes are centred first. genefu uses scaling="none"."""

    scaling: str = "median"
    file = "pam50"

    @property
    def balances(self) -> bool:
        return super().balances and self.scaling != "none"

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.DataFrame:
        calls = self._correlations(x, reference)
        nearest = calls.fillna(-np.inf).idxmax(axis=1)
        calls.insert(0, "subtype", nearest.where(calls.notna().any(axis=1)))
        return calls

    def _correlations(self, x: pd.DataFrame, reference: Match) -> pd.DataFrame:
        centred = centred_genes(x, reference, self.scaling)
        return spearman(centred, reference.rows[list(SUBTYPES)])

    def _checked(self, reference: pd.DataFrame, clinical: pd.DataFrame | None) -> Match:
        """Centring on one ER group forces its tumours into every subtype (Zhao 2015, BCR 17:29)."""
        er = er_status(clinical, reference.index)
        positive = (er[er.isin(["positive", "negative"])] == "positive").mean()
        if (
            not self.balances
            and self.scaling != "none"
            and min(positive, 1 - positive) < SMALLEST_ER_SHARE
        ):
            raise InputError(
                f"{self.title} centres genes on a mix of tumours, but {positive:.0%} of this "
                f"cohort is ER-positive. Leave out {option('centring')}, or pass "
                f"{option('reference')}."
            )
        return super()._checked(reference, clinical)


class RiskOfRecurrence(PAM50):
    risk_cuts, limits = (29, 53), (0, 100)

    def formula(self, x: pd.DataFrame, reference: Match, clinical: object) -> pd.Series:
        risk = self._risk(x, reference)
        if self.balances:
            constants = packaged_constants() if self.constants is None else self.constants
            low, high = constants.loc["ROR-S", ["tail_low", "tail_high"]]
        else:
            low, high = self._risk(reference.values, reference).quantile([0.025, 0.975])
        return (100 * (risk - low) / (high - low)).clip(0, 100)

    def unscaled(self, expression: pd.DataFrame, clinical: pd.DataFrame) -> pd.Series:
        found, _ = self._placed(expression, clinical)
        return self._risk(found.values, found)

    def _risk(self, x: pd.DataFrame, reference: Match) -> pd.Series:
        return self._correlations(x, reference)[ROR_S_WEIGHTS.index] @ ROR_S_WEIGHTS


def on_range(x: pd.DataFrame, reference: Match, which: str = "") -> pd.DataFrame:
    """The reference's range, or with "tail_" its middle 95%, as 0 to 1. Nothing is clipped."""
    low, high = reference.landmarks[f"{which}low"], reference.landmarks[f"{which}high"]
    return (x - low) / (high - low).where(high > low)


def centred_genes(x: pd.DataFrame, reference: Match, scaling: str) -> pd.DataFrame:
    require_known(scaling, ("median", "z", "robust", "none"), "gene scaling")
    if scaling == "median":
        return x - reference.landmarks["median"]
    if scaling == "z":
        return (x - reference.landmarks["mean"]) / reference.landmarks["sd"]
    return 2 * on_range(x, reference, "tail_") - 1 if scaling == "robust" else x


def spearman(x: pd.DataFrame, templates: pd.DataFrame) -> pd.DataFrame:
    """Each sample's rank correlation with each template, over the genes that the sample has."""
    measured = x.notna().to_numpy()
    sample_ranks = _centred_ranks(x.to_numpy())
    correlations = {}
    for name, template in templates.items():
        template_ranks = _centred_ranks(np.where(measured, template.to_numpy(), np.nan))
        norm = np.sqrt((sample_ranks**2).sum(axis=1) * (template_ranks**2).sum(axis=1))
        usable = (measured.sum(axis=1) >= FEWEST_FOR_CORRELATION) & (norm > 0)
        products = (sample_ranks * template_ranks).sum(axis=1)
        correlations[name] = products / np.where(usable, norm, np.nan)
    return pd.DataFrame(correlations, x.index)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    ranks = pd.DataFrame(values).rank(axis=1)
    return ranks.sub(ranks.mean(axis=1), axis=0).fillna(0).to_numpy()
