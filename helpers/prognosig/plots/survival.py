"""Kaplan-Meier curves."""

from typing import Any

import pandas as pd
from lifelines import KaplanMeierFitter
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, RED, wrap
from prognosig.stats.estimate import format_p
from prognosig.stats.survival import GroupComparison


def kaplan_meier(
    ax: Axes,
    comparison: GroupComparison,
    title: str = "",
    ylabel: str = "Disease-free survival",
    unit: str = "Years",
) -> None:
    """Both groups with 95% bands, censor marks and numbers at risk, and their comparison.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    comparison : GroupComparison
        From `compare_groups`.
    title : str
        The panel's title.
    ylabel : str, default "Disease-free survival"
        The vertical axis's label.
    unit : str, default "Years"
        Of time, for the axis.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> from prognosig.stats import compare_groups
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> ki67 = cohort.expression["MKI67"]
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.kaplan_meier(ax["a"], compare_groups(cohort.outcome, ki67 > ki67.median()))
    """
    end = comparison.patients["time"].max()
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end)
    ticks = ticks[ticks <= end]
    for line, name, high, colour in ((0, "Low risk", False, BLUE), (1, "High risk", True, RED)):
        group = comparison.patients[comparison.patients["high_risk"] == high]
        at_risk = [(group["time"] >= tick).sum() for tick in ticks]
        _table_row(ax, line + 1, name, dict(zip(ticks, at_risk, strict=True)), colour)
        if group.empty:
            continue
        curve = KaplanMeierFitter(label=f"{name}, n = {len(group)}")
        curve.fit(group["time"], group["event"])
        marks = {"show_censors": True, "censor_styles": {"marker": "|", "ms": 6}}
        curve.plot_survival_function(ax=ax, color=colour, ci_alpha=0.13, **marks)
        parts = curve.survival_function_, curve.confidence_interval_, curve.event_table["at_risk"]
        steps = pd.concat(parts, axis=1)
        steps.columns = ["survival", "low", "high", "at_risk"]
        keep_numbers(ax, steps.reset_index(names="time"), series=name)
    _table_row(ax, 0, "At risk", {}, "black")
    title += (
        f"\nCox HR {comparison.hazard_ratio:.2f}; log-rank {format_p(comparison.log_rank_p)}\n"
        f"Difference at {comparison.horizon:g} {unit.lower()[:12]}: "
        f"{comparison.survival_difference:.0%}"
    )
    ax.set_title(wrap(title, 72), size=8.5)
    ax.set(xlabel=unit, ylabel=ylabel, xticks=ticks, xlim=(-0.02 * end, 1.02 * end), ylim=(0, 1.03))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left")


def _table_row(ax: Axes, line: int, name: str, counts: dict[float, int], colour: str) -> None:
    drop = -34 - 11 * line
    style: dict[str, Any] = {"textcoords": "offset points", "size": 8, "c": colour, "va": "center"}
    ax.annotate(name, (0, 0), (-10, drop), "axes fraction", ha="right", **style)
    for time, count in counts.items():
        ax.annotate(
            str(count), (time, 0), (0, drop), ("data", "axes fraction"), ha="center", **style
        )
