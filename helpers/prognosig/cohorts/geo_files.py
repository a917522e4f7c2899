"""A file from GEO, read through its own platform's table."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.cohorts.layout import Parts
from prognosig.errors import InputError, SourceUnavailable, examples, naming, option
from prognosig.expression.annotation import u133_plus_2_probes, u133a_probes
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.identifiers import packaged_resolver
from prognosig.expression.platforms import (
    loss_through_accessions,
    platform_and_species,
    probe_identifiers,
)
from prognosig.io import geo
from prognosig.io.series_matrix import read_series_matrix
from prognosig.io.soft import read_platform, read_soft, soft_type
from prognosig.io.streams import open_bytes

REGISTERED = {"GPL96": u133a_probes, "GPL571": u133a_probes, "GPL570": u133_plus_2_probes}


def _head(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(2000).removeprefix(b"\xef\xbb\xbf").lstrip(b' \r\n"')


def is_geo(source: Any) -> bool:
    head = _head(Path(source)) if isinstance(source, str | PathLike) else b""
    return head.startswith((b"!Series_", b"!Sample_")) or bool(soft_type(head))


def read_geo(path: Path, platform: str, identifiers: str) -> Parts:
    series = read_soft(path, platform) if soft_type(_head(path)) else read_series_matrix(path)
    ids = series.values.columns
    parts = Parts(series.values, ids.to_frame(name="ID_REF"), series.samples, hint="linear")
    with naming(path):
        own, species = platform_and_species(series.samples)
        if geo.PLATFORM.fullmatch(platform) and own not in ("", platform.upper()):
            raise InputError(
                f"its platform is {own}, not {platform}. Leave out {option('platform')}."
            )
        # Sequencing and NanoString series have genes for their IDs.
        are_genes = any(packaged_resolver().resolve(ids[~ids.str.fullmatch(r"[\d.]+")]))
        if identifiers == "other" or ((are_genes or ids.str.match("ENSG").all()) and not platform):
            return replace(parts, hint="")
        if species not in ("", "Homo sapiens"):
            raise InputError(
                f"its samples are {species}, and our signatures are of human genes. To train on "
                f"its probes as they are, pass {option('identifiers', 'other')}."
            )
        if not (platform or own):
            raise InputError(
                f"it names no platform. Give that with {option('platform', 'GPL123')}."
            )
        carried = None if Path(platform).is_file() else series.probes
        return through_platform(parts, platform or own, carried, series.accession)


def through_platform(
    parts: Parts, platform: str, table: pd.DataFrame | None = None, series: str = ""
) -> Parts:
    """With each probe's gene as its identifier. `platform` is an accession or a file."""
    if table is None and platform.upper() in REGISTERED:
        known = REGISTERED[platform.upper()]().to_frame("entrez")
    else:
        known = probe_identifiers(_table_of(platform, series) if table is None else table)
    probes = max(
        (one for _, one in parts.identifiers.items()), key=lambda one: one.isin(known.index).sum()
    )
    found = known.reindex(probes).fillna("")
    if "symbol" in found and found["symbol"].any():
        genes = found["symbol"].to_list()
    else:
        genes = [gene or "" for gene in hgnc_resolver().resolve_rows(found)] if found.size else []
    if not any(genes):
        raise InputError(
            f"the table of {platform} gives none of its probes ({examples(probes, 3)}) a gene. "
            f"Give another table with {option('platform')}, or keep probes with "
            f"{option('identifiers', 'other')}."
        )
    table = pd.DataFrame({"symbol": genes})
    by_probe = table["symbol"].groupby(probes.to_numpy()).first()
    via, notes = Path(platform).name, loss_through_accessions(known, genes)
    return replace(parts, identifiers=table, via=via, kept={"probes": by_probe}, notes=notes)


def _table_of(platform: str, series: str) -> pd.DataFrame:
    if not geo.PLATFORM.fullmatch(platform):
        return read_platform(Path(platform))
    try:
        with geo.find_platform(platform.upper(), series).reading() as file:
            return read_platform(file, platform.upper())
    except SourceUnavailable as error:
        raise InputError(
            f"its probes need the table of {platform}. {error} Or give that file with "
            f"{option('platform')}."
        ) from error
