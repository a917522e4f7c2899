"""An audit's verdict, by fixed rules. docs/audit.md states them."""

from collections.abc import Iterator

import numpy as np

from prognosig.analyses.audit_table import Findings, subgroup_of
from prognosig.errors import examples
from prognosig.stats.estimate import Estimate, format_p

FEWEST_EVENTS, AMPLE_EVENTS = 10, 100
USEFUL = 0.65  # an AUC or concordance that would be worth having
SAME_SCORE, UNLIKE = 0.9, 0.3  # correlations
USEFUL_RATIO = 1.5  # per SD
ALPHA = 0.05
FEWEST_NULLS = 19  # with fewer, no P can reach ALPHA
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
    title = f"The signature {title!r}" if title[:1].islower() else title
    named = title.replace("The ", "the ", 1) if title.startswith("The ") else title
    if value.low > 0.5:
        yield f"{title} predicts the outcome: {result}."
    elif value.high < 0.5 and not is_turned:
        yield (
            f"{title} predicts the outcome in reverse, with low scores marking the event: {result}."
        )
    elif value.high < 0.5:
        yield f"{title} has no consistent direction, so nothing shows that it predicts: {result}."
    elif value.high < USEFUL:
        yield f"Nothing shows that {named} predicts the outcome: {result}."
    else:
        cause = (
            "Too few events" if events < AMPLE_EVENTS else "The cohorts are too few or too unlike"
        )
        yield f"{cause} to tell whether {named} predicts the outcome: {result}."
    in_reverse = value.high < 0.5 and not is_turned
    estimates = {key: one.estimate for key, one in found.items()}
    reach = estimates.get(("prediction_interval", f"discrimination {area}"), Estimate(np.nan))
    if value.low > 0.5 and reach.low < 0.5:
        yield f"In a new cohort it could still fail: expect {reach.low:.2f} to {reach.high:.2f}."
    yield from _random_genes(estimates, area, cohorts > 1, preselected, value.low > 0.5)
    for test, baseline in (
        ("beyond_clinical", "the clinical covariates"),
        ("beyond_proliferation", "proliferation"),
    ):
        if (test, ratio) in estimates:
            n = found[test, ratio].n
            yield _beyond(
                estimates[test, ratio],
                estimates.get((test, f"gain_in_{area}")),
                baseline + f" (in {n:,} of the patients)" * (n < 0.9 * main.n),
                area,
                is_turned,
                in_reverse,
            )
    yield from _nearest(estimates, area)
    adjusted = estimates.get(("beyond_clinical", ratio), Estimate(np.nan))
    yield from _subgroups(estimates, is_turned, in_reverse, adjusted.direction(1) != 0)
    if value.value > 0.5:  # only a score that points the stated way could guide anyone
        yield from _decision(estimates)


def _random_genes(
    estimates: dict[tuple[str, str], Estimate],
    area: str,
    pooled: bool,
    preselected: bool,
    predicts: bool,
) -> Iterator[str]:
    if plain := estimates.get(("random_genes", f"{area}_of_random_lists")):
        beats = "It beats" if predicts else "Though it is not clearly above chance, it scores above"
        text = beats if plain.p <= ALPHA else "It does not clearly beat"
        own = estimates["random_genes", f"{area}_of_signature"].value
        text += f" random gene lists: {own:.2f} against their mean of {plain.value:.2f}"
        text += ", with cohorts weighted by their events" * pooled + f" ({format_p(plain.p)})"
        if adjusted := estimates.get(("random_genes_adjusted", "z_of_random_lists")):
            outcome = "beats" if adjusted.p <= ALPHA else "does not clearly beat"
            text += f". Adjusted for the covariates, it {outcome} them ({format_p(adjusted.p)})"
        yield (
            text
            + "."
            + " Some lists were drawn from preselected genes, which can make them harder to beat."
            * preselected
        )


def _may_be_large(ratio: Estimate, in_reverse: bool) -> bool:
    return bool(ratio.high >= USEFUL_RATIO or (in_reverse and ratio.low <= 1 / USEFUL_RATIO))


