"""A number with its uncertainty, and the bootstrap that gives one where no formula does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr
from scipy.stats import binomtest

from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError

Z_95 = 1.959963984540054
# From each scale on which an error can be normal, back to the value's own.
SCALES: dict[str, Callable[..., np.ndarray]] = {
    "identity": np.asarray,
    "log": np.exp,
    "fisher": np.tanh,
    "logit": expit,
}
LINKS: dict[str, Callable[..., np.ndarray]] = {
    "identity": np.asarray,
    "log": np.log,
    "fisher": np.arctanh,
    "logit": logit,
}


@dataclass(frozen=True)
class Interval:
    value: float
    low: float = np.nan
    high: float = np.nan

    def __format__(self, spec: str) -> str:
        value, low, high = (format(x, spec or ".2f") for x in (self.value, self.low, self.high))
        return value if np.isnan(self.low) else f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)


@dataclass(frozen=True)
class Estimate(Interval):
    """A value, its 95% interval, and the standard error by which it can be pooled.

    Parameters
    ----------
    value, low, high : float
        The value and its interval, in its own units.
    p : float
        Two-sided, against no effect.
    remark : str
        Where there is no value, the reason.
    error : float
        The standard error, on `scale`. Cutting the interval to what is possible leaves it as it
        is.
    scale : str, default "identity"
        "identity"; "log", for a ratio; or "fisher", for a correlation.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig.stats import Estimate
    >>> ratio = Estimate.normal(np.log(2), 0.25, "log")
    >>> print(ratio, ratio.in_words("harms", "helps", "unclear", null=1))
    2.00 (1.23 to 3.26) harms
    """

    p: float = np.nan
    remark: str = ""
    error: float = np.nan
    scale: str = "identity"

    @classmethod
    def normal(cls, centre: float, error: float, scale: str = "identity", null: float = 0) -> Self:
        """From a centre and standard error on `scale`, with the two-sided P against `null`."""
        p = 2 * ndtr(-abs(centre - null) / error) if error > 0 else np.nan
        bounds = SCALES[scale]([centre, centre - Z_95 * error, centre + Z_95 * error])
        value, low, high = bounds.tolist()
        return cls(value, low, high, float(p), "", float(error), scale)

    @classmethod
    def resampled(cls, value: float, draws: ArrayLike) -> Self:
        """With the percentile interval of its values in bootstrap resamples."""
        numbers, low, high = _central(draws)
        return cls(float(value), low, high, error=float(pd.Series(numbers).std()))

    @classmethod
    def impossible(cls, reason: str) -> Self:
        return cls(np.nan, remark=reason)

    def within(self, low: float, high: float) -> Self:
        """With the interval cut to what is possible. The standard error stays as it is."""
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def scaled(self, factor: float) -> Self:
        _require_scale("identity", self)
        low, high = sorted([self.low * factor, self.high * factor])
        value, error = self.value * factor, self.error * abs(factor)
        return replace(self, value=value, low=low, high=high, error=error)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return f"not estimable ({self.remark})" if self.remark else "not estimable"
        return super().__format__(spec)

    def in_words(self, above: str, below: str, unclear: str, null: float = 0.0) -> str:
        """The phrase that the interval supports, so that no sentence outruns its number."""
        return (unclear, above, below)[self.direction(null)]

    def direction(self, null: float = 0.0) -> int:
        """1 or -1 if the interval lies wholly above or below `null`, otherwise 0."""
        return int(self.low > null) - int(self.high < null)


@dataclass(frozen=True)
class NullRange(Interval):
    """What chance gives: the mean of many draws, and the range that holds 95% of them.

    It describes the draws and not the precision of their mean, so it has no standard error, and
    cannot be pooled. Make one with `of`.

    Parameters
    ----------
    value, low, high : float
        The mean, and the range.
    draws : ndarray
        All that gave a number.

    Examples
    --------
    >>> from prognosig.stats import NullRange
    >>> null = NullRange.of(range(99))
    >>> print(null, null.p_against(100))
    49.00 (2.45 to 95.55) 0.01
    """

    draws: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)

    @classmethod
    def of(cls, draws: ArrayLike) -> Self:
        numbers, low, high = _central(draws)
        return cls(float(numbers.mean()) if len(numbers) else np.nan, low, high, numbers)

    def p_against(self, observed: float) -> float:
        """The chance of a draw at least this high, counting the observed value as one of them."""
        as_high = 1 + (self.draws >= observed).sum()
        return np.nan if np.isnan(observed) else float(as_high / (1 + len(self.draws)))


def _central(draws: ArrayLike) -> tuple[np.ndarray, float, float]:
    """The draws that gave a number, and the bounds of their central 95%."""
    numbers = np.asarray(draws, dtype=float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = np.quantile(numbers, [0.025, 0.975]).tolist() if len(numbers) else (np.nan, np.nan)
    return numbers, low, high


def bootstrap(
    statistic: Callable[..., float],
    *columns: ArrayLike,
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> Estimate:
    """A statistic with its percentile interval, from resampling patients.

    Parameters
    ----------
    statistic : callable
        It is given the same rows of every column, as arrays.
    *columns : array-like
        A row for each patient, all in one order.
    n_resamples : int, default 1000
        Bootstrap resamples.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    Estimate
        Its error is the resamples' standard deviation.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig.stats import bootstrap
    >>> print(f"{bootstrap(np.mean, np.arange(100)):.0f}")
    50 (44 to 55)
    """
    arrays = [np.asarray(column) for column in columns]
    rng, n, value = np.random.default_rng(random_state), len(arrays[0]), float(statistic(*arrays))
    resamples = (rng.integers(n, size=n) for _ in range(0 if np.isnan(value) else n_resamples))
    draws = [statistic(*(one[rows] for one in arrays)) for rows in resamples]
    return Estimate.resampled(value, draws)


def proportion(successes: ArrayLike) -> Estimate:
    """The share that is true, with Wilson's interval.

    Parameters
    ----------
    successes : array-like of bool
        One for each patient.

    Returns
    -------
    Estimate
        Its error is that interval's, which unlike the binomial one is never zero.

    Examples
    --------
    >>> from prognosig.stats import proportion
    >>> print(proportion([True] * 3 + [False] * 17))
    0.15 (0.05 to 0.36)
    """
    flags = Outcome.of(np.asarray(successes)).event.to_numpy()
    if not len(flags):
        return Estimate.impossible("no patients")
    share = float(flags.mean())
    low, high = map(float, binomtest(flags.sum(), len(flags)).proportion_ci(method="wilson"))
    return Estimate(share, low, high, error=(high - low) / (2 * Z_95))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """One estimate minus another, independent one.

    Parameters
    ----------
    first, second : Estimate
        With errors on the identity scale.

    Returns
    -------
    Estimate
        With P against zero.

    Examples
    --------
    >>> from prognosig.stats import Estimate, difference
    >>> print(difference(Estimate.normal(0.8, 0.03), Estimate.normal(0.7, 0.04)))
    0.10 (0.00 to 0.20)
    """
    _require_scale("identity", first, second)
    gap = Estimate.normal(first.value - second.value, np.hypot(first.error, second.error))
    return replace(gap, remark=first.remark or second.remark)


def ratio_of(top: Estimate, bottom: Estimate) -> Estimate:
    """One ratio over another, independent one.

    Parameters
    ----------
    top, bottom : Estimate
        With errors on the log scale.

    Returns
    -------
    Estimate
        With P against one.

    Examples
    --------
    >>> from prognosig.stats import Estimate, ratio_of
    >>> print(ratio_of(Estimate.normal(1.4, 0.3, "log"), Estimate.normal(0.7, 0.4, "log")))
    2.01 (0.76 to 5.37)
    """
    _require_scale("log", top, bottom)
    centre, error = np.log(top.value / bottom.value), np.hypot(top.error, bottom.error)
    return replace(Estimate.normal(centre, error, "log"), remark=top.remark or bottom.remark)


def _require_scale(scale: str, *estimates: Estimate) -> None:
    for one in estimates:
        if not isinstance(one, Estimate):
            raise InputError(f"This needs an Estimate: a {type(one).__name__} has no error.")
        if one.scale != scale and not np.isnan(one.value):
            raise InputError(f"This needs errors on the {scale} scale, not the {one.scale} scale.")


def mean_difference(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The mean of one group minus that of another; made for `bootstrap`.

    Parameters
    ----------
    values : ndarray
        One for each patient.
    first, second : ndarray of bool
        The members of each group.

    Returns
    -------
    float
        NaN if a group is empty.

    Examples
    --------
    >>> import numpy as np
    >>> from prognosig.stats import mean_difference
    >>> values = np.array([1, 1, 1, 0])
    >>> print(mean_difference(values, np.arange(4) < 2, np.arange(4) >= 2))
    0.5
    """
    return values[first].mean() - values[second].mean() if first.any() and second.any() else np.nan


