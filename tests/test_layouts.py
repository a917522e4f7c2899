"""Only samples are samples, and only genes are genes, in whatever a tool wrote."""

import gzip
import io
import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from prognosig import InputError, read_cohort
from prognosig.cli.commands import main

EXTRAS = {
    "featureCounts": ["Start", "End", "Length"],
    "limma": ["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"],
    "DESeq2": ["baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj"],
    "BioMart": ["NCBI gene (formerly Entrezgene) ID", "Gene start (bp)", "Gene % GC content"],
    "cBioPortal": ["Entrez_Gene_Id"],
    "GenomeStudio": ["S01.Detection Pval", "S01.BEAD_STDERR", "S01.Avg_NBEADS"],
}


def log_cpm(counts):
    return np.log2(counts / counts.sum() * 1e6 + 1).T


@pytest.mark.parametrize("tool", EXTRAS)
@pytest.mark.parametrize("place", [0, 40])
def test_other_columns_are_set_aside_and_named(saved, counts, rng, tool, place):
    table = counts.copy()
    for name in EXTRAS[tool][::-1]:
        table.insert(place, name, rng.integers(1, 90000, len(table)))
    cohort = read_cohort(saved(table))
    assert_allclose(cohort.expression, log_cpm(counts))
    assert all(name in " ".join(cohort.notes) for name in EXTRAS[tool])


@pytest.mark.parametrize("rows", [["__no_feature", "__ambiguous"], ["N_unmapped", "N_noFeature"]])
def test_summary_rows_do_not_count_towards_depth(saved, counts, rng, rows):
    summary = pd.DataFrame(rng.integers(1e5, 1e6, (2, 40)), rows, counts.columns)
    for parts in ([counts, summary], [summary, counts]):
        assert_allclose(read_cohort(saved(pd.concat(parts))).expression, log_cpm(counts))


def test_a_counters_own_file_keeps_its_first_gene(saved, counts):
    cohort = read_cohort(saved(counts[["S01"]], "S01.txt", sep="\t", header=False))
    assert_allclose(cohort.expression, log_cpm(counts[["S01"]]))


def test_nanostring_controls_are_not_genes(saved, counts):
    table = pd.concat([counts, counts[:2].set_axis(["POS_A(128)", "NEG_A(0)"]) + 9999])
    table.insert(0, "Code Class", ["Endogenous"] * len(counts) + ["Positive", "Negative"])
    assert_allclose(read_cohort(saved(table)).expression, log_cpm(counts))


def test_samples_with_names_like_statistics_are_kept(saved, expression):
    names = ["T", "B", "F", "P", "SD1", "Z", "LR"]
    assert read_cohort(saved(expression[:7].set_axis(names).T)).patients.to_list() == names


def test_genes_with_names_like_clinical_words_are_kept(saved, expression):
    renamed = expression.rename(
        columns=dict(zip(expression.columns[[5, 9, 30]], ["EFS", "TTR", "NODAL"], strict=True))
    )
    for table in (renamed.rename_axis("sample"), renamed.T):
        assert {"EFS", "TTR", "NODAL"} <= set(read_cohort(saved(table)).expression)


def test_a_column_unlike_any_sample_is_asked_about(saved, counts, rng):
    path = saved(counts.assign(mystery=rng.integers(1, 900, len(counts))))
    with pytest.raises(InputError, match="mystery is nothing like"):
        read_cohort(path)
    assert_allclose(read_cohort(path, ignore="mystery").expression, log_cpm(counts))
    assert len(read_cohort(path, keep="mystery")) == 41


def test_nothing_clinical_in_a_wide_table_becomes_a_gene(saved, expression, rng):
    clinical = pd.DataFrame(
        {
            "relapse": rng.integers(0, 2, 40),
            "TTR": rng.uniform(1, 9, 40),
            "OS_MONTHS": rng.uniform(1, 30, 40),
            "Ki67 index": rng.uniform(1, 30, 40),
            "LVI": rng.integers(0, 2, 40),
            "NPI": rng.uniform(2, 7, 40),
        },
        expression.index,
    )
    for parts in ([clinical, expression], [expression, clinical]):
        path = saved(pd.concat(parts, axis=1), index_label="Case")
        for cohort in (
            read_cohort(path, not_genes="NPI"),
            read_cohort(path, path, not_genes="NPI"),
        ):
            assert_allclose(cohort.expression, expression)
            assert_allclose(cohort.clinical[clinical.columns], clinical)


def workbook(**sheets):
    out = io.BytesIO()
    with pd.ExcelWriter(out) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name)
    return out.getvalue()


