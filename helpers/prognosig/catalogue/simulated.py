"""Seeded cohorts with planted truth, on the real signature genes. They need no download.

Breast tumours have a subtype and three programmes. Response rises with proliferation and with
ER-negativity; in triple-negative tumours it falls with stroma. Proliferation predicts survival in
ER-positive patients only. Each cohort is its own batch, and one repeats another's patients.
"""

import zlib
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from prognosig.catalogue.lung import DISEASE_FREE
from prognosig.cohorts.cohort import Cohort
from prognosig.io.formats import packaged_table
from prognosig.signatures.breast import SUBTYPES

PROGRAMMES = ("proliferation", "stroma", "immune")
GENES_PER_PROGRAMME, NOISE_GENES = 60, 400
SUBTYPE_SHARES = (0.30, 0.10, 0.32, 0.22, 0.06)
ER_POSITIVE = {"Basal": 0.05, "Her2": 0.4, "LumA": 0.97, "LumB": 0.95, "Normal": 0.7}
PROLIFERATION = {"Basal": 0.6, "Her2": 0.4, "LumA": -0.8, "LumB": 0.4, "Normal": -0.8}
LUNG_GENES, LUNG_PROGNOSTIC = 1000, 60
OUTCOMES = ["response", "time", "event", "relapse", "relapse_time", "follow_up"]


def rng_for(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode()))


@cache
def gene_model() -> pd.DataFrame:
    """Each breast gene's baseline, its shift in each subtype, and its loading on each programme."""
    files = ("pam50", "oncotype_dx", "mammaprint", "ggi", "gene76", "endopredict", "juul", "farmer")
    tables = {
        name: packaged_table(name)
        .query("symbol != ''")
        .drop_duplicates("symbol")
        .set_index("symbol")
        for name in files
    }
    own = {
        name: [f"SIM_{name.upper()}_{i}" for i in range(GENES_PER_PROGRAMME)] for name in PROGRAMMES
    }
    names = [gene for table in tables.values() for gene in table.index]
    names += ["TOP2A", "LAPTM4B", *(gene for genes in own.values() for gene in genes)]
    names += [f"SIM_NOISE_{i}" for i in range(NOISE_GENES)]
    genes = pd.DataFrame(0.0, list(dict.fromkeys(names)), [*SUBTYPES, *PROGRAMMES])
    genes.update(tables["pam50"][list(SUBTYPES)])
    groups = tables["oncotype_dx"]["group"]
    for loadings in (
        -3 * tables["mammaprint"]["template"],
        0.6 * tables["ggi"]["weight"],
        0.6 * tables["juul"]["weight"],
        pd.Series(0.6, [*groups.index[groups == "proliferation"], "TOP2A"]),
    ):
        genes.loc[loadings.index, "proliferation"] = loadings
    genes.loc[tables["farmer"].index, "stroma"] = 0.7
    for programme, members in own.items():
        genes.loc[members, programme] = 0.6
    return genes.assign(baseline=rng_for("baseline").uniform(6, 11, len(genes)))


def programme_genes(programme: str) -> list[str]:
    genes = gene_model()
    return genes.index[genes[programme] > 0].to_list()


