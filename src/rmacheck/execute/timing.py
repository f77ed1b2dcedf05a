"""Starts the contenders of a race together, and notes when each of their calls is issued."""

import ctypes
import os
import threading
import time
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from random import random
from typing import TypeVar

import numpy as np
from mpi4py import MPI

from rmacheck.check.record import Timeline
from rmacheck.program.contents import Cells

_LEAD = 15e-6  # seconds in which every rank of a host can leave an Allgather
_BEAT = 4e-6  # seconds between the instants at which calls in step, or abreast, may start
# The most that each is put off. On some pairs of cores, two calls that start at one instant never collide, so their
# distance must vary. A third of this, or twice as much, finds fewer lost updates.
_SCATTER = 1e-6
_Call = TypeVar("_Call")
_HOST_NUMBER = zlib.crc32(os.uname().nodename.encode())
_current_core: Callable[[], int] = ctypes.PyDLL(None).sched_getcpu


def _move_off(taken: set[int]) -> None:
    """Ranks that yield to each other may stay on one core for seconds, although they are allowed another."""
    allowed = os.sched_getaffinity(0)
    if allowed - taken:
        os.sched_setaffinity(0, allowed - taken)
        os.sched_setaffinity(0, allowed)


class Stopwatch:
    def __init__(self, team: MPI.Intracomm) -> None:
        """Collective. It returns on all ranks at one instant, as nearly as their clocks allow.

        A barrier would let one rank go a few calls ahead, which is all that a short race has.
        """
        own = array("d", [time.perf_counter(), _HOST_NUMBER, _current_core()])
        everyone = own * team.Get_size()
        team.Allgather((own, MPI.DOUBLE), (everyone, MPI.DOUBLE))
        self._start, latest = time.perf_counter(), max(everyone[::3])
        hosts, cores = everyone[1::3], everyone[2::3]
        # Containers on one host may have clocks of their own.
        if len(set(hosts)) == 1 and abs(latest - self._start) < 1:
            self._start = latest + _LEAD
        if (own[1], own[2]) in list(zip(hosts, cores))[: team.Get_rank()]:
            _move_off({int(core) for host, core in zip(hosts, cores) if host == _HOST_NUMBER})
        self._threads: dict[int, tuple[int, list[float], list[Cells]]] = {}

    def timed(self, calls: Iterator[_Call], reach: Cells, pace: str) -> Iterator[_Call]:
        """Gives each call when it is due, and notes the time."""
        own = self._threads.get(thread := threading.get_ident())
        _, times, reaches = own or self._threads.setdefault(thread, (_current_core(), [], []))
        reaches.append(reach)
        now, due, in_step, abreast = time.perf_counter, self._start, pace == "in_step", pace == "abreast"
        for call in calls:
            if in_step and (late := now() - self._start) > 0:
                due = self._start + late - late % _BEAT + _BEAT + random() * _SCATTER
            elif abreast:
                due = self._start + len(times) * _BEAT + random() * _SCATTER
            while (issued := now()) < due:
                pass
            times.append(issued)
            yield call

    def timelines(self) -> list[Timeline]:
        found = []
        for core, times, reaches in self._threads.values():
            if times:
                since_the_start, reach = np.array(times) - self._start, np.concatenate(reaches)[: len(times)]
                found.append(Timeline((_HOST_NUMBER, core), since_the_start.tobytes(), reach.tobytes()))
        return found


def in_threads(bodies: Sequence[Callable[[], None]], *, apart: bool) -> None:
    """Runs each in a thread of its own, all starting together. With `apart`, they are kept on different cores."""
    cores, ready, errors = sorted(os.sched_getaffinity(0)), list[int](), list[Exception]()

    def run(number: int) -> None:
        if apart:
            os.sched_setaffinity(0, cores[number :: len(bodies)] or cores)
        ready.append(number)
        while len(ready) < len(bodies):
            time.sleep(0)  # lets go of the GIL
        try:
            bodies[number]()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(number,)) for number in range(len(bodies))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]
