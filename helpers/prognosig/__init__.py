"""Cancer gene signatures: scores, models and their honest evaluation.

Matrices are samples x genes. A higher score means higher risk, or likelier response.
"""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `prognosig --help` does not wait for pandas or Numba.
_HOMES = {
    "BalancedForest": "models.forest",
    "Cohort": "cohorts.cohort",
    "CorrelationKNN": "models.neighbours",
    "FrozenScores": "signatures.frozen",
    "InputError": "errors",
    "Notebook": "compendium.notebook",
    "ResponseApplicability": "models.applicability",
    "ResponseSignature": "models.response_signature",
    "SurvivalApplicability": "models.applicability",
    "base_scores": "signatures.base",
    "find_duplicates": "expression.duplicates",
    "load_cohort": "cohorts.datasets",
    "load_model": "models.storage",
    "module_score": "signatures.modules",
    "pam50": "signatures.scoring",
    "patient_concordance": "evaluation.concordance",
    "read_cohort": "cohorts.user_files",
    "repeated_cv_auc": "evaluation.cross_validation",
    "save_model": "models.storage",
    "score": "signatures.scoring",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prognosig' has no attribute {name!r}")
    return getattr(import_module(f"prognosig.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
