"""Gathering the cohorts' findings into one table, and pooling them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from prognosig.analyses.audit_tests import Examination, Finding
from prognosig.stats.estimate import Estimate, NullRange
from prognosig.stats.meta import holm, interaction_p, pool_estimates

COLUMNS = ["cohort", "test", "measure", "value", "low", "high", "p", "n", "events"]
Findings = dict[tuple[str, str], Finding]


def null_of(measure: str) -> float:
    """The value of no effect."""
    if "ratio_per_sd" in measure or measure == "calibration_slope":
        return 1
    return 0.5 if measure.startswith(("auc", "concordance")) else 0


def gathered(examined: Mapping[str, Examination], pooled: bool) -> dict[str, Findings]:
    """By cohort; and last, if asked, `pooled`."""
    found = {name: _finished({name: one}, dict(one.findings)) for name, one in examined.items()}
    if pooled and examined:
        found["pooled"] = _finished(examined, _pooled([one.findings for one in examined.values()]))
    return found


def _pooled(cohorts: list[Findings]) -> Findings:
    pooled, about_spread = {}, {}
    for test, measure in dict.fromkeys(key for one in cohorts for key in one):
        parts = [one[test, measure] for one in cohorts if (test, measure) in one]
        parts = [part for part in parts if np.isfinite(part.estimate.value)] or parts
        null, size = null_of(measure), (sum(p.n for p in parts), sum(p.events for p in parts))
        result = pool_estimates((part.estimate for part in parts), null, shares=null == 0.5)
        mean = result.mean
        if test == "subgroup" and result.cohorts > 1:  # comparable, however many cohorts have it
            mean = Estimate.normal(np.log(mean.value), mean.error, "log")
        pooled[test, measure] = Finding(mean, *size)
        is_main = test == "discrimination" or (test.startswith("beyond") and null == 1)
        if is_main and result.cohorts > 1:
            reach = Estimate(result.prediction.value, result.prediction.low, result.prediction.high)
            about_spread["heterogeneity", f"i_squared: {test} {measure}"] = Finding(
                result.i_squared, *size
            )
            about_spread["prediction_interval", f"{test} {measure}"] = Finding(reach, *size)
    return pooled | about_spread


def _finished(examined: Mapping[str, Examination], findings: Findings) -> Findings:
    """With the tests that span several findings, over these cohorts."""
    for test, basis in (
        ("random_genes", "discrimination"),
        ("random_genes_adjusted", "beyond_clinical"),
    ):
        if parts := [one for one in examined.values() if test in one.against_random]:
            sizes = [
                one.findings[basis, one.area if basis == "discrimination" else one.ratio]
                for one in parts
            ]
            weights = np.array(
                [
                    size.events * (1 - size.events / size.n * (parts[0].area == "auc"))
                    for size in sizes
                ]
            )
            weights = weights / weights.sum()
            # Areas are averaged, and z statistics added up as Stouffer's are.
            own, *draws = (weights if test == "random_genes" else np.sqrt(weights)) @ [
                one.against_random[test] for one in parts
            ]
            null = NullRange.of(draws)
            name = parts[0].area if test == "random_genes" else "z"
            total = sum(size.n for size in sizes), sum(size.events for size in sizes)
            p = null.p_against(own)
            findings[test, f"{name}_of_random_lists"] = Finding(
                Estimate(null.value, null.low, null.high, p), *total
            )
            findings[test, f"{name}_of_signature"] = Finding(Estimate(own, p=p), *total)
    groups = [key for key in findings if key[0] == "subgroup"]
    corrected = holm(pd.Series([findings[key].estimate.p for key in groups], dtype=float))
    for key, p in zip(groups, corrected, strict=True):
        findings[key] = replace(findings[key], estimate=replace(findings[key].estimate, p=p))
    by_covariate: dict[str, dict[tuple[str, str], Finding]] = {}
    for cohort, one in examined.items():
        for key in (key for key in groups if key in one.findings):
            by_covariate.setdefault(subgroup_of(key[1])[0], {})[cohort, key[1]] = one.findings[key]
    raw = {
        name: interaction_p({key: one.estimate for key, one in levels.items()})
        for name, levels in by_covariate.items()
    }
    for name, p in holm(pd.Series(raw, dtype=float)).items():
        levels = by_covariate[str(name)].values()
        size = sum(one.n for one in levels), sum(one.events for one in levels)
        findings["interaction", str(name)] = Finding(Estimate(np.nan, p=p), *size)
    return findings


def subgroup_of(measure: str) -> tuple[str, str]:
    """The covariate and its level."""
    name, _, level = measure.partition(": ")[2].partition(" | ")
    return name, level


def tidy(found: Mapping[str, Findings]) -> pd.DataFrame:
    rows = [
        (
            cohort,
            *key,
            one.estimate.value,
            one.estimate.low,
            one.estimate.high,
            one.estimate.p,
            one.n,
            one.events,
        )
        for cohort, findings in found.items()
        for key, one in findings.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def one_sided(findings: Findings) -> Findings:
    """A useless score that others turned passes on one side as often as a fixed one on either."""
    against = [
        key
        for key, one in findings.items()
        if key[0].startswith(("discrimination", "beyond", "subgroup"))
        and not key[1].endswith("baseline")
        and one.estimate.value < null_of(key[1])
    ]
    return findings | {
        key: replace(findings[key], estimate=replace(findings[key].estimate, p=1.0))
        for key in against
    }
