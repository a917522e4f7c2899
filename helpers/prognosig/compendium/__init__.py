"""The runner, the ledger and the report."""

import lazy_loader

_HOMES = {
    "audit_report": ["readable_audit"],
    "blinding": ["seal"],
    "contents": ["latest_findings", "latest_ledger", "notebook_map"],
    "examples": ["example_audit", "gbsg2_example"],
    "ledger": ["scoreboard"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_HOMES)
