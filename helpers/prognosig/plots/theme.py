"""The look that all figures share, their panel letters, and the numbers behind each panel."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from prognosig.plots.numbers import keep_numbers

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, RED, GREEN = "#0072B2", "#D55E00", "#009E73"
PINK, ORANGE, SKY = "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, SILVER, PALE = "#222222", "#6E6E6E", "#B5B5B5", "#D9D9D9"
COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, INK, GREY)
GROUP_COLOURS = (INK, RED, BLUE)  # all, ER-positive, ER-negative, as in the response paper
SIGNATURE_COLOURS = {"Oncotype DX": BLUE, "MammaPrint": RED, "E2F4": GREEN}
WIDTH = 11.0  # inches; every figure is as wide, so that text is the same size in all

THEME: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titlepad": 8,
    "axes.labelsize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=COLOURS),
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.handlelength": 1.4,
    "lines.linewidth": 1.6,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a '$' in a user's label stays text
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.12,
}

FIELD_TITLES = {
    "er": "ER",
    "her2": "HER2",
    "pam50": "PAM50",
    "t_stage": "tumour stage",
    "listed_stage": "stage",
    "node": "node status",
    "hormone_therapy": "hormone therapy",
    "score": "signature",
}

_left_out: WeakKeyDictionary[Figure, dict[str, str]] = WeakKeyDictionary()


def figure(
    mosaic: str,
    height: float,
    widths: Sequence[float] | None = None,
    heights: Sequence[float] | None = None,
    without: Mapping[str, str] | None = None,
) -> tuple[Figure, dict[str, Axes]]:
    """A figure in the project's theme, with its panels.

    Parameters
    ----------
    mosaic : str
        The layout, as in "AB;CD". Capital letters are printed; small ones are not. A "|" in place
        of ";" starts a block of rows whose columns need not line up with those above.
    height : float
        In inches. Every figure is equally wide.
    widths, heights : sequence of float, optional
        Relative sizes of the columns, and of the rows or blocks.
    without : mapping, optional
        Panels to leave out, and for each a reason such as "needs GSE22093". The rest close up.

    Returns
    -------
    (Figure, dict of Axes)
        The figure, and its panels by letter.

    Examples
    --------
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("AB;CC", height=5)
    >>> sorted(ax)
    ['A', 'B', 'C']
    """
    mpl.rcParams.update(THEME)
    if without:
        divider = "|" if "|" in mosaic else ";"
        blocks = ["".join(c for c in one if c not in without) for one in mosaic.split(divider)]
        shares = list(heights or [1] * len(blocks))
        heights = [share for share, one in zip(shares, blocks, strict=True) if one.strip(";.")]
        height *= sum(heights) / sum(shares)
        mosaic, widths = "|".join(one.strip(";") for one in blocks if one.strip(";.")), None
    canvas = Figure((WIDTH, height), layout="constrained")
    _left_out[canvas] = dict(without or {})
    FigureCanvasAgg(canvas)
    if "|" in mosaic:
        parts = canvas.subfigures(mosaic.count("|") + 1, squeeze=False, height_ratios=heights)
        panels: dict[str, Axes] = {}
        for block, rows in zip(parts[:, 0], mosaic.split("|"), strict=True):
            panels |= block.subplot_mosaic(rows)
    else:
        panels = canvas.subplot_mosaic(mosaic, width_ratios=widths, height_ratios=heights)
    for letter, ax in panels.items():
        if letter.isupper() and (len(panels) > 1 or without):
            corner = (0, 1), (-8, 7), "axes fraction", "offset points"
            ax.annotate(letter, *corner, ha="right", size=12, weight="bold")
    return canvas, panels


def note(ax: Axes, text: str, title: str = "", width: int = 36) -> None:
    """A panel that cannot be drawn says why.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    text : str
        The reason.
    title : str
        The panel's title.
    width : int, default 36
        Characters in a line.

    Examples
    --------
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> plots.note(ax["a"], "Too few patients.")
    """
    ax.set(xticks=[], yticks=[], facecolor="#F4F4F4", title=title)
    ax.spines[:].set_visible(False)
    ax.text(
        0.5, 0.5, wrap(text, width), ha="center", va="center", color=GREY, transform=ax.transAxes
    )
    keep_numbers(ax, pd.DataFrame({"note": [text]}))


def wrap(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


def not_drawn(canvas: Figure) -> str:
    """For the caption: the panels that were left out, and why."""
    reasons = _left_out.get(canvas, {})
    return "".join(
        f" Panel {', '.join(one for one in reasons if reasons[one] == why)} is not drawn: it {why}."
        for why in dict.fromkeys(reasons.values())
    )


def add_caveat(canvas: Figure, text: str) -> None:
    if text:
        canvas.set_figheight(canvas.get_figheight() + 0.3)
        canvas.suptitle(wrap(text, 135), x=0.008, ha="left", size=9.5, weight="bold", color=RED)


def add_footer(canvas: Figure, text: str, simulated: bool, departure: str = "") -> None:
    stamp = " ".join(filter(None, ["SIMULATED DATA, not patients." * simulated, departure]))
    text = f"{stamp} {text}.{not_drawn(canvas)}".strip()
    canvas.supxlabel(wrap(text, 185), x=0.008, ha="left", size=7.5, color=RED if stamp else GREY)
    if simulated:
        faint: dict[str, Any] = {"size": 64, "color": GREY, "alpha": 0.12, "rotation": 15}
        canvas.text(0.5, 0.5, "SIMULATED", ha="center", va="center", **faint)
