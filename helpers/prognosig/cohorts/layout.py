"""Which part of a user's table is samples, which is genes, and which is neither."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prognosig.cohorts import column_names as known
from prognosig.cohorts.samples import own_ids
from prognosig.errors import InputError, NoExpression, SourceUnavailable, examples, option
from prognosig.expression.checks import LARGEST_LOG_VALUE
from prognosig.expression.genes import hgnc_resolver
from prognosig.expression.identifiers import are_entrez, count_genes
from prognosig.io.columns import spelling
from prognosig.io.frames import as_text
from prognosig.io.matrices import Matrix
from prognosig.io.tables import ID_COLUMNS

GENE_WORDS = re.compile("gene|symbol|probe|entrez|idref|ensembl|target|transcript|feature")
SAMPLE_ID = re.compile(r"GSM\d+|TCGA[-._].*|[SED]RR\d+|(sample|patient)[ ._-]?\d+", re.IGNORECASE)
SYMBOL_LIKE = re.compile(r"[A-Z0-9][A-Z0-9_.@|-]*(orf\d+[A-Z-]*\d?)?")


@dataclass(frozen=True)
class Told:
    """What the user has said about the columns, by their exact names or however spelled."""

    samples: Collection[str] = ()
    ignore: Collection[str] = ()
    not_genes: Collection[str] = ()
    sample_column: str = ""
    genes: str = "auto"


@dataclass
class Parts:
    values: pd.DataFrame  # samples x features
    identifiers: pd.DataFrame  # a row for each feature
    clinical: pd.DataFrame  # what the file itself says about its samples, as text
    set_aside: dict[str, list[str]] = field(default_factory=dict)
    hint: str = ""  # the scale that the columns' names suggest
    via: str = ""  # the platform whose table named the genes


def text_columns(names: Sequence[str], told: Told) -> set[str]:
    """The columns that must not be read as numbers."""
    stated = {*map(spelling, [*told.ignore, *told.not_genes, told.sample_column]), *ID_COLUMNS}
    has_genes = count_genes(names) >= 3
    rule = (
        known.is_clinical if has_genes else lambda name: known.ANNOTATION.fullmatch(spelling(name))
    )
    return {
        name
        for name in names
        if spelling(name) in stated or (rule(name) and name not in told.samples)
    }


def gene_side(matrix: Matrix, told: Told) -> str:
    """From the surest evidence to the weakest; with none, we ask."""
    if told.genes != "auto":
        return told.genes
    rows, columns = matrix.labels.to_numpy().ravel().tolist(), matrix.header
    corner = spelling(matrix.first)

    by_column = [column.to_list() for _, column in matrix.labels.items()]

    def samples_by(test: Callable[[str], object]) -> list[bool]:
        """Samples in the header mean genes in the rows."""
        sides = ([columns], by_column)
        return [
            any(pd.Series(one).map(test).astype(bool).mean() > 0.5 for one in side)
            for side in sides
        ]

    evidence = (
        lambda: (matrix.samples is not None, False),
        lambda: (count_genes(rows), count_genes(columns)),
        lambda: samples_by(SAMPLE_ID.fullmatch),
        lambda: samples_by(told.samples.__contains__),
        lambda: (any(map(are_entrez, by_column)), are_entrez(columns)),
        lambda: (bool(GENE_WORDS.search(corner)), corner.startswith(("sample", "patient"))),
    )
    for in_rows, in_columns in (test() for test in evidence):
        if in_rows != in_columns:
            return "rows" if in_rows > in_columns else "columns"
    raise InputError(
        f"cannot tell whether the genes are the rows ({examples(rows, 3)}) or the columns "
        f"({examples(columns, 3)}). Say which: {option('genes', 'rows')} or "
        f"{option('genes', 'columns')}."
    )


def genes_in_rows(matrix: Matrix, told: Told, file_name: str) -> Parts:
    labels, header, values = _with_lost_row(matrix, file_name)
    aside: dict[str, list[str]] = defaultdict(list)
    ignored = [spelling(name) in map(spelling, told.ignore) for name in labels]
    aside["at your request"] = list(labels.columns[ignored])
    labels = labels.loc[:, np.logical_not(ignored)]
    if labels.empty:
        raise InputError("it has no column of gene names. Add one.")
    _require_no_lost_sample(labels, told)
    if labels.shape[1] > 1:
        aside["gene names and annotation"] = [name or "row names" for name in labels]
    samples, hint = _sample_columns(header, told, file_name, aside)

    is_summary = labels.iloc[:, :3].map(known.SUMMARY_ROW.fullmatch).notna().any(axis=1).to_numpy()
    for _, code in labels.filter(regex=r"(?i)^(code.?class|class.?name)$").items():  # NanoString's
        is_summary, hint = is_summary | code.str.title().isin(["Positive", "Negative"]), "counts"
    names = max((column for _, column in labels.items()), key=lambda one: count_genes(one[:2000]))
    stated = names.map(spelling).isin(list(map(spelling, told.not_genes)))
    worded = names.map(lambda name: len(name) < 30 and known.is_clinical(name))
    is_clinical = (stated | (worded & (worded.sum() <= 30))).to_numpy() & ~is_summary
    aside["summary and control rows"], aside["clinical"] = (
        list(names[is_summary]),
        list(names[is_clinical]),
    )

    table = pd.DataFrame(values.T, header, names.to_list(), copy=False)
    table = (table if len(samples) == len(header) else table.iloc[list(samples)]).set_axis(
        list(samples.values()), copy=False
    )
    clinical = as_text(table.loc[:, is_clinical]).set_axis(table.index)
    if matrix.samples is not None:
        described = matrix.samples.set_index("").rename_axis(None)
        clinical = clinical.join(
            described[~described.index.duplicated()].drop(columns=clinical.columns, errors="ignore")
        )
    is_gene = ~np.asarray(is_summary | is_clinical)
    table = table if is_gene.all() else table.loc[:, is_gene]
    _require_samples_alike(table, told)
    return Parts(table, labels[is_gene], clinical, aside, hint)


def _with_lost_row(matrix: Matrix, file_name: str) -> tuple[pd.DataFrame, list[str], np.ndarray]:
    """A counter's own output has no header, so that its first gene was taken for one."""
    first, header, labels = matrix.first, matrix.header, matrix.labels
    names_a_column = (
        not first or GENE_WORDS.search(spelling(first)) or spelling(first) in (*ID_COLUMNS, "name")
    )
    is_row = count_genes([first]) or known.SUMMARY_ROW.fullmatch(first)
    is_row = is_row or (not names_a_column and SYMBOL_LIKE.fullmatch(first) and len(header) == 1)
    if not is_row or not all(name.removesuffix(".0").isdecimal() for name in header):
        return labels, header, matrix.values
    if len(header) > 1:
        raise InputError(
            f"the header holds values ({examples([first, *header], 4)}). Add a row that names the "
            "columns; of STAR's three counts, keep the one for your library's strand."
        )
    cells = pd.DataFrame(np.vstack([labels.columns, labels])).rename(columns=lambda _: "")
    return cells, [file_name], np.vstack([[float(header[0])], matrix.values])


