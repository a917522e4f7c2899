"""One protocol and one registry, for published scores, gene lists and fitted models."""

import lazy_loader

_HOMES = {
    "proliferation": ["proliferation_score"],
    "centring": ["er_from_expression"],
    "enrichment": ["over_representation", "walking_sum"],
    "files": ["read_signatures"],
    "matching": ["Coverage"],
    "registry": ["SIGNATURES", "as_signature"],
    "scoring": ["risk_group"],
    "signature": ["Score", "Signature"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
