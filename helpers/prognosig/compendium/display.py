"""Tables as people read them. Their CSV files keep the names that programs use."""

import re

import pandas as pd

HEADINGS = {
    "n": "Number of patients",
    "p": "P value",
    "low": "95% from",
    "high": "95% to",
    "lead": "Our lead in AUC",
    "lead_low": "Lead, 95% from",
    "lead_high": "Lead, 95% to",
    "fdr": "False discovery rate",
    "sd": "SD over repeats",
    "rho": "Rank correlation",
    "ours": "Ours (95% CI)",
    "ggi": "GGI",
    "ror_s": "ROR-S",
    "oncotype_dx": "Oncotype DX",
    "mammaprint": "MammaPrint",
    "endopredict": "EndoPredict",
    "t_stage": "Tumour stage",
    "slope": "Log odds per unit",
    "error": "Standard error",
    "up": "Weight, for response",
    "down": "Weight, against",
    "n_missing": "Covariates missing",
    "n_unseen": "Levels new to the model",
    "right": "Calls or pairs right",
    "total": "Calls or pairs in all",
    "p_score": "P-score",
    "c_score": "C-score",
}
ACRONYMS = re.compile(r"\b(auc|e2f4|er|her2|pam50|sd|p)\b")


def heading(name: object) -> object:
    """A name with a capital in it, such as a gene's, is already as it should be."""
    if not isinstance(name, str) or not re.match(r"[a-z][a-z0-9_]*( |$)", name):
        return name
    score, _, detail = name.rpartition("_")
    if score in HEADINGS and detail in ("percentile", "clipped", "risk"):
        return f"{HEADINGS[score]} {detail}"
    words = ACRONYMS.sub(lambda found: found[0].upper(), name.replace("_", " "))
    return HEADINGS.get(name, words[0].upper() + words[1:])


def for_people(table: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return table.rename(columns=heading).to_html(
            index=False, na_rep="", float_format=_short, border=0, justify="left"
        )


def _short(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.3g}"
