"""A disk cache for heavy steps, keyed on their arguments and on the code that they can reach."""

import hashlib
import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import ParamSpec, TypeVar

from prognosig.sources.locations import PACKAGE, REGISTRY, cache_folder

# A folder imports only from those before it, so later folders cannot change its results.
LAYERS = (
    "sources",
    "expression",
    "signatures",
    "evaluation",
    "models",
    "cohorts",
    "plots",
    "compendium",
)
NUMERICAL_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "scikit-learn", "lifelines", "rdata")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@cache
def code_fingerprint(layer: str = LAYERS[-1]) -> str:
    """A hash of the registry, the libraries' versions, and the code up to `layer`."""
    digest = hashlib.sha256(REGISTRY.read_bytes())
    digest.update(" ".join(map(version, NUMERICAL_LIBRARIES)).encode())
    files = sorted(PACKAGE.glob("[!_]*.py"))
    for folder in LAYERS[: LAYERS.index(layer) + 1]:
        files += sorted((PACKAGE / folder).rglob("*.py")) + sorted(
            (PACKAGE / folder).rglob("*.csv")
        )
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def cached(step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep the results of a package function on disk. Only results that we computed are stored."""
    layer = step.__module__.split(".")[1]

    @wraps(step)
    def from_cache(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        from joblib import Memory

        # joblib's advice on large arguments comes and goes with the machine's load.
        warnings.filterwarnings("ignore", "Persisting input arguments")
        memory = Memory(cache_folder() / "steps" / code_fingerprint(layer), verbose=0)
        return memory.cache(step)(*args, **kwargs)

    return from_cache
