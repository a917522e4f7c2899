"""The `compact` cohorts: real patients from small public files, mostly with fewer genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prognosig.cohorts import metabric
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.fields import STUDIES
from prognosig.cohorts.lung import DISEASE_FREE, adenocarcinomas, with_gene_names
from prognosig.errors import InputError
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.scale import to_log2
from prognosig.sources.annotation import u133_plus_2_probes, u133a_probes
from prognosig.sources.cache import cached
from prognosig.sources.formats import r_matrix, r_objects, text_table

SUBSET = "a subset of the array"
HATZIS_DISCOVERY_SIZE = 310
# Chosen by others for their link with lung-cancer survival, they would flatter any classifier.
OUTCOME_CHOSEN_PROBES = """
201243_s_at 202490_at 202707_at 202814_s_at 203001_s_at 203147_s_at 204179_at 204584_at
205386_s_at 206426_at 208399_s_at 210016_at 218881_s_at 219171_s_at 221591_s_at
"""


def geo_fields(source: str) -> pd.DataFrame:
    """A GEO sample table by accession, with its title and one column per characteristic."""
    table = text_table(source).set_index("geo_accession").rename_axis(None)
    table = table.filter(regex=r":ch1$|^title$|^source_name_ch1$")
    return table.rename(columns=lambda name: name.removesuffix(":ch1"))


def probes_to_genes(
    probes: pd.DataFrame, entrez: pd.Series, rule: str = "highest_mean"
) -> pd.DataFrame:
    return collapse(probes, hgnc_resolver().resolve(entrez.reindex(probes.columns)), rule)


@cached
def _standardised_u133() -> pd.DataFrame:
    """Hatzis and GSE16446. The probes are z-scores, whose means cannot pick one, so we average."""
    probes = r_matrix(r_objects("hatzis_expression")["Breast"])
    probes.columns = probes.columns.str.removeprefix("X")
    return probes_to_genes(probes, u133a_probes(), "average")


@cached
def hatzis(accession: str) -> Cohort:
    clinical = STUDIES["GSE25055"].translate(geo_fields("hatzis_samples"))
    in_discovery = np.arange(len(clinical)) < HATZIS_DISCOVERY_SIZE
    clinical = clinical[in_discovery == (accession == "GSE25055")]
    return Cohort.join(
        accession, _standardised_u133(), clinical, scale="z-score", gene_caveat=SUBSET
    )


@cached
def hatzis_tnbc() -> Cohort:
    genes = r_matrix(r_objects("hatzis_tnbc_expression")["GSE25055.exprs"]).T
    clinical = (
        STUDIES["GSE25055"].translate(geo_fields("hatzis_samples")).iloc[:HATZIS_DISCOVERY_SIZE]
    )
    expression = hgnc_resolver().to_genes(genes.add_prefix("GSM", axis=0))
    return Cohort.join("GSE25055_TNBC", expression, clinical, caveats=("training patients",))


@cached
def gse16446() -> Cohort:
    samples = text_table("gse16446_samples").query("study_ID == '16446'")
    samples.index = ("GSM" + samples["GEO_GSMID"]).to_list()
    details = {"scale": "z-score", "gene_caveat": SUBSET, "caveats": ("not in the papers",)}
    return Cohort.join(
        "GSE16446", _standardised_u133(), STUDIES["GSE16446"].translate(samples), **details
    )


@cached
def gse20194() -> Cohort:
    parts = r_objects("maqc_expression")["MAQC"].values()
    genes = pd.concat([r_matrix(part.assayData["exprs"]).T for part in parts], join="inner")
    samples = geo_fields("maqc_samples")
    # The matrix is keyed by sample number, which technical replicates share.
    numbers = samples["source_name_ch1"].str.extract(r"Sample ID -- ([^,]+)")[0].drop_duplicates()
    genes.index = pd.Series(numbers.index, numbers).loc[genes.index].to_list()
    return Cohort.join(
        "GSE20194",
        hgnc_resolver().to_genes(genes),
        STUDIES["GSE20194"].translate(samples),
        gene_caveat=SUBSET,
    )


def hess_samples() -> pd.DataFrame:
    return text_table("hess_samples", header=2).set_index("idtext", drop=False).rename_axis(None)


@cached
def clinical_only(name: str) -> Cohort:
    """GSE20271 and Hess: enough to find shared patients by their numbers."""
    if name == "Hess":
        clinical = STUDIES["Hess"].translate(hess_samples())
    else:
        clinical = STUDIES["GSE20271"].translate(geo_fields("gse20271_samples"))
    return Cohort(name, clinical[[]], clinical, scale="no expression")


@cached
def metabric_200() -> Cohort:
    carrier, whole = r_objects("metabric_200_expression")["stni"], metabric.scored("discovery")
    entrez = carrier.rowAnnotation.set_index("PROBEID")["ENTREZ"]
    return Cohort.join(
        "METABRIC_200",
        probes_to_genes(r_matrix(carrier.gexp).T, entrez),
        whole.clinical,
        endpoint=whole.endpoint,
        scores=whole.scores,
        caveats=("part of the discovery cohort",),
        gene_caveat=SUBSET,
    )


@cached
def nki() -> Cohort:
    objects = r_objects("nki")
    entrez = objects["annot.nkis"].set_index("probe")["EntrezGene.ID"]
    return Cohort.join(
        "NKI",
        probes_to_genes(r_matrix(objects["data.nkis"]), entrez),
        STUDIES["NKI"].translate(objects["demo.nkis"].rename(index=str)),
        scale="log ratio",
        endpoint="relapse",
        caveats=("stand-in for Ur-Rehman",),
        gene_caveat=SUBSET,
    )


@cached
def lung(accession: str) -> Cohort:
    """Columns are probes, named `SYMBOL probe`: the paper selects among probes, not genes."""
    samples = geo_fields(f"{accession.lower()}_samples")
    probes = text_table(f"{accession.lower()}_expression").astype(float)
    probes.index = _lung_row_order(accession, samples, probes.pop("survival"))
    probes = probes.drop(columns=OUTCOME_CHOSEN_PROBES.split())
    probes, conversion = to_log2(probes)
    symbols = hgnc_resolver().resolve(u133_plus_2_probes().reindex(probes.columns))
    probes = with_gene_names(probes, symbols)
    cohort = Cohort.join(
        accession,
        probes,
        samples,
        endpoint=DISEASE_FREE,
        features="probes",
        notes=(conversion,) * bool(conversion),
        gene_caveat="from published prognostic signatures",
    )
    cohort = adenocarcinomas(cohort)
    return replace(cohort, clinical=STUDIES[accession].translate(cohort.clinical))


def _lung_row_order(accession: str, samples: pd.DataFrame, alive: pd.Series) -> pd.Index:
    """The rows have no IDs. They are GEO's samples but the last, the dead before the living."""
    status = samples["death" if "death" in samples else "status"].iloc[:-1].str.lower()
    is_alive = (status[status.isin(["dead", "alive"])] == "alive").sort_values(kind="stable")
    if not np.array_equal(is_alive, alive):
        raise InputError(
            f"{accession}: the matrix's rows do not follow GEO's vital status, so they cannot be "
            "named."
        )
    return is_alive.index
