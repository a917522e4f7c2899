"""The published signatures by name, and anything else that can serve as one."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import pandas as pd

from prognosig.errors import InputError, require_known
from prognosig.signatures import breast
from prognosig.signatures.e2f4 import E2F4
from prognosig.signatures.matching import gene_table
from prognosig.signatures.microenvironment import Microenvironment
from prognosig.signatures.modules import module
from prognosig.signatures.signature import Signature

SIGNATURES: dict[str, Signature] = {
    one.name: one
    for one in (
        breast.OncotypeDX(name="oncotype_dx", title="Oncotype DX", needs=1, fewest=2),
        breast.MammaPrint(name="mammaprint", title="MammaPrint", fewest=4),
        E2F4(name="e2f4", title="E2F4", needs=0.5, fewest=2, collapse="highest"),
        breast.EndoPredict(name="endopredict", title="EndoPredict", needs=1, fewest=2),
        breast.GGI(name="ggi", title="GGI"),
        breast.Gene76(name="gene76", title="Gene76"),
        breast.RiskOfRecurrence(name="ror_s", title="ROR-S", fewest=4),
        breast.PAM50(name="pam50", title="PAM50", fewest=4, directed=False),
        *(
            Microenvironment(name=name, title=f"ESTIMATE {name}", directed=False)
            for name in ("stromal", "immune", "estimate", "purity")
        ),
    )
}


def as_signature(what: Any, **options: Any) -> Signature:
    """Anything that can serve as a signature, as one.

    Parameters
    ----------
    what : str, genes, weights, fitted model or Signature
        A name in `SIGNATURES`; a list of genes, which are averaged; `{gene: weight}`, for sum(w x)
        / sum(abs(w)); or a fitted `ResponseSignature`, `CorrelationKNN` or `leave_k_out` result.
    **options : dict
        Those of `Signature`; `by="probe"` and `collapse`; `scaling` (MammaPrint, PAM50, ROR-S),
        `clip` (Oncotype DX), `grade` (GGI); `targets`, `n_permutations` and `random_state` (E2F4);
        `affymetrix` (purity).

    Returns
    -------
    Signature
        Not yet fitted on a reference.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.signatures import as_signature
    >>> x = load_cohort("hess", "simulated").expression
    >>> as_signature({"MKI67": 2, "ESR1": -1, "ABSENT": 1}).score(x).label
    'Module (2 of 3 genes)'
    """
    if isinstance(what, str):
        require_known(what, SIGNATURES, "signature", " Or name genes: {'mine': genes}.")
        what = SIGNATURES[what]
    elif hasattr(what, "as_signature"):
        what = what.as_signature()
    elif not isinstance(what, Signature):
        if not isinstance(what, Iterable) or hasattr(what, "fit"):
            raise InputError(
                f"A {type(what).__name__} is no signature. Give a name, genes, weights by gene, or "
                "a fitted ResponseSignature or CorrelationKNN."
            )
        is_table = isinstance(what, pd.DataFrame) and {"symbol", "weight"} <= set(what)
        table: Any = what if is_table else gene_table(what)
        is_numbers = (
            isinstance(what, pd.Series)
            and what.dtype.kind in "iuf"
            and what.index.dtype.kind not in "iu"
        )
        has_weights = is_numbers or isinstance(what, Mapping) or (table["weight"] != 1).any()
        what = module(table, weighted=True, directed=bool(has_weights))
    return what.using(**options) if options else what


def choose(
    signatures: Any,
    allow_partial: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    er: str | None = None,
    centring: str = "balanced",
) -> dict[str, Signature]:
    """By column name, from one signature's name, a list of them, or a mapping to any signatures."""
    if isinstance(signatures, Mapping | pd.Series):
        weights = all(isinstance(one, Real) for _, one in signatures.items())
        pairs = [("module", signatures)] if weights else list(signatures.items())
    else:
        several = isinstance(signatures, Iterable) and not isinstance(signatures, str)
        found = map(as_signature, signatures if several else [signatures])
        pairs = list(dict.fromkeys((one.name or one.title, one) for one in found))
    chosen = {name: as_signature(one) for name, one in pairs}
    if len(chosen) < len(pairs):
        raise InputError("Two signatures have one name. Name them, as in {'mine': genes}.")
    options = options or {}
    for name in options:
        require_known(name, chosen, "signature in options")
    # What is left at its default must not undo a signature's own setting.
    asked = {"allow_partial": allow_partial, "er": er, "centring": centring}
    asked = {name: value for name, value in asked.items() if value and value != "balanced"}
    return {name: one.using(**asked | dict(options.get(name, {}))) for name, one in chosen.items()}
