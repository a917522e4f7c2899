"""Diagrams of boxes and arrows."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from prognosig.plots.numbers import keep_numbers
from prognosig.plots.theme import BLUE, GREEN, GREY, ORANGE, wrap

KINDS = {"data": GREY, "model": BLUE, "result": GREEN, "excluded": ORANGE}


def scheme(
    ax: Axes,
    boxes: Mapping[str, tuple[float, float, str, str]],
    arrows: Sequence[str],
    width: int = 26,
) -> None:
    """A diagram of boxes and arrows.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    boxes : mapping
        For each key: its column, row, kind ("data", "model", "result" or "excluded") and text.
    arrows : sequence of str
        Each written "from>to".
    width : int, default 26
        Characters in a line.

    Examples
    --------
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=3)
    >>> boxes = {"in": (0, 0, "data", "Patients"), "out": (1, 0, "result", "Scores")}
    >>> plots.scheme(ax["a"], boxes, ["in>out"])
    """
    drawn = {}
    for key, (column, row, kind, text) in boxes.items():
        frame = {"boxstyle": "round,pad=0.6", "ec": KINDS[kind], "fc": to_rgba(KINDS[kind], 0.12)}
        drawn[key] = ax.text(
            column, row, wrap(text, width), ha="center", va="center", bbox=frame, linespacing=1.3
        )
    for arrow in arrows:
        start, end = (drawn[key] for key in arrow.split(">"))
        line: dict = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        line |= {"arrowstyle": "-|>", "color": GREY, "shrinkA": 3, "shrinkB": 3}
        ax.annotate("", end.get_position(), start.get_position(), arrowprops=line, zorder=4)
    table = pd.DataFrame(boxes.values(), columns=["column", "row", "kind", "text"])
    ax.set(
        xlim=(table["column"].min() - 0.5, table["column"].max() + 0.5),
        ylim=(table["row"].max() + 0.5, table["row"].min() - 0.5),
    )
    ax.set_axis_off()
    keep_numbers(ax, table[["kind", "text"]].replace("\n", " ", regex=True))
