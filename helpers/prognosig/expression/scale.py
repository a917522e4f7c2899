"""Putting values of any scale on the log2 scale."""

from contextlib import suppress

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples, require_known
from prognosig.expression.recognition import FEWEST_FOR_DEPTH, Values, recognise, require_possible

SCALES = {
    "log2": "",
    "log10": "log10, converted to log2",
    "zscore": "z-scores, left as they are; scores that rank genes within a sample are refused",
    "ratio": "unlogged ratios, converted to log2",
    "linear": "unlogged intensities, converted to log2",
    "tpm": "TPM or FPKM, converted to log2(x + 1)",
    "counts": "counts, converted to log2(counts per million + 1)",
    "log_counts": "logged counts of uneven depth, converted to log2(counts per million + 1)",
    "ct": "qPCR Ct values, turned so that higher means more",
    "delta_ct": "qPCR delta Ct values, turned so that higher means more",
}
# The reference genes of Oncotype DX, PAM50 and EndoPredict, and other usual ones.
HOUSEKEEPING = """ACTB GAPDH RPLP0 GUSB TFRC MRPL19 PSMC4 PUM1 SF3A1 CALM2 OAZ1 RPL37A B2M HPRT1 TBP
PPIA UBC YWHAZ""".split()  # noqa: SIM905
UNSURE = ("log2", "linear", "tpm")  # what is left when no other scale shows
HOUSEKEEPING_LEVEL = 15  # where their mean is put, in log2


def settle(
    expression: pd.DataFrame, scale: str = "auto", hint: str = "", expected: str = ""
) -> str:
    """The stated scale if the values allow it, or else the one that they show.

    Where they show nothing sure, as one sample's often do not, the `expected` one is tried.
    """
    require_known(scale, ["auto", *SCALES], "scale")
    if scale != "auto":
        require_possible(expression, scale)
        return scale
    with suppress(InputError):
        if (shown := recognise(expression, hint)) not in UNSURE or not expected:
            return shown
    if expected in SCALES:
        with suppress(InputError):
            require_possible(expression, expected)
            return expected
    return recognise(expression, hint)


def rests_on(expected: str, expression: pd.DataFrame, hint: str) -> bool:
    """Is there an `expected` scale, which the values by themselves would not have shown?"""
    with suppress(InputError):
        return bool(expected) and recognise(expression, hint) != expected
    return True


def to_log2(expression: pd.DataFrame, scale: str = "auto") -> tuple[pd.DataFrame, str]:
    """The matrix in log2, and what was done."""
    return converted(expression, settle(expression, scale))


def without_failed_wells(cycles: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    failed = cycles.isin([0, 999])
    n = failed.to_numpy().sum()
    return cycles.mask(failed), [f"{n} Ct values of 0 or 999 are failed wells, and gaps"] * bool(n)


def as_counts(expression: pd.DataFrame) -> pd.DataFrame:
    base, offset = Values.of(expression).counts_behind() or (2, 1)
    counts = (base**expression - offset).clip(lower=0)
    # Rounding in the file must not make a count of 3 into 2.9999.
    return counts.where((counts - counts.round()).abs() > 1e-3 * counts, counts.round())


def _loading(housekeeping: np.ndarray) -> np.ndarray | float:
    """Each sample's mean Ct. If those agree to a tenth of a cycle, the rest is only noise."""
    if not housekeeping.size:
        return 25
    levels = housekeeping.mean(axis=1, keepdims=True)
    return levels.mean() if len(levels) >= 10 and levels.std() < 0.1 else levels


def converted(expression: pd.DataFrame, scale: str) -> tuple[pd.DataFrame, str]:
    """Each sample is converted by itself, and in place."""
    note = SCALES[scale]
    if scale == "log_counts":
        return converted(as_counts(expression), "counts")[0], note
    if scale in ("log2", "zscore"):
        return expression, note
    values = np.require(expression.to_numpy(float), requirements="W")
    steady = expression.columns.isin(HOUSEKEEPING) & ~np.isnan(values).any(axis=0)
    against = f", each sample against {examples(expression.columns[steady], 8)}"
    if scale in ("log10", "delta_ct"):
        values *= np.log2(10) if scale == "log10" else -1
    elif scale == "ct":
        np.subtract(_loading(values[:, steady]) + HOUSEKEEPING_LEVEL, values, out=values)
        note += (
            against if steady.any() else "; no housekeeping gene is there to correct for loading"
        )
    elif scale in ("linear", "ratio"):
        # An intensity below 1 is noise. A small ratio is a measurement.
        floor = 1 if Values.of(expression).quantile(0.5) > 16 else np.nanmin(values[values > 0])
        note += f", with values below {floor:g} taken as that" * bool((values < floor).any())
        np.log2(np.maximum(values, floor, out=values), out=values)
    else:
        if scale == "counts":
            totals = np.array([np.nansum(row) for row in values])
            if not totals.all():
                empty = examples(expression.index[totals == 0])
                raise InputError(f"Sample {empty} has no counts. Remove it.")
            if values.shape[1] < FEWEST_FOR_DEPTH and steady.sum() >= 2:
                # One amplified gene can make up most of a small panel's total.
                totals = (
                    2 ** np.log2(values[:, steady] + 1).mean(axis=1) * 1e6 / 2**HOUSEKEEPING_LEVEL
                )
                note = f"counts, converted to log2{against}"
            values *= 1e6 / totals[:, None]
        np.log2(np.add(values, 1, out=values), out=values)
    return pd.DataFrame(values, expression.index, expression.columns, copy=False), note
