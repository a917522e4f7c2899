"""`DATA=original` against a replica of GEO and cBioPortal on loopback."""

import gzip
import json

import pandas as pd
import pytest
import replica
from loopback import Server
from running import command, debris, ours, succeed

from prognosig import load_cohort
from prognosig.catalogue.breast_response import HESS_WORKBOOK
from prognosig.catalogue.datasets import data_set
from prognosig.compendium import ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import SourceUnavailable


@pytest.fixture(scope="module")
def site(seeded_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    cache = seeded_cache(folder / "cache")
    replica.build(folder / "site", cache)
    with Server(folder / "site") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROGNOSIG_BASE_URL", server.url)
        patch.setenv("PROGNOSIG_CACHE", str(cache))
        yield server


@pytest.fixture
def fresh(site, seeded_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNOSIG_CACHE", str(seeded_cache(tmp_path / "cache")))
    yield tmp_path / "cache"
    site.faults.clear()


def test_every_notebook_runs_on_the_original_cohorts(site, tmp_path):
    succeed("reproduce", "--data", "original", "--quick", "--output", tmp_path)
    assert [debris(path) for path in tmp_path.glob("notebooks/*.ipynb") if debris(path)] == []
    claims, found = RunFolder(tmp_path).ledger(), ours(tmp_path)
    assert len(claims) == len(ledger.claims())
    assert claims["verdict"].isin(ledger.VERDICTS).all()
    assert found[
        ["a2.n_analysed", "a4.maqc.n", "r0.gse20194.n", "r0.gse22093.n", "l0.n_training"]
    ].to_list() == [305, 230, 278, 97, 153]
    assert found[["r2.auc.all", "r3.hess.auc", "l2.auc", "a6.c.mammaprint"]].min() > 0.6
    assert found[["r3.six.beaten", "r6.er.stromal", "a6.validation.e2f4"]].notna().all()
    assert claims.loc["r0.gse20194.n", "verdict"] == "reproduced"
    inputs = json.loads((tmp_path / "provenance.json").read_text())["inputs"]
    assert any(name.endswith("brca_metabric.tar.gz") for name in inputs)


def test_shifted_characteristics_are_read_by_their_own_keys(site):
    whole, small = load_cohort("GSE20194", "original"), load_cohort("GSE20194")
    pd.testing.assert_frame_equal(
        whole.clinical.loc[small.patients, small.clinical.columns], small.clinical
    )


def test_an_unlogged_series_is_logged_and_says_so(site):
    cohort = load_cohort("GSE31210", "original")
    assert len(cohort) == 204
    assert 7 < cohort.expression.to_numpy().mean() < 10
    assert "unlogged" in cohort.notes[0]


def test_a_study_that_changed_upstream_is_reported(site):
    assert (
        "not the version that we know"
        in load_cohort("metabric_discovery_profiled", "original").notes[0]
    )
    assert "not the version that we know" in load_cohort("GSE25055", "original").notes[0]


def reissue(site, cache, accession, old, new):
    name = f"{accession}_series_matrix.txt.gz"
    content = gzip.decompress(
        (replica.series_folder(site.folder, accession) / "matrix" / name).read_bytes()
    )
    replica.write(cache / "downloads/geo" / name, content.replace(old, new))


def test_a_reissued_file_with_other_outcomes_fails_the_count(site, fresh):
    assert load_cohort("GSE32646").clinical["response"].sum() == 27
    load_cohort("GSE22093")
    reissue(site, fresh, "GSE22093", b"pcr.v.rd: NA", b"pcr.v.rd: RD")
    with pytest.raises(SourceUnavailable, match="103 known responses where the study has 97"):
        load_cohort("GSE22093")


def test_unknown_fields_are_listed_and_can_be_mapped_or_supplied(site, fresh, tmp_path):
    known = load_cohort("GSE90623").clinical
    assert 6 < known["time"].max() < 8  # months were recognised
    reissue(site, fresh, "GSE90623", b"Recurrence:", b"came back:")
    with pytest.raises(SourceUnavailable, match=r"'relapse'.*'came back'.*settings file"):
        load_cohort("GSE90623")
    assert load_cohort("GSE90623", fields={"relapse": "came back"}).clinical.equals(known)
    known["relapse"].sample(frac=1, random_state=0).to_csv(
        tmp_path / "outcomes.csv", index_label="GSM"
    )
    (tmp_path / "cohorts.yml").write_text("GSE90623:\n  clinical: outcomes.csv\n")
    assert data_set("original", str(tmp_path / "cohorts.yml")).cohort("lung").clinical.equals(known)


def test_a_missing_cohort_costs_only_its_own_panels(site, fresh, tmp_path):
    site.faults["GSE47561_sample_characteristics.txt.gz"] = [404] * 9
    site.faults["GSE90623_series_matrix.txt.gz"] = [403] * 9
    fetched = command("prognosig", "fetch", "--data", "original")
    assert fetched.returncode == 3
    assert str(fresh / "downloads" / HESS_WORKBOOK.path) in fetched.stdout
    for number in ("16", "31"):
        result = command(
            "prognosig",
            "run",
            number,
            "--quick",
            "-p",
            "data",
            "original",
            "--output",
            tmp_path / "run",
            PROGNOSIG_OFFLINE=1,
        )
        assert result.returncode == 3
        assert f"Put the file at {fresh}" in result.stderr
    verdicts = RunFolder(tmp_path / "run").ledger()["verdict"]
    assert verdicts["a6.c.oncotype_dx"] == "reproduced"
    assert set(verdicts.filter(regex="^(l1|a6.discovery)")) == {"needs original data"}
