"""A replica of GEO's and cBioPortal's layouts.

The sample tables are the real ones where the registry has them, and otherwise follow the little
that is known of their fields. The expression is simulated, with a signal planted in the GGI genes.
"""

import gzip
import io
import re
import tarfile
import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from prognosig import load_cohort
from prognosig.catalogue.breast_response import HESS_WORKBOOK, hess_samples
from prognosig.catalogue.datasets import ENTRIES
from prognosig.catalogue.geo_series import geo_fields
from prognosig.expression.annotation import hgnc_genes, u133_plus_2_probes, u133a_probes
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.identifiers import TABLES
from prognosig.expression.platforms import probe_identifiers
from prognosig.io.formats import packaged_table, text_table
from prognosig.io.registry import Source, fetch
from prognosig.io.soft import read_platform

FULL = {"GPL96": 22283, "GPL570": 54675, "GPL16686": 53617, "METABRIC": 20000}
REAL_GPL16686 = Source(
    "formats/GPL16686_table.txt",
    "https://raw.githubusercontent.com/jmzeng1314/GEO/7a169e8437ad6611d91a34798ec3d35356fde73e/"
    "task6-GEO-TCGA/ht20probe.txt",
    "1e5025738e487823c490f79d210a8490c8658cf48486eea5d3fc28b0d58052dd",
)
SMALL = dict.fromkeys(FULL, 1200)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)
    return path


def series_folder(site, accession):
    return site / "geo/series" / re.sub(r"\d{1,3}$", "nnn", accession) / accession


def tab_separated(table):
    """Quoted labels and bare numbers, as GEO writes them."""
    columns = {
        table.index.name or "": table.index.astype(str),
        **dict(table.items()),
    }
    out = io.BytesIO()
    csv.write_csv(pa.table(columns), out, csv.WriteOptions(delimiter="\t"))
    return out.getvalue()


def series_matrix(values, rows, platform="GPL96"):
    """`values` is probes x samples. `rows` is a list of (tag, one cell per sample)."""
    n = values.shape[1]
    rows = [
        ("geo_accession", values.columns),
        ("platform_id", [platform] * n),
        ("organism_ch1", ["Homo sapiens"] * n),
        *rows,
    ]
    lines = [
        '!Series_title\t"A replica"',
        '!Series_supplementary_file\t"ftp://geo/suppl/RAW.tar"',
        "",
    ]
    lines += [
        "\t".join([f"!Sample_{tag}", *(f'"{"" if pd.isna(cell) else cell}"' for cell in cells)])
        for tag, cells in rows
    ]
    head = "\n".join([*lines, "!series_matrix_table_begin", ""]).encode()
    return head + tab_separated(values.rename_axis("ID_REF")) + b"!series_matrix_table_end\n"


def write_platform(site, platform, table, curated=True):
    body = (
        b"!platform_table_begin\n"
        + table.to_csv(sep="\t", index_label="ID").encode()
        + b"!platform_table_end\n"
    )
    notes = "".join(f"#{name} = \n" for name in ["ID", *table]).encode()
    if not curated:
        return write(
            site / f"geo/query/{platform}.txt", f"^PLATFORM = {platform}\n".encode() + notes + body
        )
    folder = site / "geo/platforms" / re.sub(r"\d{1,3}$", "nnn", platform) / platform
    return write(
        folder / f"annot/{platform}.annot.gz",
        f"^Annotation\n!Annotation_platform = {platform}\n".encode() + notes + body,
    )


def simulate(entrez, patients, samples, risk, batch):
    """Probes x samples. A patient who is in two series has the same tumour in both."""
    genes, position = np.unique(entrez.to_numpy(str), return_inverse=True)
    rng = np.random.default_rng(zlib.crc32(batch.encode()))
    numbers = np.array([zlib.crc32(gene.encode()) for gene in genes])
    tumours = np.array(
        [
            np.random.default_rng(zlib.crc32(str(one).encode())).standard_normal(
                len(genes), np.float32
            )
            for one in patients
        ]
    ).T
    ggi = (
        packaged_table("ggi")
        .drop_duplicates("entrez")
        .set_index("entrez")["weight"]
        .reindex(genes)
        .fillna(0)
        .to_numpy()
    )
    tumours += np.outer(0.8 * ggi, 1.5 * np.nan_to_num(np.asarray(risk, float)) + tumours[0])
    levels = 6 + numbers % 500 / 100 + rng.normal(0, 0.2, len(genes))
    values = (tumours + levels[:, None])[position] + 0.2 * rng.standard_normal(
        (len(position), len(samples)), np.float32
    )
    return pd.DataFrame(values.round(5), entrez.index, list(samples))


