"""One MPI job. However it ends, nothing of it is left running."""

import json
import os
import platform
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import psutil

from rmacheck.launch import leftovers
from rmacheck.launch.loaded import Build
from rmacheck.launch.stopping import Stop
from rmacheck.results.settings import WITHHELD

TICK = 0.02
MOST_STARTS = 3  # tries of a launch that ends before its first case
PYTHON = (sys.executable, "-P")  # -P keeps the user's folder off the import path
_SCAFFOLDING = re.compile(
    r"^(.*(/_pytest/|/pluggy/|/pytest/|runpy|libpython).*|(Extension modules|.*rmacheck-(rank|frame)):.*|\s*)\n",
    re.MULTILINE,
)
_FOLDER = re.compile(r"(?<![\w:/.])(/[\w.+-]+)+/")
_STAMP = re.compile(r"^(\[[^]]*\] *)+|(?<=object )0x\w+")  # a time, host or process
_OF_A_REFUSAL = re.compile(r"rmacheck: rank (\d+) (?:got .*|(went on))\n")
_LAST_WORDS = 2  # seconds
_SPAWNING = 1.0  # seconds; a launcher that is ended sooner may leave a rank that it was just starting
# Its input ends without a line only if rmacheck was killed. It then ends the launcher's process group.
_GUARD = ("/bin/sh", "-c", 'read line || kill -s TERM -- "-$0"')
_LOG_ENDS = 1500  # bytes kept from each end of a log


@dataclass
class Launcher:
    command: list[str]  # with the number of ranks
    work: Path  # a folder that all hosts see
    own_settings: dict[str, str] = field(default_factory=dict)  # for the launcher itself
    rank_settings: dict[str, str] = field(default_factory=dict)
    spans_hosts: bool = False
    ranks: int = 2
    left_alone: set[str] = field(default_factory=set)  # variables that the launcher sets in the ranks
    secrets: list[str] = field(default_factory=list)
    ends_with_count: bool = False  # rmacheck has given the number of ranks, as the last word of the command
    build: Build | None = None  # what every launch must load, once the probe has seen it
    slowness: float = 1  # multiplies the time that makes a hang
    widen: Callable[[int], "Launcher"] | None = None  # gives one for more ranks, if rmacheck may choose their number

    def with_at_least(self, ranks: int) -> "Launcher":
        """Itself, if it has enough ranks or can have no more."""
        return self.widen(ranks) if self.widen and ranks > self.ranks else self

    def with_exactly(self, ranks: int) -> "Launcher":
        """Itself, if the number of ranks is among the launcher's own options, or it can have no more."""
        if ranks < self.ranks and self.ends_with_count:
            return replace(self, command=[*self.command[:-1], str(ranks)], ranks=ranks)
        return self.with_at_least(ranks)

    def allowed(self, settings: dict[str, str]) -> dict[str, str]:
        return {name: value for name, value in settings.items() if name not in self.left_alone}

    def line(self, program: list[str], settings: dict[str, str]) -> list[str]:
        """`env` sets variables in the ranks alone, under any launcher and on any host."""
        assignments = [f"{name}={value}" for name, value in (self.allowed(settings) | self.rank_settings).items()]
        return [*self.command, "env", *assignments, *program]


def _without_core_files() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def _is_hydra(process: psutil.Process) -> bool:
    try:
        return process.name().startswith("hydra")
    except psutil.Error:
        return False


def without_old_refusals(log: str) -> str:
    """Keeps only those of the case that each rank is still in."""
    went_on = {line[1]: line.start() for line in _OF_A_REFUSAL.finditer(log) if line[2]}
    return _OF_A_REFUSAL.sub(lambda line: "" if line.start() <= went_on.get(line[1], -1) else line[0], log)


