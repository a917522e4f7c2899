import gzip
import io
import subprocess
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
import replica
from loopback import Server
from numpy.testing import assert_allclose

from prognosig import InputError, load_cohort, read_cohort
from prognosig.errors import SourceUnavailable
from prognosig.io.cbioportal import read_study
from prognosig.io.series_matrix import read_series_matrix
from prognosig.io.soft import read_platform, read_soft

MATRIX = "GSE1234_series_matrix.txt.gz"
VALUES = pd.DataFrame(
    {"GSM1": [5.0, 9, 7, 3], "GSM2": [6.5, 8, np.nan, 3], "GSM3": [4.0, 9.5, 7.5, 3]},
    ["001", "002", "003", "004"],
)
ROWS = [
    ("characteristics_ch1", ["age: 50", "time: 12:30", "age: 61"]),
    ("characteristics_ch1", ["er: P", "age: NA", "a keyless\rremark"]),
    ("characteristics_ch1", ["er: weak", "", "er: N"]),
]
# A mouse series needs no human annotation, so these tests need no real file.
CONTENT = replica.series_matrix(VALUES.set_axis(["p1", "p2", "p3", "p4"]), ROWS, "GPL7").replace(
    b"Homo sapiens", b"Mus musculus"
)


@pytest.fixture
def geo(tmp_path, monkeypatch, empty_cache, no_pauses):
    site = tmp_path / "site"
    replica.write(replica.series_folder(site, "GSE1234") / "matrix" / MATRIX, CONTENT)
    replica.write_platform(
        site,
        "GPL7",
        pd.DataFrame({"Gene symbol": ["Esr1", "Esr1", "Pgr", "A///B"]}, ["p1", "p2", "p3", "p4"]),
    )
    with Server(site) as server:
        monkeypatch.setenv("PROGNOSIG_BASE_URL", server.url)
        yield server


def assert_whole(cohort):
    assert cohort.expression.fillna(0).to_dict("list") == {"Esr1": [9, 8, 9.5], "Pgr": [7, 0, 7.5]}


def test_any_series_is_fetched_collapsed_by_highest_mean_and_cached(geo):
    assert_whole(load_cohort("gse1234"))
    geo.requests.clear()
    assert_whole(load_cohort("GSE1234"))
    assert not geo.requests


def test_each_characteristic_is_read_by_its_own_key(tmp_path):
    series = read_series_matrix(
        replica.write(tmp_path / "m.txt", replica.series_matrix(VALUES, ROWS))
    )
    assert series.values.T.equals(VALUES)
    assert series.samples[["age", "er", "time", "characteristics"]].fillna(
        ""
    ).to_numpy().tolist() == [
        ["50", "P; weak", "", ""],
        ["", "", "12:30", ""],
        ["61", "N", "", "a keyless remark"],
    ]


def test_a_series_matrix_is_known_by_its_content_and_found_by_tag(tmp_path):
    lines = replica.series_matrix(VALUES.set_axis(["ESR1", "PGR", "A", "B"]), ROWS).split(b"\n")
    path = replica.write(
        tmp_path / "data.soft", b"\r\n".join([lines[0], *lines[8:2:-1], *lines[9:]])
    )
    assert read_cohort(path).clinical["age"].fillna(0).to_list() == [50, 0, 61]


