"""Scoring published signatures by name, with their coverage checked and reported."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import (
    InputError,
    MissingColumn,
    PrognosigError,
    SourceUnavailable,
    examples,
    require_known,
)
from prognosig.expression.checks import gene_profile, require_alike, require_reference_size
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.vocabulary import column_of, receptor_status
from prognosig.signatures import breast
from prognosig.signatures.estimate import estimate_scores, published_sets
from prognosig.signatures.matching import Coverage, match, packaged_table

SMALLEST_ER_SHARE = 0.1
E2F4_STAND_IN = "ENCODE stand-in targets"


@dataclass(frozen=True)
class Signature:
    title: str
    table: str
    formula: Callable[..., Any]  # E2F4 has neither table nor formula here: see `e2f4`
    coverage: float  # the share of its genes needed, unless the caller allows less
    fewest: int = 1
    relative: bool = True  # does it place a sample against a cohort?
    risk_cuts: tuple[float, ...] = ()


SIGNATURES = {
    "oncotype_dx": Signature(
        "Oncotype DX", "oncotype_dx", breast.oncotype_dx, 1, 2, True, (18, 31)
    ),
    "mammaprint": Signature("MammaPrint", "mammaprint", breast.mammaprint, 0.7, 4, True, (-0.3,)),
    "e2f4": Signature("E2F4", "", NotImplemented, 0.5, 2),
    "endopredict": Signature("EndoPredict", "endopredict", breast.endopredict, 1, 2, True, (5,)),
    "ggi": Signature("GGI", "ggi", breast.ggi, 0.7, 1, False, (0,)),
    "gene76": Signature("Gene76", "gene76", breast.gene76, 0.7, 1, False, (0,)),
    "ror_s": Signature("ROR-S", "pam50", breast.ror_s, 0.7, 4, True, (29, 53)),
}
PAM50 = Signature("PAM50", "pam50", breast.centroid_correlations, 0.7, 4)
ESTIMATE_COLUMNS = ("stromal", "immune", "estimate", "purity")
COLUMNS = (*SIGNATURES, "pam50", *ESTIMATE_COLUMNS)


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
    skip_unscorable: bool = False,
) -> pd.DataFrame:
    """One column per name in `COLUMNS`, for log-scale samples x genes. Higher means higher risk.

    `result.attrs["coverage"]` and `result.attrs["labels"]` say which genes each one found. Too few
    is an error unless `allow_partial`. Samples are placed relative to `reference`, by default their
    own cohort. Gene76 needs `clinical["er"]`. `options` gives `score_signature`'s keywords by
    signature, such as `{"mammaprint": {"scaling": "none"}}` for genefu's default.

    A signature whose download cannot be had is left out, with a warning, and named in
    `result.attrs["problems"]`. With `skip_unscorable`, so is one that fails for any other reason.
    """
    names = [signatures] if isinstance(signatures, str) else list(signatures)
    for name in names:
        require_known(name, COLUMNS, "signature")
    options = options or {}
    for name in options:
        require_known(name, names, "signature in options")
    content = cache(lambda: _estimate(expression, allow_partial))

    def column(name: str) -> Score:
        if name in ESTIMATE_COLUMNS:
            return Score(f"ESTIMATE {name}", content()[name], content().attrs["coverage"])
        settings = {"allow_partial": allow_partial, **options.get(name, {})}
        if name == "pam50":
            calls = pam50(expression, clinical, reference, **settings)
            return Score(PAM50.title, calls["subtype"], calls.attrs["coverage"])
        return score_signature(expression, name, clinical, reference, **settings)

    scores, problems = {}, {}
    for name in names:
        try:
            scores[name] = column(name)
        except PrognosigError if skip_unscorable else SourceUnavailable as error:  # noqa: B030
            problems[name] = error
    if problems and not scores:
        raise next(iter(problems.values()))
    for name, problem in problems.items():
        warnings.warn(f"{name} was left out. {problem}", UnscoredWarning, stacklevel=2)
    table = pd.DataFrame(
        {name: one.values.to_numpy() for name, one in scores.items()}, expression.index
    )
    table.attrs["coverage"] = {name: one.coverage for name, one in scores.items()}
    table.attrs["labels"] = {name: one.label for name, one in scores.items()}
    table.attrs["problems"] = {name: str(problem) for name, problem in problems.items()}
    return table


def _estimate(expression: pd.DataFrame, allow_partial: bool) -> pd.DataFrame:
    return estimate_scores(
        expression, published_sets(), resolver=hgnc_resolver(), allow_partial=allow_partial
    )


def _e2f4(
    expression: pd.DataFrame,
    reference: pd.DataFrame | None,
    allow_partial: bool,
    targets: Iterable[str] | None = None,
    fitted: Any = None,
    **options: Any,
) -> Score:
    """`fitted` is an `E2F4Reference` that was made earlier from `reference`."""
    from prognosig.signatures import e2f4  # Numba is slow to load, and only this score needs it

    table = fitted.table if fitted else e2f4.target_table(targets)
    *_, coverage = _prepare(
        SIGNATURES["e2f4"], table, expression, reference, allow_partial, "symbol", "highest", {}
    )
    if not fitted:
        fitted, values = e2f4.E2F4Reference.fit(
            expression if reference is None else reference, table, **options
        )
    if reference is not None:
        values = fitted.score(expression)
    return Score("E2F4", values, coverage, E2F4_STAND_IN if targets is None else "")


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
        return _e2f4(expression, reference, allow_partial, **options)
    table = packaged_table(signature.table)
    if name == "gene76":
        options["er"] = _er_status(clinical, expression.index)
        if options["er"].isna().all():
            raise InputError("Gene76 needs ER status: pass clinical=, with an 'er' column.")
        by = by or ("probe" if table["probe"].isin(expression.columns).all() else "symbol")
    if name == "ror_s" and reference is None:
        require_er_mix(clinical, expression.index, options.get("scaling"), signature.title)
    x, cohort, genes, coverage = _prepare(
        signature, table, expression, reference, allow_partial, by or "symbol", collapse, options
    )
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
        require_er_mix(clinical, expression.index, scaling, PAM50.title)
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
    from prognosig.signatures import e2f4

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
    try:
        er = column_of(
            pd.DataFrame(clinical),
            "er",
            "er status",
            "er status ihc",
            "er ihc",
            "estrogen receptor",
        )
    except MissingColumn:
        return pd.Series(np.nan, samples, dtype=object)
    if not er.index.isin(samples).any():
        raise InputError(
            f"The clinical table's index ({examples(er.index, 3)}) has none of the samples "
            f"({examples(samples, 3)}). Index it by sample ID."
        )
    return receptor_status(er).reindex(samples)


def require_er_mix(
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
