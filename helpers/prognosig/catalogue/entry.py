"""A catalogue entry: all that is known of a named cohort, and the one way in which it is loaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from prognosig.catalogue.fields import TIMES, Fields
from prognosig.catalogue.geo_series import from_matrix
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.samples import rows_for
from prognosig.cohorts.vocabulary import PER_YEAR
from prognosig.errors import InputError, MissingColumn, SourceUnavailable, require_known
from prognosig.expression.gaps import fill_gaps
from prognosig.io import geo
from prognosig.io.columns import column_of
from prognosig.io.download import sha256_of
from prognosig.io.tables import read_table

SUBSET = "a subset of the array"
HOW_TO_MAP = (
    " Name the fields, or give a clinical file, in a cohort settings file: see docs/data.md."
)


@dataclass(frozen=True)
class Settings:
    """A user's help with a cohort: its columns by our field names, a clinical file, a unit."""

    fields: Mapping[str, str] = field(default_factory=dict)
    clinical: str = ""
    time_unit: str = ""


@dataclass(frozen=True)
class Copy:
    """A cohort as one source has it: a small public file, or the study's own deposit."""

    # Expression with the study's own sample table. By default, GEO's series matrix.
    read: Callable[[], Cohort] | None = None
    samples: int | None = None
    responses: tuple[int, int] | None = None  # known, and pCR
    sha256: str = ""  # of a version of the series matrix seen in 2026
    scale: str = "log2"
    deposited_as: str = "auto"  # the series matrix's own scale, where its values leave a doubt
    caveats: tuple[str, ...] = ()
    gene_caveat: str = ""


@dataclass(frozen=True)
class Entry:
    name: str
    fields: Fields
    compact: Copy | None = None
    original: Copy | None = None
    patient_list: Copy | None = None  # on `compact`, enough to find shared patients by number
    endpoint: str = ""
    keep_probes: bool = False
    keep: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # why: a field, its value

    def load(self, copy: str, settings: Settings | None = None) -> Cohort:
        """A cohort that cannot be read is as unavailable as one that cannot be had."""
        settings = settings or Settings()
        if settings.time_unit:
            require_known(settings.time_unit, PER_YEAR, "time unit")
            if {*self.fields.required, *settings.fields}.isdisjoint(TIMES):
                raise InputError(f"{self.name} has no times. Leave out `time_unit`.")
            own = self.fields.time_unit
            if own not in ("", settings.time_unit) and not (settings.clinical or settings.fields):
                raise InputError(f"The source of {self.name} is in {own}. Leave out `time_unit`.")
        try:
            return self._load(getattr(self, copy), settings, copy == "original")
        except InputError as error:
            remedy = HOW_TO_MAP * isinstance(error, MissingColumn)
            raise SourceUnavailable(f"{self.name}: {error}{remedy}") from error

    def _load(self, copy: Copy, settings: Settings, whole: bool) -> Cohort:
        series = geo.series_matrix(self.name, known_sha256=copy.sha256)
        from_geo = partial(from_matrix, self.name, series, self.keep_probes, copy.deposited_as)
        cohort = (copy.read or from_geo)()
        if settings.clinical:
            cohort = _with_file(cohort, Path(settings.clinical))
        _require_count("samples", len(cohort), copy.samples)
        for reason, (column, value) in self.keep.items():
            cohort = cohort.where(column_of(cohort.clinical, column) == value, reason)
        clinical, unit = self.fields.translate(cohort.clinical, settings.fields, settings.time_unit)
        if copy.responses:
            _require_count("known responses", clinical["response"].count(), copy.responses[0])
            _require_count("complete responses", clinical["response"].sum(), copy.responses[1])
        expression, notes = cohort.expression, list(cohort.notes)
        if "time" in clinical and not unit:
            notes.append("its times are in the source's own unit, which is not stated")
        if whole and (gaps := int(expression.isna().to_numpy().sum())):
            expression = fill_gaps(expression.dropna(axis=1, how="all"))
            notes.append(f"{gaps:,} gaps filled with gene medians")
        return replace(
            cohort,
            name=self.name,
            expression=expression,
            clinical=clinical,
            notes=tuple(notes),
            endpoint=self.endpoint,
            time_unit=unit,
            scale=copy.scale if expression.shape[1] else "no expression",
            caveats=copy.caveats,
            gene_caveat=copy.gene_caveat,
        )


def without_expression(samples: pd.DataFrame) -> Cohort:
    return Cohort("", samples[[]], samples)


def _with_file(cohort: Cohort, path: Path) -> Cohort:
    own = rows_for(read_table(path), cohort.patients, str(path))[0].rename_axis(None)
    samples = own.join(cohort.clinical.drop(columns=own.columns, errors="ignore"))
    return replace(cohort, clinical=samples, files={**cohort.files, str(path): sha256_of(path)})


def _require_count(what: str, found: float, expected: int | None) -> None:
    if expected not in (None, found):
        raise InputError(
            f"found {found:.0f} {what} where the study has {expected}. The source may have been "
            "reissued. If it is a GEO series, load_cohort can still read it, with data='geo'."
        )