def test_a_reply_with_content_encoding_gzip_is_accepted(geo):
    geo.faults[MATRIX] = geo.faults["GPL7.annot.gz"] = ["encoded"] * 2
    assert_whole(load_cohort("GSE1234"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [("cut", "cut short"), ("html", "web page"), ("checksum", "damaged gzip"), (503, "503")],
)
def test_a_bad_download_is_retried_or_named_and_the_next_run_succeeds(
    geo, empty_cache, fault, message
):
    geo.faults[MATRIX] = [fault] * 6
    with pytest.raises(SourceUnavailable, match=message):
        load_cohort("GSE1234")
    assert not [path for path in empty_cache.rglob("*") if path.is_file()]
    assert_whole(load_cohort("GSE1234"))


def test_a_kill_in_mid_download_leaves_the_cache_usable(geo):
    geo.faults[MATRIX] = ["stall"]
    with subprocess.Popen(
        [sys.executable, "-c", "import prognosig; prognosig.load_cohort('GSE1234')"]
    ) as process:
        assert geo.stalled.wait(60)
        process.kill()
    assert_whole(load_cohort("GSE1234"))


def test_an_accession_that_does_not_exist_is_not_found_and_nothing_is_cached(geo, empty_cache):
    with pytest.raises(SourceUnavailable, match="GSE999 was not found"):
        load_cohort("GSE999")
    assert not [path for path in empty_cache.rglob("*") if path.is_file()]


def test_a_series_with_no_values_points_to_its_supplementary_files(geo):
    replica.write(
        replica.series_folder(geo.folder, "GSE5") / "matrix/GSE5_series_matrix.txt.gz",
        replica.series_matrix(VALUES[:0], ROWS),
    )
    with pytest.raises(InputError, match=r"no table of values.*RAW\.tar"):
        load_cohort("GSE5")


def test_a_series_on_two_platforms_lists_them_and_loads_the_one_named(geo):
    for platform in ("GPL7", "GPL8"):
        content = CONTENT.replace(b"GPL7", platform.encode())
        replica.write(
            replica.series_folder(geo.folder, "GSE77")
            / f"matrix/GSE77-{platform}_series_matrix.txt.gz",
            content,
        )
    replica.write_platform(
        geo.folder, "GPL8", pd.DataFrame({"Gene Symbol": ["Actb"]}, ["p1"]), curated=False
    )
    with pytest.raises(InputError, match="GPL7, GPL8"):
        load_cohort("GSE77")
    assert_whole(load_cohort("GSE77-GPL7"))
    assert load_cohort("GSE77-GPL8").expression.to_dict("list") == {"Actb": [5, 6.5, 4]}


def test_geos_own_address_can_be_changed(geo, monkeypatch):
    monkeypatch.setenv("PROGNOSIG_GEO_URL", f"{geo.url}/geo/")
    monkeypatch.setenv("PROGNOSIG_BASE_URL", f"{geo.url}/elsewhere")
    assert_whole(load_cohort("GSE1234"))


def test_the_series_matrix_reader_survives_fuzzing(tmp_path, rng):
    path, outcomes = tmp_path / "fuzz.txt", set()
    pieces = [
        b"\t",
        b"\n",
        b'"',
        b"\r",
        b"\xff",
        b"\0",
        b"!",
        b":",
        b"NA",
        b"",
        b"!series_matrix_table_end\n",
        b"1e999",
    ]
    for _ in range(1500):
        content = bytearray(gzip.compress(CONTENT, mtime=0) if rng.random() < 0.1 else CONTENT)
        for _ in range(rng.integers(1, 4)):
            start = rng.integers(len(content) + 1)
            content[start : start + rng.choice([0, 1, 1, 5, 60])] = pieces[
                rng.integers(len(pieces))
            ]
        path.write_bytes(content)
        try:
            series = read_series_matrix(path)
        except InputError as error:
            assert path.name in str(error)
            outcomes.add("refused")
        else:
            assert series.values.index.equals(series.samples.index)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_an_archive_is_never_unpacked_and_its_links_are_not_followed(tmp_path):
    (tmp_path / "secret.txt").write_text("Hugo_Symbol\tMB-1\nESR1\t9\n")
    with tarfile.open(tmp_path / "study.tar.gz", "w:gz") as archive:
        escape, link = (
            tarfile.TarInfo("../escaped.txt"),
            tarfile.TarInfo("study/data_mrna_illumina_microarray.txt"),
        )
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "secret.txt")
        archive.addfile(escape, io.BytesIO())
        archive.addfile(link)
    with pytest.raises(InputError, match="has no data_mrna"):
        read_study(tmp_path / "study.tar.gz")
    assert not list(tmp_path.parent.rglob("escaped.txt"))


