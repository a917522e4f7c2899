"""Every public name explains its parameters and its result, and its example runs."""

import doctest
import importlib
import inspect
import re
import runpy

import pytest

import prognosig
from prognosig.io.locations import PROJECT

SPACES = [prognosig, *(importlib.import_module(f"prognosig.{name}") for name in prognosig._FOLDERS)]
PUBLIC = {
    name: getattr(space, name)
    for space in SPACES
    for name in space.__all__
    if callable(getattr(space, name))
}


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_whole_docstring_whose_example_runs(
    name, tmp_path, monkeypatch, empty_cache
):
    public, text = PUBLIC[name], inspect.getdoc(PUBLIC[name])
    if not (inspect.isclass(public) and issubclass(public, Exception)):
        signature = inspect.signature(public)
        listed = re.findall(r"^\**(\S.*?) : ", section(text, "Parameters"), re.MULTILINE)
        expected = {one for one in signature.parameters if not one.startswith("_")}
        assert {one for names in listed for one in names.split(", ")} == expected
        if inspect.isfunction(public) and signature.return_annotation is not None:
            assert section(text, "Returns")
    assert inspect.isclass(public) or name in section(text, "Examples")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted
    assert not result.failed


def test_every_public_name_is_in_the_benchmark():
    steps = runpy.run_path(PROJECT / "benchmarks/steps.py")
    timed = {name for job in steps["JOBS"] for name in job.split(", ")}
    assert set(PUBLIC) - timed == set(steps["ONE_SIZE"])
