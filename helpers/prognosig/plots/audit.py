"""The figures of an audit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from prognosig.analyses.audit_table import null_of, subgroup_of
from prognosig.analyses.auditing import Audit
from prognosig.plots.comparisons import estimates
from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, GREY, INK, ORANGE, RED, figure
from prognosig.stats.estimate import Interval, NullRange, format_p

WIDEST = 200  # a ratio's upper limit over its lower; a wider one would flatten the other rows
LABELS = {
    "auc": "AUC",
    "concordance": "Concordance",
    "odds_ratio_per_sd": "Odds ratio per SD",
    "hazard_ratio_per_sd": "Hazard ratio per SD",
}
MOST_COLUMNS = 6
Drawn = tuple[Figure, str]


def audit_figures(result: Audit) -> dict[str, Drawn]:
    """The forest plots, subgroups and decision curves that an audit's data allow.

    Parameters
    ----------
    result : Audit
        From `audit`.

    Returns
    -------
    dict
        By name: the figure, and its caption.

    Examples
    --------
    >>> from prognosig import audit, load_cohort, plots
    >>> result = audit("ggi", load_cohort("hess", "simulated"), "response", n_nulls=20)
    >>> list(plots.audit_figures(result))
    ['forest', 'decisions']
    """
    if not result.examined:
        return {}
    makers = {"forest": _forests, "subgroups": _subgroups, "decisions": _decisions}
    return {name: drawn for name, make in makers.items() for drawn in make(result)}


def forest(ax: Axes, result: Audit, test: str, title: str = "") -> None:
    """One test of an audit: a row for each cohort, the pooled value, and a new cohort's range.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    result : Audit
        From `audit`.
    test : str
        Its first measure is drawn.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import audit, load_cohort, plots
    >>> result = audit("ggi", load_cohort("hess", "simulated"), "response", n_nulls=20)
    >>> plots.forest(plots.figure("a", height=2)[1]["a"], result, "discrimination")
    """
    measure = next(key[1] for own in result.findings.values() for key in own if key[0] == test)
    found = {
        name: own[test, measure] for name, own in _shown(result).items() if (test, measure) in own
    }
    rows: dict[str, Interval] = {
        f"{name} ({one.events} of {one.n})": one.estimate for name, one in found.items()
    }
    reach = result.estimate("prediction_interval", f"{test} {measure}")
    if np.isfinite(reach.value):
        rows["a new cohort"] = NullRange(reach.value, reach.low, reach.high)
    null = null_of(measure)
    estimates(ax, rows, f"{LABELS[measure]} (95% interval)", title, null, log=null == 1)


def _shown(result: Audit) -> dict:
    """The pooling of one cohort says nothing more."""
    return {
        name: own
        for name, own in result.findings.items()
        if name != "pooled" or len(result.examined) > 1
    }


def _forests(result: Audit) -> Iterator[Drawn]:
    titles = {
        "discrimination": "Does it predict?",
        "random_genes": "Does it beat random lists?",
        "beyond_clinical": "Beside the clinical covariates",
        "beyond_proliferation": "Beside proliferation",
    }
    tests = [test for test in titles if np.isfinite(result.estimate(test).value)]
    if not tests:
        return
    mosaic, n_rows = ("A", "AB", "AB;CC", "AB;CD")[len(tests) - 1], -(-len(tests) // 2)
    canvas, panels = figure(mosaic, n_rows * (1.25 + 0.26 * (len(result.examined) + 2)) + 0.4)
    for ax, test in zip(panels.values(), tests, strict=True):
        (_random_lists if test == "random_genes" else forest)(ax, result, test, titles[test])
    yield (
        canvas,
        (
            f"The audit in each cohort: {result.title}. Brackets give the events and the "
            "patients. A dotted line marks no effect. Grey bars are ranges that hold 95% of "
            "random lists or of new cohorts."
        ),
    )


def _random_lists(ax: Axes, result: Audit, test: str, title: str) -> None:
    nulls = {name: result.estimate(test, cohort=name) for name in _shown(result)}
    nulls = {name: one for name, one in nulls.items() if np.isfinite(one.value)}
    rows = {
        f"{name} ({format_p(one.p)})": NullRange(one.value, one.low, one.high)
        for name, one in nulls.items()
    }
    area = next(iter(result.examined.values())).area
    own = [result.estimate(test, f"{area}_of_signature", name).value for name in nulls]
    estimates(ax, rows, f"{LABELS[area]} of random lists; ◆ the signature", title, 0.5)
    ax.plot(own, range(len(own)), "D", color=RED, markersize=5)
    keep_numbers(
        ax, pd.DataFrame({"series": [f"{name}: the signature" for name in nulls], "value": own})
    )


def _subgroups(result: Audit) -> Iterator[Drawn]:
    found = result.findings.get("pooled") or result.findings[next(iter(result.examined))]
    groups = sorted(
        (*subgroup_of(measure), measure) for test, measure in found if test == "subgroup"
    )
    rows, too_wide = {}, []
    for name, level, measure in groups:
        one = found["subgroup", measure]
        if one.estimate.high > WIDEST * one.estimate.low:
            too_wide.append(f"{name} {level}")
        elif np.isfinite(one.estimate.value):
            rows[f"{name} {level} ({one.events} of {one.n})"] = one.estimate
    if rows:
        canvas, ax = figure("a", 1.4 + 0.24 * len(rows))
        label = (
            f"{LABELS[next(iter(result.examined.values())).ratio]}, beside the covariates (95% CI)"
        )
        estimates(ax["a"], rows, label, "For whom does it work?", 1, log=True)
        tested = pd.Series(
            {key[1]: one.estimate.p for key, one in found.items() if key[0] == "interaction"}
        ).dropna()
        caption = "The effect within subgroups. The intervals are not corrected for their number."
        caption += f" Too uncertain to draw: {', '.join(too_wide)}." * bool(too_wide)
        if len(tested):
            caption += (
                f" The strongest sign of a difference between levels is for {tested.idxmin()} "
                f"(corrected {format_p(tested.min())})."
                if tested.min() < 1
                else " There is no sign of a difference between levels."
            )
        yield canvas, caption


def _decisions(result: Audit) -> Iterator[Drawn]:
    cohorts = [(name, one) for name, one in result.examined.items() if len(one.calibration)][
        :MOST_COLUMNS
    ]
    if not cohorts:
        return
    top, bottom = "abcdef"[: len(cohorts)], "ghijkl"[: len(cohorts)]
    is_lone = len(cohorts) == 1
    canvas, ax = figure("ag" if is_lone else f"{top};{bottom}", 3.8 if is_lone else 5.8)
    for upper, lower, (name, one) in zip(top, bottom, cohorts, strict=True):
        _calibration(ax[upper], one.calibration, name)
        _decision_curve(ax[lower], one.decision_curve, legend=lower == "g")
    yield (
        canvas,
        (
            "Risks fitted on other patients of the same cohort. Calibration sets the observed "
            "against the predicted risk, in quarters. Net benefit is true calls per patient, "
            "minus false calls weighted by the odds of the threshold: the highest curve is the "
            "best policy."
        ),
    )


def _calibration(ax: Axes, table: pd.DataFrame, title: str) -> None:
    top = 1.05 * table[["predicted", "high"]].max(axis=None)
    ax.plot([0, top], [0, top], ":", color=GREY, linewidth=0.8)
    ax.vlines(table["predicted"], table["low"], table["high"], color=BLUE)
    ax.plot(table["predicted"], table["observed"], "o", color=BLUE, markersize=4)
    ax.set(
        xlim=(0, top),
        ylim=(0, top),
        xlabel="Predicted risk",
        ylabel="Observed (95% CI)",
        title=title,
    )
    keep_numbers(ax, table, cohort=title)


def _decision_curve(ax: Axes, curves: pd.DataFrame, legend: bool) -> None:
    colours = {
        "with the score": BLUE,
        "clinical only": ORANGE,
        "treat all": GREY,
        "treat none": INK,
    }
    sns.lineplot(curves, palette=colours, dashes=False, legend=legend, ax=ax)
    top = curves.max(axis=None)
    ax.set(ylim=(-0.15 * top, 1.1 * top), xlabel="Threshold of risk", ylabel="Net benefit")
    keep_numbers(
        ax,
        curves.melt(var_name="series", value_name="net_benefit", ignore_index=False).reset_index(),
    )
