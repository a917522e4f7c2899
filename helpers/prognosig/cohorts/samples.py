"""Whose row is whose: finding a table's IDs, and matching them to the samples."""

import re
from collections.abc import Callable, Iterable
from itertools import count

import pandas as pd

from prognosig.cohorts.column_names import is_clinical
from prognosig.errors import InputError, examples, option
from prognosig.expression.checks import is_numbering
from prognosig.io.columns import column_of, spelling
from prognosig.io.tables import ID_COLUMNS, NUMBER, SAMPLE_COLUMNS

TCGA = re.compile(r"(TCGA[-._]\w\w[-._]\w{4})(?:[-._](\d\d)([A-Z]?)\b.*)?", re.IGNORECASE)
FIRST_NORMAL = 10  # TCGA's sample types below this are tumours


def loosely(name: str) -> str:
    """Without what R and file names add, or case, or any punctuation but that between digits."""
    name = re.sub(
        r".*[/\\](?=.*\.\w{3}$)|(\.(bam|sam|cel|rcc|txt|gz|sorted))+$", "", name, flags=re.I
    )
    name = re.sub(r"[\W_]+", "_", re.sub(r"^X(?=\d)|(?<=\d)\.0$", "", name).upper())
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name)


def patient_of(name: str) -> str:
    """The same for any spelling of an ID, and for all of a TCGA patient's samples."""
    return loosely(found[1] if (found := TCGA.fullmatch(name)) else name)


def is_normal(name: str) -> bool:
    return bool((found := TCGA.fullmatch(name)) and int(found[2] or 0) >= FIRST_NORMAL)


def own_ids(table: pd.DataFrame, column: str = "") -> pd.Series | None:
    """The column that is named, or named like an ID; or else the first, if it can be one."""
    named = [name for known in ID_COLUMNS for name in table if spelling(name) == known]
    if column or named:
        return column_of(table, column or named[0])
    # Row numbers, R's or a spreadsheet's, stand in front of the table's own first column.
    numbered = table.shape[1] > 1 and is_numbering(table.iloc[:, 0])
    for at in range(min(1 + numbered, table.shape[1]))[::-1]:
        name = table.columns[at]
        cells = _without_repeats(table, name)[name].dropna().astype(str)
        numbers = cells[cells.str.fullmatch(NUMBER)]
        measured = len(numbers) and (is_clinical(name) or not numbers.str.isdecimal().all())
        coded = numbers.empty or numbers.str.len().min() >= 5
        if measured or not cells.size or (at and table.columns[0] and not coded):
            continue
        # One that repeats is an ID all the same, and then an error: its patients count twice.
        repeats = coded and not is_clinical(name) and cells.nunique() > max(len(cells) / 4, 20)
        if repeats or (cells.is_unique and table[name].notna().all()):
            return table[name]
    return None


def indexed(table: pd.DataFrame, ids: pd.Series, where: str) -> pd.DataFrame:
    """By ID. A row that is there twice counts once."""
    table = _without_repeats(table, ids.name)
    ids = ids[table.index]
    if ids.isna().any() or not ids.is_unique:
        line = ids.index[ids.isna() | ids.duplicated()][0]
        differ = table.columns[table[ids == ids[line]].nunique(dropna=False) > 1].drop(
            "", errors="ignore"
        )
        repeat = f"repeats sample {ids[line]}, with another {examples(differ, 3)}"
        raise InputError(
            f"{where}, line {line} {'has no sample ID' if pd.isna(ids[line]) else repeat} (IDs in "
            f"{ids.name!r}). Give each sample one row, or name the IDs with "
            f"{option('sample_column')}."
        )
    return table.set_axis(ids.to_list())


