"""Recognising unlogged values, and putting them on the log2 scale."""

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples, option, require_known
from prognosig.expression.checks import LARGEST_LOG_VALUE

SCALES = ("auto", "log2", "linear", "tpm", "counts")
CONVERSIONS = {
    "linear": "unlogged intensities, converted to log2 with values below 1 taken as 1",
    "tpm": "TPM or FPKM, converted to log2(x + 1)",
    "counts": "counts, converted to log2(counts per million + 1)",
}
FEWEST_FOR_LIBRARY_SIZE = 5000
MOST_GAPS = 0.1


def to_log2(expression: pd.DataFrame, scale: str = "auto") -> tuple[pd.DataFrame, str]:
    """The matrix in log2, and what was done. Each sample is converted by itself, in place."""
    require_known(scale, SCALES, "scale")
    values = np.require(expression.to_numpy(float), requirements="W")
    scale = _recognise(values, expression) if scale == "auto" else scale
    if scale == "log2":
        return expression, ""
    if scale == "linear":
        np.maximum(values, 1, out=values)
    elif np.nanmin(values) < 0:
        raise InputError(f"The values include negative ones, so they are not {scale}. {_remedy()}")
    else:
        if scale == "counts":
            totals = np.array([np.nansum(row) for row in values])
            if not totals.all():
                raise InputError(
                    f"Sample {examples(expression.index[totals == 0])} has no counts. Remove it."
                )
            values *= 1e6 / totals[:, None]
        values += 1
    np.log2(values, out=values)
    return pd.DataFrame(values, expression.index, expression.columns, copy=False), CONVERSIONS[
        scale
    ]


def _remedy() -> str:
    return f"State the scale with {option('scale')}: log2, linear, tpm or counts."


def _recognise(values: np.ndarray, expression: pd.DataFrame) -> str:
    large = values > LARGEST_LOG_VALUE
    if not large.any():
        return "log2"
    per_sample = large.sum(axis=1)
    if per_sample.min() < max(3, 0.01 * values.shape[1]):
        row, column = np.unravel_index(large.argmax(), large.shape)
        raise InputError(
            f"Sample {expression.index[row]} has {values[row, column]:g} for "
            f"{expression.columns[column]}, too large for a log value, yet sample "
            f"{expression.index[per_sample.argmin()]} looks logged. Remove what is not "
            f"expression, and put all samples on one scale. If they are: {_remedy()}"
        )
    some = values[:50][~np.isnan(values[:50])]
    if some.min() < 0:
        return "linear"
    # Estimated counts have fractions, but their totals are far above TPM's million.
    whole = (some == some.round()).all()
    has_zeros = (some == 0).mean() > 0.01
    if whole or (has_zeros and np.median(np.nansum(values[:50], axis=1)) > 3e6):
        if values.shape[1] >= FEWEST_FOR_LIBRARY_SIZE and has_zeros:
            return "counts"
        raise InputError(
            "The values are unlogged, and could be counts or intensities: there are too few "
            f"genes or zeros to tell. {_remedy()}"
        )
    return (
        "tpm"
        if has_zeros or np.allclose(np.nansum(values[:50], axis=1), 1e6, rtol=0.01)
        else "linear"
    )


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
