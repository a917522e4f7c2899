"""Small example files, saved as a user's would be, for the notebooks to run on as they stand."""

from pathlib import Path

import numpy as np
from lifelines.datasets import load_gbsg2

from prognosig.catalogue import simulated
from prognosig.io.atomic import write_file


def simulated_files(disease: str, folder: Path, name: str) -> tuple[str, str]:
    """An expression and a clinical file of "breast" or "lung" tumours."""
    cohort = getattr(simulated, disease)(f"SIM_{name}", 160)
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
