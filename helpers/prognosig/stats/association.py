"""How a score relates to a two-class outcome, in the three ways that the response paper asks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, mannwhitneyu

from prognosig.cohorts.alignment import aligned
from prognosig.cohorts.outcome import Outcome
from prognosig.stats.estimate import Estimate, proportion
from prognosig.stats.roc import auc

TERTILES = ("low", "middle", "high")


@dataclass(frozen=True)
class Association:
    y: pd.Series
    scores: pd.Series
    auc: Estimate
    rank_sum_p: float
    tertile_rates: dict[str, Estimate]
    tertile_p: float

    @property
    def tertile_trend(self) -> float:
        """The outcome's rate in the top third minus that in the bottom third."""
        return self.tertile_rates["high"].value - self.tertile_rates["low"].value


def association_table(groups: Mapping[str, Association]) -> pd.DataFrame:
    """Tabulate several results of `associate`.

    Parameters
    ----------
    groups : mapping
        A row for each.

    Returns
    -------
    DataFrame
        Patients, events, the AUC and the rank-sum P.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import associate, association_table
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> association_table({"all": associate(cohort.outcome, ki67)})["patients"].to_dict()
    {'all': 100}
    """
    rows = {
        name: (len(one.y), int(one.y.sum()), str(one.auc), one.rank_sum_p)
        for name, one in groups.items()
    }
    columns = ["patients", "with the outcome", "AUC (95% CI)", "rank-sum P"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("group")


def spearman(a: pd.Series, b: pd.Series) -> Estimate:
    """Spearman's correlation, with the interval of Fieller et al. (1957, Biometrika 44:470).

    Parameters
    ----------
    a, b : Series
        Paired by index.

    Returns
    -------
    Estimate
        With its error on Fisher's scale.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import spearman
    >>> x = load_cohort("hess", "simulated").expression
    >>> print(spearman(x["MKI67"], x["AURKA"]))
    0.52 (0.36 to 0.65)
    """
    z = np.arctanh(np.clip(a.corr(b, method="spearman"), -1 + 1e-15, 1 - 1e-15))
    return Estimate.normal(z, np.sqrt(1.06 / ((a + b).count() - 3)), "fisher")


def associate(outcome: Any, scores: pd.Series) -> Association:
    """The AUC, Wilcoxon's rank-sum test, and the chi-square test across score tertiles.

    Parameters
    ----------
    outcome : array-like or Outcome
        Each patient's class.
    scores : Series
        A higher score means that the event is likelier.

    Returns
    -------
    Association
        With `auc`, `rank_sum_p`, `tertile_rates`, `tertile_p` and `tertile_trend`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import associate
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> print(associate(cohort.outcome, ki67).auc)
    0.72 (0.62 to 0.82)
    """
    y = Outcome.of(outcome).event
    scores, is_case = aligned(scores, y.index), y.to_numpy()
    area = auc(y, scores)
    if np.isnan(area.value):
        return Association(y, scores, area, np.nan, dict.fromkeys(TERTILES, area), np.nan)
    rank_sum = mannwhitneyu(scores[is_case], scores[~is_case], method="asymptotic")
    tertile = np.searchsorted(scores.quantile([1 / 3, 2 / 3]), scores)
    rates = {name: proportion(is_case[tertile == index]) for index, name in enumerate(TERTILES)}
    chi_square = chi2_contingency(pd.crosstab(tertile, is_case))
    return Association(y, scores, area, float(rank_sum.pvalue), rates, float(chi_square.pvalue))
