"""Panels for a whole collection at once: signatures, pathways, or draws from a null."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, linkage

from prognosig.evaluation.estimate import Estimate, estimate_table
from prognosig.plots.theme import BLUE, GREY, INK, RED, keep_numbers


class CohortPanel(Protocol):
    name: str
    n: int
    auc: Estimate
    panel: pd.DataFrame


def ranked_bars(
    ax: Axes,
    values: pd.Series,
    specific: pd.Series,
    ylabel: str,
    title: str = "",
    label: str = "specific",
    line: float | None = None,
) -> None:
    """One bar per signature, largest first, with the `specific` ones in colour."""
    table = (
        pd.DataFrame({"value": values, "specific": specific})
        .dropna(subset="value")
        .sort_values("value", ascending=False, kind="stable")
    )
    table["rank"] = np.arange(1, len(table) + 1)
    for flag, colour, name in ((True, BLUE, label), (False, "#B5B5B5", "other")):
        group = table[table["specific"].eq(True) == flag]
        ax.bar(group["rank"], group["value"], 0.85, color=colour, label=f"{name} ({len(group)})")
    ax.axhline(0, color=INK, linewidth=0.8)
    if line is not None:
        ax.axhline(line, color=RED, linestyle="--", linewidth=1)
    low, high = ax.get_ylim()
    ax.set(
        xlabel="Signatures, in order",
        ylabel=ylabel,
        title=title,
        xlim=(0, len(table) + 1),
        ylim=(low, high + 0.2 * (high - low)),
    )
    ax.legend(loc="upper right", ncols=2, borderaxespad=0)
    keep_numbers(ax, table.rename_axis("series").reset_index())


def cohort_strips(
    ax: Axes,
    cohorts: Iterable[CohortPanel],
    score: str,
    specific: str,
    title: str = "",
) -> None:
    """By cohort, every signature's `auc` as a dot, and our own with its interval."""
    results = {f"{one.name}\nn = {one.n}": one for one in cohorts}
    own = {label: one.auc for label, one in results.items()}
    panels = {label: one.panel for label, one in results.items()}
    table = estimate_table(own)
    jitter = np.random.default_rng(0)
    for position, (cohort, panel) in enumerate(panels.items()):
        if np.isnan(own[cohort].value):
            ax.text(
                position, 0.5, "too few\npatients", ha="center", va="center", color=GREY, size=8
            )
            continue
        is_specific = panel["group"].str.contains(specific, na=False)
        for rows, shift, colour in (
            (panel[is_specific], -0.25, BLUE),
            (panel[~is_specific], 0, "#B5B5B5"),
        ):
            ax.plot(
                position + shift + jitter.uniform(-0.08, 0.08, len(rows)),
                rows["auc"],
                ".",
                color=colour,
                markersize=4,
            )
        keep_numbers(
            ax,
            panel[["auc", "group"]].reset_index(names="level"),
            series=cohort.replace("\n", ", "),
        )
    positions = np.arange(len(table)) + 0.22
    ax.vlines(positions, table["low"], table["high"], color=RED)
    ax.plot(positions, table["value"], "D", color=RED, markersize=5, label=f"{score} (95% CI)")
    ax.plot([], [], ".", color=BLUE, label=f"{specific}-specific")
    ax.plot([], [], ".", color="#B5B5B5", label="other")
    ax.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
    ax.set(
        xticks=range(len(table)),
        xticklabels=table.index,
        xlim=(-0.6, len(table) - 0.4),
        ylim=(0.1, 1.02),
        ylabel="AUC",
        title=title,
    )
    ax.tick_params(axis="x", labelsize=8.5 if len(table) < 4 else 6.5)
    ax.legend(loc="lower center", ncols=3, borderaxespad=0, columnspacing=0.8, handletextpad=0.2)
    keep_numbers(
        ax,
        table.rename(columns={"value": "auc"})
        .reset_index(names="series")
        .replace("\n", ", ", regex=True),
        level=score,
    )


def null_histogram(
    ax: Axes, null: np.ndarray, observed: float, label: str, title: str = ""
) -> None:
    counts, edges, _ = ax.hist(
        null,
        np.linspace(0, 1, 81).tolist(),
        color="#B5B5B5",
        rwidth=0.85,
        label=f"{label} ({len(null)})",
    )
    ax.axvline(observed, ymax=0.76, color=RED, label=f"observed, {observed:.2f}")
    ax.set(xlabel="AUC", ylabel="Draws", title=title, xlim=(0.2, 1.02))
    ax.margins(y=0.35)
    ax.legend(loc="upper left", borderaxespad=0.1)
    keep_numbers(
        ax,
        pd.DataFrame({"from": edges[:-1], "to": edges[1:], "draws": counts}).query("draws > 0"),
        observed=observed,
    )


def spread_boxes(ax: Axes, draws: pd.DataFrame, xlabel: str, title: str = "") -> None:
    """A horizontal box for each column."""
    sns.boxplot(draws, orient="h", color=BLUE, fill=False, width=0.55, fliersize=2, ax=ax)
    ax.set(xlabel=xlabel, title=title)
    keep_numbers(ax, draws.describe().T.reset_index(names="series"))


def clustered_heatmap(
    ax: Axes, values: pd.DataFrame, title: str = "", label: str = "Enrichment"
) -> None:
    """Rows in the order of average-linkage clustering, with its tree. An empty column is grey."""
    tree = dendrogram(linkage(values.fillna(0), "average"), no_plot=True)
    ordered, limit = values.iloc[tree["leaves"]], np.nanmax(np.abs(values))
    names = ordered.index.str.replace("_", " ")
    sns.heatmap(
        ordered.set_axis([name if len(name) < 62 else f"{name[:59]}..." for name in names]),
        cmap="RdBu_r", vmin=-limit, vmax=limit, annot=True, fmt=".2f", annot_kws={"size": 7},
        yticklabels=True, cbar_kws={"label": label, "shrink": 0.3}, ax=ax,
    )  # fmt: skip
    width, tallest = values.shape[1], np.max(tree["dcoord"]) or 1
    for rows, depths in zip(tree["icoord"], tree["dcoord"], strict=True):
        ax.plot(
            width + 0.6 * np.array(depths) / tallest, np.array(rows) / 10, color=GREY, linewidth=0.7
        )
    for column in np.flatnonzero(values.isna().all()).tolist():
        ax.axvspan(column, column + 1, color="#F4F4F4")
        ax.text(
            column + 0.5,
            len(values) / 2,
            "needs original data",
            rotation=90,
            ha="center",
            va="center",
            color=GREY,
        )
    ax.set(xlim=(0, width + 0.65), ylabel="", title=title)
    ax.tick_params(axis="y", labelsize=6.5, length=0)
    keep_numbers(ax, ordered.reset_index(names="series"))


def correlation_heatmap(ax: Axes, scores: pd.DataFrame, title: str = "") -> None:
    correlations = scores.corr("spearman")
    sns.heatmap(
        correlations,
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
        annot=True,
        fmt=".2f",
        annot_kws={"size": 7},
        cbar=False,
        xticklabels=True,
        yticklabels=True,
        ax=ax,
    )
    ax.set(title=title)
    ax.tick_params(length=0)
    keep_numbers(ax, correlations.reset_index(names="series"))