def rows_for(
    table: pd.DataFrame, samples: pd.Index, where: str, column: str = ""
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each sample, without the column of IDs; and notes on who had no match."""
    candidates = [column_of(table, column)] if column else [one for _, one in table.items()]
    found = {one.name: _match(one.dropna().unique(), samples) for one in candidates}
    best = _column_of_ids(table, found, where)
    if not found[best]:
        ids = own_ids(table, column)
        ids = candidates[0] if ids is None else ids
        raise InputError(
            f"{where}: no sample ID matches the expression file. Column {ids.name!r} has "
            f"{examples(ids, 3)}; the expression file has {examples(samples, 3)}. Spell them "
            "alike, leading zeros included."
        )
    # The GDC gives a patient a row for each kind of treatment.
    treatments = table.filter(regex="^treatment").groupby(table[best]).nunique().max() > 1
    table = table.drop(columns=treatments.index[treatments])
    by_id = indexed(table, table[best], where).drop(columns=best)
    rows = by_id.reindex([found[best].get(sample) for sample in samples])
    rows = rows.set_axis(samples.rename(best))
    rowless = [sample for sample in samples if sample not in found[best]]
    matched = set(map(patient_of, found[best]))
    second = [
        one
        for one in rowless
        if is_normal(one) or (TCGA.fullmatch(one) and patient_of(one) in matched)
    ]
    unmatched = {
        "are normal tissue or a patient's second tumour, so were given no clinical row": second,
        "are in the clinical file only": list(
            by_id.index.difference(list(found[best].values()), sort=False)
        ),
        "have no clinical row": [sample for sample in rowless if sample not in set(second)],
    }
    notes = [
        f"{len(who)} sample(s) {what}: {examples(who)}" for what, who in unmatched.items() if who
    ]
    several = examples(treatments.index[treatments])
    return rows, notes + [f"set aside for having several values a patient: {several}"] * bool(
        several
    )


def _column_of_ids(table: pd.DataFrame, found: dict[str, dict[str, str]], where: str) -> str:
    """The column that matches most samples. Where IDs are numbers, others can match by chance."""
    most = max(map(len, found.values()))
    rivals = [name for name in found if len(found[name]) >= most / 2]
    for surer in (
        lambda name: not is_clinical(name),
        lambda name: spelling(name) in SAMPLE_COLUMNS,
        lambda name: name or not is_numbering(table[name]),
        lambda name: len(found[name]) >= 0.9 * most or spelling(name) in ID_COLUMNS,
    ):
        rivals = list(filter(surer, rivals)) or rivals
    rivals.sort(key=lambda name: -len(found[name]))
    lines = [
        pd.Series(found[name], dtype=object).map(dict(zip(table[name], count(), strict=False)))
        for name in rivals
    ]
    if any(((one - lines[0]).abs() > 0).mean() > 0.5 for one in lines) and not TCGA.fullmatch(
        lines[0].index[0]
    ):
        raise InputError(
            f"{where}: the columns {examples(map(repr, rivals))} each match the samples' IDs, but "
            f"pair them with other patients. Name the right one with {option('sample_column')}."
        )
    return rivals[0]


def _match(ids: Iterable[str], samples: pd.Index) -> dict[str, str]:
    """Each sample's ID in the table: exactly, then loosely, then by TCGA's barcodes."""
    free, found = set(ids), {}
    for key in (str, loosely, _tcga_sample, _tcga_patient):
        theirs = _one_each(free, key)
        for name, sample in _one_each((one for one in samples if one not in found), key).items():
            if name in theirs:
                found[sample] = theirs[name]
        free -= set(found.values())
        if len(found) == len(samples):
            break
    return found


def _one_each(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """By key. Of a patient's tumours the primary sorts first; any other clash matches nobody."""
    groups: dict[str, list[str]] = {}
    for name in sorted(map(str, names)):
        groups.setdefault(key(name), []).append(name)
    return {
        k: group[0]
        for k, group in groups.items()
        if k and (len(group) == 1 or TCGA.fullmatch(group[0]))
    }


def _tcga_sample(name: str) -> str:
    return f"{loosely(found[1])} {found[2]}" if (found := TCGA.fullmatch(name)) and found[2] else ""


def _tcga_patient(name: str) -> str:
    return patient_of(name) if TCGA.fullmatch(name) and not is_normal(name) else ""


def _without_repeats(table: pd.DataFrame, ids: object = None) -> pd.DataFrame:
    """Row numbers aside, unless they are the IDs."""
    numbered = (
        table.shape[1] > 1 and table.columns[0] == "" and ids != "" and is_numbering(table[""])
    )
    return table[~(table.iloc[:, 1:] if numbered else table).duplicated()]
