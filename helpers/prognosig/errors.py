"""The errors that users can act on. Each message names the cause and the remedy."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

# Exit statuses: something failed; or all ran, but without a cohort or a signature.
FAILED, INCOMPLETE = 1, 3
# How options start where the user is typing: "--" on the command line, and nothing in Python.
OPTION_PREFIX = ContextVar("option_prefix", default="")


class PrognosigError(Exception):
    """Shown by the command line as a message, without a traceback."""


class InputError(PrognosigError, ValueError):
    """An argument, parameter or file cannot be used as it is.

    Parameters
    ----------
    message : str
        The cause, its place, and the remedy.

    Examples
    --------
    >>> from prognosig import InputError
    >>> issubclass(InputError, ValueError)
    True
    """


class MissingColumn(InputError):
    """A table has no column of the name that was asked for."""


class NoExpression(InputError):
    """A table holds clinical columns only."""


class CoverageError(InputError):
    """Too few of a signature's genes were measured."""


class UnscoredWarning(UserWarning):
    """Some samples lack a value that their score needs, and are NaN in the result.

    Parameters
    ----------
    message : str
        The signature, and the samples.

    Examples
    --------
    >>> from prognosig import UnscoredWarning
    >>> issubclass(UnscoredWarning, UserWarning)
    True
    """


class ElsewhereWarning(UserWarning):
    """Samples were measured unlike a model's own. A whole batch is then adapted to.

    Parameters
    ----------
    message : str
        The samples, and what was done.
    samples : sequence of str
        Those of a batch that are unlike the rest; none if the whole batch is from elsewhere.

    Examples
    --------
    >>> from prognosig import ElsewhereWarning
    >>> issubclass(ElsewhereWarning, UserWarning)
    True
    """

    def __init__(self, message: str, samples: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.samples = list(samples)


class UnknownMix(InputError):
    """A score needs to know a cohort's mix of ER status."""


class SourceUnavailable(PrognosigError):
    """A file is in neither the cache nor the mirror, and could not be downloaded."""


def examples(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, for a message."""
    shown = [str(value) for value in values]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def in_brief(reasons: Iterable[str], limit: int = 20) -> list[str]:
    """Each reason once, and not hundreds of them."""
    distinct = list(dict.fromkeys(reasons))
    return distinct[:limit] + [f"{len(distinct) - limit} more files."] * (len(distinct) > limit)


def require_known(name: object, known: Iterable[str], kind: str, remedy: str = "") -> None:
    """Refuse a name that is not among `known`, suggesting the nearest one."""
    choices = list(known)
    if name not in choices:
        nearest = get_close_matches(str(name), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(
            f"Unknown {kind} {name!r}.{hint} Choose from: {examples(choices, 30)}.{remedy}"
        )


def option(name: str, value: object = None) -> str:
    """An argument as its reader must type it: `scale='tpm'` in Python, `--scale tpm` in a shell."""
    prefix, typed = OPTION_PREFIX.get(), ",".join(value) if isinstance(value, list) else value
    if not prefix:
        return f"`{name}`" if value is None else f"{name}={value!r}"
    if prefix.startswith("-p "):  # a notebook's mapping of settings
        return f'{prefix} "{{{name}: {"..." if value is None else repr(typed)}}}"'
    flag = prefix + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(typed))}"


@contextmanager
def options_start_with(prefix: str) -> Iterator[None]:
    before = OPTION_PREFIX.set(prefix)
    try:
        yield
    finally:
        OPTION_PREFIX.reset(before)


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put the file or cohort in front of any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error
