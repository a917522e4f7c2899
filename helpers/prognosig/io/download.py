"""One download: verified before it takes its place, and retried when trying again can help."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from prognosig.errors import SourceUnavailable
from prognosig.io.atomic import replacing

CONNECT_SECONDS, READ_SECONDS = 4, 60
RETRIES, LONGEST_PAUSE = 3, 120
PASSING = {403, 404, 408, 429, 500, 502, 503, 504}  # GEO gives the first two for files that it has
PROXY_FAILED = "the proxy failed or refused us; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
PATIENCE = 3  # files in a row that a server may fail
_failures: ContextVar[dict[str, list[SourceUnavailable]] | None] = ContextVar(
    "failures", default=None
)


class DamagedFile(ValueError):
    """What arrived is not the file that was asked for."""


class NotFound(SourceUnavailable):
    """The server says that there is no such file."""


class Unreachable(SourceUnavailable):
    """No reply came from the server at all."""


@contextmanager
def many_downloads() -> Iterator[None]:
    """A server that keeps failing gets one try for each file, or none if it is unreachable."""
    before = _failures.set({})
    try:
        yield
    finally:
        _failures.reset(before)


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

    Refusals, time-outs, cut transfers and damaged files are retried. Proxies are taken from the
    usual environment variables.
    """
    if os.environ.get("PROGNOSIG_OFFLINE"):
        raise SourceUnavailable("it is not in the cache, and PROGNOSIG_OFFLINE is set")
    by_server = _failures.get()
    failures = [] if by_server is None else by_server.setdefault(urlsplit(url).netloc, [])
    if sum(isinstance(one, Unreachable) for one in failures) >= PATIENCE - 1:
        raise Unreachable(str(failures[-1]))
    try:
        _download(url, target, verify, RETRIES if len(failures) < PATIENCE else 0)
    except SourceUnavailable as error:
        failures.append(error)
        raise
    failures.clear()


def _download(url: str, target: Path, verify: Callable[[Path], None], retries: int) -> None:
    import requests

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # pooch probes for widgets
        import pooch

    def attempt(url: str, file: str, _: object) -> None:
        Path(file).unlink()  # pooch made it private, but a cache may be shared
        _transfer(url, Path(file), target.name, retries)
        verify(Path(file))

    pooch.get_logger().setLevel("WARNING")
    try:
        with replacing(target) as scratch:
            files, urls = {scratch.name: None}, {scratch.name: url}
            store = pooch.Pooch(scratch.parent, "", files, urls, retry_if_failed=retries)
            store.fetch(scratch.name, downloader=attempt)
    except (requests.RequestException, DamagedFile) as error:
        reason = error if isinstance(error, DamagedFile) else "the transfer was cut short"
        raise SourceUnavailable(f"{reason}, after {retries + 1} tries") from error
    except OSError as error:
        raise SourceUnavailable(
            f"cannot write to {target.parent} ({error.strerror or error}); make room, or set "
            "PROGNOSIG_CACHE to another folder"
        ) from error


def _transfer(url: str, file: Path, name: str, retries: int) -> None:
    """urllib3 retries until a reply begins. What still fails then is final."""
    import requests
    from tqdm import tqdm
    from urllib3 import Retry

    retry = Retry(
        RETRIES,
        connect=1,  # the first retry has no pause, so a machine with no network soon knows
        other=0,
        status=retries,
        status_forcelist=PASSING,
        backoff_factor=1,
        retry_after_max=LONGEST_PAUSE,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        # Asking for no compression keeps a .gz file from being unpacked on the way.
        session.headers["Accept-Encoding"] = "identity"
        try:
            reply = session.get(url, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS))
        except requests.exceptions.ProxyError as error:
            raise Unreachable(PROXY_FAILED) from error
        except requests.exceptions.SSLError as error:
            raise Unreachable(
                "the server's certificate could not be verified, or the secure connection failed; "
                "if your institute has its own authority, set REQUESTS_CA_BUNDLE to its file"
            ) from error
        except requests.RequestException as error:
            raise Unreachable("no connection, or no answer") from error
        if reply.status_code == 407:
            raise Unreachable(PROXY_FAILED)
        if reply.status_code == 404:
            raise NotFound("not found (404)")
        if not reply.ok:
            raise SourceUnavailable(f"the server answered {reply.status_code}")
        size = int(reply.headers.get("Content-Length", 0)) // 2**16
        with file.open("wb") as content:
            pieces = reply.iter_content(2**16)
            content.writelines(tqdm(pieces, name, size, leave=False, disable=None))