def test_sheets_by_name(saved, expression):
    ages = pd.DataFrame({"age": np.arange(40.0) + 30}, expression.index)
    path = saved(workbook(Patients=ages[::-1], Genes=expression.T), "study.xlsx")
    with pytest.raises(InputError, match="Patients, Genes"):
        read_cohort(path)
    cohort = read_cohort(path, sheet="genes", clinical_sheet="Patients")
    assert_allclose(cohort.expression, expression)
    assert_frame_equal(cohort.clinical, ages)


def test_r_files(tmp_path, expression):
    genes = expression.T.rename_axis(None).rename_axis(columns=None)
    rdata.write_rds(tmp_path / "one.rds", genes)
    rdata.write_rda(tmp_path / "two.rda", {"raw": genes * 0 + 1, "study": {"x": genes}})
    assert_allclose(read_cohort(tmp_path / "one.rds").expression, expression)
    assert_allclose(read_cohort(tmp_path / "two.rda", sheet="study$x").expression, expression)


def test_anndata(tmp_path, expression):
    obs = pd.DataFrame({"response": pd.Categorical(["pCR", "RD"] * 20)}, expression.index)
    data = anndata.AnnData(expression.rename_axis(columns=None), obs)
    with warnings.catch_warnings(action="ignore"):
        data.write_h5ad(tmp_path / "study.h5ad")
    for source in (data, tmp_path / "study.h5ad"):
        cohort = read_cohort(source).with_outcome("response")
        assert_allclose(cohort.expression, expression)
        assert cohort.outcome.event.to_list() == [True, False] * 20


