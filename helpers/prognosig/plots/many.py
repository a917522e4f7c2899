"""Panels for a whole collection at once: signatures, pathways, or draws from a null."""

from collections.abc import Iterable, Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from prognosig.analyses.panel import PanelComparison
from prognosig.plots.comparisons import estimates
from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, GREY, RED, SILVER
from prognosig.stats.estimate import Estimate, NullRange, estimate_table

WELL_KNOWN = ("Oncotype DX", "MammaPrint", "GGI")


def best_rivals(
    ax: Axes, rivals: pd.DataFrame, own: Mapping[str, Estimate], title: str = "", shown: int = 8
) -> None:
    """Our score beside the best of the published ones, and the well-known ones, each by name.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    rivals : DataFrame
        By signature, best first: `auc`, `low` and `high`.
    own : mapping
        Our score's AUC, by its name. It is drawn in red.
    title : str
        The panel's title, to which the count is added.
    shown : int, default 8
        How many of the best. The figure's CSV has them all.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> from prognosig.stats import Estimate
    >>> rivals = pd.DataFrame({"auc": 0.6, "low": 0.5, "high": 0.7}, ["GGI"])
    >>> plots.best_rivals(plots.figure("a", height=2)[1]["a"], rivals, {"mine": Estimate(0.7)})
    """
    table = rivals[["auc", "low", "high"]].dropna().rename(columns={"auc": "value"})
    drawn = (np.arange(len(table)) < shown) | table.index.isin(WELL_KNOWN)
    everyone = {name: Estimate(*row) for name, row in table.iterrows()} | dict(own)
    ranked = sorted(everyone, key=lambda name: -np.nan_to_num(everyone[name].value))
    labels = {name: f"{rank}. {_clipped(str(name), 28)}" for rank, name in enumerate(ranked, 1)}
    rows = {
        labels[name]: everyone[name] for name in ranked if name in own or name in table.index[drawn]
    }
    marked = [labels[name] for name in own]
    estimates(ax, rows, "AUC (95% CI)", f"{title}: {len(table)} rivals", 0.5, marked=marked)
    keep_numbers(ax, table[~drawn].reset_index(names="series"), level="not drawn")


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
    every = {f"{one.name}, n = {one.n}": one for one in cohorts}
    results = {label: one for label, one in every.items() if not np.isnan(one.auc.value)}
    if left_out := [label for label in every if label not in results]:
        ax.set_xlabel(fill(f"Too few patients for an AUC: {'; '.join(left_out)}", 60), size=8)
    table = estimate_table({label: one.auc for label, one in results.items()})
    jitter = np.random.default_rng(0)
    for position, (label, one) in enumerate(results.items()):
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
    ax.set(xlim=(-0.6, max(len(table), 1) - 0.4), ylim=(0.1, 1.02), ylabel="AUC", title=title)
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
    >>> from prognosig.stats import Estimate, NullRange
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


def sorted_bars(ax: Axes, values: pd.Series, xlabel: str, title: str = "", shown: int = 16) -> None:
    """The values at both ends, by name.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    values : Series
        Such as pathways' enrichments.
    xlabel, title : str
        The axis label, and the panel's title.
    shown : int, default 16
        Half are from each end.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=2)
    >>> plots.sorted_bars(ax["a"], pd.Series({"A": 0.2, "B": -0.1}), "x")
    """
    ends = pd.concat([values.nlargest(shown // 2), values.nsmallest(shown // 2)])
    ends = ends[~ends.index.duplicated()].sort_values()
    names = [_clipped(name.removeprefix("REACTOME_").title(), 48) for name in ends.index]
    ax.barh(range(len(ends)), ends, 0.7, color=np.where(ends > 0, RED, BLUE), tick_label=names)
    ax.set(xlabel=xlabel, title=title)
    ax.tick_params(axis="y", labelsize=7, length=0)
    keep_numbers(ax, ends.rename("value").rename_axis("series").reset_index())


def _clipped(name: str, width: int) -> str:
    return name.replace("_", " ")[:width] + "…" * (len(name) > width)
