"""A cohort from a user's own files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts import layout
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.geo_files import is_geo, read_geo, through_platform
from prognosig.cohorts.layout import Parts, Told
from prognosig.cohorts.samples import indexed, is_normal, own_ids, rows_for
from prognosig.cohorts.vocabulary import NOT_GIVEN, UNKNOWN, er_status, without_unknown
from prognosig.errors import InputError, examples, naming, option, require_known
from prognosig.expression import scale as scales
from prognosig.expression.checks import as_matrix
from prognosig.expression.genes import COLLAPSE_RULES
from prognosig.expression.genes import collapse as collapse_genes
from prognosig.expression.identifiers import Naming, has_transcripts, name_genes
from prognosig.io.columns import spelling
from prognosig.io.frames import name_of
from prognosig.io.matrices import read_matrix
from prognosig.io.tables import ID_COLUMNS, as_numbers, read_table

MISSPELT = {"Positve": "Positive"}  # METABRIC's own
AS_IN_TRAINING = ", as the training file was"


def read_cohort(
    expression: Any,
    clinical: Any = None,
    *,
    genes: str = "auto",
    scale: str = "auto",
    identifiers: str = "auto",
    platform: str | PathLike[str] = "",
    sheet: str = "",
    clinical_sheet: str = "",
    sample_column: str = "",
    decimal: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    not_genes: str | Sequence[str] = (),
    collapse: str = "auto",
    like: Mapping[str, Any] | None = None,
) -> Cohort:
    r"""A cohort from expression and clinical files, as people have them.

    Samples are matched by ID, and every sample is kept. No setting is needed unless the file
    leaves a doubt, and then the error names the one that settles it.

    Parameters
    ----------
    expression : path, DataFrame or AnnData
        It may hold the clinical columns too.
    clinical : path or DataFrame, optional
        A table with a row for each sample.
    genes : str, default "auto"
        "rows" or "columns".
    scale : str, default "auto"
        "log2", "log10", "zscore", "ratio", "linear", "tpm", "counts", "log_counts", "ct" or
        "delta_ct". One that the values contradict is an error.
    identifiers : str, default "auto"
        "entrez"; or "other", to keep them as they are and not as genes.
    platform : str or path
        The probes' GEO platform: its accession, or its table's file.
    sheet, clinical_sheet : str
        A workbook's sheet, or an R file's object.
    sample_column : str
        The column of sample IDs.
    decimal : str, optional
        "." or ",".
    ignore, keep, not_genes : str or sequence of str
        Columns to set aside; that are samples or genes, however they look; and that are clinical.
    collapse : str, default "auto"
        What becomes of a gene's several rows: "sum", "highest", "highest_mean", "most_variable" or
        "average". By default counts and transcripts add up, and probes give their highest.
    like : mapping, optional
        Another cohort's `preparation`, or a loaded model's `reading_`. It settles what this file
        leaves open.

    Returns
    -------
    Cohort
        In log2, or as z-scores. What was converted, set aside or unmatched is logged, and listed
        in its `notes`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from prognosig import read_cohort
    >>> _ = Path("tumours.csv").write_text("gene;A;B\nESR1;9,5;4,1\nPGR;8,0;3,2\n")
    >>> read_cohort("tumours.csv").expression["ESR1"].to_dict()
    {'A': 9.5, 'B': 4.1}
    """
    require_known(genes, ("auto", "rows", "columns"), "place for genes")
    require_known(collapse, ("auto", *COLLAPSE_RULES), "collapse rule")
    path, like = name_of(expression), like or {}
    collapse = like.get("collapse", collapse) if collapse == "auto" else collapse
    if clinical is None and clinical_sheet:
        clinical = expression
    elif _is_same(expression, clinical) and sheet == clinical_sheet:
        clinical = None  # one table holds both
    table = None if clinical is None else read_table(clinical, clinical_sheet)
    listed = set() if table is None else set(table.to_numpy().ravel()) - {np.nan}
    own_column = sample_column if table is None else ""
    kept = _names(keep)
    told = Told({*listed, *kept}, kept, _names(ignore), _names(not_genes), own_column, genes)
    if is_geo(expression):
        layout_options = {"sheet": sheet, "decimal": decimal == ",", "genes": genes == "columns"}
        for name in filter(layout_options.get, layout_options):
            raise InputError(f"{path} is GEO's, with a fixed layout. Leave out {option(name)}.")
        side, parts = "rows", read_geo(path, str(platform), identifiers)
        unwanted = parts.values.index.intersection(list(told.ignore))
        if len(unwanted):
            left = {
                "values": parts.values.drop(unwanted),
                "clinical": parts.clinical.drop(unwanted),
            }
            parts = replace(parts, set_aside={"at your request": list(unwanted)}, **left)
    else:
        matrix = read_matrix(expression, decimal, sheet, partial(layout.text_columns, told=told))
        with naming(path):
            side = layout.gene_side(matrix, told)
            if side == "rows":
                parts = layout.genes_in_rows(matrix, told, path.name.split(".")[0])
            else:
                parts = layout.genes_in_columns(matrix, told)
            if platform:
                parts = through_platform(parts, str(platform))
            elif (
                "probes" in like and parts.identifiers.isin(like["probes"].index).mean().max() > 0.5
            ):
                parts = through_platform(parts, "the model", like["probes"].to_frame("symbol"))
            elif identifiers == "auto" and like.get("identifiers") == "other":
                identifiers = "other"
            elif identifiers == "auto" and parts.identifiers.iloc[:, 0].str.isdecimal().all():
                identifiers = (
                    like.get("identifiers", "auto") if parts.identifiers.shape[1] == 1 else "auto"
                )
    with naming(path):
        parts = _each_sample_once(parts)
        named = name_genes(parts.identifiers, identifiers)
        expected = like.get("scale", "")
        assumed = scale == "auto" and scales.rests_on(expected, as_matrix(parts.values), parts.hint)
        values, settled, notes = _by_gene(parts, named, scale, collapse, expected)
        assumed = assumed and settled == expected

    if own_column and side == "rows":
        raise InputError(f"{path} has its samples in columns. Leave out {option('sample_column')}.")
    # A list of `not_genes` may come from a caller that serves several files.
    typed_names = {
        "ignore": told.ignore,
        "keep": kept,
        "not_genes": _names(not_genes) * isinstance(not_genes, str),
    }
    with naming(path):
        _require_columns(typed_names, parts, [] if table is None else list(table))
    own, aside = parts.clinical, {what: who for what, who in parts.set_aside.items() if who}
    notes += [f"set aside as {what}: {examples(who, 12)}" for what, who in aside.items()]
    if normals := [name for name in values.index if is_normal(name)]:
        notes.append(
            f"{len(normals)} sample(s) are normal tissue, by their barcodes: {examples(normals)}"
        )
    by = ""
    if table is not None:
        table = table.loc[:, ~table.columns.map(spelling).isin(list(map(spelling, told.ignore)))]
        rows, unmatched = rows_for(table, values.index, str(name_of(clinical)), sample_column)
        by = str(rows.index.name or "row names")
        own = rows.rename_axis(None).join(own.drop(columns=rows.columns, errors="ignore"))
        notes += unmatched
    clinical_file = path if clinical is None else name_of(clinical)
    typed = typed_columns(own, str(clinical_file), decimal)
    if scale == "auto":
        with naming(path):
            _require_er_to_follow_its_gene(values, typed)
    for note in notes:
        logging.getLogger("prognosig").warning("%s: %s.", path.name, note)
    told_so = ", as you stated" if scale != "auto" else AS_IN_TRAINING * assumed
    reading = {
        "layout": f"{named.features} in {side}",
        "identifiers": f"probes, by the table of {parts.via}" if parts.via else named.kind,
        "scale": settled + told_so,
        "clinical file": clinical_file.name if typed.shape[1] else "",
        "matched by": by,
    }
    return Cohort(
        path.name.split(".")[0],
        values,
        typed,
        "z-score" if settled == "zscore" else "log2",
        notes=tuple(notes),
        features=named.features,
        reading=reading,
        preparation={
            "scale": settled,
            "identifiers": identifiers,
            "collapse": collapse,
            **parts.kept,
        },
    )


def read_clinical(
    path: Any, sample_column: str = "", decimal: str | None = None, sheet: str = ""
) -> Cohort:
    r"""A cohort with no expression. With no column of IDs, patients go by their line numbers.

    Parameters
    ----------
    path : path or DataFrame
        A table with a row for each patient.
    sample_column : str
        The clinical column of sample IDs, if that cannot be told.
    decimal : str, optional
        "." or ",", if that cannot be told.
    sheet : str
        A workbook's sheet, or an R file's object.

    Returns
    -------
    Cohort
        With columns of numbers as floats.

    Examples
    --------
    >>> from pathlib import Path
    >>> from prognosig.cohorts import read_clinical
    >>> _ = Path("patients.csv").write_text("id,age,dead\nA,50,yes\nB,61,no\n")
    >>> read_clinical("patients.csv").with_outcome("dead").outcome
    <Outcome: 1 of 2 had the event, 'yes'>
    """
    file, table = name_of(path), read_table(path, sheet)
    with naming(file):
        ids = own_ids(table, sample_column)
    if ids is None:
        table = table.rename(index=lambda line: f"{file.name}:{line}")
    else:
        # A first column of distinct whole numbers could also be a measurement, so it stays.
        could_be_data = not sample_column and ids.name and spelling(ids.name) not in ID_COLUMNS
        table = indexed(table, ids, str(file))
        table = (
            table
            if could_be_data and ids.map(str.isdecimal).all()
            else table.drop(columns=ids.name)
        )
    typed = typed_columns(table, str(file), decimal)
    by = "line numbers" if ids is None else str(ids.name or "row names")
    reading = {"clinical file": file.name, "IDs": by}
    return Cohort(file.name.split(".")[0], typed[[]], typed, "no expression", reading=reading)


def typed_columns(table: pd.DataFrame, where: str, decimal: str | None) -> pd.DataFrame:
    """Numbers become floats, words for a gap become gaps, and levels that differ in case merge."""
    columns = {}
    for name, cells in table.drop(columns="", errors="ignore").items():
        column = without_unknown(cells, NOT_GIVEN).map(lambda cell: MISSPELT.get(cell, cell))
        is_id = spelling(name) in ID_COLUMNS
        numbers = (
            None if is_id else as_numbers(without_unknown(column, UNKNOWN | {"-"}), where, decimal)
        )
        if numbers is None or (column.count() and not numbers.count()):
            commonest = {level.casefold(): level for level in column.value_counts().index[::-1]}
            numbers = column.map(lambda level, of=commonest: of[level.casefold()], "ignore")
        columns[name] = numbers
    return pd.DataFrame(columns, table.index)


def _names(given: Any) -> list[str]:
    """From text with commas, or from lists of that."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return [name for one in given or () for name in _names(one)]


