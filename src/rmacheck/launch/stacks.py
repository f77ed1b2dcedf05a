"""The native stacks of a crash or hang, from the frames that the ranks write to the log."""

import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypedDict

from rmacheck.exchange.journal import END_OF_STACK, FRAME, SHOW_STACK
from rmacheck.launch import debuggers
from rmacheck.launch.job import TICK, Job
from rmacheck.launch.symbols import address_of, function_at

_FRAME = re.compile(rf"{FRAME} (\S+) (\d+) (\d+) (?:{END_OF_STACK}|([0-9a-f]+) (.+))$", re.MULTILINE)
# As glibc prints a frame. MPICH does so when an assertion fails, and then ends without a signal.
_PRINTED_FRAME = re.compile(r"(/[^\s(]+)\((\w*)\+0x([0-9a-f]+)\) ?\[0x")
_OF_PYTHON = re.compile(r"/mpi4py/|/numpy|\.cpython-|libffi|(^|/)(lib)?python[\d.]*(\.so[\d.]*)?$")
_OF_THE_SYSTEM = re.compile(r"/libc[.-]|/libpthread|vdso|^\?$")
_MPI_CALL = re.compile(r"P?MPI_[A-Z][a-z_0-9]*")
# A rank that waits in an earlier one of these is nearer to the cause of a hang, since the others may wait for it.
_BY_NEARNESS = (
    re.compile(r"(?i)P?MPI_(R?(get_)?accumulate|R?put|R?get|Fetch_and_op|Compare_and_swap)(_c)?"),
    re.compile(r"P?MPI_Win_(lock|unlock|flush|start|complete)\w*"),
    re.compile(r"P?MPI_(Wait|Test)\w*"),
    re.compile(r"P?MPI_Win_\w+"),
    _MPI_CALL,
)
_FOR_AN_ANSWER = 0.5  # seconds


class Stacks(TypedDict, total=False):
    """The keys that an outcome or a death gains."""

    stack: list[str]
    stacks: list[list[str]]


class Frame(NamedTuple):
    file: str
    offset: int


Thread = tuple[str, int, int]  # a host, a process and a thread
_names: dict[Frame, str | None] = {}
_without_debug_symbols: set[str] = set()


def _shown_stacks(log: str) -> dict[Thread, list[Frame]]:
    """The last whole stack of each thread."""
    whole, begun = dict[Thread, list[Frame]](), dict[Thread, list[Frame]]()
    for host, pid, number, offset, file in _FRAME.findall(log):
        thread = host, int(pid), int(number)
        if file:
            begun.setdefault(thread, []).append(Frame(file, int(offset, 16)))
        else:
            whole[thread] = _below_the_handlers(begun.pop(thread, []))
    return whole


def _below_the_handlers(frames: list[Frame]) -> list[Frame]:
    """Each signal handler returns to the same place in the C library, which is the first that the stack shows of it."""
    way_back = next((frame for frame in frames if _OF_THE_SYSTEM.search(frame.file)), None)
    return frames[max((at + 1 for at, frame in enumerate(frames) if frame == way_back), default=0) :]


def _learn_names(file: str, offsets: list[int]) -> None:
    # A return address lies just after its call, which may be the last instruction of its function.
    found = {offset: function_at(Path(file), offset - 1) or function_at(Path(file), offset) for offset in offsets}
    unnamed = [offset - 1 for offset, name in found.items() if not name]
    if unnamed and file not in _without_debug_symbols:
        by_gdb = debuggers.functions_at(Path(file), unnamed)
        found |= {offset + 1: name for offset, name in by_gdb.items()}
        if not by_gdb:
            _without_debug_symbols.add(file)
    # A compiler names the pieces into which it cuts a function, as in f.part.0 and f.cold.
    _names.update({Frame(file, offset): name and name.partition(".")[0] for offset, name in found.items()})


def _named(frames: list[Frame]) -> list[str]:
    """Python's frames are left out, unless the fault struck in one."""
    native = list(takewhile(lambda frame: not _OF_PYTHON.search(frame.file), frames)) or frames[:1]
    for file in {frame.file for frame in native if frame not in _names}:
        _learn_names(file, [frame.offset for frame in native if frame.file == file and frame not in _names])
    names = [_names[frame] or f"{Path(frame.file).name}+{frame.offset:#x}" for frame in native]
    return names[names.index("abort") :] if "abort" in names else names


def _wait_until(condition: Callable[[], bool]) -> None:
    for _ in range(int(_FOR_AN_ANSWER / TICK)):
        if condition():
            return
        time.sleep(TICK)


def stack_of_a_crash(job: Job) -> Stacks:
    _wait_until(lambda: job.status(0) is not None or bool(_shown_stacks(job.log())))
    log = job.log()
    printed = [
        Frame(file, address_of(Path(file), name) + int(offset, 16) if name else int(offset, 16))
        for file, name, offset in _PRINTED_FRAME.findall(log)
    ]
    stack = _named(next(iter(_shown_stacks(log).values()), printed))
    return {"stack": stack} if stack else {}


def _nearness(stack: list[str]) -> list[bool]:
    return [any(map(calls.fullmatch, stack)) for calls in _BY_NEARNESS]


def _up_to_the_call(stack: list[str]) -> list[str]:
    return stack[: max((at + 1 for at, name in enumerate(stack) if _MPI_CALL.fullmatch(name)), default=1)]


def stacks_of_a_hang(job: Job) -> Stacks:
    """Ranks on other hosts cannot be asked, and show their stacks by themselves shortly before the timeout."""
    ranks = [(process["host"], process["pid"]) for process in job.processes]
    asked = [pid for host, pid in ranks if host == platform.node()]
    for pid in asked:
        with suppress(OSError):
            os.kill(pid, SHOW_STACK)
    _wait_until(lambda: _shown_stacks(job.log()).keys() >= {(platform.node(), pid, pid) for pid in asked})
    shown, stacks = _shown_stacks(job.log()), []
    for host, pid in ranks:
        of_its_threads = [_named(frames) for thread, frames in shown.items() if thread[:2] == (host, pid)]
        if not of_its_threads and host == platform.node():  # it has blocked the signal, or has been stopped
            of_its_threads = [_up_to_the_call(debuggers.stack_of_process(pid))]
        stacks.append(max(of_its_threads, key=_nearness, default=[]))
    return {"stack": max(stacks, key=_nearness), "stacks": stacks} if any(stacks) else {}
