import numpy as np
import pandas as pd
import pytest

from prognosig.compendium import ledger
from prognosig.compendium.ledger import Claim
from prognosig.io.locations import NOTEBOOKS
from prognosig.stats.estimate import Estimate


def claim(kind, published, tolerance=""):
    return Claim("key", "response", "22", "2C", "text", kind, published, tolerance)


AUC, P, GAIN = claim("value", "0.77", "0.03"), claim("p", "1e-9", "2"), claim("above", "0")


@pytest.mark.parametrize(
    ("row", "ours", "exact", "verdict"),
    [
        (AUC, Estimate(0.80), True, "reproduced"),
        (AUC, Estimate(0.81, 0.7, 0.9), True, "differs"),
        (AUC, Estimate(0.75, 0.5, 0.9), False, "consistent"),
        (AUC, Estimate(0.65, 0.55, 0.75), False, "inconsistent"),
        (AUC, Estimate(0.65, 0.3, 1.0), False, "inconclusive"),
        (AUC, Estimate(0.65), False, "inconclusive"),
        (AUC, Estimate(np.nan), True, "inconclusive"),
        (P, Estimate(1e-8), True, "reproduced"),
        (P, Estimate(1e-3), True, "differs"),
        (P, Estimate(1e-3), False, "consistent"),
        (P, Estimate(0.3), False, "inconclusive"),
        (claim("p", "<0.0001"), Estimate(1e-12), True, "reproduced"),
        (GAIN, Estimate(0.1, 0.01, 0.2), False, "consistent"),
        (GAIN, Estimate(0.1, -0.1, 0.3), False, "inconclusive"),
        (GAIN, Estimate(-0.1, -0.2, -0.01), False, "inconsistent"),
        (claim("ratio", "4", "1.3"), Estimate(3.1), True, "reproduced"),
        (claim("ratio", "4", "1.3"), Estimate(3.0), True, "differs"),
        (claim("count", "171", "0"), Estimate(171), False, "needs original data"),
    ],
)
def test_verdicts(row, ours, exact, verdict):
    assert row.verdict(ours, exact) == verdict


def test_a_significant_p_in_the_wrong_direction_counts_against():
    assert P.verdict(Estimate(1e-9), False, as_published=False) == "inconsistent"
    assert P.verdict(Estimate(1e-9), True, as_published=False) == "differs"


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
