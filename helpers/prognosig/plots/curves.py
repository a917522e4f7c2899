"""ROC curves, and accuracy against coverage."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import COLOURS, GREY, PALE, RED, SIGNATURE_COLOURS, SKY, note
from prognosig.stats.confidence import ConfidenceRanking
from prognosig.stats.estimate import Estimate, estimate_table
from prognosig.stats.roc import auc, roc_points, sensitivity_at

SPECIFICITIES = np.linspace(1, 0, 201)


def roc_curves(
    ax: Axes,
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    title: str = "",
    colours: Sequence[str] = COLOURS,
) -> None:
    """One curve per (outcome, scores). Repeats x patients scores are averaged over the repeats.

    A group too small for an AUC is named in the legend, and not drawn.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    curves : mapping
        Pairs of outcome and scores, by label.
    title : str
        The panel's title.
    colours : sequence of str
        One for each curve.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.roc_curves(ax["a"], {"MKI67": (cohort.outcome, ki67)})
    """
    areas = {name: auc(*curve) for name, curve in curves.items()}
    if all(np.isnan(area.value) for area in areas.values()):
        note(ax, "\n".join(f"{name}: AUC {area}" for name, area in areas.items()), title)
        return
    ax.plot([0, 1], [0, 1], color=PALE, linewidth=1, zorder=0)
    for colour, (name, (y, scores)) in zip(colours, curves.items(), strict=False):
        area, n = areas[name], np.size(y)
        if np.isnan(area.value):
            ax.plot([], [], " ", label=f"{name}, n = {n}: too few")
            continue
        if np.ndim(scores) == 1:
            points = roc_points(y, scores)[["specificity", "sensitivity"]]
        else:
            mean = np.mean(
                [sensitivity_at(y, repeat, SPECIFICITIES) for repeat in np.asarray(scores)], axis=0
            )
            points = pd.DataFrame({"specificity": [1, *SPECIFICITIES], "sensitivity": [0, *mean]})
        label = f"{name}, n = {n}\n{area}"
        ax.plot(1 - points["specificity"], points["sensitivity"], color=colour, label=label)
        keep_numbers(ax, points, series=name, n=n, auc=area.value, low=area.low, high=area.high)
    ax.set(
        xlabel="1 − specificity", ylabel="Sensitivity", title=title, xlim=(-0.01, 1), ylim=(0, 1.01)
    )
    ax.legend(loc="lower right", title="AUC (95% CI)", fontsize=7.5, labelspacing=0.35)


def confidence_curves(
    ax: Axes,
    rankings: Mapping[str, ConfidenceRanking],
    title: str = "",
    measure: str = "Accuracy",
    window: int = 1,
    ranked_by: str = "C-score",
    colours: Sequence[str] = COLOURS,
    absent: str = "RD",
) -> None:
    """Each ranking's curve and top quarter, with all patients dotted and the baseline dashed.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    rankings : mapping
        A `ConfidenceRanking` for each label.
    title : str
        The panel's title.
    measure, ranked_by : str
        For the axes: what is measured, and what ranks the patients.
    window : int, default 1
        The curves are moving means over this many patients.
    colours : sequence of str
        One for each curve.
    absent : str, default "RD"
        For two classes, the name of no event. The baseline calls it for everyone.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> from prognosig.stats import ConfidenceRanking
    >>> assessed = pd.DataFrame({"c_score": [0.9, 0.7, 0.4, 0.1], "right": [1, 1, 0, 1]})
    >>> assessed["total"] = 1
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.confidence_curves(ax["a"], {"mine": ConfidenceRanking(assessed)})
    """
    for colour, (name, ranking) in zip(colours, rankings.items(), strict=False):
        curve, quarter = ranking.curve(window), ranking.accuracy(0.25)
        if own := SIGNATURE_COLOURS.get(name.partition(" (")[0]):
            colour = SKY if any(line.get_color() == own for line in ax.lines) else own
        ax.plot(
            curve["coverage"], curve["accuracy"], color=colour, label=f"{name}, n = {len(ranking)}"
        )
        if len(rankings) == 1:  # several bands would hide each other
            ax.fill_between(
                curve["coverage"], curve["low"], curve["high"], color=colour, alpha=0.12, lw=0
            )
        at = 0.25 + 0.014 * (list(rankings).index(name) - (len(rankings) - 1) / 2)
        ax.plot([at, at], [quarter.low, quarter.high], color=colour, linewidth=1.2)
        ax.plot(at, quarter.value, "o", color=colour, markersize=4)
        if "baseline" in curve:
            ax.plot(curve["coverage"], curve["baseline"], "--", color=colour, linewidth=1)
        ax.axhline(ranking.overall, color=colour, linestyle=":", linewidth=1)
        keep_numbers(ax, curve, series=name, n=len(ranking))
        keep_numbers(
            ax, estimate_table({f"{name}: top quarter": quarter}).reset_index(names="series")
        )
    if any("outcome" in one.assessed for one in rankings.values()):
        ax.plot([], [], "--", color=GREY, linewidth=1, label=f"always calling {absent}")
    ax.plot([], [], "o", color=GREY, markersize=4, label="top quarter")
    low, high = ax.get_ylim()
    room = 0.085 * len(ax.get_legend_handles_labels()[0]) * (high - low)
    ax.set(title=title, xlim=(0, 1), ylim=(low - room, min(high, 1.005)))
    ax.set(xlabel=f"Patients kept, highest {ranked_by} first", ylabel=f"{measure} (95% CI)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left", fontsize=7.5)


def estimate_curves(
    ax: Axes,
    curves: Mapping[str, Mapping[int, Estimate]],
    xlabel: str,
    ylabel: str,
    title: str = "",
) -> None:
    """Estimates against a setting, on a log axis, with 95% bands.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    curves : mapping
        For each label, its estimates by setting.
    xlabel : str
        The horizontal axis's label.
    ylabel : str
        The vertical axis's label.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import plots
    >>> from prognosig.stats import Estimate
    >>> figure, ax = plots.figure("a", height=3)
    >>> curve = {10: Estimate(0.6, 0.5, 0.7), 100: Estimate(0.7, 0.6, 0.8)}
    >>> plots.estimate_curves(ax["a"], {"validation": curve}, "Genes", "AUC")
    """
    for colour, (name, curve) in zip(COLOURS, curves.items(), strict=False):
        table = estimate_table({str(x): one for x, one in curve.items()})
        table["setting"] = list(curve)
        _band(ax, table, "setting", "value", "o-", colour, name)
        keep_numbers(ax, table, series=name)
    settings = sorted({x for curve in curves.values() for x in curve})
    ax.set(xscale="log", xlabel=xlabel, ylabel=ylabel, title=title, ylim=(0.25, 1))
    ax.set_xticks(settings, [f"{x:,}" for x in settings])
    ax.minorticks_off()
    ax.axhline(0.5, color=PALE, linewidth=1, zorder=0)
    ax.legend(loc="lower right")


def operating_points(ax: Axes, points: Mapping[str, tuple[float, float]]) -> None:
    """Mark (sensitivity, specificity) pairs on a ROC panel.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    points : mapping
        Up to three pairs, by label.

    Examples
    --------
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.operating_points(ax["a"], {"cut-off 0": (0.8, 0.7)})
    """
    for (name, (sensitivity, specificity)), marker in zip(points.items(), "os^", strict=False):
        label = f"{name}: sens. {sensitivity:.2f}, spec. {specificity:.2f}"
        ax.plot(1 - specificity, sensitivity, marker, color=RED, label=label)
        point = pd.DataFrame({"specificity": [specificity], "sensitivity": [sensitivity]})
        keep_numbers(ax, point, series=name)
    ax.legend(loc="lower right", title="AUC (95% CI)")


def _band(
    ax: Axes, table: pd.DataFrame, x: str, y: str, style: str, colour: str, label: str
) -> None:
    ax.plot(table[x], table[y], style, color=colour, markersize=4, label=label)
    ax.fill_between(table[x], table["low"], table["high"], color=colour, alpha=0.12, linewidth=0)
