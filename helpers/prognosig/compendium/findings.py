"""What each paper claims and what we found, for the README, the report and notebook 00."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass

from prognosig.io.locations import PUBLISHED

TERMS = (
    "AUC and concordance are the chance that a score puts two patients in the right order: 0.5 is "
    "a coin toss, and 1 is perfect. Brackets hold 95% intervals, and a result is clear if its "
    "interval excludes no effect. METABRIC, I-SPY2 and names such as GSE20194 are public cohorts "
    "of patients; GEO is the archive that holds most. ER-positive tumours have the oestrogen "
    "receptor. Residual disease is tumour left after chemotherapy. A probe measures one gene."
)
NOTICE = "This is research, and not medical advice. The scores are not the commercial tests."


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    link: str
    claim: str
    figure: str
    reading: str  # how to read that figure
    headline: str  # empty if the run has no findings
    points: list[tuple[str, str]]  # a sentence, and its notebook


def papers(findings: Mapping[str, Mapping[str, bool]]) -> list[Paper]:
    """`findings` has each notebook's sentences, and whether each is its headline."""
    listed, made = tomllib.loads((PUBLISHED / "papers.toml").read_text(encoding="utf-8")), []
    for name, entry in listed.items():
        own = [
            (text, notebook, is_headline)
            for number in entry.pop("notebooks")
            for notebook in findings
            if notebook.startswith(f"{number}_")
            for text, is_headline in findings[notebook].items()
        ]
        headline = " ".join(text for text, _, is_headline in own if is_headline)
        points = [(text, notebook) for text, notebook, is_headline in own if not is_headline]
        made.append(Paper(name, **entry, headline=headline, points=points))
    return made


def of_records(records: Mapping[str, Mapping]) -> dict[str, dict[str, bool]]:
    return {name: one["findings"] for name, one in records.items() if one.get("findings")}


def headline_lines(found: list[Paper]) -> list[str]:
    """In Markdown."""
    return [
        f"- **[{one.name.capitalize()}]({one.link}).** The claim: "
        f"{one.claim[0].lower()}{one.claim[1:]} **{one.headline or 'This run has no finding.'}**"
        for one in found
    ]


def point_lines(paper: Paper, folder: str) -> list[str]:
    return [f"- {text} ([{name[:2]}]({folder}{name}.ipynb))" for text, name in paper.points]