def _require_columns(named: Mapping[str, Any], parts: Parts, others: Sequence[str]) -> None:
    if any(named.values()):
        seen = [*parts.values.index, *parts.values, *parts.clinical, *parts.identifiers, *others]
        known = {spelling(name) for names in (seen, *parts.set_aside.values()) for name in names}
        for setting, names in named.items():
            if absent := [name for name in names if spelling(name) not in known]:
                raise InputError(f"it has no column {examples(absent)}. Correct {option(setting)}.")


def _is_same(first: Any, second: Any) -> bool:
    are_paths = all(isinstance(one, str | PathLike) for one in (first, second))
    return Path(first).resolve() == Path(second).resolve() if are_paths else first is second


def _each_sample_once(parts: Parts) -> Parts:
    samples = parts.values.index
    if (samples == "").any():
        raise InputError(f"sample number {list(samples).index('') + 1} has no ID. Give it one.")
    if samples.is_unique:
        return parts
    again = samples.duplicated()
    for name in samples[again]:
        tables = parts.values.loc[name], parts.clinical.loc[name]
        if any(
            len(rows.T.reset_index(drop=True).T.drop_duplicates()) > 1
            for rows in tables
            if rows.size
        ):
            raise InputError(
                f"sample {name} is there twice, with other values. Give each its own ID."
            )
    aside = {**parts.set_aside, "exact repeats": list(samples[again])}
    return replace(
        parts, values=parts.values[~again], clinical=parts.clinical[~again], set_aside=aside
    )


