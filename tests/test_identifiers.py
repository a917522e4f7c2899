"""A number is a gene only on evidence, and a probe only through its own platform."""

import numpy as np
import pandas as pd
import pytest
import replica
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from prognosig import InputError, read_cohort, score


@pytest.fixture
def genes(expression):
    return expression.T.rename_axis("gene")


@pytest.mark.parametrize("start", [0, 1, 7892501])
def test_row_numbers_are_never_entrez_ids(saved, rng, start):
    table = pd.DataFrame(
        rng.normal(8, 1, (12000, 10)), range(start, start + 12000), list("abcdefghij")
    )
    with pytest.raises(InputError, match="could be row numbers"):
        read_cohort(saved(table, index_label="gene"))
    kept = read_cohort(saved(table, index_label="gene"), identifiers="other")
    with pytest.raises(InputError, match="0 of 16"):
        score(kept.expression, "oncotype_dx")


def test_the_gene_column_is_found_among_numbers_wherever_it_stands(saved, genes, rng):
    clean = read_cohort(saved(genes)).expression
    lengths = rng.integers(300, 9000, len(genes))
    for place in (0, 1, 20, 41):
        table = genes.assign(Length=lengths).reset_index(drop=True)
        table.insert(place, "symbol", genes.index)
        for numbered in (True, False):
            assert_frame_equal(read_cohort(saved(table, index=numbered)).expression, clean)


@pytest.mark.parametrize(
    "form", ["{0}|{1}", "{0} ({1})", "?|{1}", "{0}.{1}", "X{1}", "ENSG{1:011}.4_{0}"]
)
def test_two_identifiers_in_one_cell(saved, genes, genefu_input, form):
    joined = [form.format(*pair) for pair in genefu_input[1].items()]
    read = read_cohort(saved(genes.set_axis(joined))).expression
    assert_allclose(read[["ESR1", "MKI67"]], genes.T[["ESR1", "MKI67"]])


def test_descriptions_are_not_symbols_and_probes_are_not_genes(saved, genes):
    table = genes.set_axis([f"M{row}_at" for row in range(len(genes))])
    table.insert(0, "Description", ["ESR1", *(f"Human mRNA {row}" for row in table.index[1:])])
    assert read_cohort(saved(table)).features == "probes"


def series(genes, **changes):
    """Its probes are numbered like other genes' Entrez IDs."""
    content = replica.series_matrix(genes.set_axis(range(2099, 2099 + len(genes))), [], "GPL9")
    for old, new in changes.values():
        content = content.replace(old, new, 1)
    return content


def test_a_geo_file_is_read_through_its_platform_or_refused(saved, genes, empty_cache, no_pauses):
    path = saved(series(genes), "series.txt")
    with pytest.raises(InputError, match="need the table of GPL9"):
        read_cohort(path)
    assigned = [
        f"NM_1 // {gene} // a gene // 1q // 5 /// XM_2 // {gene} // b" for gene in genes.index
    ]
    assigned[0] += " /// NM_3 // OTHER // c"
    table = pd.DataFrame({"gene_assignment": assigned}, range(2099, 2099 + len(genes)))
    cohort = read_cohort(path, platform=saved(table, "platform.txt", sep="\t", index_label="ID"))
    assert_allclose(cohort.expression, genes[1:].T)
    assert cohort.expression["ESR1"].to_list() == genes.loc["ESR1"].to_list()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ((b'"GPL9"', b'"GPL8"'), "several platforms"),
        ((b"Homo sapiens", b"Mus musculus"), "species"),
    ],
)
def test_platforms_and_species_are_never_merged(saved, genes, change, message):
    with pytest.raises(InputError, match=message):
        read_cohort(saved(series(genes, one=change)))


def test_a_gds_names_its_own_genes_and_an_accession_is_none(saved):
    text = (
        "^DATASET = GDS1\n!dataset_platform = GPL9\n!dataset_sample_organism = Homo sapiens\n"
        "^SUBSET = GDS1_1\n!subset_description = tumour\n!subset_sample_id = GSM1,GSM2\n"
        "!subset_type = disease state\n^DATASET = GDS1\n#ID_REF = id\n#IDENTIFIER = gene\n"
        "#GSM1 = one\n#GSM2 = two\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\n"
        "1_at\tESR1\t9.5\t4.5\n2_at\tAK025252\t3.5\t3.1\n3_at\t3_at\t5.5\t5.1\n!dataset_table_end\n"
    )
    cohort = read_cohort(saved(text))
    assert cohort.expression.to_dict() == {"ESR1": {"GSM1": 9.5, "GSM2": 4.5}}
    assert cohort.clinical["disease state"].to_list() == ["tumour"] * 2


def test_real_families_of_several_platforms(mirror):
    path = mirror / "formats/GSE1133_family.soft.gz"
    with pytest.raises(InputError, match="GPL1073, GPL1074, GPL96"):
        read_cohort(path)
    with pytest.raises(InputError, match="Mus musculus"):
        read_cohort(path, platform="GPL1073")
    assert len(read_cohort(path, platform="GPL96")) == 158


def test_an_array_has_no_genes(expression):
    for call in (read_cohort, lambda values: score(values, "ggi")):
        with pytest.raises(InputError, match="data frame"):
            call(np.asarray(expression))
