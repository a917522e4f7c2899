"""Putting a notebook's results into its run's folder, with all that sums them up."""

import json
import platform
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import requires, version
from typing import Any

from prognosig.compendium import findings, ledger
from prognosig.compendium.report import write_index
from prognosig.compendium.run_folder import SUMMARIES, RunFolder
from prognosig.io.atomic import spare_inputs, write_file
from prognosig.io.cache import code_fingerprint
from prognosig.io.csv_output import write_csv
from prognosig.io.download import sha256_of

_ONE_AT_A_TIME = threading.Lock()


def blank_record() -> dict[str, Any]:
    empty: dict[str, Any] = {part: {} for part in ("figures", "tables", "unavailable", "files")}
    empty |= {part: [] for part in ("claims", "results", "lacked")}
    return empty | {"data": "", "code": "", "simulated": False, "stopped": False}


def replace_results(
    folder: RunFolder, stage: RunFolder, name: str, record: dict[str, Any], inputs: Iterable[object]
) -> None:
    """The caller holds the folder. Of the old results, only files still as we wrote them go."""
    outputs = {file: sha256_of(stage.path / file) for file in stage.files()}
    record = record | {"outputs": outputs}
    with _ONE_AT_A_TIME:
        outdated = [file for file in intact_outputs(folder, name) if file not in outputs]
        outdated.append(folder.failed_notebook(name).relative_to(folder.path).as_posix())
        spare_inputs((folder.path / file for file in [*outputs, *outdated, *SUMMARIES]), inputs)
        records = folder.records()
        known: list[Any] = [one.get("outputs") for one in records.values()]
        # Records of 0.1.0 do not list their files, and a damaged one lists nothing.
        if None not in known and (folder.record(name) or not folder.record_path(name).exists()):
            folder.spare(set(outputs).difference(*known))
        stage.write_record(name, record)
        write_summary(stage, dict(sorted((records | {name: record}).items())))
        folder.take(stage, outdated)


def intact_outputs(folder: RunFolder, name: str) -> list[str]:
    return [
        file
        for file, sha256 in folder.record(name).get("outputs", {}).items()
        if (folder.path / file).is_file() and sha256_of(folder.path / file) == sha256
    ]


def write_summary(
    folder: RunFolder, records: Mapping[str, Mapping[str, Any]], problems: Sequence[str] = ()
) -> None:
    """The ledger, the findings, the provenance and the report's first page."""
    write_csv(ledger.gathered(records), folder.path / "claims.csv")
    write_file(
        folder.path / "findings.json", json.dumps(findings.of_records(records), indent=1) + "\n"
    )
    provenance = {
        "python": platform.python_version(),
        "code": code_fingerprint(),
        "versions": _versions(),
        "inputs": {file: sha for one in records.values() for file, sha in one["files"].items()},
        "notebooks": {
            name: {field: record.get(field) for field in ("seconds", "parameters", "code")}
            | {"outputs": list(record.get("outputs", ()))}
            for name, record in records.items()
        },
    }
    text = json.dumps(provenance, indent=1, default=str)
    write_file(folder.path / "provenance.json", text + "\n")
    write_index(folder, records, problems)


@cache
def _versions() -> dict[str, str]:
    needed = (line for line in requires("prognosig") or () if "extra" not in line)
    names = ["prognosig", *(re.split(r"[^\w-]", line)[0] for line in needed)]
    return {name: version(name) for name in names}