def _by_gene(
    parts: Parts, named: Naming, scale: str, rule: str, expected: str
) -> tuple[pd.DataFrame, str, list[str]]:
    """One column per gene, in log2; the scale that the file was on; and notes."""
    values, genes = as_matrix(parts.values), named.genes
    if len(empty := values.index[np.isnan(values.to_numpy()).all(axis=1)]):
        raise InputError(
            f"sample {examples(empty)} has no values. Remove it, or {option('ignore')} it."
        )
    may_be_ct = scale == "ct" or (scale, expected) == ("auto", "ct")
    cycles, failed = scales.without_failed_wells(values) if may_be_ct else (values, [])
    settled = current = scales.settle(cycles, scale, parts.hint, expected)
    values, failed = (cycles, failed) if settled == "ct" else (values, [])
    if settled == "log_counts":
        values, current = scales.as_counts(values), "counts"
    repeats = sum(map(bool, genes)) - len(set(filter(None, genes)))
    # Reads of a gene's transcripts add up. An array's probes each measure the whole gene.
    adds_up = current in ("counts", "tpm") or (
        current in ("linear", "log2") and has_transcripts(parts.identifiers)
    )
    rule = ("sum" if adds_up else "highest") if rule == "auto" else rule
    # Rows with no gene still count towards a sample's depth.
    names = [gene or f" {row}" for row, gene in enumerate(genes)]
    if rule == "sum" and repeats:
        if current == "log2":
            values, current = (2**values - 1).clip(lower=0), "tpm"
        values = collapse_genes(values, names, rule)
        names = list(values.columns)
    values, conversion = scales.converted(values.set_axis(names, axis=1, copy=False), current)
    values = collapse_genes(values, [None if name[0] == " " else name for name in names], rule)
    notes = [
        conversion if current == settled else scales.SCALES[settled],
        *failed,
        *parts.notes,
        *named.notes,
    ]
    if valueless := sorted(set(filter(None, genes)).difference(values.columns)):
        notes.append(f"set aside for having no values: {examples(valueless)}")
    notes += [
        f"{repeats:,} repeated genes were {'added up' if rule == 'sum' else 'merged'}"
    ] * bool(repeats)
    return values, settled, list(filter(None, notes))


def _require_er_to_follow_its_gene(values: pd.DataFrame, clinical: pd.DataFrame) -> None:
    """ESR1 is far higher in ER-positive tumours. If clearly lower, something is upside down."""
    try:
        er = er_status(clinical, values.index)
    except InputError:
        return  # whatever needs that column will say what is wrong with it
    positive = er.map({"positive": 1.0, "negative": 0.0}).astype(float)
    if "ESR1" in values and positive.nunique() == 2 and values["ESR1"].nunique() > 1:
        agreement = values["ESR1"].corr(positive)
        if agreement < -max(0.3, 2.5 / np.sqrt(positive.count())):
            raise InputError(
                "ESR1 is lower in its ER-positive samples. If the values are delta Ct, pass "
                f"{option('scale', 'delta_ct')}; if they are right, {option('scale', 'log2')}. "
                "Otherwise check how ER is coded."
            )
