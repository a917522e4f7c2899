"""Does a confidence score pick out the patients whose predictions are right?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from prognosig.cohorts.alignment import finite
from prognosig.stats.estimate import Estimate, bootstrap, proportion


def cumulative_accuracy(confidence: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Pooled accuracy of the 1, 2, ... most confident patients. Tied ones share their results."""
    _, group, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    summed_right, summed_total = (
        np.repeat(np.bincount(group, values) / sizes, sizes).cumsum() for values in (right, total)
    )
    return summed_right / np.where(summed_total > 0, summed_total, np.nan)


class ConfidenceRanking:
    """Patients in order of confidence, each with how many of their predictions were right.

    Intervals resample patients, holding the models and each patient's own result fixed.

    Parameters
    ----------
    assessed : DataFrame
        From an applicability model's `assess`. For a classifier, `right` is 1 or 0 of a `total` of
        1; for survival, they are concordant and comparable pairs. A patient with no pairs is left
        out.
    by : str, default "c_score"
        The column of confidence.
    n_resamples : int, default 1000
        Bootstrap resamples.
    random_state : int or None, default 0
        The seed.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import ConfidenceRanking
    >>> assessed = pd.DataFrame({"c_score": [0.9, 0.7, 0.4, 0.1], "right": [1, 1, 0, 1]})
    >>> assessed["total"] = 1
    >>> ConfidenceRanking(assessed).gain(0.5).value
    0.25
    """

    def __init__(
        self,
        assessed: pd.DataFrame,
        by: str = "c_score",
        n_resamples: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        judged = assessed[assessed["total"] > 0]
        self.columns = tuple(finite(judged[name], name) for name in (by, "right", "total"))
        self.n_resamples, self.random_state = n_resamples, random_state

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def overall(self) -> float:
        return float(self.columns[1].sum() / self.columns[2].sum())

    def curve(self, window: int = 1) -> pd.DataFrame:
        """Accuracy against coverage with a 95% band, as a moving mean over `window` patients."""
        rng, n = np.random.default_rng(self.random_state), len(self)
        resamples = [np.arange(n), *rng.integers(n, size=(self.n_resamples, n))]
        curves = [
            cumulative_accuracy(*(column[rows] for column in self.columns)) for rows in resamples
        ]
        smoothed = (
            pd.DataFrame(np.transpose(curves)).rolling(min(window, n), center=True).mean().dropna()
        )
        low, high = np.quantile(smoothed.iloc[:, 1:], [0.025, 0.975], axis=1)
        coverage = (smoothed.index + 1) / n
        return pd.DataFrame(
            {"coverage": coverage, "accuracy": smoothed[0], "low": low, "high": high}
        )

    def accuracy(self, coverage: float = 1.0) -> Estimate:
        """Among the most confident `coverage` of the patients."""
        last = self._last(coverage)
        return self._bootstrap(lambda *columns: cumulative_accuracy(*columns)[last])

    def gain(self, coverage: float = 0.25) -> Estimate:
        """The accuracy of the most confident `coverage`, less that of everyone."""
        ends = [self._last(coverage), -1]
        return self._bootstrap(lambda *columns: np.subtract(*cumulative_accuracy(*columns)[ends]))

    def area(self) -> Estimate:
        """The area under accuracy against coverage. A useless score gives the overall accuracy."""
        return self._bootstrap(_area)

    def area_over(self, other: "ConfidenceRanking") -> Estimate:
        """This area less that of another ranking of the same patients, resampled in pairs."""
        return self._bootstrap(
            lambda *columns: _area(*columns[:3]) - _area(*columns[3:]), *other.columns
        )

    def _last(self, coverage: float) -> int:
        return max(round(coverage * len(self)), 1) - 1

    def _bootstrap(self, statistic: Callable[..., float], *more: np.ndarray) -> Estimate:
        n, seed = self.n_resamples, self.random_state
        return bootstrap(statistic, *self.columns, *more, n_resamples=n, random_state=seed)


def _area(*columns: np.ndarray) -> float:
    return float(np.nanmean(cumulative_accuracy(*columns)))


def accuracy_by(assessed: pd.DataFrame, groups: pd.Series) -> dict[str, Estimate]:
    """The share of right calls at each level of `groups`, labelled with the level and its n.

    Parameters
    ----------
    assessed : DataFrame
        From an applicability model's `assess`.
    groups : Series
        By patient.

    Returns
    -------
    dict of Estimate
        With Wilson's intervals.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import accuracy_by
    >>> assessed = pd.DataFrame({"c_score": [0.9, 0.7, 0.4, 0.1], "right": [1, 1, 0, 1]})
    >>> assessed["total"] = 1
    >>> [str(one) for one in accuracy_by(assessed, pd.Series(list("aabb"))).values()]
    ['1.00 (0.34 to 1.00)', '0.50 (0.09 to 0.91)']
    """
    levels = assessed["right"].groupby(groups.loc[assessed.index], observed=True)
    return {f"{str(level).removesuffix('.0')}\nn = {len(x)}": proportion(x) for level, x in levels}


def band_table(assessed: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Patients and pooled accuracy in each C-score band, by cohort.

    Parameters
    ----------
    assessed : mapping
        Tables from `assess`, by cohort.

    Returns
    -------
    DataFrame
        A row for each cohort and band.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import band_table
    >>> assessed = pd.DataFrame({"c_score": [0.9, 0.7, 0.4, 0.1], "right": [1, 1, 0, 1]})
    >>> assessed["total"] = 1
    >>> assessed["band"] = ["high", "middle", "middle", "low"]
    >>> band_table({"mine": assessed})["patients"].to_list()
    [1, 1, 2]
    """
    rows = []
    for name, table in assessed.items():
        for band, group in table.groupby("band", observed=False):
            accuracy = ConfidenceRanking(group).accuracy() if group["total"].any() else ""
            rows.append((name, band, len(group), str(accuracy)))
    return pd.DataFrame(rows, columns=["cohort", "band", "patients", "accuracy (95% CI)"])


def brier_terms(assessed: pd.DataFrame) -> pd.Series:
    """Each C-score's squared error, as a chance of being predicted as well as the cohort is."""
    judged = assessed[assessed["total"] > 0]
    well = judged["right"] / judged["total"] >= judged["right"].sum() / judged["total"].sum()
    return (judged["c_score"] - well) ** 2
