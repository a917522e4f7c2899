"""The claims ledger: every printed result beside ours, with a verdict by fixed rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from prognosig.io.locations import PUBLISHED
from prognosig.stats.estimate import Estimate

COLUMNS = ["paper", "figure", "claim", "published"]  # what the paper says
COLUMNS += ["ours", "low", "high", "data", "verdict", "note"]
NEEDS_ORIGINAL = "needs original data"
VERDICTS = ("reproduced", "differs", "consistent", "inconsistent", "inconclusive", NEEDS_ORIGINAL)
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Claim:
    """A row of `data/published/`. Its `kind` says how it is judged.

    value: ours must lie within `tolerance`. ratio: within that factor. p: within that many powers
    of ten. above, below: ours must lie on that side of `published`. count: a value that describes
    the paper's own patients or inputs, which no others can confirm.
    """

    key: str
    paper: str
    notebook: str
    figure: str
    claim: str
    kind: str
    published: str
    tolerance: str

    @property
    def value(self) -> float:
        return float(self.published.lstrip("<"))

    @property
    def printed(self) -> str:
        return {"above": ">", "below": "<"}.get(self.kind, "") + self.published

    def agrees(self, ours: float) -> bool:
        if self.kind in ("above", "below"):
            return ours > self.value if self.kind == "above" else ours < self.value
        if self.published.startswith("<"):
            return ours < self.value
        if self.kind == "p":
            gap = abs(np.log10(max(ours, 1e-300) / self.value))
        elif self.kind == "ratio":
            gap = max(ours / self.value, self.value / ours)
        else:
            gap = abs(ours - self.value)
        return bool(gap <= float(self.tolerance) + 1e-12)

    def verdict(self, ours: Estimate, exact: bool, as_published: bool = True) -> str:
        """`exact`: the paper's own patients and inputs. `as_published`: a P value's direction."""
        if np.isnan(ours.value):
            return "inconclusive"
        if exact:
            return "reproduced" if self.agrees(ours.value) and as_published else "differs"
        if self.kind == "count":
            return NEEDS_ORIGINAL
        if self.kind == "p":
            if ours.value >= SIGNIFICANT:
                return "inconclusive"
            return "consistent" if as_published else "inconsistent"
        excludes = ours.direction(self.value) != 0
        if self.agrees(ours.value):
            # Landing on the right side of a bound is no evidence while the interval spans it.
            spans = self.kind in ("above", "below") and not excludes and not np.isnan(ours.low)
            return "inconclusive" if spans else "consistent"
        return "inconsistent" if excludes else "inconclusive"

    def row(self, ours: Estimate, data: str, verdict: str, note: str) -> dict[str, object]:
        theirs = (self.paper, self.figure, self.claim, self.printed)
        values = (*theirs, ours.value, ours.low, ours.high, data, verdict, note)
        return {"key": self.key, **dict(zip(COLUMNS, values, strict=True))}


@cache
def claims() -> dict[str, Claim]:
    """Every file's claims, with the papers in the order of their notebooks."""
    tables = {
        file.stem: pd.read_csv(file, dtype=str, keep_default_na=False)
        for file in PUBLISHED.glob("*.csv")
    }
    return {
        row["key"]: Claim(paper=paper, **row)
        for paper, table in sorted(tables.items(), key=lambda item: item[1]["notebook"].min())
        for row in table.to_dict("records")
    }


def claims_of(notebook: str) -> dict[str, Claim]:
    number = notebook.split("_")[0]
    return {key: claim for key, claim in claims().items() if claim.notebook == number}


def gathered(records: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The claims of finished notebooks, in the papers' order, by key."""
    rows = {row["key"]: row for record in records.values() for row in record["claims"]}
    keys = [key for key in claims() if key in rows]
    return pd.DataFrame([rows[key] for key in keys], keys, COLUMNS)


def readable(ledger: pd.DataFrame) -> pd.DataFrame:
    """With our value and its interval as one column of text."""
    ours = [
        ""
        if np.isnan(value)
        else format(Estimate(value, low, high), ",.0f" if abs(value) >= 100 else ".3g")
        for value, low, high in ledger[["ours", "low", "high"]].to_numpy(float)
    ]
    return ledger.assign(ours=ours).drop(columns=["low", "high"]).fillna("")


def scoreboard(ledger: pd.DataFrame) -> pd.DataFrame:
    """The number of claims with each verdict, by paper.

    Parameters
    ----------
    ledger : DataFrame
        As in `claims.csv`.

    Returns
    -------
    DataFrame
        Papers x verdicts.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig.compendium import scoreboard
    >>> claims = pd.DataFrame({"paper": ["response"], "verdict": ["consistent"]})
    >>> scoreboard(claims)["consistent"].to_dict()
    {'applicability': 0, 'response': 1, 'recurrence': 0}
    """
    counts = pd.crosstab(ledger["paper"], ledger["verdict"].fillna(""))
    papers = list(dict.fromkeys(claim.paper for claim in claims().values()))
    return counts.reindex(index=papers, columns=VERDICTS, fill_value=0).rename_axis(
        index=None, columns=None
    )


def moved(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """One line for each claim whose value or verdict is not what it was."""
    both = before.merge(after, on=["paper", "figure", "claim"], suffixes=("_before", ""))
    same = np.isclose(both["ours_before"], both["ours"], rtol=1e-5, atol=0, equal_nan=True)
    return [
        f"{row.paper} {row.figure}, {row.claim}: {row.ours_before:.6g} ({row.verdict_before}) is "
        f"now {row.ours:.6g} ({row.verdict})"
        for row in both[~same | (both["verdict_before"] != both["verdict"])].itertuples()
    ]
