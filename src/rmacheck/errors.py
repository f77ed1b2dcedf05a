"""Errors that end a command with a message and an exit status instead of a traceback."""

import difflib
from collections.abc import Iterable


class RmacheckError(Exception):
    status = 3


class InputError(RmacheckError):
    """The command line or a file is wrong."""

    status = 2


class InputWarning(UserWarning):
    """A file is valid, but probably does not say what was meant."""


class RunError(RmacheckError):
    """The run could not be carried out."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold().removeprefix("mpi_"), by_folded, n=1, cutoff=0.5)
    way_out = f"Did you mean {by_folded[nearest[0]]}?" if nearest else f"Use one of: {', '.join(by_folded.values())}."
    return InputError(f"unknown {kind} {name[:80]!r}. {way_out}")
