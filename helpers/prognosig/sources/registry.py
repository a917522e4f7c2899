"""The source registry: each outside file is found by name and trusted only by its hash."""

import logging
import os
import shutil
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pooch
import requests

from prognosig.errors import SourceUnavailable, require_known
from prognosig.sources.atomic import replacing
from prognosig.sources.locations import REGISTRY, cache_folder

CONNECT_SECONDS, READ_SECONDS = 4, 60
pooch.get_logger().setLevel(logging.WARNING)


@dataclass(frozen=True)
class Source:
    path: str
    url: str
    sha256: str
    licence: str = ""
    citation: str = ""

    def is_held_by(self, file: Path) -> bool:
        return file.is_file() and pooch.file_hash(str(file)) == self.sha256

    def fetch(self) -> Path:
        """The verified file: from the cache, else from the mirror, else from the network."""
        cached = cache_folder() / "downloads" / self.path
        if self.is_held_by(cached):
            return cached
        mirror = os.environ.get("PROGNOSIG_MIRROR")
        mirrored = Path(mirror, self.path) if mirror else None
        if mirrored and self.is_held_by(mirrored):
            with replacing(cached) as scratch:
                shutil.copyfile(mirrored, scratch)
            return cached
        base = os.environ.get("PROGNOSIG_BASE_URL")
        url = f"{base.rstrip('/')}/{self.path}" if base else self.url
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=(CONNECT_SECONDS, READ_SECONDS))
        try:
            pooch.retrieve(url, self.sha256, cached.name, cached.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            damaged = [file for file in (cached, mirrored) if file and file.exists()]
            raise SourceUnavailable(
                f"Could not get {self.path} from {url}: {_reason(error)}. "
                + "".join(f"The copy at {file} has the wrong SHA-256. " for file in damaged)
                + f"Put the file at {cached}, or set PROGNOSIG_MIRROR to a folder that holds it."
            ) from error
        return cached


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError):
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    return str(error).rstrip(".")


@cache
def sources() -> dict[str, Source]:
    entries = tomllib.loads(REGISTRY.read_text(encoding="utf-8"))
    return {name: Source(**entry) for name, entry in entries.items()}


def fetch(name: str) -> Path:
    require_known(name, sources(), "source")
    return sources()[name].fetch()
