"""A run's static HTML report. It loads nothing from the network."""

import html
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from prognosig.compendium import findings, ledger
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.atomic import write_file
from prognosig.io.locations import NOTEBOOKS, PROJECT, PUBLISHED

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)
# The folders of an absolute path. Between quotes their names may hold spaces.
ROOT = r"(?:/|[A-Za-z]:\\+)"
FOLDERS = re.compile(
    rf"""(?<=["']){ROOT}(?:[^"'/\\<>\n]+[/\\]+)+|(?<![^\s(>=`]){ROOT}(?:[^\s"'/\\<>]+[/\\]+)+"""
)


def write_page(folder: RunFolder, name: str, record: Mapping[str, Any]) -> None:
    import nbformat  # slow to load, and no kernel needs it
    from nbconvert.filters import Highlight2HTML

    cells, headings = nbformat.read(folder.notebook(name), 4).cells, []
    private = partial(_without_folders, folder=folder, records=[record])

    def prose(text: str) -> str:
        def anchored(found: re.Match[str]) -> str:
            title = html.unescape(re.sub("<.*?>", "", found[1]))
            headings.append((re.sub(r"\W+", "-", title.lower()).strip("-"), title))
            return f'<h2 id="{headings[-1][0]}">{found[1]}</h2>'

        return re.sub("<h2>(.*?)</h2>", anchored, _from_markdown(private(text)))

    context = {"cells": cells, "prose": prose, "private": private, "highlight": Highlight2HTML()}
    body = TEMPLATES.get_template("cells.html").render(context)
    opening, end, rest = body.partition("</h1>")
    page = TEMPLATES.get_template("notebook.html").render(
        record,
        name=name,
        opening=opening + end,
        body=rest,
        headings=headings,
        private=private,
        problems=[private(f"Missing: {why}") for why in record["unavailable"].values()],
    )
    write_file(folder.path / "report" / f"{name}.html", page)


def write_index(
    folder: RunFolder, records: Mapping[str, Mapping[str, Any]], problems: Sequence[str]
) -> None:
    """With the rules, and the script that knows which pages there are."""
    claims, everything = ledger.gathered(records), len(list(NOTEBOOKS.glob("*.ipynb")))
    private = partial(_without_folders, folder=folder, records=list(records.values()))
    missing = [f"Missing: {why}" for one in records.values() for why in one["unavailable"].values()]
    pages = {name: one["title"] for name, one in records.items() if one.get("title")}
    by_number, counts = {name[:2]: name for name in records}, ledger.scoreboard(claims)
    context = {
        "title": "Three cancer gene-signature papers, checked",
        "simulated": any(record["simulated"] for record in records.values()),
        "problems": list(dict.fromkeys(map(private, problems or missing))),
        "departing": [name[:2] for name, one in records.items() if one.get("departures")],
        "everything": everything,
        "papers": findings.papers(findings.of_records(records)),
        "about": {"terms": findings.TERMS, "notice": findings.NOTICE},
        "scoreboard": counts if counts.any(axis=None) else None,
        "claims": [
            row | {"page": by_number[row["notebook"]], "note": private(row["note"])}
            for row in ledger.readable(claims).to_dict("records")
            if row["notebook"] in by_number
        ],
        "verdicts": ledger.VERDICTS,
        "figures": {
            stem: text for one in records.values() for stem, text in one["figures"].items()
        },
        "records": records,
        "pages": pages,
        "private": private,
    }
    rules = _from_markdown((PUBLISHED / "README.md").read_text(encoding="utf-8"))
    for file in ("index.html", "rules.html", "report.js"):
        text = TEMPLATES.get_template(file).render(context, rules=rules + audit_rules())
        write_file(folder.path / "report" / file, text)


def audit_rules() -> str:
    """The manual's last section, so that a report explains itself offline."""
    manual = (PROJECT / "docs" / "audit.md").read_text(encoding="utf-8")
    rules = _from_markdown(manual.partition("## The verdict")[2])
    return f'<h2 id="the-verdict">The rules for the verdict on a signature</h2>{rules}'


def _from_markdown(text: str) -> str:
    """Links lead to the report's own pages. One to the project's other files names the file."""
    import mistune

    page = str(mistune.create_markdown(escape=False, plugins=["table"])(text))
    page = page.replace('href="../data/published/README.md"', 'href="rules.html"')
    page = page.replace('href="../docs/audit.md#the-verdict"', 'href="rules.html#the-verdict"')
    page = re.sub(r'<a href="\.\./([^"#]+)[^"]*">(.*?)</a>', r"\2 (<code>\1</code>)", page)
    return re.sub(r'href="(\w+)\.ipynb"', r'href="\1.html"', page)


def _without_folders(text: str, folder: RunFolder, records: Sequence[Mapping[str, Any]]) -> str:
    """A report is passed on, so files go by their names alone."""
    files = [Path(file) for one in records for file in one["files"]]
    known = {folder.path, folder.home.path, Path.cwd(), *(one.parent for one in files)}
    for place in sorted((str(one) for one in known if one.is_absolute()), key=len, reverse=True):
        if len(Path(place).parts) > 1:
            text = re.sub(re.escape(place) + r"(?:[/\\]|(?![\w.-]))", "", text)
    return FOLDERS.sub("", text)
