"""Does a confidence score pick out the patients whose predictions are right?"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prognosig.evaluation.estimate import Estimate, bootstrap, proportion
from prognosig.evaluation.outcomes import finite, require_same_patients


def cumulative_accuracy(confidence: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Pooled accuracy of the 1, 2, ... most confident patients. Tied ones share their results."""
    _, group, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    summed_right, summed_total = (
        np.repeat(np.bincount(group, values) / sizes, sizes).cumsum() for values in (right, total)
    )
    return summed_right / np.where(summed_total > 0, summed_total, np.nan)


class ConfidenceRanking:
    """Patients in order of `confidence`, each with `right` of their `total` predictions right.

    For a classifier `right` is 1 or 0; for survival they are concordant and comparable pairs.
    Intervals resample patients, holding the models and each patient's own result fixed.
    """

    def __init__(
        self,
        confidence: ArrayLike,
        right: ArrayLike,
        total: ArrayLike | None = None,
        n_resamples: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        total = np.ones(np.shape(right)) if total is None else total
        require_same_patients(confidence, right, total)
        self.columns = (
            finite(confidence, "confidence"),
            finite(right, "result"),
            finite(total, "total"),
        )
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
        return bootstrap(
            statistic,
            *self.columns,
            *more,
            n_resamples=self.n_resamples,
            random_state=self.random_state,
        )


def _area(*columns: np.ndarray) -> float:
    return float(np.nanmean(cumulative_accuracy(*columns)))


def confidence_ranking(
    assessed: pd.DataFrame,
    by: str = "c_score",
    n_resamples: int = 1000,
    random_state: int | None = 0,
) -> ConfidenceRanking:
    """The patients of an `assess` table in order of a column. Those with no pairs are left out."""
    judged = assessed[assessed["total"] > 0]
    return ConfidenceRanking(
        judged[by], judged["right"], judged["total"], n_resamples, random_state
    )


def accuracy_by(assessed: pd.DataFrame, groups: pd.Series) -> dict[str, Estimate]:
    """The share of right calls at each level of `groups`, labelled with the level and its n."""
    levels = assessed["right"].groupby(groups.loc[assessed.index], observed=True)
    return {
        f"{f'{level:g}' if isinstance(level, float) else level}\nn = {len(right)}": proportion(
            right
        )
        for level, right in levels
    }


def band_table(assessed: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Patients and pooled accuracy in each C-score band, by cohort."""
    rows = [
        (
            name,
            band,
            len(group),
            str(confidence_ranking(group).accuracy()) if group["total"].any() else "",
        )
        for name, table in assessed.items()
        for band, group in table.groupby("band", observed=False)
    ]
    return pd.DataFrame(rows, columns=["cohort", "band", "patients", "accuracy (95% CI)"])


def brier_terms(assessed: pd.DataFrame) -> pd.Series:
    """Each C-score's squared error, as a chance of being predicted as well as the cohort is."""
    judged = assessed[assessed["total"] > 0]
    well = judged["right"] / judged["total"] >= judged["right"].sum() / judged["total"].sum()
    return (judged["c_score"] - well) ** 2
