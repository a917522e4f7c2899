"""Running notebooks through papermill, a few at a time, and not again if nothing has changed."""

import hashlib
import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import nbformat
import papermill
from tqdm import tqdm
from traitlets.config import Config

from prognosig.compendium import parameters
from prognosig.compendium.contents import title_of
from prognosig.compendium.report import write_page
from prognosig.compendium.results import blank_record, intact_outputs, replace_results
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import InputError, require_known
from prognosig.io.atomic import spare_inputs, write_file
from prognosig.io.cache import code_fingerprint
from prognosig.io.download import sha256_of
from prognosig.io.locations import NOTEBOOKS, PUBLISHED
from prognosig.parallel import thread_count

# The ceiling that QUICK=1 puts on each of these parameters, in any notebook that has it.
QUICK = {"n_trees": 60, "repeats": 2, "n_splits": 60}
QUICK |= {"n_resamples": 100, "n_permutations": 100, "n_nulls": 20}
MOST_AT_ONCE = 4
BLAS_THREADS = "OMP_NUM_THREADS"


@dataclass(frozen=True)
class Run:
    name: str
    seconds: float = 0.0
    reused: bool = False
    failure: str = ""
    unavailable: Mapping[str, str] = field(default_factory=dict)  # by role, why a cohort was
    lacked: Sequence[str] = ()  # files that it would have used
    kept_old: bool = False  # do an earlier run's results stand in its place?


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
    """Execute one notebook for `folder`. A failure is returned, so that other notebooks go on."""
    name, defaults = notebook.stem, defaults_of(notebook)
    parameters.check(given, defaults)
    settings = {key: value for key, value in (defaults | dict(given)).items() if key != "output"}
    key, old = _key(notebook, settings), folder.record(name)
    if not fresh and old.get("key") == key and _is_intact(folder, name, old):
        return Run(name, old["seconds"], reused=True)
    spare_inputs([folder.notebook(name), folder.failed_notebook(name)], [notebook])
    start = time.perf_counter()
    with folder.staging() as stage:
        failure = _execute(notebook, stage, given)
        seconds, record = round(time.perf_counter() - start, 1), _take_record(stage)
        run = Run(name, seconds, False, "", record["unavailable"], record["lacked"])
        if record["stopped"] and old and not old["stopped"]:
            return replace(run, kept_old=True)
        if failure and not record["stopped"]:
            write_file(folder.failed_notebook(name), stage.notebook(name).read_bytes())
            failure += f"\n  The traceback is in {folder.failed_notebook(name)}"
            return replace(run, failure=failure, kept_old=bool(old))
        # The next run may be able to fetch what this one lacked.
        final = not (run.unavailable or run.lacked) and record["code"] == code_fingerprint()
        record |= {"key": key if final else None, "seconds": seconds, "parameters": settings}
        record["title"] = title_of(notebook)
        write_page(stage, name, record)
        try:
            replace_results(folder, stage, name, record, parameters.named_files(settings))
        except InputError as error:
            return replace(run, failure=f"{name}: {error}", kept_old=bool(old))
    return run


def _execute(notebook: Path, stage: RunFolder, given: Mapping[str, Any]) -> str:
    """Return why it failed, if it did."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    executed = stage.notebook(notebook.stem)
    write_file(executed, notebook.read_bytes())
    try:
        with TemporaryDirectory() as sockets:
            papermill.execute_notebook(
                notebook,
                executed,
                {**given, "output": str(stage.path)},
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                extra_arguments=["--log-level=CRITICAL"],  # it logs its own shutdown as an error
                config=_private_transport(sockets),
            )
    except papermill.PapermillExecutionError as error:
        return (
            f"{notebook.stem} failed in cell In [{error.exec_count}], which starts "
            f"`{error.source.strip().splitlines()[0]}`.\n  {error.ename}: {error.evalue}"
        )
    except RuntimeError as error:  # nbclient's DeadKernelError, and a kernel that never starts
        return f"{notebook.stem} stopped: {error}. Was the machine out of memory?"
    finally:
        # Whoever runs the executed copy again must not write into a stage that is gone.
        staged, real = (json.dumps(repr(str(one.path))[1:-1])[1:-1] for one in (stage, stage.home))
        write_file(executed, executed.read_text(encoding="utf-8").replace(staged, real))
    return ""


def _take_record(stage: RunFolder) -> dict[str, Any]:
    """A copy of a notebook may go by its original's name, and one of a user's may leave none."""
    record = next(iter(stage.records().values()), {})
    shutil.rmtree(stage.path / "records", ignore_errors=True)
    return blank_record() | record


def run_notebooks(
    jobs: Sequence[tuple[Path, RunFolder, Mapping[str, Any]]], fresh: bool = False
) -> list[Run]:
    """Each job is the arguments of `run_notebook`. The caller holds their folders."""
    at_once = max(min(thread_count(-1), MOST_AT_ONCE, len(jobs)), 1)
    # BLAS threads spin while they wait, so kernels that each took every core would crawl.
    threads = os.environ.get(BLAS_THREADS) or str(thread_count(-1) // at_once)
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, {BLAS_THREADS: threads}))
        pool = ThreadPoolExecutor(at_once)
        stack.callback(pool.shutdown, cancel_futures=True)
        futures = [pool.submit(run_notebook, *job, fresh) for job in jobs]
        for future in tqdm(
            as_completed(futures), "Notebooks", len(jobs), leave=False, disable=None
        ):
            run = future.result()
            state = "up to date" if run.reused else f"{run.seconds:.0f} s"
            state += ", incomplete" * bool(run.unavailable or run.lacked)
            tqdm.write(f"  {run.name:<36} {'FAILED' if run.failure else state}", sys.stderr)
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
    for file in [*sorted(PUBLISHED.glob("*.*")), *parameters.named_files(settings)]:
        digest.update(sha256_of(file).encode())
    return digest.hexdigest()


def _is_intact(folder: RunFolder, name: str, record: Mapping[str, Any]) -> bool:
    """Are its results all there, and the files that it read unchanged?"""
    unpinned = {
        Path(file): sha256 for file, sha256 in record["files"].items() if Path(file).is_absolute()
    }
    unchanged = all(
        file.is_file() and sha256_of(file) == sha256 for file, sha256 in unpinned.items()
    )
    return unchanged and intact_outputs(folder, name) == list(record["outputs"])
