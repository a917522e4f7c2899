"""Estimates with their errors: ROC, survival, confidence rankings and nulls."""

import lazy_loader

_HOMES = {
    "association": ["associate", "association_table", "spearman"],
    "concordance": ["discrimination", "discrimination_difference"],
    "confidence": ["ConfidenceRanking", "accuracy_by", "band_table"],
    "decision": ["AtHorizon"],
    "estimate": [
        "Estimate",
        "NullRange",
        "bootstrap",
        "clear_of",
        "difference",
        "estimate_table",
        "format_p",
        "mean_difference",
        "proportion",
        "ratio_of",
    ],
    "meta": ["pool_estimates"],
    "panel": ["compare_with_panel", "paired_t", "resampled_aucs"],
    "random_genes": ["random_gene_null", "random_gene_scores"],
    "roc": ["auc", "auc_difference", "bootstrap_auc", "roc_points", "specificity_at"],
    "survival": ["compare_groups", "fit_cox", "hazard_ratio_table", "hazard_ratios", "survival_at"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
