"""What the usual tools, and the usual clinical tables, call the things that are not expression."""

import re

from prognosig.io.columns import spelling, words

# Numbers that describe a gene.
ANNOTATION = re.compile(
    r"(gene|transcript|probe(set)?|feature|tx|exon|row|spot|array ?address)?"
    r"(stable)?(ids?|idref|no|nr|num|number|index|version)|.*(entrez|ncbi|hgnc|locuslink|omim).*"
    r"|.*length.*|len|.*genesizes?|basepairs|width|.*gccontent|gc|gcpercent|percentgc|pctgc|tax(on)?id"
    r"|chr|chrom|chromosome.*|seqnames?|reference|strand|band|description|genes?|symbol|x|unnamed0|sample|patient"
    r"|(gene|transcript|tx|chrom)?(start|end|stop)(bp|pos|position)?|tss|controltype|transcriptcount"
    r"|.*startsite.*|version.*|.*accession|row|col|column|probeuid|locus|classcode|nearestrefid"
)
STATISTIC = re.compile(
    r".*(log2?fc|foldchange|lfcse|basemean|aveexpr|logcpm|pval|padj|adjp|qval|fdr|svalue|dispersion)"
    r".*|fc|lfc|ci[lr]|(cov|coverage|isopct|scaledestimate|stranded(first|second))"
    r"|.*(samplesabovethreshold|avgcount|mincount|maxcount|conflo|confhi|(lower|upper)bound)"
    r"|(pme|posterior).*|.*quartilevariation|disp(geneest|fit|map)|maxcooks|amean"
)
# In limma's, edgeR's and DESeq2's tables these follow a statistic. Elsewhere they can be samples.
SHORT_STATISTICS = {"t", "b", "f", "lr", "z", "p", "stat", "df", "se"}
AVERAGES = {"mean", "means", "rowmeans", "avg", "average", "median", "stdev", "stddev", "variance"}
AVERAGES |= {"deviation"}
OTHER_SUMMARIES = {"total", "sum", "rowsums", "sd", "std", "var", "cv", "min", "max", "iqr", "mad"}
# Names that a sample could have too, as a patient's initials or a dose.
DOUBTFUL = re.compile(r"(?i)[a-z]{2}|var|reference|.+[ ._-](min|max)")
# A scanner's file has one array, whose signal is the first of these that it has.
ONE_ARRAY = ("gnormalizedsignal", "gprocessedsignal")
QUALITY = re.compile(
    r".*(detection|nbeads|beadstd|arraystd|narrays|abscall|statpairs|m(in|ax)signal|iswellabove"
    r"|isposandsignif|signalerror).*|.*(flags?|call)"
)
# One sample can come with several measures. The first that a file has is the one that we take.
MEASURES = {
    "tpm": r"tpm(?:_unstranded)?|abundance",
    "counts": r"(?:(?:raw|expected|est|read|num)[ ._]?)?(?:counts?|reads)|unstranded",
    "fpkm": r"[fr]pkm(?:_unstranded)?",
    "cpm": r"cpm|fpkm_uq(?:_unstranded)?",
    "linear": r"(?:avg[ ._])?signal|intensity",
    "raw": "raw",
    "normalised": "normali[sz]ed",
}
SUMMARY_ROW = re.compile(
    r"X?__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual"
    r"|not_aligned|alignment_not_unique|unassigned.*|(grand )?totals?( counts| reads)?|sum|mean"
    r"|average|median|library[ _]size|ERCC[-_.]\d+|(POS|NEG)_[A-H]([(.].*)?",
    re.IGNORECASE,
)
CLINICAL_WORDS = set(
    """age sex gender race ethnicity bmi height weight menopause menopausal smoking smoker time days
    day weeks months month years year yrs date followup follow fu survival surv os dfs rfs pfs dss
    dmfs drfs efs pfi dfi ttr event events status censored censor cens dead death died deceased
    alive vital relapse relapsed recurrence recurred recurrent progression metastasis response
    responder pcr rcb outcome label class target group arm cohort batch site stage grade size node
    nodes nodal histology subtype treatment treated therapy chemo chemotherapy dose score risk
    purity cellularity tmb rin mutation mutated ihc percent bcss lrfs lrr ddfs idfs mfs rfi drfi tte
    ttd fup futime fustat npi ttp ttf ecog kps tnm ajcc nhg sbr lvi pni til tils msi hrd cea psa
    ldh ca125 ca153 ca199 wbc nlr suv suvmax""".split()  # noqa: SIM905
)
# These name a gene on a small panel, and a stain beside the gene's own symbol.
STAINS = {"er": "ESR1", "pr": "PGR", "her2": "ERBB2", "ki67": "MKI67"}

ALSO_GENES = ("EFS", "NODAL", "TTR")  # clinical words that, in capitals, are approved symbols


def is_clinical(name: str) -> bool:
    own = [name.lower()] if name.isupper() and name.isalnum() else words(name)
    is_worded = not CLINICAL_WORDS.isdisjoint(own) or "".join(own) in ("y", "pt", "pn")
    return is_worded and name not in ALSO_GENES


def not_samples(names: list[str]) -> list[str]:
    """Of a table with genes in rows: what each column is, or "" if it may be a sample."""
    kinds: list[str] = []
    for name in names:
        plain, own = spelling(name), set(words(name))
        follows = plain in SHORT_STATISTICS and kinds[-1:] == ["statistics"]
        summary = own & AVERAGES or (own & OTHER_SUMMARIES and not re.search(r"\d", name))
        if QUALITY.fullmatch(plain):
            kinds.append("quality measures")
        elif STATISTIC.fullmatch(plain) or follows or (summary and not measure_of(name)[0]):
            kinds.append("statistics")
        else:
            kinds.append("gene annotation" * bool(ANNOTATION.fullmatch(plain)))
    # Some DESeq2 reports put each group's mean between these two.
    spelled = list(map(spelling, names))
    if "basemean" in spelled and "foldchange" in spelled:
        first, last = spelled.index("basemean"), spelled.index("foldchange")
        if 0 < last - first < first:
            kinds[first:last] = ["statistics"] * (last - first)
    return kinds


def measure_of(name: str) -> tuple[str, str]:
    """The measure and the sample, from such as "S1_TPM", "count.S1" or a bare "TPM"."""
    for form in (r"(){}", r"(.+?)[ ._:(-]+{}\)?", r"{}[ ._:-]+(.+)"):
        for measure, pattern in MEASURES.items():
            if found := re.fullmatch(form.format(f"(?:{pattern})"), name, re.IGNORECASE):
                return measure, found[1].strip("[]")
    return "", name
