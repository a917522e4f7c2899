"""The `original` cohorts: the papers' own accessions, whole. Each is a declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from prognosig.cohorts import metabric
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.compact import hess_samples
from prognosig.cohorts.fields import STUDIES
from prognosig.cohorts.geo_series import from_matrix, on_platform, version_notes, version_of
from prognosig.cohorts.lung import DISEASE_FREE, adenocarcinomas
from prognosig.cohorts.matrices import read_matrix
from prognosig.cohorts.tables import index_by_sample, read_table
from prognosig.errors import InputError, MissingColumn, SourceUnavailable, require_known
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.scale import fill_gaps
from prognosig.sources import cbioportal, geo
from prognosig.sources.cache import cached
from prognosig.sources.download import sha256_of
from prognosig.sources.formats import read_yaml
from prognosig.sources.registry import Source

HESS_WORKBOOK = Source("hess/MDA133PredictorTrainAndValidation.xls", "", "", pinned=False)
METABRIC_ARRAYS = 1980
HOW_TO_MAP = (
    "Name the fields, or give a clinical file, in a cohort settings file: see docs/data.md."
)


@dataclass(frozen=True)
class Settings:
    """A user's help with a cohort: its columns by our field names, a clinical file, a unit."""

    fields: Mapping[str, str] = field(default_factory=dict)
    clinical: str = ""
    time_unit: str = ""


def read_settings(path: Path) -> dict[str, Settings]:
    """By cohort, from YAML. A clinical file is looked for beside the settings file."""
    settings = {}
    for name, entry in read_yaml(path).items():
        require_known(name, DECLARATIONS, f"cohort in {path}")
        if not isinstance(entry, dict) or not isinstance(entry.get("fields", {}), dict):
            raise InputError(
                f"{path}, {name}: give `fields` as a mapping, and `clinical` and `time_unit` as "
                "text."
            )
        for key in entry:
            require_known(key, ("fields", "clinical", "time_unit"), f"setting of {name} in {path}")
        clinical = str(path.resolve().parent / entry["clinical"]) if "clinical" in entry else ""
        settings[name] = Settings(entry.get("fields", {}), clinical, entry.get("time_unit", ""))
    return settings


@dataclass(frozen=True)
class Declaration:
    samples: int
    responses: tuple[int, int] | None = None  # known, and pCR
    sha256: str = ""  # of a version of the series matrix seen in 2026
    endpoint: str = ""
    keep_probes: bool = False
    read: Callable[[], Cohort] | None = None  # by default, the series matrix


