"""The README's results, written from the committed figures. Run this file to refresh them."""

import json
import re
import textwrap
from functools import partial

import pandas as pd

from prognosig.compendium import findings, ledger
from prognosig.io.locations import FIGURES, NOTEBOOKS, PROJECT

README = PROJECT / "README.md"
HEADLINES = [
    "a2.cpm_auc",
    "a2.ppm_auc",
    "a5.concordance",
    "a5.ppm_discovery",
    "a5.ppm_validation",
    "a5.to_validation",
    "a5.to_discovery",
    "r2.auc.all",
    "r3.auc",
    "r5.combined",
    "r6.tnbc.stromal",
    "l1.training.hr",
    "l1.validation.hr",
    "l2.auc",
]


def spelled_out(row):
    claim = row.claim.replace("CPM", "outcome model").replace("PPM", "predictability model")
    claim = claim.replace("Hazard ratio", "Log-rank hazard ratio")
    claim += " (as scripted, without Oncotype DX)" * ("without the signature" in row.note)
    claim += "".join(f" (with {one})" for one in re.findall(r"\d+ of 16 genes", row.note)[:1])
    claim += " (in a stand-in cohort)" * ("stand-in for" in row.note)
    return claim + " (with training patients)" * ("training patients" in row.note)


def wrapped(lines):
    fill = partial(
        textwrap.fill,
        width=100,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(map(fill, lines))


def results(found):
    claims = pd.read_csv(FIGURES / "claims.csv", dtype={"published": str}).set_axis(
        list(ledger.claims())
    )
    rows = [
        f"| {row.paper} {row.figure} | "
        f"[{one.notebook}](notebooks/{next(NOTEBOOKS.glob(f'{one.notebook}_*')).name}) | "
        f"{spelled_out(row)} | {row.published} | {row.ours} | {row.verdict} |"
        for row in ledger.readable(claims.loc[HEADLINES]).itertuples()
        for one in [ledger.claims()[row.Index]]
    ]
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in ledger.scoreboard(claims).sum().items()
    )
    paragraphs = [textwrap.fill(findings.TERMS, 100)]
    for paper in found:
        paragraphs += [
            f"### {paper.name.capitalize()}",
            f"![The main figure on {paper.name}](figures/{paper.figure}.png)",
            textwrap.fill(paper.reading, 100),
            wrapped(findings.point_lines(paper, "notebooks/")),
        ]
    table = [
        "### The papers' main numbers\n",
        "| Figure | Notebook | Claim | Published | Ours (95% CI) | Verdict |",
        "|---" * 6 + "|",
        *rows,
    ]
    total = (
        f"[The ledger](figures/claims.csv) has all {len(claims)} printed numbers. Leaving out "
        f"counts of patients, and numbers printed twice: {counts}."
    )
    return (
        "\n\n".join(
            [
                *paragraphs,
                "\n".join(table),
                textwrap.fill(total, 100),
            ]
        )
        + "\n"
    )


def refreshed():
    found = findings.papers(json.loads((FIGURES / "findings.json").read_text(encoding="utf-8")))
    blocks = {
        "headlines": wrapped(findings.headline_lines(found)) + "\n",
        "results": results(found),
    }
    return re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda block: block[1] + blocks[block[2]] + block[3],
        README.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    README.write_text(refreshed(), encoding="utf-8")
