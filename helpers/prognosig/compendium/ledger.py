"""The claims ledger: every printed result beside ours, with a verdict by fixed rules."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from prognosig.io.locations import PUBLISHED
from prognosig.stats.estimate import Estimate

COLUMNS = ["paper", "figure", "claim", "published"]  # what the paper says
COLUMNS += ["ours", "low", "high", "data", "verdict", "note"]
COLUMNS += ["kind", "tolerance", "notebook", "cause", "rule", "inputs", "repeats"]
NEEDS_ORIGINAL = "needs original data"
VERDICTS = ("reproduced", "differs", "consistent", "inconsistent", "inconclusive", NEEDS_ORIGINAL)
DISAGREEMENTS = ("differs", "inconsistent")
OWN, PARTIAL, OTHER = "the paper's own", "part of the paper's", "other patients or genes"
OTHER_PATIENTS = ("not in the papers", "training patients")  # caveats that start so
NO_EVIDENCE, REVERSED = "No evidence:", "The effect points the other way."
NO_CAUSE = "unknown: nothing was tried on these data"
SIGNIFICANT = 0.05


def inputs_with(caveats: Sequence[str]) -> str:
    if any(one.startswith(OTHER_PATIENTS) or "stand-in" in one for one in caveats):
        return OTHER
    return PARTIAL if caveats else OWN


@dataclass(frozen=True)
class Claim:
    """A row of `data/published/`. "The ledger", in docs/methods.md, states the rules."""

    key: str
    paper: str
    notebook: str
    figure: str
    claim: str
    kind: str
    rule: str
    published: str
    tolerance: str
    no_effect: str = ""
    repeats: str = ""

    @property
    def value(self) -> float:
        return float(self.published.lstrip("<"))

    @property
    def printed(self) -> str:
        return {"above": ">", "below": "<"}.get(self.rule, "") + self.published

    def agrees(self, ours: float) -> bool:
        """Is it within the tolerance?"""
        if self.published.startswith("<"):
            return ours < self.value
        if self.rule == "p":
            return abs(np.log10(max(ours, 1e-300) / self.value)) <= float(self.tolerance)
        return self._gap(ours, self.value) <= self._allowed + 1e-12

    def verdict(self, ours: Estimate, inputs: str, as_published: bool = True) -> str:
        """`as_published`: the direction of the effect behind a P value."""
        yes, no = ("reproduced", "differs") if inputs == OWN else ("consistent", "inconsistent")
        if inputs != OWN and (self.kind == "description" or self.rule == "count"):
            return NEEDS_ORIGINAL
        if np.isnan(ours.value):
            return "inconclusive"
        if self.rule in ("above", "below"):
            words = (yes, no) if self.rule == "above" else (no, yes)
            return ours.in_words(*words, "inconclusive", self.value)
        if inputs == OWN:
            return yes if self.agrees(ours.value) and as_published else no
        if self.rule == "p":
            return (yes if as_published else no) if ours.value < SIGNIFICANT else "inconclusive"
        if inputs == PARTIAL:
            agrees = self.agrees(ours.value)
            disagrees = not agrees and ours.direction(self.value) != 0
        elif self.no_effect:
            side = ours.direction(float(self.no_effect)) * np.sign(
                self.value - float(self.no_effect)
            )
            agrees, disagrees = side > 0, side < 0
        else:
            return NEEDS_ORIGINAL
        return no if disagrees else yes if agrees and self._is_narrow(ours) else "inconclusive"

    def why_open(self, ours: Estimate) -> str:
        """For an inconclusive verdict."""
        if self.rule == "p":
            return f"our P is not under {SIGNIFICANT}"
        if np.isnan(ours.low):
            return "we have no interval"
        null = float(self.no_effect or "nan")
        if ours.direction(null) * (self.value - null) > 0:
            return "the direction is the paper's, but our interval is too wide to confirm its size"
        return "our interval is too wide to decide"

    def _is_narrow(self, ours: Estimate) -> bool:
        widest = (
            self._gap(self.value, float(self.no_effect)) if self.no_effect else 4 * self._allowed
        )
        return self._gap(ours.low, ours.high) <= widest

    @property
    def _allowed(self) -> float:
        return float(np.log(float(self.tolerance)) if self.rule == "ratio" else self.tolerance)

    def _gap(self, first: float, second: float) -> float:
        if self.rule != "ratio":
            return abs(first - second)
        return np.inf if min(first, second) <= 0 else abs(np.log(first / second))

    def row(
        self, ours: Estimate, data: str, verdict: str, note: str, inputs: str = "", cause: str = ""
    ) -> dict[str, object]:
        cause = (cause or NO_CAUSE) * (verdict in DISAGREEMENTS)
        found = {"ours": ours.value, "low": ours.low, "high": ours.high, "data": data, "note": note}
        found |= {"verdict": verdict, "inputs": inputs, "cause": cause, "published": self.printed}
        return vars(self) | found


@cache
def quoted() -> dict[str, dict[str, Any]]:
    return tomllib.loads((PUBLISHED / "quoted.toml").read_text(encoding="utf-8"))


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


def in_sentences(ledger: pd.DataFrame) -> pd.DataFrame:
    """Two columns, which fit a narrow page."""
    texts = [
        f"{row.claim} ({row.figure}). Published: {row.published}."
        + f" Ours: {row.ours}." * bool(row.ours)
        + f" Cause, {row.cause}." * bool(row.cause)
        + f" Note: {row.note.rstrip('.')}." * bool(row.note)
        for row in readable(ledger).itertuples()
    ]
    return pd.DataFrame({"verdict": ledger["verdict"].to_numpy(), "claim": texts})


def scoreboard(ledger: pd.DataFrame) -> pd.DataFrame:
    """The number of results with each verdict, by paper. One that is printed twice counts once.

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
    about = ledger.reindex(columns=["kind", "repeats"]).fillna("")
    results = ledger[(about["kind"] != "description") & (about["repeats"] == "")]
    counts = pd.crosstab(results["paper"], results["verdict"].fillna(""))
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
