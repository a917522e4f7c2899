"""What every notebook starts with: its cohorts in, its figures, tables and claims out."""

import html
import io
import logging
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol
from uuid import uuid4

import numpy as np
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from prognosig.analyses.auditing import Audit
from prognosig.analyses.reading import account
from prognosig.catalogue.datasets import OWN_FILES, Absent, data_set
from prognosig.cohorts.cohort import Cohort
from prognosig.cohorts.outcome import Outcome
from prognosig.cohorts.user_files import read_cohort
from prognosig.compendium import ledger, parameters
from prognosig.compendium.display import for_people
from prognosig.compendium.examples import simulated_files
from prognosig.compendium.results import replace_results
from prognosig.compendium.run_folder import RunFolder
from prognosig.compendium.watching import FailedCells
from prognosig.errors import (
    InputError,
    SourceUnavailable,
    examples,
    options_start_with,
    require_known,
)
from prognosig.io.atomic import write_file
from prognosig.io.cache import cached, code_fingerprint
from prognosig.io.csv_output import write_csv
from prognosig.io.download import sha256_of
from prognosig.io.registry import LACKED
from prognosig.models.tasks import CrossValidation, Task, cross_validate_all
from prognosig.plots.audit import audit_figures
from prognosig.plots.numbers import explained, headline_numbers, numbers_of
from prognosig.plots.theme import add_caveat, add_footer, not_drawn
from prognosig.stats.estimate import Estimate

DPI = 150


class Input(Protocol):
    """A cohort, a score, or anything else that a result rests on."""

    @property
    def label(self) -> str: ...

    @property
    def caveats(self) -> tuple[str, ...]: ...


