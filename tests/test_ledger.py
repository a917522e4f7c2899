import re

import nbformat
import numpy as np
import pandas as pd
import pytest

from prognosig.compendium import ledger
from prognosig.compendium.ledger import OTHER, OWN, PARTIAL, Claim
from prognosig.io.locations import FIGURES, NOTEBOOKS, PUBLISHED
from prognosig.stats.estimate import Estimate


def claim(rule, published, tolerance="", no_effect="", kind="result"):
    return Claim("key", "response", "22", "2C", "text", kind, rule, published, tolerance, no_effect)


AUC, P, GAIN = claim("value", "0.77", "0.03", "0.5"), claim("p", "1e-9", "2"), claim("above", "0")


@pytest.mark.parametrize(
    ("row", "ours", "inputs", "verdict"),
    [
        (AUC, Estimate(0.80), OWN, "reproduced"),
        (AUC, Estimate(0.81, 0.7, 0.9), OWN, "differs"),
        (AUC, Estimate(0.75, 0.7, 0.8), PARTIAL, "consistent"),
        (AUC, Estimate(0.75, 0.5, 0.9), PARTIAL, "inconclusive"),
        (AUC, Estimate(0.65, 0.55, 0.75), PARTIAL, "inconsistent"),
        (AUC, Estimate(0.65, 0.55, 0.75), OTHER, "consistent"),
        (AUC, Estimate(0.4, 0.35, 0.45), OTHER, "inconsistent"),
        (AUC, Estimate(0.77), PARTIAL, "inconclusive"),
        (AUC, Estimate(np.nan), OWN, "inconclusive"),
        (claim("value", "0.3", "0.1"), Estimate(0.3, 0.29, 0.31), OTHER, "needs original data"),
        (P, Estimate(1e-8), OWN, "reproduced"),
        (P, Estimate(1e-3), OWN, "differs"),
        (P, Estimate(1e-3), PARTIAL, "consistent"),
        (P, Estimate(0.3), PARTIAL, "inconclusive"),
        (claim("p", "<0.0001"), Estimate(1e-12), OWN, "reproduced"),
        (GAIN, Estimate(0.1, 0.01, 0.2), OTHER, "consistent"),
        (GAIN, Estimate(0.1, -0.01, 0.3), OWN, "inconclusive"),
        (GAIN, Estimate(-0.1, -0.2, -0.01), PARTIAL, "inconsistent"),
        (claim("ratio", "4", "1.3"), Estimate(3.1), OWN, "reproduced"),
        (claim("ratio", "4", "1.3"), Estimate(3.0), OWN, "differs"),
        (
            claim("count", "171", "0", kind="description"),
            Estimate(171),
            OTHER,
            "needs original data",
        ),
    ],
)
def test_verdicts(row, ours, inputs, verdict):
    assert row.verdict(ours, inputs) == verdict


def test_a_significant_p_in_the_wrong_direction_counts_against():
    assert P.verdict(Estimate(1e-9), PARTIAL, as_published=False) == "inconsistent"
    assert P.verdict(Estimate(1e-9), OWN, as_published=False) == "differs"


def test_every_committed_row_obeys_the_rules_as_the_methods_state_them():
    table = pd.read_csv(FIGURES / "claims.csv", dtype={"published": str})
    for row, printed in zip(table.itertuples(), ledger.claims().values(), strict=True):
        agrees, disagrees = (
            row.verdict in ("reproduced", "consistent"),
            row.verdict in ledger.DISAGREEMENTS,
        )
        assert (
            bool(re.match(r"(found|likely|unknown): (?!nothing was)", str(row.cause))) == disagrees
        ), row
        if not (agrees or disagrees):
            continue
        assert ledger.NO_EVIDENCE not in str(row.note), row
        assert (row.verdict in ("reproduced", "differs")) == (row.inputs == OWN), row
        assert row.inputs == OWN or row.kind == "result", row
        value = printed.value
        if row.rule in ("above", "below"):
            assert row.low > value if agrees == (row.rule == "above") else row.high < value, row
        elif row.rule == "p":
            assert row.inputs == OWN or row.ours < 0.05, row
        else:
            scale = np.log if row.rule == "ratio" else float
            ours, low, high, value, tolerance = map(
                scale, (row.ours, row.low, row.high, value, row.tolerance)
            )
            nothing = scale(float(printed.no_effect or "nan"))
            if row.inputs == OTHER:
                assert low > nothing if agrees == (value > nothing) else high < nothing, row
            else:
                assert (abs(ours - value) <= tolerance + 1e-9) == agrees, row
            if row.inputs == PARTIAL and disagrees:
                assert low > value or high < value, row
            if row.inputs != OWN and agrees:
                assert high - low <= (
                    abs(value - nothing) if printed.no_effect else 4 * tolerance
                ), row
    counted = (table["kind"] == "result") & table["repeats"].isna()
    assert ledger.scoreboard(table).to_numpy().sum() == counted.sum()


def test_a_notebook_quotes_only_decimals_that_the_paper_is_recorded_to_print():
    recorded = " ".join(file.read_text(encoding="utf-8") for file in PUBLISHED.iterdir())
    known = set(map(float, re.findall(r"\d+\.\d+", recorded)))
    for file in NOTEBOOKS.glob("[1-3]*.ipynb"):
        opening = nbformat.read(file, 4).cells[0].source
        for paragraph in re.findall(r"\*\*The paper.*", opening):
            assert set(map(float, re.findall(r"\d\.\d\d+", paragraph))) <= known, file.name


def test_every_claim_is_distinct_and_belongs_to_a_notebook():
    claims = list(ledger.claims().values())
    assert len({(one.paper, one.figure, one.claim) for one in claims}) == len(claims)
    assert {one.notebook for one in claims} <= {path.name[:2] for path in NOTEBOOKS.glob("*.ipynb")}
    assert all(one.agrees(one.value) for one in claims if one.tolerance)


def test_a_value_that_moved_is_listed():
    before = pd.DataFrame(
        {
            "paper": "p",
            "figure": "1",
            "claim": ["a", "b", "c"],
            "ours": [0.5, 0.6, np.nan],
            "verdict": "consistent",
        }
    )
    assert ledger.moved(before, before.assign(ours=[0.5, 0.7, np.nan])) == [
        "p 1, b: 0.6 (consistent) is now 0.7 (consistent)"
    ]
