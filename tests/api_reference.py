"""The API reference, written from the docstrings. Run this file to refresh it."""

import importlib
import inspect
import re

import prognosig
from prognosig.io.locations import PROJECT

PAGE = PROJECT / "docs/reference.md"
OPENING = (
    "# API reference\n\nWritten from the docstrings by `python tests/api_reference.py`. "
    "[The API by example](api.md) is the place to start."
)


def call(name, thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return name
    shown = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return name + re.sub(r"=<[^>]*>", "=...", str(inspect.Signature(shown)))


def as_markdown(docstring):
    summary, *parts = re.split(r"\n\n(\w+)\n-{3,}\n", docstring)
    blocks = [summary]
    for title, text in zip(parts[::2], parts[1::2], strict=True):
        if title == "Examples":
            blocks.append(f"```pycon\n{text}\n```")
        else:
            entries = (
                " ".join(one.replace("\n", "`: ", 1).split()) for one in re.split(r"\n(?=\S)", text)
            )
            blocks.append(f"{title}:\n\n" + "\n".join(f"- `{one}" for one in entries))
    return blocks


def entry(name, thing):
    if not callable(thing):
        return [f"### {name}", "A constant."]
    blocks = [f"### {name}", f"`{call(name, thing)}`", *as_markdown(inspect.getdoc(thing))]
    methods = [
        f"- `.{call(method, own) if callable(own) else method}`: "
        + " ".join(inspect.getdoc(own).split("\n\n")[0].split())
        for method in (vars(thing) if inspect.isclass(thing) else ())
        if not method.startswith(("_", "set_"))
        and (callable(own := getattr(thing, method, None)) or isinstance(own, property))
        and own.__doc__
    ]
    return blocks + ["Methods:", "\n".join(methods)] * bool(methods)


def refreshed():
    folders = [name for name in prognosig.__all__ if inspect.ismodule(getattr(prognosig, name))]
    modules = [prognosig, *(importlib.import_module(f"prognosig.{name}") for name in folders)]
    blocks = [
        OPENING,
        " · ".join(f"[{one.__name__}](#{one.__name__.replace('.', '')})" for one in modules),
    ]
    for module in modules:
        blocks.append(f"## {module.__name__}")
        for name in module.__all__:
            if not inspect.ismodule(thing := getattr(module, name)):
                blocks += entry(name, thing)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(refreshed(), encoding="utf-8")
