"""Scoring published signatures by name, with their coverage checked and reported."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples, require_known
from prognosig.expression.checks import gene_profile, require_alike, require_reference_size
from prognosig.expression.vocabulary import receptor_status
from prognosig.signatures import breast, e2f4
from prognosig.signatures.matching import Coverage, match, packaged_table

SMALLEST_ER_SHARE = 0.1


@dataclass(frozen=True)
class Signature:
    title: str
    table: str
    formula: Callable[..., Any]
    coverage: float  # the share of its genes needed, unless the caller allows less
    fewest: int = 1
    relative: bool = True  # does it place a sample against a cohort?
    risk_cuts: tuple[float, ...] = ()


SIGNATURES = {
    "oncotype_dx": Signature(
        "Oncotype DX", "oncotype_dx", breast.oncotype_dx, 1, 2, True, (18, 31)
    ),
    "mammaprint": Signature("MammaPrint", "mammaprint", breast.mammaprint, 0.7, 4, True, (-0.3,)),
    "e2f4": Signature("E2F4", "", e2f4.e2f4, 0.5, 2),
    "endopredict": Signature("EndoPredict", "endopredict", breast.endopredict, 1, 2, True, (5,)),
    "ggi": Signature("GGI", "ggi", breast.ggi, 0.7, 1, False, (0,)),
    "gene76": Signature("Gene76", "gene76", breast.gene76, 0.7, 1, False, (0,)),
    "ror_s": Signature("ROR-S", "pam50", breast.ror_s, 0.7, 4, True, (29, 53)),
}
PAM50 = Signature("PAM50", "pam50", breast.centroid_correlations, 0.7, 4)


@dataclass(frozen=True)
class Score:
    """One signature's values, with what a reader must know about how they were made."""

    title: str
    values: pd.Series
    coverage: Coverage
    remark: str = ""

    @property
    def label(self) -> str:
        """Such as 'Oncotype DX (8 of 16 genes)'."""
        details = ", ".join(
            filter(None, [str(self.coverage) if self.coverage.total else "", self.remark])
        )
        return f"{self.title} ({details})" if details else self.title

    @property
    def caveats(self) -> tuple[str, ...]:
        return (self.label,) if self.coverage.missing or self.remark else ()


