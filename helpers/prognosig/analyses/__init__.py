"""Steps that notebooks share, as plain functions."""

import lazy_loader

_HOMES = {
    "reading": ["account", "with_named_outcome"],
    "applicability": ["accuracy_by_class", "calibration_gain", "compare_variants", "fit_variant"],
    "applying": ["apply_model", "freeze", "refused_alone", "score_table"],
    "auditing": ["Audit", "audit_column"],
    "centring": ["calls", "mix_constants"],
    "panel": ["against_panel", "score_panel"],
    "recurrence": [
        "auc_over_splits",
        "ridge_cox_weights",
        "selection_leak",
        "shuffled_outcome_null",
        "survival_if_sampled_evenly",
    ],
    "response": ["penalised_scores", "rescore_without_self"],
    "scoring": ["score_cohort", "scored_within", "with_subtypes"],
    "validation": ["clinical_risk", "training_and_validation"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
