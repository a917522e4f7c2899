"""The README's results, written from the committed figures. Run this file to refresh them."""

import json
import re
import textwrap

import pandas as pd

from prognosig.compendium import ledger
from prognosig.io.locations import FIGURES, NOTEBOOKS, PROJECT

README = PROJECT / "README.md"
BLOCK = re.compile(r"(<!-- results -->\n).*(<!-- end of results -->)", re.DOTALL)
HEADLINES = [
    "a2.cpm_auc",
    "a2.ppm_auc",
    "a5.concordance",
    "a5.ppm_discovery",
    "a5.ppm_validation",
    "a5.to_validation",
    "r2.auc.all",
    "r3.auc",
    "r5.combined",
    "r6.tnbc.stromal",
    "l1.training.hr",
    "l1.validation.hr",
    "l2.auc",
]


def results():
    claims = pd.read_csv(FIGURES / "claims.csv", dtype={"published": str}).set_axis(
        list(ledger.claims())
    )
    findings = json.loads((FIGURES / "findings.json").read_text(encoding="utf-8"))
    rows = [
        f"| {row.paper} {row.figure} | "
        f"[{one.notebook}](notebooks/{next(NOTEBOOKS.glob(f'{one.notebook}_*')).name}) | "
        f"{row.claim.split(' (printed')[0]} | {row.published} | {row.ours} | {row.verdict} |"
        for row in ledger.readable(claims.loc[HEADLINES]).itertuples()
        for one in [ledger.claims()[row.Index]]
    ]
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in ledger.scoreboard(claims).sum().items()
    )
    paragraphs = []
    for paper, digit in (("Applicability", "1"), ("Response", "2"), ("Recurrence", "3")):
        own = [
            (name, *one)
            for name in sorted(findings, reverse=True)
            if name[0] == digit
            for one in findings[name].items()
        ]
        paragraphs += [
            textwrap.fill(f"**{paper}. {text}**", 100)
            for _, text, is_headline in own
            if is_headline
        ]
        points = [
            f"- {text} ([{name[:2]}](notebooks/{name}.ipynb))"
            for name, text, is_headline in own
            if not is_headline
        ]
        paragraphs.append(
            "\n".join(
                textwrap.fill(one, 100, subsequent_indent="  ", break_long_words=False)
                for one in points
            )
        )
    table = [
        "| Figure | Notebook | Claim | Published | Ours (95% CI) | Verdict |",
        "|---" * 6 + "|",
        *rows,
    ]
    total = (
        f"[The ledger](figures/claims.csv) has all {len(claims)} printed numbers. Without "
        f"head counts and repeats: {counts}."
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
    return BLOCK.sub(
        lambda found: found[1] + results() + found[2], README.read_text(encoding="utf-8")
    )


if __name__ == "__main__":
    README.write_text(refreshed(), encoding="utf-8")
