"""The command `record`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rmacheck.cli.options import COMMAND_LINE, PATH
from rmacheck.errors import RunError

if TYPE_CHECKING:
    from rmacheck.record.recorder import Recorded


def _why_nothing(recorded: "Recorded") -> str:
    if not recorded.processes:
        return (
            "no process initialised MPI with the recorder loaded. The application may have failed before that, or be "
            "linked statically, or a script or launcher may have replaced or dropped LD_PRELOAD"
        )
    if not recorded.recording.library:
        return "the application runs on another MPI than the recorder was compiled for"
    return "the application initialised MPI, but made no one-sided call"


def _tell(recorded: "Recorded", out: Path) -> None:
    """Everything goes to the error stream, so that the output is the application's alone."""
    import shlex

    from rmacheck.report.application import remark_in_words
    from rmacheck.report.wording import counted, printable

    recording = recorded.recording
    lines = [f"not recorded: {remark_in_words(remark._asdict())}" for remark in recording.not_recorded]
    lines += [f"misuse of MPI: {remark_in_words(remark._asdict())}" for remark in recording.misuse]
    if recorded.status:
        lines.append(f"the command ended with status {recorded.status}.")
    if recorded.calls:
        uses = sum(1 + len(window.calls) + len(window.sequences) for window in recording.windows)
        lines.append(
            f"recorded {counted(recorded.calls, 'one-sided call')} of {counted(recording.ranks, 'rank')} on "
            f"{recording.library}, as {counted(uses, 'distinct use')}."
        )
        lines.append(f"for the answer: rmacheck run --cases {shlex.quote(str(out))}")
    else:
        lines.append(f"no RMA call was recorded: {_why_nothing(recorded)}.")
    for line in lines:
        click.echo(printable(f"rmacheck: {line}"), err=True)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--out", required=True, type=PATH, metavar="FILE", help="The recording, in a folder that all hosts share."
)
@click.option("--mpicc", type=COMMAND_LINE, metavar="'COMMAND'", help="The compiler of the application's MPI.")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def record(out: Path, mpicc: str | None, command: tuple[str, ...]) -> int:
    """Run an application, and record how it uses one-sided calls.

    `rmacheck run --cases FILE` then tells whether an MPI library gets those uses right. The status is the command's,
    or 3 if no RMA call was recorded.
    """
    from rmacheck.record import recorder

    recorded = recorder.record(list(command), out, mpicc)
    _tell(recorded, out)
    return recorded.status if recorded.calls else RunError.status


COMMANDS = [record]
