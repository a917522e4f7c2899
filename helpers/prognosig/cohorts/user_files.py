"""A cohort from a user's own files."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.user_genes import count_genes, name_genes, packaged_resolver
from prognosig.errors import InputError, examples, naming, option, require_known
from prognosig.expression.checks import as_matrix
from prognosig.expression.genes import collapse as collapse_genes
from prognosig.expression.scale import to_log2
from prognosig.io.columns import spelling
from prognosig.io.matrices import Matrix, read_matrix
from prognosig.io.series_matrix import read_series_matrix
from prognosig.io.soft import read_soft, soft_type
from prognosig.io.streams import open_bytes
from prognosig.io.tables import ID_COLUMNS, SAMPLE_COLUMNS, as_numbers, index_by_sample, read_table

GENE_WORDS = ("gene", "symbol", "probe", "entrez", "idref", "ensembl")


def read_cohort(
    expression: str | PathLike[str],
    clinical: str | PathLike[str] | None = None,
    *,
    genes: str = "auto",
    scale: str = "auto",
    sample_column: str = "",
    decimal: str | None = None,
    collapse: str = "highest",
) -> Cohort:
    r"""Read CSV, TSV, Excel, Parquet, GCT, or a GEO series matrix or SOFT file, gzipped or not.

    Samples are matched by ID, and every expression sample is kept.

    Parameters
    ----------
    expression : path
        The expression file.
    clinical : path, optional
        A table with a row for each sample.
    genes : str, default "auto"
        "rows" or "columns". It is recognised where that is certain, and asked for where it is not.
    scale : str, default "auto"
        "log2", "linear", "tpm" or "counts"; recognised or asked for likewise.
    sample_column : str
        The clinical column of sample IDs, if that cannot be told.
    decimal : str, optional
        "." or ",", if that cannot be told.
    collapse : str, default "highest"
        Which of a gene's several columns counts: "highest_mean", "most_variable", "average" or
        "highest".

    Returns
    -------
    Cohort
        In log2. Whatever was converted, dropped or unmatched is logged, and listed in its `notes`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from prognosig import read_cohort
    >>> _ = Path("tumours.csv").write_text("gene;A;B\nESR1;9,5;4,1\nPGR;8,0;3,2\n")
    >>> read_cohort("tumours.csv").expression["ESR1"].to_dict()
    {'A': 9.5, 'B': 4.1}
    """
    require_known(genes, ("auto", "rows", "columns"), "place for genes")
    path = Path(expression)
    table = None if clinical is None else read_table(Path(clinical))
    values, identifiers, own_table, notes = _read_expression(path, genes, decimal, table)
    with naming(path):
        _require_distinct(values.index)
        values, conversion = to_log2(as_matrix(values), scale)
        names, gene_notes = name_genes(identifiers)
    matrix = collapse_genes(values, names, collapse)
    repeats = sum(map(bool, names)) - len(set(filter(None, names)))
    notes += (
        [conversion] * bool(conversion)
        + gene_notes
        + [f"{repeats:,} repeated genes were merged"] * bool(repeats)
    )
    empty = matrix.index[matrix.isna().all(axis=1)]
    if len(empty):
        raise InputError(f"{path}: sample {examples(empty)} has no values. Remove it.")

    if table is not None:
        own_table = index_by_sample(table, matrix.index, str(clinical), sample_column)
        for unmatched, what in (
            (matrix.index.difference(own_table.index, sort=False), "have no clinical row"),
            (own_table.index.difference(matrix.index, sort=False), "are in the clinical file only"),
        ):
            notes += [f"{len(unmatched)} sample(s) {what}: {examples(unmatched)}"] * bool(
                len(unmatched)
            )
    for note in notes:
        logging.getLogger("prognosig").warning("%s: %s.", path.name, note)
    typed = typed_columns(own_table, str(clinical or path), decimal).reindex(matrix.index)
    return Cohort(path.name.split(".")[0], matrix, typed, notes=tuple(notes))


def read_clinical(
    path: str | PathLike[str], sample_column: str = "", decimal: str | None = None
) -> Cohort:
    r"""A cohort with no expression. With no column of IDs, patients go by their line numbers.

    Parameters
    ----------
    path : path
        A table with a row for each patient.
    sample_column : str
        The clinical column of sample IDs, if that cannot be told.
    decimal : str, optional
        "." or ",", if that cannot be told.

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
    file, table = Path(path), read_table(Path(path))
    if sample_column or any(spelling(name) in SAMPLE_COLUMNS for name in table):
        table = index_by_sample(table, None, str(file), sample_column)
    else:
        table = table.rename(index=lambda line: f"{file.name}:{line}")
    return Cohort(
        file.name.split(".")[0],
        table[[]],
        typed_columns(table, str(file), decimal),
        "no expression",
    )


