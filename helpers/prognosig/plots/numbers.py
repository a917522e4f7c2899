"""The numbers that a figure drew, for its CSV."""

from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLUMN_NAMES = {
    "series": "label",
    "level": "group",
    "value": "estimate",
    "low": "lower_95",
    "high": "upper_95",
    "n": "patients",
    "p": "p_value",
    "coverage": "share_of_patients_kept",
    "baseline": "accuracy_of_always_no_event",
}
_numbers: WeakKeyDictionary[Axes, list[pd.DataFrame]] = WeakKeyDictionary()


def keep_numbers(ax: Axes, numbers: pd.DataFrame, **constants: object) -> None:
    """Leave what a panel drew, for its figure's CSV. Our own panels do so themselves.

    Parameters
    ----------
    ax : Axes
        The panel.
    numbers : DataFrame
        What was drawn.
    **constants : dict
        Further columns.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import plots
    >>> figure, ax = plots.figure("a", height=2)
    >>> plots.keep_numbers(ax["a"], pd.DataFrame({"age": [61, 47]}))
    """
    _numbers.setdefault(ax, []).append(numbers.assign(**constants)[[*constants, *numbers]])


def numbers_of(canvas: Figure) -> pd.DataFrame:
    parts = [
        part.assign(panel=ax.get_label()).dropna(axis=1, how="all")
        for ax in canvas.axes
        for part in _numbers.get(ax, [])
    ]
    numbers = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["panel"])
    return numbers[["panel", *numbers.columns.drop("panel")]]


def headline_numbers(numbers: pd.DataFrame, figure_name: str) -> list[dict[str, Any]]:
    """A figure's single estimates and AUCs, without its curves: what a sweep compares."""
    columns = ["panel", "series", "level", "value", "auc", "low", "high", "setting"]
    table = numbers.reindex(columns=columns).query("level.isna() and setting.isna()")
    table = table.assign(value=table["value"].fillna(table["auc"])).dropna(subset=["value", "low"])
    table = table.drop_duplicates(["panel", "series"])
    series = table["series"].astype(str).str.replace("\n", " ")
    names = f"{figure_name} " + table["panel"] + ": " + series
    return table[["value", "low", "high"]].assign(result=names).to_dict("records")


def explained(numbers: pd.DataFrame, canvas: Figure) -> pd.DataFrame:
    """With whole words for names, and each row with its panel's title and axes."""
    about = {
        ax.get_label(): (ax.get_title("left"), ax.get_xlabel(), ax.get_ylabel())
        for ax in canvas.axes
    }
    panels = pd.DataFrame.from_dict(
        about, orient="index", columns=["panel_title", "x_axis", "y_axis"]
    )
    return numbers.rename(columns=COLUMN_NAMES).join(
        panels.replace("\n", " ", regex=True), on="panel"
    )
