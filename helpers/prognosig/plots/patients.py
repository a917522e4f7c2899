"""Panels with a mark for every patient."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.decomposition import PCA

from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, COLOURS, GREY, INK
from prognosig.stats.association import spearman
from prognosig.stats.concordance import comparable_pairs


def _scatter(ax: Axes, groups: Mapping[str, pd.DataFrame], size: float = 3.5) -> None:
    """Each group's two columns against each other, in its own colour and marker."""
    for (name, group), colour, marker in zip(groups.items(), COLOURS, "o^svDP*X", strict=False):
        label = f"{name}, n = {len(group)}"
        ax.plot(*group.T.to_numpy(), marker, color=colour, ms=size, alpha=0.65, mew=0, label=label)
        keep_numbers(ax, group.reset_index(drop=not group.index.name), series=name)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, markerscale=1.6)


def concordance_scatter(
    ax: Axes, pairs: pd.DataFrame, event: pd.Series, min_pairs: float, title: str = ""
) -> None:
    """Each patient's concordance against their number of comparable pairs.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    pairs : DataFrame
        From `patient_concordance`.
    event : Series
        1 for each patient who had an event.
    min_pairs : float
        Where to draw the threshold.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import load_cohort, patient_concordance, plots
    >>> cohort = load_cohort("hess", "simulated").with_outcome("event", "time")
    >>> ki67 = cohort.expression["MKI67"]
    >>> figure, ax = plots.figure("a", height=3)
    >>> pairs = patient_concordance(cohort.outcome, ki67)
    >>> plots.concordance_scatter(ax["a"], pairs, cohort.outcome.event, 20)
    """
    points = pairs.assign(pairs=comparable_pairs(pairs))[["pairs", "concordance"]].dropna()
    points = points.sort_values(["pairs", "concordance"])
    had_event = event.loc[points.index] == 1
    _scatter(ax, {"censored": points[~had_event], "event": points[had_event]}, size=2.8)
    ax.axvline(min_pairs, color=INK, linestyle="--", linewidth=1)
    ax.set(xlabel="Comparable pairs", ylabel="Patient's concordance", title=title)


def concordance_histogram(
    ax: Axes, concordance: pd.Series, overall: float, title: str = ""
) -> None:
    """The patients with enough pairs, divided at the cohort's own concordance.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    concordance : Series
        Each patient's.
    overall : float
        The cohort's.
    title : str
        The panel's title.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.concordance_histogram(ax["a"], pd.Series([0.4, 0.7, 0.9]), 0.66)
    """
    edges = np.unique((overall + 0.04 * np.arange(-26, 27)).clip(0, 1))
    well = concordance >= overall
    for name, colour, members in (("poorly", GREY, ~well), ("well", BLUE, well)):
        label = f"{name} predicted, n = {members.sum()}"
        counts, *_ = ax.hist(
            concordance[members], list(edges), color=colour, rwidth=0.9, label=label
        )
        bins = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "patients": counts})
        keep_numbers(ax, bins[bins["patients"] > 0], series=f"{name} predicted")
    ax.axvline(overall, ymax=0.8, color=INK, ls="--", lw=1, label=f"overall C = {overall:.3f}")
    ax.set(xlabel="Patient's concordance", ylabel="Patients", title=title, xlim=(-0.03, 1.03))
    ax.margins(y=0.3)
    ax.legend(loc="upper left")


def correlation_scatter(ax: Axes, x: pd.Series, y: pd.Series, xlabel: str, ylabel: str) -> None:
    """The title is Spearman's correlation. The CSV has ranks, which is all that it depends on.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    x, y : Series
        By patient.
    xlabel : str
        The horizontal axis's label.
    ylabel : str
        The vertical axis's label.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> x = load_cohort("hess", "simulated").expression
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.correlation_scatter(ax["a"], x["MKI67"], x["AURKA"], "MKI67", "AURKA")
    """
    ax.plot(x, y, "o", color=BLUE, markersize=3.5, alpha=0.6, markeredgewidth=0)
    rho = spearman(x, y)
    ax.set(xlabel=xlabel, ylabel=ylabel, title=f"ρ = {rho}, n = {len(x)}")
    keep_numbers(
        ax, pd.DataFrame({"x_rank": x.rank(), "y_rank": y.rank()}), series=xlabel, rho=rho.value
    )


def pca_scatter(ax: Axes, expression: pd.DataFrame, groups: pd.Series, title: str = "") -> None:
    """Samples on their first two principal components.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    expression : DataFrame
        Samples x genes, on a log scale.
    groups : Series
        Each sample's group; up to eight.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.pca_scatter(ax["a"], cohort.expression, cohort.clinical["er"])
    """
    pca = PCA(2, svd_solver="randomized", random_state=0)
    points = pd.DataFrame(pca.fit_transform(expression.to_numpy()), expression.index)
    _scatter(ax, dict(list(points.set_axis(["PC1", "PC2"], axis=1).groupby(groups, sort=False))))
    first, second = pca.explained_variance_ratio_
    ax.set(xlabel=f"PC1 ({first:.0%} of variance)", ylabel=f"PC2 ({second:.0%})", title=title)


def quality_scatter(ax: Axes, quality: pd.DataFrame, title: str = "") -> None:
    """Each sample's level against its likeness to the typical sample, with outliers marked.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    quality : DataFrame
        From `sample_quality`.
    title : str
        The panel's title.

    Examples
    --------
    >>> from prognosig import load_cohort, plots
    >>> from prognosig.expression import sample_quality
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.quality_scatter(ax["a"], sample_quality(load_cohort("hess", "simulated").expression))
    """
    points = quality[["median", "correlation"]]
    _scatter(ax, {"typical": points[~quality["outlier"]], "outlying": points[quality["outlier"]]})
    ax.set(xlabel="Median expression (log2)", ylabel="Correlation with the median profile")
    ax.set(title=title)
