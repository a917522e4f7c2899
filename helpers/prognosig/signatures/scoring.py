"""Scores as tables, with their coverage checked and reported."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from prognosig.cohorts.vocabulary import er_status
from prognosig.errors import (
    InputError,
    PrognosigError,
    SourceUnavailable,
    UnknownMix,
    UnscoredWarning,
)
from prognosig.expression.checks import named
from prognosig.signatures.centring import tells_its_mix
from prognosig.signatures.matching import GeneWeights
from prognosig.signatures.modules import module
from prognosig.signatures.registry import as_signature, choose
from prognosig.signatures.results import beside, groups_of, peers_by_arm
from prognosig.signatures.signature import Score, Signature


def score(
    expression: pd.DataFrame,
    signatures: Any,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    er: str | None = None,
    centring: str = "balanced",
    details: bool = False,
    allow_partial: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    skip_unscorable: bool = False,
) -> pd.DataFrame:
    """Score samples with one signature or several. Higher means higher risk.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    signatures : str, list or mapping
        Names in `SIGNATURES`; or, by column name, anything that `as_signature` takes.
    clinical : DataFrame, optional
        By sample ID, the reference's too. Only its ER column is read.
    reference : DataFrame, optional
        The cohort to place the samples against; by default their own.
    er : str, optional
        "positive" or "negative", if the samples are of one status. It holds for a `reference` too,
        unless `clinical` or that one's expression tells otherwise.
    centring : str, default "balanced"
        Place samples against 60% ER-positive tumours, whatever the cohort's own mix. "cohort"
        places them against it as it is, which is genefu's way.
    details : bool, default False
        Add each score's `_percentile` in its reference and whether it was `_clipped`, PAM50's
        `_margin`, Gene76's `_arm`, and a `_risk` group where the published cut-off suits our scale.
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    options : mapping, optional
        By signature, such as `{"mammaprint": {"scaling": "none"}}` for genefu's default. See
        `as_signature`.
    skip_unscorable : bool, default False
        Leave out, with a warning, a signature that fails. One whose download cannot be had is
        always left out so.

    Returns
    -------
    DataFrame
        A column per signature. By name, `attrs["coverage"]` has each one's `Coverage`,
        `attrs["labels"]` its label, and `attrs["problems"]` why any was left out.
        `attrs["placed"]` says what mix the samples were placed against.

    Examples
    --------
    >>> from prognosig import load_cohort, score
    >>> x = load_cohort("hess", "simulated").expression
    >>> score(x, {"odx": "oncotype_dx", "mine": ["MKI67", "AURKA"]}).attrs["labels"]
    {'odx': 'Oncotype DX (16 of 16 genes)', 'mine': 'mine (2 of 2 genes)'}
    """
    if clinical is None and hasattr(expression, "obs_names"):
        clinical = expression.obs
    expression = named(expression)
    scores: dict[str, Score] = {}
    problems: dict[str, PrognosigError] = {}
    chosen, told = choose(signatures, allow_partial, options, er, centring), clinical
    if er:
        told = (
            er_status(clinical, expression.index)
            .map(lambda x: er if pd.isna(x) else x)
            .to_frame("er")
        )
    for name, one in chosen.items():
        done = [scores[other] for other in scores if one.shares_work_with(chosen[other])]
        try:
            one = _against(one, reference, clinical)
            scores[name] = one.from_shared(done[0]) if done else one.score(expression, told)
        except UnknownMix:
            raise  # a question for the user, and no fault of one signature
        except PrognosigError if skip_unscorable else SourceUnavailable as error:  # noqa: B030
            problems[name] = error
    if problems and not scores:
        raise next(iter(problems.values()))
    for name, problem in problems.items():
        warnings.warn(f"{name} was left out. {problem}", UnscoredWarning, stacklevel=2)
    columns = {name: one.values.to_numpy() for name, one in scores.items()}
    for name, result in scores.items() if details else ():
        columns |= {f"{name}_{end}": one for end, one in beside(result, chosen[name]).items()}
    table = _described(pd.DataFrame(columns, expression.index), scores, problems)
    if details:
        table.attrs["peers"] = {name: peers_by_arm(one) for name, one in scores.items()}
    return table


def pam50(
    expression: pd.DataFrame,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    er: str | None = None,
    centring: str = "balanced",
    scaling: str = "median",
    allow_partial: bool = False,
    collapse: str = "highest_mean",
) -> pd.DataFrame:
    """Each sample's PAM50 subtype.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    clinical : DataFrame, optional
        By sample ID. Only its ER column is read.
    reference : DataFrame, optional
        The cohort to place the samples against; by default their own.
    er : str, optional
        "positive" or "negative", if the samples are of one status. It holds for a `reference` too,
        unless `clinical` or that one's expression tells otherwise.
    centring : str, default "balanced"
        Place samples against 60% ER-positive tumours, whatever the cohort's own mix. "cohort"
        places them against it as it is, which is genefu's way.
    scaling : str, default "median"
        Of each gene. genefu's models are "none", "z" and "robust".
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    collapse : str, default "highest_mean"
        Which of a gene's several columns counts: "highest_mean", "most_variable", "average" or
        "highest".

    Returns
    -------
    DataFrame
        `subtype`, and Spearman's correlation with the five centroids; with `attrs` as for `score`.

    Examples
    --------
    >>> from prognosig import load_cohort, pam50
    >>> pam50(load_cohort("hess", "simulated").expression).columns.to_list()
    ['subtype', 'Basal', 'Her2', 'LumA', 'LumB', 'Normal']
    """
    chosen = as_signature("pam50", scaling=scaling, allow_partial=allow_partial, collapse=collapse)
    chosen = chosen.using(er=er, centring=centring)
    chosen = _against(chosen, reference, clinical)
    result = chosen.score(expression, clinical)
    return _described(result.details, {chosen.name: result}, {})


def module_score(
    expression: pd.DataFrame,
    genes: GeneWeights | pd.DataFrame,
    *,
    weighted: bool = False,
    allow_partial: bool = False,
    collapse: str = "highest_mean",
) -> pd.Series:
    """The mean of a list of genes, each with its sign or weight: sum(w x) / sum(abs(w)).

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    genes : list, mapping or Series
        Genes, or weights by gene. A repeated gene keeps its largest weight.
    weighted : bool, default False
        Use the weights as they are. By default only their signs count.
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    collapse : str, default "highest_mean"
        Which of a gene's several columns counts: "highest_mean", "most_variable", "average" or
        "highest".

    Returns
    -------
    Series
        By sample; with `attrs` as for `score`, under the name "module".

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import module_score
    >>> x = pd.DataFrame({"MKI67": [9.0], "ESR1": [5.0]})
    >>> module_score(x, {"MKI67": 3, "ESR1": -1}, weighted=True).to_list()
    [5.5]
    """
    chosen = module(genes, weighted, allow_partial=allow_partial, collapse=collapse)
    result = chosen.score(expression)
    return _described(result.values, {"module": result}, {})


def risk_group(scores: pd.Series, signature: Any) -> pd.Series:
    """The published risk groups. On our scales, only MammaPrint's cut-off means much.

    Parameters
    ----------
    scores : Series
        That signature's scores.
    signature : str or Signature
        One with published cut-offs.

    Returns
    -------
    Series
        "low", "high" and, where there are two cut-offs, "intermediate".

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.signatures import risk_group
    >>> risk_group(pd.Series([10, 25, 40]), "oncotype_dx").to_list()
    ['low', 'intermediate', 'high']
    """
    return groups_of(scores, as_signature(signature))


def _against(
    signature: Signature, reference: pd.DataFrame | None, clinical: pd.DataFrame | None
) -> Signature:
    """`er` is the samples' status. It stands for their reference's only if nothing else tells."""
    if reference is None or "batch" in signature.state:
        return signature
    if signature.er and tells_its_mix(named(reference), _rows_of(clinical, reference)):
        signature = signature.using(er=None)
    return placed_on(signature, reference, clinical)


def _rows_of(clinical: pd.DataFrame | None, reference: pd.DataFrame) -> pd.DataFrame | None:
    lists_any = clinical is not None and clinical.index.isin(named(reference).index).any()
    return clinical if lists_any else None


def placed_on(
    signature: Signature, reference: pd.DataFrame, clinical: pd.DataFrame | None
) -> Signature:
    """Fitted, and holding the reference's own scores. `clinical` may list other samples only."""
    reference, clinical = named(reference), _rows_of(clinical, reference)
    fitted = signature.fit(reference, clinical)
    try:
        with warnings.catch_warnings(action="ignore", category=UnscoredWarning):
            peers = signature.using(state={}).score(reference, clinical).as_peers()
    except InputError:  # Gene76, with no ER for the reference
        peers = pd.DataFrame({"value": [], "arm": []})
    return fitted.using(state={**fitted.state, "peers": peers})


def _described(result: Any, scores: Mapping[str, Score], problems: Mapping[str, object]) -> Any:
    result.attrs["coverage"] = {name: one.coverage for name, one in scores.items()}
    result.attrs["labels"] = {
        name: one.label.replace(Signature.title, name, 1) for name, one in scores.items()
    }  # a list with no title goes by its column's name
    result.attrs["placed"] = next((one.placed for one in scores.values() if one.placed), "")
    result.attrs["problems"] = {name: str(problem) for name, problem in problems.items()}
    return result
