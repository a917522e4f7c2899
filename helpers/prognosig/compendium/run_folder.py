"""The layout of `runs/<name>/`, and how new results take the place of old ones.

A notebook writes into a stage. Once that is marked ready, a process of its own moves the files in,
so killing the run cannot stop them halfway. After a power cut, the next run moves the rest.
"""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
from filelock import FileLock, Timeout

from prognosig.compendium import ledger, moving
from prognosig.errors import InputError
from prognosig.io.atomic import can_write, write_file
from prognosig.io.locations import workspace

STAGES, OURS = ".staging", ".prognosig"
SUMMARIES = (
    "claims.csv",
    "findings.json",
    "provenance.json",
    "report/index.html",
    "report/rules.html",
    "report/report.js",
)
WAIT_SECONDS = 3  # long enough for another notebook to put its results in


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, name: str) -> "RunFolder":
        return cls(workspace() / "runs" / name)

    def notebook(self, name: str) -> Path:
        return self.path / "notebooks" / f"{name}.ipynb"

    def failed_notebook(self, name: str) -> Path:
        return self.path / "failed" / f"{name}.ipynb"

    def model(self, name: str) -> Path:
        return self.path / "models" / f"{name}.prognosig"

    def record_path(self, name: str) -> Path:
        return self.path / "records" / f"{name}.json"

    def record(self, name: str) -> dict[str, Any]:
        """What a finished notebook made: its claims, figures and tables. Empty if unfinished."""
        try:
            record = json.loads(self.record_path(name).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        return record if isinstance(record, dict) and "claims" in record else {}

    def records(self) -> dict[str, dict[str, Any]]:
        names = sorted(path.stem for path in self.path.glob("records/*.json"))
        return {name: record for name in names if (record := self.record(name))}

    def write_record(self, name: str, record: dict[str, Any]) -> None:
        write_file(self.record_path(name), json.dumps(record, indent=1, default=str))

    def ledger(self) -> pd.DataFrame:
        return ledger.gathered(self.records())

    def files(self) -> list[str]:
        found = (file for file in self.path.rglob("[!.]*") if file.is_file())
        return sorted(file.relative_to(self.path).as_posix() for file in found)

    @contextmanager
    def held(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        """Keep other runs out. The system frees the lock of a process that dies."""
        if not can_write(self.path):
            raise InputError(f"Cannot write to {self.path}. Name another folder for the output.")
        try:
            holding = FileLock(self.path / ".lock").acquire(wait)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or name another output."
            ) from None
        with holding:
            if not any((self.path / mark).exists() for mark in (OURS, "records")):
                self.spare(SUMMARIES)
                write_file(self.path / OURS, "")
            self.recover()
            yield

    def spare(self, files: Iterable[str]) -> None:
        for file in (file for file in files if (self.path / file).exists()):
            raise InputError(
                f"{self.path / file} was not written by a run. Move it, or name another output."
            )

    @contextmanager
    def staging(self) -> Iterator["RunFolder"]:
        stage = RunFolder(self.path / STAGES / uuid4().hex)
        stage.path.mkdir(parents=True)
        try:
            yield stage
        finally:
            moving.settle(stage.path)

    @property
    def home(self) -> "RunFolder":
        """Itself; or for a stage, the folder that it is for."""
        return RunFolder(self.path.parents[1]) if self.path.parent.name == STAGES else self

    def take(self, stage: "RunFolder", outdated: Sequence[str]) -> None:
        """From the mark on, the stage's files are the results, and the `outdated` ones are not."""
        write_file(stage.path / moving.READY, json.dumps([stage.files(), outdated]))
        mover = [sys.executable, "-I", "-S", moving.__file__, str(stage.path)]
        subprocess.run(mover, start_new_session=True, check=False, capture_output=True)
        moving.settle(stage.path)  # if that failed, this says why

    def recover(self) -> None:
        for stage in self.path.glob(f"{STAGES}/*"):
            moving.settle(stage)
