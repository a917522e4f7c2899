"""`DATA=original` against a replica of GEO and cBioPortal on loopback."""

import gzip
import json

import pandas as pd
import pytest
import replica
from loopback import Server
from running import command, debris, figure_numbers, ours, succeed

from prognosig import load_cohort
from prognosig.catalogue.breast_response import HESS_WORKBOOK
from prognosig.catalogue.datasets import data_set
from prognosig.cli.commands import main
from prognosig.compendium import ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.errors import InputError, SourceUnavailable


@pytest.fixture(scope="module")
def site(seeded_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    cache = seeded_cache(folder / "cache")
    if not replica.REAL_GPL16686.local():
        pytest.skip("needs a mirror with formats/")
    replica.build(folder / "site")
    with Server(folder / "site") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROGNOSIG_BASE_URL", server.url)
        patch.setenv("PROGNOSIG_CACHE", str(cache))
        yield server


@pytest.fixture
def fresh(site, seeded_cache, tmp_path, monkeypatch, no_pauses):
    monkeypatch.setenv("PROGNOSIG_CACHE", str(seeded_cache(tmp_path / "cache")))
    yield tmp_path / "cache"
    site.faults.clear()


def test_every_notebook_runs_on_the_original_cohorts(site, tmp_path):
    succeed("reproduce", "--data", "original", "--quick", "--output", tmp_path)
    assert [debris(path) for path in tmp_path.glob("notebooks/*.ipynb") if debris(path)] == []
    claims, found = RunFolder(tmp_path).ledger(), ours(tmp_path)
    assert len(claims) == len(ledger.claims())
    assert claims["verdict"].isin(["", *ledger.VERDICTS]).all()
    assert found[
        ["a2.n_analysed", "a4.maqc.n", "r0.gse20194.n", "r0.gse22093.n", "l0.n_training"]
    ].to_list() == [305, 230, 278, 97, 153]
    assert found[["r2.auc.all", "r3.hess.auc", "l2.auc", "a6.c.mammaprint"]].min() > 0.6
    assert found[["r3.six.above", "r6.er.stromal", "a6.validation.e2f4"]].notna().all()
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


def test_a_missing_cohort_costs_only_its_own_panels(site, fresh, tmp_path, capsys):
    lost = ["GSE47561_sample_characteristics.txt.gz", HESS_WORKBOOK.cached.name]
    lost += [f"{name}_series_matrix.txt.gz" for name in ("GSE25065", "GSE50081")]
    for name in lost:
        site.faults[name] = [404] * 99
    assert main(["fetch", "--data", "original"]) == 3
    assert capsys.readouterr().out.count(str(fresh / "downloads" / HESS_WORKBOOK.path)) == 1
    folder = RunFolder(tmp_path / "run")
    for number in ("12", "16", "39"):
        arguments = ["run", number, "--quick", "-p", "data", "original", "--output", folder.path]
        result = command("prognosig", *arguments, PROGNOSIG_OFFLINE=1)
        assert result.returncode == 3, result.stderr
        assert f"Put the file at {fresh}" in result.stderr
    assert not any(record["stopped"] for record in folder.records().values())
    found = ours(folder.path)
    assert found[["a2.cpm_auc", "a6.c.oncotype_dx"]].notna().all()
    assert found.filter(regex="^(a2.reverse|a6.discovery)").isna().all()
    figure = "12_applicability_figure2"
    assert set(figure_numbers(folder.path, figure)["panel"]) == set("ABCDEFG")
    assert "H, I is not drawn: it needs GSE25065" in folder.record(figure)["figures"][figure]
    transfer = " ".join(figure_numbers(folder.path, "39_recurrence_audit-transfer")["series"])
    assert "GSE30219" in transfer
    assert "GSE50081" not in transfer


def test_hess_is_read_from_below_other_rows_and_an_unreadable_copy_is_not_kept(site, fresh):
    replica.write(HESS_WORKBOOK.cached, b"a\tb\n1\t2\n")
    with pytest.raises(SourceUnavailable, match=r"no row of patients' IDs.*moved to"):
        load_cohort("Hess")
    cohort = load_cohort("Hess")
    assert (len(cohort), cohort.clinical["response"].sum()) == (133, 34)
    assert 7 < cohort.expression.to_numpy().mean() < 10


def test_lung_needs_no_platform_table_and_the_loss_through_accessions_is_told(site, fresh):
    site.faults["GPL16686.txt"] = ["html"] * 4
    unnamed, named = load_cohort("GSE90623"), load_cohort("GSE90623")
    assert unnamed.expression.to_numpy().tolist() == named.expression.to_numpy().tolist()
    assert all(" " not in probe for probe in unnamed.expression)
    assert all(gene in " ".join(named.notes) for gene in ("ESR1", "ERBB2", "AURKA", "SCUBE2"))
    site.requests.clear()
    load_cohort("GSE50081", "original")
    assert not [path for path in site.requests if "GPL" in path]


def test_scales_and_fields_are_those_of_the_deposits(site):
    assert "log10" in load_cohort("GSE20271", "original").notes[0]
    assert set(load_cohort("GSE32646").clinical["node"]) == {"negative", "positive"}


def test_no_setting_of_a_cohort_is_ignored(site):
    months, days = (load_cohort("lung", "original", time_unit=unit) for unit in ("months", "days"))
    assert (months.clinical["time"] / days.clinical["time"]).round().eq(30).all()
    for name, setting in (("lung", {"scale": "linear"}), ("GSE32646", {"time_unit": "days"})):
        with pytest.raises(InputError, match="Leave out"):
            load_cohort(name, "original", **setting)
    with pytest.raises(InputError, match="for the original data"):
        data_set("compact", "cohorts.yml")
