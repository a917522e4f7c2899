"""Refusing matrices that would give plausible but wrong scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.errors import InputError, examples, option

LARGEST_LOG_VALUE = 40.0
SMALLEST_REFERENCE = 10
# A sample is unlike its reference when its typical gene lies this many robust SDs from the centre.
UNLIKE_SDS = 3.0
PROFILE_GENES = 500  # evenly spaced ones are enough to judge that


def as_matrix(expression: Any) -> pd.DataFrame:
    """A samples x genes frame of floats, with gaps allowed and infinities refused."""
    frame = expression.to_df() if hasattr(expression, "obs_names") else pd.DataFrame(expression)
    if frame.empty:
        raise InputError(f"The expression matrix is empty (shape {frame.shape}).")
    try:
        values = frame.to_numpy(dtype=float)
    except (TypeError, ValueError):
        numbers = frame.apply(pd.to_numeric, errors="coerce")
        text = frame.columns[(numbers.isna() & frame.notna()).any()]
        if len(text):
            raise InputError(
                f"Expression has text in column {examples(text)}. "
                "Put sample IDs in the index and keep only genes as columns."
            ) from None
        values = numbers.to_numpy(dtype=float, na_value=np.nan)
    _refuse_cells(frame, np.isinf(values), "an infinite value", "Add 1 before taking logs.")
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def named(table: Any) -> pd.DataFrame:
    """A data frame whose columns can be genes. An AnnData gives its own."""
    table = table.to_df() if hasattr(table, "obs_names") else table
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"This needs a data frame of samples x genes, not a {type(table).__name__}: genes go "
            "by name. Use pd.DataFrame(values, samples, genes)."
        )
    if is_numbering(table.columns):
        raise InputError(
            f"The columns ({examples(table.columns, 3)}) are a numbering, not genes. Name them by "
            "symbol or Entrez ID."
        )
    return table


def is_numbering(names: Iterable[object]) -> bool:
    """Are these nearly all whole numbers, each next to another? No list of Entrez IDs is."""
    some = names[:: len(names) // 100 + 1] if isinstance(names, pd.Index) else ["1"]
    if not any(str(name)[:1].isdecimal() for name in some):
        return False  # a transcriptome is asked this for every signature
    texts = [str(name).removesuffix(".0") for name in names]
    numbers = {int(text) for text in texts if text.isdecimal()}
    return len(numbers) > len(texts) / 2 and sum(n + 1 in numbers for n in numbers) + 1 > max(
        0.9 * len(numbers), 3
    )


def is_centred(values: np.ndarray) -> bool:
    """Is each gene given against its own typical level, as z-scores and log ratios are?"""
    known = values[~np.isnan(values)]
    if not len(known) or not 0.15 < (known < 0).mean() < 0.9 or np.quantile(np.abs(known), 0.9) > 5:
        return False
    if len(values) < 3:  # one sample's log expression spreads more widely than this
        return bool(np.quantile(np.abs(known), 0.9) < 2.5)
    table = pd.DataFrame(values.clip(-5, 5))
    return not table.mean().var() > 2 * table.var().mean()


def complete_matrix(expression: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    """As `as_matrix`, for methods that cannot work around gaps."""
    frame = as_matrix(expression)
    gaps = np.isnan(frame.to_numpy())
    _refuse_cells(frame, gaps, "a missing value", "Drop such genes, or fill the gaps.")
    return frame


def select_genes(expression: pd.DataFrame, genes: pd.Index) -> pd.DataFrame:
    if expression.columns.equals(genes):
        return complete_matrix(expression)
    absent = genes.difference(expression.columns)
    if len(absent):
        raise InputError(
            f"The samples lack {len(absent):,} of the reference's genes ({examples(absent)}). "
            f"Pass {option('reference')}, a cohort with the samples' genes; a whole cohort can be "
            "its own."
        )
    return complete_matrix(expression[genes])


def require_log_scale(expression: pd.DataFrame, shifted: bool = False) -> None:
    """With `shifted`, for methods that ignore a common offset, only the values' span counts."""
    values = expression.to_numpy()
    too_large = values > LARGEST_LOG_VALUE + (max(values.min(), 0) if shifted else 0)
    if too_large.any() and is_centred(values):  # an amplified gene's z-score can be in the hundreds
        return
    remedy = "These look like unlogged intensities, counts or TPM: use log2(x + 1)."
    _refuse_cells(expression, too_large, f"a value above {LARGEST_LOG_VALUE:g}", remedy)


def require_reference_size(reference: pd.DataFrame, method: str) -> None:
    if len(reference) < SMALLEST_REFERENCE:
        raise InputError(
            f"{method} places each sample relative to a cohort, and {len(reference)} sample(s) are "
            f"too few. Pass {option('reference')}, a cohort of at least {SMALLEST_REFERENCE} "
            "measured alike."
        )


def gene_profile(reference: pd.DataFrame) -> pd.DataFrame:
    """Each gene's centre and robust spread: what `require_alike` compares samples with."""
    reference = reference.iloc[:, :: -(-reference.shape[1] // PROFILE_GENES)]
    centre = reference.median()
    deviation = (reference - centre).abs()
    spread = 1.4826 * deviation.median()
    # Over a few correlated genes, the reference's own samples stray further. Allow for that.
    own = (deviation / spread.where(spread > 0)).median(axis=1).quantile(0.95)
    return pd.DataFrame({"centre": centre, "spread": spread * np.fmax(own, 1)})


def require_alike(expression: pd.DataFrame, profile: pd.DataFrame) -> None:
    """Refuse samples that seem to come from another scale or platform than the reference."""
    profile = profile[profile["spread"] > 0]
    distance = (expression[profile.index] - profile["centre"]).abs() / profile["spread"]
    unlike = expression.index[distance.median(axis=1) > UNLIKE_SDS]
    if len(unlike):
        raise InputError(
            f"Sample {examples(unlike)} looks unlike the reference cohort (another scale or "
            "platform?). Use a reference, or train a model, on samples measured like it; a "
            "whole cohort can be its own reference."
        )


def _refuse_cells(frame: pd.DataFrame, bad: np.ndarray, what: str, remedy: str) -> None:
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"Expression has {what} for sample {frame.index[row]}, gene {frame.columns[column]} "
            f"({bad.sum():,} in all). {remedy}"
        )
