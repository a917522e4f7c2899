"""The two ways in which work is spread. Both keep the order of their results."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed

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
    """For long tasks: local threads, or whatever backend `joblib.parallel_config` has chosen."""
    return Parallel(n_jobs=n_jobs, prefer="threads")(delayed(task)(item) for item in items)


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one thread, -1 is every core, -2 all but one."""
    n_jobs = n_jobs or 1
    return max(cpu_count() + 1 + n_jobs, 1) if n_jobs < 0 else n_jobs
