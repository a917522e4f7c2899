"""Panels that set groups or models side by side."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats

from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, FIELD_TITLES, GREY, INK, RED, SKY
from prognosig.stats.association import TERTILES, Association
from prognosig.stats.estimate import Estimate, Interval, NullRange, estimate_table, format_p

BOX = {"whislo": "lower_whisker", "q1": "lower_quartile", "med": "median"}
BOX |= {"q3": "upper_quartile", "whishi": "upper_whisker"}


def estimates(
    ax: Axes,
    rows: Mapping[str, Interval],
    xlabel: str,
    title: str = "",
    null: float | None = None,
    published: Mapping[str, float] | None = None,
    log: bool = False,
    spec: str = ".2f",
    marked: Collection[str] = (),
) -> None:
    """A dot, interval and value for each row. A `NullRange` is grey, and `marked` rows red.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    rows : mapping
        Estimates or null ranges, by label.
    xlabel : str
        The horizontal axis's label.
    title : str
        The panel's title.
    null : float, optional
        Where to draw the line of no effect.
    published : mapping, optional
        Values to mark with a cross, by label.
    log : bool, default False
        Use a logarithmic axis.
    spec : str, default ".2f"
        The numbers' format.
    marked : collection of str
        Rows to stand out.

    Examples
    --------
    >>> from prognosig import plots
    >>> from prognosig.stats import Estimate
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.estimates(ax["a"], {"ours": Estimate(0.7, 0.6, 0.8)}, "AUC", null=0.5)
    """
    table, positions = estimate_table(rows).rename(FIELD_TITLES), np.arange(len(rows))
    colours = [
        RED if name in marked else GREY if isinstance(row, NullRange) else BLUE
        for name, row in rows.items()
    ]
    ax.hlines(positions, table["low"], table["high"], colors=colours)
    ax.scatter(table["value"], positions, 25, colours, zorder=2)
    for position, row in enumerate(rows.values()):
        text = "not estimable" if np.isnan(row.value) else format(row, spec)
        beside = ("axes fraction", "data")
        ax.annotate(text, (1, position), (6, 0), beside, "offset points", va="center", size=8)
    if published:
        table["published"] = pd.Series(published)
        ax.plot(table["published"], positions, "x", color=RED, markersize=7, markeredgewidth=1.6)
        xlabel += "; × published"
    if null is not None:
        ax.axvline(null, color=GREY, linewidth=0.8, linestyle=":", zorder=0)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    if log:
        ax.set_xscale("log")
        low, high = ax.get_xlim()
        wide = ticker.LogLocator(2, numticks=7)
        marks = wide if high > 5 * low else ticker.MaxNLocator(4, steps=[1, 2, 5, 10])
        ax.xaxis.set(major_locator=marks, major_formatter="{x:g}")
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    ax.set_yticks(positions, table.index)
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel=xlabel, title=title)
    ax.tick_params(axis="y", length=0)
    keep_numbers(ax, table.reset_index(names="series"))


def importance(
    ax: Axes, values: pd.Series, title: str = "", xlabel: str = "Mean decrease in Gini"
) -> None:
    """A horizontal bar for each predictor, largest on top.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : Series
        By predictor.
    title : str
        The panel's title.
    xlabel : str, default "Mean decrease in Gini"
        The horizontal axis's label.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.importance(ax["a"], pd.Series({"age": 12.0, "er": 4.0}))
    """
    ordered = values.rename(FIELD_TITLES).sort_values()
    ax.barh(ordered.index, ordered, color=BLUE, height=0.65)
    ax.set(xlabel=xlabel, title=title)
    ax.tick_params(axis="y", length=0)
    keep_numbers(ax, ordered.rename("value").rename_axis("series").reset_index())


def rate_bars(
    ax: Axes, rates: Mapping[str, Estimate], ylabel: str, title: str = "", xlabel: str = ""
) -> None:
    """Shares with their 95% intervals.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    rates : mapping
        Estimates, by label.
    ylabel : str
        The vertical axis's label.
    title : str
        The panel's title.
    xlabel : str
        The horizontal axis's label.

    Examples
    --------
    >>> from prognosig import plots
    >>> from prognosig.stats import proportion
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.rate_bars(ax["a"], {"all": proportion([True, False, True])}, "Right")
    """
    table = estimate_table(dict(rates))
    _bars(ax, np.arange(len(table)), table, SKY, 0.65)
    ax.tick_params(axis="x", labelsize=8.5 if len(table) < 5 else 7.5)
    ax.set_xticks(range(len(table)), table.index)
    ax.set(ylim=(0, 1.02), xlabel=xlabel, ylabel=ylabel, title=title)
    ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    keep_numbers(ax, table.reset_index(names="series").replace("\n", " ", regex=True))


def score_boxes(
    ax: Axes,
    groups: Mapping[str, Association],
    ylabel: str,
    title: str = "",
    classes: Sequence[str] = ("RD", "pCR"),
) -> None:
    """Scores by outcome within each group, with the rank-sum P above.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    groups : mapping
        Results of `associate`, by label.
    ylabel : str
        The vertical axis's label.
    title : str
        The panel's title.
    classes : sequence of str
        The two outcomes' names, with the event second.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> from prognosig.stats import associate
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.score_boxes(ax["a"], {"all": associate(cohort.outcome, ki67)}, "MKI67")
    """
    points = pd.concat(
        pd.DataFrame(
            {"group": name, "outcome": np.take(classes, one.y.astype(int)), "score": one.scores}
        )
        for name, one in groups.items()
    ).reset_index(drop=True)
    look = {"palette": [BLUE, RED], "saturation": 1, "gap": 0.15, "fliersize": 2, "linecolor": INK}
    order = {"order": list(groups), "hue_order": classes}
    sns.boxplot(points, x="group", y="score", hue="outcome", ax=ax, **order, **look)
    for (group, outcome), scores in points.groupby(["group", "outcome"], sort=False)["score"]:
        box = pd.DataFrame(boxplot_stats(scores.to_numpy()))[list(BOX)].rename(columns=BOX)
        keep_numbers(
            ax, box, series=group, level=outcome, n=len(scores), p=groups[group].rank_sum_p
        )
    ax.margins(y=0.22)
    _label_groups(ax, groups, [one.rank_sum_p for one in groups.values()])
    ax.set(xlabel="", ylabel=ylabel, title=title)
    ax.legend(loc="lower center", ncols=2)


def tertile_bars(
    ax: Axes, groups: Mapping[str, Association], score: str, title: str = "", outcome: str = "pCR"
) -> None:
    """The outcome's rate in each third of the score, with the chi-square P above.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    groups : mapping
        Results of `associate`, by label.
    score : str
        The score's name.
    title : str
        The panel's title.
    outcome : str, default "pCR"
        The event's name.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> from prognosig.stats import associate
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.tertile_bars(ax["a"], {"all": associate(cohort.outcome, ki67)}, "MKI67")
    """
    for offset, tertile, colour in zip(
        (-0.27, 0, 0.27), TERTILES, ("#BBDDF2", SKY, BLUE), strict=True
    ):
        table = estimate_table({name: one.tertile_rates[tertile] for name, one in groups.items()})
        _bars(ax, np.arange(len(groups)) + offset, table, colour, 0.25, tertile)
        table["p"] = [one.tertile_p for one in groups.values()]
        keep_numbers(ax, table.reset_index(names="series"), level=tertile)
    _label_groups(ax, groups, [one.tertile_p for one in groups.values()])
    ax.set(ylim=(0, 1.12), xlim=(-0.55, len(groups) - 0.45))
    ax.set(ylabel=f"{outcome} rate (95% CI)", title=title)
    ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    tight = {"ncols": 3, "columnspacing": 0.8, "handletextpad": 0.4}
    ax.legend(title=f"{score} tertile", loc="upper left", bbox_to_anchor=(0, 0.92), **tight)


def _bars(
    ax: Axes, positions: np.ndarray, table: pd.DataFrame, colour: str, width: float, label: str = ""
) -> None:
    ax.bar(positions, table["value"], width, color=colour, label=label)
    ax.vlines(positions, table["low"], table["high"], color=INK, linewidth=1)


def _label_groups(ax: Axes, groups: Mapping[str, Association], p_values: Sequence[float]) -> None:
    ax.set_xticks(range(len(groups)), [f"{name}\nn = {len(one.y)}" for name, one in groups.items()])
    for position, p in enumerate(p_values):
        along_top = ax.get_xaxis_transform()
        ax.text(position, 0.99, format_p(p), ha="center", va="top", size=8, transform=along_top)
