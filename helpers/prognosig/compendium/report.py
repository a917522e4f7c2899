"""A run's static HTML report. It loads nothing from the network."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import nbformat

from prognosig.compendium import ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.atomic import write_file

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def write_page(folder: RunFolder, name: str, record: Mapping[str, Any]) -> None:
    from nbconvert import HTMLExporter

    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(nbformat.read(folder.notebook(name), 4))
    page = TEMPLATES.get_template("notebook.html").render(
        title=record["title"],
        body=re.sub(r'href="(\w+)\.ipynb"', r'href="\1.html"', body),
        simulated=record["simulated"],
    )
    write_file(folder.path / "report" / f"{name}.html", page)


def write_index(
    folder: RunFolder, records: Mapping[str, Mapping[str, Any]], problems: Sequence[str]
) -> None:
    claims = ledger.gathered(records)
    departing = [name[:2] for name, record in records.items() if record.get("departures")]
    page = TEMPLATES.get_template("index.html").render(
        title=f"prognosig: {folder.home.path.name}",
        simulated=any(record["simulated"] for record in records.values()),
        problems=problems,
        departing=departing,
        scoreboard=ledger.scoreboard(claims) if claims["verdict"].any() else None,
        claims=dict(list(ledger.readable(claims).groupby("paper", sort=False))),
        records=records,
    )
    write_file(folder.path / "report" / "index.html", page)
