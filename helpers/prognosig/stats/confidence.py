"""Does a confidence score pick out the patients whose predictions are right?"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.alignment import finite
from prognosig.errors import InputError
from prognosig.stats.concordance import concordance_value, pair_counts
from prognosig.stats.estimate import Estimate, bootstrap, proportion

FIRST_SHOWN = 0.05  # of the patients; fewer are noise


def cumulative_accuracy(confidence: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Pooled accuracy of the 1, 2, ... most confident patients. Tied ones share their results."""
    _, group, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    summed_right, summed_total = (
        np.repeat(np.bincount(group, values) / sizes, sizes).cumsum() for values in (right, total)
    )
    return summed_right / np.where(summed_total > 0, summed_total, np.nan)


class ConfidenceRanking:
    """Patients in order of confidence, each with how many of their predictions were right.

    Intervals resample patients, holding the models fixed. For survival, pairs are counted anew.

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
    among : Series of bool, optional
        The patients to rank. The others still serve as partners in pairs.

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
        among: pd.Series | None = None,
    ) -> None:
        self.assessed, self.confidence = assessed, finite(assessed[by], by)
        self.counted = np.ones(len(assessed), bool) if among is None else among.to_numpy(bool)
        self.results = assessed[["right", "total"]].to_numpy(float).T
        self.survival = None
        if {"time", "event"} <= set(assessed):
            self.survival = [assessed[name].to_numpy() for name in ("time", "event", "p_score")]
            if not np.array_equal(pair_counts(*self.survival).sum(axis=1), self.results[1]):
                raise InputError("Pairs are recounted in the whole cohort. Choose with `among`.")
        self.n_resamples, self.random_state = n_resamples, random_state

    def __len__(self) -> int:
        return int((self.counted & (self.results[1] > 0)).sum())

    @property
    def overall(self) -> float:
        return float(self._curve(np.arange(len(self.counted)))[-1])

    def curve(self, window: int = 1) -> pd.DataFrame:
        """Accuracy against coverage with a 95% band, as a moving mean over `window` patients.

        For two classes, `baseline` is the accuracy of always calling no event, in those patients.
        """
        rng, everyone = np.random.default_rng(self.random_state), np.arange(len(self.counted))
        resamples = [everyone, *rng.choice(everyone, (self.n_resamples, len(everyone)))]
        coverage = np.arange(1, len(self) + 1) / len(self)
        curves = pd.DataFrame(
            np.transpose([_at(self._curve(rows), coverage) for rows in resamples])
        )
        if "outcome" in self.assessed:
            curves["baseline"] = self._curve(everyone, baseline=True)
        curves = curves.rolling(window, center=True, min_periods=1).mean()
        low, high = np.quantile(curves[range(1, len(resamples))], [0.025, 0.975], axis=1)
        table = pd.DataFrame(
            {"coverage": coverage, "accuracy": curves[0], "low": low, "high": high}
        )
        return table.join(curves.filter(["baseline"]))[coverage >= FIRST_SHOWN]

    def accuracy(self, coverage: float = 1.0) -> Estimate:
        """Among the most confident `coverage` of the patients."""
        return self._bootstrap(lambda rows: _at(self._curve(rows), coverage))

    def gain(self, coverage: float = 0.25) -> Estimate:
        """The accuracy of the most confident `coverage`, minus that of everyone."""
        return self._bootstrap(lambda rows: np.subtract(*_at(self._curve(rows), [coverage, 1])))

    def over_baseline(self, coverage: float = 0.25) -> Estimate:
        """For two classes: their accuracy, minus that of always calling no event in them."""
        return self._bootstrap(
            lambda rows: _at(self._curve(rows) - self._curve(rows, True), coverage)
        )

    def within(self, coverage: float = 0.25) -> Estimate:
        """For survival: the concordance of pairs whose patients are both among them."""
        return self._bootstrap(lambda rows: self._within(rows, coverage))

    def gain_within(self, coverage: float = 0.25) -> Estimate:
        return self._bootstrap(lambda rows: self._within(rows, coverage) - self._within(rows, 1))

    def area(self) -> Estimate:
        """The area under accuracy against coverage. A useless score gives the overall accuracy."""
        return self._bootstrap(lambda rows: np.nanmean(self._curve(rows)))

    def area_over(self, other: "ConfidenceRanking") -> Estimate:
        """This area minus that of another ranking of the same patients, resampled in pairs."""
        return self._bootstrap(lambda rows: np.nanmean(self._curve(rows) - other._curve(rows)))

    def bands(self) -> dict[str, "ConfidenceRanking"]:
        """The patients of each C-score band, from the lowest."""
        band, resampling = self.assessed["band"], (self.n_resamples, self.random_state)
        return {
            name: ConfidenceRanking(
                self.assessed, "c_score", *resampling, (band == name) & self.counted
            )
            for name in band.cat.categories
        }

    def band_steps(self) -> dict[str, Estimate]:
        """Each band's accuracy minus that of the band below."""
        return {
            f"{below} to {above}": self._bootstrap(partial(upper._lead_over, lower))
            for (below, lower), (above, upper) in pairwise(self.bands().items())
            if len(lower) and len(upper)
        }

    def _lead_over(self, other: "ConfidenceRanking", rows: np.ndarray) -> float:
        return float(self._curve(rows)[-1] - other._curve(rows)[-1])

    def _curve(self, rows: np.ndarray, baseline: bool = False) -> np.ndarray:
        right, total = self.results[:, rows]
        if baseline:
            right = 1.0 - self.assessed["outcome"].to_numpy()[rows]
        elif self.survival:
            counts = pair_counts(*(column[rows] for column in self.survival))
            right, total = counts[:, 0] + counts[:, 2] / 2, counts.sum(axis=1)
        kept = self.counted[rows] & (total > 0)
        if not kept.any():
            return np.array([np.nan])
        return cumulative_accuracy(self.confidence[rows][kept], right[kept], total[kept])

    def _within(self, rows: np.ndarray, coverage: float) -> float:
        rows = rows[self.counted[rows]]
        top = rows[self.confidence[rows] >= np.quantile(self.confidence[rows], 1 - coverage)]
        return concordance_value(*(column[top] for column in self.survival or ()))

    def _bootstrap(self, statistic: Callable[[np.ndarray], Any]) -> Estimate:
        everyone, seed = np.arange(len(self.counted)), self.random_state
        return bootstrap(statistic, everyone, n_resamples=self.n_resamples, random_state=seed)


