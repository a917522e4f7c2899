"""The layout of `runs/<name>/`. Every file that a notebook writes starts with its name."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.compendium.ledger import COLUMNS, claims
from prognosig.io.atomic import write_file
from prognosig.io.locations import workspace


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named(cls, name: str) -> "RunFolder":
        return cls(workspace() / "runs" / name)

    def notebook(self, name: str) -> Path:
        return self.path / "notebooks" / f"{name}.ipynb"

    def model(self, name: str) -> Path:
        return self.path / "models" / f"{name}.prognosig"

    def record_path(self, name: str) -> Path:
        return self.path / "records" / f"{name}.json"

    def record(self, name: str) -> dict[str, Any]:
        """What a finished notebook made: its claims, figures and tables. Empty if unfinished."""
        path = self.record_path(name)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def records(self) -> dict[str, dict[str, Any]]:
        return {
            path.stem: self.record(path.stem) for path in sorted(self.path.glob("records/*.json"))
        }

    def write_record(self, name: str, record: dict[str, Any]) -> None:
        write_file(self.record_path(name), json.dumps(record, indent=1))

    def forget(self, name: str) -> None:
        """Remove a notebook's earlier results, so that none can pass for new."""
        self.record_path(name).unlink(missing_ok=True)
        for folder in ("figures", "tables", "models"):
            for file in (self.path / folder).glob(f"{name}[.-]*"):
                file.unlink()

    def ledger(self) -> pd.DataFrame:
        """The claims of all finished notebooks, in the papers' order, by key."""
        rows = {row["key"]: row for record in self.records().values() for row in record["claims"]}
        keys = [key for key in claims() if key in rows]
        return pd.DataFrame([rows[key] for key in keys], keys, COLUMNS)
