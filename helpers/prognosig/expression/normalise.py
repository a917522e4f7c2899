"""Putting genes and samples on a common scale."""

import numpy as np
import pandas as pd

from prognosig.expression.checks import complete_matrix, require_reference_size


def standardised(x: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    return (x - reference.mean()) / reference.std().where(lambda spread: spread > 0)


def matched_to(x: pd.DataFrame, target: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """`x`, under the map that gives each gene of `reference` the target's mean and spread."""
    require_reference_size(reference, "Matching two cohorts")
    return standardised(x, reference).fillna(0) * target.std() + target.mean()


def quantile_normalise(expression: pd.DataFrame) -> pd.DataFrame:
    """Give every sample the mean distribution of all. Ties share their mean rank's value."""
    expression = complete_matrix(expression)
    values = expression.to_numpy()
    target = np.sort(values, axis=1).mean(axis=0)
    normalised = np.interp(expression.rank(axis=1).to_numpy() - 1, np.arange(len(target)), target)
    return pd.DataFrame(normalised, expression.index, expression.columns)
