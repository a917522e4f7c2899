"""A data set gives each role in the papers to a cohort, so that notebooks need not branch on it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from prognosig.catalogue import breast_response, breast_survival, geo_series, lung, simulated
from prognosig.catalogue.entry import Settings
from prognosig.catalogue.gene_sets import PLANTED, PUBLISHED, GeneSetLibrary
from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError, SourceUnavailable, require_known
from prognosig.io import geo
from prognosig.io.download import many_downloads
from prognosig.io.formats import read_yaml
from prognosig.io.registry import sources
from prognosig.signatures.registry import choose
from prognosig.signatures.signature import Signature

ENTRIES = {
    one.name: one for part in (breast_response, breast_survival, lung) for one in part.ENTRIES
}
Loader = Callable[[], Cohort]


@dataclass(frozen=True)
class Absent:
    """A role that this data set cannot fill."""

    needs: str

    def __call__(self) -> Cohort:
        raise SourceUnavailable(f"needs {self.needs}")


@dataclass(frozen=True)
class Named:
    """A role that a catalogue entry fills, whole or as `adapt` narrows it."""

    name: str
    adapt: Callable[[Cohort], Cohort] = lambda cohort: cohort
    copy: str = "compact"
    settings: Settings | None = None

    def __call__(self) -> Cohort:
        return self.adapt(ENTRIES[self.name].load(self.copy, self.settings))


@dataclass(frozen=True)
class DataSet:
    name: str
    roles: Mapping[str, Loader]
    gene_sets: GeneSetLibrary
    is_simulated: bool = False
    clinical_only: tuple[Loader, ...] = ()  # absent cohorts whose patient lists we do have

    def cohort(self, role: str) -> Cohort:
        require_known(role, self.roles, "role")
        return self.roles[role]()

    def needs(self, role: str) -> str:
        """What a missing cohort needs, in a few words for a figure or the ledger."""
        load = self.roles[role]
        if isinstance(load, Absent):
            return f"needs {load.needs}"
        return f"needs {getattr(load, 'name', role)}, which could not be had or read"

    def signatures(
        self,
        names: Iterable[str],
        allow_partial: bool = False,
        centring: str = "balanced",
        **options: Mapping[str, Any],
    ) -> dict[str, Signature]:
        """Published signatures, with this data set's gene lists and each one's `options`."""
        known = choose(self.gene_sets.signatures, allow_partial, options, centring=centring)
        for name in names:
            require_known(name, known, "signature")
        return {name: known[name] for name in names}

    def input_hashes(self) -> dict[str, str]:
        is_real = self.roles and not self.is_simulated
        return {source.path: source.sha256 for source in sources().values() if is_real}

    def prepare(self) -> dict[str, str]:
        """Fetch and parse everything into the cache. Return why any cohort is missing."""
        if self.is_simulated:
            return {}
        missing = {}
        wanted = {role: load for role, load in self.roles.items() if not isinstance(load, Absent)}
        with many_downloads():
            for source in tqdm(sources().values(), "Files", leave=False, disable=None):
                try:
                    source.fetch()
                except SourceUnavailable as error:
                    missing[source.path] = str(error)
            for role, load in tqdm(wanted.items(), "Cohorts", leave=False, disable=None):
                try:
                    load()
                except SourceUnavailable as error:
                    missing[role] = str(error)
        if set(wanted) <= set(missing):
            raise SourceUnavailable(next(iter(missing.values())))
        # A file that failed at first may have come with its cohort.
        arrived = {one.path for one in sources().values() if one.path in missing and one.local()}
        return {name: why for name, why in missing.items() if name not in arrived}


def _maqc(cohort: Cohort) -> Cohort:
    return cohort.where(cohort.clinical["use"].str.contains("MAQC_[TV]", na=False), "in MAQC-II")


OUTSIDE = Absent("a cohort from outside the papers, which `compact` has")
# For each role: what fills it in `compact`, and in `original`.
ROLES: dict[str, tuple[str | Loader, str | Loader]] = {
    "hatzis_discovery": ("GSE25055", "GSE25055"),
    "hatzis_validation": ("GSE25065", "GSE25065"),
    "gse20194": ("GSE20194", "GSE20194"),
    "maqc": ("GSE20194", Named("GSE20194", _maqc)),
    "gse20271": ("GSE20271", "GSE20271"),
    "gse22093": (Absent("GSE22093_series_matrix.txt.gz"), "GSE22093"),
    "gse32646": (Absent("GSE32646_series_matrix.txt.gz"), "GSE32646"),
    "hess": (Absent("MDA133PredictorTrainAndValidation.xls"), "Hess"),
    "tnbc_transcriptome": ("GSE25055_TNBC", Named("GSE25055", Cohort.triple_negative)),
    "unrelated_response": ("GSE16446", OUTSIDE),
    "metabric_discovery": ("METABRIC_discovery", "METABRIC_discovery"),
    "metabric_validation": ("METABRIC_validation", "METABRIC_validation"),
    "metabric_discovery_profiled": ("METABRIC_200", "METABRIC_discovery_profiled"),
    "metabric_validation_profiled": (
        Absent("METABRIC's expression (brca_metabric.tar.gz)"),
        "METABRIC_validation_profiled",
    ),
    "ur_rehman": ("NKI", "GSE47561"),
    "scanb": ("GSE96058", OUTSIDE),
    "ispy2": ("GSE173839", OUTSIDE),
    "bild": ("GSE3143", OUTSIDE),
    "lung_whole_array": ("Beer", OUTSIDE),
    "lung": (Named("GSE31210", lambda one: one.with_caveat("stand-in for GSE90623")), "GSE90623"),
    "lung_transfer_a": ("GSE50081", "GSE50081"),
    "lung_transfer_b": ("GSE30219", "GSE30219"),
    "lung_transfer_c": (Absent("GSE90623, whose place GSE31210 takes here"), "GSE31210"),
}


# By name: the cohorts, of which the first keeps a shared patient.
COLLECTIONS = {
    "breast-response": ["GSE25055", "GSE25065", "GSE173839", "GSE16446", "GSE20271", "GSE20194"],
    "breast-survival": ["METABRIC_200", "GSE96058", "GSE3143", "NKI"],
    "lung": ["GSE31210", "GSE50081", "GSE30219", "Beer"],
}


def _real(copy: str, settings: Mapping[str, Settings]) -> DataSet:
    roles: dict[str, Loader] = {}
    for role, choices in ROLES.items():
        chosen = choices[copy == "original"]
        load = Named(chosen) if isinstance(chosen, str) else chosen
        if isinstance(load, Named):
            load = replace(load, copy=copy, settings=settings.get(load.name))
        roles[role] = load
    listed = [name for name, one in ENTRIES.items() if one.patient_list and not getattr(one, copy)]
    lists = tuple(Named(name, copy="patient_list") for name in listed)
    return DataSet(copy, roles, PUBLISHED, clinical_only=lists)


_DISCOVERY = ("SIM_discovery", 300)
_OVERLAPPING = partial(simulated.breast, "SIM_overlapping", 200, (*_DISCOVERY, 80))
_SURVIVAL_A = partial(simulated.breast, "SIM_survival_A", 600)
_SURVIVAL_B = partial(simulated.breast, "SIM_survival_B", 600)
SIMULATED = DataSet(
    "simulated",
    {
        "hatzis_discovery": partial(simulated.breast, *_DISCOVERY),
        "hatzis_validation": partial(simulated.breast, "SIM_validation", 200),
        "gse20194": _OVERLAPPING,
        "maqc": _OVERLAPPING,
        "gse20271": partial(simulated.breast, "SIM_trial_A", 120),
        "gse22093": partial(simulated.breast, "SIM_trial_B", 100),
        "gse32646": partial(simulated.breast, "SIM_trial_C", 100),
        "hess": partial(simulated.breast, "SIM_trial_D", 100),
        "tnbc_transcriptome": lambda: simulated.breast("SIM_profiled", 300).triple_negative(),
        "unrelated_response": lambda: simulated.breast("SIM_unrelated", 300).with_er("negative"),
        "metabric_discovery": _SURVIVAL_A,
        "metabric_validation": _SURVIVAL_B,
        "metabric_discovery_profiled": _SURVIVAL_A,
        "metabric_validation_profiled": _SURVIVAL_B,
        "ur_rehman": partial(simulated.breast, "SIM_survival_C", 400),
        "scanb": partial(simulated.breast, "SIM_sequenced", 200),
        "ispy2": partial(simulated.breast, "SIM_trial_E", 100),
        "bild": partial(simulated.breast, "SIM_survival_D", 150),
        "lung_whole_array": partial(simulated.lung, "SIM_lung_D", 90),
        "lung": partial(simulated.lung, "SIM_lung", 220),
        "lung_transfer_a": partial(simulated.lung, "SIM_lung_A", 130),
        "lung_transfer_b": partial(simulated.lung, "SIM_lung_B", 100),
        "lung_transfer_c": partial(simulated.lung, "SIM_lung_C", 100),
    },
    PLANTED,
    is_simulated=True,
)


def _shuffled(load: Loader) -> Cohort:
    return simulated.shuffle_outcomes(load())


SHUFFLED = replace(
    SIMULATED,
    name="shuffled",
    roles={role: partial(_shuffled, load) for role, load in SIMULATED.roles.items()},
)
OWN_FILES = DataSet("own files", {}, PUBLISHED)


def data_set(name: str, cohort_settings: str = "") -> DataSet:
    """A data set, which gives each role in the papers to a cohort.

    Parameters
    ----------
    name : str
        "compact", "original", "simulated" or "shuffled".
    cohort_settings : str
        A YAML file that helps with the `original` cohorts' clinical fields.

    Returns
    -------
    DataSet
        With `cohort(role)`, `signatures(names)` and its `gene_sets`.

    Examples
    --------
    >>> from prognosig.catalogue import data_set
    >>> data_set("simulated").cohort("lung")
    <Cohort SIM_lung: 220 samples x 1,000 genes; log2>
    """
    made = {one.name: one for one in (SIMULATED, SHUFFLED)}
    require_known(name, ["compact", "original", *made], "data set")
    if cohort_settings and name != "original":
        raise InputError(
            "Cohort settings are for the original data. Add --data original, or DATA=original."
        )
    settings = read_settings(Path(cohort_settings)) if cohort_settings else {}
    return made.get(name) or _real(name, settings)


def read_settings(path: Path) -> dict[str, Settings]:
    """By cohort, from YAML. A clinical file is looked for beside the settings file."""
    settings = {}
    for name, entry in read_yaml(path).items():
        require_known(name, _by_name("original"), f"cohort in {path}")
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


def load_cohort(
    name: str,
    data: str | None = None,
    *,
    fields: Mapping[str, str] | None = None,
    clinical: str = "",
    time_unit: str = "",
    scale: str = "auto",
) -> Cohort:
    """A cohort by its name or its role, or any GEO series.

    Parameters
    ----------
    name : str
        A series is "GSE123" or "GSE123-GPL96".
    data : str, optional
        Where to look: a data set, or "geo" for a series with GEO's own fields. By default in
        `compact`, whose copies have fewer genes, then among the `original` cohorts, then at GEO.
    fields : mapping, optional
        For a catalogue cohort: its columns, by our field names.
    clinical : str
        For a catalogue cohort: a file of further columns.
    time_unit : str
        For a catalogue cohort: "days", "months" or "years", as its source has them.
    scale : str, default "auto"
        For any other series: overrules what is recognised.

    Returns
    -------
    Cohort
        A catalogue cohort speaks our vocabulary, with times in years.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> load_cohort("hatzis_discovery", data="simulated")
    <Cohort SIM_discovery: 300 samples x 877 genes; log2>
    """
    settings, name = Settings(fields or {}, clinical, time_unit), name.strip()
    known: dict[str, Loader] = {}
    if data in (None, "original"):
        known |= _by_name("original")
    if data == "compact" or (data is None and settings == Settings()):
        roles = data_set("compact").roles.items()
        known |= {role: load for role, load in roles if data or not isinstance(load, Absent)}
        known |= _by_name("compact")
    elif data not in (None, "geo"):
        known |= data_set(data).roles
    name = name if name in known else {key.lower(): key for key in known}.get(name.lower(), name)
    accession = geo.ACCESSION.fullmatch(name.upper())
    load: Loader
    if name not in known and accession and data in (None, "original", "geo"):
        load = partial(geo_series.load_series, accession[1], accession[2] or "", scale)
    else:
        require_known(name, known, "cohort")
        load = known[name]
        if scale != "auto":
            raise InputError(
                f"The scale of {name} is known. Leave out `scale`, or read the series with "
                "data='geo'."
            )
    if isinstance(load, Named):
        return replace(load, settings=settings)()
    if settings != Settings():
        raise InputError(
            f"fields, clinical and time_unit are for the catalogue's cohorts, not {name}."
        )
    return load()


def _by_name(copy: str) -> dict[str, Loader]:
    return {name: Named(name, copy=copy) for name, one in ENTRIES.items() if getattr(one, copy)}
