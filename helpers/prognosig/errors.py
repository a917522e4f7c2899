"""The errors that users can act on. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

# Exit statuses: something failed; or all ran, but without a cohort or a signature.
FAILED, INCOMPLETE = 1, 3


class PrognosigError(Exception):
    """Shown by the command line as a message, without a traceback."""


class InputError(PrognosigError, ValueError):
    """An argument, parameter or file cannot be used as it is."""


class MissingColumn(InputError):
    """A table has no column of the name that was asked for."""


class CoverageError(InputError):
    """Too few of a signature's genes were measured."""

    def __init__(
        self, message: str, found: Iterable[str] = (), missing: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.found, self.missing = tuple(found), tuple(missing)


class SourceUnavailable(PrognosigError):
    """A file is in neither the cache nor the mirror, and could not be downloaded."""


def examples(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, for a message."""
    shown = [str(value) for value in values]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def require_known(name: object, known: Iterable[str], kind: str) -> None:
    """Refuse a name that is not among `known`, suggesting the nearest one."""
    choices = list(known)
    if name not in choices:
        nearest = get_close_matches(str(name), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {examples(choices, 30)}.")
