"""What the ranks tell the launcher: rank 0 writes a journal of JSON lines, and any rank may write to the log.

The journal holds one outcome for each case, in the order of the batch, so the first case without one is running.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from rmacheck.check.outcome import Outcome

OWN_ERROR = "rmacheck: internal error"  # in a launch's log, followed by a traceback
LEFT_A_CASE = "rmacheck: the test left a case:"  # followed by the reason
FRAME = "rmacheck-frame:"  # followed by a host, a process, a thread, and an offset and a file, or by END_OF_STACK
END_OF_STACK = "end"
SHOW_STACK = signal.SIGRTMAX - 3  # asks a rank for its stack; no MPI library is known to use it


def _is_bare(outcome: Mapping[str, Any]) -> bool:
    return len(outcome) == 2 and "placement" in outcome


class JournalWriter:
    """Unbuffered, so that a crash loses nothing."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._bare_lines: dict[tuple[object, ...], bytes] = {}

    def event(self, **fields: Any) -> None:
        os.write(self._file, json.dumps(fields).encode() + b"\n")

    def outcome(self, outcome: Outcome) -> None:
        if not _is_bare(outcome):
            return self.event(**outcome)
        key = tuple(outcome.values())
        if key not in self._bare_lines:
            self._bare_lines[key] = json.dumps(outcome).encode() + b"\n"
        os.write(self._file, self._bare_lines[key])

    def publish(self) -> None:
        """Makes what was written visible from other hosts."""
        os.fsync(self._file)


def _interned(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_interned, value))
    return sys.intern(value) if isinstance(value, str) else value


@lru_cache(maxsize=1 << 10)
def _entry(line: bytes) -> Any:
    """The launcher keeps every outcome, so equal ones share one object, and others share their words."""
    return json.loads(line, object_pairs_hook=lambda pairs: {sys.intern(key): _interned(each) for key, each in pairs})


class JournalReader:
    def __init__(self, path: Path) -> None:
        path.write_bytes(b"")
        self._path, self._position = path, 0

    def news(self) -> Iterator[dict[str, Any]]:
        # NFS promises fresh data only to a file that is opened anew.
        with self._path.open("rb") as file:
            file.seek(self._position)
            whole, newline, _ = file.read().rpartition(b"\n")
        self._position += len(whole) + len(newline)
        return map(_entry, whole.splitlines())