class Job:
    def __init__(self, launcher: Launcher, program: list[str], settings: dict[str, str] | None = None) -> None:
        self._launcher, self._line = launcher, launcher.line(program, settings or {})
        self._log = launcher.work / "log"
        self._record: dict[str, Any] = {"processes": []}
        self.finalized = False

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        _without_core_files()  # inherited; a run may crash hundreds of times
        self._record["temporary"] = tempfile.mkdtemp(prefix="rmacheck-")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                self._line,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | self._launcher.own_settings | {"TMPDIR": self._record["temporary"]},
                start_new_session=True,  # Ctrl-C is ours to handle
            )
        self._guard = subprocess.Popen(
            [*_GUARD, str(self._process.pid)], stdin=subprocess.PIPE, env={}, start_new_session=True
        )
        # Popen.wait with a timeout would wake many times, and take a core from the races.
        self._waiter = threading.Thread(target=self._process.wait, daemon=True)
        self._waiter.start()
        return self

    def report_ranks(self, processes: list[dict[str, Any]]) -> None:
        self._record["processes"] = processes
        (self._launcher.work / "ranks.json").write_text(json.dumps(self._record))

    @property
    def processes(self) -> list[dict[str, Any]]:
        """The ranks, as they described themselves."""
        return self._record["processes"]  # type: ignore[no-any-return]

    def check_ranks(self, processes: list[dict[str, Any]]) -> None:
        """Notes them, and raises RunError unless they have loaded the build that the run began with."""
        self.report_ranks(processes)
        if self._launcher.build:
            self._launcher.build.check(processes)

    def ranks_in_doubt(self) -> bool:
        """Whether a rank on this host has ended. Launchers take up to seconds to follow."""
        return not all(self._local_ranks_alive())

    def has_live_rank(self) -> bool:
        return any(self._local_ranks_alive())

    def _local_ranks_alive(self) -> list[bool]:
        return [psutil.pid_exists(rank["pid"]) for rank in self._record["processes"] if rank["host"] == platform.node()]

    def status(self, wait: float = TICK) -> int | None:
        self._waiter.join(wait)
        return self._process.returncode

    def wait(self, seconds: float, stop: Stop | None = None) -> int | None:
        """None if it is still running after this long, or when the run must stop."""
        for _ in range(int(seconds / TICK) + 1):
            if (status := self.status()) is not None or (stop and stop.reason):
                return status
        return None

    def await_last_words(self) -> None:
        """After a death, lets the launcher say how the rank died. It ends the others meanwhile, so note their files."""
        for rank in self._record["processes"]:
            if rank["host"] == platform.node():
                rank["files"] = sorted({*rank["files"], *leftovers.mapped_files(rank["pid"])})
        self.wait(_LAST_WORDS)

    def log(self) -> str:
        text = without_old_refusals(self._log.read_text(errors="replace"))
        for secret in self._launcher.secrets:
            text = text.replace(secret, WITHHELD)
        return text

    def log_excerpt(self) -> str:
        """Without repeats, or the folders of this machine, since reports get published."""
        text = _FOLDER.sub("", _SCAFFOLDING.sub("", self.log()))
        text = "\n".join({_STAMP.sub("", line): line for line in text.splitlines()}.values()).strip()
        return text if len(text) < 2 * _LOG_ENDS else f"{text[:_LOG_ENDS]}\n[...]\n{text[-_LOG_ENDS:]}"

    def __exit__(self, *_: object) -> None:
        process, launcher = self._process, self._launcher
        children: list[psutil.Process] = []
        if process.poll() is None:
            if not self._record["processes"]:
                self.wait(self._began + _SPAWNING - time.monotonic())
            with suppress(psutil.Error):
                children = psutil.Process(process.pid).children(recursive=True)
            if launcher.spans_hosts or not Path(launcher.command[0]).name.startswith("mpi"):
                # Only the launcher can end its own helpers on other hosts, or its step in a batch system.
                process.terminate()
                self.wait(5)
            elif any(map(_is_hydra, children)):
                # Hydra keeps a file in /tmp, and removes it only if it outlives its ranks, which takes it no time.
                leftovers.end([member for member in children if not _is_hydra(member)])
                self.wait(1)
            leftovers.end(children)
            process.kill()
        self._guard.communicate(b"\n")
        process.wait()
        leftovers.clear(self._record)
        if self._record["processes"] and launcher.spans_hosts and not self.finalized:
            sweep(launcher)
        (launcher.work / "ranks.json").unlink(missing_ok=True)


def sweep(launcher: Launcher) -> None:
    """Clears what the last launch left on any host, even if the run that made it was killed."""
    record = launcher.work / "ranks.json"
    with suppress(OSError, ValueError):
        left = json.loads(record.read_bytes())
        leftovers.clear(left)
        if any(process["host"] != platform.node() for process in left["processes"]):
            with Job(launcher, [*PYTHON, "-m", leftovers.__name__, str(record)]) as job:
                job.wait(30)
