"""The `prognosig` command. Heavy imports wait until a command needs them."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from prognosig.errors import INCOMPLETE, PrognosigError

COHORTS_HELP = "YAML settings for the original cohorts' clinical fields"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if getattr(options, "scheduler", None):
        os.environ["PROGNOSIG_SCHEDULER"] = options.scheduler
    try:
        return options.command(options)
    except (PrognosigError, OSError) as error:
        print(f"prognosig: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("prognosig: interrupted. The same command will resume.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "prognosig", description="Reproduce three gene-signature papers, and use their methods."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    running = argparse.ArgumentParser(add_help=False)
    running.add_argument("--quick", action="store_true", help="fewer trees, repeats and resamples")
    running.add_argument(
        "--output", type=Path, metavar="FOLDER", help="default: a folder under runs/"
    )
    running.add_argument("--fresh", action="store_true", help="rerun notebooks that are up to date")
    running.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler, for the heavy loops"
    )

    reproduce = commands.add_parser(
        "reproduce", parents=[running], help="run all the papers' notebooks"
    )
    reproduce.add_argument(
        "--data",
        help="compact, original, simulated or shuffled; default: compact, else simulated",
    )
    reproduce.add_argument("--cohorts", default="", metavar="FILE", help=COHORTS_HELP)
    reproduce.set_defaults(command=_reproduce)

    run = commands.add_parser(
        "run", parents=[running], help="run one notebook, with your parameters"
    )
    run.add_argument("notebook", help="its number, name or path")
    run.add_argument(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        dest="parameters",
        help="set a parameter",
    )
    run.set_defaults(command=_run)

    fetch = commands.add_parser("fetch", help="fill the cache, for working offline")
    fetch.add_argument("--data", default="compact", help="the data set (default: compact)")
    fetch.add_argument("--cohorts", default="", metavar="FILE", help=COHORTS_HELP)
    fetch.set_defaults(command=_fetch)

    sweep = commands.add_parser(
        "sweep", parents=[running], help="run a notebook over a grid of parameters"
    )
    sweep.add_argument(
        "grid", type=Path, help="a YAML file with `notebook`, `grid` and optionally `parameters`"
    )
    sweep.set_defaults(command=_sweep)

    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument("--clinical", metavar="FILE", help="a table with a row per sample")
    reading.add_argument(
        "--genes",
        choices=["rows", "columns"],
        default="auto",
        help="where the genes are, if that cannot be told",
    )
    reading.add_argument(
        "--scale",
        choices=["log2", "linear", "tpm", "counts"],
        default="auto",
        help="what the values are, if that cannot be told",
    )
    reading.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, if that cannot be told",
    )
    reading.add_argument(
        "--sample-column", default="", metavar="NAME", help="the clinical column of sample IDs"
    )

    score = commands.add_parser(
        "score", parents=[reading], help="score an expression file; CSV on standard output"
    )
    score.add_argument("file")
    score.add_argument(
        "--signatures", metavar="A,B", help="default: every packaged one that the file allows"
    )
    score.add_argument(
        "--reference", metavar="FILE", help="place the samples against this cohort, not each other"
    )
    score.add_argument(
        "--allow-partial",
        action="store_true",
        help="score a signature even if many genes are absent",
    )
    score.add_argument(
        "--save", metavar="MODEL", help="also save the scores' reference, for `apply`"
    )
    score.set_defaults(command=_score)

    apply = commands.add_parser(
        "apply", parents=[reading], help="apply a saved model; CSV on standard output"
    )
    apply.add_argument("model")
    apply.add_argument(
        "file", help="expression; for an applicability model or a forest, a table of patients"
    )
    apply.set_defaults(command=_apply)
    return parser


def _reproduce(options: argparse.Namespace) -> int:
    from prognosig.compendium.reproduce import reproduce

    return reproduce(options.data, options.quick, options.output, options.fresh, options.cohorts)


def _run(options: argparse.Namespace) -> int:
    from prognosig.compendium.reproduce import run_one

    return run_one(
        options.notebook, dict(options.parameters), options.quick, options.output, options.fresh
    )


def _fetch(options: argparse.Namespace) -> int:
    from prognosig.cohorts.datasets import data_set
    from prognosig.sources.locations import cache_folder

    missing = data_set(options.data, options.cohorts).prepare()
    for reason in dict.fromkeys(missing.values()):
        print(f"To supply by hand: {reason}\n")
    print(f"The {options.data} data{' that could be had' * bool(missing)} are in {cache_folder()}.")
    return INCOMPLETE if missing else 0


def _sweep(options: argparse.Namespace) -> int:
    from prognosig.compendium.sweep import sweep

    return sweep(options.grid, options.quick, options.output, options.fresh)


def _score(options: argparse.Namespace) -> int:
    from prognosig.compendium.file_commands import score_file

    return score_file(options)


def _apply(options: argparse.Namespace) -> int:
    from prognosig.compendium.file_commands import apply_model

    return apply_model(options)
