"""Scores as tables, with their coverage checked and reported."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import InputError, PrognosigError, SourceUnavailable, UnscoredWarning
from prognosig.expression.checks import named
from prognosig.signatures.matching import GeneWeights
from prognosig.signatures.modules import module
from prognosig.signatures.registry import as_signature, choose
from prognosig.signatures.signature import Score, Signature


def score(
    expression: pd.DataFrame,
    signatures: Any,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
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
        By sample ID. Gene76 needs its ER column, and PAM50 and ROR-S check it.
    reference : DataFrame, optional
        The cohort to place the samples against; by default their own.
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

    Examples
    --------
    >>> from prognosig import load_cohort, score
    >>> x = load_cohort("hess", "simulated").expression
    >>> score(x, {"odx": "oncotype_dx", "mine": ["MKI67", "AURKA"]}).attrs["labels"]
    {'odx': 'Oncotype DX (16 of 16 genes)', 'mine': 'Module (2 of 2 genes)'}
    """
    if clinical is None and hasattr(expression, "obs_names"):
        clinical = expression.obs
    expression = named(expression)
    scores: dict[str, Score] = {}
    problems: dict[str, PrognosigError] = {}
    chosen = choose(signatures, allow_partial, options)
    for name, one in chosen.items():
        done = [scores[other] for other in scores if one.shares_work_with(chosen[other])]
        try:
            if done:
                scores[name] = replace(done[0], title=one.title, values=done[0].details[one.name])
            else:
                scores[name] = _placed(one, reference).score(expression, clinical)
        except PrognosigError if skip_unscorable else SourceUnavailable as error:  # noqa: B030
            problems[name] = error
    if problems and not scores:
        raise next(iter(problems.values()))
    for name, problem in problems.items():
        warnings.warn(f"{name} was left out. {problem}", UnscoredWarning, stacklevel=2)
    columns = {name: one.values.to_numpy() for name, one in scores.items()}
    return _described(pd.DataFrame(columns, expression.index), scores, problems)


def pam50(
    expression: pd.DataFrame,
    clinical: pd.DataFrame | None = None,
    reference: pd.DataFrame | None = None,
    *,
    scaling: str = "median",
    allow_partial: bool = False,
    collapse: str = "highest_mean",
) -> pd.DataFrame:
    """Each sample's PAM50 subtype.

    Genes are centred on a cohort. That is refused if its ER column shows nearly one status.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.
    clinical : DataFrame, optional
        By sample ID. Only its ER column is read.
    reference : DataFrame, optional
        The cohort to place the samples against; by default their own.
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
    result = _placed(chosen, reference).score(expression, clinical)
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
    """The published risk groups. GGI's cut-off holds only when it was scaled by grade.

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
    chosen = as_signature(signature)
    if not chosen.risk_cuts:
        raise InputError(f"{chosen.title} has no published cut-off.")
    labels = ["low", "high"] if len(chosen.risk_cuts) == 1 else ["low", "intermediate", "high"]
    return pd.cut(scores, [-np.inf, *chosen.risk_cuts, np.inf], right=False, labels=labels)


def _placed(signature: Signature, reference: pd.DataFrame | None) -> Signature:
    return signature if reference is None else signature.fit(reference)


def _described(result: Any, scores: Mapping[str, Score], problems: Mapping[str, object]) -> Any:
    result.attrs["coverage"] = {name: one.coverage for name, one in scores.items()}
    result.attrs["labels"] = {name: one.label for name, one in scores.items()}
    result.attrs["problems"] = {name: str(problem) for name, problem in problems.items()}
    return result
