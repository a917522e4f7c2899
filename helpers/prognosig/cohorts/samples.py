"""Whose row is whose: finding a table's IDs, and matching them to the samples."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

from prognosig.cohorts.column_names import is_clinical
from prognosig.errors import InputError, examples, option
from prognosig.expression.checks import is_numbering
from prognosig.io.columns import column_of, spelling
from prognosig.io.tables import ID_COLUMNS, NUMBER

TCGA = re.compile(r"(TCGA[-._]\w\w[-._]\w{4})(?:[-._](\d\d)([A-Z]?)\b.*)?", re.IGNORECASE)
FIRST_NORMAL = 10  # TCGA's sample types below this are tumours


def loosely(name: str) -> str:
    """Without what R and file names add, or case, or any punctuation but that between digits."""
    name = re.sub(
        r".*[/\\](?=.*\.\w{3}$)|(\.(bam|sam|cel|rcc|txt|gz|sorted))+$", "", name, flags=re.I
    )
    name = re.sub(r"[\W_]+", "_", re.sub(r"^X(?=\d)", "", name).upper())
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name)


def patient_of(name: str) -> str:
    """The same for any spelling of an ID, and for all of a TCGA patient's samples."""
    return loosely(found[1] if (found := TCGA.fullmatch(name)) else name)


def is_normal(name: str) -> bool:
    return bool((found := TCGA.fullmatch(name)) and int(found[2] or 0) >= FIRST_NORMAL)


def own_ids(table: pd.DataFrame, column: str = "") -> pd.Series | None:
    """The column that is named, or named like an ID; or else the first, if it tells rows apart."""
    named = [name for known in ID_COLUMNS for name in table if spelling(name) == known]
    if column or named:
        return column_of(table, column or named[0])
    # R puts its row numbers in front of the table's own first column.
    numbered = list(table.columns[:1]) == [""] and is_numbering(table[""])
    for name in table.columns[: 1 + numbered][::-1]:
        cells = _without_repeats(table, name)[name]
        numbers = cells[cells.map(lambda cell: bool(NUMBER.fullmatch(str(cell))))]
        measured = len(numbers) and (is_clinical(name) or not numbers.map(str.isdecimal).all())
        if cells.is_unique and cells.notna().all() and not measured:
            return table[name]
    return None


def indexed(table: pd.DataFrame, ids: pd.Series, where: str) -> pd.DataFrame:
    """By ID. A row that is there twice counts once."""
    table = _without_repeats(table, ids.name)
    ids = ids[table.index]
    if ids.isna().any() or not ids.is_unique:
        line = ids.index[ids.isna() | ids.duplicated()][0]
        repeat = f"repeats sample {ids[line]} with other values"
        raise InputError(
            f"{where}, line {line} {'has no sample ID' if pd.isna(ids[line]) else repeat} (column "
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
    # An unnamed first column may be row numbers, which must not pass for sample IDs.
    named = [name for name in found if spelling(name) in ID_COLUMNS and found[name]]
    named = [
        name
        for name in named
        if len(found[name]) >= max(map(len, found.values())) / 2 or is_numbering(samples)
    ]
    best = max(named or found, key=lambda name: len(found[name]))
    if not found[best]:
        ids = own_ids(table, column)
        ids = candidates[0] if ids is None else ids
        raise InputError(
            f"{where}: no sample ID matches the expression file. Column {ids.name!r} has "
            f"{examples(ids, 3)}; the expression file has {examples(samples, 3)}. Spell them "
            "alike, leading zeros included."
        )
    by_id = indexed(table, table[best], where).drop(columns=best)
    rows = by_id.reindex([found[best].get(sample) for sample in samples]).set_axis(samples)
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
    return rows, [
        f"{len(who)} sample(s) {what}: {examples(who)}" for what, who in unmatched.items() if who
    ]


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
