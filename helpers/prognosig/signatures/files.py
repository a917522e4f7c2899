"""A user's own signatures, for the comparison panel."""

from os import PathLike
from pathlib import Path

from prognosig.errors import InputError
from prognosig.expression.genes import GeneResolver
from prognosig.io.formats import read_gmt
from prognosig.io.tables import as_numbers, read_table
from prognosig.signatures.collections import listed, panel_module
from prognosig.signatures.signature import Signature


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
    path = Path(file)
    if path.suffix.lower() == ".gmt":
        return [
            listed(name, path.name, resolver.symbols(genes), "user's")
            for name, genes in read_gmt(path).items()
        ]
    table = read_table(path).rename(columns=str.lower)
    if not {"gene", "weight"} <= set(table.columns):
        raise InputError(
            f"{path} needs the columns 'gene' and 'weight', but has {', '.join(table.columns)}."
        )
    weights = as_numbers(table["weight"], str(path))
    if weights is None or table[["gene", "weight"]].isna().any(axis=None):
        raise InputError(f"{path}: every row needs a gene, and a weight that is a number.")
    weights = weights.set_axis(resolver.symbols(table["gene"]))
    names = table.assign(signature=table.get("signature", path.stem))["signature"].to_numpy()
    return [
        listed(name, path.name, panel_module(own, weighted=True), "user's", directed=True)
        for name, own in weights.groupby(names, sort=False)
    ]