def _tumours(name: str, n: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """True expression, before any measurement, and the clinical table."""
    rng, genes = rng_for(name), gene_model()
    subtype = pd.Series(rng.choice(SUBTYPES, n, p=SUBTYPE_SHARES))
    activity = rng.normal(size=(n, len(PROGRAMMES)))
    activity[:, 0] = 0.8 * activity[:, 0] + subtype.map(PROLIFERATION)
    proliferation, stroma, immune = activity.T
    truth = genes[subtype].T.to_numpy() + activity @ genes[list(PROGRAMMES)].T.to_numpy()
    truth += genes["baseline"].to_numpy() + rng.normal(0, 0.6, truth.shape)

    er = rng.random(n) < subtype.map(ER_POSITIVE).to_numpy()
    pr, her2 = er & (rng.random(n) < 0.75), (subtype == "Her2").to_numpy() & (rng.random(n) < 0.8)
    receptors = {"er": er, "pr": pr, "her2": her2}
    size = rng.lognormal(3.2, 0.45, n).round()
    t_stage = np.digitize(size, [17, 30, 42]) + 1
    logit = -1.9 + 1.2 * proliferation + 0.8 * ~er + (~er & ~her2) * (0.4 * immune - 1.4 * stroma)
    hazard = 0.05 * np.exp(np.where(er, 1.3 * proliferation, 0.3))
    relapse, censoring = rng.exponential(1 / hazard), rng.uniform(2, 16, n)
    death = relapse + rng.exponential(1.5, n)
    clinical = {
        "patient": [f"P{zlib.crc32(name.encode()) % 9973}-{i}" for i in range(n)],
        "age": rng.normal(54, 11, n).round(1),
        "response": (rng.random(n) < expit(logit)).astype(float),
        **{name: np.where(flags, "positive", "negative") for name, flags in receptors.items()},
        "node": np.where(rng.random(n) < 0.5, "positive", "negative"),
        "t_stage": [f"T{level}" for level in t_stage],
        "listed_stage": np.where(rng.random(n) < 0.2, np.nan, t_stage),
        "grade": np.digitize(proliferation + rng.normal(0, 0.8, n), [-1.4, 0]) + 1.0,
        "size": size,
        "pam50": subtype,
        "tp53": np.where(rng.random(n) < np.where(er, 0.1, 0.6), "mutant", "wild type"),
        "integrative_cluster": (2 * subtype.map(SUBTYPES.index) + rng.integers(1, 3, n)).astype(
            str
        ),
        "chemotherapy": (rng.random(n) < np.where(er, 0.1, 0.6)).astype(float),
        "radiotherapy": (rng.random(n) < 0.6).astype(float),
        "hormone_therapy": (er & (rng.random(n) < 0.8)).astype(float),
        "time": np.minimum(death, censoring),
        "event": (death <= censoring).astype(float),
        "relapse_time": np.minimum(relapse, censoring),
        "relapse": (relapse <= censoring).astype(float),
    }
    return pd.DataFrame(truth, columns=genes.index), pd.DataFrame(clinical)


def breast(name: str, n: int, repeats: tuple[str, int, int] | None = None) -> Cohort:
    """`repeats` is another cohort's name and size, and how many of its patients appear here too."""
    truth, clinical = _tumours(name, n)
    if repeats:
        other, size, shared = repeats
        truth, clinical = (
            pd.concat([theirs[:shared], ours[shared:]])
            for theirs, ours in zip(_tumours(other, size), (truth, clinical), strict=True)
        )
    rng = rng_for(f"{name} batch")
    measured = truth + rng.normal(0, 0.5, truth.shape[1]) + rng.normal(0, 0.25, truth.shape)
    return _cohort(name, measured, clinical, "simulated event")


def lung(name: str, n: int) -> Cohort:
    """One programme, carried by the first `LUNG_PROGNOSTIC` genes, and stage drive recurrence."""
    rng, genes = rng_for(name), rng_for("lung genes")
    aggression = rng.normal(size=n)
    loadings = np.zeros(LUNG_GENES)
    loadings[:LUNG_PROGNOSTIC] = genes.choice([-0.6, 0.6], LUNG_PROGNOSTIC)
    values = genes.uniform(6, 11, LUNG_GENES) + rng.normal(0, 0.5, LUNG_GENES)
    values = values + np.outer(aggression, loadings) + rng.normal(0, 0.8, (n, LUNG_GENES))
    stage = np.digitize(0.4 * aggression + rng.normal(size=n), [-0.4, 0.9, 1.2, 1.4])
    relapse = rng.exponential(1 / (0.09 * np.exp(1.3 * aggression + 0.25 * stage)))
    censoring = rng.uniform(3.5, 9, n)
    time, event = np.minimum(relapse, censoring), (relapse <= censoring).astype(float)
    clinical = {
        "age": rng.normal(65, 10, n).round(),
        "sex": rng.choice(["female", "male"], n),
        "stage": np.array(["IA", "IB", "IIA", "IIB", "IIIA"])[stage],
    }
    clinical |= {"relapse": event, "relapse_time": time, "follow_up": censoring}
    clinical |= {"time": time, "event": event}
    expression = pd.DataFrame(values, columns=[f"SIM_LUNG_{i}" for i in range(LUNG_GENES)])
    return _cohort(name, expression, pd.DataFrame(clinical), DISEASE_FREE)


def shuffle_outcomes(cohort: Cohort) -> Cohort:
    """The negative control: every outcome moves, whole, to a random other patient."""
    outcomes = cohort.clinical.filter(OUTCOMES)
    order = rng_for(f"{cohort.name} shuffle").permutation(len(cohort))
    return replace(
        cohort, clinical=cohort.clinical.assign(**outcomes.iloc[order].set_axis(cohort.patients))
    )


def _cohort(name: str, expression: pd.DataFrame, clinical: pd.DataFrame, endpoint: str) -> Cohort:
    samples = [f"{name}_{i:03}" for i in range(len(clinical))]
    tables = expression.set_axis(samples), clinical.set_axis(samples)
    return Cohort(name, *tables, endpoint=endpoint, time_unit="years")
