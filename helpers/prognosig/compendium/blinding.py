"""Blind validation: predictions are written and hashed before any outcome is joined to them."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from prognosig.compendium.notebook import Notebook
from prognosig.errors import InputError


@dataclass(frozen=True)
class Sealed:
    path: Path
    sha256: str
    patients: pd.Index

    def join(self, outcomes: pd.DataFrame) -> pd.DataFrame:
        """The predictions as they stand in the file, beside each patient's outcomes."""
        content = self.path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise InputError(f"{self.path} changed after it was sealed. Run the notebook again.")
        predictions = pd.read_csv(io.BytesIO(content)).drop(
            columns=["sample", "data"], errors="ignore"
        )
        predictions.index = self.patients
        return outcomes.loc[self.patients].assign(**predictions)


def seal(nb: Notebook, patients: pd.Index, **predictions: ArrayLike) -> Sealed:
    table = pd.DataFrame(predictions, patients).rename_axis("sample")
    nb.table(table, "sealed_predictions", "Validation predictions, without outcomes.", rows=0)
    path = nb.table_path("sealed_predictions")
    sealed = Sealed(path, hashlib.sha256(path.read_bytes()).hexdigest(), patients)
    nb.say(f"The file's SHA-256 is `{sealed.sha256}`.")
    return sealed
