"""An audit's cohorts: found by name or file, given their outcome, and each patient counted once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.catalogue.datasets import COLLECTIONS, load_cohort
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.cohorts.overlap import shared_patients
from prognosig.cohorts.subgroups import levels_named
from prognosig.cohorts.user_files import read_cohort, typed_columns
from prognosig.errors import (
    InputError,
    MissingColumn,
    SourceUnavailable,
    examples,
    option,
    require_known,
)
from prognosig.io.columns import column_of
from prognosig.io.formats import read_yaml

USUAL_COVARIATES = ("age", "sex", "er", "her2", "grade", "t_stage", "size", "node", "stage", "arm")
OUTCOME_SETTINGS = ("outcome", "time", "positive", "time_unit", "dates", "allow_lopsided_loss")
READING_SETTINGS = tuple(signature(read_cohort).parameters)[2:-1]


@dataclass
class Member:
    """A cohort in an audit, and what must be said of it."""

    cohort: Cohort
    is_catalogued: bool = False
    covariates: list[str] = field(default_factory=list)
    asked: Sequence[str] = ()  # the covariates that the user named
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # notes that the verdict repeats
    untestable: str = ""
    lacks_events: bool = False
    outcome_settings: Mapping[str, Any] = field(default_factory=dict)


def members_of(given: Any, reading: Mapping[str, Any] | None = None) -> list[Member]:
    """From Cohorts, names, collections, expression files and YAML descriptions."""
    members = []
    for one in [given] if isinstance(given, str | PathLike | Cohort | Mapping) else given:
        if isinstance(one, Cohort):
            members.append(Member(one))
        elif isinstance(one, Mapping):
            members.append(_described(one, Path(), "a cohort's description"))
        elif (key := str(one).lower().replace("_", "-")) in COLLECTIONS and not Path(one).is_file():
            members += [_catalogued(name, True) for name in COLLECTIONS[key]]
        elif Path(one).suffix.lower() in (".yml", ".yaml"):
            entry = {"name": Path(one).stem} | read_yaml(Path(one))
            members.append(_described(entry, Path(one).parent, str(one)))
        elif Path(one).suffix or Path(one).is_file():
            members.append(Member(read_cohort(one, **reading or {})))
        else:
            members.append(_catalogued(str(one)))
    return members


def _catalogued(name: str, may_lack: bool = False, **settings: Any) -> Member:
    try:
        cohort = load_cohort(name, **settings)
    except SourceUnavailable as error:
        if not may_lack:
            raise
        return Member(Cohort(name, pd.DataFrame(), pd.DataFrame()), untestable=str(error))
    if "platform_id" in cohort.clinical:  # any other series, with GEO's own fields as text
        return Member(replace(cohort, clinical=typed_columns(cohort.clinical, name, None)))
    return Member(cohort, is_catalogued=True)


def _described(entry: Mapping[str, Any], folder: Path, where: str) -> Member:
    """Its files are beside the description. `fields` gives its columns the audit's names."""
    keys = (
        "name",
        "expression",
        "clinical",
        "series",
        "fields",
        *OUTCOME_SETTINGS,
        *READING_SETTINGS,
    )
    entry = {key: value for key, value in entry.items() if value is not None}
    for key in entry:
        require_known(key, keys, f"setting in {where}")
    for key in set(entry) & {"expression", "clinical", "series", "outcome"}:
        if not isinstance(entry[key], str | PathLike):
            raise InputError(f"{where}: `{key}` must be one name, not {entry[key]!r}.")
    if not isinstance(entry.get("fields", {}), Mapping):
        raise InputError(f"{where}: `fields` must pair names, as in {{age: Age at surgery}}.")
    if ("expression" in entry) == ("series" in entry):
        raise InputError(f"{where} needs either `expression`, a file, or `series`, an accession.")
    outcome = {key: entry[key] for key in OUTCOME_SETTINGS if key in entry}
    reading, fields = (
        {key: entry[key] for key in READING_SETTINGS if key in entry},
        entry.get("fields", {}),
    )
    if "series" in entry:
        for key in set(entry) & {*READING_SETTINGS, "clinical"} - {"scale"}:
            raise InputError(
                f"{where}: a `series` takes no `{key}`. Name its file as `expression`."
            )
        member = _catalogued(entry["series"], **reading)
    else:
        named = [
            reading.get("not_genes"),
            outcome.get("outcome"),
            outcome.get("time"),
            *fields.values(),
        ]
        files = [folder / entry[key] for key in ("expression", "clinical") if key in entry]
        reading["not_genes"] = named
        member = Member(read_cohort(*files, **reading))
    cohort = member.cohort
    renamed = {ours: column_of(cohort.clinical, theirs) for ours, theirs in fields.items()}
    name = str(entry.get("name", cohort.name))
    cohort = replace(cohort, name=name, clinical=cohort.clinical.assign(**renamed))
    return replace(member, cohort=cohort, outcome_settings=outcome)


