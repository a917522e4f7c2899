"""cBioPortal's study archives. Members are read in place, and never written to disk."""

import io
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

import pandas as pd

from prognosig.errors import InputError
from prognosig.io.matrix_text import Layout, read_body
from prognosig.io.registry import Source
from prognosig.io.streams import MAX_BYTES, chunks, read_line

METABRIC = Source(
    "cbioportal/brca_metabric.tar.gz",
    "https://datahub.assets.cbioportal.org/brca_metabric.tar.gz",
    "6d4683477d6b37a2d7edbedc0df610f67bc456f99e5e1bef6219f37b633a55f7",
    "ODbL",
    "Curtis et al. 2012; Pereira et al. 2016 (PMID 27161491); Rueda et al. 2019 (PMID 30867590)",
    pinned=False,
    ends=bytes(1024),  # as every tar archive does
)
EXPRESSION, PATIENTS = "data_mrna_illumina_microarray.txt", "data_clinical_patient.txt"
OLDER_EXPRESSION = "data_mrna_agilent_microarray.txt"  # the same arrays, until March 2023
GENE_COLUMNS = ("Hugo_Symbol", "Entrez_Gene_Id")


def read_study(path: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Samples x rows of expression, each row's gene identifiers, and the patients' table."""
    matrix = patients = None
    try:
        with tarfile.open(path, "r:*") as archive:
            for member in archive:
                name = PurePosixPath(member.name).name
                # Links are never followed.
                plain = member.isfile() and member.size <= MAX_BYTES
                stream = archive.extractfile(member) if plain else None
                if stream and name in (EXPRESSION, OLDER_EXPRESSION):
                    matrix = _read_matrix(stream, path / name)
                elif stream and name == PATIENTS:
                    text = io.BytesIO(b"".join(line for line in stream if line[:1] != b"#"))
                    patients = pd.read_csv(text, sep="\t", dtype=str, index_col=0)
                if matrix is not None and patients is not None:
                    return (*matrix, patients)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole tar archive ({error}). Get it again.") from error
    raise InputError(
        f"{path} has no {PATIENTS if matrix else EXPRESSION}. Is it cBioPortal's METABRIC archive?"
    )


def _read_matrix(stream: IO[bytes], path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    header = read_line(stream, path).decode().rstrip("\r\n").split("\t")
    layout = Layout(
        path, header, [index for index, name in enumerate(header) if name in GENE_COLUMNS]
    )
    if not layout.labels:
        raise InputError(f"{path} has neither of the columns {' and '.join(GENE_COLUMNS)}.")
    genes, values = read_body(chunks(stream, path), layout, 2)
    return pd.DataFrame(values.T, [header[index] for index in layout.numeric], copy=False), genes
