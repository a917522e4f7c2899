"""Writing a file so that readers see the old content or the new, never a part."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from prognosig.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex}.{path.name}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def can_write(path: Path) -> bool:
    nearest = next(one for one in (path, *path.parents) if os.path.exists(one))  # noqa: PTH110
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    """Refuse to write over a file that was read, under whatever name or link."""
    read = [one for one in map(str, inputs) if os.path.isfile(one)]  # noqa: PTH113
    for output in outputs:
        if output.is_file() and any(map(output.samefile, read)):
            raise InputError(f"{output} is an input, and would be overwritten. Write elsewhere.")
