"""Which part of a user's table is samples, which is genes, and which is neither."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from prognosig.cohorts import column_names as known
from prognosig.cohorts.sample_columns import check_samples, sample_columns
from prognosig.cohorts.samples import own_ids
from prognosig.errors import InputError, NoExpression, SourceUnavailable, examples, option
from prognosig.expression.annotation import hgnc_genes
from prognosig.expression.checks import LARGEST_LOG_VALUE
from prognosig.expression.identifiers import (
    are_entrez,
    count_genes,
    split_identifiers,
)
from prognosig.io.columns import spelling
from prognosig.io.frames import BLANK, as_text
from prognosig.io.matrices import Matrix
from prognosig.io.registry import sources
from prognosig.io.tables import ID_COLUMNS

GENE_WORDS = re.compile("gene|symbol|probe|entrez|idref|ensembl|target|transcript|feature")
SAMPLE_ID = re.compile(r"GSM\d+|TCGA[-._].*|[SED]RR\d+|(sample|patient)[ ._-]?\d+", re.IGNORECASE)
SYMBOL_LIKE = re.compile(r"([A-Z0-9_.@|-]|orf)+|(hsa|mir|miR|let|sno)\S+|\S*(RNA|_SRP)\S*")
MOST_BLOCKS = 2  # of clinical columns, among the genes
MOST_CLINICAL = 40  # columns that are named like genes, but are not


@dataclass(frozen=True)
class Told:
    """What the user has said about the columns, by their exact names or however spelled."""

    samples: Collection[str] = ()
    keep: Collection[str] = ()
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
    kept: dict[str, pd.Series] = field(default_factory=dict)  # from that table, for a saved model
    notes: tuple[str, ...] = ()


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
        if spelling(name) in stated
        or (rule(name) and name not in told.samples and spelling(name) not in ("gc", "reference"))
    }


def gene_side(matrix: Matrix, told: Told) -> str:
    """From the surest evidence to the weakest; with none, we ask."""
    if told.genes != "auto":
        return told.genes
    rows, columns = matrix.labels.to_numpy().ravel().tolist(), matrix.header
    corner = spelling(matrix.first)

    by_column = [cells for _, cells in split_identifiers(matrix.labels)]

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
        lambda: (False, sum(map(known.is_clinical, columns)) > len(columns) / 2),
        # Which numbers they are is asked next.
        lambda: [sum(x.lstrip("X").isdecimal() for x in one) > 999 for one in (rows, columns)],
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
    samples, hint = sample_columns(header, values, told.samples, file_name, aside)

    is_summary = labels.iloc[:, :3].map(known.SUMMARY_ROW.fullmatch).notna().any(axis=1).to_numpy()
    for _, code in labels.filter(regex=r"(?i)^(code.?class|class.?name)$").items():  # NanoString's
        is_summary = is_summary | np.isin(code.str.title(), ["Positive", "Negative"])
        hint = "counts"
    for _, control in labels.filter(regex=r"(?i)^controltype$").items():  # Agilent's
        is_summary = is_summary | (control != "0").to_numpy()
    names = max((column for _, column in labels.items()), key=lambda one: count_genes(one[:2000]))
    stated = names.map(spelling).isin(list(map(spelling, told.not_genes)))
    worded = names.map(lambda name: len(name) < 30 and known.is_clinical(name))
    is_clinical = (stated | (worded & (worded.sum() <= 30))).to_numpy() & ~is_summary
    aside["summaries and controls"], aside["clinical"] = (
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
    if again := check_samples(table, told.samples):
        aside["other measures of the same samples"] += again
        table, clinical = table.drop(again), clinical.drop(again)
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
    is_star = first == "N_unmapped" and len(header) == 3 and len(set(header)) == 1
    if len(header) > 1 and not is_star:
        raise InputError(
            f"the header holds values ({examples([first, *header], 4)}). Add a row that names the "
            "columns."
        )
    cells = pd.DataFrame(np.vstack([labels.columns, labels])).rename(columns=lambda _: "")
    names = ["unstranded", "stranded_first", "stranded_second"] if is_star else [file_name]
    return cells, names, np.vstack([list(map(float, header)), matrix.values])


def _require_no_lost_sample(labels: pd.DataFrame, told: Told) -> None:
    for name in labels.columns[labels.columns.isin(list(told.samples))].drop("", errors="ignore"):
        if not count_genes(labels[name]) and not GENE_WORDS.search(spelling(name)):
            raise InputError(
                f"sample {name} holds text ({examples(labels[name], 2)}), not numbers. Correct it, "
                f"or set it aside with {option('ignore', name)}."
            )


def genes_in_columns(matrix: Matrix, told: Told) -> Parts:
    values = pd.DataFrame(matrix.values, columns=matrix.header, copy=False)
    controls = [name for name in values if known.SUMMARY_ROW.fullmatch(name)]
    beside = matrix.beside_text[~values.columns.isin(controls)]
    values = values.drop(columns=controls) if controls else values
    is_clinical = _clinical_columns(values, told, beside)
    rest = values.columns[~is_clinical]
    few = len(rest) < is_clinical.sum() + matrix.labels.shape[1] - 1 and not count_genes(rest)
    if rest.empty or (few and told.genes == "auto"):
        raise NoExpression(
            f"its columns ({examples(matrix.header, 4)}) look clinical. Give the expression file"
            + f", or if {examples(rest, 3)} are genes, pass {option('genes', 'columns')}"
            * bool(len(rest))
            + "."
        )
    labels = matrix.labels.mask(matrix.labels.isin(BLANK)).set_axis(range(2, len(values) + 2))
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
    aside = {
        "clinical": list(table),
        "at your request": ignored,
        "summaries and controls": controls,
    }
    table = table.set_axis(samples)
    if (is_summary := table.index.map(known.SUMMARY_ROW.fullmatch).notna()).any():
        aside["summaries and controls"] += list(table.index[is_summary])
        values, table = values[~is_summary], table[~is_summary]
    notes = _unchecked(values.columns) if table.shape[1] else ()
    return Parts(values, values.columns.to_frame(name=""), table, aside, notes=notes)


def _unchecked(genes: pd.Index) -> tuple[str, ...]:
    """Without HGNC's table, a clinical column of an unusual name can pass for a gene."""
    if sources()["hgnc"].local():
        return ()
    ends = dict.fromkeys([*genes[:4], *genes[-4:]] if len(genes) > 100 else genes)
    unknown = [name for name in ends if not count_genes([name])]
    note = (
        f"HGNC's table is not here, so {examples(unknown, 12)} were taken for genes unchecked; "
        f"name any that are clinical with {option('not_genes')}"
    )
    return (note,) * bool(unknown)


