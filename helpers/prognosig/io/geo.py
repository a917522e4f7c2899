"""Finding files at GEO."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from prognosig.errors import InputError, SourceUnavailable
from prognosig.io.download import NotFound, download
from prognosig.io.registry import Source

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
PLATFORM_QUERY = (
    "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={}&form=text&view=full"
)
PLATFORM = re.compile(r"GPL\d+", re.IGNORECASE)
ACCESSION = re.compile(r"(GSE\d+)(?:-(GPL\d+))?", re.IGNORECASE)


def _folder(accession: str) -> str:
    kind = "series" if accession.startswith("GSE") else "platforms"
    return f"{kind}/{re.sub(r'[0-9]{1,3}$', 'nnn', accession)}/{accession}"


def _source(remote: str, starts: bytes = b"", known_sha256: str = "") -> Source:
    own = os.environ.get("PROGNOSIG_GEO_URL", "").rstrip("/")
    path, below_base = f"geo/{remote.rpartition('/')[2]}", None if own else f"geo/{remote}"
    url = f"{own or GEO}/{remote}"
    return Source(path, url, known_sha256, pinned=False, starts=starts, remote=below_base)


def series_matrix(accession: str, platform: str = "", known_sha256: str = "") -> Source:
    name = f"{accession}-{platform}" if platform else accession
    return _source(f"{_folder(accession)}/matrix/{name}_series_matrix.txt.gz", b"!", known_sha256)


def supplement(accession: str, name: str) -> Source:
    return _source(f"{_folder(accession)}/suppl/{name}")


def find_series_matrix(accession: str, platform: str = "") -> Source:
    """The matrix of a series, fetched. A series on several platforms needs one to be named."""
    source = series_matrix(accession, platform)
    try:
        source.fetch()
    except NotFound:
        listed = _platforms_listed(accession)
        if listed == [""] and platform:
            return find_series_matrix(accession)
        if not listed or listed == [platform]:
            raise NotFound(
                f"{accession} was not found at GEO. Check the accession; a new series may still "
                "be private."
            ) from None
        if len(listed) == 1 and not platform:
            return find_series_matrix(accession, listed[0])
        raise InputError(
            f"{accession} has a matrix for each of {', '.join(listed)}, and their values are not "
            f"on one scale. Choose one, as in load_cohort('{accession}-{listed[0]}')."
        ) from None
    return source


def _platforms_listed(accession: str) -> list[str]:
    with TemporaryDirectory() as folder:
        listing = Path(folder, "listing")
        try:
            download(_source(f"{_folder(accession)}/matrix/").address(), listing, lambda _: None)
        except NotFound:
            return []
        page = listing.read_text(encoding="utf-8", errors="replace")
    return sorted(set(re.findall(rf"{accession}(?:-(GPL\d+))?_series_matrix\.txt\.gz", page)))


def find_platform(platform: str) -> Source:
    """GEO's curated annotation where there is one, otherwise the submitter's table; fetched."""
    if not PLATFORM.fullmatch(platform):
        raise InputError(f"{platform!r} is not a GEO platform accession, such as GPL96.")
    curated = _source(f"{_folder(platform)}/annot/{platform}.annot.gz", b"^")
    url = PLATFORM_QUERY.format(platform)
    remote = "geo/" + url.partition("/geo/")[2]
    submitted = Source(f"geo/{platform}.txt", url, "", pinned=False, starts=b"^", remote=remote)
    for source in (curated, submitted):
        if source.local():
            return source
    try:
        curated.fetch()
    except NotFound:
        submitted.fetch()
        return submitted
    except SourceUnavailable as error:
        raise SourceUnavailable(
            f"{error} If GEO has no such file, save {submitted.url} there as {platform}.txt."
        ) from error
    return curated
