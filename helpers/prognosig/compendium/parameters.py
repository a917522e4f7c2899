"""Strict notebook parameters: a wrong name or type stops the run."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from prognosig.errors import InputError, require_known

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
