"""What the compendium holds, read from the notebooks themselves so that no list can drift."""

import json
from pathlib import Path

import nbformat
import pandas as pd

from prognosig.compendium import findings
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.locations import FIGURES, NOTEBOOKS


def title_of(notebook: Path) -> str:
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "markdown" and cell.source.startswith("# "):
            return cell.source.splitlines()[0][2:]
    return notebook.stem


def notebook_map() -> str:
    """A Markdown list that links to every notebook.

    Returns
    -------
    str
        A line for each, with its title.

    Examples
    --------
    >>> from prognosig.compendium import notebook_map
    >>> notebook_map().splitlines()[0]
    '- [00 Start here](00_start_here.ipynb)'
    """
    return "\n".join(
        f"- [{path.stem[:2]} {title_of(path)}]({path.name})"
        for path in sorted(NOTEBOOKS.glob("*.ipynb"))
    )


def latest_ledger(folder: RunFolder, data: str) -> tuple[pd.DataFrame, str]:
    """This run's claims or, where it has none yet, the committed ones; and which they are.

    Parameters
    ----------
    folder : RunFolder
        A notebook's `folder`.
    data : str
        The data set.

    Returns
    -------
    (DataFrame, str)
        The claims, and where they are from in words.

    Examples
    --------
    >>> from prognosig import Notebook
    >>> from prognosig.compendium import latest_ledger
    >>> nb = Notebook("90_mine", {"seed": 0, "output": "my_run"})
    >>> claims, origin = latest_ledger(nb.folder, "compact")
    >>> "verdict" in claims
    True
    """
    claims, committed = folder.ledger().query("data == @data"), FIGURES / "claims.csv"
    if claims.empty and committed.exists():
        return pd.read_csv(committed), "the committed run on compact data"
    return claims, f"this run on {data} data"


def latest_findings(folder: RunFolder) -> str:
    """What was found, in Markdown: by this run or, where it has nothing, by the committed one.

    Parameters
    ----------
    folder : RunFolder
        A notebook's `folder`.

    Returns
    -------
    str
        Each paper's claim, and the findings with links to their notebooks.

    Examples
    --------
    >>> from prognosig import Notebook
    >>> from prognosig.compendium import latest_findings
    >>> "The claim" in latest_findings(Notebook("90_mine", {"seed": 0, "output": "my_run"}).folder)
    True
    """
    own, committed, origin = findings.of_records(folder.records()), FIGURES / "findings.json", ""
    if not own and committed.exists():
        own = json.loads(committed.read_text(encoding="utf-8"))
        origin = (
            "This run has no findings of its own. These are the committed ones, on compact data."
        )
    blocks = [
        "\n".join([line, *(f"    {point}" for point in findings.point_lines(paper, ""))])
        for paper in findings.papers(own)
        for line in findings.headline_lines([paper])
    ]
    return "\n\n".join([f"{origin} {findings.TERMS}".strip(), *blocks])
