"""The notebooks for a user's own files, on files with awkward names and planted repeats."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from running import command, debris, figure_numbers, printed_by

from prognosig import Cohort, load_cohort
from prognosig.analyses import score_panel
from prognosig.cli.commands import main
from prognosig.compendium.runner import find_notebook
from prognosig.expression.genes import GeneResolver
from prognosig.signatures import read_signatures

AWKWARD = ["=1+1", "<script>alert(1)</script>", "007"]


def save(folder, role, name):
    cohort = load_cohort(role, "simulated")
    ids = [*AWKWARD, *cohort.patients[3:]] if name == "training" else cohort.patients
    clinical = cohort.clinical.set_axis(ids).assign(
        Outcome=np.where(cohort.clinical["response"], "Yes", "no"),
        marker=cohort.expression["MKI67"].to_numpy(),
    )
    cohort.expression.set_axis(ids).T.to_csv(folder / f"{name}.csv", sep=";", decimal=",")
    clinical[["Outcome", "age", "er", "marker"]].sample(frac=1, random_state=0).to_csv(
        folder / f"{name}.txt", index_label="Sample ID"
    )
    return f"{name}.csv", f"{name}.txt"


def test_a_response_signature_from_one_papermill_command_down_to_one_patient(tmp_path, capsys):
    files = [
        *save(tmp_path, "hatzis_discovery", "training"),
        *save(tmp_path, "gse20194", "validation"),
    ]
    given = dict(
        zip(
            ["expression", "clinical", "validation_expression", "validation_clinical"],
            files,
            strict=True,
        )
    )
    arguments = [
        part
        for pair in (given | {"outcome": "outcome", "output": "run", "n_nulls": 20}).items()
        for part in ("-p", *pair)
    ]
    result = command(
        "papermill",
        find_notebook("43"),
        "out.ipynb",
        *arguments,
        "-y",
        "covariates: [age, er]",
        cwd=tmp_path,
    )
    assert result.returncode == 0, result.stderr
    assert debris(tmp_path / "out.ipynb") == []
    patients = pd.read_csv(
        tmp_path / "run/tables/43_your_response-patients.csv", dtype={"sample": str}
    )
    assert patients["set"].value_counts().to_dict() == {"training": 300, "validation": 120}
    assert patients["sample"][:3].to_list() == ["'=1+1", *AWKWARD[1:]]
    areas = (
        figure_numbers(tmp_path / "run", "43_your_response")
        .query("panel == 'A'")
        .set_index("series")
    )
    assert areas.loc["validation: the signature", "low"] > 0.6
    assert (
        areas.loc[["validation: clinical only", "validation: random signatures"], ["low", "high"]]
        .notna()
        .all(axis=None)
    )

    pd.read_csv(tmp_path / "training.csv", sep=";").iloc[:, [0, 3]].to_csv(
        tmp_path / "one.csv", index=False
    )
    printed = []
    for file in ("training.csv", "one.csv"):
        assert (
            main(
                [
                    "apply",
                    str(tmp_path / "run/models/43_your_response.prognosig"),
                    str(tmp_path / file),
                ]
            )
            == 0
        )
        printed.append(
            pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str).set_index("sample")
        )
    assert printed[1].equals(printed[0].loc[["007"]])


def test_names_stay_text_in_every_table_and_page(tmp_path):
    expression, _ = save(tmp_path, "hess", "training")
    printed_by("run", "41", "-p", "expression", expression, "--output", "run", cwd=tmp_path)
    pages = "".join(page.read_text() for page in tmp_path.glob("run/report/*.html"))
    assert "&lt;script&gt;alert(1)" in pages
    assert "<script>" not in pages
    tables = (csv.reader(path.read_text().splitlines()) for path in tmp_path.glob("run/*/*.csv"))
    cells = [cell for table in tables for row in table for cell in row]
    assert cells.count("'=1+1") > 1
    assert not any(cell.startswith("=") for cell in cells)


def test_a_biomarker_with_a_two_class_outcome(tmp_path):
    _, table = save(tmp_path, "hatzis_discovery", "training")
    given = {"table": table, "biomarker": "marker", "outcome": "outcome", "covariates": "[age, er]"}
    printed_by(
        "run",
        "42",
        "--quick",
        *(part for pair in given.items() for part in ("-p", *pair)),
        "--output",
        "run",
        cwd=tmp_path,
    )
    areas = (
        figure_numbers(tmp_path / "run", "42_your_applicability")
        .query("panel == 'A'")
        .set_index("series")["value"]
    )
    assert areas["biomarker alone"] > 0.65
    assert areas["shuffled biomarker"] == pytest.approx(0.5, abs=0.06)


def test_a_users_gmt_and_weighted_table_join_the_panel(tmp_path, expression):
    (tmp_path / "own.gmt").write_text("mine\tna\tesr1\tPGR\tABSENT\n")
    (tmp_path / "weights.csv").write_text("Gene;Weight\nESR1;1,5\nPGR;-0,5\n")
    resolver = GeneResolver(pd.DataFrame({"symbol": expression.columns}))
    entries = [
        entry
        for name in ("own.gmt", "weights.csv")
        for entry in read_signatures(tmp_path / name, resolver)
    ]
    panel = score_panel(entries, Cohort("mine", expression, expression[[]]))
    scores, table = panel.scores, panel.table
    assert np.allclose(scores["mine"], expression[["ESR1", "PGR"]].mean(axis=1))
    assert np.allclose(scores["weights"], 0.75 * expression["ESR1"] - 0.25 * expression["PGR"])
    assert table["coverage"].to_list() == ["2 of 3 genes", "2 of 2 genes"]


def test_one_wide_table_of_noise_and_a_validation_file_on_another_scale(tmp_path, counts, rng):
    def wide(values, prefix):
        n = len(values)
        clinical = {"Relapsed": ["no", "yes"] * (n // 2), "fu_months": rng.uniform(50, 90, n)}
        table = values.assign(**clinical).set_axis([f"{prefix}{i}" for i in range(n)])
        table.iloc[:4, -1] = 2
        table.to_csv(tmp_path / f"{prefix}.csv", index_label="case")

    wide(counts.T, "a")
    wide(pd.DataFrame(rng.normal(8, 1, (80, len(counts))), columns=counts.index), "b")
    given = {"expression": "a.csv", "validation_expression": "b.csv", "reading": "{scale: counts}"}
    given |= {"outcome": "relapsed", "time": "fu_months", "n_genes": 20, "n_nulls": 5}
    parameters = [part for pair in given.items() for part in ("-p", *pair)]
    printed_by("run", 44, "--quick", "--output", "run", *parameters, cwd=tmp_path)

    def table(name):
        return pd.read_csv(tmp_path / f"run/tables/44_your_recurrence-{name}.csv", index_col=0)

    assert "had the event, 'yes'; time in months" in table("read").loc["outcome"].item()
    assert table("validation").loc["scale"].item() == "log2"
    assert not {"RELAPSED", "FU_MONTHS"} & set(table("genes").index.str.upper())
    assert table("patients").loc["training", "sample"].to_list()[:3] == ["a1", "a3", "a4"]
    area = figure_numbers(tmp_path / "run", "44_your_recurrence").set_index("series")
    assert area.loc["validation: the signature", "low"] < 0.5
