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

from prognosig.compendium import parameters, runner
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import FAILED, INCOMPLETE, InputError, require_known
from prognosig.io.atomic import spare_inputs
from prognosig.io.csv_output import write_csv
from prognosig.io.formats import read_yaml
from prognosig.parallel import in_jobs, scheduler_address

MAX_RUNS = 5000


def sweep(path: Path, quick: bool = False, output: Path | None = None, fresh: bool = False) -> int:
    """Each combination has a folder named by its values, so a rerun or a wider grid resumes."""
    notebook, fixed, points = _read_grid(path)
    root = output.resolve() if output else RunFolder.named(f"sweep-{path.stem}").path
    if "output" in fixed | points[0]:
        raise InputError(f"{path} sets `output`, but each run has its own folder. Use --output.")
    spare_inputs([root / "comparison.csv"], [path, *parameters.named_files([fixed, *points])])
    fixed = (runner.quick_parameters(notebook) if quick else {}) | fixed
    jobs = [(notebook, RunFolder(root / _name_of(point)), fixed | point) for point in points]
    with RunFolder(root).held():
        for _, folder, _ in jobs:
            folder.recover()
        if scheduler_address():
            runs = in_jobs(_run, [(*job, fresh) for job in jobs])
        else:
            runs = runner.run_notebooks(jobs, fresh)

    rows = []
    for (_, folder, _), point, run in zip(jobs, points, runs, strict=True):
        record = {} if run.failure or run.kept_old else folder.record(notebook.stem)
        results = [
            claim | {"result": f"{claim['figure']}: {claim['claim']}", "value": claim["ours"]}
            for claim in record.get("claims", ())
        ] + record.get("results", [])
        if run.failure:
            print(f"\nWith {point}: {run.failure}", file=sys.stderr)
        labels = {
            name: str(value) if isinstance(value, list | dict) else value
            for name, value in point.items()
        }
        rows += [
            result | labels | {"folder": folder.path.name}
            for result in results or [{"result": "failed" if run.failure else "no numbers"}]
        ]
    table = pd.DataFrame(rows, columns=["result", *points[0], "value", "low", "high", "folder"])
    table = table.iloc[pd.factorize(table["result"])[0].argsort(kind="stable")]
    write_csv(table, root / "comparison.csv")
    print(
        table.drop(columns="folder").head(30).to_string(index=False, float_format="{:.3g}".format)
    )
    print(
        f"\n{len(points)} runs, {sum(run.reused for run in runs)} of them up to "
        f"date: {root / 'comparison.csv'}"
    )
    for reason in dict.fromkeys(why for run in runs for why in run.unavailable.values()):
        print(f"Missing: {reason}", file=sys.stderr)
    if any(run.failure for run in runs):
        return FAILED
    return INCOMPLETE if any(run.unavailable for run in runs) else 0


def _name_of(point: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(point, sort_keys=True, default=str).encode()).hexdigest()[:10]


def _run(job: tuple[Path, RunFolder, Mapping[str, Any], bool]) -> runner.Run:
    return runner.run_notebook(*job)


def _read_grid(path: Path) -> tuple[Path, dict[str, Any], list[dict[str, Any]]]:
    """Every point is checked before the first is run."""
    plan = read_yaml(path)
    for key in plan:
        require_known(key, ("notebook", "grid", "parameters"), f"key in {path}")
    grid, fixed = plan.get("grid", {}), plan.get("parameters") or {}
    mappings = isinstance(grid, dict) and isinstance(fixed, dict)
    lists = mappings and grid and all(isinstance(one, list) and one for one in grid.values())
    if "notebook" not in plan or not lists:
        raise InputError(
            f"{path} needs `notebook: 31`, and a `grid:` that gives each parameter a list, such "
            "as `n_genes: [20, 102]`."
        )
    if math.prod(map(len, grid.values())) > MAX_RUNS:
        raise InputError(f"{path} makes more than {MAX_RUNS:,} runs, the limit. Split the grid.")
    notebook = runner.find_notebook(str(plan["notebook"]).zfill(2))
    combinations = (
        dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())
    )
    points = list({repr(point): point for point in combinations}.values())
    defaults = runner.defaults_of(notebook)
    for point in points:
        parameters.check(fixed | point, defaults)
    return notebook, fixed, points
