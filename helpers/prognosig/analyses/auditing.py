"""Testing any signature on any cohorts, as a referee would."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from prognosig.analyses import audit_cohorts, audit_scores, audit_table, audit_verdict
from prognosig.analyses.audit_cohorts import Member
from prognosig.analyses.audit_scores import Scored, as_genes, rival_scores
from prognosig.analyses.audit_tests import Examination, Finding, median_cuts, usable_covariates
from prognosig.cohorts.cohort import Basis, Cohort
from prognosig.cohorts.overlap import shared_patients
from prognosig.cohorts.vocabulary import PER_YEAR, number
from prognosig.errors import InputError, SourceUnavailable, examples, option
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.io.columns import column_of
from prognosig.signatures.collections import packaged_panel, published_panel
from prognosig.signatures.proliferation import proliferation_score
from prognosig.signatures.signature import Signature
from prognosig.stats.association import spearman
from prognosig.stats.decision import AtHorizon
from prognosig.stats.estimate import Estimate
from prognosig.stats.roc import FEWEST_PER_CLASS

NEEDED_GENES, NEAREST, MOST_NULLS = 0.5, 3, 100_000
DEVELOPED_ON = {"mammaprint": "NKI"}


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` found.

    Parameters
    ----------
    title : str
        The signature's.
    sentences : sequence of str
        The `verdict`, by fixed rules.
    findings : mapping
        By cohort, and then by (test, measure). `table` is the same as a tidy table.
    notes : mapping
        By cohort, whom and what it left out. Those under "" concern them all.
    cohorts : mapping
        The patients who were tested.
    examined : mapping
        By cohort: its `scores`, `decision_curve` and `calibration`.
    only : str
        The filter that chose the patients.

    Examples
    --------
    >>> from prognosig import audit, load_cohort
    >>> result = audit("ggi", load_cohort("hess", "simulated"), "response", n_nulls=20)
    >>> result.estimate("discrimination").direction(0.5)
    1
    """

    title: str
    sentences: Sequence[str]
    findings: Mapping[str, audit_table.Findings]
    notes: Mapping[str, Sequence[str]]
    cohorts: Mapping[str, Cohort] = field(default_factory=dict)
    examined: Mapping[str, Examination] = field(default_factory=dict)
    only: str = ""

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def table(self) -> pd.DataFrame:
        """`cohort, test, measure, value, low, high, p, n, events`."""
        return audit_table.tidy(self.findings)

    @property
    def bases(self) -> list[Basis]:
        """For a figure's footer."""
        among = f"{self.only}, " * bool(self.only)
        sizes = {name: f"{among}n = {len(one):,}" for name, one in self.cohorts.items()}
        shares = {name: self.estimate("coverage", cohort=name).value for name in sizes}
        genes = {
            name: f", {share:.0%} of the genes" * (share < 1) for name, share in shares.items()
        }
        return [Basis(f"{name} ({sizes[name]}{genes[name]})") for name in sizes]

    def estimate(self, test: str, measure: str = "", cohort: str = "") -> Estimate:
        """By default the test's first measure; pooled, or in the one cohort that was tested."""
        cohort = cohort or (
            "pooled" if "pooled" in self.findings else next(iter(self.examined), "")
        )
        for (own_test, own_measure), finding in self.findings.get(cohort, {}).items():
            if own_test == test and own_measure.startswith(measure):
                return finding.estimate
        return Estimate.impossible("it was not tested")

    def __repr__(self) -> str:
        return self.verdict


