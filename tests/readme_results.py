"""The README's results, written from the committed figures. Run this file to refresh them."""

import re
import textwrap

import pandas as pd

from prognosig.compendium import ledger
from prognosig.io.locations import FIGURES, NOTEBOOKS, PROJECT
from prognosig.stats.estimate import Estimate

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
    findings = pd.read_csv(FIGURES / "tables/29_response_audit-findings.csv", index_col=0)

    def claim(key):
        return Estimate(*claims.loc[key, ["ours", "low", "high"]])

    def finding(name):
        return Estimate(*findings.loc[name])

    def drawn(figure, panel, series):
        numbers = pd.read_csv(FIGURES / f"{figure}.csv").query(
            "panel == @panel and series == @series"
        )
        return Estimate(*numbers[["value", "low", "high"]].iloc[0])

    shortcuts, transfer = "19_applicability_audit-shortcuts", "39_recurrence_audit-transfer"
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
    optimism = "29_response_audit-optimism"
    outside = drawn(optimism, "a", "TNBC-RPS: GSE16446, ER-negative (n = 107)")
    behind = drawn("19_applicability_audit-alternatives", "C", "low P-score, validation").scaled(-1)
    paragraphs = [
        "**Applicability: confident patients are predicted better, as claimed.** On the "
        "authors' own METABRIC inputs, Oncotype DX's concordance is "
        f"{claim('a5.concordance'):.3f}, as published, and the most confident quarter of the "
        f"other cohort does better by {claim('a5.to_validation')}. The published response AUC of "
        "0.746 reproduces too, but comes from a model with no signature in it. The scripts' "
        "imputation sees the outcome: the validation predictability AUC is "
        f"{drawn(shortcuts, 'C', 'validation, label-aware')} with it and "
        f"{drawn(shortcuts, 'C', 'validation, within folds')} without. For response, the "
        "confidence score ranks calls worse than a low predicted chance of response does, by "
        f"{behind:.3f} in area.",
        "**Response: the published AUC is matched, but half of our validation patients are "
        f"training patients.** TNBC-RPS reaches {finding('as published')} with them and "
        f"{finding('independent')} without. Refitting without each shared patient lowers their "
        f"AUC by {finding('paired inflation')}. We infer that the paper's 0.77 is optimistic; we "
        "have two of its six validation cohorts, and too few independent patients to say that "
        "the score fails. The all-patient score, RPS, keeps "
        f"{drawn(optimism, 'a', 'RPS: independent (n = 225)')} on "
        "independent patients. In one outside cohort, treated with an anthracycline alone, "
        "TNBC-RPS gives "
        f"{outside}.",
        "**Recurrence: the method works on a stand-in cohort, and travels poorly.** The "
        f"held-out AUC is {claim('l2.auc')}, against a published 0.78. In two other cohorts it "
        f"falls to {drawn(transfer, 'a', 'GSE50081: neighbours')} and "
        f"{drawn(transfer, 'a', 'GSE30219: neighbours')}, which supports the paper's own warning "
        "against pooling. We did not have the paper's patients, so this tests its method and "
        "not its numbers.",
    ]
    table = [
        "| Figure | Notebook | Claim | Published | Ours (95% CI) | Verdict |",
        "|---" * 6 + "|",
        *rows,
    ]
    total = f"[The ledger](figures/claims.csv) has all {len(claims)} printed results: {counts}."
    return (
        "\n\n".join(
            [
                *(textwrap.fill(text, 100) for text in paragraphs),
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
