"""What a matrix's values are: certain from the values, stated and checked, or a question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prognosig.errors import InputError, option
from prognosig.expression.checks import LARGEST_LOG_VALUE, is_centred

FEWEST_FOR_DEPTH = 200  # genes; the total of a smaller panel says little about a sample's depth
ABUNDANT = ("ACTB", "GAPDH", "RPLP0", "B2M")
MOST_VALUES = 1_000_000


@dataclass(frozen=True)
class Values:
    """The facts that tell scales apart, from evenly spaced samples."""

    rows: np.ndarray

    @classmethod
    def of(cls, expression: pd.DataFrame) -> "Values":
        return cls(expression.to_numpy(float)[:: expression.size // MOST_VALUES + 1])

    @cached_property
    def all(self) -> np.ndarray:
        return np.sort(self.rows[~np.isnan(self.rows)])

    def quantile(self, share: float) -> float:
        return float(self.all[round(share * (len(self.all) - 1))])

    @property
    def many(self) -> bool:
        return self.rows.shape[1] >= FEWEST_FOR_DEPTH

    @property
    def whole(self) -> bool:
        return bool((self.all == self.all.round()).all())

    @property
    def totals(self) -> np.ndarray:
        return np.nansum(self.rows, axis=1)

    @property
    def are_ratios(self) -> bool:
        """Positive, around 1, and as far below as above it once logged."""
        if self.quantile(0) <= 0 or len(self.all) < 16:
            return False
        low, middle, high = np.log2([self.quantile(share) for share in (0.05, 0.5, 0.95)])
        return bool(abs(middle) < 0.6 and abs(low + high) < 0.4 * (high - low))

    @property
    def long_tailed(self) -> bool:
        """As small values are before logging. A transcriptome with zeros is so after it too."""
        low, middle, high = (self.quantile(share) for share in (0, 0.5, 1))
        could_be = low > 0 or (low == 0 and not self.many)
        return could_be and len(self.all) >= 50 and middle < 2.5 and high > max(6 * middle, 6)

    @property
    def are_z_scores(self) -> bool:
        if len(self.rows) < 5 or not is_centred(self.rows):
            return False
        return bool(0.7 < pd.DataFrame(self.rows).std().median() < 1.6)

    def counts_behind(self) -> tuple[float, float] | None:
        """The base and offset, if these are logged counts. Those fall on steps of a known size."""
        values = np.unique(self.all[self.all != self.all.round()])[:2000]
        digits = next((d for d in range(1, 6) if np.allclose(values.round(d), values, 0, 1e-9)), 5)
        for base, offset in ((2, 1), (2, 0.5), (np.e, 1), (10, 1)):
            # Only the small counts' steps are wider than the rounding.
            small = self.all[(base**self.all * np.log(base) < 10**digits / 4) & (self.all % 1 != 0)]
            nearest = np.maximum((base**small - offset).round(), 0) + offset
            on_step = np.abs(np.log(nearest) / np.log(base) - small) < 0.51 * 10.0**-digits
            if len(np.unique(small[on_step])) >= 8 and on_step.mean() > 0.6:
                return base, offset
        return None


def recognise(expression: pd.DataFrame, hint: str = "") -> str:
    """The scale, or a question. A `hint` from the column names settles only what is in doubt."""
    values = Values.of(expression)
    low, middle, high = (values.quantile(share) for share in (0, 0.5, 1))
    if values.are_z_scores:
        return "zscore"
    if values.are_ratios and hint != "tpm":
        return "ratio"
    if (
        middle > 17
        and values.quantile(0.97) <= 50
        and (high <= 50 or high == 999)
        and not values.whole
    ):
        raise _question(
            "could be qPCR Ct values, which fall as expression rises, or large log values",
            "ct",
            "log2",
        )
    if high > LARGEST_LOG_VALUE or np.nanmax(expression.to_numpy()) > LARGEST_LOG_VALUE:
        _require_one_scale(expression)
        return _unlogged(values, hint)
    if values.many and values.counts_behind():
        return "log_counts"
    if values.long_tailed or (low > 0 and middle < 0.7):
        raise _question(
            "are small and skewed, and may not be logged", "linear" if low else "tpm", "log2"
        )
    if values.rows.shape[1] >= 15 and low >= -1 and high < 6 and not is_centred(values.rows):
        raise _question("span too little for log2, and could be log10", "log10", "log2")
    if _abundant_genes_are_lowest(expression):
        raise _question(
            "are lowest for genes such as ACTB, as qPCR's are", "ct", "delta_ct", "log2"
        )
    levels = np.nanquantile(values.rows, 0.75, axis=1)
    if values.rows.shape[1] >= 500 and np.ptp(np.quantile(levels, [0.1, 0.9])) > 1 and low >= 0:
        raise _question(
            "look logged, but samples differ over twofold in level, as counts of uneven depth do",
            "log_counts",
            "log2",
        )
    return "log2"


def _abundant_genes_are_lowest(expression: pd.DataFrame) -> bool:
    abundant = expression.columns.astype(str).str.upper().isin(ABUNDANT)
    if abundant.sum() < 2 or expression.shape[1] > 1000:
        return False
    levels = expression.mean().to_numpy()
    return bool(
        levels[abundant].max() < min(np.nanquantile(levels, 0.25), np.nanmedian(levels) - 2)
    )


def _unlogged(values: Values, hint: str) -> str:
    if values.quantile(0) < 0:
        return "linear"
    has_zeros = values.quantile(0.01) == 0
    if np.allclose(values.totals, 1e6, rtol=0.01) or (hint == "tpm" and not values.whole):
        return "tpm"
    # Estimated counts have fractions, but their totals are far above TPM's million.
    if values.whole or (has_zeros and np.median(values.totals) > 3e6) or hint == "counts":
        if hint not in ("counts", "linear") and not values.many:
            raise _question(
                "are unlogged, and could be counts or intensities: there are too few genes to tell",
                "counts",
                "linear",
            )
        return "linear" if hint == "linear" else "counts"
    otherwise, totals = "tpm" if has_zeros else "linear", values.totals
    if values.many and not hint and totals.max() > max(2 * totals.min(), 1.5e6 * has_zeros):
        doubt = "have fractions, but totals that differ over twofold, as estimated counts do"
        raise _question(doubt, "counts", otherwise)
    return otherwise


def _require_one_scale(expression: pd.DataFrame) -> None:
    values = expression.to_numpy(float)
    large = values > LARGEST_LOG_VALUE
    per_sample = large.sum(axis=1)
    if per_sample.min() < max(min(3, values.shape[1] / 2), 0.01 * values.shape[1]):
        row, column = np.unravel_index(large.argmax(), large.shape)
        raise InputError(
            f"Sample {expression.index[row]} has {values[row, column]:g} for "
            f"{expression.columns[column]}, too large for a log value, yet sample "
            f"{expression.index[per_sample.argmin()]} looks logged. Remove what is not expression, "
            f"and put all samples on one scale. If they are, state it with {option('scale')}."
        )


def _question(doubt: str, *scales: str) -> InputError:
    choices = " or ".join(option("scale", scale) for scale in scales)
    return InputError(f"The values {doubt}. Say which: {choices}.")


def require_possible(expression: pd.DataFrame, scale: str) -> None:
    """Refuse a stated scale that the values contradict."""
    values = Values.of(expression)
    low, middle, high = (values.quantile(share) for share in (0, 0.5, 1))
    small, centred = high < LARGEST_LOG_VALUE, is_centred(values.rows)
    # Unlogged expression has a long upper tail, which in many genes reaches far.
    untailed = len(values.all) >= 100 and middle > 3 and values.all.mean() < 1.1 * middle
    skewed = values.are_ratios or values.long_tailed or (low > 0 and middle < 0.7)
    logged = small and (untailed or (values.rows.shape[1] >= 1000 and not skewed))
    uneven = values.many and values.whole and values.totals.max() > 1.5 * values.totals.min()
    contradicted = {
        "log2": not small and not centred and high > 50,
        "log10": high > 8,
        "log_counts": not small or low < -4,
        "zscore": not centred,
        "ct": middle < 8 or high > 60,
        "delta_ct": high > LARGEST_LOG_VALUE or middle > 17,
        "ratio": low < 0 or logged or middle > 16,
        "linear": logged or (small and values.quantile(0.2) < 0),
        "tpm": low < 0 or logged or uneven,
        "counts": low < 0 or (small and not values.whole),
    }
    if contradicted[scale]:
        raise InputError(
            f"The values run from {low:.3g} to {high:.3g} with a median of {middle:.3g}"
            + ", in whole numbers with uneven totals" * bool(uneven)
            + f", so they are not {scale}. Correct {option('scale')}, or leave it out."
        )
