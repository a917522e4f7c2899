"""A user's own signatures, from a file."""

import csv
import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from prognosig.errors import InputError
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
        r"(my|hgnc|hugo|entrez|ensembl)?(genes?|symbols?|probes?(et)?)(symbols?|names?|ids?|list)?"
        r"|id|name"
    ),
    "weight": re.compile(r"weights?|coef(ficient)?s?|beta|sign|direction|log2?(fc|foldchange|hr)"),
    "ratio": re.compile(r"hr|or|(hazard|odds)ratios?"),
    "signature": re.compile("signature"),
}
SIGNS = {"up": "1", "down": "-1", "+": "1", "-": "-1"}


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
    file: str | PathLike[str], resolver: GeneResolver
) -> dict[str, tuple[pd.DataFrame, bool]]:
    """By name: its genes under all the identifiers that are known, and whether it has weights."""

    path = Path(file)
    if path.suffix.lower() == ".gmt":
        sets = read_gmt(path).items()
        return {name: (identified(pd.Series(1.0, genes), resolver), False) for name, genes in sets}
    table = _as_table(path)
    if are_ratios := "ratio" in table and "weight" not in table:
        table = table.rename(columns={"ratio": "weight"})
    if not (weighted := "weight" in table):
        table = table.dropna(subset="gene").assign(weight="1")
    signs = table["weight"].str.lower().str.replace("[−–]", "-", regex=True).replace(SIGNS)
    weights = as_numbers(signs, str(path))
    if weights is None or table[["gene", "weight"]].isna().any(axis=None):
        raise InputError(
            f"{path}: every row needs a gene, and a weight that is a number, up or down."
        )
    if are_ratios:
        if (weights <= 0).any():
            raise InputError(f"{path}: a ratio must be above 0. Head logged ones 'weight'.")
        weights = weights.apply(np.log)
    if table.empty:
        raise InputError(f"{path} names no gene. Give one on each line.")
    names = table.assign(signature=table.get("signature", path.stem))["signature"].to_numpy()
    groups = weights.set_axis(repair_dates(table["gene"].to_list())[0]).groupby(names, sort=False)
    return {
        str(name): (identified(own[own.index != ""], resolver), weighted) for name, own in groups
    }


def identified(weights: pd.Series, resolver: GeneResolver) -> pd.DataFrame:
    """A signature's table, which knows each gene by the user's name for it too."""
    return gene_table(weights, resolver).assign(aliases=weights.index.astype(str).to_list())


def _as_table(path: Path) -> pd.DataFrame:
    """With a column `gene`, and perhaps `weight` and `signature`."""
    content = frames.load(path)
    if isinstance(content, frames.Frame):
        content = [
            list(content.table),
            *frames.as_text(content.table).fillna("").to_numpy().tolist(),
        ]
    elif content is None:
        with open_text(path) as stream:
            lines = [line.partition("#")[0] for line in stream.read(MAX_TABLE_BYTES).splitlines()]
        marks = (mark for mark in ("\t", ";", ",") if any(mark in line for line in lines))
        content = list(csv.reader(lines, delimiter=next(marks, "\t"), skipinitialspace=True))
    rows = [[cell.strip() for cell in row] for row in content if any(map(str.strip, row))]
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
        body, header = (
            pd.DataFrame(rows[at + 1 :]).reindex(columns=range(len(roles[at]))),
            roles[at],
        )
        if header.count("weight") > 1:
            raise InputError(f"{path} has several columns that could be the weights. Keep one.")
        table = pd.DataFrame({role: body[header.index(role)] for role in set(header) - {""}})
        unread = body.loc[:, [not role for role in header]].apply(pd.to_numeric, errors="coerce")
        if "weight" not in table and (unread < 0).any(axis=None):
            raise InputError(f"{path} has signed numbers. If they are weights, head them 'weight'.")
        return table.astype(object).replace("", np.nan)
    rows = rows if at is None else rows[at + 1 :]
    rows = [row[0].split() if len(row) == 1 else row for row in rows]
    seconds = {row[1].lower() if len(row) == 2 else "" for row in rows}
    are_weights = all(NUMBER.fullmatch(cell) or cell in SIGNS for cell in seconds)
    if are_weights and (seconds == {"1"} or not all(map(str.isdecimal, seconds))):  # no Entrez IDs
        return pd.DataFrame(rows, columns=["gene", "weight"])
    if any(
        re.fullmatch(r"[-+]?\d*[.,]\d+|-\d+", cell) or cell.lower() in SIGNS
        for row in rows
        for cell in row
    ):
        raise InputError(f"{path} seems to hold weights. Head its columns 'gene' and 'weight'.")
    return pd.DataFrame({"gene": [cell for row in rows for cell in row if cell]}, dtype=object)
