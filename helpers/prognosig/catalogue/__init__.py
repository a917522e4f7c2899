"""The named cohorts, one entry each; their roles in the papers; and the simulator."""

import lazy_loader

_HOMES = {
    "datasets": ["data_set", "load_cohort"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
