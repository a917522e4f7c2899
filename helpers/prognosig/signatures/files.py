"""A user's own signatures, from a file."""

import csv
import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples
from prognosig.expression.genes import GeneResolver
from prognosig.expression.identifiers import repair_dates
from prognosig.io import frames
from prognosig.io.columns import spelling
from prognosig.io.formats import read_gmt
from prognosig.io.streams import open_text
from prognosig.io.tables import MAX_TABLE_BYTES, NUMBER, as_numbers
from prognosig.signatures.collections import listed, panel_module
from prognosig.signatures.matching import gene_table
from prognosig.signatures.signature import Signature

HEADINGS = {
    "gene": re.compile(
        r"(my|hgnc|hugo|mgi|entrez|ensembl)?(genes?|symbols?|probes?(et)?)(symbols?|names?|ids?|list)?"
        r"|id|name"
    ),
    "weight": re.compile(r"weights?|coef(ficient)?s?|beta|sign|direction|log2?(fc|foldchange|hr)"),
    "ratio": re.compile(r"(adj(usted)?)?(hr|or|(hazard|odds)ratios?|expcoef)(95ci)?"),
    "evidence": re.compile(r"(adj(usted)?)?([pq](val(ue)?)?|fdr|frequency)(adj(usted)?)?"),
    "signature": re.compile("signature"),
}
SIGNS = {"up": "1", "down": "-1", "+": "1", "-": "-1"}
JOINING = ("", "and", "&", "///")  # in a list that was pasted from a sentence
SIGNED_OR_FRACTION = r"[-+−]?\d*[.,]\d+|[-−]\d+"
TITLE = re.compile(r"(?=.*\S \S).*\b(genes?|signature|list|table)\b", re.IGNORECASE)


def read_signatures(file: str | PathLike[str], resolver: GeneResolver) -> list[Signature]:
    r"""A list of genes, a GMT file, or a table of `gene`, `weight` and perhaps `signature`.

    A list takes its direction from the training cohort. Weights are used as they are, so a high
    score must mean response.

    Parameters
    ----------
    file : path
        GMT, or a table.
    resolver : GeneResolver
        Gives the genes the cohorts' own symbols. A data set has one.

    Returns
    -------
    list of Signature
        One for each set, or each value of `signature`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from prognosig.catalogue import data_set
    >>> from prognosig.signatures import read_signatures
    >>> _ = Path("mine.csv").write_text("gene,weight\nmki67,2\nESR1,-1\n")
    >>> read_signatures("mine.csv", data_set("simulated").gene_sets.resolver())
    [<Signature mine>]
    """
    return [
        listed(name, Path(file).name, panel_module(genes, weighted), "user's", directed=weighted)
        for name, (genes, weighted) in signature_tables(file, resolver).items()
    ]


def signature_tables(
    source: str | PathLike[str] | pd.DataFrame, resolver: GeneResolver
) -> dict[str, tuple[pd.DataFrame, bool]]:
    """By name: its genes under all the identifiers that are known, and whether it has weights."""
    path = Path("The gene list" if isinstance(source, pd.DataFrame) else source)
    if path.suffix.lower() == ".gmt":
        sets = read_gmt(path).items()
        return {name: (identified(pd.Series(1.0, genes), resolver), False) for name, genes in sets}
    table = _as_table(_cells(source), path)
    table = table[~table["gene"].map(spelling, na_action="ignore").eq("intercept")]
    if not (weighted := "weight" in table or "ratio" in table):
        table = table.dropna(subset="gene").assign(weight="1")
    if table.empty:
        raise InputError(f"{path} names no gene. Give one on each line.")
    names = table.assign(signature=table.get("signature", path.stem))["signature"].to_numpy()
    weights = _weights(table, path).set_axis(repair_dates(table["gene"].to_list())[0])
    return {
        str(name): (identified(own[own.index != ""], resolver), weighted)
        for name, own in weights.groupby(names, sort=False)
    }


def _weights(table: pd.DataFrame, path: Path) -> pd.Series:
    given = table["weight" if "weight" in table else "ratio"]
    signs = given.str.lower().str.replace("[−–]", "-", regex=True).replace(SIGNS)
    signs = signs.str.replace(r"\s*[(\[].*", "", regex=True)  # an interval after the value
    unread = ~signs.fillna("").map(NUMBER.fullmatch).astype(bool) | table["gene"].isna()
    weights = None if unread.any() else as_numbers(signs, str(path))
    if weights is None:
        rows = (
            f"{gene}: {x!r}"
            for gene, x in zip(
                table["gene"][unread].fillna("no gene"), given[unread].fillna(""), strict=True
            )
        )
        raise InputError(
            f"{path}: every row needs a gene, and a weight that is a number, up or down. "
            f"Correct {examples(rows) or 'the weights'}."
        )
    if "weight" in table:
        return weights
    if (weights <= 0).any():
        raise InputError(f"{path}: a ratio must be above 0. Head logged ones 'weight'.")
    return weights.apply(np.log)


