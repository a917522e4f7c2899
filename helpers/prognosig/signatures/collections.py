"""Published gene sets from the source registry, under HGNC's symbols.

The response paper's list of 143 signatures is not available. Our panel holds those that its text
names, and is filled by a rule that never looks at response:

1. every cancer signature that Venet et al. 2011 collected;
2. from the Perou laboratory's modules, the two largest of each publication;
3. leaving out those already in the panel, and those made with the patients analysed here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from prognosig.expression.genes import hgnc_resolver
from prognosig.signatures.enrichment import GeneSets
from prognosig.signatures.panel import (
    BOTH,
    ER_NEGATIVE,
    Entry,
    Method,
    module,
    packaged_entries,
    sum_of,
)
from prognosig.sources.cache import cached
from prognosig.sources.formats import r_objects, read_gmt
from prognosig.sources.registry import fetch

# Stand-ins for Ignatiadis 2012's pathway modules: MSigDB's up and down lists for each pathway.
PATHWAY_PAIRS = {
    "RAS": "KRAS.BREAST_UP.V1",
    "MAPK": "MEK_UP.V1",
    "PTEN": "PTEN_DN.V1",
    "AKT/mTOR": "AKT_UP_MTOR_DN.V1",
    "IGF1": "PACHER_TARGETS_OF_IGF1_AND_IGF2",
    "SRC": "SRC_UP.V1",
    "MYC": "MYC_UP.V1",
    "E2F3": "E2F3_UP.V1",
    "beta-catenin": "BCAT_BILD_ET_AL",
}
ALREADY_NAMED = re.compile(r"^(PAIK|VANTVEER|SOTIRIOU-GGI|WANG-76|CARTER)$|^CIN70|^Knudsen_Neo")
# Hess 2006, Hatzis 2011, and the other modules from MD Anderson's neoadjuvant series.
FROM_THESE_PATIENTS = re.compile(r"HESS|PMID\.21558518|MDACC", re.IGNORECASE)


def _symbols(genes: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(hgnc_resolver().symbols(genes)))


@cached
def gene_sets(source: str) -> GeneSets:
    return {name: _symbols(genes) for name, genes in read_gmt(fetch(source)).items()}


def pathways() -> GeneSets:
    everything = gene_sets("msigdb_pathways")
    return {
        name: genes
        for name, genes in everything.items()
        if name.startswith(("KEGG_", "BIOCARTA_", "REACTOME_"))
    }


def _weights(table: pd.DataFrame) -> pd.Series:
    table = table.dropna(subset="EntrezGene.ID")
    return pd.Series(
        table["coefficient"].to_numpy(float), hgnc_resolver().symbols(table["EntrezGene.ID"])
    )


def _named_entries() -> list[Entry]:
    perou = gene_sets("perou_modules")
    msigdb = {**gene_sets("msigdb_oncogenic"), **gene_sets("msigdb_perturbations")}
    desmedt = r_objects("desmedt_modules")["mod1"]
    immune, stroma = module(_weights(desmedt["STAT1"])), module(_weights(desmedt["PLAU"]))
    pik3ca = module(_weights(r_objects("pik3ca_signature")["sig.pik3cags"]))
    turner = sum_of((1, immune), (1, module(["TOP2A"])), (1, module(["LAPTM4B"])), scaled=True)

    def from_perou(prefix: str) -> Method:
        return module(next(genes for name, genes in perou.items() if name.startswith(prefix)))

    def up_less_down(name: str) -> Method:
        return module(
            pd.concat(
                [
                    pd.Series(1.0, msigdb[f"{name}_UP"]),
                    pd.Series(-1.0, msigdb.get(f"{name}_DN", [])),
                ]
            )
        )

    negative = (ER_NEGATIVE,)
    return [
        Entry(
            "Witkiewicz",
            "Perou's Knudsen_Neo_common",
            from_perou("Knudsen_Neo_common"),
            "substitute",
            negative,
            True,
        ),
        Entry("Turner", "Turner 2015", turner, "exact", negative, True),
        Entry(
            "Desmedt",
            "Desmedt 2011, without TOP2A",
            sum_of((1, immune), (1, stroma)),
            "substitute",
            negative,
        ),
        Entry("Ignatiadis CIN70", "Perou's CIN70", from_perou("CIN70"), "second-hand", BOTH, True),
        Entry("Ignatiadis Stroma2", "Desmedt 2008, PLAU", stroma, "exact", BOTH),
        Entry("Ignatiadis Immune2", "Desmedt 2008, STAT1", immune, "exact", BOTH),
        Entry("Ignatiadis PIK3CA", "Loi 2010", pik3ca, "exact", BOTH),
        *(
            Entry(f"Ignatiadis {name}", f"MSigDB {pair}", up_less_down(pair), "substitute", BOTH)
            for name, pair in PATHWAY_PAIRS.items()
        ),
        Entry("E2F1 pathway", "MSigDB E2F1_UP.V1", up_less_down("E2F1_UP.V1"), "substitute"),
    ]


def _filling_entries() -> list[Entry]:
    venet = {
        str(name): genes
        for name, genes in r_objects("venet_signatures")["knownSignatures"]["cancer"].items()
    }
    perou, by_paper = gene_sets("perou_modules"), defaultdict(list)
    for name in sorted(perou, key=lambda name: -len(perou[name])):
        if paper := re.search(r"PMID\.(\d+)", name):
            by_paper[paper[1]].append(name)
    candidates = [
        (name, "Venet 2011's collection", _symbols(genes)) for name, genes in venet.items()
    ]
    candidates += [
        (name, f"Perou's collection, PMID {paper}", list(perou[name]))
        for paper, names in by_paper.items()
        for name in names[:2]
    ]
    return [
        Entry(re.sub(r"_Median|_PMID.*", "", name), source, module(genes), "second-hand")
        for name, source, genes in candidates
        if not ALREADY_NAMED.search(name) and not FROM_THESE_PATIENTS.search(name)
    ]


@cached
def published_panel() -> list[Entry]:
    return [*packaged_entries(), *_named_entries(), *_filling_entries()]
