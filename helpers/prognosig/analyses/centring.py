"""The constants of the ER mix, and trials of how much a patient's call depends on the others."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.expression.genes import GeneResolver
from prognosig.signatures.breast import RiskOfRecurrence
from prognosig.signatures.centring import MIX, constants_of, mix_landmarks
from prognosig.signatures.registry import as_signature
from prognosig.signatures.results import groups_of
from prognosig.signatures.signature import Signature

RELATIVE = ("pam50", "oncotype_dx", "mammaprint", "endopredict")


def mix_constants(cohorts: Iterable[Cohort], others: Iterable[Signature] = ()) -> pd.DataFrame:
    """How each signature gene lies in each ER status, averaged over the cohorts that have it.

    Parameters
    ----------
    cohorts : iterable of Cohort
        Each with tumours of both kinds.
    others : iterable of Signature
        Further signatures whose genes are wanted, such as E2F4.

    Returns
    -------
    DataFrame
        For a signature's option `constants`. The row "ROR-S" is that score's own range.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import mix_constants
    >>> print(mix_constants([load_cohort("hess", "simulated")]).loc["ESR1", "positive_mean"] > 0)
    True
    """
    signatures: list[Any] = [*map(as_signature, RELATIVE), *others]
    genes = pd.concat([one.table.filter(["symbol", "entrez", "aliases"]) for one in signatures])
    resolver, ror = GeneResolver(genes.fillna("")), RiskOfRecurrence(allow_partial=True)
    tables = []
    for cohort in cohorts:
        er = cohort.clinical["er"].where(cohort.clinical["er"].isin(MIX))
        risk = ror.unscaled(cohort.expression, cohort.clinical).to_frame("ROR-S")
        tables += [constants_of(resolver.to_genes(cohort.expression), er)]
        tables += [mix_landmarks(risk, er)[["tail_low", "tail_high"]]]
    return pd.concat(tables).groupby(level=0).mean().rename_axis("symbol")


def calls(cohort: Cohort, signature: Any, **options: Any) -> pd.Series:
    """Each patient's subtype or published risk group, from the genes that the cohort has.

    Parameters
    ----------
    cohort : Cohort
        The patients, who are their own reference.
    signature : str or Signature
        PAM50, or one with cut-offs.
    **options : dict
        Options of the signature.

    Returns
    -------
    Series
        Text.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import calls
    >>> sorted(set(calls(load_cohort("hess", "simulated"), "mammaprint")))
    ['high', 'low']
    """
    chosen = as_signature(signature, allow_partial=True, **options)
    # Centring on the cohort refuses one status if it is told of it; here we want to see its calls.
    clinical = cohort.clinical if chosen.centring == "balanced" else cohort.clinical[[]]
    values = score_cohort(Cohort("", cohort.expression, clinical), chosen).values
    return values if values.dtype == object else groups_of(values, chosen).astype(object)
