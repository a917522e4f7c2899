"""One score against a panel of others."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, t, ttest_rel

from prognosig.cohorts.outcome import Outcome
from prognosig.stats.estimate import estimate_table
from prognosig.stats.roc import auc, auc_difference


def compare_with_panel(outcome: Any, own: pd.Series, panel: pd.DataFrame) -> pd.DataFrame:
    """One score against many others, each on the patients whom that other one scores.

    Parameters
    ----------
    outcome : Series or Outcome
        Each patient's class.
    own : Series
        Our score.
    panel : DataFrame
        Samples x signatures, each facing the event.

    Returns
    -------
    DataFrame
        By signature, best first: its `auc`, and our `lead` over it, each with DeLong's interval;
        the lead's `p` and `fdr`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.stats import compare_with_panel
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> ki67 = cohort.expression["MKI67"]
    >>> compare_with_panel(cohort.outcome, ki67, cohort.expression[["DCN"]]).shape
    (1, 8)
    """
    y, areas, leads = Outcome.of(outcome).event, {}, {}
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
    """Our AUCs against each signature's, in a t-test that pairs them by cohort.

    Parameters
    ----------
    own : Series
        By cohort.
    panel : DataFrame
        Signatures x cohorts. A signature that lacks one of our cohorts is left out.

    Returns
    -------
    (Series, float)
        Each signature's t statistic, and the two-sided 5% cut-off.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import paired_t
    >>> own = pd.Series([0.8, 0.7, 0.9])
    >>> t, cut_off = paired_t(own, pd.DataFrame([[0.7, 0.65, 0.6]]))
    >>> print(f"{t[0]:.2f} against {cut_off:.2f}")
    1.96 against 4.30
    """
    complete = panel[own.index].dropna()
    statistics = ttest_rel(np.broadcast_to(own, complete.shape), complete, axis=1).statistic
    return pd.Series(statistics, complete.index), float(t.isf(0.025, len(own) - 1))


def resampled_aucs(
    outcome: Any, scores: pd.DataFrame, n_resamples: int = 1000, random_state: int | None = 0
) -> pd.DataFrame:
    """Every column's AUC: in the first row as observed, and then in each bootstrap resample.

    Parameters
    ----------
    outcome : Outcome or array-like
        Two classes.
    scores : DataFrame
        Patients x signatures. Gaps take the column's median.
    n_resamples, random_state : int
        All columns share each resample, so a rank or a share of them gets an interval.

    Returns
    -------
    DataFrame
        With the columns of `scores`.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import resampled_aucs
    >>> resampled_aucs([0, 0, 1, 1], pd.DataFrame({"a": [1, 3, 2, 4]}), 10)["a"].tolist()[0]
    0.75
    """
    y, values = Outcome.of(outcome).event.to_numpy(), scores.fillna(scores.median()).to_numpy(float)
    rng, areas = np.random.default_rng(random_state), []
    cases, controls = (
        np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), n_resamples)]) / n
        for n in (y.sum(), (~y).sum())
    )
    cases, controls = cases.T.copy(), controls.T.copy()  # a patient's weights lie together
    beaten = np.zeros((len(controls) + 1, n_resamples + 1))
    for column in values.T:
        order = column[~y].argsort()
        np.cumsum(controls[order], axis=0, out=beaten[1:])
        below, through = (
            column[~y][order].searchsorted(column[y], side) for side in ("left", "right")
        )
        areas.append(np.einsum("ij,ij->j", cases, beaten[below] + beaten[through]) / 2)
    return pd.DataFrame(np.transpose(areas).reshape(n_resamples + 1, -1), columns=scores.columns)
