"""A data set gives each role in the papers to a cohort, so that notebooks need not branch on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from prognosig.cohorts import compact, geo_series, metabric, original, simulated
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.gene_sets import PLANTED, PUBLISHED, GeneSetLibrary
from prognosig.cohorts.original import Settings, read_settings
from prognosig.errors import InputError, SourceUnavailable, require_known
from prognosig.sources import geo
from prognosig.sources.registry import sources

Loader = Callable[[], Cohort]


@dataclass(frozen=True)
class Absent:
    """A role that this data set cannot fill."""

    needs: str

    def __call__(self) -> Cohort:
        raise SourceUnavailable(f"needs {self.needs}")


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
        what = (
            load.needs
            if isinstance(load, Absent)
            else f"{ORIGINAL_ROLES.get(role, role.replace('_', ' '))}"
        )
        return f"needs {what}" + ", which could not be had or read" * (not isinstance(load, Absent))

    def input_hashes(self) -> dict[str, str]:
        return (
            {}
            if self.is_simulated or not self.roles
            else {source.path: source.sha256 for source in sources().values()}
        )

    def prepare(self) -> dict[str, str]:
        """Fetch and parse everything into the cache. Return why any cohort is missing."""
        if self.is_simulated:
            return {}
        for source in tqdm(sources().values(), "Files", leave=False, disable=None):
            source.fetch()
        missing = {}
        for role, load in tqdm(self.roles.items(), "Cohorts", leave=False, disable=None):
            try:
                if not isinstance(load, Absent):
                    load()
            except SourceUnavailable as error:
                missing[role] = str(error)
        return missing


COMPACT_COHORTS: dict[str, Loader] = {
    "GSE25055": partial(compact.hatzis, "GSE25055"),
    "GSE25065": partial(compact.hatzis, "GSE25065"),
    "GSE25055_TNBC": compact.hatzis_tnbc,
    "GSE20194": compact.gse20194,
    "GSE16446": compact.gse16446,
    "METABRIC_discovery": partial(metabric.scored, "discovery"),
    "METABRIC_validation": partial(metabric.scored, "validation"),
    "METABRIC_200": compact.metabric_200,
    "NKI": compact.nki,
    **{name: partial(compact.lung, name) for name in ("GSE31210", "GSE50081", "GSE30219")},
}

COMPACT = DataSet(
    "compact",
    {
        "hatzis_discovery": COMPACT_COHORTS["GSE25055"],
        "hatzis_validation": COMPACT_COHORTS["GSE25065"],
        "gse20194": COMPACT_COHORTS["GSE20194"],
        "maqc": COMPACT_COHORTS["GSE20194"],
        "gse20271": Absent("GSE20271_series_matrix.txt.gz"),
        "gse22093": Absent("GSE22093_series_matrix.txt.gz"),
        "gse32646": Absent("GSE32646_series_matrix.txt.gz"),
        "hess": Absent("MDA133PredictorTrainAndValidation.xls"),
        "tnbc_transcriptome": COMPACT_COHORTS["GSE25055_TNBC"],
        "unrelated_response": COMPACT_COHORTS["GSE16446"],
        "metabric_discovery": COMPACT_COHORTS["METABRIC_discovery"],
        "metabric_validation": COMPACT_COHORTS["METABRIC_validation"],
        "metabric_discovery_profiled": COMPACT_COHORTS["METABRIC_200"],
        "metabric_validation_profiled": Absent("METABRIC's expression (brca_metabric.tar.gz)"),
        "ur_rehman": COMPACT_COHORTS["NKI"],
        "lung": lambda: replace(compact.lung("GSE31210"), caveats=("stand-in for GSE90623",)),
        "lung_transfer_a": COMPACT_COHORTS["GSE50081"],
        "lung_transfer_b": COMPACT_COHORTS["GSE30219"],
        "lung_transfer_c": Absent("GSE90623, whose place GSE31210 takes here"),
    },
    PUBLISHED,
    clinical_only=(
        partial(compact.clinical_only, "GSE20271"),
        partial(compact.clinical_only, "Hess"),
    ),
)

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
ORIGINAL_ROLES = {
    "hatzis_discovery": "GSE25055",
    "hatzis_validation": "GSE25065",
    "gse20194": "GSE20194",
    "gse20271": "GSE20271",
    "gse22093": "GSE22093",
    "gse32646": "GSE32646",
    "hess": "Hess",
    "ur_rehman": "GSE47561",
    "lung": "GSE90623",
    "lung_transfer_a": "GSE50081",
    "lung_transfer_b": "GSE30219",
}


def _original(settings: Mapping[str, Settings]) -> DataSet:
    def declared(name: str) -> Loader:
        return partial(original.declared, name, settings.get(name, Settings()))

    roles = {role: declared(name) for role, name in ORIGINAL_ROLES.items()}
    roles["maqc"] = partial(original.maqc, settings.get("GSE20194", Settings()))
    roles["tnbc_transcriptome"] = lambda: declared("GSE25055")().triple_negative()
    roles["unrelated_response"] = Absent("a cohort from outside the papers, which `compact` has")
    for part in ("discovery", "validation"):
        roles[f"metabric_{part}"] = partial(metabric.scored, part)
        roles[f"metabric_{part}_profiled"] = partial(original.metabric_profiled, part)
    roles["lung_transfer_c"] = declared("GSE31210")
    return DataSet("original", roles, PUBLISHED)


def data_set(name: str, cohort_settings: str = "") -> DataSet:
    """`cohort_settings` is a YAML file that helps with the `original` cohorts' clinical fields."""
    if name == "original":
        return _original(read_settings(Path(cohort_settings)) if cohort_settings else {})
    fixed = {one.name: one for one in (COMPACT, SIMULATED, SHUFFLED)}
    require_known(name, [*fixed, "original"], "data set")
    return fixed[name]


def load_cohort(
    name: str,
    data: str | None = None,
    *,
    fields: Mapping[str, str] | None = None,
    clinical: str = "",
    time_unit: str = "",
    scale: str = "auto",
) -> Cohort:
    """A cohort by its name or its role, or any GEO series, as "GSE123" or "GSE123-GPL96".

    By default a name is looked up in `compact`, whose copies have fewer genes, then among the
    `original` cohorts, then at GEO. `data` says where to look: a data set, or "geo" for a series
    with GEO's own fields. For an original cohort, `fields` maps our field names to its columns,
    `clinical` is a file of further columns, and `time_unit` is "days", "months" or "years".
    `scale` overrules what is recognised in any other series.
    """
    settings = Settings(fields or {}, clinical, time_unit)
    known: dict[str, Loader] = {}
    if data in (None, "original"):
        known |= {key: partial(original.declared, key, settings) for key in original.DECLARATIONS}
    if data == "compact" or (data is None and settings == Settings()):
        roles = {role: load for role, load in COMPACT.roles.items() if not isinstance(load, Absent)}
        known |= roles | COMPACT_COHORTS
    elif data not in (None, "geo"):
        known |= data_set(data).roles
    name = name.strip()
    name = name if name in known else {key.lower(): key for key in known}.get(name.lower(), name)
    accession = geo.ACCESSION.fullmatch(name.upper())
    if name not in known and accession and data in (None, "original", "geo"):
        if settings != Settings():
            raise InputError(
                f"fields, clinical and time_unit are for the papers' cohorts; {name} comes with "
                "GEO's own fields."
            )
        return geo_series.load_series(accession[1], accession[2] or "", scale)
    require_known(name, known, "cohort")
    return known[name]()
