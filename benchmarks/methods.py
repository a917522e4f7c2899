"""The other heavy steps beside their peers."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import replica
from scipy.stats import rankdata
from timing import close, compare, in_r, timed

from prognosig import CorrelationKNN, Outcome, base_scores, load_cohort, patient_concordance, score
from prognosig.expression.batches import combat
from prognosig.io import download
from prognosig.io.series_matrix import read_series_matrix
from prognosig.models.gene_logistic import gene_logistic
from prognosig.models.leave_out import leave_k_out, leave_out_splits
from prognosig.signatures.microenvironment import published_sets
from prognosig.signatures.modules import many_means
from prognosig.stats.concordance import overall_concordance
from prognosig.stats.regression import Regression

rng = np.random.default_rng(0)


def base():
    X, weights = rng.normal(8, 1, (100, 12500)), rng.random((12500, 2)) ** 4

    def walk(values, weight):
        size = np.abs(values)
        gap = np.cumsum(size * weight) / (size @ weight) - np.cumsum(size * (1 - weight)) / (
            size @ (1 - weight)
        )
        return gap.max(), -gap.min()

    def plain_loop():
        relative = np.median(np.sort(X), axis=0)[rankdata(X, axis=1).astype(int) - 1]
        relative -= np.median(relative, axis=0)
        orders = np.argsort(-relative, kind="stable")
        ordered = np.take_along_axis(relative, orders, axis=1)
        raw = np.array(
            [
                [walk(row, weight[order]) for weight in weights.T]
                for row, order in zip(ordered, orders, strict=True)
            ]
        )
        null = np.mean(
            [
                [walk(row, weight) for weight in rng.permutation(weights).T]
                for row in rng.choice(ordered, 1000)
            ],
            axis=0,
        )
        return np.where(
            raw[..., 0] > raw[..., 1], raw[..., 0] / null[:, 0], -raw[..., 1] / null[:, 1]
        )

    compare(
        "BASE, 12,500 x 100, 2 profiles, 1,000 permutations",
        lambda: base_scores(pd.DataFrame(X), pd.DataFrame(weights)),
        {"a NumPy loop": (lambda: timed(plain_loop), 2)},
        lambda ours, theirs: np.allclose(ours, theirs, rtol=0.1),  # both nulls are random
    )


def logistic():
    y = rng.random(306) < 0.19
    X = rng.normal(8, 1, (306, 12500)) + np.outer(y, rng.normal(0, 0.3, 12500))

    def statsmodels():
        from statsmodels.api import Logit, add_constant

        fits = (Logit(y, add_constant(gene)).fit(disp=0) for gene in X.T)
        return np.array([(fit.params[1], fit.pvalues[1]) for fit in fits])[:, 0]

    peers = {
        "statsmodels": (lambda: timed(statsmodels), 30),
        "R glm": (lambda: in_r("glm", pd.DataFrame({"y": y.astype(int)}), X), 2),
    }
    compare(
        "Logistic regression per gene, 12,500 x 306",
        lambda: gene_logistic(X, y)["slope"],
        peers,
        close(1e-5),
    )


def leave_five_out():
    from sklearn.feature_selection import SelectKBest
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y = rng.normal(8, 1, (153, 53617)), np.arange(153) < 80

    def pipeline():
        model = make_pipeline(
            SelectKBest(k=102), StandardScaler(), KNeighborsClassifier(13, metric="correlation")
        )
        for split in leave_out_splits(153, 5, 500, 0):
            labels = np.delete(y, split)
            votes = model.fit(np.delete(X, split, axis=0), labels).predict_proba(
                X[split]
            ) / np.bincount(labels)
            yield (votes[:, 1] - votes[:, 0]) / votes.sum(axis=1)

    peers = {"a scikit-learn pipeline": (lambda: timed(lambda: list(pipeline())), 40)}
    compare(
        "Leave-5-out x 500, 153 x 53,617",
        lambda: leave_k_out(CorrelationKNN(), X, y).split_scores,
        peers,
        close(1e-9),
    )


def concordance():
    from lifelines.utils import concordance_index

    risk = rng.normal(size=100_000).round(6)
    table = pd.DataFrame(
        {
            "time": np.ceil(rng.exponential(2000 * np.exp(-risk))),
            "event": rng.integers(2, size=len(risk)),
            "risk": risk,
        }
    )
    peers = {
        "R survival": (lambda: in_r("concordance", table), 3),
        "lifelines (overall C only)": (
            lambda: timed(lambda: concordance_index(table["time"], -risk, table["event"])),
            2,
        ),
    }
    compare(
        "Per-patient concordance, 100,000 patients",
        lambda: overall_concordance(patient_concordance(table["time"], table["event"], risk)).value,
        peers,
        close(1e-9),
    )


def random_signatures():
    n, lists = 1900, 1000
    X = rng.normal(8, 1, (n, 2000)) + rng.normal(size=(n, 1)) * rng.normal(0, 0.3, 2000)
    design = rng.normal(size=(n, 4))
    failure = np.ceil(
        rng.exponential(4000 * np.exp(-0.3 * design[:, 0] - X[:, :5].mean(axis=1) + 8))
    )
    leaving = rng.integers(500, 4000, n)
    table = pd.DataFrame(design).assign(
        time=np.minimum(failure, leaving), event=(failure <= leaving) + 0
    )
    outcome = Outcome.read(table.rename(columns=str), "event", "time")
    positions = np.array([rng.choice(2000, 20, replace=False) for _ in range(lists)])

    X = np.asfortranarray(X)  # a gene's values lie together, as they do in an audit
    scores = partial(many_means, X, positions, np.ones(20))
    compare(
        f"{lists:,} random signatures, scored and each in an adjusted Cox model, {n:,} patients",
        lambda: Regression(outcome).effects(scores(), design)[0],
        {"R coxph.fit, given the scores": (lambda: in_r("coxph.fit", table, scores()), 5)},
        close(1e-6),
    )


def batch_correction():
    batch = np.sort(rng.integers(6, size=1000))
    X = pd.DataFrame(rng.normal(8, 1, (1000, 12500)) + rng.normal(size=(6, 12500))[batch])
    compare(
        "ComBat, 12,500 x 1,000",
        lambda: combat(X, batch),
        {"R sva": (lambda: in_r("ComBat", pd.DataFrame({"batch": batch}), X), 10)},
        close(1e-6),
    )


def from_cache():
    download._hash.cache_clear()  # as in a new process, the file is hashed again
    return load_cohort("GSE1").expression


def series_matrix():
    probes = [f"{number}_at" for number in range(22283)]
    values = pd.DataFrame(rng.normal(8, 2, (22283, 310)).round(9), probes).add_prefix("GSM")
    rows = [
        ("characteristics_ch1", [f"field {number}: {sample}" for sample in range(310)])
        for number in range(24)
    ]
    # A mouse series, so that no human annotation need be downloaded.
    content = replica.series_matrix(values, rows, "GPL1").replace(b"Homo sapiens", b"Mus musculus")
    with TemporaryDirectory() as folder:
        path = replica.write(Path(folder, "GSE1_series_matrix.txt.gz"), content)
        replica.write_platform(
            Path(folder), "GPL1", pd.DataFrame({"Gene symbol": probes}, probes)
        ).replace(Path(folder, "GPL1.annot.gz"))
        os.environ.update(
            PROGNOSIG_CACHE=f"{folder}/cache", PROGNOSIG_MIRROR=folder, PROGNOSIG_OFFLINE="1"
        )
        compare(
            "Reading a 22,283 x 310 series matrix",
            lambda: read_series_matrix(path).values,
            {"R GEOquery": (lambda: in_r("GEOquery", folder=folder), 4)},
            close(1e-12),
        )
        seconds, _ = timed(from_cache)
        print(f"| The same, from the cache | {seconds:.3g} | none: it is less work | | | |")


def ranking_scores():
    """No Python peer gives these, so the yardstick is one argsort of the matrix."""
    genes = published_sets()[0]["symbol"].to_list()
    genes += [f"G{number}" for number in range(12700 - len(genes))]
    X = pd.DataFrame(rng.normal(rng.normal(8, 2, 12700), 1, (1500, 12700)).round(4), columns=genes)
    yardstick, _ = timed(lambda: np.argsort(X.to_numpy(), axis=1))
    for name in ("e2f4", "estimate"):
        seconds, _ = timed(lambda name=name: score(X, name, er="positive"))
        aim = "6 at most" + " (missed)" * (seconds > 6 * yardstick)
        print(
            f"| {name}, 1,500 x 12,700 | {seconds:.3g} | one argsort | "
            f"{yardstick:.3g} | {seconds / yardstick:.1f} argsorts | {aim} |"
        )


JOBS = [
    base,
    ranking_scores,
    logistic,
    leave_five_out,
    concordance,
    random_signatures,
    batch_correction,
    series_matrix,
]