def _require_no_lost_sample(labels: pd.DataFrame, told: Told) -> None:
    for name in labels.columns[labels.columns.isin(list(told.samples))].drop("", errors="ignore"):
        if not count_genes(labels[name]) and not GENE_WORDS.search(spelling(name)):
            raise InputError(
                f"sample {name} holds text ({examples(labels[name], 2)}), not numbers. Correct it, "
                f"or set it aside with {option('ignore', name)}."
            )


def _sample_columns(
    header: list[str], told: Told, file_name: str, aside: dict[str, list[str]]
) -> tuple[dict[int, str], str]:
    """The samples' names by position, and the scale that those names suggest."""
    measures: dict[str, dict[int, str]] = defaultdict(dict)
    for at, (name, kind) in enumerate(zip(header, known.not_samples(header), strict=True)):
        if kind and name not in told.samples:
            aside[kind].append(name)
        else:
            measure, sample = ("", name) if name in told.samples else known.measure_of(name)
            measures[measure][at] = sample
    plain = measures.pop("", {})
    chosen = next((measure for measure in known.MEASURES if measure in measures), "")
    samples = measures.pop(chosen, {})
    aside["other measures of the same samples"] = [
        header[at] for one in measures.values() for at in one
    ]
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
    return found, {"fpkm": "tpm", "cpm": "tpm"}.get(chosen, chosen)


