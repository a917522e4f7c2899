"""What was read from a user's files, in words that they can check."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from prognosig.analyses.scoring import score_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.errors import (
    CoverageError,
    InputError,
    PrognosigError,
    UnknownMix,
    examples,
    option,
    require_known,
)
from prognosig.signatures.registry import SIGNATURES

OUTCOME_SETTINGS = ["outcome", "positive", "time", "time_unit", "dates"]
OUTCOME_SETTINGS += ["allow_lopsided_loss", "adverse"]
ENOUGH_SAMPLES = 200  # to learn whether a score can be given


def account(cohort: Cohort, outcome: Outcome | None = None, scores: bool = False) -> pd.Series:
    """What was read as samples, genes, identifiers, scale and outcome, and what was set aside.

    Parameters
    ----------
    cohort : Cohort
        From `read_cohort` or `read_clinical`.
    outcome : Outcome, optional
        Without one, the columns that could be an outcome are listed.
    scores : bool, default False
        Also try each published score, and say whether it can be given.

    Returns
    -------
    Series
        Text, by topic.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import read_cohort
    >>> from prognosig.analyses import account
    >>> table = pd.DataFrame({"ESR1": [9.5, 4.1], "dead": ["no", "yes"]}, ["A", "B"])
    >>> cohort = read_cohort(table)
    >>> account(cohort, cohort.with_outcome("dead").outcome)["outcome"]
    "dead: 1 of 2 had the event, 'yes'"
    """
    x, rows = cohort.expression, {"samples": f"{len(cohort):,}: {examples(cohort.patients, 3)}"}
    if x.shape[1]:
        rows[cohort.features] = f"{x.shape[1]:,}: {examples(x.columns, 3)}"
    rows |= {what: text for what, text in cohort.reading.items() if text}
    rows["clinical columns"] = examples(cohort.clinical, 20) or "none"
    rows["outcome"] = (
        _possible_outcomes(cohort)
        if outcome is None
        else f"{' and '.join(outcome.columns)}: {outcome}"
    )
    lines = [*rows.items(), *(("note", note) for note in cohort.notes)]
    if scores and x.shape[1]:
        some = cohort.where(
            pd.RangeIndex(len(cohort)) % (len(cohort) // ENOUGH_SAMPLES + 1) == 0, ""
        )
        for name in SIGNATURES:
            try:
                lines.append((name, f"yes: {score_cohort(some, name).label}"))
            except UnknownMix:
                lines.append(
                    (name, f"once ER status is known: {option('clinical')}, or {option('er')}")
                )
            except PrognosigError as error:
                too_few = isinstance(error, CoverageError) and "allow" not in str(error)
                lines.append((name, f"no. {str(error).partition(';')[0] if too_few else error}"))
    return pd.DataFrame(lines, columns=["what", cohort.name]).set_index("what").iloc[:, 0]


def _possible_outcomes(cohort: Cohort) -> str:
    possible = []
    for name in cohort.clinical.columns[cohort.clinical.nunique().between(2, 4)]:
        with suppress(InputError):
            if (outcome := Outcome.read(cohort.clinical, name)).event.nunique() == 2:
                possible.append(f"{name} ({outcome})")
    return "none was named" + f". These could be one: {examples(possible, 8)}" * bool(possible)


def with_named_outcome(cohort: Cohort, named: Mapping[str, Any]) -> Cohort:
    """`Cohort.with_outcome`, from a notebook's parameters.

    Parameters
    ----------
    cohort : Cohort
        As it was read.
    named : mapping
        `outcome`, the event's column; and any other arguments of `with_outcome`.

    Returns
    -------
    Cohort
        The patients whose outcome is known.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import with_named_outcome
    >>> with_named_outcome(load_cohort("hess", "simulated"), {"outcome": "response"}).outcome.label
    1.0
    """
    for name in named:
        require_known(name, OUTCOME_SETTINGS, "outcome setting")
    settings = dict(named)
    return cohort.with_outcome(settings.pop("outcome"), **settings)
