"""What learns from outcomes, and saved models."""

import lazy_loader

_HOMES = {
    "cross_validation": ["out_of_fold_scores"],
    "imputation": ["CovariateFiller", "impute_using_label"],
    "leave_out": ["fewest_splits", "leave_k_out"],
    "neighbours": ["risk_band"],
    "tasks": ["Task", "auc_table", "logistic_task"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
