"""A printable page for each patient. It needs no plotting library, and loads nothing."""

import re
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from prognosig.errors import examples
from prognosig.io.atomic import write_file
from prognosig.signatures.registry import SIGNATURES

WIDTH, HEIGHT, BINS = 260, 26, 24
STYLE = """body{font:9pt/1.3 sans-serif;max-width:60em;margin:auto;color:#111}
section+section{break-before:page}table{border-collapse:collapse;width:100%}tr{break-inside:avoid}
td,th{border-top:1px solid #ccc;padding:.2em .5em;text-align:left}small{color:#555}
.notice{border:2px solid #111;padding:.5em}
@media screen and (max-width:36em){body{padding:.8em}th,td{display:block}td{border:0}}"""
FOR_PHONES = '<meta name="viewport" content="width=device-width">'
READING = (
    "Higher means higher risk, or likelier response. A percentile of 80 is above 80% of "
    "the reference tumours."
)
NOTICE = (
    "For research only. These are approximations from expression data, and not the commercial "
    "tests of the same names. They must not guide a patient's care."
)


def write_pages(table: pd.DataFrame, where: Path) -> None:
    """A file for each patient in a folder; or, if `where` ends in .html, all the pages in that."""
    rows = table.to_dict("records")
    pages = [
        _page(str(name), row, table.attrs) for name, row in zip(table.index, rows, strict=True)
    ]
    if where.suffix.lower() == ".html":
        write_file(where, _document("".join(pages)))
        return
    # An ID may hold anything, and two may differ only in what a file's name cannot.
    names = pd.Series([re.sub(r"[^\w-]", "_", str(name))[:80] for name in table.index])
    if names.str.casefold().duplicated().any():
        names += "-" + (names.index + 1).astype(str)
    for name, page in zip(names, pages, strict=True):
        write_file(where / f"{name}.html", _document(page))


def _document(body: str) -> str:
    head = (
        f'<meta charset="utf-8">{FOR_PHONES}<title>Expression scores</title><style>{STYLE}</style>'
    )
    return f'<!doctype html><html lang="en">{head}{body}</html>\n'


def _page(sample: str, row: dict, attrs: dict) -> str:
    labels, lines = attrs.get("labels") or {name: name for name in row}, []
    for name, label in labels.items():
        value, arm = row[name], row.get(f"{name}_arm", "")
        cuts = SIGNATURES[name].risk_cuts if name in SIGNATURES and f"{name}_risk" in row else ()
        further = {
            "lead over the next subtype (near 0: it could be either)": row.get(f"{name}_margin"),
            "risk": row.get(f"{name}_risk", row.get("band") if name == "score" else None),
            "published cut-off": " and ".join(map(str, cuts)),
            "arm": arm,
            "cut off at the end of its scale": "yes" * (row.get(f"{name}_clipped") == "yes"),
        }
        notes = "; ".join(
            f"{what}: {_text(x)}" for what, x in further.items() if pd.notna(x) and x != ""
        )
        peers, place = attrs.get("peers", {}).get(name, {}).get(arm), row.get(f"{name}_percentile")
        among = ""
        if peers and pd.notna(place):
            caption = f"Percentile {place:.0f} among {len(peers)} reference samples"
            among = f"{_histogram(peers, value)}<br><small>{caption}</small>"
        lines.append(
            f"<tr><th>{escape(label)}<td><b>{_text(value)}</b><br><small>{notes}</small><td>{among}"
        )
    remarks = [f"Placed against {attrs['placed']}."] if attrs.get("placed") else []
    remarks += [
        *attrs.get("remarks", ()),
        *(f"{name} could not be given." for name in attrs.get("problems", ())),
    ]
    # Remarks that name other patients stay off this one's page.
    own = [text for text in remarks if not text.startswith(("Sample ", "These "))]
    own += ["This sample was measured elsewhere, and adapted to with its batch."] * (
        row.get("placed") == "adapted as a batch"
    )
    own += ["This sample is unlike the reference. Do not rely on its result."] * (
        sample in attrs.get("unlike", ())
    )
    own += [
        f"{labels[name]} lacks {examples(one.missing, 12)}."
        for name, one in attrs.get("coverage", {}).items()
        if name in labels and one.missing
    ]
    head = f'<h1>{escape(sample)}</h1><p class="notice">{NOTICE}</p><p>{READING}</p>'
    foot = "".join(f"<p>{escape(text)}</p>" for text in own)
    return f"<section>{head}<table>{''.join(lines)}</table>{foot}</section>"


def _text(value: object) -> str:
    if pd.isna(value):
        return "not scored"
    return f"{value:.4g}" if isinstance(value, float) else escape(str(value))


def _histogram(peers: list[float], value: float) -> str:
    """The reference's scores in grey, and this patient's as a line."""
    counts, edges = np.histogram(peers, BINS, (min(*peers, value), max(*peers, value)))
    step, heights = WIDTH / BINS, HEIGHT * counts / counts.max()
    bars = "".join(
        f'<path d="M{2 + at * step:.1f} {HEIGHT}v-{h:.1f}h{step - 1:.1f}v{h:.1f}z"/>'
        for at, h in enumerate(heights)
    )
    x = 2 + WIDTH * (value - edges[0]) / (edges[-1] - edges[0])
    return (
        f'<svg width="{WIDTH + 4}" height="{HEIGHT + 13}" font-size="10"><g fill="#bbb">{bars}</g>'
        f'<path d="M{x:.1f} 0v{HEIGHT}" stroke="#d55e00" stroke-width="3"/>'
        f'<text y="{HEIGHT + 11}">{edges[0]:.3g}</text>'
        f'<text x="{WIDTH}" y="{HEIGHT + 11}" text-anchor="end">{edges[-1]:.3g}</text></svg>'
    )
