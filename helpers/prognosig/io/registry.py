"""The source registry: outside files are found by name, and verified before they are used."""

import os
import shutil
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prognosig.errors import InputError, SourceUnavailable, require_known
from prognosig.io.atomic import replacing, write_file
from prognosig.io.download import DamagedFile, download, sha256_of
from prognosig.io.locations import REGISTRY, cache_folder
from prognosig.io.streams import MAX_BYTES, open_bytes


@dataclass(frozen=True)
class Source:
    """A file at `path` in the cache, or in a mirror.

    A `pinned` file must have its hash. GEO and cBioPortal reissue theirs, so there the hash only
    names a known version, and a file must instead be whole and begin as `starts` says.
    `remote` is its address below PROGNOSIG_BASE_URL: "" for `path`, None for no such address.
    """

    path: str
    url: str
    sha256: str
    licence: str = ""
    citation: str = ""
    pinned: bool = True
    starts: bytes = b""
    remote: str | None = ""

    @property
    def cached(self) -> Path:
        return cache_folder() / "downloads" / self.path

    def address(self) -> str:
        base = os.environ.get("PROGNOSIG_BASE_URL")
        moved = base and self.url and self.remote is not None
        return f"{str(base).rstrip('/')}/{self.remote or self.path}" if moved else self.url

    def fetch(self) -> Path:
        """The verified file: from the cache, else from the mirror, else from the network."""
        if self.local():
            return self.cached
        try:
            if not self.url:
                raise SourceUnavailable("it has no known address")
            download(self.address(), self.cached, self.verify)
        except SourceUnavailable as error:
            origin = f" from {self.address()}" if self.url else ""
            copies = (file for file in [self.cached, *self._mirrored()] if file.exists())
            damaged = "".join(f"The copy at {file} is damaged. " for file in copies)
            raise type(error)(
                f"Could not get {self.path}{origin}: {error}. {damaged}Put the file at "
                f"{self.cached}, or set PROGNOSIG_MIRROR to a folder that holds it."
            ) from error
        return self.cached

    def local(self) -> bool:
        """Is a sound copy in the cache? One is brought from the mirror if need be."""
        if self._is_sound(self.cached):
            return True
        for file in filter(self._is_sound, self._mirrored()):
            with replacing(self.cached) as scratch:
                shutil.copyfile(file, scratch)
            return True
        return False

    def verify(self, file: Path) -> None:
        digest = sha256_of(file)
        if self.pinned:
            if digest != self.sha256:
                raise DamagedFile("its SHA-256 is not the registered one")
            return
        # Unpacking a large file to check it is slow, so we note the hashes that have passed.
        passed = cache_folder() / "verified" / f"{digest}-{self.cached.name}"
        if not passed.exists():
            _require_whole(file, self.starts)
            write_file(passed, b"")

    def _is_sound(self, file: Path) -> bool:
        try:
            if file.is_file():
                self.verify(file)
        except DamagedFile:
            return False
        return file.is_file()

    def _mirrored(self) -> list[Path]:
        mirror = os.environ.get("PROGNOSIG_MIRROR")
        return [Path(mirror, self.path), Path(mirror, self.cached.name)] if mirror else []


def _require_whole(file: Path, starts: bytes) -> None:
    try:
        with open_bytes(file) as stream:
            head = stream.read(200).lstrip()
            if not head or head.startswith(b"<") or not head.startswith(starts):
                raise DamagedFile("it is a web page or an error message, not the data")
            while stream.read(2**24):
                if stream.tell() > MAX_BYTES:
                    raise DamagedFile(f"it unpacks to more than {MAX_BYTES // 2**30} GB")
    except InputError as error:
        raise DamagedFile("it is a damaged gzip file") from error


@cache
def sources() -> dict[str, Source]:
    entries = tomllib.loads(REGISTRY.read_text(encoding="utf-8"))
    found = {name: Source(**entry) for name, entry in entries.items() if "files" not in entry}
    for name, folder in entries.items():
        for ours, theirs, sha256 in folder.pop("files", ()):
            places = {"path": folder["path"] + ours, "url": folder["url"] + theirs}
            found[f"{name}/{ours}"] = Source(**folder | places, sha256=sha256)
    return found


def fetch(name: str) -> Path:
    require_known(name, sources(), "source")
    return sources()[name].fetch()