def audit(
    signature: Any,
    cohorts: Any,
    outcome: Any = None,
    covariates: Sequence[str] = (),
    trained_on: Any = (),
    n_nulls: int = 1000,
    random_state: int | None = 0,
    *,
    only: str = "",
    horizon: float | None = None,
    allow_partial: bool = False,
    rivals: Sequence[Signature] | None = None,
    **outcome_settings: Any,
) -> Audit:
    """Does a signature predict, beat random genes, and add to what is already known?

    Parameters
    ----------
    signature : str, genes, weights, path, fitted model or Signature
        A published name, a list of genes, `{gene: weight}`, or a file of any of those or of a
        saved model. A high score is taken to mark the event; a list with no signs is turned so.
    cohorts : Cohort, str, path, or a sequence of them
        Catalogue names, GEO series, expression files, YAML descriptions, or a collection:
        "breast-response", "breast-survival" or "lung". A shared patient stays in the first.
    outcome : str, (str, str) or Outcome, optional
        A column, or `(time, event)`. By default each cohort's own.
    covariates : sequence of str
        Clinical columns to adjust for, and to form subgroups. For catalogue names, by default the
        usual ones that each has.
    trained_on : as for `cohorts`
        Their patients are left out.
    n_nulls : int, default 1000
        Random gene lists.
    random_state : int, default 0
        For those, and for cross-validation.
    only : str
        Such as "triple-negative", "er-positive", "stage-I" or "age<50,grade=2|3".
    horizon : float, optional
        In the first cohort's time unit; by default five years.
    allow_partial : bool, default False
        Test a cohort that has under half of the genes.
    rivals : sequence of Signature, optional
        Where to look for its nearest published ones; by default in our panel.
    **outcome_settings : dict
        `positive`, `time_unit`, `dates` and `allow_lopsided_loss`, as for `Outcome.read`.

    Returns
    -------
    Audit
        With its `verdict`, `table` and `notes`.

    Examples
    --------
    >>> from prognosig import audit, load_cohort
    >>> cohort = load_cohort("ur_rehman", "simulated")
    >>> result = audit(["MKI67", "AURKA"], cohort, ("time", "event"), ["age"], n_nulls=50)
    >>> result.verdict.partition(":")[0]
    'The gene list predicts the outcome'
    """
    if not 1 <= n_nulls <= MOST_NULLS:
        raise InputError(f"{option('n_nulls')} must be from 1 to {MOST_NULLS:,}, not {n_nulls}.")
    chosen, covariates = audit_scores.signature_from(signature), _listed(covariates)
    named = [
        *covariates,
        *(
            [outcome]
            if isinstance(outcome, str)
            else outcome
            if isinstance(outcome, tuple | list)
            else []
        ),
    ]
    members = audit_cohorts.members_of(cohorts, {"not_genes": named})
    training = audit_cohorts.members_of(trained_on, {"not_genes": named})
    for one in training:
        if one.untestable:
            raise SourceUnavailable(one.untestable)
    audit_cohorts.prepare(members, outcome, outcome_settings, covariates, only, training)
    usable = [one for one in members if not one.untestable]
    for member in usable:
        member.cohort = audit_scores.as_needed(member.cohort, chosen)
    notes, cautions = [], [audit_scores.unusable_genes(chosen, [one.cohort for one in usable])]
    if n_nulls < audit_verdict.FEWEST_NULLS:
        cautions.append(
            f"With only {n_nulls} random lists, no signature could beat them: pass at least "
            f"{audit_verdict.FEWEST_NULLS} as {option('n_nulls')}."
        )
    coverage = {
        one.cohort.name: _check_genes(one, chosen, allow_partial, bool(training)) for one in usable
    }
    _set_aside_unscorable([one for one in usable if not one.untestable], chosen)
    audit_cohorts.count_once([one for one in usable if not one.untestable])
    tested = [one for one in usable if not one.untestable and _has_patients(one)]
    scores: list[Scored] = []
    if tested:
        teachers = [_teacher(one, chosen, outcome, outcome_settings) for one in training]
        scores, direction = audit_scores.score_all(
            chosen, [one.cohort for one in tested], teachers, n_nulls, random_state
        )
        cautions.insert(0, direction)
    examined = _examine(tested, scores, horizon, random_state)
    if examined:
        notes.append(_nearest_published(chosen, tested, examined, rivals))
    return _result(
        chosen.title, members, examined, coverage, notes, not chosen.directed, only, cautions
    )


