"""Gene identifiers, scales, normalisation, and matching samples."""

import lazy_loader

_HOMES = {
    "batches": ["combat"],
    "quality": ["sample_quality"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