def test_native_files_read_as_geoquery_reads_them(mirror, from_r):
    series = read_series_matrix(mirror / "formats/GSE42872_series_matrix.txt.gz")
    sample = read_soft(mirror / "formats/GSM11805.txt.gz")
    theirs = from_r("geoquery").set_index("file")
    for name, values in {"GSE42872": series.values, "GSM11805": sample.values}.items():
        weighted = values.to_numpy().sum(axis=0) @ np.arange(1, values.shape[1] + 1)
        assert_allclose([*values.shape[::-1], weighted], theirs.loc[name], rtol=1e-12)
    assert set(series.samples["cell line"]) == {"A375"}
    platforms = {
        "GPL96": ("annotation/GPL96.txt.gz", "Gene Symbol"),
        "GPL97": ("formats/GPL97.annot.gz", "Gene symbol"),
    }
    for name, (file, column) in platforms.items():
        table = read_platform(mirror / file)
        weighted = table[column].fillna("").str.len().to_numpy() @ np.arange(1, len(table) + 1)
        assert [len(table), table.shape[1] + 1, weighted] == theirs.loc[name].to_list()
    assert (
        read_platform(mirror / "formats/GPL16686_table.txt").loc["16657534", "GB_ACC"]
        == "NM_152486"
    )
    with pytest.raises(InputError, match=r"no table of values.*GSE105845_RAW"):
        read_soft(mirror / "formats/GSE105845_family.soft")


def test_a_cut_matrix_in_a_whole_gzip_does_not_stay_in_the_cache(geo, empty_cache):
    served = replica.series_folder(geo.folder, "GSE1234") / "matrix" / MATRIX
    replica.write(served, CONTENT[:-40])
    with pytest.raises(SourceUnavailable, match="cut short"):
        load_cohort("GSE1234")
    replica.write(served, CONTENT)
    replica.write(empty_cache / "downloads/geo" / MATRIX, CONTENT[:-40])
    assert_whole(load_cohort("GSE1234"))


def test_the_family_file_gives_the_platform_when_the_query_page_is_a_captcha(geo):
    curated = next(geo.folder.rglob("GPL7.annot.gz"))
    table = gzip.decompress(curated.read_bytes()).partition(b"GPL7\n")[2]
    curated.unlink()
    replica.write(geo.folder / "geo/query/GPL7.txt", b"<html>Are you a robot?</html>")
    family = b"^DATABASE = GeoMiame\n^SERIES = GSE1234\n^PLATFORM = GPL70\n"
    family += table.replace(b"Esr1", b"Other") + b"^PLATFORM = GPL7\n" + table + b"^SAMPLE = GSM1\n"
    replica.write(
        replica.series_folder(geo.folder, "GSE1234") / "soft/GSE1234_family.soft.gz", family
    )
    assert_whole(load_cohort("GSE1234"))


@pytest.mark.parametrize("build", ["GRCh38.p13", "GRCh39"])
def test_an_rna_seq_series_loads_from_ncbis_counts(geo, counts, genefu_input, build):
    counts = counts.iloc[:, :2].set_axis(["GSM3", "GSM1"], axis=1)
    matrix = replica.series_folder(geo.folder, "GSE5") / "matrix/GSE5_series_matrix.txt.gz"
    replica.write(matrix, replica.series_matrix(VALUES[:0], ROWS, "GPL11154"))
    name = f"GSE5_raw_counts_{build}_NCBI.tsv.gz"
    by_entrez = counts.set_axis(genefu_input[1]).rename_axis("GeneID")
    replica.write(geo.folder / "geo/download" / name, by_entrez.to_csv(sep="\t").encode())
    replica.write(geo.folder / "geo/download/index.html", f'<a href="?file={name}">'.encode())
    cohort = load_cohort("GSE5")
    assert cohort.clinical["age"].to_dict() == {"GSM1": "50", "GSM3": "61"}
    expected = np.log2(counts.loc["ESR1"] / counts.sum() * 1e6 + 1)
    assert_allclose(cohort.expression["ESR1"], expected[["GSM1", "GSM3"]])
    assert "no counts for GSM2" in cohort.notes[1]


@pytest.mark.parametrize("maker", ["illumina", "agilent"])
def test_metabrics_matrix_is_found_under_either_name(tmp_path, maker):
    members = {
        f"data_mrna_{maker}_microarray.txt": b"Hugo_Symbol\tMB-1\nESR1\t9\n",
        "data_clinical_patient.txt": b"#note\nPATIENT_ID\tAGE\nMB-1\t50\n",
    }
    with tarfile.open(tmp_path / "study.tar.gz", "w:gz") as archive:
        for name, content in members.items():
            archive.add(replica.write(tmp_path / name, content), f"brca_metabric/{name}")
    assert read_study(tmp_path / "study.tar.gz")[0].loc["MB-1", 0] == 9
