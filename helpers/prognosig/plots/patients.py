"""Panels with a mark for every patient."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from prognosig.evaluation.concordance import comparable_pairs
from prognosig.plots.theme import BLUE, GREY, INK, RED, keep_numbers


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
    ax.axvline(overall, color=INK, linestyle="--", linewidth=1, label=f"overall C = {overall:.3f}")
    ax.set(xlabel="Patient's concordance", ylabel="Patients", title=title, xlim=(-0.03, 1.03))
    ax.margins(y=0.3)
    ax.legend(loc="upper left", borderaxespad=0.1)
