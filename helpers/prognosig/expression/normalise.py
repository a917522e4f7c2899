"""Putting genes and samples on a common scale."""

from typing import TypeVar

import numpy as np
import pandas as pd

from prognosig.errors import require_known
from prognosig.expression.checks import complete_matrix, require_reference_size

GENE_SCALINGS = ("median", "z", "robust", "none")
Table = TypeVar("Table", pd.DataFrame, pd.Series)


def rescale(x: Table, reference: Table, tail: float = 0) -> Table:
    """Map the reference's range, less `tail` of its mass, onto 0 to 1. Nothing is clipped."""
    low, high = reference.quantile(tail / 2), reference.quantile(1 - tail / 2)
    return (x - low) / np.where(high > low, high - low, np.nan)


def scale_genes(x: pd.DataFrame, reference: pd.DataFrame, scaling: str) -> pd.DataFrame:
    """Centre, or centre and scale, each gene as the reference cohort dictates."""
    require_known(scaling, GENE_SCALINGS, "gene scaling")
    if scaling == "median":
        return x - reference.median()
    if scaling == "z":
        return (x - reference.mean()) / reference.std().where(lambda spread: spread > 0)
    if scaling == "robust":
        return 2 * (rescale(x, reference, tail=0.05) - 0.5)
    return x


def matched_to(x: pd.DataFrame, target: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """`x`, under the map that gives each gene of `reference` the target's mean and spread."""
    require_reference_size(reference, "Matching two cohorts")
    return scale_genes(x, reference, "z").fillna(0) * target.std() + target.mean()


def quantile_normalise(expression: pd.DataFrame) -> pd.DataFrame:
    """Give every sample the mean distribution of all. Ties share their mean rank's value."""
    expression = complete_matrix(expression)
    values = expression.to_numpy()
    target = np.sort(values, axis=1).mean(axis=0)
    normalised = np.interp(expression.rank(axis=1).to_numpy() - 1, np.arange(len(target)), target)
    return pd.DataFrame(normalised, expression.index, expression.columns)
