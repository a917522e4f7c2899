"""A first look at each sample."""

import numpy as np
import pandas as pd

MOST_GENES = 2000
OUTLYING_SDS = 5


def sample_quality(expression: pd.DataFrame) -> pd.DataFrame:
    """A first look at each sample.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes, on a log scale.

    Returns
    -------
    DataFrame
        Each sample's `median`, `spread` (interquartile), `correlation` with the cohort's median
        profile, and share of `gaps`. An `outlier` is far from the others on any of the first
        three.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.expression import sample_quality
    >>> x = load_cohort("hess", "simulated").expression
    >>> x.iloc[3] += 2
    >>> sample_quality(x).query("outlier").index.to_list()
    ['SIM_trial_D_003']
    """
    some = expression.iloc[:, :: -(-expression.shape[1] // MOST_GENES)]
    lower, median, upper = np.nanquantile(some, [0.25, 0.5, 0.75], axis=1)
    table = pd.DataFrame({"median": median, "spread": upper - lower}, expression.index)
    table["correlation"] = some.corrwith(some.median(), axis=1)
    deviation = (table - table.median()).abs()
    outlier = (deviation > OUTLYING_SDS * 1.4826 * deviation.median() + 0.05).any(axis=1)
    return table.assign(gaps=np.isnan(expression.to_numpy()).mean(axis=1), outlier=outlier)
