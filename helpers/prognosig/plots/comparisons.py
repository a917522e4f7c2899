"""Panels that set groups or models side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.ticker import (
    FormatStrFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    PercentFormatter,
)

from prognosig.evaluation.association import TERTILES, Association
from prognosig.evaluation.estimate import Estimate, estimate_table, format_p
from prognosig.plots.theme import BLUE, FIELD_TITLES, GREY, INK, RED, SKY, keep_numbers


def estimates(
    ax: Axes,
    rows: Mapping[str, Estimate],
    xlabel: str,
    title: str = "",
    null: float | None = None,
    published: Mapping[str, float] | None = None,
    log: bool = False,
    spec: str = ".2f",
) -> None:
    """A dot, interval and printed value per row; a cross marks the published value."""
    table, positions = estimate_table(rows).rename(FIELD_TITLES), np.arange(len(rows))
    ax.hlines(positions, table["low"], table["high"], color=BLUE)
    ax.plot(table["value"], positions, "o", color=BLUE, markersize=5)
    for position, row in enumerate(rows.values()):
        text = "not estimable" if np.isnan(row.value) else format(row, spec)
        ax.annotate(
            text,
            (1, position),
            (6, 0),
            ("axes fraction", "data"),
            "offset points",
            va="center",
            size=8,
        )
    if published:
        table["published"] = pd.Series(published)
        ax.plot(table["published"], positions, "x", color=RED, markersize=7, markeredgewidth=1.6)
        xlabel += "; × published"
    if null is not None:
        ax.axvline(null, color=GREY, linewidth=0.8, linestyle=":", zorder=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if log:
        ax.set_xscale("log")
        ax.xaxis.set(
            major_locator=LogLocator(2, numticks=7),
            major_formatter=FormatStrFormatter("%g"),
            minor_formatter=NullFormatter(),
        )
    ax.set(
        yticks=positions,
        yticklabels=table.index,
        ylim=(len(rows) - 0.4, -0.6),
        xlabel=xlabel,
        title=title,
    )
    ax.tick_params(axis="y", length=0)
    keep_numbers(ax, table.reset_index(names="series"))


def importance(
    ax: Axes, values: pd.Series, title: str = "", xlabel: str = "Mean decrease in Gini"
) -> None:
    ordered = values.rename(FIELD_TITLES).sort_values()
    ax.barh(ordered.index, ordered, color=BLUE, height=0.65)
    ax.set(xlabel=xlabel, title=title)
    ax.tick_params(axis="y", length=0)
    keep_numbers(ax, ordered.rename("value").rename_axis("series").reset_index())


def rate_bars(
    ax: Axes, rates: Mapping[str, Estimate], ylabel: str, title: str = "", xlabel: str = ""
) -> None:
    """Shares with their 95% intervals."""
    table = estimate_table(dict(rates))
    _bars(ax, np.arange(len(table)), table, SKY, 0.65)
    ax.tick_params(axis="x", labelsize=8.5 if len(table) < 5 else 7.5)
    ax.set(
        xticks=range(len(table)),
        xticklabels=table.index,
        ylim=(0, 1.02),
        xlabel=xlabel,
        ylabel=ylabel,
        title=title,
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    keep_numbers(ax, table.reset_index(names="series").replace("\n", " ", regex=True))


def score_boxes(
    ax: Axes,
    groups: Mapping[str, Association],
    ylabel: str,
    title: str = "",
    classes: Sequence[str] = ("RD", "pCR"),
) -> None:
    """Scores by outcome within each group, with the rank-sum P above."""
    points = pd.concat(
        pd.DataFrame(
            {"group": name, "outcome": np.take(classes, one.y.astype(int)), "score": one.scores}
        )
        for name, one in groups.items()
    ).reset_index(drop=True)
    sns.boxplot(
        points,
        x="group",
        y="score",
        hue="outcome",
        order=list(groups),
        hue_order=classes,
        palette=[BLUE, RED],
        saturation=1,
        gap=0.15,
        fliersize=2,
        linecolor=INK,
        ax=ax,
    )
    for (group, outcome), scores in points.groupby(["group", "outcome"], sort=False)["score"]:
        box = pd.DataFrame(boxplot_stats(scores.to_numpy()))[
            ["whislo", "q1", "med", "q3", "whishi"]
        ]
        box.columns = [
            "lower_whisker",
            "lower_quartile",
            "median",
            "upper_quartile",
            "upper_whisker",
        ]
        keep_numbers(
            ax, box, series=group, level=outcome, n=len(scores), p=groups[group].rank_sum_p
        )
    ax.margins(y=0.22)
    _label_groups(ax, groups, [one.rank_sum_p for one in groups.values()])
    ax.set(xlabel="", ylabel=ylabel, title=title)
    ax.legend(loc="lower center", ncols=2, borderaxespad=0.1)


def tertile_bars(
    ax: Axes, groups: Mapping[str, Association], score: str, title: str = "", outcome: str = "pCR"
) -> None:
    """The outcome's rate in each third of the score, with the chi-square P above."""
    for offset, tertile, colour in zip(
        (-0.27, 0, 0.27), TERTILES, ("#BBDDF2", SKY, BLUE), strict=True
    ):
        table = estimate_table({name: one.tertile_rates[tertile] for name, one in groups.items()})
        _bars(ax, np.arange(len(groups)) + offset, table, colour, 0.25, tertile)
        table["p"] = [one.tertile_p for one in groups.values()]
        keep_numbers(ax, table.reset_index(names="series"), level=tertile)
    _label_groups(ax, groups, [one.tertile_p for one in groups.values()])
    ax.set(
        ylim=(0, 1.12),
        xlim=(-0.55, len(groups) - 0.45),
        ylabel=f"{outcome} rate (95% CI)",
        title=title,
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(
        title=f"{score} tertile",
        loc="upper left",
        bbox_to_anchor=(0, 0.92),
        ncols=3,
        columnspacing=0.8,
        handletextpad=0.4,
    )


def _bars(
    ax: Axes, positions: np.ndarray, table: pd.DataFrame, colour: str, width: float, label: str = ""
) -> None:
    ax.bar(positions, table["value"], width, color=colour, label=label)
    ax.vlines(positions, table["low"], table["high"], color=INK, linewidth=1)


def _label_groups(ax: Axes, groups: Mapping[str, Association], p_values: Sequence[float]) -> None:
    ax.set_xticks(range(len(groups)), [f"{name}\nn = {len(one.y)}" for name, one in groups.items()])
    for position, p in enumerate(p_values):
        ax.text(
            position,
            0.99,
            format_p(p),
            ha="center",
            va="top",
            size=8,
            transform=ax.get_xaxis_transform(),
        )
