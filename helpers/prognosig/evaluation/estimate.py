"""A number with its interval, and the bootstrap that gives one where no formula does."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Where there is none, `remark` says why."""

    value: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    remark: str = ""

    @classmethod
    def normal(cls, value: float, error: float) -> "Estimate":
        """From a standard error, with the two-sided P value against zero."""
        p = 2 * ndtr(-abs(value) / error) if error > 0 else np.nan
        return cls(float(value), float(value - Z_95 * error), float(value + Z_95 * error), float(p))

    @classmethod
    def from_draws(cls, value: float, draws: ArrayLike) -> "Estimate":
        """With the central 95% of the draws that gave a number."""
        numbers = np.asarray(draws, dtype=float)
        numbers = numbers[np.isfinite(numbers)]
        if not len(numbers) or np.isnan(value):
            return cls(float(value))
        low, high = np.quantile(numbers, [0.025, 0.975])
        return cls(float(value), float(low), float(high))

    @classmethod
    def impossible(cls, reason: str) -> "Estimate":
        return cls(np.nan, remark=reason)

    def exp(self) -> "Estimate":
        value, low, high = np.exp([self.value, self.low, self.high]).tolist()
        return Estimate(value, low, high, self.p)

    def scaled(self, factor: float) -> "Estimate":
        low, high = sorted([self.low * factor, self.high * factor])
        return replace(self, value=self.value * factor, low=low, high=high)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return f"not estimable ({self.remark})" if self.remark else "not estimable"
        value, low, high = (format(x, spec or ".2f") for x in (self.value, self.low, self.high))
        return value if np.isnan(self.low) else f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)

    def in_words(self, above: str, below: str, unclear: str, null: float = 0.0) -> str:
        """The phrase that the interval supports, so that no sentence outruns its number."""
        return (unclear, above, below)[self.direction(null)]

    def direction(self, null: float = 0.0) -> int:
        """1 or -1 if the interval lies wholly above or below `null`, otherwise 0."""
        return int(self.low > null) - int(self.high < null)


def bootstrap(
    statistic: Callable[..., float],
    *columns: ArrayLike,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> Estimate:
    """Resample patients, and give `statistic` the same rows of every column, as arrays."""
    arrays = [np.asarray(column) for column in columns]
    rng, n = np.random.default_rng(random_state), len(arrays[0])
    resamples = (rng.integers(n, size=n) for _ in range(n_resamples if n else 0))
    draws = [statistic(*(array[rows] for array in arrays)) for rows in resamples]
    return Estimate.from_draws(statistic(*arrays), draws)


def proportion(successes: ArrayLike) -> Estimate:
    """The share that is true, with Wilson's interval."""
    flags = np.asarray(successes, dtype=float)
    if not len(flags):
        return Estimate.impossible("no patients")
    share, shrink = flags.mean(), Z_95**2 / len(flags)
    centre = (share + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * share * (1 - share) + shrink**2 / 4) / (1 + shrink)
    return Estimate(
        float(share), max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)
    )


def difference(first: Estimate, second: Estimate) -> Estimate:
    """For two estimates with symmetric intervals, taken as independent."""
    errors = [(one.high - one.low) / (2 * Z_95) for one in (first, second)]
    return Estimate.normal(first.value - second.value, np.hypot(errors[0], errors[1]))


def spread(estimates: Iterable[Estimate]) -> float:
    """The largest value less the smallest."""
    return float(np.ptp(np.array([one.value for one in estimates])))


def ratio_of(top: Estimate, bottom: Estimate) -> Estimate:
    """For two independent ratios whose intervals are symmetric on the log scale."""
    errors = [float(np.log(one.high / one.low)) / (2 * Z_95) for one in (top, bottom)]
    ratio = Estimate.normal(np.log(top.value / bottom.value), np.hypot(errors[0], errors[1])).exp()
    return replace(ratio, remark=top.remark or bottom.remark)


def mean_difference(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The mean where `first` holds, less that where `second` does; made for `bootstrap`."""
    return values[first].mean() - values[second].mean() if first.any() and second.any() else np.nan


def estimate_table(estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """One row each, with the columns `value`, `low` and `high`."""
    rows = {name: (one.value, one.low, one.high) for name, one in estimates.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])


def format_p(p: float) -> str:
    if np.isnan(p):
        return "P not estimable"
    return f"P = {p:.2g}" if p >= 0.001 else f"P = {p:.0e}".replace("e-0", "e-")
