"""Opening a file that may be gzipped, so that every kind of damage is one clear error."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from prognosig.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
MAX_BYTES = 10 * 2**30
MAX_LINE_BYTES = 2**26


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Gzip is known by its content: a server may unpack a file on the way and leave its name."""
    if not path.is_file():
        raise InputError(
            f"There is no file {path}. Check the path; a relative one starts at {Path.cwd()}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES // 2**30} GB. Split it by sample."
        )
    with path.open("rb") as raw:
        try:
            yield cast(IO[bytes], gzip.open(raw)) if raw.peek(2)[:2] == GZIP_MAGIC else raw  # noqa: SIM115
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file ({error}). Get it again.") from error
        except UnicodeDecodeError as error:
            raise InputError(not_utf8(path)) from error


def not_utf8(path: Path) -> str:
    return (
        f"{path} is not UTF-8 text; it may be UTF-16, or in a Windows code page. Save it as 'CSV "
        "UTF-8'."
    )


def read_line(stream: IO[bytes], path: Path) -> bytes:
    line = stream.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise InputError(
            f"{path} has a line longer than {MAX_LINE_BYTES // 2**20} MB. Is it a table?"
        )
    return line


def chunks(stream: IO[bytes], path: Path, size: int = 2**25) -> Iterator[bytes]:
    """The rest of the stream, in pieces that end where lines do."""
    while chunk := stream.read(size):
        yield chunk + read_line(stream, path)
        if stream.tell() > MAX_BYTES:
            raise InputError(
                f"{path} unpacks to over {MAX_BYTES // 2**30} GB, the limit. Split it by sample."
            )
