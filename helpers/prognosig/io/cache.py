"""A disk cache for heavy steps, keyed on their arguments and on the code that they can reach."""

import hashlib
import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import ParamSpec, TypeVar
from uuid import uuid4

from prognosig.imported import AT_IMPORT, file_states
from prognosig.io.atomic import can_write
from prognosig.io.locations import cache_folder

# A folder imports only from those before it, so later folders cannot change its results.
LAYERS = (
    *("io", "expression", "cohorts", "signatures", "stats", "models"),
    *("catalogue", "analyses", "plots", "compendium", "cli"),
)
NUMERICAL_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn", "lifelines", "rdata")

THIS_PROCESS = uuid4().hex

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def code_fingerprint(layer: str = LAYERS[-1]) -> str:
    """A hash of the registry, the libraries' versions, and the imported code up to `layer`.

    After an edit we cannot know what was imported, and so give a name that no other process has.
    """
    digest, now = _digest(layer), file_states()
    if now == AT_IMPORT:
        return digest
    return "edited-" + hashlib.sha256(f"{THIS_PROCESS}{now}".encode()).hexdigest()[:16]


@cache
def _digest(layer: str) -> str:
    digest = hashlib.sha256(" ".join(map(version, NUMERICAL_LIBRARIES)).encode())
    for file in file_states():
        if file.parent.name not in LAYERS[LAYERS.index(layer) + 1 :]:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def cached(step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep the results of a package function on disk.

    They are keyed on the arguments, and on the code that the function can reach.

    Parameters
    ----------
    step : callable
        A function of this package.

    Returns
    -------
    callable
        The same function, reading from the cache where it can.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.cohorts import pool
    >>> from prognosig.io import cached
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> len(cached(pool)([cohort]))
    100
    """
    layer = step.__module__.split(".")[1]

    @wraps(step)
    def from_cache(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        from joblib import Memory

        # joblib's advice on large arguments comes and goes with the machine's load.
        warnings.filterwarnings("ignore", "Persisting input arguments")
        code = code_fingerprint(layer)
        if not can_write(folder := cache_folder() / "steps" / code):
            return step(*args, **kwargs)
        stored = Memory(folder, verbose=0).cache(step)
        result = stored(*args, **kwargs)
        if code_fingerprint(layer) != code:  # the step may have imported an edited module
            stored.clear(warn=False)
        return result

    return from_cache
