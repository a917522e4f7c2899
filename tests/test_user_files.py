"""Files as users save them give the clean file's result, or a message that names the cause."""

import gzip
import io
import tracemalloc
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import replica
from numpy.testing import assert_allclose

from prognosig import InputError, read_cohort, score
from prognosig.cli.commands import main
from prognosig.cohorts.user_files import read_clinical
from prognosig.expression.annotation import hgnc_genes, u133a_probes
from prognosig.io import matrix_text

NAMES = ["oncotype_dx", "mammaprint", "ggi", "pam50"]
CLINICAL = pd.DataFrame(
    {"age": [50.5, 61.25, np.nan], "response": ["pCR", "RD", "RD"]},
    pd.Index(["007", "08", "S3"], name="sample"),
)


@pytest.fixture
def genes(expression):
    return expression.rename(index={"S01": "007", "S02": "08", "S03": "S3"}).T.rename_axis("gene")


def save(tmp_path, content, name="data.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def binary_file(writer, **options):
    out = io.BytesIO()
    writer(out, **options)
    return out.getvalue()


TEXT_FORMS = {
    "clean": lambda t: t.to_csv(),
    "tabs": lambda t: t.to_csv(sep="\t"),
    "spaces as separators": lambda t: t.to_csv(sep=" ", na_rep="NA"),
    "semicolons and decimal commas": lambda t: t.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(decimal=","),
    "everything quoted": lambda t: t.to_csv(quoting=1),
    "BOM": lambda t: t.to_csv().encode("utf-8-sig"),
    "Windows line ends": lambda t: t.to_csv(lineterminator="\r\n"),
    "old Mac line ends": lambda t: t.to_csv(lineterminator="\r"),
    "title rows": lambda t: "Table 1, our cohort\nExported 2026\n\n" + t.to_csv(),
    "padded title": lambda t: "Table 1" + "," * t.shape[1] + "\n" + t.to_csv(),
    "comment lines": lambda t: "# made by a script\n# version 2\n" + t.to_csv(sep="\t"),
    "blank rows": lambda t: t.to_csv().replace("\n", "\n\n" + "," * t.shape[1] + "\n  \n", 2),
    "stray spaces": lambda t: t.to_csv(na_rep="NA").replace(",", " , "),
    "trailing separators": lambda t: t.to_csv().replace("\n", ",,\n"),
    "R's short header": lambda t: t.to_csv(sep="\t", index_label=False),
    "empty corner": lambda t: t.rename_axis(None).to_csv(),
    "Excel's Unicode text": lambda t: t.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda t: t.to_csv().encode("utf-16-le"),
    "Excel's Windows CSV": lambda t: ("Größe, 5 µg\n\n" + t.to_csv()).encode("cp1252"),
    "zip": lambda t: binary_file(t.to_csv, compression="zip"),
    "gzip": lambda t: gzip.compress(t.to_csv().encode()),
    "xlsx": lambda t: binary_file(t.to_excel),
    "xlsx with a title": lambda t: binary_file(t.to_excel, startrow=2, startcol=1),
    "Parquet": lambda t: binary_file(t.to_parquet),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
@pytest.mark.parametrize("transposed", [False, True])
def test_expression_in_any_form(tmp_path, genes, form, transposed):
    clean = read_cohort(save(tmp_path, genes.to_csv(), "clean.csv")).expression
    assert_allclose(clean, genes.T)
    assert clean.index[0] == "007"
    table = genes.T.rename_axis("sample").rename_axis(columns=None) if transposed else genes
    pd.testing.assert_frame_equal(
        read_cohort(save(tmp_path, TEXT_FORMS[form](table))).expression, clean
    )


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_clinical_in_any_form_is_matched_by_id(tmp_path, genes, form):
    cohort = read_cohort(
        save(tmp_path, genes.to_csv()), save(tmp_path, TEXT_FORMS[form](CLINICAL[::-1]), "clinical")
    )
    pd.testing.assert_frame_equal(cohort.clinical.head(3), CLINICAL.rename_axis(None))
    assert "37 sample(s) have no clinical row: S04" in cohort.notes[-1]


def test_gct_and_series_matrix(tmp_path, genes):
    gct = f"#1.2\n{len(genes)}\t40\n" + genes.assign(Description="na")[
        ["Description", *genes]
    ].to_csv(sep="\t", index_label="Name")
    for content in (gct, replica.series_matrix(genes, [])):
        assert_allclose(read_cohort(save(tmp_path, content)).expression, genes.T)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda text: text.replace("9.3697", "high"),
            "line 2, column '007': 'high' is not a number",
        ),
        (lambda text: text.replace("9.3697,", ""), "line 2: 40 cell"),
        (lambda text: text.replace("9.3697", "999"), "999 for .*too large"),
        (lambda text: text.replace("S05", "S04"), "S04 is there twice"),
        (lambda text: text.split("\n", 1)[1], "header holds values"),
        (lambda text: "", "no table"),
        (lambda text: gzip.compress(text.encode())[:-20], "damaged gzip"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, genes, change, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        read_cohort(save(tmp_path, change(genes.to_csv())))


def test_thousands_separators_are_never_read_as_decimals(tmp_path):
    with pytest.raises(InputError, match="thousands"):
        read_clinical(save(tmp_path, "id;days\na;1,234\nb;560\n"))


def test_ids_that_lost_their_zeros_are_not_matched_by_position(tmp_path, genes):
    with pytest.raises(InputError, match=r"no sample ID matches.*7, 8.*007"):
        read_cohort(
            save(tmp_path, genes.to_csv()),
            save(tmp_path, "sample,age\n7,50\n8,60\n", "clinical.csv"),
        )


def same_scores(path, genes, **options):
    pd.testing.assert_frame_equal(
        score(read_cohort(path, **options).expression, NAMES), score(genes.T, NAMES), atol=1e-6
    )


def test_symbols_in_any_case_and_entrez_ids_need_no_download(
    tmp_path, genes, genefu_input, empty_cache
):
    entrez = genefu_input[1].to_numpy()
    for table in (
        genes.rename(index=str.lower),
        genes.set_axis(entrez),
        genes.set_axis(entrez).T,
        genes.assign(entrez=entrez),
    ):
        same_scores(save(tmp_path, table.to_csv()), genes)


def test_versioned_ensembl_and_affymetrix_ids(tmp_path, genes, genefu_input, real_files):
    entrez = genefu_input[1].astype(str)
    ensembl = (
        entrez.map(
            hgnc_genes().drop_duplicates("entrez").set_index("entrez")["ensembl"].str.split().str[0]
        ).dropna()
        + ".12"
    )
    known = genes.loc[ensembl.index]  # HGNC has no Ensembl ID for MS4A7
    same_scores(save(tmp_path, known.set_axis(ensembl).to_csv()), known)
    probes = entrez.map({gene: probe for probe, gene in u133a_probes().items()}).dropna()
    cohort = read_cohort(save(tmp_path, genes.loc[probes.index].set_axis(probes).to_csv()))
    assert_allclose(cohort.expression[["ESR1", "CTSV"]], genes.loc[["ESR1", "CTSV"]].T)


def test_a_repeated_gene_takes_each_samples_highest_value(tmp_path, genes):
    same_scores(save(tmp_path, pd.concat([genes.loc[["ESR1"]] - 2, genes]).to_csv()), genes)


def test_symbols_that_excel_made_dates_are_repaired_or_reported(tmp_path, genes):
    dates = ["2-Sep", "Sep-09", datetime(2024, 3, 5), "1-Mar"]
    cohort = read_cohort(
        save(tmp_path, binary_file(genes.set_axis([*dates, *genes.index[4:]]).to_excel))
    )
    assert cohort.expression.columns[:3].to_list() == ["SEPT2", "SEPT9", "MARCH5"]
    assert cohort.notes[-1].endswith("dropped: 1-Mar")


def test_unlogged_intensities_tpm_and_counts_are_converted_and_said(tmp_path, genes, rng):
    same_scores(save(tmp_path, (2**genes).to_csv()), genes)
    counts = pd.DataFrame(
        rng.negative_binomial(0.5, 0.002, (6000, 5)), [f"G{i}" for i in range(6000)], list("abcde")
    ).rename_axis("gene")
    per_million = counts / counts.sum() * 1e6
    for table, word in ((counts, "counts"), (per_million, "TPM")):
        cohort = read_cohort(save(tmp_path, table.to_csv()))
        assert_allclose(cohort.expression, np.log2(per_million + 1).T)
        assert cohort.notes[0].startswith(word)
    with pytest.raises(InputError, match="counts or intensities"):
        read_cohort(save(tmp_path, counts[:100].to_csv()))


def test_a_stray_word_does_not_turn_numbers_into_categories(tmp_path):
    rows = "".join(f"p{age},{age},{age % 2}\n" for age in range(50, 60))
    cohort = read_clinical(save(tmp_path, f"id,Age,Dead\n{rows}old,>89,1\n"))
    with pytest.raises(InputError, match="sample old: '>89' is not a number"):
        cohort.with_outcome("dead").with_covariates(["age"])


def test_input_past_the_limit_is_refused_before_it_is_read(tmp_path, genes, monkeypatch):
    monkeypatch.setattr(matrix_text, "MAX_VALUES", 1000)
    monkeypatch.setattr(matrix_text, "_read_regular", pytest.fail)
    for content in (genes.to_csv(), binary_file(genes.to_parquet)):
        with pytest.raises(InputError, match="limit of 1,000 values"):
            read_cohort(save(tmp_path, content))


def test_scoring_holds_less_than_twice_the_matrix_again(genes, rng):
    names = [*genes.index, *(f"G{i}" for i in range(9800))]
    matrix = pd.DataFrame(rng.normal(8, 1, (1500, 10000)), columns=names)
    options = {"e2f4": {"targets": names[:50], "n_permutations": 20}}
    score(matrix[:20], "e2f4", er="positive", options=options)
    tracemalloc.start()
    score(matrix, [*NAMES, "e2f4"], er="positive", options=options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * matrix.to_numpy().nbytes


def test_the_score_command_prints_csv_and_keeps_names_as_text(tmp_path, genes, capsys):
    path = save(tmp_path, genes.rename(columns={"S04": "=1+1", "S05": "<script>"}).to_csv())
    assert main(["score", str(path), "--signatures", "oncotype_dx,pam50"]) == 0
    out, err = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out), dtype={"sample": str})
    assert table.columns.to_list()[:3] == ["sample", "oncotype_dx", "pam50"]
    assert table["sample"][:5].to_list() == ["007", "08", "S3", "'=1+1", "<script>"]
    assert_allclose(table["oncotype_dx"], score(genes.T, "oncotype_dx")["oncotype_dx"], rtol=1e-3)
    assert "16 of 16 genes" in err


def test_offline_a_score_that_needs_a_file_says_which_and_spares_the_others(
    tmp_path, genes, capsys, empty_cache
):
    assert main(["score", str(save(tmp_path, genes.to_csv())), "--signatures", "e2f4,ggi"]) == 3
    out, err = capsys.readouterr()
    assert out.startswith("sample,ggi,ggi_percentile\n")
    assert "ENCODE_TF_ChIP-seq.gmt" in err


def test_one_patient_needs_a_reference_and_a_saved_one_gives_the_batchs_result(
    tmp_path, genes, capsys
):
    cohort, patient = (
        str(save(tmp_path, table.to_csv(), name))
        for table, name in ((genes, "all.csv"), (genes[["007"]], "one.csv"))
    )
    asked, model = ["--signatures", "oncotype_dx,ror_s,pam50"], str(tmp_path / "scores.prognosig")
    assert main(["score", patient, *asked]) == 1
    assert "--reference" in capsys.readouterr().err
    main(["score", cohort, *asked, "--save", model])
    batch = capsys.readouterr().out.splitlines()[:2]
    for arguments in (["apply", model, patient], ["score", patient, *asked, "--reference", cohort]):
        assert main(arguments) == 0
        assert capsys.readouterr().out.splitlines() == batch


@pytest.mark.parametrize("cell", ["inf", "2536"])
def test_an_impossible_value_is_reported_by_its_gene(cell, tmp_path):
    (tmp_path / "e.csv").write_text(f"gene,A,B\nESR1,8,9\nESR1,7,9\nPGR,{cell},6\n")
    with pytest.raises(InputError, match=r"e\.csv.*ample A.*PGR"):
        read_cohort(tmp_path / "e.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_short_file_keeps_its_accents(encoding, tmp_path):
    (tmp_path / "c.csv").write_text("sample,site\nA,Besançon\nB,Genève\n", encoding=encoding)
    assert read_clinical(tmp_path / "c.csv").clinical["site"].to_list() == ["Besançon", "Genève"]
