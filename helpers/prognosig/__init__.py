"""Cancer gene signatures: scores, models and their honest evaluation.

Matrices are samples x genes. A higher score means higher risk, or likelier response.
"""

import lazy_loader

from prognosig import imported  # noqa: F401  (before any code that a cached step can reach)

# Loaded on first use, so that `prognosig --help` does not wait for pandas or Numba.
_HOMES = {
    "analyses.auditing": ["audit"],
    "catalogue.datasets": ["load_cohort"],
    "cohorts.cohort": ["Cohort"],
    "cohorts.outcome": ["Outcome"],
    "cohorts.user_files": ["read_cohort"],
    "compendium.notebook": ["Notebook"],
    "errors": ["InputError", "UnscoredWarning", "ElsewhereWarning"],
    "expression.duplicates": ["find_duplicates"],
    "models.applicability": ["ResponseApplicability", "SurvivalApplicability"],
    "models.cross_validation": ["repeated_cv_auc"],
    "models.forest": ["BalancedForest"],
    "models.frozen": ["FrozenScores"],
    "models.neighbours": ["CorrelationKNN"],
    "models.response_signature": ["ResponseSignature"],
    "models.storage": ["load_model", "save_model"],
    "signatures.base": ["base_scores"],
    "signatures.scoring": ["module_score", "pam50", "score"],
    "stats.concordance": ["patient_concordance"],
}
_FOLDERS = ["io", "expression", "cohorts", "signatures", "stats", "models"]
_FOLDERS += ["catalogue", "analyses", "plots", "compendium"]
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, _FOLDERS, _HOMES)
