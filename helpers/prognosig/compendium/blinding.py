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
    """Write validation predictions to a table and hash it, before any outcome is joined to them.

    Parameters
    ----------
    nb : Notebook
        It writes the table, and shows the hash.
    patients : Index
        The validation patients.
    **predictions : array-like
        The table's columns.

    Returns
    -------
    Sealed
        Its `join(outcomes)` reads the file back, and refuses one that has changed.

    Examples
    --------
    >>> import pandas as pd
    >>> from prognosig import Notebook
    >>> from prognosig.compendium import seal
    >>> nb = Notebook("90_mine", {"seed": 0, "output": "my_run"})
    >>> sealed = seal(nb, pd.Index(["A"]), score=[0.5])
    <IPython.core.display.Markdown object>
    <IPython.core.display.Markdown object>
    >>> sealed.join(pd.DataFrame({"event": [1]}, ["A"])).loc["A"].to_dict()
    {'event': 1.0, 'score': 0.5}
    """
    table = pd.DataFrame(predictions, patients).rename_axis("sample")
    nb.table(table, "sealed_predictions", "Validation predictions, without outcomes.", rows=0)
    path = nb.table_path("sealed_predictions")
    sealed = Sealed(path, hashlib.sha256(path.read_bytes()).hexdigest(), patients)
    nb.say(f"The file's SHA-256 is `{sealed.sha256}`.")
    return sealed