def estimate_table(estimates: Mapping[str, Interval]) -> pd.DataFrame:
    """Tabulate estimates or null ranges.

    Parameters
    ----------
    estimates : mapping
        A row for each.

    Returns
    -------
    DataFrame
        With the columns `value`, `low` and `high`.

    Examples
    --------
    >>> from prognosig.stats import Estimate, estimate_table
    >>> estimate_table({"AUC": Estimate(0.7, 0.6, 0.8)}).loc["AUC"].to_dict()
    {'value': 0.7, 'low': 0.6, 'high': 0.8}
    """
    rows = {name: (one.value, one.low, one.high) for name, one in estimates.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])


def clear_of(
    estimates: Mapping[str, Estimate] | pd.Series, null: float = 0.0, side: int = 1
) -> str:
    """The names of those whose whole interval lies to one side of `null`, for a sentence.

    Parameters
    ----------
    estimates : mapping
        By name.
    null : float, default 0
        The value of no effect.
    side : int, default 1
        1 for above it, -1 for below it, and 0 for those that hold it.

    Returns
    -------
    str
        The names, or "none".

    Examples
    --------
    >>> from prognosig.stats import Estimate, clear_of
    >>> areas = {"a": Estimate(0.7, 0.6, 0.8), "b": Estimate(0.6, 0.4, 0.8)}
    >>> clear_of(areas, 0.5), clear_of(areas, 0.5, -1), clear_of(areas, 0.5, 0)
    ('a', 'none', 'b')
    """
    names = [
        name
        for name, one in estimates.items()
        if one.direction(null) == side and not np.isnan(one.value)
    ]
    return "; ".join(map(str, names)) or "none"


def format_p(p: float) -> str:
    """A P value as a sentence prints it.

    Parameters
    ----------
    p : float
        It may be NaN.

    Returns
    -------
    str
        With two digits, or one if it is under 0.001.

    Examples
    --------
    >>> from prognosig.stats import format_p
    >>> format_p(0.0312), format_p(2e-7)
    ('P = 0.031', 'P = 2e-7')
    """
    if np.isnan(p):
        return "P not estimable"
    return f"P = {p:.2g}" if p >= 0.00095 else f"P = {p:.0e}".replace("e-0", "e-")
