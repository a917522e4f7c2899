"""Steps that notebooks share, as plain functions."""

import lazy_loader

_HOMES = {
    "reading": ["account", "with_named_outcome"],
    "applicability": [
        "beyond_prevalence",
        "effect_score",
        "fit_variant",
        "modification",
        "with_simulated_outcome",
    ],
    "applying": ["apply_model", "freeze", "refused_alone", "score_table"],
    "auditing": ["Audit", "audit_column"],
    "centring": ["calls", "mix_constants"],
    "panel": ["against_panel", "score_panel"],
    "recurrence": [
        "over_splits",
        "selection_leak",
        "shuffled_outcome_null",
        "transfer_scores",
    ],
    "response": ["enrichment_estimates", "plain_scores", "rescore_without_self"],
    "scoring": ["score_cohort", "scored_within", "with_subtypes"],
    "validation": ["clinical_risk", "training_and_validation"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
