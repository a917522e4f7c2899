"""The two ways in which work is spread. Both keep the order of their results."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from prognosig.errors import InputError

Result = TypeVar("Result")


def in_threads(
    task: Callable[[Any], Result], items: Iterable[Any], n_jobs: int | None = -1
) -> list[Result]:
    """For kernels that release the GIL. Unlike joblib, it adds no wait to a millisecond's work."""
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))
    if threads <= 1:
        return [task(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(task, items))


def in_jobs(
    task: Callable[[Any], Result], items: Iterable[Any], n_jobs: int | None = -1
) -> list[Result]:
    """For long tasks: on the Dask cluster at PROGNOSIG_SCHEDULER, or else as joblib is set up."""
    from joblib import Parallel, delayed, parallel_config

    # Items travel inside their tasks. Data that joblib had scattered would die with its worker.
    calls = [delayed(partial(task, item))() for item in items]
    if n_jobs in (1, None) or not scheduler_address():
        # A worker's share of the machine is one thread, and Dask knows its tasks by their thread.
        return Parallel(n_jobs=1 if _on_worker() else n_jobs, prefer="threads")(calls)
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
        ) from error
    with Client(scheduler_address(), timeout=20) as client, parallel_config("dask", client=client):
        return Parallel(n_jobs=-1, batch_size=1, pre_dispatch="all")(calls)


def scheduler_address() -> str:
    """Empty inside a Dask worker, which must not hand its own task back to the cluster."""
    return "" if _on_worker() else os.environ.get("PROGNOSIG_SCHEDULER", "")


def _on_worker() -> bool:
    try:
        return "distributed" in sys.modules and bool(sys.modules["distributed"].get_worker())
    except ValueError:
        return False


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one thread, -1 is every core, -2 all but one."""
    from joblib import cpu_count

    n_jobs = n_jobs or 1
    return max(cpu_count() + 1 + n_jobs, 1) if n_jobs < 0 else n_jobs