def with_outcome(member: Member, outcome: Any, settings: Mapping[str, Any]) -> Cohort:
    """Its description's outcome, or else the audit's, or else its own or the catalogue's."""
    cohort, own = member.cohort, dict(member.outcome_settings)
    if "outcome" in own:
        return cohort.with_outcome(own.pop("outcome"), **own)
    if isinstance(outcome, Outcome):
        if not (shared := cohort.patients.intersection(outcome.patients, sort=False)).size:
            raise InputError(f"The outcome has none of the patients of {cohort.name}, by index.")
        known = outcome[outcome.patients.get_indexer(shared)]
        return cohort.restricted_to(known, "with a known outcome")
    if outcome is None and cohort._outcome is not None:
        return cohort
    if outcome is None:
        if not member.is_catalogued and not cohort.endpoint and "response" not in cohort.clinical:
            raise InputError(
                f"Name the outcome of {cohort.name} with {option('outcome')}, from: "
                f"{examples(cohort.clinical, 20) or 'it has no clinical columns'}."
            )
        outcome = "response" if "response" in cohort.clinical else ("time", "event")
    time, event = (None, outcome) if isinstance(outcome, str) else outcome
    if member.is_catalogued:  # its labels and units are known, whatever the user's files have
        settings = {}
    return cohort.with_outcome(event, **{"time": time, **settings, **own})


def prepare(
    members: Sequence[Member],
    outcome: Any,
    settings: Mapping[str, Any],
    covariates: Sequence[str],
    rules: str,
    training: Sequence[Member],
) -> None:
    """Give each member its outcome, its patients and its covariates."""
    names = pd.Index([one.cohort.name for one in members])
    if names.has_duplicates or "pooled" in names:
        twice = names[names.duplicated() | (names == "pooled")][0]
        raise InputError(
            f"The name {twice!r} is used twice. Give each cohort once, under its own name."
        )
    described = [one for one in (*members, *training) if "outcome" in one.outcome_settings]
    if outcome is not None and len(described) == len(members) + len(training):
        raise InputError(
            f"Each cohort's description names its own outcome, so {option('outcome')} would do "
            "nothing. Leave it out, or change the description."
        )
    for member in described if outcome is not None else ():
        own = member.outcome_settings["outcome"]
        member.cautions.append(f"Its outcome is {own!r}, as its description says.")
    usable = [one for one in members if not one.untestable]
    for member in usable:
        member.cohort = with_outcome(member, outcome, settings)
    if len({one.cohort.outcome.time is None for one in usable}) > 1:
        raise InputError(
            "Some cohorts have survival and others two classes. Audit each kind apart."
        )
    for name in covariates:
        if usable and not any(_has(one.cohort, name) for one in usable):
            column_of(usable[0].cohort.clinical, name)  # its error lists the columns
    for member in usable:
        _leave_out_repeats(member, "repeated within it", None)
        for other in training:
            _leave_out_repeats(
                member, f"in {other.cohort.name}, which was trained on", other.cohort, True
            )
        before = member.cohort.clinical
        try:
            member.cohort = member.cohort.only(rules)
        except MissingColumn as error:
            member.untestable = f"it cannot tell who is {rules}. {error}"
        usual = [name for name in USUAL_COVARIATES if member.is_catalogued and not covariates]
        usual = [
            name
            for name in usual
            if name != "stage" or not {"t_stage", "size"} & set(member.cohort.clinical)
        ]
        member.covariates = [name for name in covariates or usual if _has(member.cohort, name)]
        member.cohort = member.cohort.with_covariates(member.covariates)
        member.asked = covariates
        if not len(member.cohort) and not member.untestable:
            member.untestable = (
                "no patient is left" + f" who is {rules}{levels_named(before, rules)}" * bool(rules)
            )


def count_once(members: Sequence[Member]) -> None:
    """A patient of two cohorts stays in the first."""
    for position, member in enumerate(members):
        for other in members[:position]:
            _leave_out_repeats(member, f"also in {other.cohort.name}", other.cohort)
        if not len(member.cohort):
            member.untestable = "all its patients are in another cohort"


def _leave_out_repeats(
    member: Member, why: str, other: Cohort | None, is_training: bool = False
) -> None:
    """One training patient can flatter a result, so there a match of expression is enough."""
    cohort = member.cohort
    if not len(cohort) or (other is not None and not len(other)):
        return
    pairs = shared_patients(cohort) if other is None else shared_patients(other, cohort)
    sure = pairs["confirmed"] | (pairs["correlation"].notna() & is_training)
    repeats = cohort.patients.isin(pairs["b"][sure])
    member.cohort = cohort.where(~repeats, f"not {why}")
    member.notes += [f"{repeats.sum()} left out as {why}."] * int(repeats.any())
    if unsure := repeats.sum() - pairs["b"][pairs["confirmed"]].nunique():
        member.notes.append(f"That includes {unsure} matched by expression only, as a precaution.")
    if doubtful := pairs["b"][~sure].nunique():
        member.notes.append(f"{doubtful} kept, as only suspected to be {why}.")


def _has(cohort: Cohort, name: str) -> bool:
    try:
        return column_of(cohort.clinical, name) is not None
    except MissingColumn:
        return False
