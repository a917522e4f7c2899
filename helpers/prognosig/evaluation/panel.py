"""One score against a panel of others."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, t, ttest_rel

from prognosig.evaluation.estimate import estimate_table
from prognosig.evaluation.roc import auc, auc_difference


def compare_with_panel(y: pd.Series, own: pd.Series, panel: pd.DataFrame) -> pd.DataFrame:
    """By signature: its `auc`, and our `lead` over it with DeLong's interval, `p` and `fdr`."""
    areas, leads = {}, {}
    for name, scores in panel.loc[y.index].items():
        known = scores.notna()
        areas[name] = auc(y[known], scores[known])
        leads[name] = auc_difference(y[known], own[y.index][known], scores[known])
    table = estimate_table(areas).rename(columns={"value": "auc"})
    table[["lead", "lead_low", "lead_high"]] = estimate_table(leads)
    table["p"] = [lead.p for lead in leads.values()]
    table["fdr"] = np.where(
        table["p"].isna(), np.nan, false_discovery_control(table["p"].fillna(1))
    )
    table = table.astype(float).rename_axis("signature")  # an empty table has no type of its own
    return table.sort_values("auc", ascending=False, kind="stable")


def paired_t(own: pd.Series, panel: pd.DataFrame) -> tuple[pd.Series, float]:
    """The t statistic of our AUCs against each signature's across cohorts, and its 5% cut-off.

    `panel` is signatures x cohorts.
    """
    complete = panel[own.index].dropna()
    statistics = ttest_rel(np.broadcast_to(own, complete.shape), complete, axis=1).statistic
    return pd.Series(statistics, complete.index), float(t.isf(0.025, len(own) - 1))
