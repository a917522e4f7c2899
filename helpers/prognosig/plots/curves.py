"""ROC curves, and accuracy against coverage."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from prognosig.evaluation.confidence import ConfidenceRanking
from prognosig.evaluation.estimate import Estimate, estimate_table
from prognosig.evaluation.roc import auc, roc_points, sensitivity_at
from prognosig.plots.theme import COLOURS, PALE, RED, keep_numbers, note

SPECIFICITIES = np.linspace(1, 0, 201)


def roc_curves(
    ax: Axes,
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    title: str = "",
    colours: Sequence[str] = COLOURS,
) -> None:
    """One curve per (outcome, scores). Repeats x patients scores are averaged over the repeats.

    A group too small for an AUC is named in the legend, and not drawn.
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
        ax.plot(
            1 - points["specificity"],
            points["sensitivity"],
            color=colour,
            label=f"{name}, n = {n}\n{area}",
        )
        keep_numbers(ax, points, series=name, n=n, auc=area.value, low=area.low, high=area.high)
    ax.set(
        xlabel="1 − specificity", ylabel="Sensitivity", title=title, xlim=(-0.01, 1), ylim=(0, 1.01)
    )
    ax.legend(
        loc="lower right", title="AUC (95% CI)", borderaxespad=0.1, fontsize=7.5, labelspacing=0.35
    )


def confidence_curves(
    ax: Axes,
    rankings: Mapping[str, ConfidenceRanking],
    title: str = "",
    measure: str = "Accuracy",
    window: int = 1,
    ranked_by: str = "C-score",
    colours: Sequence[str] = COLOURS,
) -> None:
    """Each ranking's curve and 95% band; the dotted line is the level for all patients."""
    for colour, (name, ranking) in zip(colours, rankings.items(), strict=False):
        curve = ranking.curve(window)
        ax.plot(
            curve["coverage"], curve["accuracy"], color=colour, label=f"{name}, n = {len(ranking)}"
        )
        ax.fill_between(
            curve["coverage"], curve["low"], curve["high"], color=colour, alpha=0.12, linewidth=0
        )
        ax.axhline(ranking.overall, color=colour, linestyle=":", linewidth=1)
        keep_numbers(ax, curve, series=name, n=len(ranking))
    low, high = ax.get_ylim()
    ax.set(
        title=title, xlim=(0, 1), ylim=(low - 0.11 * len(rankings) * (high - low), min(high, 1.005))
    )
    ax.set(xlabel=f"Patients kept, highest {ranked_by} first", ylabel=f"{measure} (95% CI)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left", borderaxespad=0.1, fontsize=7.5)


def estimate_curves(
    ax: Axes,
    curves: Mapping[str, Mapping[int, Estimate]],
    xlabel: str,
    ylabel: str,
    title: str = "",
) -> None:
    """Estimates against a setting, on a log axis, with 95% bands."""
    for colour, (name, curve) in zip(COLOURS, curves.items(), strict=False):
        table = estimate_table({str(x): one for x, one in curve.items()}).assign(
            setting=list(curve)
        )
        ax.plot(table["setting"], table["value"], "o-", color=colour, markersize=4, label=name)
        ax.fill_between(
            table["setting"], table["low"], table["high"], color=colour, alpha=0.12, linewidth=0
        )
        keep_numbers(ax, table, series=name)
    settings = sorted({x for curve in curves.values() for x in curve})
    ax.set(xscale="log", xlabel=xlabel, ylabel=ylabel, title=title, ylim=(0.25, 1))
    ax.set_xticks(settings, [f"{x:,}" for x in settings])
    ax.minorticks_off()
    ax.axhline(0.5, color=PALE, linewidth=1, zorder=0)
    ax.legend(loc="lower right", borderaxespad=0.1)


def operating_points(ax: Axes, points: Mapping[str, tuple[float, float]]) -> None:
    """Mark (sensitivity, specificity) pairs on a ROC panel."""
    for (name, (sensitivity, specificity)), marker in zip(points.items(), "os^", strict=False):
        ax.plot(
            1 - specificity,
            sensitivity,
            marker,
            color=RED,
            label=f"{name}: sens. {sensitivity:.2f}, spec. {specificity:.2f}",
        )
        keep_numbers(
            ax,
            pd.DataFrame({"specificity": [specificity], "sensitivity": [sensitivity]}),
            series=name,
        )
    ax.legend(loc="lower right", title="AUC (95% CI)", borderaxespad=0.1)
