"""An audit's verdict, by fixed rules. docs/audit.md states them."""

from collections.abc import Iterator

import numpy as np

from prognosig.analyses.audit_table import Findings, subgroup_of
from prognosig.errors import examples
from prognosig.stats.estimate import Estimate, format_p

FEWEST_EVENTS, AMPLE_EVENTS = 10, 100
USEFUL = 0.65  # an AUC or concordance that would be worth having
SAME_SCORE = 0.9  # a correlation
ALPHA = 0.05
NAMES = {"auc": "AUC", "concordance": "concordance"}


def sentences(
    title: str, found: Findings, cohorts: int, is_turned: bool, preselected: bool
) -> Iterator[str]:
    """If it `is_turned` by other patients, a result below chance says only that that failed."""
    area, main = next((key[1], one) for key, one in found.items() if key[0] == "discrimination")
    ratio = f"{'odds' if area == 'auc' else 'hazard'}_ratio_per_sd"
    events = min(main.events, main.n - main.events) if area == "auc" else main.events
    size = f"{main.n:,} patients with {main.events:,} events" + f" in {cohorts} cohorts" * (
        cohorts > 1
    )
    value, result = main.estimate, f"{NAMES[area]} {main.estimate} in {size}"
    if events < FEWEST_EVENTS or np.isnan(value.value):
        yield f"Too few events to tell: {size}."
        return
    if value.low > 0.5:
        yield f"{title} predicts the outcome: {result}."
    elif value.high < 0.5 and not is_turned:
        yield (
            f"{title} predicts the outcome in reverse, with low scores marking the event: {result}."
        )
    elif value.high < 0.5:
        yield f"{title} has no consistent direction, so nothing shows that it predicts: {result}."
    elif value.high < USEFUL:
        yield f"Nothing shows that {title} predicts the outcome: {result}."
    else:
        cause = (
            "Too few events" if events < AMPLE_EVENTS else "The cohorts are too few or too unlike"
        )
        yield f"{cause} to tell whether {title} predicts the outcome: {result}."
    estimates = {key: one.estimate for key, one in found.items()}
    reach = estimates.get(("prediction_interval", f"discrimination {area}"), Estimate(np.nan))
    if value.low > 0.5 and reach.low < 0.5:
        yield f"In a new cohort it could still fail: expect {reach.low:.2f} to {reach.high:.2f}."
    yield from _random_genes(estimates, area, preselected)
    for test, baseline in (
        ("beyond_clinical", "the clinical covariates"),
        ("beyond_proliferation", "proliferation"),
    ):
        if (test, ratio) in estimates:
            yield _beyond(
                estimates[test, ratio],
                estimates.get((test, f"gain_in_{area}")),
                baseline,
                area,
                is_turned,
            )
    yield from _nearest(estimates, area)
    yield from _subgroups(estimates, is_turned)
    yield from _decision(estimates)


def _random_genes(
    estimates: dict[tuple[str, str], Estimate], area: str, preselected: bool
) -> Iterator[str]:
    if plain := estimates.get(("random_genes", f"{area}_of_random_lists")):
        text = "It beats" if plain.p <= ALPHA else "It does not clearly beat"
        text += (
            f" random gene lists, which reach {plain.value:.2f} on average ({format_p(plain.p)})"
        )
        if adjusted := estimates.get(("random_genes_adjusted", "z_of_random_lists")):
            text += (
                "; beside the covariates it "
                f"{'does' if adjusted.p <= ALPHA else 'does not'} ({format_p(adjusted.p)})"
            )
        yield (
            text
            + "."
            + " Some were drawn from preselected genes, which can make them harder to beat."
            * preselected
        )


def _beyond(
    ratio: Estimate, gain: Estimate | None, baseline: str, area: str, is_turned: bool
) -> str:
    if np.isnan(ratio.value):
        return f"Whether it adds to {baseline} cannot be told: {ratio.remark}."
    numbers = f"adjusted {'odds' if area == 'auc' else 'hazard'} ratio per SD {ratio}"
    numbers += f", change in {NAMES[area]} {gain:+.3f}" if gain else ""
    unclear = f"Nothing shows that it adds to {baseline}"
    reverse = unclear if is_turned else f"It adds to {baseline}, in reverse"
    return f"{ratio.in_words(f'It adds to {baseline}', reverse, unclear, 1)}: {numbers}."


def _nearest(estimates: dict[tuple[str, str], Estimate], area: str) -> Iterator[str]:
    alike = {
        key[1].partition(": ")[2]: one
        for key, one in estimates.items()
        if key[1].startswith("correlation")
    }
    if alike:
        name = max(alike, key=lambda name: abs(alike[name].value))
        lead, correlation = estimates["nearest_published", f"lead_in_{area}: {name}"], alike[name]
        opening = (
            f"It is nearly {name} under another name"
            if abs(correlation.value) >= SAME_SCORE
            else f"Its nearest published signature is {name}"
        )
        against = lead.in_words("is higher", "is lower", "does not clearly differ")
        yield f"{opening} (correlation {correlation.value:.2f}), and its {NAMES[area]} {against}."


def _subgroups(estimates: dict[tuple[str, str], Estimate], is_turned: bool) -> Iterator[str]:
    tested: dict[str, list[str]] = {}
    for (test, measure), one in estimates.items():
        if test == "subgroup" and np.isfinite(one.p):
            name, level = subgroup_of(measure)
            works = one.p < ALPHA and (one.value > 1 or not is_turned)
            tested.setdefault(name, []).extend(
                [f"{name} {level}" + " (in reverse)" * bool(one.value < 1)] * bool(works)
            )
    if not tested:
        return
    if working := [level for levels in tested.values() for level in levels]:
        yield f"Beside the covariates, it works in these subgroups: {examples(working, 8)}."
    else:
        groups = ", and in ".join(f"no {name} group" for name in tested)
        yield f"Beside the covariates, as far as these patients show, it works in {groups}."
    differing = [
        f"{key[1]} ({format_p(one.p)})"
        for key, one in estimates.items()
        if key[0] == "interaction" and one.p < ALPHA
    ]
    if differing:
        yield f"Its effect differs by {examples(differing)}."
    elif working:
        yield "No subgroup clearly differs from its counterpart."


def _decision(estimates: dict[tuple[str, str], Estimate]) -> Iterator[str]:
    for measure, baseline in (
        ("clinical", "the clinical covariates alone"),
        ("all_or_none", "treating all or none"),
    ):
        if gain := estimates.get(("decision", f"net_benefit_over_{measure}")):
            finding = gain.in_words(
                "It would improve", "It would worsen", "Nothing shows that it would improve"
            )
            yield (
                f"{finding} decisions, against {baseline}: {gain.scaled(100):+.1f} net "
                "true calls per 100 patients."
            )
            return
