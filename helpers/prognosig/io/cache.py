"""A disk cache for heavy steps, keyed on their arguments and on the code that they can reach."""

import hashlib
import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import ParamSpec, TypeVar

from prognosig.io.locations import PACKAGE, REGISTRY, cache_folder

# A folder imports only from those before it, so later folders cannot change its results.
LAYERS = (
    *("io", "expression", "cohorts", "signatures", "stats", "models"),
    *("catalogue", "analyses", "plots", "compendium", "cli"),
)
NUMERICAL_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn", "lifelines", "rdata")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@cache
def code_fingerprint(layer: str = LAYERS[-1]) -> str:
    """A hash of the registry, the libraries' versions, and the code up to `layer`."""
    digest = hashlib.sha256(REGISTRY.read_bytes())
    digest.update(" ".join(map(version, NUMERICAL_LIBRARIES)).encode())
    files = sorted([*PACKAGE.glob("[!_]*.py"), *PACKAGE.glob("tables/*.csv")])
    for folder in LAYERS[: LAYERS.index(layer) + 1]:
        files += sorted((PACKAGE / folder).glob("*.py"))
    for file in files:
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
        memory = Memory(cache_folder() / "steps" / code_fingerprint(layer), verbose=0)
        return memory.cache(step)(*args, **kwargs)

    return from_cache
