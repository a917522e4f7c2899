"""Every job of steps.py, at a usual size and at ten times that.

Give words to run only the jobs that hold them. `pairs` runs the two that compare all patients, at
their largest. Memory is the peak of what Python and NumPy allocate, beyond the input.
"""

import contextlib
import io
import sys
import time
import tracemalloc
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from steps import JOBS, inputs

import prognosig as p

USUAL = 300


def cost(job, *arguments):
    """The first run warms caches. Tracing slows Python, so memory has a run of its own."""
    job(*arguments)
    tracemalloc.start()
    job(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.perf_counter()
    job(*arguments)
    return f"{time.perf_counter() - start:.2g} | {peak / 1e6:.0f}"


def pairs():
    X = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (50000, 2000))).add_prefix("G")
    known, y = X.iloc[:10000], X["G0"].iloc[:10000] > 8
    print(
        "| CorrelationKNN, 10,000 x 2,000 | "
        f"{cost(lambda: p.CorrelationKNN().fit(known, y).predict(known))} |"
    )
    print(f"| find_duplicates, 50,000 x 2,000 | {cost(p.find_duplicates, X)} |")


def two_sizes(words):
    print(
        f"| Job | {USUAL} patients: s | MB | {10 * USUAL:,} patients: s | MB |\n" + "|---" * 5 + "|"
    )
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        sizes = inputs(USUAL, Path(small)), inputs(10 * USUAL, Path(large))
        for name, job in JOBS.items():
            if not words or any(word in name for word in words):
                with contextlib.redirect_stdout(io.StringIO()):
                    costs = [cost(job, one) for one in sizes]
                print(f"| {name} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", p.ElsewhereWarning)
    pairs() if sys.argv[1:] == ["pairs"] else two_sizes(sys.argv[1:])