def _at(curve: np.ndarray, coverage: Any) -> Any:
    return curve[np.maximum(np.round(np.multiply(coverage, len(curve))).astype(int), 1) - 1]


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


def band_table(
    rankings: Mapping[str, ConfidenceRanking], measure: str = "accuracy"
) -> pd.DataFrame:
    """Patients and pooled accuracy in each C-score band, by cohort.

    Parameters
    ----------
    rankings : mapping
        A `ConfidenceRanking` for each cohort.
    measure : str, default "accuracy"
        The last column's name; for survival, "concordance".

    Returns
    -------
    DataFrame
        A row for each cohort and band.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.stats import ConfidenceRanking, band_table
    >>> assessed = pd.DataFrame({"c_score": [0.9, 0.7, 0.4, 0.1], "right": [1, 1, 0, 1]})
    >>> assessed["total"] = 1
    >>> assessed["band"] = pd.Categorical(["high", "middle", "middle", "low"])
    >>> band_table({"mine": ConfidenceRanking(assessed)})["patients"].to_list()
    [1, 1, 2]
    """
    rows = [
        (name, band, len(part), str(part.accuracy()) if len(part) else "")
        for name, whole in rankings.items()
        for band, part in whole.bands().items()
    ]
    return pd.DataFrame(rows, columns=["cohort", "band", "patients", f"{measure} (95% CI)"])
