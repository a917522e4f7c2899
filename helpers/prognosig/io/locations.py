"""Where the project's files are, in a checkout and in an installed wheel alike."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
IN_CHECKOUT = not (PACKAGE / "bundled").is_dir()
PROJECT = PACKAGE.parents[1] if IN_CHECKOUT else PACKAGE / "bundled"
NOTEBOOKS = PROJECT / "notebooks"
FIGURES = PROJECT / "figures"
REGISTRY = PROJECT / "data" / "sources.toml"
PUBLISHED = PROJECT / "data" / "published"


def workspace() -> Path:
    """The folder that holds `runs/` and `data/cache/`."""
    return PROJECT if IN_CHECKOUT else Path.cwd()


def cache_folder() -> Path:
    return Path(os.environ.get("PROGNOSIG_CACHE") or workspace() / "data" / "cache").resolve()
