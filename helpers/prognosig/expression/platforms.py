"""What a GEO platform's table says about each probe's gene."""

import re
from collections.abc import Sequence

import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.expression.checks import is_numbering
from prognosig.io.columns import spelling
from prognosig.io.formats import packaged_table

COLUMNS = {
    "entrez": "geneid entrezgeneid entrezgene entrezid locuslink",
    "symbol": "genesymbol symbol genesym ilmngene orf",
    "transcript": "gbacc refseqtranscriptid genbankaccession",
}


def probe_identifiers(table: pd.DataFrame) -> pd.DataFrame:
    """By probe: any of `entrez`, `symbol` and `transcript`. Probes of several genes go."""
    spelled = {spelling(name): column for name, column in reversed(list(table.items()))}
    found = {
        kind: next((spelled[name] for name in names.split() if name in spelled), None)
        for kind, names in COLUMNS.items()
    }
    columns = {kind: one.replace("---", None) for kind, one in found.items() if one is not None}
    if "entrez" in columns and is_numbering(columns["entrez"].dropna()):
        del columns["entrez"]
    if "geneassignment" in spelled and "symbol" not in columns:
        columns["symbol"] = spelled["geneassignment"].map(_assigned, na_action="ignore")
    if len(columns) > 1:
        columns.pop("transcript", None)  # one transcript must not settle a probe of several genes
    identifiers = pd.DataFrame(columns, table.index).fillna("").astype(str)
    return identifiers[~identifiers.map(lambda cell: "///" in cell).any(axis=1)]


def _assigned(cell: str) -> str:
    """From Affymetrix's "NM_000125 // ESR1 // estrogen receptor 1 // 6q25 // 2099 /// ..."."""
    fields = (re.split(r"\s*//\s*", transcript.strip()) for transcript in cell.split("///"))
    symbols = (parts[1] for parts in fields if len(parts) > 1 and parts[1] != "---")
    return "///".join(dict.fromkeys(symbols))


def platform_and_species(samples: pd.DataFrame) -> tuple[str, str]:
    """The one platform and the one species of a series' samples. Either is empty if not given."""
    found = []
    for field, plural in (("platform_id", "platforms"), ("organism_ch1", "species")):
        values = samples.reindex(columns=[field])[field].dropna().unique()
        if len(values) > 1:
            raise InputError(
                f"Its samples are of several {plural} ({examples(values)}), which do not compare. "
                "Keep those of one."
            )
        found.append(values[0] if len(values) else "")
    return found[0], found[1]


def loss_through_accessions(
    identifiers: pd.DataFrame, genes: Sequence[str | None]
) -> tuple[str, ...]:
    """HGNC lists about one transcript for a gene, so a table of transcripts alone loses many."""
    if list(identifiers) != ["transcript"]:
        return ()
    named = set(filter(None, genes))
    lost = sorted({*packaged_table("oncotype_dx")["symbol"]} - named)
    return (
        f"its platform's table has only transcript accessions, which name "
        f"{sum(map(bool, genes)):,} of {len(genes):,} probes"
        + f"; among the genes lost are {examples(lost, 16)}" * bool(lost)
        + ". For all of them, read the file with the maker's annotation as its `platform`",
    )
