"""The source registry: each outside file is found by name and trusted only by its hash."""

import os
import shutil
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prognosig.errors import SourceUnavailable, require_known
from prognosig.sources.atomic import replacing
from prognosig.sources.download import DamagedFile, download, sha256_of
from prognosig.sources.locations import REGISTRY, cache_folder


@dataclass(frozen=True)
class Source:
    path: str
    url: str
    sha256: str
    licence: str = ""
    citation: str = ""

    def is_held_by(self, file: Path) -> bool:
        return file.is_file() and sha256_of(file) == self.sha256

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
        try:
            download(self.address(), cached, self.verify)
        except SourceUnavailable as error:
            damaged = [file for file in (cached, mirrored) if file and file.exists()]
            raise SourceUnavailable(
                f"Could not get {self.path} from {self.address()}: {error}. "
                + "".join(f"The copy at {file} is damaged. " for file in damaged)
                + f"Put the file at {cached}, or set PROGNOSIG_MIRROR to a folder that holds it."
            ) from error
        return cached

    def address(self) -> str:
        base = os.environ.get("PROGNOSIG_BASE_URL")
        return f"{base.rstrip('/')}/{self.path}" if base else self.url

    def verify(self, file: Path) -> None:
        if not self.is_held_by(file):
            raise DamagedFile("its SHA-256 is not the registered one")


@cache
def sources() -> dict[str, Source]:
    entries = tomllib.loads(REGISTRY.read_text(encoding="utf-8"))
    return {name: Source(**entry) for name, entry in entries.items()}


def fetch(name: str) -> Path:
    require_known(name, sources(), "source")
    return sources()[name].fetch()
