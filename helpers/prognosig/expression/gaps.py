"""Filling the gaps in an expression matrix."""

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples

MOST_GAPS = 0.1


def fill_gaps(expression: pd.DataFrame, centre: pd.Series | None = None) -> pd.DataFrame:
    """Each gap takes its gene's `centre`, by default its median, which carries no evidence."""
    values = expression.to_numpy(float)
    gapped = np.flatnonzero(np.isnan(values).any(axis=0))
    if not len(gapped):
        return expression
    part, values = expression.iloc[:, gapped], values.copy()
    fills = part.median() if centre is None else centre.reindex(part.columns)
    values[:, gapped] = np.where(part.isna(), fills.to_numpy(), part)
    return pd.DataFrame(values, expression.index, expression.columns, copy=False)


def complete_from(expression: pd.DataFrame, centre: pd.Series) -> pd.DataFrame:
    """A reference's genes, with its `centre` for the few that a sample lacks."""
    if not expression.columns.equals(centre.index):
        expression = expression.reindex(columns=centre.index)
    gaps = np.isnan(expression.to_numpy(float))
    share = gaps.mean(axis=1)
    if share.max() > MOST_GAPS:
        raise InputError(
            f"Sample {expression.index[share.argmax()]} lacks {share.max():.0%} of the "
            f"reference's genes, such as {examples(centre.index[gaps[share.argmax()]], 3)}; the "
            f"limit is {MOST_GAPS:.0%}. Use the same identifiers, or fit again on the genes that "
            "both have."
        )
    return fill_gaps(expression, centre)
