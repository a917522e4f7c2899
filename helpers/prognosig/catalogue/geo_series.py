"""GEO's series, sample tables and platforms as cohorts."""

import logging
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.geo_files import REGISTERED
from prognosig.cohorts.lung import with_gene_names
from prognosig.cohorts.samples import rows_for
from prognosig.cohorts.user_files import read_cohort
from prognosig.errors import InputError, SourceUnavailable, examples, naming
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.identifiers import probe_name
from prognosig.expression.platforms import (
    loss_through_accessions,
    platform_and_species,
    probe_identifiers,
)
from prognosig.expression.scale import converted, settle
from prognosig.io import geo
from prognosig.io.cache import cached
from prognosig.io.download import sha256_of
from prognosig.io.formats import text_table
from prognosig.io.matrices import read_matrix
from prognosig.io.registry import Source
from prognosig.io.series_matrix import read_series_matrix
from prognosig.io.soft import read_platform

NO_GENES = "no platform table names its genes, so the columns are probes"
Reader = Callable[[Path], pd.DataFrame]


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
def genes_by_probe(path: Path, sha256: str, platform: str, human: bool) -> pd.DataFrame:
    """Its identifiers, and each probe's `gene`. Other species keep the platform's own symbols."""
    identifiers = probe_identifiers(read_platform(path, platform))
    if human and not identifiers.empty:
        return identifiers.assign(gene=hgnc_resolver().resolve_rows(identifiers))
    return identifiers.assign(gene=identifiers.get("symbol", ""))


def on_platform(
    probes: pd.DataFrame, known: pd.DataFrame, keep_probes: bool = False, scale: str = "auto"
) -> Cohort:
    """Logged, and collapsed to genes by the papers' highest-mean rule."""
    logged, conversion = converted(probes, settle(probes, scale, hint="linear"))
    genes = [gene or None for gene in known["gene"].reindex(logged.columns).fillna("")]
    notes = (conversion,) * bool(conversion)
    if not any(genes):
        logged, notes = logged.rename(columns=probe_name), (*notes, NO_GENES)
    else:
        logged = with_gene_names(logged, genes) if keep_probes else collapse(logged, genes)
        notes += loss_through_accessions(known.drop(columns="gene"), genes)
    features = "probes" if keep_probes or not any(genes) else "genes"
    return Cohort("", logged, logged[[]], notes=notes, features=features)


@cached
def _samples_of(path: Path, sha256: str) -> tuple[pd.DataFrame, bool]:
    """GEO's fields, and whether there are values."""
    series = read_series_matrix(path, allow_empty=True)
    return series.samples, not series.values.empty


@cached
def _parse(matrix: tuple[Path, str], known: pd.DataFrame, keep_probes: bool, scale: str) -> Cohort:
    series = read_series_matrix(matrix[0])
    with naming(matrix[0]):
        return replace(
            on_platform(series.values, known, keep_probes, scale), clinical=series.samples
        )


def from_matrix(
    name: str, source: Source, keep_probes: bool = False, scale: str = "auto"
) -> Cohort:
    """The clinical table is GEO's own fields, as text."""
    matrix, series = version_of(source), name.partition("-")[0]
    samples, has_values = _samples_of(*matrix)
    with naming(matrix[0]):
        platform, species = platform_and_species(samples)
    human, known, files = species in ("", "Homo sapiens"), pd.DataFrame({"gene": []}), [matrix]
    if not has_values:
        try:
            if not human:
                raise SourceUnavailable(f"We read NCBI's counts for human series, not {species}.")
            counts = geo.find_counts(series)
        except SourceUnavailable as error:
            with naming(f"{series} has no counts of NCBI's to be had. {error}"):
                read_series_matrix(matrix[0])  # its complaint names the supplementary files
        files.append(version_of(counts))
        with counts.reading():
            cohort = _from_counts(*files[1], samples, scale)
    else:
        # An analysis of probes does without their genes, if it must.
        with suppress(SourceUnavailable, InputError) if keep_probes else nullcontext():
            if keep_probes and platform in REGISTERED:
                entrez = REGISTERED[platform]()
                known = pd.DataFrame({"gene": hgnc_resolver().resolve(entrez)}, entrez.index)
            else:
                table = geo.find_platform(platform, series)
                version = version_of(table)
                with table.reading():
                    known = genes_by_probe(*version, platform, human)
                files.append(version)
        cohort = _parse(matrix, known[~known.index.duplicated()], keep_probes, scale)
    notes = (*cohort.notes, *version_notes(source, matrix[1]))
    return replace(cohort, name=name, notes=notes, files={str(path): sha for path, sha in files})


@cached
def _from_counts(path: Path, sha256: str, samples: pd.DataFrame, scale: str) -> Cohort:
    scale = "counts" if scale == "auto" else scale
    x = read_cohort(path, genes="rows", identifiers="entrez", scale=scale).expression
    counted = samples.index.intersection(x.index)
    if counted.empty:
        raise InputError(f"{path} has none of this series' samples. Get it from GEO again.")
    notes = ["NCBI's own counts, converted to log2(counts per million + 1)"]
    if len(uncounted := samples.index.difference(counted)):
        notes.append(f"NCBI has no counts for {examples(uncounted)}")
    return Cohort("", x.loc[counted], samples.loc[counted], notes=tuple(notes))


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


def table_of_probes(path: Path) -> pd.DataFrame:
    matrix = read_matrix(path)
    # Column names may be those of the raw files, such as GSM107072.CEL.gz.
    samples = pd.Index(matrix.header).str.replace(r".*(GSM\d+).*", r"\1", regex=True)
    return pd.DataFrame(matrix.values.T, samples, matrix.labels.iloc[:, 0], copy=False)


@cached
def _read_probes(read: Reader, path: Path, sha256: str, known: pd.DataFrame) -> Cohort:
    return on_platform(read(path), known)


def on_u133a(
    name: str, source: Source, read: Reader, samples: pd.DataFrame, *also: tuple[Path, str]
) -> Cohort:
    """From a table of probes, and a sample table that came separately."""
    matrix, platform = version_of(source), version_of(geo.find_platform("GPL96"))
    known = genes_by_probe(*platform, "GPL96", True)
    with source.reading():
        cohort = _read_probes(read, *matrix, known)
    rows = rows_for(samples, cohort.patients, name)[0]
    clinical = rows.assign(**{str(rows.index.name): rows.index}).rename_axis(None)
    files = {str(path): sha256 for path, sha256 in (matrix, platform, *also)}
    return replace(cohort, name=name, clinical=clinical, files=files)
