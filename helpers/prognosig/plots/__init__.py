"""One theme, and a function for each kind of panel, drawing on the Axes it is given."""

from prognosig.plots.comparisons import estimates, importance, rate_bars, score_boxes, tertile_bars
from prognosig.plots.curves import confidence_curves, estimate_curves, operating_points, roc_curves
from prognosig.plots.many import (
    clustered_heatmap,
    cohort_strips,
    correlation_heatmap,
    null_histogram,
    ranked_bars,
    spread_boxes,
)
from prognosig.plots.patients import (
    concordance_histogram,
    concordance_scatter,
    correlation_scatter,
    pca_scatter,
    quality_scatter,
)
from prognosig.plots.schemes import scheme
from prognosig.plots.survival import kaplan_meier
from prognosig.plots.theme import GROUP_COLOURS, figure, note

__all__ = [
    "GROUP_COLOURS",
    "clustered_heatmap",
    "cohort_strips",
    "concordance_histogram",
    "concordance_scatter",
    "confidence_curves",
    "correlation_heatmap",
    "correlation_scatter",
    "estimate_curves",
    "estimates",
    "figure",
    "importance",
    "kaplan_meier",
    "note",
    "null_histogram",
    "operating_points",
    "pca_scatter",
    "quality_scatter",
    "ranked_bars",
    "rate_bars",
    "roc_curves",
    "scheme",
    "score_boxes",
    "spread_boxes",
    "tertile_bars",
]
