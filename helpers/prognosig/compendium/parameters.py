"""Strict notebook parameters: a wrong name or type stops the run."""

import ast
import os
import reprlib
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from prognosig.errors import InputError, require_known
from prognosig.io.formats import read_yaml
from prognosig.io.locations import PUBLISHED

INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds
KINDS: dict = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}
KINDS |= {list: "a list", dict: "a mapping"}


def assignments(source: str) -> dict[str, Any]:
    """The `name = literal` lines of a parameters cell."""
    return {
        ast.unparse(line.targets[0]): ast.literal_eval(line.value)
        for line in ast.parse(source).body
        if isinstance(line, ast.Assign)
    }


def check(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    for name, value in given.items():
        require_known(name, defaults, "parameter")
        expected = type(defaults[name])
        fits = type(value) is expected or (expected, type(value)) == (float, int)
        if defaults[name] is not None and not fits:
            raise InputError(
                f"Parameter {name} must be {KINDS[expected]}, like its default "
                f"{defaults[name]!r}, but is {value!r}. With plain papermill, write True or "
                "False with capitals, pass text with -r, and lists with -y."
            )


def check_injected(history: Sequence[str]) -> None:
    """Under any papermill, the injected cell runs straight after the cell with the defaults.

    IPython's history is the only record of the two. By now the injected values have overwritten
    the defaults, a misspelt name looks like any variable, and a kernel is not told its notebook.
    """
    for position, source in enumerate(history):
        if source.startswith(INJECTED) and position:
            check(assignments(source), assignments(history[position - 1]))


def from_text(given: Mapping[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Command-line values, read as their defaults' types: text stays text, the rest is YAML."""
    values = {}
    for name, text in given.items():
        require_known(name, defaults, "parameter")
        try:
            values[name] = text if isinstance(defaults[name], str) else yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise InputError(
                f"Parameter {name}: cannot read {text!r}. Write a list as [a, b]."
            ) from error
    check(values, defaults)
    return values


def require_used(given: Mapping[str, Any]) -> None:
    """A setting for a file or a column that was not named would silently do nothing."""
    file = "table" if "table" in given else "expression"
    needs = {name: f"validation_{file}" for name in given if name.startswith("validation_")}
    needs |= {name: "reference" for name in given if name.startswith("reference_")}
    needs |= dict.fromkeys(("clinical", "reading", "sheet", "sample_column"), file)
    if given.get(file) or "signature" in given:
        needs |= dict.fromkeys(("time_unit", "dates", "horizon", "min_follow_up"), "time")
        needs |= dict.fromkeys(("positive", "time", *["covariates"] * (file in given)), "outcome")
    elif file == "table":  # its example has an outcome of its own
        needs |= dict.fromkeys(("outcome", "positive", "time", "time_unit", "dates"), file)
    needs.pop("validation_share", None)
    for name, needed in needs.items():
        if given.get(name) and needed in given and not given[needed]:
            raise InputError(f"Parameter {name} does nothing without {needed}. Give that too.")


def current(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """A running notebook's parameters: all that is set beside `seed` and `output`."""
    names: list[str] = []
    for source in namespace.get("In", ()):
        with suppress(SyntaxError):
            lines = (line for line in ast.parse(source).body if isinstance(line, ast.Assign))
            found = [ast.unparse(line.targets[0]) for line in lines]
            names = (
                found
                if {"seed", "output"} <= set(found) and not source.startswith(INJECTED)
                else names
            )
    return {
        name: deepcopy(namespace[name])
        for name in names or ["data", "seed"]
        if name in namespace and name != "output"
    }


@cache
def protocol(notebook: str) -> dict[str, Any]:
    """The settings under which a notebook's results can be set against the paper's."""
    table = tomllib.loads((PUBLISHED / "protocol.toml").read_text(encoding="utf-8"))
    number = notebook.split("_")[0]
    sections = (settings for numbers, settings in table.items() if number in numbers.split("-"))
    return {name: value for settings in sections for name, value in settings.items()}


def departures(notebook: str, namespace: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: f"{name} = {reprlib.repr(namespace[name])}"
        for name, value in protocol(notebook).items()
        if name in namespace and not np.array_equal(namespace[name], value)
    }


def named_files(value: Any) -> list[Path]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [file for item in items for file in named_files(item)]
    # Unlike Path.is_file, this is simply False for text too long to be a path.
    if not isinstance(value, str) or not os.path.isfile(value):  # noqa: PTH113
        return []
    file, described = Path(value), []
    if file.suffix.lower() in (".yml", ".yaml"):  # a cohort's description names more files
        texts = [one for one in read_yaml(file).values() if isinstance(one, str)]
        described = [file.parent / one for one in texts if os.path.isfile(file.parent / one)]  # noqa: PTH113
    return [file, *described]