def _beyond(
    ratio: Estimate,
    gain: Estimate | None,
    baseline: str,
    area: str,
    is_turned: bool,
    in_reverse: bool,
) -> str:
    if np.isnan(ratio.value):
        return f"Whether it adds to {baseline} cannot be told: {ratio.remark}."
    numbers = f"adjusted {'odds' if area == 'auc' else 'hazard'} ratio per SD {ratio}"
    numbers += f", change in {NAMES[area]} {gain:+.3f}" if gain and ratio.value > 1 else ""
    related = f"It is related to the outcome beyond {baseline}"
    adds = {
        1: f"It adds to {baseline}",
        0: f"{related}, but is not shown to improve prediction",
        -1: f"{related}, but a model with it discriminates worse",
    }[gain.direction() if gain else 0]
    unclear = f"Nothing shows that it adds to {baseline}"
    unclear += ", though a large effect cannot be ruled out" * _may_be_large(ratio, in_reverse)
    # The gain is measured in the stated direction only, so a reversed score cannot show one.
    reverse = unclear if is_turned else f"{related}, in reverse"
    return f"{ratio.in_words(adds, reverse, unclear, 1)}: {numbers}."


def _nearest(estimates: dict[tuple[str, str], Estimate], area: str) -> Iterator[str]:
    alike = {
        key[1].partition(": ")[2]: one
        for key, one in estimates.items()
        if key[1].startswith("correlation")
    }
    if alike:
        name = max(alike, key=lambda name: abs(alike[name].value))
        lead, correlation = estimates["nearest_published", f"lead_in_{area}: {name}"], alike[name]
        if abs(correlation.value) < UNLIKE:
            yield (
                "No published signature is like it (correlation at most "
                f"{abs(correlation.value):.2f})."
            )
            return
        opening = (
            f"It is nearly {name} under another name"
            if abs(correlation.value) >= SAME_SCORE
            else f"Its nearest published signature is {name}"
        )
        against = lead.in_words("higher than", "lower than", "not clearly different from")
        yield (
            f"{opening}: they correlate at {correlation.value:.2f}. Its {NAMES[area]} is "
            f"{against} that signature's."
        )


def _subgroups(
    estimates: dict[tuple[str, str], Estimate], is_turned: bool, in_reverse: bool, adds: bool
) -> Iterator[str]:
    """Some subgroups pass by chance, so one is named only if the whole or its interaction does."""
    levels: dict[str, dict[str, Estimate]] = {}
    for (test, measure), one in estimates.items():
        if test == "subgroup":
            name, level = subgroup_of(measure)
            levels.setdefault(name, {})[level] = one
    differing = {
        key[1]: one.p for key, one in estimates.items() if key[0] == "interaction" and one.p < ALPHA
    }
    working, leads, useless = [], [], []
    for name, ratios in levels.items():
        clear = [
            f"{name} {level}" + " (in reverse)" * bool(one.value < 1)
            for level, one in ratios.items()
            if one.p < ALPHA and (one.value > 1 or not is_turned)
        ]
        if adds or name in differing:
            working += clear
        else:
            leads += clear
            if all(
                one.low < 1 < one.high and not _may_be_large(one, in_reverse)
                for one in ratios.values()
            ):
                useless.append(f"no {name} group")
    if working:
        yield f"Beside the covariates, it works in these subgroups: {examples(working, 8)}."
    elif leads:
        yield (
            f"Beside the covariates, it stands out in {examples(leads, 8)}. That is only a lead, "
            "since it is not clear in the whole, nor in the difference from the other patients."
        )
    elif useless:
        yield (
            "Beside the covariates, as far as these patients show, it works in "
            f"{', and in '.join(useless)}. That rules out a ratio of {USEFUL_RATIO:g} per SD in "
            "them, but not a smaller effect."
        )
    elif levels and not differing:
        yield "These patients cannot tell for whom it works."
    for name, p in differing.items():
        by_level = "; ".join(f"{level}, {one}" for level, one in levels[name].items())
        yield f"Its effect differs by {name} ({format_p(p)}). The ratios per SD are: {by_level}."
    if working and not differing:
        yield "No subgroup clearly differs from its counterpart."


def _decision(estimates: dict[tuple[str, str], Estimate]) -> Iterator[str]:
    for measure, baseline in (
        ("clinical", "the clinical covariates alone"),
        ("all_or_none", "treating all or none"),
    ):
        if gain := estimates.get(("decision", f"net_benefit_over_{measure}")):
            if gain.low == gain.high == 0:
                yield f"It would change no decision, against {baseline}."
                return
            finding = gain.in_words(
                "It would improve", "It would worsen", "Nothing shows that it would improve"
            )
            yield (
                f"{finding} decisions, against {baseline}: {gain.scaled(100):+.1f} net "
                "true calls per 100 patients."
            )
            return
