"""Of a table with genes in rows: which columns of numbers are samples."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from prognosig.cohorts import column_names as known
from prognosig.errors import InputError, NoExpression, examples, option
from prognosig.io.columns import spelling

HINTS = {"tpm": "tpm", "fpkm": "tpm", "cpm": "tpm", "counts": "counts", "linear": "linear"}


def sample_columns(
    header: list[str],
    values: np.ndarray,
    listed: Collection[str],
    file_name: str,
    aside: dict[str, list[str]],
) -> tuple[dict[int, str], str]:
    """The samples' names by position, and the scale that those suggest. The rest go `aside`."""
    for signal in known.ONE_ARRAY:
        for at in (at for at, name in enumerate(header) if spelling(name).startswith(signal)):
            aside["other measures of the array"] = header[:at] + header[at + 1 :]
            return {at: file_name}, "linear"
    measures: dict[str, dict[int, str]] = defaultdict(dict)
    doubtful, some = [], pd.DataFrame(values[:: len(values) // 2000 + 1])
    gapped = some.isna().all().to_list()
    for at, (name, kind) in enumerate(zip(header, known.not_samples(header), strict=True)):
        if not kind and gapped[at] and np.isnan(values[:, at]).all():
            kind = "empty columns"
        if kind and name not in listed:
            aside[kind].append(name)
            doubtful += [at] * bool(known.DOUBTFUL.fullmatch(name))
        else:
            measure, sample = ("", name) if name in listed else known.measure_of(name)
            measures[measure][at] = sample
    plain = measures.pop("", {})
    chosen = next((measure for measure in known.MEASURES if measure in measures), "")
    samples = measures.pop(chosen, {})
    others = [header[at] for one in measures.values() for at in one]
    aside["other measures of the same samples"] = others
    if plain and "" in samples.values():
        bare = header[next(at for at, name in samples.items() if not name)]
        raise InputError(
            f"cannot tell whether {bare} or {examples(plain.values(), 3)} hold the expression. Set "
            f"the others aside with {option('ignore')}."
        )
    if not plain and not samples:
        raise NoExpression(f"it holds only statistics ({examples(header, 4)}), and no samples.")
    if plain and not measures:  # the names merely happen to end alike
        samples, chosen = {at: header[at] for at in samples}, ""
    found = dict(sorted((plain | {at: name or file_name for at, name in samples.items()}).items()))
    if doubtful:
        levels = some.quantile(0.75)
        low, high = levels[list(found)].min(), levels[list(found)].max()
        near = levels[doubtful].between(low - abs(low) / 10, high + abs(high) / 10)
        _ask([header[at] for at in near.index[near]], "is named like a statistic, but looks like")
    return found, HINTS.get(chosen, "")


def check_samples(table: pd.DataFrame, listed: Collection[str]) -> list[str]:
    """Any two samples agree on which genes are abundant, so one that does not is in doubt.

    Returns those that agree too well: "norm.T01", which ranks every gene as "T01" does.
    """
    if len(table) < 3 or table.shape[1] < 20:
        return []
    ranks = table.iloc[:, :: table.shape[1] // 1000 + 1].T.reset_index(drop=True).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = ranks.corrwith(ranks.median(axis=1)).fillna(0)
    if table.shape[1] >= 200 and alike.median() > 0.7:
        odd = alike.index[(alike < 0.3) & ranks.notna().any().to_numpy()]
        _ask([name for name in odd if name not in listed], "is nothing like")
    cuts = {name: [cut.start() for cut in re.finditer("[ ._-]", name)] for name in ranks}
    pairs = [
        (name, own) for name in cuts for at in cuts[name] for own in (name[:at], name[at + 1 :])
    ]
    ranks = ranks.loc[:, ~ranks.columns.duplicated()]
    return [
        name
        for name, own in pairs
        if own in cuts and name not in listed and ranks[name].corr(ranks[own]) > 0.999
    ]


def _ask(names: list[str], doubt: str) -> None:
    if names:
        raise InputError(
            f"column {examples(names)} {doubt} the other samples. If it is no sample, set it aside "
            f"with {option('ignore', names)}; if it is one, say so with {option('keep', names)}."
        )
