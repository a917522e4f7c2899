"""Small example files, saved as a user's would be, for the notebooks to run on as they stand."""

from pathlib import Path

import numpy as np
import pandas as pd
from lifelines.datasets import load_gbsg2

from prognosig.cohorts import simulated
from prognosig.cohorts.cohort import Cohort
from prognosig.sources.atomic import write_file


def _write(folder: Path, cohort: Cohort, clinical: pd.DataFrame) -> tuple[str, str]:
    paths = folder / f"{cohort.name}.csv", folder / f"{cohort.name}.clinical.csv"
    write_file(paths[0], cohort.expression.T.round(4).to_csv(index_label="gene"))
    write_file(paths[1], clinical.to_csv(index_label="sample"))
    return str(paths[0]), str(paths[1])


def breast_example(folder: Path, name: str) -> tuple[str, str]:
    """Simulated expression and clinical files."""
    cohort = simulated.breast(f"SIM_{name}", 160)
    clinical = cohort.clinical[["age", "er", "t_stage", "grade"]]
    return _write(
        folder, cohort, clinical.assign(response=np.where(cohort.clinical["response"], "pCR", "RD"))
    )


def lung_example(folder: Path, name: str) -> tuple[str, str]:
    """Simulated expression and clinical files."""
    cohort = simulated.lung(f"SIM_{name}", 160)
    known = cohort.clinical
    clinical = known[["age", "sex", "stage"]].assign(
        recurred=np.where(known["relapse"], "yes", "no"), years=known["time"].round(3)
    )
    return _write(folder, cohort, clinical)


def gbsg2_example(folder: Path) -> str:
    """686 patients of the German Breast Cancer Study Group (Schumacher 1994, JCO 12:2086)."""
    path = folder / "GBSG2.csv"
    write_file(path, load_gbsg2().to_csv(index=False))
    return str(path)
