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
from prognosig.io.cache import cached
from prognosig.io.formats import packaged_table, r_objects, read_gmt
from prognosig.io.registry import fetch
from prognosig.signatures.enrichment import GeneSets
from prognosig.signatures.matching import GeneWeights
from prognosig.signatures.modules import Module, Sum, module
from prognosig.signatures.registry import as_signature
from prognosig.signatures.signature import Signature

POSITIVE, NEGATIVE = ("ER-positive",), ("ER-negative",)
BOTH = POSITIVE + NEGATIVE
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


def panel_module(genes: GeneWeights | pd.DataFrame, weighted: bool = False) -> Module:
    """One gene of many says nothing about a module."""
    chosen = module(genes, weighted)
    return chosen.using(fewest=min(2, max(chosen.genes["symbol"].nunique(), 1)))


def listed(
    title: str,
    source: str,
    what: Signature | GeneWeights,
    status: str = "exact",
    groups: tuple[str, ...] = (),
    directed: bool = False,
) -> Signature:
    """A member of the panel. Unless it is `directed`, training decides which way it faces."""
    chosen = what if isinstance(what, Signature) else panel_module(what)
    return chosen.using(title=title, source=source, status=status, groups=groups, directed=directed)


def _packaged(table: str, column: str = "weight") -> pd.Series:
    return packaged_table(table).query("symbol != ''").set_index("symbol")[column].astype(float)


def packaged_panel() -> list[Signature]:
    """The signatures that the response paper names and that need no download."""
    commercial = [
        ("oncotype_dx", "Paik 2004", "exact", POSITIVE),
        ("mammaprint", "van 't Veer 2002", "exact", BOTH),
        ("endopredict", "Filipits 2011", "exact", POSITIVE),
        ("gene76", "Wang 2005", "substitute", POSITIVE),  # on genes, not probes
        ("ggi", "Sotiriou 2006", "exact", BOTH),
        ("ror_s", "Parker 2009", "exact", POSITIVE),
    ]
    juul, farmer, ggi = _packaged("juul"), _packaged("farmer"), _packaged("ggi")
    paclitaxel = Sum(parts=[panel_module(juul[juul > 0]), panel_module(juul[juul < 0])])
    gene70 = -_packaged("mammaprint", "template")
    return [
        *(
            as_signature(name, source=source, status=status, groups=groups)
            for name, source, status, groups in commercial
        ),
        listed("Stover MammaPrint module", "Stover 2016", gene70, "exact", BOTH, True),
        listed("Stover GGI module", "Stover 2016", ggi, "exact", BOTH, True),
        listed("Ignatiadis Gene70", "Ignatiadis 2012", gene70, "exact", BOTH, True),
        listed("Ignatiadis GGI", "Ignatiadis 2012", ggi, "exact", BOTH, True),
        listed("Ignatiadis Stroma1", "Farmer 2009", farmer, "second-hand", BOTH),
        listed("Juul", "Juul 2010", paclitaxel, "second-hand", NEGATIVE, True),
        # Farmer found that stroma marks resistance.
        listed("Farmer", "Farmer 2009", -farmer, "second-hand", NEGATIVE, True),
    ]


def _named_entries() -> list[Signature]:
    perou = gene_sets("perou_modules")
    msigdb = {**gene_sets("msigdb_oncogenic"), **gene_sets("msigdb_perturbations")}
    modules = r_objects("desmedt_modules")["mod1"]
    immune, stroma = (panel_module(_weights(modules[name])) for name in ("STAT1", "PLAU"))
    pik3ca = _weights(r_objects("pik3ca_signature")["sig.pik3cags"])
    turner = Sum(parts=[immune, module(["TOP2A"]), module(["LAPTM4B"])], scaled=True)
    desmedt = Sum(parts=[immune, stroma])
    knudsen, cin70 = (
        next(genes for name, genes in perou.items() if name.startswith(prefix))
        for prefix in ("Knudsen_Neo_common", "CIN70")
    )

    def up_less_down(name: str) -> pd.Series:
        up, down = msigdb[f"{name}_UP"], msigdb.get(f"{name}_DN", [])
        return pd.Series([1.0] * len(up) + [-1.0] * len(down), [*up, *down])

    return [
        listed("Witkiewicz", "Perou's Knudsen_Neo_common", knudsen, "substitute", NEGATIVE, True),
        listed("Turner", "Turner 2015", turner, "exact", NEGATIVE, True),
        listed("Desmedt", "Desmedt 2011, without TOP2A", desmedt, "substitute", NEGATIVE),
        listed("Ignatiadis CIN70", "Perou's CIN70", cin70, "second-hand", BOTH, True),
        listed("Ignatiadis Stroma2", "Desmedt 2008, PLAU", stroma, "exact", BOTH),
        listed("Ignatiadis Immune2", "Desmedt 2008, STAT1", immune, "exact", BOTH),
        listed("Ignatiadis PIK3CA", "Loi 2010", pik3ca, "exact", BOTH),
        *(
            listed(f"Ignatiadis {name}", f"MSigDB {pair}", up_less_down(pair), "substitute", BOTH)
            for name, pair in PATHWAY_PAIRS.items()
        ),
        listed("E2F1 pathway", "MSigDB E2F1_UP.V1", up_less_down("E2F1_UP.V1"), "substitute"),
    ]


def _filling_entries() -> list[Signature]:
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
        listed(re.sub(r"_Median|_PMID.*", "", name), source, genes, "second-hand")
        for name, source, genes in candidates
        if not ALREADY_NAMED.search(name) and not FROM_THESE_PATIENTS.search(name)
    ]


@cached
def published_panel() -> list[Signature]:
    return [*packaged_panel(), *_named_entries(), *_filling_entries()]
