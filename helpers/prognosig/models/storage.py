"""Saved models: a zip of JSON and NumPy arrays. Nothing in one is ever run. See docs/own-cohort.md.

Files that users saved must open in every later release. So the names in `KINDS`, and the fitted
attributes of those classes, are a format: changing them needs a new `FORMAT` and a migration.
"""

import json
import zipfile
import zlib
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from prognosig.errors import InputError
from prognosig.evaluation.estimate import Estimate
from prognosig.models.applicability import ResponseApplicability, SurvivalApplicability
from prognosig.models.forest import BalancedForest, Grove
from prognosig.models.imputation import CovariateFiller
from prognosig.models.neighbours import CorrelationKNN
from prognosig.models.portable import Filled, Linear, MeanOfTrees, portable
from prognosig.models.response_signature import ResponseSignature
from prognosig.models.trees import Nodes, require_sound
from prognosig.signatures.base import BaseReference
from prognosig.signatures.e2f4 import E2F4Reference
from prognosig.signatures.frozen import FrozenScores
from prognosig.sources.atomic import replacing

FORMAT = 1
MAX_BYTES = 2**31
MODELS: dict[str, type] = {
    "balanced_forest": BalancedForest,
    "correlation_knn": CorrelationKNN,
    "frozen_scores": FrozenScores,
    "response_applicability": ResponseApplicability,
    "response_signature": ResponseSignature,
    "survival_applicability": SurvivalApplicability,
}
KINDS: dict[str, type] = MODELS | {
    "base_reference": BaseReference,
    "covariate_filler": CovariateFiller,
    "e2f4_reference": E2F4Reference,
    "estimate": Estimate,
    "filled": Filled,
    "grove": Grove,
    "linear": Linear,
    "mean_of_trees": MeanOfTrees,
    "nodes": Nodes,
}
NAMES = {kind: name for name, kind in KINDS.items()}
# The training patients' own data, and unfitted templates: prediction needs neither.
NOT_SAVED = {
    "outcome_task_",
    "predictability_task_",
    "training_results_",
    "predictable_",
    "pairs_",
    "oob_decision_function_",
    "_kept",
}
TEMPLATES = {"outcome_model", "predictability_model"}


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model, or `FrozenScores`, to a file that `load_model` opens."""
    if type(model) not in MODELS.values():
        raise InputError(
            f"A {type(model).__name__} cannot be saved. These can: "
            f"{', '.join(kind.__name__ for kind in MODELS.values())}."
        )
    if not any(name.endswith("_") for name in vars(model)):
        raise InputError("This model has not been fitted. Call fit before saving it.")
    arrays: list[np.ndarray] = []
    document = {
        "format": FORMAT,
        "written_by": f"prognosig {version('prognosig')}",
        "model": _encode(model, arrays),
    }
    with (
        replacing(Path(path)) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("model.json", json.dumps(document))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load_model(path: str | PathLike[str]) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES // 2**30} GB")
            document = json.loads(archive.read("model.json"))
            if document["format"] != FORMAT:
                raise NotImplementedError(document["format"])
            model = _decode(document["model"], archive)
            if type(model) not in MODELS.values():
                raise ValueError("it holds no model")
            return model
    except NotImplementedError as error:
        raise InputError(
            f"{path} is in model format {error}, and this prognosig reads format {FORMAT}. "
            "Upgrade prognosig."
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        EOFError,
        MemoryError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{path} is not a whole prognosig model ({error}). Save it again with save_model; "
            "pickles are never opened."
        ) from error


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Plain values stay as they are. Anything else becomes {its kind: its parts}."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    if isinstance(value, Pipeline):
        value = portable(value)
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) in NAMES:
        state = value._asdict() if hasattr(value, "_asdict") else vars(value)
        parts = {
            name: None if name in TEMPLATES else _encode(part, arrays)
            for name, part in state.items()
            if name not in NOT_SAVED
        }
        return {NAMES[type(value)]: parts}
    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": each(value)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case pd.Index():
            return {"index": each([value.to_numpy()])}
        case pd.Series():
            return {"series": each([value.to_numpy(), value.index])}
        case pd.DataFrame() if (value.dtypes == np.float64).all():
            return {"matrix": each([value.to_numpy(), value.index, value.columns])}
        case pd.DataFrame():
            return {
                "table": each(
                    [{name: column.to_numpy() for name, column in value.items()}, value.index]
                )
            }
        case pd.CategoricalDtype():
            return {"levels": each([value.categories, value.ordered])}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case list() | tuple() | set():
            return {"tuple" if isinstance(value, tuple) else "list": each(value)}
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved.")


BUILDERS: dict[str, Any] = {
    "objects": lambda parts: np.array(parts, dtype=object),
    "index": lambda parts: pd.Index(*parts),
    "series": lambda parts: pd.Series(*parts),
    "matrix": lambda parts: pd.DataFrame(*parts),
    "table": lambda parts: pd.DataFrame(*parts),
    "levels": lambda parts: pd.CategoricalDtype(*parts),
    "dict": dict,
    "tuple": tuple,
    "list": list,
}


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_decode(item, archive) for item in node]
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "array":
        with archive.open(f"{content}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if kind in BUILDERS:
        return BUILDERS[kind](_decode(content, archive))
    state = {name: _decode(part, archive) for name, part in content.items() if name != "_kept"}
    if issubclass(KINDS[kind], tuple):
        return KINDS[kind](**state)
    value: Any = object.__new__(KINDS[kind])
    vars(value).update(state)
    _check(value)
    return value


def _check(value: Any) -> None:
    """The compiled kernels trust their indices, so a damaged file must not reach them."""
    if isinstance(value, BalancedForest):
        for grove in value.groves_:
            require_sound(grove.nodes, grove.roots, value.n_features_in_)
    if isinstance(value, BaseReference) and not (
        value.quantiles.shape == (len(value.genes),)
        and value.medians.shape == (len(value.weights),)
    ):
        raise ValueError("its reference does not fit its genes")
