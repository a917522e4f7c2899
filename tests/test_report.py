"""The report of the committed results, as a reader meets it in a browser."""

import json
import re
import shutil
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
from browser import in_browser

from prognosig.compendium import findings, ledger, report
from prognosig.compendium.contents import title_of
from prognosig.compendium.results import blank_record, write_summary
from prognosig.compendium.run_folder import RunFolder
from prognosig.io.locations import FIGURES, NOTEBOOKS

FOUND = json.loads((FIGURES / "findings.json").read_text(encoding="utf-8"))
CLAIMS = pd.read_csv(
    FIGURES / "claims.csv", dtype={"published": str, "notebook": str, "tolerance": str}
)


@pytest.fixture(scope="module")
def records():
    rows, made = CLAIMS.assign(key=list(ledger.claims())).to_dict("records"), {}
    for path in sorted(NOTEBOOKS.glob("[0-3]*.ipynb")):
        shown = (
            one.get("metadata", {})
            for cell in nbformat.read(path, 4).cells
            for one in cell.get("outputs", ())
        )
        made[path.stem] = blank_record() | {
            "title": title_of(path),
            "parameters": {},
            "claims": [row for row in rows if row["notebook"] == path.name[:2]],
            "findings": FOUND.get(path.stem, {}),
            "figures": {one["figure"]: one["caption"] for one in shown if "figure" in one},
        }
    return made


@pytest.fixture(scope="module")
def site(records, tmp_path_factory):
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    for source, part in (
        (NOTEBOOKS, "notebooks"),
        (FIGURES, "figures"),
        (FIGURES / "tables", "tables"),
    ):
        shutil.copytree(source, folder.path / part)
    for name, record in records.items():
        report.write_page(folder, name, record)
    write_summary(folder, records)
    return folder.path / "report"


@pytest.mark.parametrize("width", [390, 1280])
def test_it_opens_with_a_finding_and_its_claims_can_be_filtered(site, width, tmp_path):
    script = """
    const count = page.querySelector("#shown").textContent;
    const first = seen("p").filter(one => one.getBoundingClientRect().top < 800);
    for (const [name, value] of [["paper", "applicability"], ["verdict", "differs"]]) {
      const select = page.querySelector(`[name=${name}]`);
      select.value = value;
      select.dispatchEvent(new Event("change"));
    }
    return {
      count,
      first: first.map(one => one.textContent).join(" "),
      claims: seen(".claim").map(one => one.textContent),
      reach: page.documentElement.scrollWidth,
    };"""
    found = in_browser(site / "index.html", width, script, tmp_path)
    assert findings.papers(FOUND)[0].headline in found["first"]
    assert "not medical advice" in found["first"]
    assert found["count"].startswith(f"{ledger.scoreboard(CLAIMS).sum().sum()} shown")
    assert found["reach"] <= width
    assert (
        len(found["claims"])
        == len(
            CLAIMS.query("paper == 'applicability' and verdict == 'differs' and kind == 'result'")
        )
        > 0
    )
    assert all("Tolerance" in text and "Cause" in text for text in found["claims"])


@pytest.mark.parametrize("width", [390, 1280])
def test_a_page_folds_its_code_and_knows_its_neighbours(site, width, tmp_path):
    script = """
    const before = seen("pre").length;
    page.querySelector(".code summary").click();
    return {
      code: [before, seen("pre").length],
      next: seen("[rel]").map(one => one.getAttribute("href").slice(0, 2)),
      drawn: all("img").map(one => one.naturalWidth > 0),
      reach: page.documentElement.scrollWidth,
    };"""
    found = in_browser(site / "29_response_audit.html", width, script, tmp_path)
    assert found["code"] == [0, 1]
    assert found["next"] == ["28", "30"] * 2
    assert set(found["drawn"]) == {True}
    assert found["reach"] <= width


def test_every_link_leads_somewhere_and_nothing_is_loaded_from_outside(site):
    for page in site.glob("*.html"):
        text = page.read_text(encoding="utf-8")
        assert 'src="http' not in text
        for target, anchor in re.findall(r'(?:href|src)="(?!http|data:)([^"#]*)#?([^"]*)"', text):
            file = (site / unquote(target)) if target else page
            if "_your_" in target:  # their figures are not committed
                continue
            assert file.with_suffix(file.suffix.replace("pdf", "png")).exists(), (page.name, target)
            assert not anchor or f'id="{anchor}"' in file.read_text(encoding="utf-8"), (
                page.name,
                anchor,
            )


def test_a_simulated_partial_or_failed_run_says_so_first_and_holds_no_path(records, tmp_path):
    folder, name = RunFolder(tmp_path / "my run"), "29_response_audit"
    problems = [
        f"It failed. See {folder.path / 'failed/x.ipynb'}, '/home/a b/c.csv' and "
        "C:\\Users\\me\\d.csv"
    ]
    write_summary(folder, {name: records[name] | {"simulated": True}}, problems)
    top = (folder.path / "report/index.html").read_text(encoding="utf-8").partition("<h1>")[0]
    assert "Simulated data" in top
    assert "A partial run" in top
    assert "See failed/x.ipynb, &#39;c.csv&#39; and d.csv" in top


def test_head_counts_alone_give_no_table_of_zeros(records, tmp_path):
    for name, has_table in (("30_recurrence_tables", False), ("31_recurrence_figure1", True)):
        write_summary(RunFolder(tmp_path / name), {name: records[name]})
        page = (tmp_path / name / "report/index.html").read_text(encoding="utf-8")
        assert ("These counts leave out" in page) == has_table
