"""Downloads, the cache and file formats: bytes in, plain tables out."""

import lazy_loader

_HOMES = {
    "cache": ["cached"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
