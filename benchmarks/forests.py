"""The forest beside its peers."""

import logging
from functools import partial

import numpy as np
import pandas as pd
from timing import compare, in_r, timed

from prognosig import BalancedForest
from prognosig.models.cross_validation import stratified_folds
from prognosig.stats.roc import auc_value


def scikit_learn(X, y, new, trees, kind=None):
    from sklearn.ensemble import RandomForestClassifier

    return (kind or RandomForestClassifier)(trees, n_jobs=1).fit(X, y).predict_proba(new)[:, 1]


def onedal(X, y, new, trees):
    from sklearnex.ensemble import RandomForestClassifier

    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    return scikit_learn(X, y, new, trees, RandomForestClassifier)


def biosphere(X, y, new, trees):
    from biosphere import RandomForest

    forest = RandomForest(n_estimators=trees, max_features=int(np.sqrt(X.shape[1])), n_jobs=1)
    forest.fit(X, y.astype(float))
    return forest.predict(new)


def on_a_balanced_sample(peer):
    """No Python peer draws both classes equally, so it gets one such sample, of our bags' size."""

    def fit_predict(X, y, new, trees):
        rng, size = np.random.default_rng(0), min(y.sum(), (~y).sum())
        rows = np.concatenate([rng.choice(np.flatnonzero(side), size, False) for side in (y, ~y)])
        return peer(X[rows], y[rows], new, trees)

    return fit_predict


def forest_job(job, X, y, fold, trees, goals, balanced=False):
    """Rows with fold -1 are only trained on. Peers with no factors get each level's number."""
    numbers = X.apply(
        lambda column: pd.factorize(column, sort=True)[0] if column.dtype == object else column
    ).to_numpy(float)
    forest, tested = BalancedForest(trees, balanced=balanced, n_jobs=1, random_state=0), fold >= 0

    def by_fold(fit_predict, table):
        votes = np.zeros(len(y))
        for held in (fold == number for number in np.unique(fold[tested])):
            votes[held] = fit_predict(table[~held], y[~held], table[held], trees)
        return votes

    def ours():
        if tested.all():
            return forest.predict_folds(X, y, fold[None], n_jobs=1)[0]
        return by_fold(
            lambda known, labels, new, _: forest.fit(known, labels).predict_proba(new)[:, 1], X
        )

    def agree(ours, theirs):
        gap = abs(auc_value(y[tested], ours[tested]) - auc_value(y[tested], theirs[tested]))
        return gap < 0.03 and np.corrcoef(ours[tested], theirs[tested])[0, 1] > 0.9

    table = X.assign(y=y.astype(int), fold=fold)
    runs = {
        name: partial(
            timed, partial(by_fold, on_a_balanced_sample(peer) if balanced else peer, numbers)
        )
        for name, peer in {
            "biosphere": biosphere,
            "oneDAL": onedal,
            "scikit-learn": scikit_learn,
        }.items()
    }
    runs["R ranger"] = partial(in_r, "ranger", table, trees=trees)
    runs["R randomForest"] = partial(
        in_r, "randomForest" + "_balanced" * balanced, table, trees=trees
    )
    compare(job, ours, {name: (runs[name], goal) for name, goal in goals.items()}, agree)


def run():
    rng, everyone = (
        np.random.default_rng(0),
        dict.fromkeys(["biosphere", "oneDAL", "R ranger", "R randomForest", "scikit-learn"], 2),
    )
    n = 340
    X = pd.DataFrame(
        {
            "score": rng.normal(size=n),
            "age": rng.uniform(28, 76, n),
            "stage": rng.integers(1, 5, n),
            "grade": rng.integers(1, 4, n),
        }
    )
    y = (X["score"] + 0.3 * X["grade"] + 1.3 * rng.normal(size=n) > 1.9).to_numpy()
    fold, goals = stratified_folds(y, 10, 1, 0)[0], {"biosphere": 4, "scikit-learn": 180}
    forest_job(
        "Cross-validation, 340 x 4, 500 trees, balanced draws",
        X,
        y,
        fold,
        500,
        goals | {"R randomForest": 2},
        balanced=True,
    )
    forest_job("The same, plain bootstrap", X, y, fold, 500, everyone)

    n = 1300
    X = pd.DataFrame(
        {
            "age": rng.normal(60, 12, n).round(2),
            "size": rng.lognormal(3.1, 0.5, n).round(),
            "grade": rng.integers(1, 4, n),
            "stage": rng.integers(0, 5, n),
        }
    )
    X = X.assign(
        subtype=rng.choice(list("abcde"), n),
        **{f"factor{number}": rng.choice(["no", "yes"], n) for number in range(6)},
    )
    y = (
        X["age"] / 12 + X["size"] / 15 + (X["subtype"] > "b") + rng.normal(size=n) > 7.2
    ).to_numpy()
    forest_job(
        "Fit 650 x 11 with factors and predict 650, 2,000 trees",
        X,
        y,
        np.repeat([-1, 0], n // 2),
        2000,
        everyone,
    )

    X = pd.DataFrame(rng.normal(size=(40000, 30))).add_prefix("x")
    y = (X["x0"] + X["x1"] * X["x2"] + rng.normal(size=len(X)) > 0).to_numpy()
    forest_job(
        "Fit 20,000 x 30 and predict 20,000, 100 trees",
        X,
        y,
        np.repeat([-1, 0], 20000),
        100,
        everyone,
    )
