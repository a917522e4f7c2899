"""A score against a panel of published signatures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.errors import CoverageError, InputError, examples
from prognosig.signatures.signature import Signature
from prognosig.stats.estimate import Estimate
from prognosig.stats.panel import compare_with_panel
from prognosig.stats.random_genes import directions
from prognosig.stats.roc import auc

NEEDED, SAME = 0.5, 0.995  # a share of genes; a correlation


@dataclass(frozen=True)
class PanelScores:
    cohort: str
    scores: pd.DataFrame  # samples x the signatures that could be scored
    table: pd.DataFrame  # describes every signature
    caveats = ("our own panel, since the paper's list is not available",)

    @property
    def label(self) -> str:
        return (
            f"our panel of {self.scores.shape[1]} distinct signatures that have half "
            "their genes here"
        )

    @property
    def too_few(self) -> str:
        """Why no claim about a whole panel can be tested, if so."""
        ranked, listed = self.scores.shape[1], len(self.table)
        return f"only {ranked} of our {listed} signatures have half their genes here" * (
            2 * ranked < listed
        )

    def facing(self, known: "PanelScores", training: Cohort) -> pd.DataFrame:
        """The scores, with each unsigned list turned as it faces in the `training` patients."""
        signs = directions(training.outcome, known.scores).reindex(self.table.index)
        signs[self.table["direction"] == "published"] = 1
        return (self.scores * signs).dropna(axis=1, how="all")


@dataclass(frozen=True)
class PanelComparison:
    name: str
    n: int
    auc: Estimate
    panel: pd.DataFrame
    scores: pd.DataFrame  # the rivals', as they were turned


def score_panel(
    panel: Sequence[Signature],
    cohort: Cohort,
    allow_partial: bool = False,
    centring: str = "balanced",
    needed: float = NEEDED,
) -> PanelScores:
    """Each signature by its own method. One that lacks genes, or repeats another, is not scored.

    Parameters
    ----------
    panel : sequence of Signature
        With distinct titles.
    cohort : Cohort
        The patients.
    allow_partial : bool, default False
        Score from the genes that there are, even if they are fewer than the signature needs.
    centring : str, default "balanced"
        As for `score`.
    needed : float, default 0.5
        The share of its genes that even a partial score must have. With 0, repeats stay too.

    Returns
    -------
    PanelScores
        With samples x signatures as `scores`, and a `table` of each one's source, status, coverage
        and direction.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import score_panel
    >>> from prognosig.signatures import as_signature
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> score_panel([as_signature("ggi")], cohort).table["coverage"].to_dict()
    {'GGI': '104 of 104 genes'}
    """
    names = pd.Index([one.title for one in panel], name="signature")
    if not names.is_unique:
        repeated = examples(names[names.duplicated()])
        raise InputError(f"The panel has two signatures called {repeated}. Rename one.")
    scores, rows = {}, []
    for one in panel:
        try:
            result = score_cohort(cohort, one, allow_partial=allow_partial, centring=centring)
            coverage = result.coverage
            if (coverage.fraction >= needed or not coverage.total) and result.values.std():
                scores[one.title] = result.values
        except CoverageError:
            coverage = one.coverage(cohort.expression)
        group = " and ".join(one.groups) or "non-specific"
        direction = "published" if one.directed else "from training"
        rows.append((one.source, group, one.status, str(coverage), direction))
    columns = ["source", "group", "status", "coverage", "direction"]
    table = pd.DataFrame(rows, names, columns)
    values = pd.DataFrame(scores, cohort.patients)
    alike = np.triu(values.rank().corr().abs().to_numpy() > SAME, 1) & bool(needed)
    repeats = {
        name: values.columns[one.argmax()]
        for name, one in zip(values, alike.T, strict=True)
        if one.any()
    }
    values = values.drop(columns=list(repeats))
    table = table.assign(scored=names.isin(values.columns), repeats=names.map(repeats))
    return PanelScores(cohort.name, values, table)


def against_panel(
    scored: Cohort, rivals: PanelScores, known: PanelScores, training: Cohort
) -> PanelComparison:
    """Every signature's AUC in the `scored` patients, and the lead of their `score` over it.

    Parameters
    ----------
    scored : Cohort
        With `score` among its clinical fields, and its outcome named.
    rivals : PanelScores
        From `score_panel`, in a cohort that holds those patients.
    known : PanelScores
        The same, in a cohort that holds the training patients.
    training : Cohort
        The patients who give each unsigned list its direction.

    Returns
    -------
    PanelComparison
        With our own `auc`, and the table of `compare_with_panel` as `panel`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import against_panel, score_panel, scored_within
    >>> from prognosig.signatures import as_signature
    >>> cohort = load_cohort("hess", "simulated").with_outcome("response")
    >>> training = load_cohort("gse20271", "simulated").with_outcome("response")
    >>> panel = [as_signature(["DCN", "FAP"], title="stroma")]
    >>> rivals, known = score_panel(panel, cohort), score_panel(panel, training)
    >>> against_panel(scored_within(cohort, "ggi"), rivals, known, training).panel.index.to_list()
    ['stroma']
    """
    scores = rivals.facing(known, training).loc[scored.patients].dropna(axis=1, how="all")
    own = scored.clinical["score"]
    table = compare_with_panel(scored.outcome, own, scores).join(rivals.table[["group", "status"]])
    return PanelComparison(rivals.cohort, len(scored), auc(scored.outcome, own), table, scores)