def typed_columns(table: pd.DataFrame, where: str, decimal: str | None) -> pd.DataFrame:
    """Numbers become floats, levels that differ only in case merge, and the ID column goes."""
    columns = {}
    for name, column in table.items():
        if column.equals(table.index.to_series()):
            continue
        numbers = None if spelling(name) in SAMPLE_COLUMNS else as_numbers(column, where, decimal)
        commonest = {level.casefold(): level for level in column.value_counts().index[::-1]}
        columns[name] = (
            column.map(lambda level, of=commonest: of[level.casefold()], na_action="ignore")
            if numbers is None
            else numbers
        )
    return pd.DataFrame(columns, table.index)


def _read_expression(
    path: Path, genes: str, decimal: str | None, clinical: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]:
    """Samples x features, the features' identifiers, the file's own sample table, and notes."""
    with open_bytes(path) as stream:
        head = stream.read(200).removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith((b"!Series_", b"!Sample_")) or soft_type(head):
        series = read_soft(path) if soft_type(head) else read_series_matrix(path)
        return series.values, series.values.columns.to_frame(), series.samples, []
    matrix = read_matrix(path, decimal)
    if matrix.labels.empty:
        raise InputError(
            f"{path} has no column of gene or sample names. Add one, as the first column."
        )
    if (_gene_side(matrix, clinical, path) if genes == "auto" else genes) == "rows":
        features = matrix.labels.iloc[:, 0].to_list()
        values = pd.DataFrame(matrix.values.T, matrix.header, features, copy=False)
        extra = matrix.labels.columns[1:]
        notes = [f"read as gene annotation, not as samples: {examples(extra)}"] * bool(len(extra))
        return values, matrix.labels, pd.DataFrame(index=values.index), notes
    named = [name for name in matrix.labels if spelling(name) in ID_COLUMNS]
    samples = matrix.labels[named[0]] if named else matrix.labels.iloc[:, 0]
    own = matrix.labels.loc[:, ~matrix.labels.columns.duplicated()].set_axis(samples.to_list())
    values = pd.DataFrame(matrix.values, own.index, matrix.header, copy=False)
    return values, values.columns.to_frame(), own.mask(own == ""), []


def _gene_side(matrix: Matrix, clinical: pd.DataFrame | None, path: Path) -> str:
    """From the surest evidence to the weakest; with none, we ask."""
    sides = {"rows": matrix.labels.to_numpy().ravel().tolist(), "columns": matrix.header}
    corner = spelling(matrix.labels.columns[0])
    samples = set() if clinical is None else set(clinical.to_numpy().ravel())
    evidence: list[list[Any]] = [
        [count_genes(names) for names in sides.values()],
        [any(word in corner for word in GENE_WORDS), corner.startswith(("sample", "patient"))],
        [np.mean([name in samples for name in names]) > 0.5 for names in reversed(sides.values())],
        [sum(map(bool, packaged_resolver().resolve(names))) >= 10 for names in sides.values()],
    ]
    for rows, columns in evidence:
        if rows != columns:
            return "rows" if rows > columns else "columns"
    raise InputError(
        f"{path}: cannot tell whether the genes are the rows ({examples(sides['rows'], 3)}) or "
        f"the columns ({examples(matrix.header, 3)}). Say which: {option('genes', 'rows')} or "
        f"{option('genes', 'columns')}."
    )


def _require_distinct(samples: pd.Index) -> None:
    if (samples == "").any():
        raise InputError(f"sample number {list(samples).index('') + 1} has no ID. Give it one.")
    if not samples.is_unique:
        raise InputError(
            f"sample {examples(samples[samples.duplicated()].unique())} is there twice. Give "
            "each its own ID."
        )
