"""Carries out the steps of a synchronisation mode around a test's calls."""

import sys
import time
import traceback
from collections.abc import Callable
from functools import cache, partial
from types import TracebackType
from typing import Any, NamedTuple

from mpi4py import MPI

from rmacheck.check.problem import Problem
from rmacheck.ranks.direct import DirectWindow
from rmacheck.ranks.windows import OpenWindow
from rmacheck.ranks.world import Seat
from rmacheck.standard.tables import SYNC_MODES, Step

Action = Callable[[], Any] | str  # a string names a method of the epoch


class Transfer(NamedTuple):
    """The arguments of one call, as mpi4py takes them."""

    call: str | None  # None: the call under test
    origin: Any
    compare: Any
    result: Any
    rank: int
    target: tuple[int, int, MPI.Datatype]
    disp: int
    op: MPI.Op


as_transfer: Callable[[tuple[Any, ...]], Transfer] = partial(tuple.__new__, Transfer)  # Transfer._make, but in C


def operator(name: str | None) -> MPI.Op:
    found: MPI.Op = getattr(MPI, name or "OP_NULL")
    return found


@cache
def _group(comm: int, ranks: tuple[int, ...]) -> MPI.Group:
    return MPI.Comm.fromhandle(comm).Get_group().Incl(ranks)


def _poll(win: MPI.Win) -> None:
    while not win.Test():
        pass


def _action(step: Step, win: MPI.Win, seat: Seat) -> Action:
    assertion = sum(getattr(MPI, f"MODE_{name}") for name in step.arguments if name.startswith("NO"))
    match step.action:
        case "barrier":
            return seat.comm.Barrier
        case "pause":
            return partial(time.sleep, 0.0005)
        case "post":
            return partial(win.Post, _group(seat.comm.handle, seat.origins), assertion)
        case "start":
            return partial(win.Start, _group(seat.comm.handle, (seat.target,)), assertion)
        case "test":
            return partial(_poll, win)
        case "lock":
            kind = MPI.LOCK_EXCLUSIVE if "EXCLUSIVE" in step.arguments else MPI.LOCK_SHARED
            return partial(win.Lock, seat.target, kind, assertion)
        case "lock_own":
            return partial(win.Lock, seat.comm.Get_rank(), MPI.LOCK_EXCLUSIVE)
        case "unlock_own":
            return partial(win.Unlock, seat.comm.Get_rank())
        case "fence" | "lock_all":
            return partial(getattr(win, step.action.capitalize()), assertion)
        case "unlock" | "flush" | "flush_local":
            return partial(getattr(win, step.action.capitalize()), seat.target)
        case "complete" | "wait" | "sync" | "unlock_all" | "flush_all" | "flush_local_all":
            return partial(getattr(win, step.action.capitalize()))
    return step.action


def _compile(sync: str, win: MPI.Win, seat: Seat, own_locking: bool) -> tuple[list[Action], list[Action]]:
    plays = {"all": True, "origin": seat.is_origin, "target": seat.is_target}
    steps = SYNC_MODES[sync].steps
    calls = [step.action for step in steps].index("calls")
    skipped = ("lock", "unlock") if own_locking else ()
    opening, closing = (
        [_action(step, win, seat) for step in part if plays[step.who] and step.action not in skipped]
        for part in (steps[:calls], steps[calls + 1 :])
    )
    return opening, closing


@cache
def _class_name(number: int) -> str:
    return next((name for name in dir(MPI) if name.startswith("ERR_") and getattr(MPI, name) == number), "ERR_UNKNOWN")


def describe_error(error: MPI.Exception) -> str:
    lines = [line.strip() for line in error.Get_error_string().splitlines() if line.strip()]
    return f"MPI_{_class_name(error.Get_error_class())} ({lines[-1][:200] if lines else 'no message'})"


class Epoch:
    """`with trial as win:` opens the epoch; leaving the block closes it and checks the data.

    An error never cuts the steps short, since the other ranks are waiting in theirs.
    """

    transfers: list[Transfer]

    def __init__(self, window: OpenWindow, seat: Seat, sync: str, entry: str, *, own_locking: bool = False) -> None:
        self.window, self.seat = window, seat
        key = sync, seat, own_locking
        if key not in window.epochs:
            window.epochs[key] = _compile(sync, window.win, seat, own_locking)
        self._opening, self._closing = window.epochs[key]
        self.win: Any = window.win if entry == "binding" else DirectWindow(window.win, entry)
        self.problems: list[Problem] = []
        self.own_error: str | None = None
        self.refused = self.spoilt = self.ran = False

    def refuse(self, error: MPI.Exception) -> None:
        detail = describe_error(error)
        if not self.refused:
            # If the epoch then cannot be closed, the log is all that tells why.
            print(f"rmacheck: rank {MPI.COMM_WORLD.Get_rank()} got {detail}", file=sys.stderr, flush=True)
            self.problems.append(Problem("refused", detail))
        # A call whose arguments were turned down never began. After any other error, the state is undefined.
        self.spoilt = self.spoilt or self.refused or error.Get_error_class() not in (MPI.ERR_TYPE, MPI.ERR_OP)
        self.refused, self.transfers = True, []

    def _take(self, actions: list[Action]) -> None:
        for action in actions:
            try:
                getattr(self, action)() if isinstance(action, str) else action()
            except MPI.Exception as error:
                self.refuse(error)

    def __enter__(self) -> Any:
        self._take(self._opening)
        self.before_calls()
        return self.win

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        if isinstance(error, MPI.Exception):
            self.refuse(error)
        elif isinstance(error, Exception):
            self.own_error = "".join(traceback.format_exception(error))
        elif error:
            return False
        self.after_calls()
        self._take(self._closing)
        self.ran = True
        return True

    def before_calls(self) -> None:
        pass

    def after_calls(self) -> None:
        pass