def _probes(entrez, size):
    """The signatures' genes first; control probes, with no gene, make up the number."""
    wanted = {gene for name in TABLES for gene in packaged_table(name)["entrez"]}
    wanted |= {
        *text_table("estimate_genes")["EntrezID"][::20],
        *_symbols_to_entrez(fetch("estimate_sets").read_text().split()[::4]),
    }
    chosen = entrez.drop_duplicates() if size < 5000 else entrez
    chosen = chosen.iloc[np.argsort(~chosen.isin(wanted).to_numpy(), kind="stable")][:size]
    return pd.concat(
        [
            chosen,
            pd.Series(
                "", [f"AFFX-{number}_at" for number in range(size - len(chosen))], dtype=object
            ),
        ]
    )


def _symbols_to_entrez(symbols):
    return hgnc_genes().query("symbol in @symbols")["entrez"]


def _real_rows(table):
    kept = table.filter(regex=r"^(title|source_name_ch1|description|characteristics_ch1)")
    return [(re.sub(r"\.\d+$", "", name), column) for name, column in kept.items()]


def _keyed_rows(table):
    return [("characteristics_ch1", f"{name}: " + column) for name, column in table.items()]


def _invented(accession, n, **fields):
    rng = np.random.default_rng(n)
    table = pd.DataFrame(
        {
            name: values(rng, n) if callable(values) else rng.permutation(np.resize(values, n))
            for name, values in fields.items()
        }
    )
    return table.set_axis([f"GSM{accession[3:]}{number:04}" for number in range(n)])


def _age(rng, n):
    return rng.integers(30, 80, n)


INVENTED = {
    "GSE22093": (
        103,
        "GPL96",
        {
            "pcr.v.rd": ["pCR"] * 28 + ["RD"] * 69 + ["NA"] * 6,
            "age": _age,
            "prechemo t": [1, 2, 2, 3, 4],
            "prechemo n": [0, 1, 2],
            "er positive vs negative by immunohistochemistry": ["ERpos", "ERneg"],
            "bmn.grade": [1, 2, 3, 3],
        },
    ),
    "GSE32646": (
        115,
        "GPL570",
        {
            "pathologic response pcr ncr": ["pCR"] * 27 + ["nCR"] * 88,
            "age": _age,
            "clinical t stage": [1, 2, 2, 3, 4],
            "histological grade": [1, 2, 3],
            "lymph node status": ["positive", "negative"],
            "er status ihc": ["positive", "negative", "negative"],
            "pr status ihc": ["positive", *["negative"] * 4],
            "her2 status fish": ["positive", *["negative"] * 4],
        },
    ),
    "GSE90623": (
        211,
        "GPL16686",
        {
            "Recurrence": ["Yes"] * 110 + ["No"] * 101,
            "DFS (months)": lambda rng, n: rng.uniform(49, 90, n).round(1),
            "Stage": ["IA", "IA", "IB", "IB", "IB", "IIA", "IIIA"],
            "Age": _age,
            "Gender": ["Male", "Female"],
        },
    ),
}


