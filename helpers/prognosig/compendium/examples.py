"""Small example files, saved as a user's would be, for the notebooks to run on as they stand."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from lifelines.datasets import load_gbsg2

from prognosig.catalogue import simulated
from prognosig.catalogue.datasets import COLLECTIONS, load_cohort
from prognosig.errors import SourceUnavailable
from prognosig.io.atomic import write_file
from prognosig.io.formats import packaged_table
from prognosig.signatures.collections import packaged_panel
from prognosig.signatures.signature import Signature


def simulated_files(disease: str, folder: Path, name: str) -> tuple[str, str]:
    """An expression and a clinical file of "breast" or "lung" tumours."""
    cohort = getattr(simulated, disease)(f"SIM_{name}", 300)
    known = cohort.clinical
    if disease == "breast":
        clinical = known[["age", "er", "t_stage", "grade"]]
        clinical = clinical.assign(response=np.where(known["response"], "pCR", "RD"))
    else:
        clinical = known[["age", "sex", "stage"]].assign(
            recurred=np.where(known["relapse"], "yes", "no"), years=known["time"].round(3)
        )
    paths = folder / f"{cohort.name}.csv", folder / f"{cohort.name}.clinical.csv"
    write_file(paths[0], cohort.expression.T.round(4).to_csv(index_label="gene"))
    write_file(paths[1], clinical.to_csv(index_label="sample"))
    return str(paths[0]), str(paths[1])


def gbsg2_example(folder: Path) -> str:
    """686 patients of the German Breast Cancer Study Group (Schumacher 1994, JCO 12:2086).

    Parameters
    ----------
    folder : Path
        Where to write the table, which comes with lifelines.

    Returns
    -------
    str
        The CSV file's path.

    Examples
    --------
    >>> from pathlib import Path
    >>> from prognosig.cohorts import read_clinical
    >>> from prognosig.compendium import gbsg2_example
    >>> len(read_clinical(gbsg2_example(Path("examples"))))
    686
    """
    path = folder / "GBSG2.csv"
    write_file(path, load_gbsg2().to_csv(index=False))
    return str(path)


@dataclass(frozen=True)
class AuditExample:
    genes: list[str]
    cohorts: Any = "breast-survival"
    covariates: tuple[str, ...] = ()
    rivals: list[Signature] | None = None


def example_audit(nb: Any, needs_cohorts: bool = True) -> AuditExample:
    """Oncotype DX's genes, and real cohorts to audit them on; or failing those, simulated ones.

    Parameters
    ----------
    nb : Notebook
        It is marked as simulated, if need be.
    needs_cohorts : bool, default True
        False if the user has named their own.

    Returns
    -------
    AuditExample
        With `genes`, `cohorts`, `covariates` and `rivals`, for `audit`.

    Examples
    --------
    >>> from prognosig import Notebook
    >>> from prognosig.compendium import example_audit
    >>> len(example_audit(Notebook("90_mine", {"seed": 0, "output": "run"}), False).genes)
    16
    """
    genes = packaged_table("oncotype_dx")["symbol"].drop_duplicates().to_list()
    try:
        for name in COLLECTIONS["breast-survival"] * needs_cohorts:
            load_cohort(name)
    except SourceUnavailable:
        nb.simulated, roles = True, ("ur_rehman", "scanb", "bild")
        cohorts = [load_cohort(role, "simulated").with_outcome("event", "time") for role in roles]
        return AuditExample(genes, cohorts, ("age", "er", "grade"), packaged_panel())
    return AuditExample(genes)
