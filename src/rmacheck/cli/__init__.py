"""The command line. Commands import what they need when they run, so that --help is instant."""

import gc
import os
import sys
import warnings

import click

from rmacheck import __version__
from rmacheck.cli import (
    diagnosing,
    exploring,
    exporting,
    generating,
    inspecting,
    merging,
    reporting,
    running,
    surveying,
)
from rmacheck.errors import InputWarning, RmacheckError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        *running.COMMANDS,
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
    """Check an MPI library's one-sided accumulate calls against the standard.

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


def _run_command() -> int:
    try:
        with warnings.catch_warnings():
            _show_input_warnings()
            return rmacheck.main(prog_name="rmacheck", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        message, status = "interrupted.", 3
    except RmacheckError as error:
        message, status = str(error), error.status
    except OSError as error:
        message, status = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 3
    except Exception:
        # Python's own status for this is 1, which here would blame the library.
        sys.excepthook(*sys.exc_info())
        message, status = "this is a fault in rmacheck itself.", 3
    click.echo(f"rmacheck: {message}", err=True)
    return status


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would take cores from the races
    gc.disable()  # cases are many, long-lived and free of cycles
    status = _run_command()
    gc.freeze()  # or Python would still go through them all as it ends
    sys.exit(status)
