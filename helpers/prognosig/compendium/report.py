"""A run's static HTML report. It loads nothing from the network."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
import nbformat
from nbconvert import HTMLExporter

from prognosig.compendium import ledger
from prognosig.compendium.contents import title_of
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.atomic import write_file

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def write_report(folder: RunFolder, problems: Sequence[str] = ()) -> None:
    records, claims = folder.records(), folder.ledger()
    simulated = any(record["simulated"] for record in records.values())
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    titles = {}
    for path in sorted(folder.path.glob("notebooks/[!.]*.ipynb")):
        titles[path.stem] = title_of(path)
        body, _ = exporter.from_notebook_node(nbformat.read(path, 4))
        body = re.sub(r'href="(\w+)\.ipynb"', r'href="\1.html"', body)
        page = TEMPLATES.get_template("notebook.html").render(
            title=titles[path.stem], body=body, simulated=simulated
        )
        write_file(folder.path / "report" / f"{path.stem}.html", page)
    page = TEMPLATES.get_template("index.html").render(
        title=f"prognosig: {folder.path.name}",
        simulated=simulated,
        problems=problems,
        scoreboard=None if simulated or claims.empty else ledger.scoreboard(claims),
        claims=dict(list(ledger.readable(claims).groupby("paper", sort=False))),
        records=records,
        titles=titles,
    )
    write_file(folder.path / "report" / "index.html", page)
