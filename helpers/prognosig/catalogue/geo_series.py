"""GEO's series, sample tables and platforms as cohorts."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.lung import with_gene_names
from prognosig.cohorts.samples import rows_for
from prognosig.errors import naming
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.identifiers import probe_name
from prognosig.expression.platforms import platform_and_species, probe_identifiers
from prognosig.expression.scale import to_log2
from prognosig.io import geo
from prognosig.io.cache import cached
from prognosig.io.download import sha256_of
from prognosig.io.formats import text_table
from prognosig.io.matrices import read_matrix
from prognosig.io.registry import Source
from prognosig.io.series_matrix import read_series_matrix
from prognosig.io.soft import read_platform

NO_GENES = "names no genes, so the columns are probes"


def version_of(source: Source) -> tuple[Path, str]:
    """A fetched file and its hash. Cached steps take both, so a reissued file is read anew."""
    path = source.fetch()
    return path, sha256_of(path)


def version_notes(source: Source, sha256: str) -> tuple[str, ...]:
    note = (
        f"{source.cached.name} is not the version that we know (its SHA-256 starts {sha256[:12]})"
    )
    return () if source.sha256 in ("", sha256) else (note,)


@cached
def genes_by_probe(path: Path, sha256: str, human: bool) -> pd.Series:
    """Probes that match several genes have none. Other species keep the platform's own symbols."""
    identifiers = probe_identifiers(read_platform(path))
    identifiers = identifiers if human else identifiers.filter(["symbol"])
    if identifiers.empty:
        return pd.Series(dtype=object)
    genes = (
        hgnc_resolver().resolve_rows(identifiers)
        if human
        else identifiers["symbol"].replace("", None)
    )
    return pd.Series(genes, identifiers.index, dtype=object).dropna()


def on_platform(
    probes: pd.DataFrame,
    platform: tuple[Path, str],
    human: bool = True,
    keep_probes: bool = False,
    scale: str = "auto",
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Logged, and collapsed to genes by the papers' highest-mean rule; and notes on that."""
    logged, conversion = to_log2(probes, scale)
    known = genes_by_probe(*platform, human).to_dict()
    genes = [known.get(probe) for probe in logged.columns]
    notes = (conversion,) if conversion else ()
    if not any(genes):
        return logged.rename(columns=probe_name), (*notes, f"{platform[0].name} {NO_GENES}")
    return with_gene_names(logged, genes) if keep_probes else collapse(logged, genes), notes


@cached
def _platform_of(path: Path, sha256: str) -> str:
    samples = read_series_matrix(path).samples
    with naming(path):
        return platform_and_species(samples)[0]


@cached
def _parse(
    name: str, matrix: tuple[Path, str], platform: tuple[Path, str], keep_probes: bool, scale: str
) -> Cohort:
    series = read_series_matrix(matrix[0])
    human = platform_and_species(series.samples)[1] in ("", "Homo sapiens")
    with naming(matrix[0]):
        expression, notes = on_platform(series.values, platform, human, keep_probes, scale)
    files = {str(path): sha256 for path, sha256 in (matrix, platform)}
    features = "probes" if keep_probes or any(NO_GENES in note for note in notes) else "genes"
    return Cohort(name, expression, series.samples, notes=notes, features=features, files=files)


def from_matrix(
    name: str, source: Source, keep_probes: bool = False, scale: str = "auto"
) -> Cohort:
    """The clinical table is GEO's own fields, as text."""
    matrix = version_of(source)
    cohort = _parse(
        name, matrix, version_of(geo.find_platform(_platform_of(*matrix))), keep_probes, scale
    )
    return replace(cohort, notes=(*cohort.notes, *version_notes(source, matrix[1])))


def load_series(accession: str, platform: str = "", scale: str = "auto") -> Cohort:
    name = f"{accession}-{platform}" if platform else accession
    cohort = from_matrix(name, geo.find_series_matrix(accession, platform), scale=scale)
    for note in cohort.notes:
        logging.getLogger("prognosig").warning("%s: %s.", name, note)
    return cohort


def geo_fields(source: str) -> pd.DataFrame:
    """A registered sample table by accession, with its title and a column per characteristic."""
    table = text_table(source).set_index("geo_accession").rename_axis(None)
    table = table.filter(regex=r":ch1$|^title$|^source_name_ch1$")
    return table.rename(columns=lambda name: name.removesuffix(":ch1"))


def probes_to_genes(
    probes: pd.DataFrame, entrez: pd.Series, rule: str = "highest_mean"
) -> pd.DataFrame:
    return collapse(probes, hgnc_resolver().resolve(entrez.reindex(probes.columns)), rule)


@cached
def _read_probes(
    path: Path, sha256: str, platform: tuple[Path, str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    matrix = read_matrix(path)
    probes = pd.DataFrame(matrix.values.T, matrix.header, matrix.labels.iloc[:, 0], copy=False)
    return on_platform(probes, platform)


def on_u133a(name: str, source: Source, samples: pd.DataFrame, *also: tuple[Path, str]) -> Cohort:
    """From a plain table of probes, and a sample table that came separately."""
    matrix, platform = version_of(source), version_of(geo.find_platform("GPL96"))
    expression, notes = _read_probes(*matrix, platform)
    # Column names may be those of the raw files, such as GSM107072.CEL.gz.
    expression.index = expression.index.str.replace(r".*(GSM\d+).*", r"\1", regex=True)
    rows = rows_for(samples, expression.index, name)[0]
    clinical = rows.assign(**{str(rows.index.name): rows.index}).rename_axis(None)
    files = {str(path): sha256 for path, sha256 in (matrix, platform, *also)}
    return Cohort(name, expression, clinical, notes=notes, files=files)
