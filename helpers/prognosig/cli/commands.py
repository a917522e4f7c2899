"""The `prognosig` command. Heavy imports wait until a command needs them."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name

from prognosig.errors import FAILED, PrognosigError, options_start_with

COHORTS_HELP = "YAML settings for the original cohorts' clinical fields"
DATA_HELP = "compact, original, simulated or shuffled; default: compact, else simulated"
ON_HELP = "breast-response, breast-survival or lung; catalogue names, GEO series, files or YAML"
READING = {
    "genes": ("PLACE", "rows or columns"),
    "scale": (
        "SCALE",
        "log2, log10, linear, tpm, counts, log_counts, ratio, zscore, ct or delta_ct",
    ),
    "identifiers": ("KIND", "entrez; or other, to keep them as they are"),
    "platform": ("GPL", "the probes' GEO platform: its accession, or its table's file"),
    "sheet": ("NAME", "in a workbook; or an object in an R file"),
    "clinical-sheet": ("NAME", "the same, for the clinical table"),
    "sample-column": ("NAME", "the column of sample IDs"),
    "decimal": ("MARK", "a point or a comma"),
    "ignore": ("A,B", "columns to set aside"),
    "keep": ("A,B", "columns that are samples or genes, however they look"),
    "not-genes": ("A,B", "columns that are clinical"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    if scheduler := options.pop("scheduler", None):
        os.environ["PROGNOSIG_SCHEDULER"] = scheduler
    try:
        with options_start_with("--"):
            return resolve_name(f"prognosig.{options.pop('command')}")(**options)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return FAILED
    except (PrognosigError, OSError) as error:
        print(f"prognosig: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("prognosig: interrupted. The same command will resume.", file=sys.stderr)
        return 130


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "prognosig", description="Reproduce three gene-signature papers, and use their methods."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, help: str, *shared: ArgumentParser) -> Callable:
        """Its options are the keywords of `function`."""
        own = commands.add_parser(name, parents=shared, help=help)
        own.set_defaults(command=function)
        return own.add_argument

    running, reading = ArgumentParser(add_help=False), ArgumentParser(add_help=False)
    add = running.add_argument
    add("--quick", action="store_true", help="fewer trees, repeats and resamples")
    add("--output", type=Path, metavar="FOLDER", help="default: a folder under runs/")
    add("--fresh", action="store_true", help="rerun notebooks that are up to date")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, for the heavy loops")

    reading.add_argument(
        "--clinical", metavar="FILE", default=SUPPRESS, help="a table with a row per sample"
    )
    settings = reading.add_argument_group("reading", "Needed only if the file leaves a doubt.")
    for name, (metavar, text) in READING.items():
        settings.add_argument(f"--{name}", metavar=metavar, default=SUPPRESS, help=text)

    add = command("reproduce", "compendium.reproduce:reproduce", "run all the notebooks", running)
    add("--data", help=DATA_HELP)
    add("--cohorts", default="", metavar="FILE", dest="cohort_settings", help=COHORTS_HELP)

    add = command("run", "compendium.reproduce:run_one", "run one notebook, your way", running)
    add("name", metavar="notebook", help="its number, name or path")
    pair = ("NAME", "VALUE")
    add("-p", nargs=2, action="append", default=[], metavar=pair, dest="given", help="a parameter")

    add = command("fetch", "cli.fetching:fetch", "fill the cache, for working offline")
    add("--data", default="compact", help="the data set (default: compact)")
    add("--cohorts", default="", metavar="FILE", help=COHORTS_HELP)

    add = command("sweep", "compendium.sweep:sweep", "run a notebook over a grid", running)
    add("path", type=Path, metavar="grid", help="YAML: `notebook`, `grid`, and any `parameters`")

    placing = ArgumentParser(add_help=False)
    add = placing.add_argument
    add("--er", metavar="STATUS", help="positive or negative, for a cohort of one ER status")
    add("--centring", default="balanced", help="balanced, on a fixed mix of ER status; or cohort")
    add("--affymetrix", action="store_true", help="the arrays are; needed for purity only")
    add("--report", type=Path, metavar="FOLDER", help="also write a printable page per patient")
    add("--reference", metavar="FILE", default=SUPPRESS, help="a cohort measured like the samples")
    add("--reference-clinical", metavar="FILE", default=SUPPRESS, help="and so for each option")
    for name in [*READING, "er"]:
        add(f"--reference-{name}", default=SUPPRESS, help=SUPPRESS)

    add = command("score", "cli.files:score_file", "score an expression file", reading, placing)
    add("file")
    add(
        "--signatures",
        metavar="A,B",
        help="names, GMT files or tables; default: what the file allows",
    )
    add("--allow-partial", action="store_true", help="score even if many genes are absent")
    add("--save", metavar="MODEL", help="also save the scores' reference, for `apply`")

    add = command("apply", "cli.files:apply_file", "apply a saved model", reading, placing)
    add("path", metavar="model")
    add("file", help="expression; for an applicability model or a forest, a table of patients")

    outcomes = ArgumentParser(add_help=False)
    add = outcomes.add_argument
    add("--outcome", metavar="NAME", help="the clinical column of the event or the response")
    add("--positive", metavar="A,B", help="its label or labels that are the event")
    add("--time", metavar="A,B", help="its time: one column, two, or dates with the start")
    add("--time-unit", default="", metavar="UNIT", help="days, weeks, months or years")
    add("--dates", default="", metavar="ORDER", help="dmy or mdy")
    add(
        "--allow-lopsided-loss", action="store_true", help="even if mostly one outcome lacks a time"
    )

    add = command("inspect", "cli.files:inspect_file", "say how a file is read", reading, outcomes)
    add("file")

    add = command(
        "audit", "cli.auditing:audit_files", "test a signature on cohorts", reading, outcomes
    )
    add("signature", help="a file of genes or of weights, a published name, or a saved model")
    cohorts: dict = {"nargs": "+", "action": "extend", "metavar": "COHORT"}
    add("--on", required=True, help=ON_HELP, **cohorts)
    add("--trained-on", default=[], help="leave out the patients of these", **cohorts)
    add("--covariates", default="", metavar="A,B", help="default: the catalogue's usual ones")
    add("--only", default="", metavar="FILTER", help="such as triple-negative, or grade=2|3")
    add("--horizon", type=float, help="in the first cohort's time unit; default: five years")
    add("--n-nulls", type=int, default=1000, metavar="N", help="random gene lists (1,000)")
    add("--seed", type=int, default=0)
    add("--allow-partial", action="store_true", help="test a cohort with under half of the genes")
    add("--output", type=Path, metavar="FOLDER", help="default: a folder under runs/")
    return parser
