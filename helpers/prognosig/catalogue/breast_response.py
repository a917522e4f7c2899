"""Breast cancers that had chemotherapy before surgery.

Field names were read from each study's own table, unless a comment says otherwise.
"""

from functools import partial
from pathlib import Path

import pandas as pd

from prognosig.catalogue.entry import SUBSET, Copy, Entry, without_expression
from prognosig.catalogue.fields import Fields, from_title
from prognosig.catalogue.geo_series import geo_fields, on_u133a, probes_to_genes
from prognosig.cohorts.cohort import Cohort
from prognosig.errors import InputError
from prognosig.expression.annotation import u133a_probes
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.scale import to_log2
from prognosig.io import frames
from prognosig.io.cache import cached
from prognosig.io.columns import spelling
from prognosig.io.formats import r_matrix, r_objects, text_table
from prognosig.io.registry import Source, fetch, sources

HESS_WORKBOOK = Source(
    "hess/MDA133PredictorTrainAndValidation.xls",
    sources()["hess_samples"].url.rpartition("/")[0] + "/MDA133PredictorTrainAndValidation.xls",
    "",
    pinned=False,
)
DISCOVERY, VALIDATION = slice(310), slice(310, None)  # the rows of Hatzis's joint sample table


@cached
def _standardised_u133() -> pd.DataFrame:
    """Hatzis and GSE16446. The probes are z-scores, whose means cannot pick one, so we average."""
    probes = r_matrix(r_objects("hatzis_expression")["Breast"])
    probes.columns = probes.columns.str.removeprefix("X")
    return probes_to_genes(probes, u133a_probes(), "average")


def _hatzis(rows: slice) -> Cohort:
    return Cohort.join("", _standardised_u133(), geo_fields("hatzis_samples")[rows])


@cached
def _hatzis_tnbc() -> Cohort:
    genes = r_matrix(r_objects("hatzis_tnbc_expression")["GSE25055.exprs"]).T
    expression = hgnc_resolver().to_genes(genes.add_prefix("GSM", axis=0))
    return Cohort.join("", expression, geo_fields("hatzis_samples")[DISCOVERY])


@cached
def _gse16446() -> Cohort:
    samples = text_table("gse16446_samples").query("study_ID == '16446'")
    samples.index = ("GSM" + samples["GEO_GSMID"]).to_list()
    return Cohort.join("", _standardised_u133(), samples)


@cached
def _maqc() -> Cohort:
    parts = r_objects("maqc_expression")["MAQC"].values()
    genes = pd.concat([r_matrix(part.assayData["exprs"]).T for part in parts], join="inner")
    samples = geo_fields("maqc_samples")
    # The matrix is keyed by sample number, which technical replicates share.
    numbers = samples["source_name_ch1"].str.extract(r"Sample ID -- ([^,]+)")[0].drop_duplicates()
    genes.index = pd.Series(numbers.index, numbers).loc[genes.index].to_list()
    return Cohort.join("", hgnc_resolver().to_genes(genes), samples)


@cached
def _gse20271() -> Cohort:
    names = ("gse20271_her2_negative", "gse20271_her2_positive")
    values = pd.concat([r_matrix(r_objects(name)[name]).T for name in names])
    genes = hgnc_resolver().to_genes(to_log2(values, "linear")[0])
    return Cohort.join("", genes, geo_fields("gse20271_samples"))


@cached
def _ispy2() -> Cohort:
    """The probes' genes are those of a related Agilent platform."""
    signal, arrays = "gNormalizedSignal (log2)", {}
    for name in (name for name in sources() if name.startswith("ispy2_arrays/")):
        spots = pd.read_csv(fetch(name), sep="\t", usecols=["ProbeName", signal])
        arrays[name.split("_")[-1].split(".")[0]] = spots.groupby("ProbeName")[signal].mean()
    symbols = r_objects("ispy2_probes")["GPL13497"].dropna().set_index("ID")["symbol"]
    probes = pd.DataFrame(arrays).T
    genes = collapse(probes, hgnc_resolver().resolve(symbols.reindex(probes.columns).fillna("")))
    samples = text_table("ispy2_samples").set_index("ResearchID").rename_axis(None)
    return Cohort.join("", genes, samples.replace({"pCR.status": {"-1": None}}))


def hess_samples() -> pd.DataFrame:
    return text_table("hess_samples", header=2).set_index("idtext", drop=False).rename_axis(None)


def _hess_probes(path: Path) -> pd.DataFrame:
    """Its layout is second-hand, so the header is whichever row names the most patients."""
    patients = {spelling(name): name for name in hess_samples().index}
    cells = pd.DataFrame(frames.load(path) or [[""]])
    found = cells.head(50).map(lambda cell: patients.get(spelling(cell)))
    header = found.loc[found.count(axis=1).idxmax()].dropna()
    probes = max(
        (one for _, one in cells.iloc[:, :3].items()), key=lambda one: one.str.endswith("_at").sum()
    )
    is_probe = probes.str.endswith("_at")
    if len(header) < len(patients) / 2 or not is_probe.any():
        raise InputError(f"{path} has no row of patients' IDs above a column of probes.")
    values = cells.loc[is_probe, header.index].apply(pd.to_numeric, errors="coerce")
    return pd.DataFrame(values.to_numpy(float).T, header.to_list(), probes[is_probe].to_list())