def _clinical_columns(values: pd.DataFrame, told: Told, beside: np.ndarray) -> np.ndarray:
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
    has_clinical = beside.any() or is_clinical.any()
    for at in np.flatnonzero(odd & ~unlike):
        is_stain = spelling(names[at]) in known.STAINS and not has_clinical
        odd[at] = not is_stain and not count_genes([names[at]])
    is_clinical |= odd | unlike
    if beside.any() or is_clinical.any():
        is_clinical = _with_neighbours(is_clinical, beside, names)
    return is_clinical & ~names.isin(list(told.keep))


def _with_neighbours(is_clinical: np.ndarray, flanks: np.ndarray, names: pd.Index) -> np.ndarray:
    """Genes stand together. What is not surely one goes with the clinical columns beside it."""
    beside = flanks.any(axis=1)
    doubtful, edged = names.isin(known.ALSO_GENES), np.pad(is_clinical, 1)
    is_clinical = is_clinical | (doubtful & (beside | edged[:-2] | edged[2:]))
    if count_genes(names) >= 3:
        with suppress(SourceUnavailable):
            # Former symbols and synonyms, such as CEA and PSA, are as often clinical measures.
            unknown = ~names.str.upper().isin(hgnc_genes()["symbol"].str.upper())
            unknown[unknown] = [not count_genes([name]) for name in names[unknown]]
            doubtful |= unknown & ~names.str.contains(r"[|(]|\.\d+$|^(?:LOC|LINC)\d")
    runs = pd.Series(is_clinical | doubtful)
    starts = ~runs & (flanks[:, 1] | np.pad(is_clinical, 1)[2:])
    if starts.sum() > MOST_BLOCKS:  # as in a table sorted by name, where place says nothing
        return is_clinical | (doubtful & (doubtful.sum() <= MOST_CLINICAL))
    # So does a lone symbol among them, such as OSM, unless a signature has it.
    edged = np.pad(runs.to_numpy(), 1)
    lone = ~runs & (flanks[:, 0] | edged[:-2]) & (flanks[:, 1] | edged[2:])
    runs[[at for at in lone.index[lone] if not count_genes([names[at]])]] = True
    parts = pd.DataFrame({"anchors": runs & (is_clinical | beside), "doubts": runs & ~is_clinical})
    totals = parts.groupby((~runs).cumsum()).transform("sum")
    return (
        is_clinical
        | (runs & (totals["anchors"] > 0) & (totals["doubts"] <= MOST_CLINICAL)).to_numpy()
    )