def build(site, sizes=SMALL):
    """Write the site. Its platform tables are the real ones, where there is one."""
    genes = hgnc_genes().query("entrez != ''")
    clusters = read_platform(REAL_GPL16686.fetch())
    by_symbol = genes.drop_duplicates("symbol").set_index("symbol")["entrez"]
    named = hgnc_resolver().resolve_rows(probe_identifiers(clusters))
    probes = {
        "GPL96": _probes(u133a_probes(), sizes["GPL96"]),
        "GPL570": _probes(u133_plus_2_probes(), sizes["GPL570"]),
        "GPL16686": _probes(
            pd.Series(named, clusters.index).map(by_symbol).dropna(), sizes["GPL16686"]
        ),
    }
    write(site / "geo/query/GPL96.txt", gzip.decompress(fetch("gpl96").read_bytes()))
    write_platform(site, "GPL570", u133_plus_2_probes().to_frame("Gene ID"))
    write_platform(site, "GPL16686", clusters, curated=False)

    def add_series(accession, platform, samples, rows, patients, risk):
        values = simulate(probes[platform], patients, samples, risk, accession)
        values = (2**values).round(2) if accession == "GSE31210" else values
        values = (values * np.log10(2)).round(5) if accession == "GSE20271" else values
        write(
            series_folder(site, accession) / f"matrix/{accession}_series_matrix.txt.gz",
            series_matrix(values, rows, platform),
        )

    breast = {
        "GSE25055": "hatzis",
        "GSE25065": "hatzis",
        "GSE20194": "maqc",
        "GSE20271": "gse20271",
    }
    for accession, source in breast.items():
        part = {"GSE25055": slice(310), "GSE25065": slice(310, None)}.get(accession, slice(None))
        clinical = ENTRIES[accession].fields.translate(geo_fields(f"{source}_samples")[part])[0]
        # The Hatzis table's raw columns were garbled by whoever merged its two series.
        named = geo_fields(f"{source}_samples")[part].drop(columns=["title", "source_name_ch1"])
        rows = (
            _keyed_rows(named)
            if source == "hatzis"
            else _real_rows(text_table(f"{source}_samples"))
        )
        add_series(
            accession, "GPL96", clinical.index, rows, clinical["patient"], clinical["response"]
        )
    for accession in ("GSE31210", "GSE50081", "GSE30219"):
        table = text_table(f"{accession.lower()}_samples")
        relapsed = (
            table.filter(regex="^(relapse|recurrence).*:ch1")
            .iloc[:, 0]
            .isin(["relapsed", "Y", "1"])
        )
        add_series(
            accession,
            "GPL570",
            table["geo_accession"],
            _real_rows(table),
            table["geo_accession"],
            relapsed,
        )
    for accession, (n, platform, fields) in INVENTED.items():
        table = _invented(accession, n, **fields)
        outcome = table.iloc[:, 0].isin(["pCR", "Yes"])
        if accession == "GSE90623":
            table.loc[outcome, "DFS (months)"] -= 45
        rows = [("title", table.index), *_keyed_rows(table.astype(str))]
        add_series(accession, platform, table.index, rows, table.index, outcome)

    _ur_rehman(site, probes["GPL96"])
    _metabric(site, _probes(genes["entrez"].set_axis(genes["symbol"]), sizes["METABRIC"]))
    hess = hess_samples()
    values = (2 ** simulate(probes["GPL96"], hess.index, hess.index, hess["pCR"], "Hess")).round(2)
    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        hess[["pCRtxt", "age", "ERposTxt"]].T.to_excel(writer, header=False, startrow=1)
        values.to_excel(writer, index_label="probe set", startrow=5)
    write(site / HESS_WORKBOOK.path, workbook.getvalue())


def _ur_rehman(site, probes):
    table = _invented(
        "GSE47561",
        1570,
        RFS_time=lambda rng, n: rng.uniform(1, 180, n).round(1),
        relapse_free_survival=[1, 0, 0, 0, "NA", "NA", "NA"],
        ER=["Positive", "Positive", "Negative"],
        Node=["Positive", "Negative"],
        Age=_age,
        Size=[1.2, 2.0, 2.5, 4.1],
        Grade=[1, 2, 3],
    )
    values = simulate(
        probes,
        table.index,
        table.index + ".CEL.gz",
        table["relapse_free_survival"] == "1",
        "GSE47561",
    )
    folder = series_folder(site, "GSE47561") / "suppl"
    write(folder / "GSE47561_log2_RMA_renormalized_data.txt.gz", tab_separated(values))
    write(
        folder / "GSE47561_sample_characteristics.txt.gz",
        table.to_csv(sep="\t", index_label="Sample").encode(),
    )


def _metabric(site, genes):
    patients = pd.concat(
        [load_cohort(f"METABRIC_{part}").clinical for part in ("discovery", "validation")]
    ).iloc[6:-6]
    values = simulate(
        genes, patients.index, patients.index, patients["event"], "METABRIC"
    ).rename_axis("Hugo_Symbol")
    values.iloc[5, 7] = np.nan
    values.insert(0, "Entrez_Gene_Id", genes)
    members = {
        "data_clinical_patient.txt": b"#Patient Identifier\n#STRING\n#1\n"
        + fetch("metabric_relapse").read_bytes(),
        "data_mrna_illumina_microarray_zscores_ref_diploid_samples.txt": b"not this one",
        "data_mrna_illumina_microarray.txt": tab_separated(values).replace(b'"', b""),
    }
    (site / "cbioportal").mkdir(parents=True, exist_ok=True)
    with tarfile.open(site / "cbioportal/brca_metabric.tar.gz", "w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"brca_metabric/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
