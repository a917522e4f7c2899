"""A data set gives each role in the papers to a cohort, so that notebooks need not branch on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from tqdm import tqdm

from prognosig.cohorts import compact, simulated
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.gene_sets import PLANTED, PUBLISHED, GeneSetLibrary
from prognosig.errors import SourceUnavailable, require_known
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

    def input_hashes(self) -> dict[str, str]:
        return (
            {}
            if self.is_simulated
            else {source.path: source.sha256 for source in sources().values()}
        )

    def prepare(self) -> None:
        """Fetch every file, and parse every cohort into the cache."""
        if self.is_simulated:
            return
        for source in tqdm(sources().values(), "Files", leave=False, disable=None):
            source.fetch()
        for load in tqdm(self.roles.values(), "Cohorts", leave=False, disable=None):
            if not isinstance(load, Absent):
                load()


COMPACT_COHORTS: dict[str, Loader] = {
    "GSE25055": partial(compact.hatzis, "GSE25055"),
    "GSE25065": partial(compact.hatzis, "GSE25065"),
    "GSE25055_TNBC": compact.hatzis_tnbc,
    "GSE20194": compact.gse20194,
    "GSE16446": compact.gse16446,
    "METABRIC_discovery": partial(compact.metabric, "discovery"),
    "METABRIC_validation": partial(compact.metabric, "validation"),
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
    },
    PUBLISHED,
    clinical_only=(
        partial(compact.clinical_only, "GSE20271"),
        partial(compact.clinical_only, "Hess"),
    ),
)

_DISCOVERY = ("SIM_discovery", 300)
_SURVIVAL_A = partial(simulated.breast, "SIM_survival_A", 600)
_SURVIVAL_B = partial(simulated.breast, "SIM_survival_B", 600)
SIMULATED = DataSet(
    "simulated",
    {
        "hatzis_discovery": partial(simulated.breast, *_DISCOVERY),
        "hatzis_validation": partial(simulated.breast, "SIM_validation", 200),
        "gse20194": partial(simulated.breast, "SIM_overlapping", 200, (*_DISCOVERY, 80)),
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
DATA_SETS = {one.name: one for one in (COMPACT, SIMULATED, SHUFFLED)}


def data_set(name: str) -> DataSet:
    require_known(name, DATA_SETS, "data set")
    return DATA_SETS[name]


def load_cohort(name: str, data: str = "compact") -> Cohort:
    """A cohort by its name, such as "GSE25055" or "NKI", or by its role in the data set `data`."""
    known = {**data_set(data).roles, **(COMPACT_COHORTS if data == "compact" else {})}
    name = {key.lower(): key for key in known}.get(name.strip().lower(), name)
    require_known(name, known, "cohort")
    return known[name]()
