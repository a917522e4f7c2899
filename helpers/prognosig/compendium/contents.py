"""What the compendium holds, read from the notebooks themselves so that no list can drift."""

from pathlib import Path

import nbformat
import pandas as pd

from prognosig.compendium.run_folder import RunFolder
from prognosig.sources.locations import FIGURES, NOTEBOOKS


def title_of(notebook: Path) -> str:
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "markdown" and cell.source.startswith("# "):
            return cell.source.splitlines()[0][2:]
    return notebook.stem


def notebook_map() -> str:
    """A Markdown list that links to every notebook."""
    return "\n".join(
        f"- [{path.stem[:2]} {title_of(path)}]({path.name})"
        for path in sorted(NOTEBOOKS.glob("*.ipynb"))
    )


def latest_ledger(folder: RunFolder, data: str) -> tuple[pd.DataFrame, str]:
    """This run's claims or, where it has none yet, the committed ones; and which they are."""
    claims, committed = folder.ledger().query("data == @data"), FIGURES / "claims.csv"
    if claims.empty and committed.exists():
        return pd.read_csv(committed), "the committed run on compact data"
    return claims, f"this run on {data} data"
