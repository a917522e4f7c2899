"""How a score relates to a two-class outcome, in the three ways that the response paper asks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, mannwhitneyu

from prognosig.evaluation.estimate import Estimate, proportion
from prognosig.evaluation.roc import auc, cases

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
        """The outcome's rate in the top third less that in the bottom third."""
        return self.tertile_rates["high"].value - self.tertile_rates["low"].value


def association_table(groups: Mapping[str, Association]) -> pd.DataFrame:
    rows = {
        name: (len(one.y), int(one.y.sum()), str(one.auc), one.rank_sum_p)
        for name, one in groups.items()
    }
    columns = ["patients", "with the outcome", "AUC (95% CI)", "rank-sum P"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("group")


def spearman(a: pd.Series, b: pd.Series) -> Estimate:
    """With the interval of Fieller, Hartley and Pearson (1957, Biometrika 44:470)."""
    z = Estimate.normal(np.arctanh(a.corr(b, method="spearman")), np.sqrt(1.06 / (len(a) - 3)))
    value, low, high = np.tanh([z.value, z.low, z.high]).tolist()
    return Estimate(value, low, high, z.p)


def associate(y: pd.Series, scores: pd.Series) -> Association:
    """The AUC, Wilcoxon's rank-sum test, and the chi-square test across score tertiles."""
    scores, is_case = scores.loc[y.index], cases(y)
    area = auc(y, scores)
    if np.isnan(area.value):
        return Association(y, scores, area, np.nan, dict.fromkeys(TERTILES, area), np.nan)
    rank_sum = mannwhitneyu(scores[is_case], scores[~is_case], method="asymptotic")
    tertile = np.searchsorted(scores.quantile([1 / 3, 2 / 3]), scores)
    rates = {name: proportion(is_case[tertile == index]) for index, name in enumerate(TERTILES)}
    chi_square = chi2_contingency(pd.crosstab(tertile, is_case))
    return Association(y, scores, area, float(rank_sum.pvalue), rates, float(chi_square.pvalue))
