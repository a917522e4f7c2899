"""Saved models: a zip of JSON and NumPy arrays. Nothing in one is ever run."""

import json
import lzma
import zipfile
import zlib
from copy import copy
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.io.atomic import replacing
from prognosig.models.file_format import FORMAT, KINDS, from_format_1
from prognosig.models.forest import BalancedForest
from prognosig.models.frozen import FrozenScores
from prognosig.models.portable import portable
from prognosig.models.trees import require_sound
from prognosig.signatures.base import BaseReference

MAX_BYTES = 2**31
NAMES = {kind.type: name for name, kind in KINDS.items()}
MODELS = [kind for kind in NAMES if issubclass(kind, BaseEstimator)]
TEMPLATES = ("outcome_model", "predictability_model")  # unfitted, so prediction needs neither
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, lzma.LZMAError),
)


def save_model(
    model: Any,
    path: str | PathLike[str],
    *,
    trained_on: Cohort | None = None,
    keep_ids: bool = False,
) -> None:
    """Write a fitted model to a file that `load_model` opens, in this release and every later one.

    Parameters
    ----------
    model : estimator
        One of ours, or a Pipeline of them.
    path : path
        It is replaced only once the whole file is written.
    trained_on : Cohort, optional
        From `read_cohort`. The file then says how that was read, and `apply` reads new files alike.
    keep_ids : bool, default False
        Keep the training patients' IDs, which `CorrelationKNN.explain` shows. By default they are
        numbered from 0.

    Examples
    --------
    >>> from prognosig import FrozenScores, load_cohort, save_model
    >>> x = load_cohort("hess", "simulated").expression
    >>> save_model(FrozenScores(["ggi"]).fit(x), "scores.prognosig")
    """
    if foreign := _foreign(model):
        raise InputError(
            f"A {foreign[0]} cannot be saved. These can, alone or in a Pipeline: "
            f"{', '.join(kind.__name__ for kind in MODELS)}."
        )
    target = Path(path)
    if target.is_file() and target.stat().st_size and not looks_like_model(target):
        raise InputError(
            f"{path} is not a model, and would be overwritten. Save under another name."
        )
    arrays: list[np.ndarray] = []
    document = {
        "format": FORMAT,
        "written_by": f"prognosig {version('prognosig')}",
        "model": _encode(model if keep_ids else _without_ids(model), arrays),
        "reading": _encode(
            dict(trained_on.preparation) if trained_on else reading_of(model), arrays
        ),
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
    """Open a saved model. Nothing in the file is ever run, and earlier formats are migrated.

    Parameters
    ----------
    path : path
        From `save_model`.

    Returns
    -------
    estimator
        Fitted, and ready to predict.

    Examples
    --------
    >>> from prognosig import FrozenScores, load_cohort, load_model, save_model
    >>> x = load_cohort("hess", "simulated").expression
    >>> save_model(FrozenScores(["ggi"]).fit(x), "scores.prognosig")
    >>> load_model("scores.prognosig")
    FrozenScores(signatures=['ggi'])
    """
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES // 2**30} GB")
                if broken := archive.testzip():
                    raise ValueError(f"{broken} fails its checksum")
                document = json.loads(archive.read("model.json"))
                if not _is_from_later_release(document):
                    return _model_in(document, archive)
        except DAMAGE as error:
            detail = f" ({error})" * (type(error) is ValueError)  # our own words
            raise InputError(
                f"{path} is damaged: it is not a whole prognosig model{detail}. Copy it again, or "
                "save it again with save_model; pickles are never opened."
            ) from error
    raise InputError(
        f"{path} is in model format {document['format']}, and this prognosig reads up to format "
        f"{FORMAT}. Upgrade prognosig."
    )


def _is_from_later_release(document: dict[str, Any]) -> bool:
    if type(document["format"]) is not int or document["format"] < 1:
        raise ValueError("its format is no version number")
    return document["format"] > FORMAT


def _model_in(document: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    node = document["model"]
    model = _decode(from_format_1(node) if document["format"] == 1 else node, archive)
    if _foreign(model):
        raise ValueError("it holds no model")
    model.reading_ = dict(_decode(document.get("reading"), archive) or {})
    return model


def looks_like_model(path: Path) -> bool:
    if path.suffix == ".prognosig" or not path.is_file():
        return path.suffix == ".prognosig"
    with path.open("rb") as file:
        return b"model.json" in file.read(64)  # a zip opens with its first member's name


def reading_of(model: Any) -> dict[str, Any]:
    """How a loaded model's training file was read."""
    return getattr(model, "reading_", {})


def _without_ids(model: Any) -> Any:
    model = copy(model)
    if isinstance(model, Pipeline):
        model.steps = [(name, _without_ids(step)) for name, step in model.steps]
    if hasattr(model, "patients_"):
        model.patients_ = pd.RangeIndex(len(model.patients_))
    if isinstance(model, FrozenScores) and hasattr(model, "states_"):
        for name, options in dict(model.options or {}).items():
            if options.get("grade") is not None:  # GGI looks its grades up by ID
                state = model.states_[name]
                grade = options["grade"].reindex(state["reference"].index).reset_index(drop=True)
                state = {**state, "reference": state["reference"].reset_index(drop=True)}
                model.options = {**(model.options or {}), name: {**options, "grade": grade}}
                model.states_ = {**model.states_, name: state}
    return model


def _foreign(model: Any) -> list[str]:
    """The classes in a model, or a pipeline, that are not ours."""
    if isinstance(model, Pipeline):
        steps = (step for _, step in model.steps if step not in (None, "passthrough"))
        return [name for step in steps for name in _foreign(step)]
    return [] if type(model) in MODELS else [type(model).__name__]


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Plain values stay as they are. Anything else becomes {its kind: its parts}."""

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    if isinstance(value, Pipeline) and _foreign(value):
        value = portable(value)  # scikit-learn's part of an applicability model
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) in NAMES:
        parts = {}
        for field, attribute, optional in KINDS[NAMES[type(value)]].fields:
            if hasattr(value, attribute):
                parts[field] = _encode(getattr(value, attribute), arrays)
            elif not optional:
                raise InputError("This model has not been fitted. Call fit before saving it.")
        if isinstance(value, BaseEstimator):
            parts["arguments"] = {
                name: None if name in TEMPLATES else _encode(argument, arrays)
                for name, argument in value.get_params(deep=False).items()
            }
        return {NAMES[type(value)]: parts}
    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": each(value)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case Pipeline():
            return {"pipeline": each(value.steps)}
        case pd.Index():
            return {"index": each([value.to_numpy()])}
        case pd.Series():
            return {"series": each([value.to_numpy(), value.index])}
        case pd.DataFrame() if (value.dtypes == np.float64).all():
            return {"matrix": each([value.to_numpy(), value.index, value.columns])}
        case pd.DataFrame():
            columns = {name: column.to_numpy() for name, column in value.items()}
            return {"table": each([columns, value.index])}
        case pd.CategoricalDtype():
            return {"levels": each([value.categories, value.ordered])}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case list() | tuple() | set() | range():
            return {"tuple" if isinstance(value, tuple) else "list": each(value)}
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved.")


BUILDERS: dict[str, Any] = {
    "objects": lambda parts: np.array(parts, dtype=object),
    "index": lambda parts: pd.Index(*parts),
    "series": lambda parts: pd.Series(*parts),
    "matrix": lambda parts: pd.DataFrame(*parts),
    "table": lambda parts: pd.DataFrame(*parts),
    "levels": lambda parts: pd.CategoricalDtype(*parts),
    "pipeline": Pipeline,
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
    made = KINDS[kind].type
    state = {
        attribute: _decode(content[field], archive)
        for field, attribute, optional in KINDS[kind].fields
        if field in content or not optional
    }
    if issubclass(made, BaseEstimator):
        value = made(**{name: _decode(one, archive) for name, one in content["arguments"].items()})
        vars(value).update(state)
    else:
        value = made(**state)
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