def audit_column(
    column: str,
    cohorts: Any,
    outcome: Any = None,
    covariates: Sequence[str] = (),
    random_state: int | None = 0,
    horizon: float | None = None,
) -> Audit:
    """As `audit`, for a score that is already a clinical column. It has no genes to compare.

    Parameters
    ----------
    column : str
        A high value is taken to mark the event.
    cohorts, outcome, covariates, random_state, horizon : object
        As for `audit`.

    Returns
    -------
    Audit
        With its `verdict`, `table` and `notes`.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import audit_column
    >>> result = audit_column("grade", load_cohort("hatzis_discovery", "simulated"), "response")
    >>> result.verdict.partition(":")[0]
    "The signature 'grade' predicts the outcome"
    """
    members = audit_cohorts.members_of(cohorts)
    audit_cohorts.prepare(members, outcome, {}, _listed(covariates), "", [])
    audit_cohorts.count_once(members)
    for member in members:
        values = number(column_of(member.cohort.clinical, column))
        member.cohort = member.cohort.with_score(values, column)
    tested = [one for one in members if _has_patients(one)]
    scores = [Scored(one.cohort.clinical[column], one.cohort.clinical[[]]) for one in tested]
    return _result(column, members, _examine(tested, scores, horizon, random_state), {}, [], False)


def _listed(names: Any) -> list[str]:
    names = names.split(",") if isinstance(names, str) else names
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def _teacher(member: Member, signature: Signature, outcome: Any, settings: Mapping) -> Cohort:
    """A training cohort needs no outcome to have its patients left out."""
    with suppress(InputError):
        member.cohort = audit_cohorts.with_outcome(member, outcome, settings)
    return audit_scores.as_needed(member.cohort, signature)


def _check_genes(member: Member, signature: Signature, allow_partial: bool, told: bool) -> float:
    cohort, coverage = member.cohort, signature.coverage(member.cohort.expression)
    if signature.name in cohort.scores:
        member.notes.append("The scores are its authors' own, so no random list can match them.")
        return 1.0
    weight = audit_scores.share_of_weight(signature, coverage.missing)
    of_weight = f", with {weight:.0%} of the weight" * (weight < coverage.fraction - 0.05)
    member.notes.insert(
        0,
        f"It has {coverage}{of_weight}"
        + f", and lacks {examples(coverage.missing, 8)}" * bool(coverage.missing)
        + ".",
    )
    if len(coverage.found) < min(coverage.total, max(2, getattr(signature, "fewest", 4))):
        member.untestable = f"it has {coverage}"
    elif min(coverage.fraction, weight) < NEEDED_GENES and not allow_partial:
        member.untestable = (
            f"it has {coverage}{of_weight}; to test with those, pass "
            f"{option('allow_partial', True)}"
        )
    if DEVELOPED_ON.get(signature.name) == cohort.name:
        member.untestable = f"{signature.title} was developed on these patients"
    known = getattr(getattr(signature, "model", None), "specimen_", None)
    if known is not None and not told and len(cohort):
        own = Cohort(
            "",
            known.rename(index="training {}".format),
            known[[]].rename(index="training {}".format),
        )
        if shared_patients(own, replace(cohort, clinical=cohort.clinical[[]]))[
            ["identical", "correlation"]
        ].any(axis=None):
            member.untestable = (
                "it holds patients whom the model was trained on; to test the rest, pass "
                f"{option('trained_on')}"
            )
    return coverage.fraction


def _set_aside_unscorable(members: Sequence[Member], signature: Signature) -> None:
    """One cohort on the wrong scale does not stop the rest."""
    errors = []
    for member in members if len(members) > 1 else ():
        try:
            audit_scores.own_scores(member.cohort, signature)
        except InputError as error:
            member.untestable = str(error)
            errors.append(error)
    if errors and len(errors) == len(members):
        raise errors[0]


