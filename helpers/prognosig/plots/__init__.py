"""One theme, and a function for each kind of panel, drawing on the Axes it is given."""

from prognosig.plots.comparisons import estimates, importance, rate_bars, score_boxes, tertile_bars
from prognosig.plots.curves import confidence_curves, roc_curves
from prognosig.plots.patients import concordance_histogram, concordance_scatter
from prognosig.plots.survival import kaplan_meier
from prognosig.plots.theme import figure, note

__all__ = [
    "concordance_histogram",
    "concordance_scatter",
    "confidence_curves",
    "estimates",
    "figure",
    "importance",
    "kaplan_meier",
    "note",
    "rate_bars",
    "roc_curves",
    "score_boxes",
    "tertile_bars",
]