def _require_samples_alike(table: pd.DataFrame, told: Told) -> None:
    """Any two samples agree on which genes are abundant. A column that does not is in doubt."""
    if len(table) < 3 or table.shape[1] < 200:
        return
    ranks = table.iloc[:, :: table.shape[1] // 1000 + 1].T.reset_index(drop=True).rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = ranks.corrwith(ranks.median(axis=1)).fillna(0)
    odd = [
        name
        for name in alike.index[(alike < 0.3) & ranks.notna().any().to_numpy()]
        if name not in told.samples
    ]
    if odd and alike.median() > 0.7:
        raise InputError(
            f"column {examples(odd)} is nothing like the other samples. If it is no sample, set it "
            f"aside with {option('ignore', odd[0])}; if it is one, say so with "
            f"{option('keep', odd[0])}."
        )


def genes_in_columns(matrix: Matrix, told: Told) -> Parts:
    values = pd.DataFrame(matrix.values, columns=matrix.header, copy=False)
    is_clinical = _clinical_columns(values, told, beside=matrix.labels.shape[1] > 1)
    rest = values.columns[~is_clinical]
    few = len(rest) < is_clinical.sum() + matrix.labels.shape[1] - 1 and not count_genes(rest)
    if rest.empty or (few and told.genes == "auto"):
        raise NoExpression(
            f"its columns ({examples(matrix.header, 4)}) look clinical. Give the expression file"
            + f", or if {examples(rest, 3)} are genes, pass {option('genes', 'columns')}"
            * bool(len(rest))
            + "."
        )
    labels = matrix.labels.mask(matrix.labels == "").set_axis(range(2, len(values) + 2))
    table = pd.concat([labels, as_text(values.loc[:, is_clinical])], axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    table = table[
        [
            *table.columns.intersection([matrix.first]),
            *table.columns.drop(matrix.first, errors="ignore"),
        ]
    ]
    matches = table.isin(list(told.samples)).mean()
    by_match = matches.idxmax() if len(matches) and matches.max() > 0.5 else ""
    ids = own_ids(table, told.sample_column or by_match)
    if (
        ids is None
        and table.shape[1]
        and table.iloc[:, 0].nunique() > len(table) / 2
        and not known.is_clinical(table.columns[0])
    ):
        ids = table.iloc[:, 0]  # its gaps and repeats are reported later
    if ids is None:
        raise InputError(
            f"it has no column of sample IDs. Add one, or name it with {option('sample_column')}."
        )
    samples, ignored = (
        ids.fillna("").to_list(),
        [n for n in table if spelling(n) in map(spelling, told.ignore)],
    )
    table = table.drop(columns=[ids.name, *ignored]).drop(columns="", errors="ignore")
    values = (values.loc[:, ~is_clinical] if is_clinical.any() else values).set_axis(
        samples, copy=False
    )
    aside = {"clinical": list(table), "at your request": ignored}
    return Parts(values, values.columns.to_frame(name=""), table.set_axis(samples), aside)


def _clinical_columns(values: pd.DataFrame, told: Told, beside: bool) -> np.ndarray:
    """A column is clinical if its name says so, or if its name or values are unlike the genes'."""
    names, some = values.columns, values.iloc[:: len(values) // 500 + 1]
    stated = {spelling(name) for name in told.not_genes}
    stated |= {stain for stain, gene in known.STAINS.items() if gene in names.str.upper()}
    is_clinical = np.array([known.is_clinical(name) or spelling(name) in stated for name in names])

    def exceptions(flags: np.ndarray) -> np.ndarray:
        return flags & (flags[~is_clinical].sum() <= 0.25 * (~is_clinical).sum())

    varies, whole = (some.max() > some.min()).to_numpy(), (some.fillna(0) % 1 == 0).all().to_numpy()
    odd = exceptions(np.array([not SYMBOL_LIKE.fullmatch(name) for name in names]))
    odd |= exceptions((some.abs().max() > LARGEST_LOG_VALUE + 10).to_numpy())
    # Codes among measurements. A gene that is barely expressed is whole too, but is nearly all 0.
    unlike = exceptions(whole & varies & ((some == 0).mean() < 0.9).to_numpy()) & (
        len(values) >= 10
    )
    for at in np.flatnonzero(odd & ~unlike):
        odd[at] = not count_genes([names[at]])
    is_clinical |= odd | unlike
    edged = np.pad(is_clinical, 1, constant_values=True)
    is_clinical |= names.isin(known.ALSO_GENES) & (edged[:-2] | edged[2:])
    return _with_neighbours(is_clinical, names) if beside or is_clinical.any() else is_clinical


def _with_neighbours(is_clinical: np.ndarray, names: pd.Index) -> np.ndarray:
    """Among real symbols, a name that is no gene's belongs to the clinical columns beside it."""
    if count_genes(names) < 3:
        return is_clinical
    with suppress(SourceUnavailable):
        unknown = pd.isna(hgnc_resolver().resolve(names)) & ~names.str.contains(r"[|(]|_at$|^ILMN")
        if unknown[~is_clinical].mean() < 0.2:
            # Each unbroken run of such columns, at an edge of the table or around a clinical one.
            doubtful = pd.Series(is_clinical | unknown)
            anchored = pd.Series(is_clinical | (np.arange(len(names)) == 0))
            return (
                doubtful & (anchored & doubtful).groupby((~doubtful).cumsum()).transform("any")
            ).to_numpy()
    return is_clinical
