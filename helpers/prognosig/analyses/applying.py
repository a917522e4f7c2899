"""Applying a fitted model to a cohort: the one way that notebooks and `prognosig apply` share."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_files import AS_IN_TRAINING
from prognosig.cohorts.vocabulary import er_status
from prognosig.errors import ElsewhereWarning, InputError, SourceUnavailable, examples, option
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.expression.genes import collapse, hgnc_resolver
from prognosig.expression.identifiers import packaged_resolver
from prognosig.expression.likeness import apart, specimen, strangeness
from prognosig.io.columns import column_of
from prognosig.models.frozen import FrozenScores
from prognosig.models.neighbours import CorrelationKNN, risk_band
from prognosig.signatures.centring import tells_its_mix
from prognosig.signatures.results import percentiles
from prognosig.signatures.scoring import score
from prognosig.signatures.signature import known_by


def steps_of(model: Any) -> list[Any]:
    return [step for _, step in getattr(model, "steps", [("", model)]) if hasattr(step, "fit")]


def takes_expression(model: Any) -> bool:
    first = steps_of(model)[0]
    return hasattr(first, "states_") or hasattr(first, "genes_")


def apply_model(
    model: Any, cohort: Cohort, reference: Cohort | None = None, **options: Any
) -> pd.DataFrame:
    """A model's results for a cohort's patients, as `prognosig apply` prints them.

    Parameters
    ----------
    model : estimator
        One of ours, or a Pipeline of them.
    cohort : Cohort
        Its genes may go by other identifiers than the model's.
    reference : Cohort, optional
        For samples from elsewhere, a cohort measured like them.
    **options : dict
        For `FrozenScores`: `er` and `centring`, as for `score`.

    Returns
    -------
    DataFrame
        By patient. If any are from elsewhere, a column `placed` and `attrs["remarks"]` say so.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import apply_model
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> apply_model(CorrelationKNN().fit(lung.expression, lung.outcome), lung).columns.to_list()
    ['score', 'band', 'score_percentile']
    """
    steps, clinical = steps_of(model), cohort.clinical
    stated = [name for name, value in options.items() if value not in (None, "balanced")]
    if stated and not hasattr(steps[0], "states_"):
        raise InputError(f"Only saved scores take {option(stated[0])}. Leave it out.")
    if takes_expression(model):
        genes = _genes_of(steps[0])
        table = under_names(genes, cohort.expression)
        basis = None if reference is None else under_names(genes, reference.expression)
        clinical = clinical if reference is None else er_of_both(cohort, reference)
    elif reference is not None:
        raise InputError(f"This model takes no expression. Leave out {option('reference')}.")
    else:
        names = getattr(steps[0], "feature_names_in_", clinical)
        table, basis = pd.DataFrame({name: column_of(clinical, name) for name in names}), None

    def through_steps(table: pd.DataFrame, basis: pd.DataFrame | None) -> pd.DataFrame:
        for step in steps:
            table, basis = _step(step, table, clinical, basis, options, len(steps) == 1), None
        return table

    known = _known(steps[0])
    if reference is None:
        _require_sure_scale(known, cohort, table, "scale")
    else:
        _require_sure_scale(known, reference, basis, "reference_scale")
    known = known if basis is None else specimen(basis)
    result = in_parts(lambda part: through_steps(part, basis), table, known)
    if reference is None and "adapted as a batch" not in set(result.get("placed", ())):
        unused = {"centring", *["er"] * ("gene76" not in result)}.intersection(stated)
        remark = "is for samples from elsewhere. These are placed as the model's own were."
        result.attrs["remarks"] += [f"{option(name)} {remark}" for name in sorted(unused)]
    return result


def score_table(
    cohort: Cohort, signatures: Any, reference: Cohort | None = None, **options: Any
) -> pd.DataFrame:
    """A cohort's scores and their details, as `prognosig score` prints them.

    Parameters
    ----------
    cohort : Cohort
        The patients.
    signatures : str, list or mapping
        As for `score`.
    reference : Cohort, optional
        The cohort to place them against; by default their own.
    **options : dict
        Others of `score`.

    Returns
    -------
    DataFrame
        By patient. If any are from elsewhere, a column `placed` and `attrs["remarks"]` say so.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import score_table
    >>> a, b = (load_cohort(name, "simulated") for name in ("hess", "gse20271"))
    >>> score_table(a, "ggi", reference=b)["placed"].iloc[0]
    'adapted as a batch'
    """
    clinical = cohort.clinical if reference is None else er_of_both(cohort, reference)
    against = None if reference is None else reference.expression
    return in_parts(
        lambda x: score(x, signatures, clinical, against, details=True, **options),
        cohort.expression,
        pd.DataFrame() if against is None else specimen(against),
    )


def freeze(
    cohort: Cohort, signatures: Any, reference: Cohort | None = None, **options: Any
) -> FrozenScores:
    """The model that gives later patients what `score_table` gave these.

    Parameters
    ----------
    cohort, signatures, reference : object
        As for `score_table`.
    **options : dict
        Those of `FrozenScores`.

    Returns
    -------
    FrozenScores
        Fitted on the reference, or else on the cohort.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.analyses import freeze
    >>> list(freeze(load_cohort("hess", "simulated"), ["ggi"]).states_)
    ['ggi']
    """
    if reference is not None and tells_its_mix(reference.expression, reference.clinical):
        options["er"] = None
    basis = cohort if reference is None else reference
    return FrozenScores(signatures, **options).fit(basis.expression, basis.clinical)


def in_parts(
    results: Callable[[pd.DataFrame], pd.DataFrame], x: pd.DataFrame, known: pd.DataFrame
) -> pd.DataFrame:
    """Samples from elsewhere must not move or stop the others: they go as a batch, or unscored."""
    others = apart(known, x)
    table = with_remarks(lambda: results(x[~others] if others.any() else x))
    if not others.any():
        if "placed" not in table or (table["placed"] != "adapted as a batch").all():
            _flag(table, strangeness(known, x)[0] > 1)
        return table
    attrs, names = dict(table.attrs), [str(name) for name in x.index[others]]
    if others.sum() >= SMALLEST_REFERENCE:
        rest = with_remarks(lambda: results(x[others]))
    else:
        rest = pd.DataFrame({"placed": "unlike the reference"}, x.index[others])
        remedy = f"Score it apart, with a {option('reference')} measured like it."
        remark = f"Sample {examples(names)} is from elsewhere. {remedy}"
        rest.attrs = {"remarks": [remark], "unlike": names}
        attrs["unscored"] = names
    attrs |= {key: attrs[key] + rest.attrs[key] for key in ("remarks", "unlike")}
    table.attrs = rest.attrs = {}
    table = pd.concat([table, rest]).loc[x.index]
    table.attrs = attrs
    return table


def _flag(table: pd.DataFrame, refused_alone: pd.Series) -> None:
    """A batch of the model's own kind has a few such samples. They are scored, but marked."""
    names = [str(name) for name in refused_alone.index[refused_alone]]
    if new := [name for name in names if name not in table.attrs["unlike"]]:
        table["placed"] = np.where(refused_alone, "unlike the reference", "")
        table.attrs["remarks"] += [f"Sample {examples(new)} would be refused if it came alone."]
        table.attrs["unlike"] = names


