"""The tests of one score in one cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import logit

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError, examples
from prognosig.models.predictors import is_factor
from prognosig.models.risks import held_out
from prognosig.stats.concordance import discrimination, discrimination_difference
from prognosig.stats.decision import AtHorizon
from prognosig.stats.estimate import Estimate
from prognosig.stats.random_genes import measures
from prognosig.stats.regression import Regression, design_of, standardised

FLAT = 0.1  # the spread of risks, as a share of their mean, that could guide nothing
KNOWN_ENOUGH = 0.7  # of a covariate's values
FEWEST_IN_LEVEL, MOST_LEVELS, FEWEST_NUMBERS = 5, 12, 5


@dataclass(frozen=True)
class Finding:
    estimate: Estimate
    n: int
    events: int


@dataclass
class Examination:
    """Each method is a test, and adds its findings under (test, measure)."""

    outcome: Outcome
    scores: pd.Series
    horizon: float  # NaN if the times' unit is not known
    random_state: int | None
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)
    against_random: dict[str, np.ndarray] = field(default_factory=dict)  # ours, then each list's
    decision_curve: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        self.z = standardised(self.scores.to_numpy(float))
        is_survival = self.outcome.time is not None
        self.area = "concordance" if is_survival else "auc"
        self.ratio = f"{'hazard' if is_survival else 'odds'}_ratio_per_sd"

    def _add(self, test: str, measure: str, estimate: Estimate, among: Outcome) -> None:
        self.findings[test, measure] = Finding(estimate, len(among), int(among.event.sum()))

    def discrimination(self) -> None:
        outcome = self.outcome
        self._add("discrimination", self.area, discrimination(outcome, self.z), outcome)
        if outcome.time is not None:
            ratio = Regression(outcome).ratio(self.z, np.empty((len(outcome), 0)))
            self._add("discrimination", self.ratio, ratio, outcome)
            if np.isfinite(self.horizon):
                area = AtHorizon.of(outcome, self.horizon).auc(self.z)
                self._add("discrimination", "auc_at_horizon", area, outcome)

    def beyond(self, test: str, covariates: pd.DataFrame) -> None:
        """The adjusted effect, and the paired gain of a cross-validated model."""
        outcome, z, design = self._complete(covariates)
        self._add(test, self.ratio, Regression(outcome).ratio(z, design), outcome)
        if np.isnan(self.findings[test, self.ratio].estimate.value):
            return
        without = held_out(outcome, design, np.inf, self.random_state)
        including = held_out(outcome, np.column_stack([design, z]), np.inf, self.random_state, True)
        self._add(test, f"gain_in_{self.area}", including.gain_over(without), outcome)
        self._add(test, f"{self.area}_of_baseline", without.discrimination, outcome)

    def random_genes(self, random: pd.DataFrame, covariates: pd.DataFrame) -> None:
        scores = pd.DataFrame(np.column_stack([self.z, random]), self.scores.index)
        self.against_random["random_genes"] = measures(self.outcome, scores).to_numpy()
        adjusted = self.findings.get(("beyond_clinical", self.ratio))
        if adjusted and np.isfinite(adjusted.estimate.value):
            outcome, _, design = self._complete(covariates)
            effects, errors = Regression(outcome).effects(
                scores.loc[outcome.patients].to_numpy(), design
            )
            self.against_random["random_genes_adjusted"] = effects / errors

    def lean(self, rival: pd.Series) -> float:
        """Above zero if its high scores mark the event; larger with more events."""
        outcome = self.outcome[rival.notna().to_numpy()]
        above_chance = discrimination(outcome, rival.dropna().to_numpy()).value - 0.5
        return float(np.nan_to_num(above_chance) * outcome.event.sum())

    def against(self, name: str, rival: pd.Series, correlation: Estimate) -> None:
        known = rival.notna().to_numpy()
        lead = discrimination_difference(
            self.outcome[known], self.z[known], rival[known].to_numpy()
        )
        self._add("nearest_published", f"correlation: {name}", correlation, self.outcome[known])
        self._add("nearest_published", f"lead_in_{self.area}: {name}", lead, self.outcome[known])

    def subgroups(
        self, covariates: pd.DataFrame, cuts: Mapping[str, float], clinical: pd.DataFrame
    ) -> None:
        """Adjusted for the covariates' risk, or whatever tracks grade would work at every age."""
        outcome, z, design = self._complete(covariates)
        if not Regression(outcome).informative:
            return
        risk = (
            design @ Regression(outcome).fit(np.column_stack([design, z]), 0.01).coefficients[:-1]
        )
        for name, column in covariates.loc[outcome.patients].items():
            unmerged = (column == clinical[name][column.index]).to_numpy(bool)
            for level, members in _levels(column, cuts.get(str(name))).items():
                rows = members & unmerged
                among, beside = (
                    outcome[rows],
                    design_of(pd.DataFrame({"risk": risk[rows].round(9)})),
                )
                ratio = Regression(among).ratio(z[rows], beside)
                self._add("subgroup", f"{self.ratio}: {name} | {level}", ratio, among)

    def decisions(self, covariates: pd.DataFrame) -> None:
        """At a threshold of the cohort's own risk, where treating all or none gains nothing."""
        outcome, z, design = self._complete(covariates)
        if np.isnan(self.horizon) or (judge := AtHorizon.of(outcome, self.horizon)).lacks:
            return
        designs = {"with the score": np.column_stack([design, z])}
        designs |= {"clinical only": design} if design.size else {}
        models = {
            name: held_out(outcome, x, self.horizon, self.random_state, name == "with the score")
            for name, x in designs.items()
        }
        risks = pd.DataFrame({name: model.risks for name, model in models.items()})
        own, threshold = risks["with the score"], float(judge.cases.mean())
        # Risks that hardly vary are the training folds' own rates, which would mislead both ways.
        treated = {
            name: (risks[name] >= threshold) & (risks[name].std() > FLAT * threshold)
            for name in risks
        }
        gain = judge.net_benefit(treated["with the score"], threshold)
        self._add("decision", "net_benefit_over_all_or_none", gain, outcome)
        if "clinical only" in treated:
            gain = judge.net_benefit(treated["with the score"], threshold, treated["clinical only"])
            self._add("decision", "net_benefit_over_clinical", gain, outcome)
        self._add(
            "decision",
            "calibration_slope",
            _slope(outcome, own, own.std() > FLAT * threshold),
            outcome,
        )
        self.decision_curve, self.calibration = judge.decision_curve(risks), judge.calibration(own)

    def _complete(self, covariates: pd.DataFrame) -> tuple[Outcome, np.ndarray, np.ndarray]:
        rows = covariates.notna().all(axis=1).to_numpy()
        return self.outcome[rows], self.z[rows], design_of(covariates[rows])


