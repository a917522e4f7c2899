"""A first look at each sample."""

import numpy as np
import pandas as pd

MOST_GENES = 2000
OUTLYING_SDS = 5


def sample_quality(expression: pd.DataFrame) -> pd.DataFrame:
    """Each sample's `median`, `spread` (interquartile), share of `gaps`, and `correlation` with the
    cohort's median profile. An `outlier` is far from the other samples on any of the first three.
    """
    some = expression.iloc[:, :: -(-expression.shape[1] // MOST_GENES)]
    lower, median, upper = np.nanquantile(some, [0.25, 0.5, 0.75], axis=1)
    table = pd.DataFrame({"median": median, "spread": upper - lower}, expression.index)
    table["correlation"] = some.corrwith(some.median(), axis=1)
    deviation = (table - table.median()).abs()
    outlier = (deviation > OUTLYING_SDS * 1.4826 * deviation.median() + 0.05).any(axis=1)
    return table.assign(gaps=np.isnan(expression.to_numpy()).mean(axis=1), outlier=outlier)
