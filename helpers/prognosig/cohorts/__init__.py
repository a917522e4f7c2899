"""Cohorts, their outcomes and vocabulary, a user's files, overlap and pooling."""

import lazy_loader

_HOMES = {
    "cohort": ["Basis", "Cohort"],
    "lung": ["eligible", "genes_of", "on_shared_features"],
    "outcome": ["Outcome"],
    "overlap": ["shared_patients"],
    "pooling": ["overlap_caveat", "pool", "stack"],
    "summary": ["level_counts", "overview"],
    "user_files": ["read_clinical"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