def identified(weights: pd.Series, resolver: GeneResolver) -> pd.DataFrame:
    """A signature's table, which knows each gene by the user's name for it too."""
    for name in map(str, weights.index):
        # "///" joins the names of one probe's target.
        if (
            " " in name
            and "///" not in name
            and len({*resolver.resolve(name.split())} - {None}) > 1
        ):
            raise InputError(f"{name!r} names several genes. Give each its own row or item.")
    table = gene_table(weights, resolver).assign(aliases=weights.index.astype(str).to_list())
    up, down = (set(table["symbol"][side * table["weight"] > 0]) for side in (1, -1))
    if up & down:
        torn = table[table["symbol"].isin(up & down)]
        rows = (f"{row.aliases} {row.weight:+g}" for row in torn.itertuples())
        raise InputError(
            f"{examples(torn['symbol'].unique())}: one gene has weights of both signs "
            f"({examples(rows, 6)}). Keep one row for it."
        )
    return table


def _cells(source: str | PathLike[str] | pd.DataFrame) -> list[list[str]]:
    content = source if isinstance(source, pd.DataFrame) else frames.load(Path(source))
    if isinstance(content, frames.Frame | pd.DataFrame):
        table = content.table if isinstance(content, frames.Frame) else content
        return [list(map(str, table)), *frames.as_text(table).fillna("").to_numpy().tolist()]
    if content is not None:
        return content
    with open_text(Path(str(source))) as stream:
        lines = [line.partition("#")[0] for line in stream.read(MAX_TABLE_BYTES).splitlines()]
    marks = (mark for mark in ("\t", ";", ",") if any(mark in line for line in lines))
    return list(csv.reader(lines, delimiter=next(marks, "\t"), skipinitialspace=True))


def _as_table(cells: list[list[str]], path: Path) -> pd.DataFrame:
    """With a column `gene`, and perhaps `weight`, `ratio` and `signature`."""
    rows = [[cell.strip() for cell in row] for row in cells if any(map(str.strip, row))]
    roles = [
        [
            next((role for role, names in HEADINGS.items() if names.fullmatch(spelling(cell))), "")
            for cell in row
        ]
        for row in rows[:10]
    ]
    at = next(
        (at for at, row in enumerate(roles) if "gene" in row and len(row) >= len(rows[-1])), None
    )
    if at is not None and len(roles[at]) > 1:
        return _headed(rows[at], roles[at], rows[at + 1 :], path)
    has_title = len(rows) > 1 and len(rows[0]) == 1 and TITLE.match(rows[0][0])
    rows = rows[at + 1 :] if at is not None else rows[bool(has_title) :]
    rows = [row[0].split() if len(row) == 1 else row for row in rows]
    if len(rows) > 1 and all(
        len(row) > 1 and row[0].rstrip(".):") == str(number) for number, row in enumerate(rows, 1)
    ):
        rows = [row[1:] for row in rows]  # numbering, which would pass for Entrez IDs
    seconds = {row[1].lower() if len(row) == 2 else "" for row in rows}
    are_weights = all(NUMBER.fullmatch(cell) or cell in SIGNS for cell in seconds)
    if are_weights and (seconds == {"1"} or not all(map(str.isdecimal, seconds))):  # no Entrez IDs
        return pd.DataFrame(rows, columns=["gene", "weight"])
    if any(
        re.fullmatch(SIGNED_OR_FRACTION, cell) or cell.lower() in SIGNS
        for row in rows
        for cell in row
    ):
        raise InputError(f"{path} seems to hold weights. Head its columns 'gene' and 'weight'.")
    if len(rows) > 1 and sum(any(" " in cell for cell in row) for row in rows) > len(rows) / 2:
        raise InputError(  # a word of a description could be some gene's symbol
            f"{path} seems to hold descriptions too. Add a first line that heads the genes 'gene' "
            "and the others 'description', or remove them."
        )
    words = (word.strip(".()•*") for row in rows for cell in row for word in cell.split())
    return pd.DataFrame({"gene": [word for word in words if word not in JOINING]}, dtype=object)


def _headed(
    headings: list[str], roles: list[str], rows: list[list[str]], path: Path
) -> pd.DataFrame:
    """No column that could hold the signs is passed over, since the verdict turns on them."""
    body = (
        pd.DataFrame(rows, dtype=object).reindex(columns=range(len(roles))).fillna("").astype(str)
    )
    if not {"weight", "ratio"} & set(roles):
        for place in (place for place, role in enumerate(roles) if not role):
            if body[place].str.lower().isin(SIGNS).mean() > 0.5:
                roles[place] = "weight"
    for role in ("weight", "ratio"):
        if roles.count(role) > 1 and (role == "weight" or "weight" not in roles):
            raise InputError(f"{path} has several columns that could be the weights. Keep one.")
    if not {"weight", "ratio"} & set(roles):
        for place in (place for place, role in enumerate(roles) if not role):
            if body[place].str.match(rf"({SIGNED_OR_FRACTION})|(?i:up|down)[- ]?reg").any():
                raise InputError(
                    f"{path}: column {headings[place]!r} seems to hold weights. Head it 'weight', "
                    "'direction' (up, down) or 'HR'; or remove it, for a list with no signs."
                )
    table = pd.DataFrame({role: body[roles.index(role)] for role in set(roles) - {""}})
    return table.where(table != "")
