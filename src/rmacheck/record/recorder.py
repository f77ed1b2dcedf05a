"""Compiles the recorder, runs a command with it preloaded, and writes what it saw."""

import hashlib
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from rmacheck.errors import InputError, RunError
from rmacheck.files import TEMPORARY, write_whole
from rmacheck.folders import GENERATORS
from rmacheck.launch.installation import find_installation
from rmacheck.launch.wrapper import Wrapper
from rmacheck.record.joining import join
from rmacheck.record.recording import Recording, Remark
from rmacheck.record.recording_file import recording_text
from rmacheck.record.sites import Sites
from rmacheck.record.tables import read_table
from rmacheck.report.wording import printable
from rmacheck.results.settings import recordable_command

_LIBRARY = "librmacheck-recorder.so"
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_FIRST_SAVE, _LONGEST_BETWEEN_SAVES = 5.0, 120.0  # seconds


class Recorded(NamedTuple):
    status: int  # the command's, as a shell gives it
    recording: Recording
    processes: int  # that initialised MPI
    calls: int


def compiler_for(command: list[str], mpicc: str | None) -> list[str]:
    """The mpicc beside the command's own launcher, if it names one, or else beside the one on PATH."""
    launchers = (word for word in command if re.fullmatch(r"(mpiexec|mpirun)([.-]\w+)*", Path(word).name))
    launcher = next(filter(shutil.which, [*launchers, "mpiexec", "mpirun"]), command[0])
    installation = find_installation(shlex.quote(launcher), mpicc, dict(os.environ))
    if not installation.compiler:
        raise RunError(
            "no mpicc was found, and the recorder needs that of the application's MPI. Name it with --mpicc."
        )
    return installation.compiler


def _compile(mpicc: Wrapper, arguments: list[str], folder: Path) -> str:
    done = mpicc.run(arguments, folder)
    if done.returncode:
        raise RunError(
            f"{mpicc.command[0]} could not compile the recorder. It needs a C compiler and the MPI's headers; "
            f"--mpicc names another.\n{done.stderr[-1500:].rstrip()}"
        )
    return done.stdout


def build_recorder(compiler: list[str], folder: Path) -> Path:
    """Compiling takes seconds, so the result is kept for as long as the source and the MPI's headers stay the same."""
    mpicc, source, library = Wrapper(compiler), folder / "recorder.c", folder / _LIBRARY
    source.write_text("".join(f'#include "{path.name}"\n' for path in sorted((GENERATORS / "record").glob("*.c"))))
    options = ["-O2", "-fPIC", "-pthread", f"-I{GENERATORS / 'record'}", source.name]
    inputs = repr([_compile(mpicc, [*options, "-E"], folder), mpicc.shown, platform.platform()]).encode()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rmacheck")  # noqa: PTH111
    kept = cache / f"recorder-{hashlib.sha256(inputs).hexdigest()[:32]}.so"
    with suppress(OSError):
        return Path(shutil.copy(kept, library))
    _compile(mpicc, [*options, "-shared", "-Wl,--as-needed", "-o", _LIBRARY, "-ldl"], folder)
    with suppress(OSError):  # a batch job may have no home to write to
        cache.mkdir(parents=True, exist_ok=True)
        Path(shutil.copy(library, cache / folder.name)).replace(kept)
    return library


def preloading(library: Path, environment: dict[str, str]) -> dict[str, str]:
    """The environment, with the recorder in front of any preload of the user's own."""

    def in_front(name: str, value: object) -> dict[str, str]:
        return {name: ":".join(filter(None, [str(value), environment.get(name)]))}

    added = in_front("LD_PRELOAD", library)
    if " " in str(library):  # which parts the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH
        added = in_front("LD_PRELOAD", library.name) | in_front("LD_LIBRARY_PATH", library.parent)
    # Open MPI's launcher gives other hosts only the variables that it is told to.
    forwarded = environment.get("PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*")
    return environment | added | {"PMIX_MCA_pmdl_ompi_include_envars": ",".join([forwarded, *added])}


class _Session:
    def __init__(self, command: list[str], out: Path, folder: Path) -> None:
        self._shown = printable(shlex.join(recordable_command(command)[0]))
        self._out, self._folder, self._sites = out, folder, Sites()

    def save(self, status: int = 0, *, unfinished: bool = False) -> Recorded:
        tables = [table for table in map(read_table, self._folder.glob("table-*")) if table.by_kind["process"]]
        recording = join(self._shown, tables, self._sites)
        if unfinished:
            recording.not_recorded.append(
                Remark("The rest of the run", "this file was saved while the application was still running")
            )
        write_whole(self._out, recording_text(recording))
        calls = sum(entry["times"] for table in tables for entry in table.by_kind["call"])
        return Recorded(status, recording, len(tables), calls)


@contextmanager
def _passing_on_signals(process: subprocess.Popen[bytes], received: list[int]) -> Iterator[None]:
    def pass_on(number: int, _: object) -> None:
        received.append(number)
        # A terminal sends its keys' signals to the command too, and a second one makes mpiexec skip its clean-up.
        if not (number in (signal.SIGINT, signal.SIGQUIT) and _is_in_foreground()):
            process.send_signal(number)

    numbers = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def _is_in_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open() as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _check(command: list[str], out: Path) -> None:
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]} is not a program here, so there is nothing to record.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file for the recording.")
    if out.exists() and any(os.path.lexists(word) and Path(word).resolve() == out.resolve() for word in command):
        raise InputError(f"the command itself names {out}, which the recording would replace. Name another file.")
    if re.search("[:;$]", str(out.absolute().parent)):
        raise InputError(
            f"nothing can be preloaded from {out.absolute().parent}, whose name has : or ; or $. Name another."
        )


def _wait(process: subprocess.Popen[bytes], session: _Session, signals: list[int]) -> None:
    """Saves now and then, and after each signal, since a batch system may go on to kill rmacheck too."""
    pause, due = _FIRST_SAVE, time.monotonic() + _FIRST_SAVE
    while process.poll() is None:
        if signals or time.monotonic() > due:
            signals.clear()
            with suppress(OSError, KeyError):  # a table that is being written may refer to what is not there yet
                session.save(unfinished=True)
            pause = min(2 * pause, _LONGEST_BETWEEN_SAVES)
            due = time.monotonic() + pause
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.2)


def record(command: list[str], out: Path, mpicc: str | None) -> Recorded:
    """The recorder and its tables lie in a temporary folder beside `out`, which all hosts must share."""
    _check(command, out)
    compiler = compiler_for(command, mpicc)
    out.parent.mkdir(parents=True, exist_ok=True)
    beside = out.parent if out.is_file() or not out.exists() else Path()  # as for /dev/stdout
    with tempfile.TemporaryDirectory(prefix=TEMPORARY, dir=beside.absolute(), ignore_cleanup_errors=True) as folder:
        environment = preloading(build_recorder(compiler, Path(folder)), dict(os.environ))
        session, signals = _Session(command, out, Path(folder)), list[int]()
        process = subprocess.Popen(command, env=environment, close_fds=False)
        with _passing_on_signals(process, signals):
            _wait(process, session, signals)
            return session.save(128 - process.returncode if process.returncode < 0 else process.returncode)