@cached
def _read_probes(
    path: Path, sha256: str, platform: tuple[Path, str]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    matrix = read_matrix(path)
    return on_platform(
        pd.DataFrame(matrix.values.T, matrix.header, matrix.labels.iloc[:, 0], copy=False), platform
    )


def _on_u133a(name: str, source: Source, samples: pd.DataFrame, *also: tuple[Path, str]) -> Cohort:
    matrix, platform = version_of(source), version_of(geo.find_platform("GPL96"))
    expression, notes = _read_probes(*matrix, platform)
    # Column names may be those of the raw files, such as GSM107072.CEL.gz.
    expression.index = expression.index.str.replace(r".*(GSM\d+).*", r"\1", regex=True)
    clinical = index_by_sample(samples, expression.index, name).reindex(expression.index)
    files = {str(path): sha256 for path, sha256 in (matrix, platform, *also)}
    return Cohort(name, expression, clinical, notes=notes, files=files)


def _ur_rehman() -> Cohort:
    table = version_of(geo.supplement("GSE47561", "GSE47561_sample_characteristics.txt.gz"))
    matrix = geo.supplement("GSE47561", "GSE47561_log2_RMA_renormalized_data.txt.gz")
    return _on_u133a("GSE47561", matrix, read_table(table[0]), table)


def _hess() -> Cohort:
    return _on_u133a("Hess", HESS_WORKBOOK, hess_samples())


LUNG = partial(Declaration, endpoint=DISEASE_FREE, keep_probes=True)
DECLARATIONS = {
    "GSE25055": Declaration(
        310, (306, 57), "9f8a94a9226f38d16380d776ab007c0453c3d31c9915d69562d5854baf3d6777"
    ),
    "GSE25065": Declaration(
        198, (182, 42), "adac6710a8452be19e0f73070668b186a282ebeb34f9aaec09c884906034f6e9"
    ),
    "GSE20194": Declaration(
        278, (278, 56), "ad0467234c5b7440f63e4c6dd96b17b4e930ce155985d8c421641b4f74ebb7cb"
    ),
    "GSE20271": Declaration(
        178, (178, 26), "711fe86a702893a68290b3b6d46f31baa2257d07a3bf69197f079ef662becca3"
    ),
    "GSE22093": Declaration(
        103, (97, 28), "5c71ee1057b37094db1af5b39b002c81e7b1167813a9d55a9e19818cae2d7389"
    ),
    "GSE32646": Declaration(
        115, None, "1a0f6c79a73982c51386da46cd9623a8daad0c124f89ccdd9d8a773d8212cc40"
    ),
    "Hess": Declaration(133, (133, 34), read=_hess),
    "GSE47561": Declaration(1570, endpoint="relapse", read=_ur_rehman),
    "GSE90623": LUNG(211),
    "GSE31210": LUNG(246),
    "GSE50081": LUNG(181),
    "GSE30219": LUNG(307),
}


def declared(name: str, settings: Settings) -> Cohort:
    """A cohort that cannot be read is as unavailable as one that cannot be had."""
    try:
        return _load(name, DECLARATIONS[name], settings)
    except InputError as error:
        remedy = HOW_TO_MAP if isinstance(error, MissingColumn) else ""
        raise SourceUnavailable(f"{name}: {error} {remedy}".strip()) from error


def _load(name: str, declaration: Declaration, settings: Settings) -> Cohort:
    source = geo.series_matrix(name, known_sha256=declaration.sha256)
    cohort = (
        declaration.read()
        if declaration.read
        else from_matrix(name, source, declaration.keep_probes)
    )
    if settings.clinical:
        path = Path(settings.clinical)
        own = index_by_sample(read_table(path), cohort.patients, str(path)).reindex(cohort.patients)
        samples = own.join(cohort.clinical.drop(columns=own.columns, errors="ignore"))
        cohort = replace(
            cohort, clinical=samples, files={**cohort.files, str(path): sha256_of(path)}
        )
    _require_count("samples", len(cohort), declaration.samples)
    cohort = adenocarcinomas(cohort)
    clinical = STUDIES[name].translate(cohort.clinical, settings.fields, settings.time_unit)
    if declaration.responses:
        _require_count("known responses", clinical["response"].count(), declaration.responses[0])
        _require_count("complete responses", clinical["response"].sum(), declaration.responses[1])
    notes = (
        (f"longest follow-up read as {clinical['time'].max():.1f} years",)
        if "time" in clinical and not STUDIES[name].time_unit
        else ()
    )
    return _without_gaps(
        replace(
            cohort, clinical=clinical, endpoint=declaration.endpoint, notes=(*cohort.notes, *notes)
        )
    )


def _require_count(what: str, found: float, expected: int) -> None:
    if found != expected:
        raise InputError(
            f"found {found:.0f} {what} where the study has {expected}. The source may have been "
            "reissued; load_cohort can still read it as any other series, with data='geo'."
        )


def _without_gaps(cohort: Cohort) -> Cohort:
    gaps = int(cohort.expression.isna().to_numpy().sum())
    if not gaps:
        return cohort
    filled = fill_gaps(cohort.expression.dropna(axis=1, how="all"))
    return replace(
        cohort, expression=filled, notes=(*cohort.notes, f"{gaps:,} gaps filled with gene medians")
    )


def maqc(settings: Settings) -> Cohort:
    """The 230 patients of GSE20194 that the MAQC project used."""
    cohort = declared("GSE20194", settings)
    return cohort.where(cohort.clinical["use"].str.contains("MAQC_[TV]", na=False), "in MAQC-II")


@cached
def _metabric_halves(path: Path, sha256: str) -> dict[str, Cohort]:
    rows, genes, patients = cbioportal.read_study(path)
    expression = collapse(rows, hgnc_resolver().resolve_rows(genes.iloc[:, ::-1]))
    notes = version_notes(cbioportal.METABRIC, sha256)
    if len(expression) != METABRIC_ARRAYS:
        notes += (f"the archive has {len(expression):,} arrays, where it had {METABRIC_ARRAYS:,}",)
    del rows
    halves = {}
    for part in ("discovery", "validation"):
        clinical, whole = metabric.clinical_table(part, patients), metabric.scored(part)
        cohort = Cohort.join(
            f"{whole.name}_profiled",
            expression,
            clinical,
            endpoint=whole.endpoint,
            scores=whole.scores,
            notes=notes,
            files={str(path): sha256},
        )
        halves[part] = _without_gaps(replace(cohort, caveats=("cBioPortal's copy of the arrays",)))
    return halves


def metabric_profiled(part: str) -> Cohort:
    try:
        return _metabric_halves(*version_of(cbioportal.METABRIC))[part]
    except InputError as error:
        raise SourceUnavailable(f"METABRIC: {error}") from error
