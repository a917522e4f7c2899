"""The source registry: outside files are found by name, and verified before they are used."""

import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from prognosig.errors import InputError, SourceUnavailable, require_known
from prognosig.io.atomic import can_write, replacing, write_file
from prognosig.io.download import DamagedFile, download, sha256_of
from prognosig.io.locations import REGISTRY, cache_folder
from prognosig.io.streams import MAX_BYTES, open_bytes

TAIL_BYTES = 4096
LACKED: set[str] = set()  # what this process asked for in vain, so its results are not final


@dataclass(frozen=True)
class Source:
    """A file at `path` in the cache, or in a mirror.

    A `pinned` file must have its hash. GEO and cBioPortal reissue theirs, so there the hash only
    names a known version, and a file must instead be whole, with its `starts` and `ends`.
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
    ends: bytes = b""

    @property
    def cached(self) -> Path:
        return cache_folder() / "downloads" / self.path

    def address(self) -> str:
        base = os.environ.get("PROGNOSIG_BASE_URL")
        moved = base and self.remote is not None
        return f"{str(base).rstrip('/')}/{self.remote or self.path}" if moved else self.url

    def fetch(self) -> Path:
        """The verified file: from the cache, else from the mirror, else from the network."""
        if not (found := self.local()):
            try:
                download(self.address(), self.cached, self.verify)
            except SourceUnavailable as error:
                LACKED.add(self.path)
                copies = (file for file in [self.cached, *self._mirrored()] if file.exists())
                damaged = "".join(f"The copy at {file} is damaged. " for file in copies)
                raise type(error)(
                    f"Could not get {self.path} from {self.address()}: {error}. {damaged}Put "
                    f"the file at {self.cached}, or set PROGNOSIG_MIRROR to a folder that holds it."
                ) from error
        LACKED.discard(self.path)
        return found or self.cached

    def local(self) -> Path | None:
        """A sound copy. One in the mirror is brought into the cache, if that can be written."""
        if self._is_sound(self.cached):
            return self.cached
        for file in filter(self._is_sound, self._mirrored()):
            if not can_write(self.cached.parent):
                return file
            with replacing(self.cached) as scratch:
                shutil.copyfile(file, scratch)
            return self.cached
        return None

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """A file that proves unreadable is moved aside, so that the next run fetches it anew."""
        file = self.fetch()
        try:
            yield file
        except InputError as error:
            if file != self.cached or not can_write(file.parent):
                raise
            aside = file.replace(file.with_name(f"{file.name}.unreadable"))
            raise InputError(
                f"{error} It was moved to {aside}; the next run fetches it anew."
            ) from error

    def verify(self, file: Path) -> None:
        digest = sha256_of(file)
        if self.pinned:
            if digest != self.sha256:
                raise DamagedFile("its SHA-256 is not the registered one")
            return
        # Unpacking a large file to check it is slow, so we note the hashes that have passed.
        passed = cache_folder() / "verified" / f"{digest}-{self.cached.name}-{self.ends.hex()[:8]}"
        if not passed.exists():
            _require_whole(file, self.starts, self.ends)
            if can_write(passed.parent):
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


def _require_whole(file: Path, starts: bytes, ends: bytes) -> None:
    try:
        with open_bytes(file) as stream:
            tail = stream.read(200)
            head = tail.lstrip()
            if not head or head.startswith(b"<") or not head.startswith(starts):
                raise DamagedFile("it is a web page or an error message, not the data")
            while piece := stream.read(2**24):
                tail = (tail + piece[-TAIL_BYTES:])[-TAIL_BYTES:]
                if stream.tell() > MAX_BYTES:
                    raise DamagedFile(f"it unpacks to more than {MAX_BYTES // 2**30} GB")
    except InputError as error:
        raise DamagedFile("it is a damaged gzip or zip file") from error
    if ends not in tail:
        raise DamagedFile("it is cut short")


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


def first_available(choices: Sequence[Source]) -> Source:
    """Of several sources of one thing: any that is here, or else the first that can be fetched."""
    reasons = []
    for source in sorted(choices, key=lambda one: not one.local()):
        try:
            source.fetch()
        except SourceUnavailable as error:
            reasons.append(error)
        else:
            LACKED.difference_update(one.path for one in choices)
            return source
    others = " or ".join(f"{one.cached.name} ({one.url})" for one in choices[1:])
    raise SourceUnavailable(f"{reasons[0]} So would {others}, in the same folder.")
