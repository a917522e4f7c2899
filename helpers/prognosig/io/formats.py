"""Readers for the formats in which registered files come."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.errors import InputError
from prognosig.io.locations import PACKAGE
from prognosig.io.registry import fetch
from prognosig.io.streams import open_bytes, open_text


def r_objects(source: str) -> dict[str, Any]:
    """The objects in a registered R data file, by name."""
    import rdata

    path = fetch(source)
    with warnings.catch_warnings():
        # It warns of every Bioconductor class and unmarked ASCII string; we read the plain slots.
        warnings.simplefilter("ignore", UserWarning)
        return {source: rdata.read_rds(path)} if path.suffix == ".rds" else rdata.read_rda(path)


def r_matrix(matrix: Any) -> pd.DataFrame:
    frame = matrix if isinstance(matrix, pd.DataFrame) else matrix.to_pandas()
    rows, columns = ([str(label) for label in axis] for axis in frame.axes)
    return pd.DataFrame(frame.to_numpy(float), rows, columns)


def text_table(source: str, **options: Any) -> pd.DataFrame:
    """A registered CSV, TSV or Excel table, with every cell as text."""
    path = fetch(source)
    if path.suffix in (".xls", ".xlsx"):
        return pd.read_excel(path, dtype=str, **options)
    return pd.read_csv(path, sep="," if ".csv" in path.suffixes else "\t", dtype=str, **options)


def read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    try:
        with open_bytes(path) as stream:
            content = yaml.safe_load(stream)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `name: value` lines.")
    return content


def read_gmt(path: Path) -> dict[str, list[str]]:
    """Gene sets by name. A GMT line is a name, a description and genes, separated by tabs."""
    gene_sets: dict[str, list[str]] = {}
    with open_text(path) as stream:
        lines = stream.read(2**28).splitlines()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        name, *cells = (cell.strip() for cell in line.split("\t"))
        genes = list(dict.fromkeys(filter(None, cells[1:])))
        if not cells:
            raise InputError(
                f"{path}, line {number}: no tabs. "
                "Give a name, a description and the genes, separated by tabs."
            )
        if name in gene_sets:
            raise InputError(f"{path}, line {number}: {name!r} is used twice. Rename one set.")
        gene_sets[name] = genes
    return gene_sets


@cache
def packaged_table(name: str) -> pd.DataFrame:
    """A published signature's genes and constants, a row per probe or gene. Do not change it."""
    text = dict.fromkeys(("entrez", "aliases", "probe"), str)
    path = PACKAGE / "tables" / f"{name}.csv"
    return pd.read_csv(path, comment="#", dtype=text, keep_default_na=False)
