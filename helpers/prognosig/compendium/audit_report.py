"""An audit's files: its table, its figures, and one page that needs no other file."""

import base64
import io
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from prognosig.analyses.auditing import Audit
from prognosig.compendium.report import TEMPLATES, audit_rules
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.atomic import spare_inputs, write_file
from prognosig.io.csv_output import write_csv
from prognosig.io.formats import read_yaml
from prognosig.plots.audit import audit_figures
from prognosig.plots.theme import add_footer
from prognosig.stats.estimate import format_p

LISTING = "audit.json"
QUESTIONS = {
    "coverage": "Can it be tested?",
    "discrimination": "Does it predict?",
    "random_genes": "Better than random lists?",
    "random_genes_adjusted": "The same, beside the covariates",
    "beyond_clinical": "Adds to the covariates?",
    "beyond_proliferation": "Adds to proliferation?",
    "nearest_published": "An old signature?",
    "subgroup": "In which subgroups? (P is corrected for their number)",
    "interaction": "Do subgroups differ? (P is corrected)",
    "decision": "Changes a decision?",
    "heterogeneity": "Do cohorts differ?",
    "prediction_interval": "In a new cohort",
}


def readable_audit(result: Audit, cohort: str = "") -> pd.DataFrame:
    """One cohort's findings, with headings for people.

    Parameters
    ----------
    result : Audit
        From `audit`.
    cohort : str
        By default the pooled ones, or those of the only cohort.

    Returns
    -------
    DataFrame
        Of text.

    Examples
    --------
    >>> from prognosig import audit, load_cohort
    >>> from prognosig.compendium import readable_audit
    >>> result = audit("ggi", load_cohort("hess", "simulated"), "response", n_nulls=20)
    >>> readable_audit(result)["Question"][1]
    'Does it predict?'
    """
    found = result.findings[cohort or list(result.findings)[-1]]
    rows = [
        (
            QUESTIONS[test],
            _in_words(measure),
            ""
            if test == "interaction"
            else format(one.estimate, ".3f" if test == "decision" else ".2f"),
            "" if pd.isna(one.estimate.p) else format_p(one.estimate.p),
            f"{one.events:,} of {one.n:,}",
        )
        for (test, measure), one in sorted(
            found.items(), key=lambda item: list(QUESTIONS).index(item[0][0])
        )
    ]
    return pd.DataFrame(
        rows, columns=["Question", "Measure", "Value (95% interval)", "P", "Events"]
    )


def _in_words(measure: str) -> str:
    words = measure.replace("_", " ").replace(" | ", " ").split(" ")
    return " ".join(
        {"auc": "AUC", "auc:": "AUC:", "sd": "SD", "sd:": "SD:"}.get(one, one) for one in words
    )


def write_audit(result: Audit, folder: RunFolder, inputs: Iterable[object]) -> None:
    with folder.held(), folder.staging() as stage:
        write_csv(result.table, stage.path / "audit.csv")
        figures = []
        for name, (figure, caption) in audit_figures(result).items():
            add_footer(figure, "; ".join(one.label for one in result.bases), False)
            for kind in ("png", "pdf"):
                figure.savefig(content := io.BytesIO(), format=kind, dpi=150)
                write_file(stage.path / f"{name}.{kind}", content.getvalue())
            image = base64.b64encode((stage.path / f"{name}.png").read_bytes()).decode()
            figures.append({"name": name, "image": image, "caption": caption})
        tables = {name: readable_audit(result, name) for name in result.findings}
        page = TEMPLATES.get_template("audit.html").render(
            title=f"Audit: {result.title}",
            result=result,
            figures=figures,
            tables=tables,
            rules=audit_rules(),
        )
        write_file(stage.path / "report.html", page)
        files, listing = [*stage.files(), LISTING], folder.path / LISTING
        write_file(
            stage.path / LISTING,
            json.dumps(
                {"verdict": result.verdict, "notes": result.notes, "files": files}, indent=1
            ),
        )
        before = (
            {Path(file).name for file in read_yaml(listing).get("files", ())}
            if listing.exists()
            else set()
        )
        spare_inputs([folder.path / file for file in {*files, *before}], inputs)
        folder.spare(set(files) - before)
        folder.take(stage, sorted(before - set(files)))
