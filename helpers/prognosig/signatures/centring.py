"""Where each gene's middle and range lie: in a fixed mix of ER status, or in the cohort as it is.

A cohort of one status is extended to the mix with constants from others, after Zhao 2015 (Breast
Cancer Res 17:29). All constants are in standard deviations of the mix, so they suit any platform.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from prognosig.cohorts.vocabulary import er_status
from prognosig.errors import UnknownMix, option
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.expression.identifiers import packaged_resolver
from prognosig.io.formats import packaged_table

CENTRINGS = ("balanced", "cohort")
MIX = {"positive": 0.6, "negative": 0.4}
LANDMARKS = {"low": 0, "tail_low": 0.025, "median": 0.5, "tail_high": 0.975, "high": 1}
# A gene that no cohort measured is taken as normal, and alike in both kinds of tumour.
NEUTRAL = {"low": -2.7, "tail_low": -1.96, "median": 0, "tail_high": 1.96, "high": 2.7}
NEUTRAL |= {"positive_mean": 0, "positive_sd": 1, "negative_mean": 0, "negative_sd": 1}
LUMINAL = ["FOXA1", "MLPH", "NAT1", "MAPT", "BCL2", "PGR", "SLC39A6"]


def cohort_landmarks(x: pd.DataFrame) -> pd.DataFrame:
    """By gene: the `LANDMARKS`, `mean` and `sd`."""
    points = x.quantile(list(LANDMARKS.values())).set_axis(list(LANDMARKS)).T
    return points.assign(mean=x.mean(), sd=x.std())


def mix_landmarks(x: pd.DataFrame, er: pd.Series) -> pd.DataFrame:
    """The same, with each status weighted to its share of the mix."""
    x, er = x[er.notna().to_numpy()], er.dropna().to_numpy()
    weights = x.notna().astype(float)
    weights = (
        weights / weights.groupby(er).transform("sum") * pd.Series(er).map(MIX).to_numpy()[:, None]
    )
    weights = weights.fillna(0) / weights.sum()
    mean = (x * weights).sum()
    points = {}
    for gene, values in x.items():
        mass = weights[gene].groupby(values.to_numpy()).sum()
        points[gene] = np.interp(list(LANDMARKS.values()), mass.cumsum() - mass / 2, mass.index)
    table = pd.DataFrame(points, list(LANDMARKS)).T
    return table.assign(mean=mean, sd=np.sqrt(((x - mean) ** 2 * weights).sum()))


def balanced_landmarks(
    x: pd.DataFrame, er: pd.Series, constants: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Ranges always come from the constants: a cohort's own extremes grow with its size."""
    known = packaged_constants() if constants is None else constants
    known, counts = known.reindex(x.columns).fillna(NEUTRAL), er.value_counts()
    if len(counts) == 2:
        own = mix_landmarks(x, er)[["mean", "sd", "median"]]
    else:
        status, group = counts.index[0], x[er.notna().to_numpy()]
        sd = group.std() / known[f"{status}_sd"]
        own = pd.DataFrame({"mean": group.mean() - known[f"{status}_mean"] * sd, "sd": sd})
    points = known[list(LANDMARKS)].mul(own["sd"], axis=0).add(own["mean"], axis=0)
    return points.assign(**own)


def packaged_constants() -> pd.DataFrame:
    return packaged_table("er_mix").set_index("symbol").replace("", np.nan).astype(float)


def constants_of(x: pd.DataFrame, er: pd.Series) -> pd.DataFrame:
    """One mixed cohort's account of each gene."""
    mix = mix_landmarks(x, er)
    table = mix[list(LANDMARKS)].sub(mix["mean"], axis=0)
    for status in MIX:
        group = x[(er == status).to_numpy()]
        table[f"{status}_mean"], table[f"{status}_sd"] = group.mean() - mix["mean"], group.std()
    return table.div(mix["sd"], axis=0)[mix["sd"] > 0]


def status_for_mix(
    expression: pd.DataFrame, clinical: pd.DataFrame | None, stated: str | None
) -> tuple[pd.Series, str]:
    """Each sample's status, or NaN for one that is not counted; and that in words."""
    given = er_status(clinical, expression.index)
    given = given.where(given.isin(MIX))
    if stated:
        if (given.dropna() != stated).mean() > 0.2:
            raise UnknownMix(f"The clinical table contradicts {option('er', stated)}. Correct one.")
        return pd.Series(stated, expression.index), f"all ER-{stated}, as stated"
    for er, source in _sources(expression, given):
        counts = er.value_counts()
        # A handful of tumours cannot stand for their status.
        enough = counts[counts >= (SMALLEST_REFERENCE if counts.sum() >= 40 else 4)]
        if counts.sum() >= len(er) / 2 and enough.sum() >= 0.75 * counts.sum():
            told = " and ".join(f"{n} ER-{status}" for status, n in enough.items())
            return er.where(er.isin(enough.index)), f"{told}, by {source}"
    raise UnknownMix(
        "Scores are placed against a fixed mix of ER status, and this cohort's cannot be told from "
        f"its expression. Give {option('clinical')} with an ER column; or "
        f"{option('er', 'positive')} or {option('er', 'negative')}, if all are of one status; or "
        f"{option('centring', 'cohort')}, to place the samples against each other as they are."
    )


def _sources(expression: pd.DataFrame, given: pd.Series) -> Iterable[tuple[pd.Series, str]]:
    yield given, "the clinical table"
    if (inferred := er_from_expression(expression)) is not None:
        yield given.fillna(inferred) if given.any() else inferred, "expression"


def er_from_expression(expression: pd.DataFrame) -> pd.Series | None:
    """Only if ESR1 falls into two clear groups, neither small, and the luminal genes follow it.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.

    Returns
    -------
    Series or None
        Each sample's ER status; or None, if the cohort does not clearly hold both kinds.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.signatures import er_from_expression
    >>> print(er_from_expression(load_cohort("hess", "simulated").with_er("negative").expression))
    None
    """
    x = packaged_resolver().to_genes(expression, "highest")
    if "ESR1" not in x or (esr1 := x["ESR1"].dropna()).nunique() < SMALLEST_REFERENCE // 2:
        return None
    ordered, n = np.sort(esr1), len(esr1)
    below = np.arange(1, n)
    explained = (
        np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (n - below)) / ordered.var()
    )
    cut = explained.argmax()
    # The best cut of one normal group explains 0.64 of its variance, and more in a small sample.
    clear = explained[cut] > max(0.76, 0.64 + 0.7 / np.sqrt(n)) and 0.2 <= below[cut] / n <= 0.7
    others = x.filter(LUMINAL).rank(pct=True)
    if not clear or (others.shape[1] >= 3 and not others.mean(axis=1).corr(x["ESR1"]) > 0.5):
        return None
    status = np.where(x["ESR1"] > ordered[cut], "positive", "negative")
    return pd.Series(status, x.index).where(x["ESR1"].notna())


def tells_its_mix(reference: pd.DataFrame, clinical: pd.DataFrame | None) -> bool:
    """If not, the samples' stated status must stand for their reference's."""
    try:
        status_for_mix(reference, clinical, None)
    except UnknownMix:
        return False
    return True
