"""The `prognosig` command. Heavy imports wait until a command needs them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from prognosig.errors import PrognosigError


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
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

    reproduce = commands.add_parser(
        "reproduce", parents=[running], help="run all the papers' notebooks"
    )
    reproduce.add_argument(
        "--data",
        help="compact, simulated or shuffled; default: compact if it can be had, else simulated",
    )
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
    fetch.set_defaults(command=_fetch)
    return parser


def _reproduce(options: argparse.Namespace) -> int:
    from prognosig.compendium.reproduce import reproduce

    return reproduce(options.data, options.quick, options.output, options.fresh)


def _run(options: argparse.Namespace) -> int:
    from prognosig.compendium.reproduce import run_one

    return run_one(
        options.notebook, dict(options.parameters), options.quick, options.output, options.fresh
    )


def _fetch(options: argparse.Namespace) -> int:
    from prognosig.cohorts.datasets import data_set
    from prognosig.sources.locations import cache_folder

    data_set(options.data).prepare()
    print(f"The {options.data} data are in {cache_folder()}.")
    return 0