def usable_covariates(cohort: Cohort, names: Sequence[str], asked: bool) -> pd.DataFrame:
    """Those that vary and, unless `asked` for, are mostly known. Rare levels join the commonest."""
    columns = {}
    for name, column in cohort.clinical[list(names)].items():
        if is_factor(column):
            counts = (column := column.astype(object)).value_counts()
            if len(counts) > MOST_LEVELS:
                raise InputError(
                    f"{cohort.name}: covariate {name!r} has {len(counts)} levels, such as "
                    f"{examples(counts.index, 4)}. Merge them to {MOST_LEVELS}, or make it numbers."
                )
            column = column.mask(
                column.map(counts) < FEWEST_IN_LEVEL, next(iter(counts.index), None)
            )
        elif (endless := column.isin([np.inf, -np.inf])).any():
            raise InputError(
                f"{cohort.name}: covariate {name!r} is infinite for "
                f"{examples(column.index[endless])}. Correct it, or leave it empty."
            )
        if (asked or column.notna().mean() >= KNOWN_ENOUGH) and column.nunique() > 1:
            columns[name] = column
    return pd.DataFrame(columns, cohort.patients)


def median_cuts(tables: Sequence[pd.DataFrame]) -> dict[str, float]:
    """One cut for each measurement, so that a subgroup means the same in every cohort."""
    numbers = pd.concat([table.select_dtypes("number") for table in tables])
    many = numbers.columns[numbers.nunique() >= FEWEST_NUMBERS]
    return {name: float(f"{numbers[name].median():.3g}") for name in many}


def _levels(column: pd.Series, cut: float | None) -> dict[str, np.ndarray]:
    if cut is None or is_factor(column):
        column = column.astype(str).str.removesuffix(".0")
    else:
        column = (column > cut).map({False: f"up to {cut:g}", True: f"over {cut:g}"})
    return {level: (column == level).to_numpy() for level in sorted(column.unique())}


def _slope(outcome: Outcome, risks: pd.Series, varies: bool) -> Estimate:
    """1 if the risks spread as they should; less if they are too extreme."""
    if not varies:
        return Estimate.impossible("the risks hardly vary")
    chances = risks.to_numpy().clip(1e-9, 1 - 1e-9)
    index = logit(chances) if outcome.time is None else np.log(-np.log1p(-chances))
    fit = Regression(outcome).fit(index[:, None])
    return Estimate.normal(fit.coefficients[0], fit.errors[0], null=1)
