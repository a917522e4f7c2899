"""Leave-k-out training of the recurrence classifier, with the genes chosen anew in every split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.models.classifier import ModelSignature, two_classes
from prognosig.models.neighbours import CorrelationKNN, nearest_by_correlation
from prognosig.models.t_selection import ClassSums
from prognosig.parallel import in_jobs


@dataclass(frozen=True)
class LeaveOut:
    splits: np.ndarray  # splits x held-out patients, by position
    split_scores: np.ndarray  # the same shape
    scores: pd.Series  # each patient's mean score over the splits that held them out
    frequency: pd.Series  # the share of splits that chose each gene, most often chosen first
    model: CorrelationKNN  # fitted on all patients, with the consensus genes
    random_state: int | None

    @property
    def consensus(self) -> pd.Series:
        return self.frequency[self.frequency.index.isin(self.model.genes_)]

    def again(self, X: pd.DataFrame, y: ArrayLike) -> pd.Series:
        """The held-out scores of the same procedure, on other genes or other outcomes."""
        n_splits, held_out = self.splits.shape
        model = clone(self.model).set_params(genes=None, positive=None)
        return leave_k_out(model, X, y, held_out, n_splits, self.random_state).scores

    def as_signature(self) -> ModelSignature:
        return self.model.as_signature().using(rebuild=self._on)

    def _on(
        self, lists: Sequence[pd.Index], cohort: Cohort, training: Cohort | None
    ) -> pd.DataFrame:
        if training is not None:
            return self.model.as_signature().on_other_genes(lists, cohort, training)
        tables = (cohort.expression[genes] for genes in lists)
        return pd.DataFrame(dict(enumerate(in_jobs(partial(self.again, y=cohort.outcome), tables))))


def fewest_splits(n: int, held_out: int) -> int:
    """How many splits it takes to hold every patient out once.

    Parameters
    ----------
    n, held_out : int
        The number of patients, and how many each split holds out.

    Returns
    -------
    int
        The smallest `n_splits` that `leave_k_out` takes.

    Examples
    --------
    >>> from prognosig.models import fewest_splits
    >>> fewest_splits(153, 5)
    31
    """
    return -(-n // held_out)


def leave_out_splits(n: int, held_out: int, n_splits: int, random_state: int | None) -> np.ndarray:
    """Shuffle after shuffle is dealt into groups, so everyone is held out about equally often."""
    if not 1 <= held_out < n:
        raise InputError(f"Cannot hold out {held_out} of {n} patients. Hold out fewer.")
    per_shuffle = fewest_splits(n, held_out)
    if n_splits < per_shuffle:
        raise InputError(
            f"To hold out each of {n} patients, use at least {per_shuffle} splits, not {n_splits}."
        )
    rng = np.random.default_rng(random_state)
    shuffles = [
        np.resize(rng.permutation(n), (per_shuffle, held_out))
        for _ in range(-(-n_splits // per_shuffle))
    ]
    return np.vstack(shuffles)[:n_splits]


def leave_k_out(
    model: CorrelationKNN,
    X: pd.DataFrame | ArrayLike,
    y: ArrayLike,
    held_out: int = 5,
    n_splits: int = 500,
    random_state: int | None = 0,
) -> LeaveOut:
    """Train the recurrence classifier, holding a few patients out at a time.

    It equals refitting `model` in every split, but the class sums are computed only once. The
    consensus list is the genes chosen most often. The final model uses it; `scores` never do.

    Parameters
    ----------
    model : CorrelationKNN
        The settings to use.
    X : DataFrame or array-like
        Samples x genes, on a log scale.
    y : array-like or Outcome
        Each patient's class.
    held_out : int, default 5
        Patients in each split.
    n_splits : int, default 500
        How many splits to make.
    random_state : int or None, default 0
        The seed.

    Returns
    -------
    LeaveOut
        With each patient's mean held-out `scores`, each gene's `frequency`, the `consensus` genes
        and the final `model`.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.models import leave_k_out
    >>> from prognosig.stats import auc
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> trained = leave_k_out(CorrelationKNN(50), lung.expression, lung.outcome, n_splits=44)
    >>> print(auc(lung.outcome, trained.scores))
    0.84 (0.79 to 0.89)
    """
    expression = model.candidate_genes(pd.DataFrame(X))
    _, recurred = two_classes(y, expression, model.positive)
    if min(recurred.sum(), (~recurred).sum()) <= held_out:
        raise InputError(f"Each class needs more than the {held_out} patients that are held out.")
    sums = ClassSums.of(expression.to_numpy(), recurred)
    splits = leave_out_splits(len(recurred), held_out, n_splits, random_state)
    k = model.neighbours_for(len(recurred) - held_out)
    split_scores, times_chosen = np.empty(splits.shape), np.zeros(expression.shape[1])
    for index, split in enumerate(splits):
        genes = model.choose_genes(sums, split)
        values = sums.values[:, genes]
        nearest, _ = nearest_by_correlation(np.delete(values, split, axis=0), values[split], k)
        split_scores[index] = model.vote(np.delete(recurred, split), nearest)
        times_chosen[genes] += 1

    scores = np.bincount(splits.ravel(), split_scores.ravel()) / np.bincount(splits.ravel())
    frequency = pd.Series(times_chosen / n_splits, expression.columns, name="frequency")
    frequency = frequency[frequency > 0].sort_values(ascending=False, kind="stable")
    final = clone(model).set_params(genes=frequency.index[: len(genes)].to_list()).fit(X, y)
    held_out_scores = pd.Series(scores, expression.index, name="score")
    return LeaveOut(splits, split_scores, held_out_scores, frequency, final, random_state)
