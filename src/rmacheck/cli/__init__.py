"""The command line. Commands import what they need when they run, so that --help is instant."""

import difflib
import gc
import os
import sys
import warnings
from contextlib import suppress

import click

from rmacheck import __version__
from rmacheck.cli import (
    diagnosing,
    exploring,
    exporting,
    generating,
    inspecting,
    merging,
    recording,
    reporting,
    running,
    surveying,
)
from rmacheck.errors import InputError, InputWarning, RmacheckError, RunError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        *running.COMMANDS,
        *recording.COMMANDS,
        *surveying.COMMANDS,
        *exploring.COMMANDS,
        *diagnosing.COMMANDS,
        *merging.COMMANDS,
        *exporting.COMMANDS,
        *reporting.COMMANDS,
        *inspecting.COMMANDS,
        *generating.COMMANDS,
    ],
)
@click.version_option(__version__, prog_name="rmacheck")
def rmacheck() -> None:
    """Check an MPI library's one-sided calls against the standard.

    Exit status: 0 nothing unexpected, 1 the library failed something unexpected, 2 bad usage or input,
    3 the run could not be carried out or was interrupted.
    """


def _show_input_warnings() -> None:
    shown = set[str]()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        from rmacheck.cli.console import warn

        if str(message) not in shown:  # a file may be read twice
            shown.add(str(message))
            warn(str(message))

    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = show


def _report(error: BaseException) -> int:
    """Says what ended the command, and returns its exit status."""
    if isinstance(error, click.ClickException):
        error.show()
        return InputError.status
    if isinstance(error, SystemExit):
        # click exits with 1 if the reader of its output has gone, and with 0 after completing a word for a shell.
        return RunError.status if error.code else 0
    if isinstance(error, (click.Abort, KeyboardInterrupt)):
        message = "interrupted."
    elif isinstance(error, RmacheckError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror or error}."
    else:
        sys.excepthook(type(error), error, error.__traceback__)
        message = "this is a fault in rmacheck itself."
    click.echo(f"rmacheck: {message}", err=True)
    return error.status if isinstance(error, RmacheckError) else RunError.status


def _is_bisecting(arguments: list[str]) -> bool:
    """Reads the bare words, since the command line may not parse. A mistyped --bisect counts too."""
    options = [word.partition("=")[0] for word in arguments if word.startswith("-")]
    return bool(difflib.get_close_matches("--bisect", options, cutoff=0.8))


def _run_command() -> int:
    """Lets no exception through: Python's own status for one is 1, which here would blame the library."""
    try:
        with warnings.catch_warnings():
            _show_input_warnings()
            return rmacheck.main(prog_name="rmacheck", standalone_mode=False) or 0
    except BaseException as error:
        status = RunError.status
        with suppress(OSError):  # the message may be as impossible to write as the output was
            status = _report(error)
        return running.END_THE_BISECTION if _is_bisecting(sys.argv[1:]) else status


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would take cores from the races
    gc.disable()  # cases are many, long-lived and free of cycles
    status = _run_command()
    gc.freeze()  # or Python would still go through them all as it ends
    sys.exit(status)
