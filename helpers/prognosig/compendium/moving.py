"""Moving a stage's files into their folder. As a script, it must import nothing of ours."""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

READY = ".ready"  # lists the files to bring in, and the outdated ones


def settle(stage: Path) -> None:
    """Finish a stage that is ready, and drop one that is not. It can be repeated at any point."""
    folder = stage.parents[1]
    with suppress(FileNotFoundError):
        new, outdated = json.loads((stage / READY).read_bytes())
        for parent in {(folder / file).parent for file in new}:
            parent.mkdir(exist_ok=True)
        for file in new:
            with suppress(FileNotFoundError):
                (stage / file).replace(folder / file)
        for file in outdated:
            (folder / file).unlink(missing_ok=True)
    shutil.rmtree(stage, ignore_errors=True)


if __name__ == "__main__":
    settle(Path(sys.argv[1]))