def _has_patients(member: Member) -> bool:
    outcome = member.cohort.outcome
    events, n = int(outcome.event.sum()), len(outcome)
    if (
        n < SMALLEST_REFERENCE
        or min(events, n - events if outcome.time is None else n) < FEWEST_PER_CLASS
    ):
        member.lacks_events = True
        member.untestable = f"too few events to tell, with {events} in {n} patients"
    return not member.untestable


def _examine(
    members: Sequence[Member], scores: Sequence[Scored], horizon: float | None, seed: int | None
) -> dict[str, Examination]:
    if not members:
        return {}
    tables = [usable_covariates(one.cohort, one.covariates, bool(one.asked)) for one in members]
    examined, cuts = {}, median_cuts(tables)
    for member, scored, covariates in zip(members, scores, tables, strict=True):
        cohort, known = member.cohort, scored.own.notna().to_numpy()
        if scored.own.nunique() < 2:
            member.untestable = "every patient has the same score"
            continue
        own_horizon = _horizon(member, members[0].cohort.outcome.unit, horizon)
        tests = examined[cohort.name] = Examination(
            cohort.outcome[known], scored.own[known], own_horizon, seed
        )
        tests.discrimination()
        if unused := [name for name in member.asked if name not in covariates]:
            member.cautions.append(
                f"It is not adjusted for {examples(unused)}, which it lacks or has one value of."
            )
        if np.isfinite(own_horizon) and (lacks := AtHorizon.of(tests.outcome, own_horizon).lacks):
            member.cautions.append(f"Nothing can be told at the horizon ({lacks}).")
        if (covariates := covariates[known]).size:
            tests.beyond("beyond_clinical", covariates)
            tests.subgroups(covariates, cuts, cohort.clinical)
            failure = tests.findings["beyond_clinical", tests.ratio].estimate.remark
            is_surprise = failure and member.asked and len(members) > 1
            (member.cautions if is_surprise else member.notes).append(
                f"It could not be adjusted for {examples(covariates, 12)}: {failure}."
                if failure
                else f"It is adjusted for {examples(covariates, 12)}."
            )
        else:
            member.notes.append(f"It has no clinical baseline: see {option('covariates')}.")
        if scored.random.std().any():
            tests.random_genes(scored.random[known], covariates)
            if cohort.gene_caveat:
                member.notes.append(
                    f"Its random lists come from only {cohort.expression.shape[1]:,} columns "
                    f"({cohort.gene_caveat})."
                )
        if cohort.expression.size and (measured := proliferation_score(as_genes(cohort))):
            tests.beyond("beyond_proliferation", measured[0][known].to_frame("proliferation"))
            member.notes.append(f"Proliferation is measured by {measured[1]} genes.")
        elif cohort.expression.size:
            member.notes.append("It has too few genes of proliferation to measure that.")
        tests.decisions(covariates)
    return examined


def _horizon(member: Member, first_unit: str, stated: float | None) -> float:
    outcome = member.cohort.outcome
    if stated is not None and not stated > 0:
        raise InputError(f"{option('horizon')} must be above 0, not {stated}.")
    if outcome.time is None:
        if stated:
            raise InputError(f"This outcome has no times. Leave out {option('horizon')}.")
        return np.inf
    if stated and (outcome.unit == first_unit):
        horizon = float(stated)
    elif outcome.unit and (first_unit or not stated):
        horizon = outcome.span(stated / PER_YEAR[first_unit] if stated else 5)
    else:
        member.notes.append(f"Risks at a horizon need {option('time_unit')}.")
        return np.nan
    member.notes.append(
        f"Its event is {member.cohort.endpoint or outcome.columns[0]}, and the "
        f"horizon {horizon:g} {outcome.unit}".strip()
        + "."
    )
    return horizon


