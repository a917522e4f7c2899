"""Opening a file that may be packed, so that every kind of damage is one clear error."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, AnyStr, cast

from prognosig.errors import InputError, examples

GZIP_MAGIC, ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be"]  # all that Excel writes
MAX_BYTES = 10 * 2**30
MAX_LINE_BYTES = 2**26


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Packing is known by content: a server may unpack a file on the way and leave its name."""
    if not path.is_file():
        raise InputError(
            f"There is no file {path}. Check the path; a relative one starts at {Path.cwd()}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES // 2**30} GB. Split it by sample."
        )
    with ExitStack() as opened:
        try:
            stream = opened.enter_context(path.open("rb"))
            if stream.peek(4)[:4] == ZIP_MAGIC:
                stream = _only_member(opened.enter_context(zipfile.ZipFile(stream)), path) or stream
                stream.seek(0)
            is_gzip = stream.peek(2)[:2] == GZIP_MAGIC
            yield cast(IO[bytes], opened.enter_context(gzip.open(stream)) if is_gzip else stream)
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
            kind = "zip" if isinstance(error, zipfile.BadZipFile) else "gzip"
            raise InputError(f"{path} is a damaged {kind} file ({error}). Get it again.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not text that can be read. Get it again.") from error


def _only_member(archive: zipfile.ZipFile, path: Path) -> Any:
    """The one file in a zip; or None for a workbook, which is a zip too."""
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if "[Content_Types].xml" in names:
        return None
    if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
        raise InputError(
            f"{path} holds {len(names)} file(s) ({examples(names)}), or has a password. Unpack the "
            "one that you mean."
        )
    return archive.open(names[0])


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """With any line ends. The encoding is judged on the first few megabytes."""
    from charset_normalizer import from_bytes

    with open_bytes(path) as stream:
        head = stream.read(2**22) + read_line(stream, path)
        # A UTF-16 line ends on a half character.
        found = from_bytes(
            head[: len(head) // 2 * 2] if stream.read(1) else head, cp_isolation=ENCODINGS
        )
        # Any bytes are cp1252, so it must not win over an encoding that they have to obey.
        best = max(found, key=lambda one: one.encoding == "utf_8", default=None)
        if best is None:
            raise InputError(f"{path} is not a table in any form that we read. Save it as CSV.")
        stream.seek(0)
        yield io.TextIOWrapper(stream, best.encoding.replace("utf_8", "utf_8_sig"), "replace")


def read_line(stream: IO[AnyStr], path: Path) -> AnyStr:
    line = stream.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise InputError(
            f"{path} has a line longer than {MAX_LINE_BYTES // 2**20} MB. Is it a table?"
        )
    return line


def chunks(stream: IO[AnyStr], path: Path, size: int = 2**25) -> Iterator[AnyStr]:
    """The rest of the stream, in pieces that end where lines do."""
    total = 0
    while chunk := stream.read(size):
        yield chunk + read_line(stream, path)
        if (total := total + len(chunk)) > MAX_BYTES:
            raise InputError(
                f"{path} unpacks to over {MAX_BYTES // 2**30} GB, the limit. Split it by sample."
            )