def score(
    expression: pd.DataFrame,
    signatures: str | Iterable[str],
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    allow_partial: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> pd.DataFrame:
    """One column per signature, for log-scale samples x genes. Higher means higher risk.

    `result.attrs["coverage"]` and `result.attrs["labels"]` say which genes each one found. Too few
    is an error unless `allow_partial`. Samples are placed relative to `reference`, by default their
    own cohort. Gene76 needs `clinical["er"]`. `options` gives `score_signature`'s keywords by
    signature, such as `{"mammaprint": {"scaling": "none"}}` for genefu's default.
    """
    names = [signatures] if isinstance(signatures, str) else list(signatures)
    options = options or {}
    for name in options:
        require_known(name, names, "signature in options")
    scores = {
        name: score_signature(
            expression,
            name,
            clinical,
            reference,
            allow_partial=allow_partial,
            **options.get(name, {}),
        )
        for name in names
    }
    table = pd.DataFrame({name: one.values for name, one in scores.items()}, expression.index)
    table.attrs["coverage"] = {name: one.coverage for name, one in scores.items()}
    table.attrs["labels"] = {name: one.label for name, one in scores.items()}
    return table


def score_signature(
    expression: pd.DataFrame,
    name: str,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    allow_partial: bool = False,
    by: str | None = None,
    collapse: str = "highest_mean",
    **options: Any,
) -> Score:
    """Score one signature.

    `by="probe"` matches the published probe names and not genes; Gene76 does so when it can.
    `collapse` picks among a gene's columns. Other keywords belong to one signature: `scaling`
    (MammaPrint, ROR-S), `clip` (Oncotype DX), `grade` (GGI), and `targets`, `n_permutations` and
    `random_state` (E2F4).
    """
    require_known(name, SIGNATURES, "signature")
    signature, remark = SIGNATURES[name], ""
    if name == "e2f4":
        targets = options.pop("targets", None)
        table, remark = e2f4.target_table(targets), e2f4.STAND_IN if targets is None else ""
    else:
        table = packaged_table(signature.table)
    if name == "gene76":
        options["er"] = _er_status(clinical, expression.index)
        if options["er"].isna().all():
            raise InputError("Gene76 needs ER status: pass clinical=, with an 'er' column.")
        by = by or ("probe" if table["probe"].isin(expression.columns).all() else "symbol")
    if name == "ror_s" and reference is None:
        _require_er_mix(clinical, expression.index, options.get("scaling"), signature.title)
    x, cohort, genes, coverage = _prepare(
        signature, table, expression, reference, allow_partial, by or "symbol", collapse, options
    )
    if name == "e2f4":
        values = e2f4.e2f4(expression, reference, table, **options)
    else:
        if name == "gene76" and (by == "symbol" or coverage.missing):
            remark = "approximate"
        if name == "gene76" and by == "symbol":
            # Each published probe takes its gene's value.
            genes = table[table["symbol"].isin(x.columns)].set_index("probe")
            x = x[genes["symbol"]].set_axis(genes.index, axis=1)
        values = signature.formula(x, cohort, genes, **options)
    _report_unscored(signature.title, values)
    return Score(signature.title, values.rename(name), coverage, remark)


def pam50(
    expression: pd.DataFrame,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    scaling: str = "median",
    allow_partial: bool = False,
    collapse: str = "highest_mean",
) -> pd.DataFrame:
    """Each sample's `subtype`, and its Spearman correlation with the five centroids.

    Genes are median-centred on `reference`, by default the cohort itself; that is refused if
    `clinical["er"]` shows nearly one ER status. genefu's models are `scaling="none"`, `"z"` and
    `"robust"`. The coverage is in `result.attrs["coverage"]`.
    """
    if reference is None:
        _require_er_mix(clinical, expression.index, scaling, PAM50.title)
    options = {"scaling": scaling}
    x, cohort, genes, coverage = _prepare(
        PAM50,
        packaged_table("pam50"),
        expression,
        reference,
        allow_partial,
        "symbol",
        collapse,
        options,
    )
    calls = breast.centroid_correlations(x, cohort, genes, scaling)
    nearest = calls.fillna(-np.inf).idxmax(axis=1)
    calls.insert(0, "subtype", nearest.where(calls.notna().any(axis=1)))
    _report_unscored(PAM50.title, calls["subtype"])
    calls.attrs["coverage"] = coverage
    return calls


def coverage_of(
    expression: pd.DataFrame, name: str, targets: Iterable[str] | None = None
) -> Coverage:
    """Which of a signature's genes were measured and vary. `targets` are E2F4's."""
    require_known(name, SIGNATURES, "signature")
    table = e2f4.target_table(targets) if name == "e2f4" else packaged_table(SIGNATURES[name].table)
    return match(expression, table, varying=True).coverage


def risk_group(scores: pd.Series, name: str) -> pd.Series:
    """The published risk groups. GGI's cut-off holds only when it was scaled by grade."""
    require_known(name, [key for key, one in SIGNATURES.items() if one.risk_cuts], "signature")
    cuts = SIGNATURES[name].risk_cuts
    labels = ["low", "high"] if len(cuts) == 1 else ["low", "intermediate", "high"]
    return pd.cut(scores, [-np.inf, *cuts, np.inf], right=False, labels=labels)


def _prepare(
    signature: Signature,
    table: pd.DataFrame,
    expression: pd.DataFrame,
    reference: pd.DataFrame | None,
    allow_partial: bool,
    by: str,
    collapse: str,
    options: Mapping[str, Any],
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, Coverage]:
    """The signature's genes in the samples and in their reference, its rows, and the coverage."""
    require_known(by, ("symbol", "probe"), "way to match")
    cohort = expression if reference is None else reference
    needs_cohort = signature.relative and not (
        signature.table == "mammaprint" and options.get("scaling") == "none"
    )
    if needs_cohort:
        require_reference_size(cohort, signature.title)
    matched = match(cohort, table, by, collapse, varying=needs_cohort)
    fraction = 0 if allow_partial else signature.coverage
    matched.coverage.require(signature.title, fraction, signature.fewest, cohort.columns)
    x = matched.values
    if reference is not None:
        x = matched.same_genes_in(expression)
        require_alike(x, gene_profile(matched.values))
    return x, matched.values, matched.rows, matched.coverage


def _er_status(clinical: pd.DataFrame | None, samples: pd.Index) -> pd.Series:
    if clinical is None or "er" not in clinical:
        return pd.Series(np.nan, samples, dtype=object)
    return receptor_status(clinical["er"]).reindex(samples)


def _require_er_mix(
    clinical: pd.DataFrame | None, samples: pd.Index, scaling: str | None, title: str
) -> None:
    """Centring on one ER group forces its tumours into every subtype (Zhao 2015, BCR 17:29)."""
    er = _er_status(clinical, samples)
    positive = (er[er.isin(["positive", "negative"])] == "positive").mean()
    if scaling != "none" and min(positive, 1 - positive) < SMALLEST_ER_SHARE:
        raise InputError(
            f"{title} centres genes on a mix of tumours, but {positive:.0%} of this cohort is "
            "ER-positive. Pass reference=, a mixed cohort measured alike."
        )


def _report_unscored(title: str, values: pd.Series) -> None:
    unscored = values.index[values.isna()]
    if len(unscored):
        warnings.warn(
            f"{title}: gaps leave {len(unscored)} sample(s) unscored: {examples(unscored)}.",
            UnscoredWarning,
            stacklevel=3,
        )


class UnscoredWarning(UserWarning):
    """Some samples lack a value that their score needs, and are NaN in the result."""