def _require_sure_scale(known: pd.DataFrame, cohort: Cohort, x: Any, setting: str) -> None:
    """The training file's scale is evidence only for samples that then look like its own."""
    scale = cohort.reading.get("scale", "")
    if scale.endswith(AS_IN_TRAINING) and strangeness(known, x)[1]:
        raise InputError(
            f"{cohort.name} was read as {scale}, but then looks unlike the training samples. "
            f"State its scale with {option(setting)}."
        )


def _known(model: Any) -> pd.DataFrame:
    if hasattr(model, "states_"):
        return max(map(known_by, model.states_.values()), key=lambda known: known.size)
    return getattr(model, "specimen_", pd.DataFrame())


def with_remarks(results: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """What was said of samples from elsewhere goes into the table, so that it is not lost."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        table = results()
    ours = [one.message for one in said if isinstance(one.message, ElsewhereWarning)]
    for other in (one.message for one in said if one.message not in ours):
        warnings.warn(other, stacklevel=3)
    unlike = {name for one in ours for name in one.samples}
    if any(not one.samples for one in ours):
        table["placed"] = "adapted as a batch"
    elif unlike:
        table["placed"] = np.where(table.index.astype(str).isin(unlike), "unlike the reference", "")
    table.attrs |= {"remarks": list(dict.fromkeys(map(str, ours))), "unlike": sorted(unlike)}
    return table


def er_of_both(cohort: Cohort, reference: Cohort) -> pd.DataFrame:
    """One table of ER status for the samples and their reference, who may share patients."""
    er = pd.concat(
        [er_status(one.clinical, one.patients).astype(object) for one in (cohort, reference)]
    ).dropna()
    if er.groupby(level=0).nunique().max() > 1:
        raise InputError(
            "The samples and the reference reuse an ID for other patients. Rename one."
        )
    return (
        er[~er.index.duplicated()].reindex(cohort.patients.union(reference.patients)).to_frame("er")
    )


def _step(
    model: Any, x: pd.DataFrame, clinical: pd.DataFrame, basis: Any, options: dict, alone: bool
) -> pd.DataFrame:
    if hasattr(model, "states_"):
        skip = alone and len(model.states_) > 1
        return model.transform(x, clinical, basis, details=alone, skip_unscorable=skip, **options)
    if hasattr(model, "genes_"):
        scores = model.decision_function(x, basis)
        bands = {"band": risk_band(scores)} if isinstance(model, CorrelationKNN) else {}
        table = pd.DataFrame({"score": scores, **bands}, x.index)
        table.attrs["labels"] = {"score": f"{type(model).__name__} ({model.coverage(x)})"}
        if hasattr(model, "peers_"):
            table.attrs["peers"] = {"score": {"": model.peers_.tolist()}}
            table["score_percentile"] = percentiles(scores, model.peers_)
        return table
    if hasattr(model, "predict_proba"):
        return pd.DataFrame({"votes": model.predict_proba(x)[:, 1]}, x.index)
    return model.transform(x) if hasattr(model, "transform") else model.predict(x)


def _genes_of(model: Any) -> pd.Index:
    if not hasattr(model, "states_"):
        return model.genes_.union(getattr(model, "specimen_", pd.DataFrame()).columns, sort=False)
    parts = ("centre", "specimen")
    held = (
        state[part].keys() for state in model.states_.values() for part in parts if part in state
    )
    return pd.Index([gene for genes in held for gene in genes]).unique()


def under_names(genes: pd.Index, x: pd.DataFrame) -> pd.DataFrame:
    """With the model's names for its genes, whatever the file calls them."""
    for resolver in (packaged_resolver, hgnc_resolver):
        if (lacking := genes.difference(x.columns)).empty:
            break
        with suppress(SourceUnavailable):
            own = dict(zip(resolver().symbols(lacking), lacking, strict=True))
            own |= {str(gene).upper(): gene for gene in lacking}
            names = [
                name if name in genes else own.get(symbol, own.get(str(name).upper(), name))
                for name, symbol in zip(x.columns, resolver().symbols(x.columns), strict=True)
            ]
            x = collapse(x, names, "highest")
    return x


def refused_alone(model: Any, expression: pd.DataFrame) -> pd.Series:
    """Would each sample be refused as from elsewhere, if it came by itself?

    Parameters
    ----------
    model : CorrelationKNN or ResponseSignature
        Fitted.
    expression : DataFrame
        Samples x genes.

    Returns
    -------
    Series
        Of booleans.

    Examples
    --------
    >>> from prognosig import CorrelationKNN, load_cohort
    >>> from prognosig.analyses import refused_alone
    >>> lung = load_cohort("lung", "simulated").with_outcome("relapse")
    >>> model = CorrelationKNN().fit(lung.expression, lung.outcome)
    >>> refused_alone(model, lung.expression[:2].add([0, 3], axis=0)).to_list()
    [False, True]
    """
    return strangeness(model.specimen_, expression)[0] > 1