class Notebook:
    """What every notebook starts with: its cohorts in; its figures, tables and claims out.

    Make it just after the parameters cell, as `Notebook("15_applicability_figure5", globals())`.

    Parameters
    ----------
    name : str
        The notebook's file name, without `.ipynb`.
    namespace : mapping
        Its variables. The parameters are checked; `seed` and `output` are read, and in the papers'
        notebooks `data` and `cohort_settings`.

    Examples
    --------
    >>> from prognosig import Notebook
    >>> nb = Notebook("90_mine", {"data": "simulated", "seed": 0, "output": "my_run"})
    >>> len(nb.cohort("lung"))
    220
    """

    def __init__(self, name: str, namespace: Mapping[str, Any]) -> None:
        parameters.check_injected(namespace.get("In", ()))
        self.name, self.seed = name, namespace["seed"]
        settings = namespace.get("cohort_settings", "")
        self.data = data_set(namespace["data"], settings) if "data" in namespace else OWN_FILES
        self.simulated = self.data.is_simulated
        self.files: dict[str, str] = {}  # the SHA-256 of each file read, beyond the pinned ones
        if settings:
            self.files[str(Path(settings).resolve())] = sha256_of(Path(settings))
        self._stopped = False  # for want of a cohort
        self._results: list[dict[str, Any]] = []
        output = namespace["output"]
        named = RunFolder(Path(output).resolve()) if output else RunFolder.named("interactive")
        self.folder, self._is_own_run = named.home, named == named.home
        # Until `finish`, nothing is written where the last results are.
        self._scratch = TemporaryDirectory()
        self._draft = RunFolder(Path(self._scratch.name)) if self._is_own_run else named
        if self._is_own_run and named.path.is_dir():
            with suppress(InputError), named.held(wait=0):
                pass  # completes any move that a power cut broke off
        self._replaces, self._failed = self.folder.record(name).get("run"), FailedCells()
        self._namespace, self._parameters = namespace, parameters.current(namespace)
        parameters.require_used(self._parameters)
        self._departures: dict[str, str] = {}
        self.missing: dict[str, str] = {}  # by role, why its cohort is not here
        self._unavailable: dict[str, str] = {}  # those of them that the data set should have
        self._claims = ledger.claims_of(name)
        self._rows: dict[str, dict[str, object]] = {}
        self.standing_note = ""  # for every claim that is recorded from here on
        self._findings: dict[str, bool] = {}
        self._figures: dict[str, str] = {}
        self._tables: dict[str, str] = {}

    def cohort(self, role: str) -> Cohort:
        """A cohort that the notebook needs. If it is missing, the open claims say so."""
        cohorts = self.available([role])
        if not cohorts:
            self.needs_original("", self.missing[role])
            self._stopped = True
            self.finish(rows=0)
            raise SourceUnavailable(self.missing[role])
        return cohorts[role]

    def halves(self, study: str) -> dict[str, Cohort]:
        """A study's "discovery" cohort, which is needed, and its "validation" one if it is here."""
        found = [
            self.cohort(f"{study}_discovery"),
            *self.available([f"{study}_validation"]).values(),
        ]
        return dict(zip(("discovery", "validation"), found, strict=False))

    def available(self, roles: Iterable[str]) -> dict[str, Cohort]:
        """The cohorts that can be had. Why the others cannot is kept in `missing`."""
        cohorts = {}
        for role in roles:
            try:
                cohorts[role] = self.data.cohort(role)
                self.files.update(cohorts[role].files)
            except SourceUnavailable as error:
                self.missing[role] = self.data.needs(role)
                if not isinstance(self.data.roles[role], Absent):
                    self._unavailable[role] = str(error)
        return cohorts

    def without(self, **panels: str) -> dict[str, str]:
        """For `plots.figure`: of these panels by role, those whose cohort is missing, and why."""
        return {
            letter: self.missing[role]
            for role, letters in panels.items()
            if role in self.missing
            for letter in letters
        }

    def read(
        self,
        expression: str,
        clinical: str,
        example: str = "",
        not_genes: Sequence[Any] = (),
        **reading: Mapping[str, Any],
    ) -> Cohort:
        """The user's files or, with none named, the "breast" or "lung" example.

        The one further keyword is the notebook's parameter that holds settings for `read_cohort`.
        """
        if not expression:
            expression, clinical = simulated_files(
                example, self.folder.path / "examples", self.name[:2]
            )
            self.simulated = True
        [(parameter, settings)] = reading.items()
        for name in settings:
            require_known(name, list(signature(read_cohort).parameters)[2:-1], "reading setting")
        settings = {**settings, "not_genes": [settings.get("not_genes"), *not_genes]}
        logging.getLogger("prognosig").setLevel(logging.ERROR)  # `describe` shows the notes instead
        with options_start_with(f"-p {parameter}"):
            return read_cohort(expression, clinical or None, **settings)

    def describe(self, cohort: Cohort, outcome: Outcome | None = None, part: str = "read") -> None:
        """Show what was read, and which label was taken as the event."""
        table = account(cohort, outcome).to_frame()
        self.table(table, part, f"What was read from {cohort.name}.", rows=len(table))

    def cross_validate(self, task: Task, folds: int, repeats: int) -> CrossValidation:
        """Seeded, and cached on disk, since several notebooks need the same ones."""
        return cached(Task.cross_validate)(task, folds, repeats, self.seed)

    def cross_validate_all(
        self, tasks: Mapping[str, Task], folds: int, repeats: int
    ) -> dict[str, CrossValidation]:
        return cached(cross_validate_all)(tasks, folds, repeats, self.seed)

    def say(self, text: str, **about: str) -> None:
        """Show a sentence that was built from computed values."""
        stamp = "*Simulated data.* " if self.simulated else ""
        # Square brackets too, or a user's label could become a link or an image.
        display(
            Markdown(stamp + html.escape(text, quote=False).replace("[", "&#91;")), metadata=about
        )

    def save(
        self, figure: Figure, caption: str, using: Iterable[Input], part: str = "", caveat: str = ""
    ) -> None:
        """Write the PNG, the PDF and the CSV of its numbers, and show it.

        The `caveat` stands above the panels, so that it goes wherever the figure does.
        """
        add_caveat(figure, caveat)
        labels = "; ".join(dict.fromkeys(one.label for one in using))
        add_footer(figure, labels, self.simulated, self._departure())
        caption += not_drawn(figure)
        stem = self._draft.path / "figures" / self._file_name(part)
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
        figure.set_layout_engine("none")
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        write_file(stem.with_suffix(".png"), png.getvalue())
        write_file(stem.with_suffix(".pdf"), pdf.getvalue())
        numbers = numbers_of(figure)
        write_csv(self._stamped(explained(numbers, figure)), stem.with_suffix(".csv"))
        self._results += headline_numbers(numbers, part or "figure")
        self._figures[stem.name] = caption
        image = Image(png.getvalue(), alt=re.sub(r"[<>\"&]", " ", caption))
        display(image, metadata={"figure": stem.name, "caption": caption})
        self.say(caption)

    def table(self, table: pd.DataFrame, part: str, caption: str, rows: int = 20) -> None:
        """Write a table as CSV, and show its first `rows` rows."""
        name = self._file_name(part)
        write_csv(self._stamped(table), self.table_path(part))
        self._tables[name] = caption
        shown = f", first {rows} of {len(table):,} rows" if 0 < rows < len(table) else ""
        self.say(f"{caption} (`tables/{name}.csv`{shown})", table=name)
        if rows:
            first = table.head(rows)
            display(HTML(for_people(first.reset_index() if any(first.index.names) else first)))

    def show_audit(self, result: Audit, figures: bool = True) -> None:
        """An audit's table, what it left out, and its figures."""
        self.table(result.table, "audit", "Every number of the audit.", rows=0)
        notes = {name or "all": " ".join(own) for name, own in result.notes.items() if own}
        listed = pd.Series(notes, name="notes", dtype=object).rename_axis("cohort").to_frame()
        self.table(listed, "notes", "How each cohort was treated.", rows=len(listed))
        for name, (figure, caption) in audit_figures(result).items() if figures else ():
            self.save(figure, caption, result.bases, name)

    def say_verdict(self, result: Audit) -> None:
        """An audit's verdict, a sentence to a line."""
        self.say("The verdict:\n\n" + "\n".join(f"- {one}" for one in result.sentences))

    def save_model(self, model: Any, trained_on: Cohort | None = None) -> None:
        from prognosig.models.storage import save_model

        save_model(model, self._draft.model(self.name), trained_on=trained_on)
        self.say(f"The model is saved as `models/{self.name}.prognosig`, for `prognosig apply`.")

    def table_path(self, part: str) -> Path:
        return self._draft.path / "tables" / f"{self._file_name(part)}.csv"

    def published(self, key: str) -> float:
        require_known(key, ledger.claims(), "claim")
        return ledger.claims()[key].value

    def quoted(self, section: str) -> dict[str, Any]:
        """Printed numbers that are no claim of the ledger."""
        return ledger.quoted()[section]

    def finding(self, text: str, headline: bool = False) -> None:
        """A sentence of the conclusion that the README and the report repeat."""
        self._findings[text] = headline
        self.say(f"**{text}**" if headline else text)

    def tally(self) -> None:
        """Say how this notebook's results were judged, for its conclusion."""
        rows = pd.DataFrame(self._rows.values(), columns=ledger.COLUMNS)
        counts = ledger.scoreboard(rows).sum()
        if counts.any() and not (self.simulated or self._departure()):
            listed = ", ".join(f"{verdict}: {n}" for verdict, n in counts[counts > 0].items())
            self.say(f"The verdicts on the printed results, row by row below, are {listed}.")

    def has_claim(self, key: str) -> bool:
        return key in self._claims

    def record(
        self,
        key: str,
        ours: Estimate | float,
        using: Iterable[Input],
        note: str = "",
        as_published: bool = True,
        cause: str = "",
        no_evidence: str = "",
    ) -> None:
        """Our value for a published claim. The caveats of what it is `using` decide the rule.

        `as_published` says whether the effect behind a P value points the paper's way. The `cause`
        is kept if we disagree. `no_evidence` is why the value could not have come out otherwise.
        """
        require_known(key, self._claims, f"claim of {self.name}")
        claim = self._claims[key]
        estimate = ours if isinstance(ours, Estimate) else Estimate(float(ours))
        caveats = list(dict.fromkeys(caveat for one in using for caveat in one.caveats))
        inputs = ledger.inputs_with(caveats)
        verdict = (
            "inconclusive" if no_evidence else claim.verdict(estimate, inputs, bool(as_published))
        )
        if verdict == ledger.NEEDS_ORIGINAL and not self.simulated:
            caveats.append("only the paper's own files can confirm it (DATA=original)")
        flags = [
            no_evidence and f"{ledger.NO_EVIDENCE} {no_evidence}",
            claim.why_open(estimate)
            * (verdict == "inconclusive" and not no_evidence and bool(np.isfinite(estimate.value))),
            "" if as_published or np.isnan(estimate.value) else ledger.REVERSED,
        ]
        remarks = "; ".join(
            filter(None, [*flags, note, estimate.remark, self.standing_note, *caveats])
        )
        self._rows[key] = claim.row(estimate, self.data.name, verdict, remarks, inputs, cause)

    def needs_original(self, prefix: str, reason: str) -> None:
        """Mark the claims still open whose keys start with `prefix`."""
        verdict = ledger.NEEDS_ORIGINAL
        for key, claim in self._claims.items():
            if key.startswith(prefix) and key not in self._rows:
                self._rows[key] = claim.row(Estimate(np.nan), self.data.name, verdict, reason)

    def finish(self, rows: int | None = None) -> None:
        """Put the results in place, and show the first `rows` of the claims (by default all)."""
        for role in self._unavailable:
            self.needs_original("", self.missing[role])
        unanswered = [key for key in self._claims if key not in self._rows]
        if unanswered:
            raise InputError(
                f"{self.name} has not recorded {examples(unanswered)}. Run the cells above first."
            )
        answers, departure = [self._rows[key] for key in self._claims], self._departure()
        if self.simulated or departure:
            answers = [
                row | {"verdict": "", "cause": "", "note": departure or row["note"]}
                for row in answers
            ]
        record = {
            "run": uuid4().hex,
            "code": code_fingerprint(),
            "parameters": self._parameters,
            "departures": list(self._departures),
            "data": self.data.name,
            "simulated": self.data.is_simulated,
            "claims": answers,
            "findings": {} if self.simulated or departure else self._findings,
            "figures": self._figures,
            "tables": self._tables,
            "unavailable": self._unavailable,
            "lacked": sorted(LACKED),
            "stopped": self._stopped,
            "files": self.data.input_hashes() | self.files,
            "results": self._results,
        }
        if answers[:rows]:
            table = for_people(ledger.in_sentences(pd.DataFrame(answers[:rows])))
            display(HTML(table), metadata={"claims": True})
        if not self._is_own_run:
            self._draft.write_record(self.name, record)
        elif not (self._stopped and self.folder.record(self.name)):
            self._put_in_place(record)

    def _put_in_place(self, record: dict[str, Any]) -> None:
        """In JupyterLab or under plain papermill. Otherwise the runner does this."""
        self._require_whole_run(record)
        with self.folder.held(), self.folder.staging() as stage:
            expected, self._replaces = self._replaces, self.folder.record(self.name).get("run")
            if self._replaces != expected:
                raise InputError(
                    f"Another run of {self.name} has written to {self.folder.path} since this one "
                    "began. Name another `output`, or run this cell again to replace its results."
                )
            shutil.copytree(self._draft.path, stage.path, dirs_exist_ok=True)
            inputs = parameters.named_files(self._parameters)
            replace_results(self.folder, stage, self.name, record, inputs)
        self._replaces = record["run"]
        self.say(f"The results are in {self.folder.path}.")

    def _require_whole_run(self, record: Mapping[str, Any]) -> None:
        remedy = "The last results are kept. Run all the cells again, from the top."
        for line in self._failed.first_lines.values():
            raise InputError(f"The cell that starts `{line}` failed. {remedy}")
        old = self.folder.record(self.name)
        made, before = ({*one.get("figures", ()), *one.get("tables", ())} for one in (record, old))
        alike = all(
            old.get(part) == record[part]
            for part in ("parameters", "code", "unavailable", "lacked")
        )
        if (skipped := before - made) and (alike or not made):
            raise InputError(
                f"This run has not made {examples(sorted(skipped))}. {remedy} If you removed those "
                "steps, name another `output`."
            )

    def _departure(self) -> str:
        """Checked at each step, since in JupyterLab a parameter can change between two cells."""
        found = parameters.departures(self.name, self._namespace)
        self._parameters |= {name: self._namespace[name] for name in found}
        self._departures |= found
        listed = examples(self._departures.values(), 6)
        return f"Not the paper's protocol: {listed}." if listed else ""

    def _file_name(self, part: str) -> str:
        return f"{self.name}-{part}" if part else self.name

    def _stamped(self, table: pd.DataFrame) -> pd.DataFrame:
        stamp = self.data.name if self.data.is_simulated else "simulated"
        return table.assign(data=stamp) if self.simulated else table
