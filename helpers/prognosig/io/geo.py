"""Finding files at GEO."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from prognosig.errors import InputError, SourceUnavailable
from prognosig.io.download import NotFound, download
from prognosig.io.registry import LACKED, Source, first_available, sources

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
WEBSITE = "https://www.ncbi.nlm.nih.gov/geo"
PLATFORM = re.compile(r"GPL\d+", re.IGNORECASE)
ACCESSION = re.compile(r"(GSE\d+)(?:-(GPL\d+))?", re.IGNORECASE)


def _folder(accession: str) -> str:
    kind = "series" if accession.startswith("GSE") else "platforms"
    return f"{kind}/{re.sub(r'[0-9]{1,3}$', 'nnn', accession)}/{accession}"


def _source(remote: str, starts: bytes = b"", ends: bytes = b"", sha256: str = "") -> Source:
    own = os.environ.get("PROGNOSIG_GEO_URL", "").rstrip("/")
    path, below_base = f"geo/{remote.rpartition('/')[2]}", None if own else f"geo/{remote}"
    url = f"{own or GEO}/{remote}"
    return Source(path, url, sha256, pinned=False, starts=starts, remote=below_base, ends=ends)


def _from_website(name: str, query: str, starts: bytes = b"", ends: bytes = b"") -> Source:
    url, remote = f"{WEBSITE}/{query}", f"geo/{query}"
    return Source(f"geo/{name}", url, "", pinned=False, starts=starts, remote=remote, ends=ends)


def series_matrix(accession: str, platform: str = "", known_sha256: str = "") -> Source:
    name = f"{accession}-{platform}" if platform else accession
    remote = f"{_folder(accession)}/matrix/{name}_series_matrix.txt.gz"
    return _source(remote, b"!", b"!series_matrix_table_end", known_sha256)


def supplement(accession: str, name: str) -> Source:
    return _source(f"{_folder(accession)}/suppl/{name}")


def find_series_matrix(accession: str, platform: str = "") -> Source:
    """The matrix of a series, fetched. A series on several platforms needs one to be named."""
    source = series_matrix(accession, platform)
    try:
        source.fetch()
    except NotFound:
        LACKED.discard(source.path)  # it may well go by another name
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


def _page(source: Source) -> str:
    with TemporaryDirectory() as folder:
        page = Path(folder, "page")
        try:
            download(source.address(), page, lambda _: None)
        except NotFound:
            return ""
        return page.read_text(encoding="utf-8", errors="replace")


def _platforms_listed(accession: str) -> list[str]:
    page = _page(_source(f"{_folder(accession)}/matrix/"))
    return sorted(set(re.findall(rf"{accession}(?:-(GPL\d+))?_series_matrix\.txt\.gz", page)))


def find_counts(accession: str) -> Source:
    """NCBI's own gene counts for an RNA-seq series, fetched. Its download page names the file."""

    def named(file: str) -> Source:
        query = f"download/?type=rnaseq_counts&acc={accession}&format=file&file={file}"
        return _from_website(file, query, b"GeneID")

    usual = named(f"{accession}_raw_counts_GRCh38.p13_NCBI.tsv.gz")
    try:
        usual.fetch()
    except SourceUnavailable:
        page = _page(_from_website("", f"download/?acc={accession}"))
        found = re.search(rf"{accession}_raw_counts_[\w.]+\.tsv\.gz", page)
        if not found or found[0] == usual.cached.name:
            raise
        return first_available([named(found[0]), usual])
    return usual


def find_platform(platform: str, series: str = "") -> Source:
    """A file with its table, fetched: GEO's curated one, the submitter's, or the series' own."""
    if not PLATFORM.fullmatch(platform):
        raise InputError(f"{platform!r} is not a GEO platform accession, such as GPL96.")
    query = f"query/acc.cgi?targ=self&acc={platform}&form=text&view=full"
    choices = [
        _source(f"{_folder(platform)}/annot/{platform}.annot.gz", b"^", b"_table_end"),
        _from_website(f"{platform}.txt", query, b"^", b"_table_end"),
    ]
    if series:
        choices.append(_source(f"{_folder(series)}/soft/{series}_family.soft.gz", b"^"))
    if platform != "GPL96":
        return first_available(choices)
    try:
        return first_available(choices[:2])
    except SourceUnavailable:  # our pinned copy is of 2009, so it comes last
        LACKED.difference_update(one.path for one in choices)
        return sources()["gpl96"]
