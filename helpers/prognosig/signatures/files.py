"""A user's own signatures, from a file."""

from os import PathLike
from pathlib import Path

import pandas as pd

from prognosig.errors import InputError
from prognosig.expression.genes import GeneResolver
from prognosig.io.formats import read_gmt
from prognosig.io.tables import as_numbers, read_table
from prognosig.signatures.collections import listed, panel_module
from prognosig.signatures.matching import gene_table
from prognosig.signatures.signature import Signature

SYNONYMS = {"symbol": "gene", "coefficient": "weight", "coef": "weight"}


def read_signatures(file: str | PathLike[str], resolver: GeneResolver) -> list[Signature]:
    r"""A GMT file, or a table with the columns `gene` and `weight`, and optionally `signature`.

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

    def identified(weights: pd.Series) -> pd.DataFrame:
        return gene_table(weights, resolver).assign(aliases=weights.index.to_list())

    path = Path(file)
    if path.suffix.lower() == ".gmt":
        sets = read_gmt(path).items()
        return {name: (identified(pd.Series(1.0, genes)), False) for name, genes in sets}
    table = read_table(path).rename(columns=str.lower).rename(columns=SYNONYMS)
    if not {"gene", "weight"} <= set(table.columns) or not table.columns.is_unique:
        raise InputError(
            f"{path} needs the columns 'gene' and 'weight', but has {', '.join(table.columns)}."
        )
    weights = as_numbers(table["weight"], str(path))
    if weights is None or table[["gene", "weight"]].isna().any(axis=None):
        raise InputError(f"{path}: every row needs a gene, and a weight that is a number.")
    names = table.assign(signature=table.get("signature", path.stem))["signature"].to_numpy()
    groups = weights.set_axis(table["gene"]).groupby(names, sort=False)
    return {str(name): (identified(own), True) for name, own in groups}
