"""A panel of signatures to compare a new score with, each scored by its own method."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from prognosig.errors import CoverageError, InputError, examples
from prognosig.signatures.matching import Coverage, packaged_table
from prognosig.signatures.modules import signed_mean
from prognosig.signatures.scoring import SIGNATURES, UnscoredWarning, score_signature

ER_POSITIVE, ER_NEGATIVE = "ER-positive", "ER-negative"
BOTH = (ER_POSITIVE, ER_NEGATIVE)
FEWEST_GENES = 2

Method = Callable[[pd.DataFrame, pd.DataFrame], tuple[pd.Series, Coverage]]


@dataclass(frozen=True)
class Entry:
    name: str
    source: str
    method: Method
    status: str = "exact"  # or "second-hand", "substitute", "user's", "simulated"
    groups: tuple[str, ...] = ()  # the patients it was proposed for; none means any
    directed: bool = False  # is a high score known to mean response? If not, training decides.


def _module(
    weights: pd.Series, weighted: bool, expression: pd.DataFrame, clinical: pd.DataFrame
) -> tuple[pd.Series, Coverage]:
    coverage = Coverage.of(weights.index, expression.columns)
    coverage.require("Module", 0, min(FEWEST_GENES, max(len(weights), 1)), expression.columns)
    found = list(coverage.found)
    if weighted:
        return expression[found] @ weights[found] / weights[found].abs().sum(), coverage
    return signed_mean(expression[found], weights[found]), coverage


def module(genes: pd.Series | Iterable[str], weighted: bool = False) -> Method:
    """The signed or weighted mean of genes that go by the cohorts' own names."""
    weights = genes if isinstance(genes, pd.Series) else pd.Series(1.0, list(genes))
    weights = weights.dropna().sort_values(key=abs, ascending=False, kind="stable")
    return partial(_module, weights[~weights.index.duplicated() & (weights != 0)], weighted)


def _sum_of(
    parts: Sequence[tuple[float, Method]],
    scaled: bool,
    expression: pd.DataFrame,
    clinical: pd.DataFrame,
) -> tuple[pd.Series, Coverage]:
    total = pd.Series(0.0, expression.index)
    found: list[str] = []
    missing: list[str] = []
    for sign, part in parts:
        try:
            values, coverage = part(expression, clinical)
        except CoverageError as error:
            missing += error.missing
            continue
        spread = values.quantile(0.75) - values.quantile(0.25)
        total += sign * ((values - values.median()) / (spread or 1) if scaled else values)
        found, missing = [*found, *coverage.found], [*missing, *coverage.missing]
    coverage = Coverage(tuple(found), tuple(missing))
    coverage.require("Module", 0, FEWEST_GENES, expression.columns)
    return total, coverage


def sum_of(*parts: tuple[float, Method], scaled: bool = False) -> Method:
    """Signed parts added up; with `scaled`, each at median 0 and interquartile range 1."""
    return partial(_sum_of, parts, scaled)


def _commercial(
    name: str, expression: pd.DataFrame, clinical: pd.DataFrame
) -> tuple[pd.Series, Coverage]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnscoredWarning)
        result = score_signature(expression, name, clinical, allow_partial=True)
    return result.values, result.coverage


def packaged_weights(table: str, column: str = "weight") -> pd.Series:
    return packaged_table(table).query("symbol != ''").set_index("symbol")[column].astype(float)


def packaged_entries() -> list[Entry]:
    """The signatures that the response paper names and that need no download."""
    citations = {
        "oncotype_dx": "Paik 2004",
        "mammaprint": "van 't Veer 2002",
        "endopredict": "Filipits 2011",
        "gene76": "Wang 2005",
        "ggi": "Sotiriou 2006",
        "ror_s": "Parker 2009",
    }
    commercial = [
        Entry(
            SIGNATURES[name].title,
            source,
            partial(_commercial, name),
            # On genes, not probes, Gene76 is an approximation.
            "substitute" if name == "gene76" else "exact",
            BOTH if name in ("mammaprint", "ggi") else (ER_POSITIVE,),
            True,
        )
        for name, source in citations.items()
    ]
    juul, farmer = packaged_weights("juul"), packaged_weights("farmer")
    paclitaxel = sum_of((1, module(juul.index[juul > 0])), (-1, module(juul.index[juul < 0])))
    gene70, ggi = (
        module(-packaged_weights("mammaprint", "template")),
        module(packaged_weights("ggi")),
    )
    return [
        *commercial,
        Entry("Stover MammaPrint module", "Stover 2016", gene70, "exact", BOTH, True),
        Entry("Stover GGI module", "Stover 2016", ggi, "exact", BOTH, True),
        Entry("Ignatiadis Gene70", "Ignatiadis 2012", gene70, "exact", BOTH, True),
        Entry("Ignatiadis GGI", "Ignatiadis 2012", ggi, "exact", BOTH, True),
        Entry("Ignatiadis Stroma1", "Farmer 2009", module(farmer), "second-hand", BOTH),
        Entry("Juul", "Juul 2010", paclitaxel, "second-hand", (ER_NEGATIVE,), True),
        # Farmer found that stroma marks resistance.
        Entry("Farmer", "Farmer 2009", module(-farmer), "second-hand", (ER_NEGATIVE,), True),
    ]


def score_panel(
    entries: Sequence[Entry], expression: pd.DataFrame, clinical: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples x signatures, and a table that describes every entry, the unscorable ones too."""
    names = pd.Index([entry.name for entry in entries])
    if not names.is_unique:
        raise InputError(
            f"The panel has two signatures called {examples(names[names.duplicated()])}. Rename "
            "one."
        )
    scores, rows = {}, {}
    for entry in entries:
        try:
            scores[entry.name], coverage = entry.method(expression, clinical)
        except CoverageError as error:
            coverage = Coverage(error.found, error.missing)
        rows[entry.name] = {
            "source": entry.source,
            "group": " and ".join(entry.groups) or "non-specific",
            "status": entry.status,
            "coverage": str(coverage),
            "direction": "published" if entry.directed else "from training",
            "scored": entry.name in scores,
        }
    return pd.DataFrame(scores, expression.index), pd.DataFrame.from_dict(
        rows, orient="index"
    ).rename_axis("signature")
