"""`prognosig sweep`: one notebook over a grid of parameters, ending in one comparison table."""

import hashlib
import itertools
import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.compendium import parameters
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.runner import (
    Outcome,
    defaults_of,
    find_notebook,
    quick_parameters,
    run_notebook,
    run_notebooks,
)
from prognosig.compendium.tables import write_csv
from prognosig.errors import FAILED, InputError, require_known
from prognosig.parallel import in_jobs, scheduler_address
from prognosig.sources.formats import read_yaml

MAX_RUNS = 5000


def sweep(path: Path, quick: bool = False, output: Path | None = None, fresh: bool = False) -> int:
    """Each combination has a folder named by its values, so a rerun or a wider grid resumes."""
    notebook, fixed, points = _read_grid(path)
    root = output.resolve() if output else RunFolder.named(f"sweep-{path.stem}").path
    fixed = (quick_parameters(notebook) if quick else {}) | fixed
    names = [
        hashlib.sha256(json.dumps(point, sort_keys=True, default=str).encode()).hexdigest()[:10]
        for point in points
    ]
    jobs = [
        (notebook, RunFolder(root / name), fixed | point)
        for name, point in zip(names, points, strict=True)
    ]
    outcomes = (
        in_jobs(_run, [(*job, fresh) for job in jobs])
        if scheduler_address()
        else run_notebooks(jobs, fresh)
    )

    rows = []
    for (_, folder, _), point, outcome in zip(jobs, points, outcomes, strict=True):
        record = folder.record(notebook.stem)
        results = [
            {
                "result": f"{claim['figure']}: {claim['claim']}",
                "value": claim["ours"],
                "low": claim["low"],
                "high": claim["high"],
            }
            for claim in record.get("claims", ())
        ] + record.get("results", [])
        if outcome.failure:
            print(f"\nWith {point}: {outcome.failure}", file=sys.stderr)
        labels = {
            name: str(value) if isinstance(value, list | dict) else value
            for name, value in point.items()
        }
        rows += [
            labels | result | {"folder": folder.path.name}
            for result in results or [{"result": "failed" if outcome.failure else "no numbers"}]
        ]
    table = pd.DataFrame(rows, columns=["result", *points[0], "value", "low", "high", "folder"])
    table = table.iloc[pd.factorize(table["result"])[0].argsort(kind="stable")]
    write_csv(table, root / "comparison.csv")
    print(
        table.drop(columns="folder").head(30).to_string(index=False, float_format="{:.3g}".format)
    )
    print(
        f"\n{len(points)} runs, {sum(outcome.reused for outcome in outcomes)} of them up to "
        f"date: {root / 'comparison.csv'}"
    )
    return FAILED if any(outcome.failure for outcome in outcomes) else 0


def _run(job: tuple[Path, RunFolder, Mapping[str, Any], bool]) -> Outcome:
    return run_notebook(*job)


def _read_grid(path: Path) -> tuple[Path, dict[str, Any], list[dict[str, Any]]]:
    """Every point is checked before the first is run."""
    plan = read_yaml(path)
    for key in plan:
        require_known(key, ("notebook", "grid", "parameters"), f"key in {path}")
    grid, fixed = plan.get("grid"), plan.get("parameters") or {}
    lists = (
        isinstance(grid, dict)
        and grid
        and all(isinstance(values, list) and values for values in grid.values())
    )
    if (
        "notebook" not in plan
        or not isinstance(grid, dict)
        or not lists
        or not isinstance(fixed, dict)
    ):
        raise InputError(
            f"{path} needs `notebook: 31`, and a `grid:` that gives each parameter a list, such "
            "as `n_genes: [20, 102]`."
        )
    if math.prod(map(len, grid.values())) > MAX_RUNS:
        raise InputError(f"{path} makes more than {MAX_RUNS:,} runs, the limit. Split the grid.")
    notebook = find_notebook(str(plan["notebook"]).zfill(2))
    combinations = (
        dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())
    )
    points = list({repr(point): point for point in combinations}.values())
    defaults = defaults_of(notebook)
    for point in points:
        parameters.check(fixed | point, defaults)
    return notebook, fixed, points
