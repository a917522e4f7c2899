"""Panels with a mark for every patient."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.decomposition import PCA

from prognosig.evaluation.association import spearman
from prognosig.evaluation.concordance import comparable_pairs
from prognosig.plots.theme import BLUE, COLOURS, GREY, INK, RED, keep_numbers


def concordance_scatter(
    ax: Axes, pairs: pd.DataFrame, event: pd.Series, min_pairs: float, title: str = ""
) -> None:
    """Each patient's concordance against their number of comparable pairs."""
    points = pd.DataFrame(
        {"pairs": comparable_pairs(pairs), "concordance": pairs["concordance"]}
    ).dropna()
    for label, value, colour, marker in (("censored", 0, BLUE, "o"), ("event", 1, RED, "^")):
        group = points[event.loc[points.index] == value].sort_values(["pairs", "concordance"])
        ax.scatter(
            group["pairs"],
            group["concordance"],
            7,
            colour,
            marker=marker,
            alpha=0.55,
            linewidth=0,
            label=f"{label}, n = {len(group)}",
        )
        keep_numbers(ax, group, series=label)
    ax.axvline(min_pairs, color=INK, linestyle="--", linewidth=1)
    ax.set(
        xlabel="Comparable pairs",
        ylabel="Patient's concordance",
        title=title,
        ylim=(-0.03, 1.16),
        yticks=np.linspace(0, 1, 6),
    )
    ax.legend(
        loc="upper right",
        ncols=2,
        markerscale=2,
        borderaxespad=0,
        columnspacing=0.4,
        handletextpad=0,
        frameon=True,
        edgecolor="none",
        framealpha=1,
    )


def concordance_histogram(
    ax: Axes, concordance: pd.Series, overall: float, title: str = ""
) -> None:
    """The patients with enough pairs, divided at the cohort's own concordance."""
    edges = overall + 0.04 * np.arange(-26, 27)
    well = concordance >= overall
    for label, group, colour in (
        ("poorly", concordance[~well], GREY),
        ("well", concordance[well], BLUE),
    ):
        counts, _, _ = ax.hist(
            group,
            list(edges),
            color=colour,
            rwidth=0.9,
            label=f"{label} predicted, n = {len(group)}",
        )
        bins = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "patients": counts})
        keep_numbers(ax, bins[bins["patients"] > 0], series=f"{label} predicted")
    ax.axvline(
        overall,
        ymax=0.8,
        color=INK,
        linestyle="--",
        linewidth=1,
        label=f"overall C = {overall:.3f}",
    )
    ax.set(xlabel="Patient's concordance", ylabel="Patients", title=title, xlim=(-0.03, 1.03))
    ax.margins(y=0.3)
    ax.legend(loc="upper left", borderaxespad=0.1)


def correlation_scatter(ax: Axes, x: pd.Series, y: pd.Series, xlabel: str, ylabel: str) -> None:
    """The title is Spearman's correlation. The CSV has ranks, which is all that it depends on."""
    ax.plot(x, y, "o", color=BLUE, markersize=3.5, alpha=0.6, markeredgewidth=0)
    rho = spearman(x, y)
    ax.set(xlabel=xlabel, ylabel=ylabel, title=f"ρ = {rho}, n = {len(x)}")
    keep_numbers(
        ax, pd.DataFrame({"x_rank": x.rank(), "y_rank": y.rank()}), series=xlabel, rho=rho.value
    )


def pca_scatter(ax: Axes, expression: pd.DataFrame, groups: pd.Series, title: str = "") -> None:
    pca = PCA(2, svd_solver="randomized", random_state=0)
    points = pd.DataFrame(
        pca.fit_transform(expression.to_numpy()), expression.index, ["PC1", "PC2"]
    )
    for (name, group), colour, marker in zip(
        points.groupby(groups, sort=False), COLOURS, "o^svDP*X", strict=False
    ):
        ax.plot(
            group["PC1"],
            group["PC2"],
            marker,
            color=colour,
            markersize=3.5,
            alpha=0.7,
            markeredgewidth=0,
            label=f"{name}, n = {len(group)}",
        )
        keep_numbers(ax, group, series=name)
    first, second = pca.explained_variance_ratio_
    ax.set(xlabel=f"PC1 ({first:.0%} of variance)", ylabel=f"PC2 ({second:.0%})", title=title)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.17),
        ncols=3,
        markerscale=1.6,
        columnspacing=0.6,
        handletextpad=0.1,
    )


def quality_scatter(ax: Axes, quality: pd.DataFrame, title: str = "") -> None:
    for flag, colour, marker, name in ((False, BLUE, "o", "typical"), (True, RED, "^", "outlying")):
        group = quality[quality["outlier"] == flag]
        ax.plot(
            group["median"],
            group["correlation"],
            marker,
            color=colour,
            markersize=4,
            alpha=0.7,
            label=f"{name}, n = {len(group)}",
        )
    ax.set(
        xlabel="Median expression (log2)", ylabel="Correlation with the median profile", title=title
    )
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
    keep_numbers(ax, quality[["median", "correlation"]].reset_index(names="series"))
