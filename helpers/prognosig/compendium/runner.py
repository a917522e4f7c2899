"""Running notebooks through papermill, a few at a time, and not again if nothing has changed."""

import hashlib
import json
import logging
import os
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from tqdm import tqdm
from traitlets.config import Config

from prognosig.compendium import parameters
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import InputError, require_known
from prognosig.io.atomic import replacing
from prognosig.io.cache import code_fingerprint
from prognosig.io.download import sha256_of
from prognosig.io.locations import NOTEBOOKS, PUBLISHED
from prognosig.parallel import thread_count

# The ceiling that QUICK=1 puts on each of these parameters, in any notebook that has it.
QUICK = {"n_trees": 60, "repeats": 2, "n_splits": 60}
QUICK |= {"n_resamples": 100, "n_permutations": 100, "n_nulls": 20}
MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Run:
    name: str
    seconds: float = 0.0
    reused: bool = False
    failure: str = ""


def find_notebook(name: str) -> Path:
    """By path, by name, or by number."""
    if Path(name).is_file():
        return Path(name).resolve()
    known = {path.stem: path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    stem = {stem.split("_")[0]: stem for stem in known}.get(name, Path(name).stem)
    require_known(stem, known, "notebook")
    return known[stem]


def defaults_of(notebook: Path) -> dict[str, Any]:
    for cell in nbformat.read(notebook, 4).cells:
        if "parameters" in cell.metadata.get("tags", ()):
            return parameters.assignments(cell.source)
    raise InputError(f"{notebook} has no cell tagged 'parameters'. Tag the one that sets them.")


def quick_parameters(notebook: Path) -> dict[str, Any]:
    defaults = defaults_of(notebook)
    return {name: min(defaults[name], most) for name, most in QUICK.items() if name in defaults}


def run_notebook(
    notebook: Path, folder: RunFolder, given: Mapping[str, Any], fresh: bool = False
) -> Run:
    """Execute one notebook into `folder`. A failure is returned, so that other notebooks go on."""
    name, defaults = notebook.stem, defaults_of(notebook)
    parameters.check(given, defaults)
    settings = {**defaults, **given, "output": ""}
    key, record = _key(notebook, settings), folder.record(name)
    if not fresh and record.get("key") == key and _is_intact(folder, name, record):
        return Run(name, record["seconds"], reused=True)
    folder.forget(name)
    start, failure = time.perf_counter(), ""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with replacing(folder.notebook(name)) as scratch, TemporaryDirectory() as sockets:
        executing = scratch.with_suffix(".ipynb")
        try:
            papermill.execute_notebook(
                notebook,
                executing,
                {**given, "output": str(folder.path)},
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                extra_arguments=["--log-level=CRITICAL"],  # it logs its own shutdown as an error
                config=_private_transport(sockets),
            )
        except papermill.PapermillExecutionError as error:
            # A notebook that stopped for want of a cohort has left a record that says so.
            failure = "" if folder.record(name).get("stopped") else _describe(name, error, folder)
        except RuntimeError as error:  # nbclient's DeadKernelError, and a kernel that never starts
            failure = f"{name} stopped: {error}. Was the machine out of memory?"
        executing.replace(scratch)
    seconds = round(time.perf_counter() - start, 1)
    if failure:
        folder.forget(name)
    elif record := folder.record(name):
        del settings["output"]
        # With a cohort missing the result is not final: the next run may be able to fetch it.
        final = not record["unavailable"]
        folder.write_record(
            name,
            record | {"key": key if final else None, "seconds": seconds, "parameters": settings},
        )
    return Run(name, seconds, failure=failure)


def run_notebooks(
    jobs: Sequence[tuple[Path, RunFolder, Mapping[str, Any]]], fresh: bool = False
) -> list[Run]:
    """Each job is the arguments of `run_notebook`. Progress goes to standard error."""
    pool = ThreadPoolExecutor(min(thread_count(-1), MOST_AT_ONCE))
    try:
        futures = [pool.submit(run_notebook, *job, fresh) for job in jobs]
        for future in tqdm(
            as_completed(futures), "Notebooks", len(jobs), leave=False, disable=None
        ):
            run = future.result()
            state = "up to date" if run.reused else f"{run.seconds:.0f} s"
            tqdm.write(f"  {run.name:<36} {'FAILED' if run.failure else state}", sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _private_transport(sockets: str) -> Config:
    """Socket files in a private folder: no open port, and none for two kernels to race for."""
    private = {"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}}
    return Config(private if os.name == "posix" else {})


def _key(notebook: Path, settings: Mapping[str, Any]) -> str:
    """A hash of the code, cells, claims, parameters, and the files that parameters name."""
    cells = [cell.source for cell in nbformat.read(notebook, 4).cells]
    digest = hashlib.sha256(
        json.dumps([code_fingerprint(), cells, settings], sort_keys=True, default=str).encode()
    )
    for file in [*sorted(PUBLISHED.glob("*.csv")), *_named_files(settings)]:
        digest.update(sha256_of(file).encode())
    return digest.hexdigest()


def _named_files(value: Any) -> list[Path]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [file for item in items for file in _named_files(item)]
    # Unlike Path.is_file, this is simply False for text too long to be a path.
    return [Path(value)] if isinstance(value, str) and os.path.isfile(value) else []  # noqa: PTH113


def _is_intact(folder: RunFolder, name: str, record: Mapping[str, Any]) -> bool:
    """Are its results all there, and the files that it read unchanged?"""
    unpinned = {
        Path(file): sha256 for file, sha256 in record["files"].items() if Path(file).is_absolute()
    }
    unchanged = all(
        file.is_file() and sha256_of(file) == sha256 for file, sha256 in unpinned.items()
    )
    return unchanged and all(path.exists() for path in _outputs(folder, name, record))


def _outputs(folder: RunFolder, name: str, record: Mapping[str, Any]) -> list[Path]:
    files = [f"figures/{one}.{kind}" for one in record["figures"] for kind in ("png", "pdf", "csv")]
    files += [f"tables/{stem}.csv" for stem in record["tables"]]
    return [folder.notebook(name), *(folder.path / file for file in files)]


def _describe(name: str, error: papermill.PapermillExecutionError, folder: RunFolder) -> str:
    first_line = error.source.strip().splitlines()[0]
    return (
        f"{name} failed in cell In [{error.exec_count}], which starts `{first_line}`.\n"
        f"  {error.ename}: {error.evalue}\n  The traceback is in {folder.notebook(name)}"
    )
