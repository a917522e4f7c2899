"""A user's own signatures, for the comparison panel."""

from pathlib import Path

import pandas as pd

from prognosig.cohorts.tables import as_numbers, read_table
from prognosig.errors import InputError
from prognosig.expression.genes import GeneResolver
from prognosig.signatures.panel import Entry, module
from prognosig.sources.formats import read_gmt


def read_signatures(path: Path, resolver: GeneResolver) -> list[Entry]:
    """A GMT file, or a table with the columns `gene` and `weight`, and optionally `signature`.

    A list takes its direction from the training cohort. Weights are used as they are, so a high
    score must mean response.
    """
    if path.suffix.lower() == ".gmt":
        return [
            Entry(name, path.name, module(resolver.symbols(genes)), "user's")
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
    table = table.assign(weight=weights, signature=table.get("signature", path.stem))
    return [
        Entry(
            name,
            path.name,
            module(
                pd.Series(rows["weight"].to_numpy(), resolver.symbols(rows["gene"])), weighted=True
            ),
            "user's",
            directed=True,
        )
        for name, rows in table.groupby("signature", sort=False)
    ]