def _nearest_published(
    signature: Signature,
    members: Sequence[Member],
    examined: Mapping[str, Examination],
    panel: Sequence[Signature] | None,
) -> str:
    """Rivals are chosen by correlation. Each faces the event, which can only be in its favour."""
    note = ""
    if panel is None:
        try:
            panel = published_panel()
        except SourceUnavailable:
            panel, note = (
                packaged_panel(),
                "Most published signatures need a download, and were left out.",
            )
    rivals, likeness, genes = {}, {}, {}
    for member in (
        one for one in members if one.cohort.name in examined and one.cohort.expression.size
    ):
        cohort, own = (
            replace(member.cohort, expression=as_genes(member.cohort)),
            examined[member.cohort.name].scores,
        )
        rivals[cohort.name] = rival_scores(panel, cohort, signature.name).loc[own.index]
        likeness[cohort.name] = rivals[cohort.name].rank().corrwith(own.rank())
        genes[cohort.name] = cohort.expression
    table = pd.DataFrame(likeness)
    means = table[table.count(axis=1) >= table.shape[1] / 2].mean(axis=1)
    for name in means.abs().nlargest(NEAREST).index:
        rival = next(one for one in panel if one.title == name)
        covered = {where: rival.coverage(genes[where]) for where in rivals if name in rivals[where]}
        lacking = [f"{one} in {where}" for where, one in covered.items() if one.missing]
        note += f" {name} has {examples(lacking, 8)}." * bool(lacking)
        lean = sum(examined[where].lean(rivals[where][name]) for where in covered)
        for where in covered:
            scores = rivals[where][name]
            examined[where].against(
                name + " (partial)" * bool(lacking),
                -scores if lean < 0 else scores,
                spearman(examined[where].scores, scores),
            )
    return note.strip()


def _result(
    title: str,
    members: Sequence[Member],
    examined: Mapping[str, Examination],
    coverage: Mapping[str, float],
    notes: Sequence[str],
    is_turned: bool,
    only: str = "",
    cautions: Sequence[str] = (),
) -> Audit:
    found = audit_table.gathered(examined, pooled=len(members) > 1)
    if is_turned:  # its direction was learned, so only a result above chance counts
        found = {cohort: audit_table.one_sided(own) for cohort, own in found.items()}
    findings: dict[str, audit_table.Findings] = {}
    by_cohort = {"": list(filter(None, [*cautions, *notes]))}
    for member in members:
        cohort = member.cohort
        events = 0 if cohort._outcome is None else int(cohort.outcome.event.sum())
        share = Finding(Estimate(coverage.get(cohort.name, np.nan)), len(cohort), events)
        findings[cohort.name] = {("coverage", "share_of_genes"): share} | found.get(cohort.name, {})
        by_cohort[cohort.name] = [f"Not tested: {member.untestable.rstrip('.')}."] * bool(
            member.untestable
        ) + [*member.notes, *member.cautions]
    tested = {one.cohort.name: one.cohort for one in members if one.cohort.name in examined}
    left_out = [one for one in members if one.untestable]
    if not tested:
        reasons = "; ".join(f"{one.cohort.name}: {one.untestable.rstrip('.')}" for one in left_out)
        few = any(one.lacks_events for one in left_out)
        verdict = [
            "Too few events to tell." if few else f"{title} cannot be tested here.",
            f"{reasons}.",
        ]
    else:
        main = found.get("pooled") or next(iter(found.values()))
        preselected = any(one.gene_caveat for one in tested.values())
        verdict = list(audit_verdict.sentences(title, main, len(tested), is_turned, preselected))
        shares = [coverage[name] for name in tested if name in coverage]
        if shares and min(shares) < 1:
            span = " to ".join(dict.fromkeys(f"{one:.0%}" for one in (min(shares), max(shares))))
            verdict.append(f"This rests on {span} of its genes.")
        verdict += [
            f"It could not be tested in {examples((one.cohort.name for one in left_out), 8)}."
        ] * bool(left_out)
    if only:
        verdict[0] = f"Among {only} patients only: {verdict[0]}"
    verdict += [
        f"{one.cohort.name}: {caution}"
        for one in members
        if one.cohort.name in tested
        for caution in one.cautions
    ]
    verdict += filter(None, cautions)
    findings |= {"pooled": found["pooled"]} if "pooled" in found else {}
    return Audit(title, verdict, findings, by_cohort, tested, examined, only)
