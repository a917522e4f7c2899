"""Panels for a whole collection at once: signatures, pathways, or draws from a null."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, linkage

from prognosig.analyses.panel import PanelComparison
from prognosig.plots.theme import BLUE, GREY, INK, RED, SILVER, keep_numbers
from prognosig.stats.estimate import NullRange, estimate_table


def ranked_bars(
    ax: Axes,
    values: pd.Series,
    specific: pd.Series,
    ylabel: str,
    title: str = "",
    label: str = "specific",
    line: float | None = None,
) -> None:
    """One bar per signature, largest first, with the `specific` ones in colour.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : Series
        By signature.
    specific : Series of bool
        Which to colour.
    ylabel : str
        The vertical axis's label.
    title : str
        The panel's title.
    label : str, default "specific"
        Their name in the legend.
    line : float, optional
        Where to draw a dashed line.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> gaps = pd.Series({"GGI": -0.02, "Juul": -0.1})
    >>> plots.ranked_bars(ax["a"], gaps, gaps > -0.05, "AUC minus ours")
    """
    table = pd.DataFrame({"value": values, "specific": specific}).dropna(subset="value")
    table = table.sort_values("value", ascending=False, kind="stable")
    table["rank"] = np.arange(1, len(table) + 1)
    for flag, colour, name in ((True, BLUE, label), (False, SILVER, "other")):
        group = table[table["specific"].eq(True) == flag]
        ax.bar(group["rank"], group["value"], 0.85, color=colour, label=f"{name} ({len(group)})")
    ax.axhline(0, color=INK, linewidth=0.8)
    if line is not None:
        ax.axhline(line, color=RED, linestyle="--", linewidth=1)
    low, high = ax.get_ylim()
    ax.set(xlabel="Signatures, in order", ylabel=ylabel, title=title)
    ax.set(xlim=(0, len(table) + 1), ylim=(low, high + 0.2 * (high - low)))
    ax.legend(loc="upper right", ncols=2, borderaxespad=0)
    keep_numbers(ax, table.rename_axis("series").reset_index())


def cohort_strips(
    ax: Axes,
    cohorts: Iterable[PanelComparison],
    score: str,
    specific: str,
    title: str = "",
) -> None:
    """By cohort, every signature's `auc` as a dot, and our own with its interval.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    cohorts : iterable of PanelComparison
        From `against_panel`.
    score : str
        Our score's name.
    specific : str
        Signatures proposed for this group of patients are coloured.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> from prognosig.analyses import against_panel, score_panel, scored_within
    >>> from prognosig.signatures import as_signature
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> rivals = score_panel([as_signature("mammaprint")], cohort)
    >>> result = against_panel(scored_within(cohort, "ggi"), rivals, rivals, cohort)
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.cohort_strips(ax["a"], [result], "GGI", "ER-positive")
    """
    results = {f"{one.name}, n = {one.n}": one for one in cohorts}
    table = estimate_table({label: one.auc for label, one in results.items()})
    jitter = np.random.default_rng(0)
    for position, (label, one) in enumerate(results.items()):
        if np.isnan(one.auc.value):
            ax.text(
                position, 0.5, "too few\npatients", ha="center", va="center", color=GREY, size=8
            )
            continue
        is_specific = one.panel["group"].str.contains(specific, na=False)
        for rows, shift, colour in ((is_specific, -0.25, BLUE), (~is_specific, 0, SILVER)):
            across = position + shift + jitter.uniform(-0.08, 0.08, rows.sum())
            ax.plot(across, one.panel["auc"][rows], ".", color=colour, markersize=4)
        keep_numbers(ax, one.panel[["auc", "group"]].reset_index(names="level"), series=label)
    positions = np.arange(len(table)) + 0.22
    ax.vlines(positions, table["low"], table["high"], color=RED)
    ax.plot(positions, table["value"], "D", color=RED, markersize=5, label=f"{score} (95% CI)")
    ax.plot([], [], ".", color=BLUE, label=f"{specific}-specific")
    ax.plot([], [], ".", color=SILVER, label="other")
    ax.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
    ax.set_xticks(range(len(table)), [label.replace(", n", "\nn") for label in results])
    ax.set(xlim=(-0.6, len(table) - 0.4), ylim=(0.1, 1.02), ylabel="AUC", title=title)
    ax.tick_params(axis="x", labelsize=8.5 if len(table) < 4 else 6.5)
    ax.legend(loc="lower center", ncols=3, borderaxespad=0, columnspacing=0.8, handletextpad=0.2)
    keep_numbers(
        ax, table.rename(columns={"value": "auc"}).reset_index(names="series"), level=score
    )


def null_histogram(ax: Axes, null: NullRange, observed: float, label: str, title: str = "") -> None:
    """The AUCs that chance gives, with a line at the one observed.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    null : NullRange
        Its draws are counted.
    observed : float
        Our AUC.
    label : str
        What the draws are.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import plots
    >>> from prognosig.stats import NullRange
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.null_histogram(ax["a"], NullRange.of([0.45, 0.5, 0.6]), 0.7, "random genes")
    """
    edges, label = np.linspace(0, 1, 81), f"{label} ({len(null.draws)})"
    counts, *_ = ax.hist(null.draws, list(edges), color=SILVER, rwidth=0.85, label=label)
    ax.axvline(observed, ymax=0.76, color=RED, label=f"observed, {observed:.2f}")
    ax.set(xlabel="AUC", ylabel="Draws", title=title, xlim=(0.2, 1.02))
    ax.margins(y=0.35)
    ax.legend(loc="upper left")
    bins = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "draws": counts})
    keep_numbers(ax, bins.query("draws > 0"), observed=observed)


def spread_boxes(ax: Axes, draws: pd.DataFrame, xlabel: str, title: str = "") -> None:
    """A horizontal box for each column.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    draws : DataFrame
        A row for each draw.
    xlabel : str
        The horizontal axis's label.
    title : str
        The panel's title.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.spread_boxes(ax["a"], pd.DataFrame({"age": [3.0, 4.0, 6.0]}), "Importance")
    """
    sns.boxplot(draws, orient="h", color=BLUE, fill=False, width=0.55, fliersize=2, ax=ax)
    ax.set(xlabel=xlabel, title=title)
    keep_numbers(ax, draws.describe().T.reset_index(names="series"))


def clustered_heatmap(
    ax: Axes, values: pd.DataFrame, title: str = "", label: str = "Enrichment"
) -> None:
    """Rows in the order of average-linkage clustering, with its tree. An empty column is grey.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : DataFrame
        Pathways x signatures.
    title : str
        The panel's title.
    label : str, default "Enrichment"
        The colour bar's.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.clustered_heatmap(ax["a"], pd.DataFrame({"RPS": [0.5, -0.2]}, ["cycle", "matrix"]))
    """
    tree = dendrogram(linkage(values.fillna(0), "average"), no_plot=True)
    ordered, limit = values.iloc[tree["leaves"]], np.nanmax(np.abs(values))
    names = ordered.index.str.replace("_", " ")
    shown = ordered.set_axis([name if len(name) < 62 else f"{name[:59]}..." for name in names])
    _heatmap(ax, shown, limit, cbar_kws={"label": label, "shrink": 0.3})
    width, tallest = values.shape[1], np.max(tree["dcoord"]) or 1
    for rows, depths in zip(tree["icoord"], tree["dcoord"], strict=True):
        ax.plot(
            width + 0.6 * np.array(depths) / tallest, np.array(rows) / 10, color=GREY, linewidth=0.7
        )
    for column in np.flatnonzero(values.isna().all()).tolist():
        ax.axvspan(column, column + 1, color="#F4F4F4")
        middle = column + 0.5, len(values) / 2
        ax.text(*middle, "needs original data", rotation=90, ha="center", va="center", color=GREY)
    ax.set(xlim=(0, width + 0.65), ylabel="", title=title)
    ax.tick_params(axis="y", labelsize=6.5, length=0)
    keep_numbers(ax, ordered.reset_index(names="series"))


def correlation_heatmap(ax: Axes, scores: pd.DataFrame, title: str = "") -> None:
    """Spearman's correlation of every score with every other.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    scores : DataFrame
        Samples x scores.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import load_cohort, plots, score
    >>> x = load_cohort("hess", "simulated").expression
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.correlation_heatmap(ax["a"], score(x, ["ggi", "oncotype_dx"]))
    """
    correlations = scores.corr("spearman")
    _heatmap(ax, correlations, 1, cbar=False, xticklabels=True)
    ax.set(title=title)
    ax.tick_params(length=0)
    keep_numbers(ax, correlations.reset_index(names="series"))


def _heatmap(ax: Axes, values: pd.DataFrame, limit: float, **options: object) -> None:
    numbers = {"annot": True, "fmt": ".2f", "annot_kws": {"size": 7}, "yticklabels": True}
    sns.heatmap(values, cmap="RdBu_r", vmin=-limit, vmax=limit, ax=ax, **numbers, **options)