def test_inspect_gives_the_account(saved, counts, capsys):
    clinical = pd.DataFrame({"vital": ["Living", "Deceased"] * 20}, counts.columns)
    files = [str(saved(counts.assign(Length=900))), "--clinical", str(saved(clinical, "c.csv"))]
    assert main(["inspect", *files, "--outcome", "vital"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    for part in ("samples 40: S01", "scale counts", "Length", "20 of 40 had the event, 'Deceased'"):
        assert part in said
    assert "oncotype_dx yes" in said
    assert "gene76 no" in said


LABELS = [
    (0, 1),
    ("no", "YES"),
    ("Living", "Deceased"),
    ("non-responder", "Responder"),
    ("PD", "CR"),
]
IDS = [
    ("P-{:02}", "P-{:02}"),
    ("X{}.T", "{}-T"),
    ("TCGA.AB.{:04}.01A.11R.A000.07", "TCGA-AB-{:04}"),
    ("aligned/s{}.bam", "s{}"),
]
WRITERS = [
    lambda t: t.to_csv(index=False),
    lambda t: t.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    lambda t: t.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    lambda t: gzip.compress(t.set_axis(range(1, len(t) + 1)).to_csv(quoting=2).encode()),
    lambda t: "Our study\n\n" + t.to_csv(index=False),
    lambda t: workbook(only=t),
    lambda t: t.to_parquet(),
]


@pytest.mark.parametrize("seed", range(60))
def test_any_combination_of_layouts_reads_back_the_same(saved, counts, genefu_input, seed):
    rng = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    counts = counts.iloc[:, ::3]
    truth, n = log_cpm(counts), counts.shape[1]
    event, months = rng.permutation(np.arange(n) % 2 == 0), rng.uniform(1, 90, n).round(1)
    in_matrix, in_table = ([form.format(i + 10) for i in range(n)] for form in any_of(*IDS))
    times = any_of(
        {"os_months": months},
        {
            "Months to event": np.where(event, months, np.nan),
            "fu_months": np.where(event, 99, months),
        },
    )
    clinical = pd.DataFrame({"status": np.take(any_of(*LABELS), event.astype(int)), **times})
    values = any_of(counts, np.log2(counts + 1), truth.T, 2**truth.T - 1).set_axis(
        in_matrix, axis=1
    )
    form = any_of("{0}", "{0}|{1}", "{1}")
    names = [form.format(*pair) for pair in genefu_input[1].items()]
    values = values.set_axis(any_of(names, [name.lower() for name in names]))
    layout, other = any_of("rows", "columns", "wide"), None
    if layout == "rows":
        table = values.reset_index(drop=True)
        for name in any_of([], *EXTRAS.values()):
            table[name] = rng.integers(1, 90000, len(table))
        table.insert(any_of(0, n), "gene", values.index)
    else:
        table = values.T.reset_index(drop=True)
        if layout == "wide":
            table = pd.concat(any_of([clinical, table], [table, clinical]), axis=1)
        table.insert(0, any_of("sample", "Case no"), in_matrix)
    if layout != "wide":
        clinical.insert(0, any_of("ID", "barcode"), in_table)
        rows = rng.permutation([*range(n), *any_of([], [2, 3])])
        other = saved(any_of(*WRITERS)(clinical.iloc[rows].reset_index(drop=True)), "clinical")

    cohort = read_cohort(saved(any_of(*WRITERS)(table)), other).with_outcome("status", list(times))
    assert cohort.patients.to_list() == in_matrix
    assert_allclose(cohort.expression, truth, atol=1e-9)
    assert_allclose(cohort.expression["ESR1"], truth["ESR1"], atol=1e-9)
    assert cohort.outcome.event.to_list() == event.tolist()
    assert_allclose(cohort.outcome.time, months)
    assert cohort.outcome.unit == "months"


@pytest.mark.parametrize(
    ("taken", "other"),
    [("abundance.{}", "counts.{}"), ("[{}](raw)", "[{}](normalized)"), ("{}", "norm.{}")],
)
def test_a_second_measure_is_no_second_sample(saved, counts, taken, other):
    second = (counts / counts.mean()).round(4).rename(columns=other.format)
    first = counts / counts.sum() * 1e6 if "abundance" in taken else counts
    cohort = read_cohort(saved(pd.concat([second, first.rename(columns=taken.format)], axis=1)))
    assert cohort.patients.to_list() == counts.columns.to_list()
    assert_allclose(cohort.expression, log_cpm(counts))


def test_initials_that_spell_a_statistic_are_asked_about(saved, expression):
    genes = expression.T.iloc[:, :6].set_axis(["AB", "SD", "GC", "KL", "MN", "OP"], axis=1)
    with pytest.raises(InputError, match="SD, GC is named like a statistic"):
        read_cohort(saved(genes))
    assert len(read_cohort(saved(genes), keep="SD,GC")) == 6
    assert len(read_cohort(saved(genes.assign(SD=genes.std(axis=1), GC=0.4)))) == 4


def test_controls_are_set_aside_when_samples_are_rows(saved, counts):
    table = counts.T.assign(**{"POS_A.128.": 9000, "ERCC-00002": 70, "X__no_feature": 10**6})
    assert_allclose(read_cohort(saved(table, index_label="sample")).expression, log_cpm(counts))


def test_capitals_do_not_make_a_clinical_measure_a_gene(saved, expression, rng, real_files):
    names = ["age", "LDH", "OSM", "CEA", "CA125"]
    clinical = pd.DataFrame(rng.normal(8, 1, (40, 5)), expression.index, names)
    for parts in ([clinical, expression], [expression, clinical]):
        cohort = read_cohort(saved(pd.concat(parts, axis=1), index_label="patient"))
        assert_allclose(cohort.expression, expression)


def test_a_stated_decimal_mark_settles_thousands(saved, counts):
    path = saved(counts.map("{:,}".format))
    with pytest.raises(InputError, match=r"If thousands, pass decimal='\.'"):
        read_cohort(path)
    assert_allclose(read_cohort(path, decimal=".").expression, log_cpm(counts))


def test_stars_own_file_gives_its_unstranded_counts(counts, saved):
    own = counts.iloc[:, 0]
    rows = ["N_unmapped\t70\t70\t70", "N_multimapping\t9\t9\t9", "N_noFeature\t5\t900\t7"]
    rows += [f"{gene}\t{n}\t{n // 50}\t{n - n // 50}" for gene, n in own.items()]
    cohort = read_cohort(saved("\n".join(rows), "T1.ReadsPerGene.out.tab"))
    assert cohort.patients.to_list() == ["T1"]
    assert cohort.expression.iloc[0].equals(read_cohort(own.to_frame("T1")).expression.iloc[0])
    assert "stranded_second" in " ".join(cohort.notes)


def test_in_a_table_sorted_by_name_place_is_no_evidence(saved, expression, rng, real_files):
    names = ["AGE", "GRADE", "NPI", "ODX", "SURV", "TILS"]
    genes = expression[["AURKA", "ESR1", "MKI67", "MYBL2", "PGR", "SCUBE2"]].assign(
        TFRC=expression["BCL2"]
    )
    table = genes.join(pd.DataFrame(rng.normal(8, 1, (40, 6)), expression.index, names))
    cohort = read_cohort(saved(table.sort_index(axis=1), index_label="patient"))
    assert list(cohort.expression) == list(genes)
