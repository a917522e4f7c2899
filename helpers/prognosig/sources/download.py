"""One download: verified before it takes its place, and retried when trying again can help."""

import hashlib
import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from prognosig.errors import SourceUnavailable
from prognosig.sources.atomic import replacing

CONNECT_SECONDS, READ_SECONDS = 4, 60
PAUSES = (1, 4, 16)  # seconds before each retry
LONGEST_PAUSE = 120
BUSY = {429, 500, 502, 503, 504}


class DamagedFile(Exception):
    """What arrived is not the file that was asked for."""


class NotFound(SourceUnavailable):
    """The server says that there is no such file."""


def sha256_of(file: Path) -> str:
    """A large file is hashed once per process, unless it changes."""
    state = file.stat()
    if state.st_size < 2**20:
        return _hash.__wrapped__(file, ())
    return _hash(file, (state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns))


@lru_cache
def _hash(file: Path, state: tuple[int, ...]) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def download(url: str, target: Path, verify: Callable[[Path], None]) -> None:
    """Raise `SourceUnavailable`, with the reason as its message, unless `target` is then whole.

    A busy server, a cut transfer and a damaged file are retried. With no connection at all, we give
    up at once. Proxies are taken from the usual environment variables.
    """
    if os.environ.get("PROGNOSIG_OFFLINE"):
        raise SourceUnavailable("it is not in the cache, and PROGNOSIG_OFFLINE is set")
    import requests

    for pause in (*PAUSES, None):
        try:
            with replacing(target) as scratch:
                _transfer(url, scratch, target.name)
                verify(scratch)
            return
        except requests.HTTPError as error:
            status, asked = (
                error.response.status_code,
                error.response.headers.get("Retry-After", ""),
            )
            if status == 404:
                raise NotFound("not found (404)") from error
            reason = f"the server answered {status}"
            if status not in BUSY:
                raise SourceUnavailable(reason) from error
            if pause is not None and asked.isdigit():
                pause = min(int(asked), LONGEST_PAUSE)
        except requests.RequestException as error:
            # urllib3 reports a connection that was never made, as against broken, in this form.
            if any(type(cause).__name__ == "MaxRetryError" for cause in error.args):
                raise SourceUnavailable("no connection") from error
            reason = "the transfer was cut short or timed out"
        except DamagedFile as error:
            reason = str(error)
        except OSError as error:
            raise SourceUnavailable(
                f"cannot write to {target.parent} ({error.strerror}); make room, or set "
                "PROGNOSIG_CACHE to another folder"
            ) from error
        if pause is None:
            raise SourceUnavailable(f"{reason}, after {len(PAUSES) + 1} tries")
        print(f"{target.name}: {reason}; trying again in {pause} s.", file=sys.stderr)
        time.sleep(pause)


def _transfer(url: str, scratch: Path, name: str) -> None:
    from tqdm import tqdm

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # pooch probes for widgets
        import pooch

    # Asking for no compression keeps a .gz file from being unpacked on the way.
    options = {
        "timeout": (CONNECT_SECONDS, READ_SECONDS),
        "headers": {"Accept-Encoding": "identity"},
    }
    with tqdm(desc=name, total=1, unit="B", unit_scale=True, leave=False, disable=None) as progress:
        bar = False if progress.disable else progress
        pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, **options)(url, scratch, None)
