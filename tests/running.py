"""Running the installed commands as a user would, and reading what they leave."""

import io
import os
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import nbformat
import pandas as pd

from prognosig.cli.commands import main
from prognosig.compendium.run_folder import RunFolder
from prognosig.plots.numbers import COLUMN_NAMES


def command(name, *arguments, cwd=None, **environment):
    return subprocess.run(
        [Path(sys.executable).with_name(name), *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | {key: str(value) for key, value in environment.items()},
        check=False,
    )


def succeed(*arguments, **options):
    result = command("prognosig", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def printed_by(*arguments, cwd="."):
    """The command in this process, which spares the seconds that a new one takes to import."""
    with chdir(cwd), redirect_stdout(io.StringIO()) as printed, patch.dict(os.environ):
        assert not main(list(map(str, arguments)))
    return printed.getvalue()


def ours(folder):
    return RunFolder(folder).ledger()["ours"]


def figure_numbers(folder, stem):
    short = {long: name for name, long in COLUMN_NAMES.items()}
    return pd.read_csv(folder / "figures" / f"{stem}.csv").rename(columns=short)


def debris(notebook):
    """Warnings, progress bars, errors and stray values among a notebook's outputs."""
    outputs = [
        output for cell in nbformat.read(notebook, 4).cells for output in cell.get("outputs", ())
    ]
    return [output for output in outputs if len(output.get("data", ())) < 2]


def write_notebook(path, last_cell):
    cells = [
        nbformat.v4.new_code_cell(
            'data = "simulated"\nseed = 0\noutput = ""\nfile = ""',
            metadata={"tags": ["parameters"]},
        ),
        nbformat.v4.new_code_cell(
            f'from prognosig import Notebook\nnb = Notebook("{path.stem}", globals())'
        ),
        nbformat.v4.new_code_cell(last_cell),
    ]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}}), path
    )
    return path
