"""The package's files as they stood at import. Its modules load lazily, so edits can split it."""

from pathlib import Path

from prognosig.io.locations import PACKAGE, REGISTRY


def file_states() -> dict[Path, tuple[int, ...]]:
    files = [REGISTRY, *PACKAGE.glob("*.py"), *PACKAGE.glob("*/*.py"), *PACKAGE.glob("*/*.csv")]
    states = {file: file.stat() for file in sorted(files) if file.name[0] != "."}
    return {file: (one.st_size, one.st_mtime_ns, one.st_ctime_ns) for file, one in states.items()}


AT_IMPORT = file_states()
