"""Gene names and probe maps, parsed once and cached."""

import pandas as pd

from prognosig.io.cache import cached
from prognosig.io.formats import r_objects
from prognosig.io.registry import fetch
from prognosig.io.soft import read_platform


@cached
def hgnc_genes() -> pd.DataFrame:
    """HGNC's genes. `aliases` (former symbols) and `synonyms` are separated by spaces."""
    table = r_objects("hgnc")["hugo_df"]
    # The curated Entrez column has gaps that NCBI's own column fills.
    entrez = table["NCBI.Gene.ID.supplied.by.NCBI."].fillna(table["NCBI.Gene.ID"])
    refseq = table["RefSeq.IDs"] + " " + table["RefSeq.supplied.by.NCBI."]
    genes = {
        "symbol": table["Approved.symbol"],
        "entrez": entrez.astype("string"),
        "ensembl": table["Ensembl.ID.supplied.by.Ensembl."] + " " + table["Ensembl.gene.ID"],
        "refseq": refseq.str.replace(",", ""),
        "aliases": table["Previous.symbols"].str.replace(",", ""),
        "synonyms": table["Synonyms"].str.replace(",", ""),
    }
    return pd.DataFrame(genes).fillna("").astype(object).reset_index(drop=True)


@cached
def u133a_probes() -> pd.Series:
    """Entrez ID by probe. Probes that match several genes, or none, are left out."""
    entrez = read_platform(fetch("gpl96"))["ENTREZ_GENE_ID"].dropna()
    return entrez[entrez.str.isdigit()]


@cached
def u133_plus_2_probes() -> pd.Series:
    """Entrez ID by probe."""
    entrez = r_objects("u133_plus_2")["scores.hgu133plus2"]["EntrezID"].dropna()
    return pd.Series(entrez.to_numpy(object), [str(probe) for probe in entrez.index])
