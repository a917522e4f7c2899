"""Tables that are not text: workbooks, Parquet, R's data files, AnnData and data frames."""

import io
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from prognosig.errors import InputError, examples, option
from prognosig.io.matrix_text import MISSING, require_within_limit
from prognosig.io.streams import open_bytes

MAX_UNPACKED_BYTES = 2**30
# In a clinical table "None" can be a treatment, and "-" a receptor's status.
BLANK = [cell for cell in MISSING if cell not in ("None", "-")]


@dataclass(frozen=True)
class Frame:
    table: pd.DataFrame  # any row names are its first column
    samples: pd.DataFrame | None = None  # the sample table that came with it; genes are then rows


def name_of(source: Any) -> Path:
    """A file's path, or for an object in memory its kind."""
    if isinstance(source, str | PathLike):
        return Path(source)
    if not isinstance(source, pd.DataFrame) and not hasattr(source, "obs_names"):
        raise InputError(
            f"A {type(source).__name__} has no names for its samples and genes. Give a file, a "
            "data frame or an AnnData."
        )
    return Path(type(source).__name__)


def load(source: Any, sheet: str = "") -> Frame | list[list[str]] | None:
    """A typed table, a sheet's cells, or None for text. Formats are known by their content."""
    path, head = name_of(source), b""
    if isinstance(source, str | PathLike):
        with open_bytes(path) as stream:
            head = stream.read(8)
    is_workbook = head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    is_r = head.startswith((b"RDX2\n", b"RDX3\n", b"X\n\0", b"\xfd7zXZ", b"BZh"))
    if sheet and not is_workbook and not is_r:
        raise InputError(f"{path} has no sheets. Leave out the sheet's name.")
    if not isinstance(source, str | PathLike):
        return (
            Frame(_with_names(source)) if isinstance(source, pd.DataFrame) else _annotated(source)
        )
    try:
        if is_workbook or is_r:
            return _sheet(path, sheet) if is_workbook else _r_table(path, sheet)
        if head.startswith(b"PAR1"):
            return _parquet(path)
        return _h5ad(path) if head.startswith(b"\x89HDF") else None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own errors
        raise InputError(f"{path} cannot be read ({error}). Write it again, or as CSV.") from error


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """As if it had been saved as CSV and read back, by line number."""
    text = table.convert_dtypes().astype(object).map(_cell_text).set_axis(range(2, len(table) + 2))
    return text.mask(text.isin(BLANK))


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return cell.strftime("%Y-%m-%d") if isinstance(cell, date) else str(cell).strip()


def _with_names(table: pd.DataFrame) -> pd.DataFrame:
    require_within_limit(Path("The table"), table.size)
    if not isinstance(table.index, pd.RangeIndex) or any(table.index.names):
        names = [name or "" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    return table.rename(columns=str, copy=False)


def _content(path: Path) -> io.BytesIO:
    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read(MAX_UNPACKED_BYTES + 1))
    size = content.getbuffer().nbytes
    if zipfile.is_zipfile(content):
        size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 2**30} GB, the limit for such a file"
        raise InputError(f"{path} unpacks to over {limit}. Save it as CSV or Parquet.")
    content.seek(0)
    return content


def _chosen(tables: Mapping[str, Any], name: str, path: Path, kind: str) -> Any:
    fitting = [key for key in tables if not name or key.strip().casefold() == name.casefold()]
    if len(fitting) != 1:
        raise InputError(
            f"{path} has {len(tables)} {kind} with a table ({examples(tables, 12)}). Name the one "
            f"that you mean with {option('sheet')}, or for a clinical table "
            f"{option('clinical_sheet')}."
        )
    return tables[fitting[0]]


def _sheet(path: Path, name: str) -> list[list[str]]:
    sheets = pd.read_excel(_content(path), None, header=None, dtype=object, keep_default_na=False)
    tables = {key: sheet for key, sheet in sheets.items() if min(sheet.shape) > 1}
    return _chosen(tables, name, path, "sheets").map(_cell_text).to_numpy().tolist()


def _parquet(path: Path) -> Frame:
    from pyarrow import parquet

    with open_bytes(path) as stream:
        shape = parquet.read_metadata(stream)
        require_within_limit(path, shape.num_rows * shape.num_columns)
        return Frame(_with_names(pd.read_parquet(stream)))


def _h5ad(path: Path) -> Frame:
    try:
        import anndata
    except ImportError as error:
        raise InputError(
            f'{path} needs AnnData. In the project\'s folder, run: pip install ".[anndata]"'
        ) from error
    stored = anndata.read_h5ad(path, backed="r")
    try:
        require_within_limit(path, stored.n_obs * stored.n_vars)
        return _annotated(stored.to_memory())
    finally:
        stored.file.close()


def _annotated(data: Any) -> Frame:
    require_within_limit(name_of(data), data.n_obs * data.n_vars)
    return _described(data.to_df().T, data.var, data.obs)


def _described(values: pd.DataFrame, genes: Any, samples: Any) -> Frame:
    """Genes x samples, with whatever tables of either came with them."""
    table = _with_names(values.rename_axis(index=None, columns=None))
    if isinstance(genes, pd.DataFrame) and len(genes) == len(table):
        notes = genes.astype("string").reset_index(drop=True)
        table = pd.concat([table.iloc[:, :1], notes, table.iloc[:, 1:]], axis=1)
    samples = samples if isinstance(samples, pd.DataFrame) else pd.DataFrame(index=values.columns)
    return Frame(table, _with_names(samples.set_axis(values.columns).rename_axis("")))


def _r_table(path: Path, name: str) -> Frame:
    import rdata

    with warnings.catch_warnings():
        # It warns of every Bioconductor class and unmarked ASCII string; we read the plain slots.
        warnings.simplefilter("ignore", UserWarning)
        parsed = rdata.parser.parse_data(_content(path).getvalue(), extension=path.suffix.lower())
        dates: Any = {"Date": lambda days, _: pd.to_datetime(np.ma.filled(days, np.nan), unit="D")}
        content = rdata.conversion.convert(parsed, {**rdata.conversion.DEFAULT_CLASS_MAP, **dates})
    tables = _r_tables(content)
    if not tables:
        raise InputError(
            f"{path} holds no data frame, named matrix, ExpressionSet or DGEList. In R, save the "
            "matrix itself, as with saveRDS(assay(x), file)."
        )
    return _chosen(tables, name, path, "objects")


def _r_tables(one: Any, name: str = "") -> dict[str, Frame]:
    """Every table in a file's objects and their lists, as R would name it."""
    if (table := _from_r(one)) is not None:
        return {name: table}
    parts = one.items() if isinstance(one, dict) else ()
    found = (_r_tables(part, f"{name}${key}".lstrip("$")) for key, part in parts)
    return {key: table for tables in found for key, table in tables.items()}


def _from_r(one: Any) -> Frame | None:
    if hasattr(one, "assayData"):  # an ExpressionSet
        return _described(
            _r_frame(one.assayData["exprs"]), one.featureData.data, one.phenoData.data
        )
    if isinstance(one, dict) and {"counts", "samples"} <= one.keys():  # edgeR's DGEList
        return _described(_r_frame(one["counts"]), one.get("genes"), one["samples"])
    is_table = isinstance(one, pd.DataFrame) or len(getattr(one, "coords", ())) == 2
    return Frame(_with_names(_r_frame(one))) if is_table else None


def _r_frame(one: Any) -> pd.DataFrame:
    table = one if isinstance(one, pd.DataFrame) else one.to_pandas()
    return table.rename_axis(index=None, columns=None)
