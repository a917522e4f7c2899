"""One theme, and a function for each kind of panel, drawing on the Axes it is given."""

import lazy_loader

_HOMES = {
    "audit": ["audit_figures", "forest"],
    "comparisons": ["estimates", "importance", "rate_bars", "score_boxes", "tertile_bars"],
    "curves": ["confidence_curves", "estimate_curves", "operating_points", "roc_curves"],
    "many": [
        "best_rivals",
        "cohort_strips",
        "null_histogram",
        "sorted_bars",
    ],
    "patients": [
        "concordance_histogram",
        "concordance_scatter",
        "correlation_scatter",
        "pca_scatter",
        "quality_scatter",
    ],
    "schemes": ["scheme"],
    "survival": ["kaplan_meier"],
    "numbers": ["keep_numbers"],
    "theme": ["FIELD_TITLES", "GROUP_COLOURS", "figure", "note"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
