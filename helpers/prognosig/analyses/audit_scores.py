"""An audit's scores: the signature's and those of random lists, all treated in one way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.analyses.applying import under_names
from prognosig.analyses.panel import score_panel
from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.lung import genes_of
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import InputError, SourceUnavailable, examples, option
from prognosig.expression.gaps import MOST_GAPS, fill_gaps
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.identifiers import best_resolver
from prognosig.models.cross_validation import outcome_folds
from prognosig.models.storage import load_model, looks_like_model
from prognosig.signatures.centring import tells_its_mix
from prognosig.signatures.files import identified, signature_tables
from prognosig.signatures.modules import Module, many_means, module
from prognosig.signatures.registry import SIGNATURES, as_signature
from prognosig.signatures.signature import Signature
from prognosig.stats.decision import cumulative_hazard
from prognosig.stats.random_genes import random_gene_scores, random_lists
from prognosig.stats.regression import Regression, standardised

OPPOSED = 2  # standard errors: a gene this far against its list's direction keeps its own


@dataclass(frozen=True)
class Scored:
    own: pd.Series
    random: pd.DataFrame  # patients x lists; it may have none


def signature_from(what: Any) -> Signature:
    """As `as_signature`, and from a file; with genes under all the names that are known."""
    if isinstance(what, str) and what.lower() in SIGNATURES and not Path(what).is_file():
        return as_signature(what.lower())
    if isinstance(what, PathLike) or (
        isinstance(what, str) and (Path(what).suffix or Path(what).is_file())
    ):
        return _from_file(Path(what))
    if hasattr(what, "states_"):
        if len(what.states_) > 1:
            raise InputError(f"This model holds {examples(what.states_)}. Audit one at a time.")
        return next(iter(what.chosen().values()))
    if isinstance(what, pd.DataFrame):
        return _from_table(what)
    chosen = as_signature(what)
    if isinstance(chosen, Module) and not isinstance(what, Signature):
        weights = chosen.genes.set_index("symbol")["weight"]
        return chosen.using(genes=identified(weights, best_resolver()), title="The gene list")
    return chosen


def _from_file(path: Path) -> Signature:
    if looks_like_model(path):
        return signature_from(load_model(path)).using(title=path.stem)
    return _from_table(path)


def _from_table(source: Path | pd.DataFrame) -> Signature:
    tables, path = (
        signature_tables(source, best_resolver()),
        source if isinstance(source, Path) else "The table",
    )
    if len(tables) != 1:
        raise InputError(f"{path} holds {len(tables)} signatures ({examples(tables)}). Keep one.")
    [(name, (genes, weighted))] = tables.items()
    return module(genes, weighted, title=name, directed=weighted)


def unusable_genes(signature: Signature, cohorts: Sequence[Cohort]) -> str:
    """Names that no cohort measures; and of those that are no gene, what may have been meant."""
    missing = [set(signature.coverage(one.expression).missing) for one in cohorts]
    nowhere = sorted(set.intersection(*missing)) if missing else []
    if not isinstance(signature, Module) or not nowhere:
        return ""
    with suppress(SourceUnavailable):
        symbols = hgnc_resolver().genes["symbol"]
        unknown = [name for name in nowhere if not hgnc_resolver().resolve([name])[0]]
        for name in unknown[:10]:
            alike = symbols[symbols.str[0] == name[0].upper()]
            zeroed = name.upper().replace("O", "0")
            near = [*alike[alike == zeroed], *get_close_matches(name.upper(), alike, 1, 0.75)]
            nowhere[nowhere.index(name)] = (
                f"{name} (no known gene{f'; {near[0]}?' if near else ''})"
            )
        nowhere.sort(key=lambda name: "(" not in name)
    return f"Not used, since no cohort measures them: {examples(nowhere, 30)}."


def share_of_weight(signature: Signature, missing: Sequence[str]) -> float:
    if not isinstance(signature, Module):
        return 1.0
    weights = signature.genes.set_index("symbol")["weight"].abs().groupby(level=0).max()
    return float(1 - weights[weights.index.isin(missing)].sum() / (weights.sum() or 1))


def as_needed(cohort: Cohort, signature: Signature) -> Cohort:
    """With its columns as the signature names them: probes, genes or other identifiers."""
    x = cohort.expression
    x = x.loc[:, x.isna().mean().to_numpy() <= 2 * MOST_GAPS] if x.isna().any(axis=None) else x
    forms = [x]
    if cohort.features == "probes" and x.columns.astype(str).str.contains(" ").any():
        forms += [
            as_genes(replace(cohort, expression=x)),
            x.rename(columns=lambda name: name.split()[-1]),
        ]
    if hasattr(signature, "model"):
        forms = [under_names(signature.model.genes_, form) for form in forms]
    best = max(forms, key=lambda form: len(signature.coverage(form).found))
    best = best if best.columns.is_unique else collapse(best, list(map(str, best.columns)))
    return replace(cohort, expression=fill_gaps(best))


def as_genes(cohort: Cohort) -> pd.DataFrame:
    x = cohort.expression
    return collapse(x, genes_of(x.columns.astype(str))) if cohort.features == "probes" else x


def rival_scores(panel: Sequence[Signature], cohort: Cohort, itself: str = "") -> pd.DataFrame:
    centring = "balanced" if tells_its_mix(cohort.expression, cohort.clinical) else "cohort"
    one_scale = [one for one in panel if one.name != "gene76"]
    scores = score_panel(one_scale, cohort, True, centring).scores
    return scores.drop(
        columns=[one.title for one in panel if itself and one.name == itself], errors="ignore"
    )


def placed_in(cohort: Cohort, signature: Signature) -> Signature:
    """Only the order within a cohort is judged, so one whose ER mix is unknown serves as it is."""
    has_mix = signature.er or tells_its_mix(cohort.expression, cohort.clinical)
    return signature.using(
        state={}, allow_partial=True, centring=signature.centring if has_mix else "cohort"
    )


def own_scores(cohort: Cohort, signature: Signature) -> pd.Series:
    result = score_cohort(cohort, placed_in(cohort, signature))
    if not pd.api.types.is_numeric_dtype(result.values):
        raise InputError(f"{signature.title} gives classes, not a score. Try ror_s.")
    if result.arms is not None and result.arms.nunique() > 1:
        raise InputError(
            f"The ER arms of {signature.title} are not on one scale. Choose one, as with "
            f"{option('only', 'er-positive')}."
        )
    return result.values


def score_all(
    signature: Signature,
    cohorts: Sequence[Cohort],
    training: Sequence[Cohort],
    n_nulls: int,
    random_state: int | None,
) -> tuple[list[Scored], str]:
    """Each cohort's scores; and in words, the direction that one with no signs was given.

    No patient's own outcome does. It is the `training` patients', if they have an outcome and the
    genes; or else the other cohorts'; or for a lone cohort, that of its other half.
    """
    teachers = [one for one in training if _can_teach(one, signature, cohorts[0].outcome)]
    everyone = [*cohorts, *teachers]
    found = [signature.coverage(one.expression).found for one in everyone]
    genes = pd.Index([gene for own in found for gene in own]).unique()
    present = np.array([genes.isin(own) for own in found])
    drawn = random_lists(
        [one.expression.columns for one in everyone], present, n_nulls, random_state
    )
    drawn = [
        lists[:, genes[has].get_indexer(own)]
        for lists, has, own in zip(drawn, present, found, strict=True)
    ]
    if signature.trains_itself:
        return [_retrained(signature, one, teachers, n_nulls, random_state) for one in cohorts], ""
    maker = _Genes if isinstance(signature, Module) and not signature.directed else _Columns
    makers = [maker(signature, *one) for one in zip(everyone, drawn, strict=True)]
    if len(everyone) == 1:
        [lone], outcome = makers, cohorts[0].outcome
        halves = outcome_folds(outcome, 2, 1, random_state)[0] == 0
        first, second = (
            standardised(lone.facing([_evidence(lone.values, outcome, other)]))
            for other in (~halves, halves)
        )
        faced = [np.where(halves[:, None], first, second)]
        source = "each half of the cohort for the other"
    else:
        evidence = [_evidence(one.values, one.cohort.outcome, slice(None)) for one in makers]
        faced = [
            makers[at].facing(evidence[len(cohorts) :] or evidence[:at] + evidence[at + 1 :])
            for at in range(len(cohorts))
        ]
        source = "the training patients" if teachers else "the other cohorts"
    results = []
    for one, scores in zip(makers, faced, strict=False):
        own = one.own.iloc[:, 0] if signature.directed else scores[:, 0]
        patients = one.cohort.patients
        results.append(Scored(pd.Series(own, patients), pd.DataFrame(scores[:, 1:], patients)))
    signs = pd.concat([signs for one in makers for signs in one.signs], axis=1)
    return results, "" if signature.directed else _direction(signs, source)


def _direction(signs: pd.DataFrame, source: str) -> str:
    """`signs` is genes x the times that they were turned."""
    up, down = (signs.index[((signs == side) | signs.isna()).all(axis=1)] for side in (1, -1))
    unsure, opening = (
        signs.index.difference([*up, *down]),
        "Its genes were given no direction (up or down)",
    )
    if len(unsure) == len(signs):
        return f"{opening}, and the one that they took from {source} was not always the same."
    if len(signs) in (len(up), len(down)):
        found = f"{'high' if len(up) else 'low'} values"
    else:
        sides = {"high": up, "low": down}.items()
        found = ", and ".join(f"{side} {examples(genes, 8)}" for side, genes in sides if len(genes))
    varied = f" For {examples(unsure, 8)} it was not always the same." * bool(len(unsure))
    return f"{opening}. By the one taken from {source}, the event goes with {found}.{varied}"


class _Genes:
    """Lists with no signs. `facing` gives the signature's score, and then each random list's."""

    def __init__(self, signature: Any, cohort: Cohort, lists: np.ndarray) -> None:
        self.cohort, self.lists, self.own = cohort, lists, self._own(signature, cohort)
        self.signs: list[pd.Series] = []  # the signature's own, each time that it was turned
        # The signature's own columns have the same names in every cohort.
        self.values = pd.concat([cohort.expression, self.own.add_prefix("own ")], axis=1)

    def _own(self, signature: Any, cohort: Cohort) -> pd.DataFrame:
        return signature.genes_in(cohort.expression)

    def _z(self, evidence: Sequence[pd.DataFrame]) -> np.ndarray:
        aligned = [one.reindex(self.values.columns, fill_value=0) for one in evidence]
        totals, variances = np.sum(aligned, axis=0).T
        return totals / np.sqrt(variances.clip(1e-12))

    def facing(self, evidence: Sequence[pd.DataFrame]) -> np.ndarray:
        own = np.arange(self.own.shape[1]) + self.cohort.expression.shape[1]
        positions = np.vstack([own, self.lists])
        z = self._z(evidence)[positions]
        direction = np.where(z.sum(axis=1, keepdims=True) < 0, -1, 1)
        signs = np.where(direction * z < -OPPOSED, -direction, direction)
        self.signs.append(pd.Series(signs[0], self.own.columns))
        return many_means(self.values.to_numpy(float), positions, signs)


class _Columns(_Genes):
    """Ready scores. A random one faces as its genes do, each counting as much as it follows it."""

    def __init__(self, signature: Signature, cohort: Cohort, lists: np.ndarray) -> None:
        super().__init__(signature, cohort, lists)
        self.random = np.zeros((len(cohort), len(lists)))
        if signature.name not in cohort.scores:  # no list can be given its authors' treatment
            names = [cohort.expression.columns[positions] for positions in lists]
            random = placed_in(cohort, signature).on_other_genes(names, cohort)
            self.random = standardised(fill_gaps(random).fillna(0).to_numpy(float))
        follows = self.random.T @ standardised(cohort.expression.to_numpy(float))
        self.follows = np.take_along_axis(follows, lists, axis=1)

    def _own(self, signature: Signature, cohort: Cohort) -> pd.DataFrame:
        return own_scores(cohort, signature).to_frame("score")

    def facing(self, evidence: Sequence[pd.DataFrame]) -> np.ndarray:
        z = self._z(evidence)
        leanings = np.r_[z[-1], (self.follows * z[self.lists]).sum(axis=1)]
        signs = np.where(leanings < 0, -1, 1)
        self.signs.append(pd.Series(signs[0], self.own.columns))
        return np.column_stack([self.own, self.random]) * signs


def _evidence(values: pd.DataFrame, outcome: Outcome, rows: Any) -> pd.DataFrame:
    """For each column, the score test's statistic and its variance. Both add up over cohorts."""
    known = outcome[rows]
    expected = known.event.mean() if known.time is None else cumulative_hazard(known, known.time)
    surprise = known.event.to_numpy() - expected
    totals = surprise @ np.nan_to_num(standardised(values.to_numpy(float)[rows]))
    return pd.DataFrame({"total": totals, "variance": surprise @ surprise}, values.columns)


def _can_teach(cohort: Cohort, signature: Signature, like: Outcome) -> bool:
    if cohort._outcome is None or not Regression(cohort.outcome).informative:
        return False
    alike = signature.trains_itself or (cohort.outcome.time is None) == (like.time is None)
    return alike and signature.coverage(cohort.expression).fraction >= 0.5


def _retrained(
    signature: Signature, cohort: Cohort, teachers: Sequence[Cohort], n_nulls: int, seed: int | None
) -> Scored:
    """A classifier is trained anew on each list, so without its training patients it has none."""
    own = own_scores(cohort, signature)
    if not teachers:
        return Scored(own, cohort.clinical[[]])
    return Scored(own, random_gene_scores(signature, cohort, teachers[0], n_nulls, seed))