HATZIS = Fields(
    {"patient": "sample id", "age": "age_years", "response": "pathologic_response_pcr_rd"}
    | {"er": "er_status_ihc", "pr": "pr_status_ihc", "her2": "her2_status"}
    | {"t_stage": "clinical_t_stage", "stage": "clinical_ajcc_stage"}
    | {"node": "clinical_nodal_status", "grade": "grade", "pam50": "pam50_class"}
)
RECEPTORS = {"er": "er status", "pr": "pr status", "her2": "her2 status"}
MD_ANDERSON = {"age": "age", "t_stage": "tbefore", "node": "nbefore", "grade": "bmngrd"}
ENTRIES = [
    Entry(
        "GSE25055",
        HATZIS,
        Copy(partial(_hatzis, DISCOVERY), scale="z-score", gene_caveat=SUBSET),
        Copy(
            None, 310, (306, 57), "9f8a94a9226f38d16380d776ab007c0453c3d31c9915d69562d5854baf3d6777"
        ),
    ),
    Entry(
        "GSE25065",
        HATZIS,
        Copy(partial(_hatzis, VALIDATION), scale="z-score", gene_caveat=SUBSET),
        Copy(
            None, 198, (182, 42), "adac6710a8452be19e0f73070668b186a282ebeb34f9aaec09c884906034f6e9"
        ),
    ),
    Entry("GSE25055_TNBC", HATZIS, Copy(_hatzis_tnbc, caveats=("training patients",))),
    Entry(
        "GSE20194",
        Fields(
            # A replicate of M230 is BR_FNA_M230R1.
            {"patient": from_title(r"^BR_FNA_|R\d$"), "response": "pcr_vs_rd"}
            | RECEPTORS
            | MD_ANDERSON,
            {"use": "description"},
        ),
        Copy(_maqc, gene_caveat=SUBSET),
        Copy(
            None, 278, (278, 56), "ad0467234c5b7440f63e4c6dd96b17b4e930ce155985d8c421641b4f74ebb7cb"
        ),
    ),
    Entry(
        "GSE20271",
        Fields(
            {"patient": from_title("^breast cancer "), "age": "age", "response": "pcr or rd"}
            | {"t_stage": "prechemo t", "node": "prechemo n", "grade": "bmn grade"}
            | RECEPTORS
        ),
        Copy(_gse20271, caveats=("89 of GSE20271's 178 patients",)),
        Copy(
            None,
            178,
            (178, 26),
            "711fe86a702893a68290b3b6d46f31baa2257d07a3bf69197f079ef662becca3",
            deposited_as="log10",
        ),
    ),
    # Second-hand. It has no PR or HER2 field, so none of its patients counts as triple-negative.
    Entry(
        "GSE22093",
        Fields(
            {"response": "pcr.v.rd", "age": "age", "t_stage": "prechemo t"}
            | {"er": "er positive vs negative by immunohistochemistry|er status"},
            {"patient": "title", "node": "prechemo n", "grade": "bmn grade"}
            | {"pr": "pr status", "her2": "her2 status"},
        ),
        None,
        Copy(
            None, 103, (97, 28), "5c71ee1057b37094db1af5b39b002c81e7b1167813a9d55a9e19818cae2d7389"
        ),
    ),
    # Second-hand.
    Entry(
        "GSE32646",
        Fields(
            {"response": "pathologic response pcr ncr", "age": "age"}
            | {"er": "er status ihc", "pr": "pr status ihc", "her2": "her2 status fish"},
            {"t_stage": "clinical t stage", "grade": "histological grade"}
            | {"node": "lymph node status"},
        ),
        None,
        Copy(
            None, 115, (115, 27), "1a0f6c79a73982c51386da46cd9623a8daad0c124f89ccdd9d8a773d8212cc40"
        ),
    ),
    Entry(
        "Hess",
        Fields(
            {"patient": "idtext", "response": "pCRtxt"}
            | {"er": "ERposTxt", "pr": "PRposTxt", "her2": "HERposTxt"}
            | MD_ANDERSON
        ),
        original=Copy(
            lambda: on_u133a("Hess", HESS_WORKBOOK, _hess_probes, hess_samples()), 133, (133, 34)
        ),
        patient_list=Copy(lambda: without_expression(hess_samples())),
    ),
    Entry(
        "GSE16446",
        Fields(
            {"response": "pCR", "er": "ER_preTrt", "her2": "HER2_preTrt", "grade": "hist_grade"}
            | {"t_stage": "tumor_stage_preTrt", "node": "preTrt_lymph_node_status"}
        ),
        Copy(_gse16446, scale="z-score", caveats=("not in the papers",), gene_caveat=SUBSET),
    ),
    # It gives one status for both hormone receptors, which stands for ER's.
    Entry(
        "GSE173839",
        Fields(
            {"response": "pCR.status", "er": "HR.status..0.HR....1..HR..", "arm": "Arm"}
            | {"her2": "HER2.status..0..HER2...1..HER2.."}
        ),
        Copy(_ispy2, 105, (100, 36), caveats=("not in the papers",)),
    ),
]
