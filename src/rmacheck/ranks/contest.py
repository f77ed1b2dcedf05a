"""One race: repeats its epoch, records what each contender did and saw, and times the overlap."""

import os
import threading
import time
from array import array
from collections.abc import Callable
from functools import lru_cache
from itertools import islice, product
from typing import Any

import psutil
from mpi4py import MPI

from rmacheck.check.overlap import LEAST_PARALLELISM, Timing, parallelism
from rmacheck.check.races import HistoryChecker
from rmacheck.compile.parts import Plan, guard_cells
from rmacheck.compile.race import Race
from rmacheck.ranks.buffers import Buffers
from rmacheck.ranks.derived import DerivedTypes
from rmacheck.ranks.epoch import Epoch, Transfer, as_transfer, operator
from rmacheck.ranks.windows import OpenWindow
from rmacheck.ranks.world import Seat
from rmacheck.standard.representation import Representation

_UNWRITTEN = 0xDD  # no race reaches a value made of this byte

_referee = lru_cache(maxsize=8)(HistoryChecker)  # it remembers the histories that it has judged


class Box(list[Any]):
    """A buffer argument of one integer, for programs that decide their next call from the last."""

    def __init__(self, element: Representation, datatype: MPI.Datatype, value: int) -> None:
        self._integer = element.parts[0]
        self += bytearray(self._integer.encode(value)), 1, datatype

    @property
    def value(self) -> int:
        return int(self._integer.decode(self[0]))


class Contest(Epoch):
    def __init__(
        self, plan: Plan[Race], datatype: MPI.Datatype, window: OpenWindow, seat: Seat, buffers: Buffers
    ) -> None:
        race = self.race = plan.content
        super().__init__(window, seat, plan.case.axes.sync, plan.case.axes.entry, own_locking=race.kind == "exclusive")
        self._datatype, self._extent = datatype, race.element.extent
        self._start = window.starts[seat.target] + plan.image_at
        self._own = window.memory[plan.image_at : plan.image_at + race.target_bytes]
        self._types = DerivedTypes(datatype, self._extent)
        self.referee = _referee(race) if seat.is_target else None
        self.rank = seat.target
        self.contender = seat.team.Get_rank() if seat.team else 0
        played = [0, 1] if race.kind == "threads" else [self.contender]
        self._result = buffers.reserve("result", race.buffer_bytes * len(played))
        self._unwritten = bytes([_UNWRITTEN]) * len(self._result) if race.fetches else b""
        self._gathered = buffers.reserve("gathered", race.buffer_bytes * race.contenders) if race.fetches else None
        self.transfers = []
        # The turns that this rank takes in a program.
        self.turns = range(race.depth if seat.is_origin else 0)
        if seat.is_origin and not race.program:
            origin = buffers.reserve("origin", race.buffer_bytes * len(played))
            origin[:] = b"".join(map(race.origin_image, played))
            self.transfers = self._arguments(played, buffers)
        self.parallelism = 0.0

    def _arguments(self, played: list[int], buffers: Buffers) -> list[Transfer]:
        race, datatype, rank, transfers = self.race, self._datatype, self.rank, list[Transfer]()
        starts = range(0, len(self._result), race.width * self._extent)
        local = zip(buffers.views("origin", starts), buffers.views("result", starts))
        expected = self.box(0) if race.op is None else None
        for contender, slot in product(played, range(race.slots)):
            call, op, shape, _ = race.role(contender, slot)
            disp, count = self._start + race.address(contender, slot) * self._extent, shape.elements
            remote = rank, (disp, shape.count, self._types.of(shape)), disp, operator(op)
            transfers += [
                as_transfer((call, (origin, count, datatype), expected, (result, count, datatype), *remote))
                for origin, result in islice(local, race.depth)
            ]
        return transfers

    def box(self, value: int = 0) -> Box:
        return Box(self.race.element, self._datatype, value)

    def cell(self, index: int) -> int:
        """The displacement of one of a program's cells. The counter is cell 0."""
        return int(self._start + (guard_cells(self.race.element) + index) * self._extent)

    def flush(self) -> None:
        self.window.win.Flush(self.rank)
        # The target spins too, and only a polling call obliges it to serve the others.
        self.seat.comm.Iprobe()

    def took(self, turn: int, number: Box) -> None:
        start = turn * self.race.width * self._extent
        self._result[start : start + self._extent] = number[0]

    def complete(self, requests: list[MPI.Request]) -> None:
        MPI.Request.Waitall(requests)

    def issue(self, make_calls: Callable[[Any, list[Transfer]], None]) -> None:
        """Runs the calls here, or, where the race is between threads, half of them in each of two."""
        if self.race.kind != "threads":
            return make_calls(self.win, self.transfers)
        if self.transfers:
            self._in_threads(make_calls)
        # Spinning here would take a core from the threads.
        done = self.seat.comm.Ibarrier()
        while not done.Test():
            time.sleep(2e-5)

    def _in_threads(self, make_calls: Callable[[Any, list[Transfer]], None]) -> None:
        half, cores = len(self.transfers) // 2, sorted(os.sched_getaffinity(0))
        ready: list[int] = []
        records: list[tuple[float, float, int]] = []

        def contend(number: int) -> None:
            os.sched_setaffinity(0, cores[number::2] or cores)
            core = psutil.Process(threading.get_native_id()).cpu_num()
            ready.append(number)
            while len(ready) < 2:
                time.sleep(0)  # lets go of the GIL
            began = time.perf_counter()
            try:
                make_calls(self.win, self.transfers[number * half : (number + 1) * half])
            except MPI.Exception as error:
                self.refuse(error)
            records.append((began, time.perf_counter(), core))

        threads = [threading.Thread(target=contend, args=(number,)) for number in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        began, ended, used = zip(*records)
        # A library may put a thread to sleep on its lock, so time in calls on separate cores stands for CPU time.
        self.parallelism = (sum(ended) - sum(began)) / (max(ended) - min(began)) if len(set(used)) == 2 else 0.0

    def store(self) -> None:
        if self.seat.is_target:
            self._own[:] = self.race.before
        self._result[: len(self._unwritten)] = self._unwritten

    def before_calls(self) -> None:
        if team := self.seat.team:
            team.Barrier()
            self._span_began = time.perf_counter()
            team.Barrier()
            self._cpu_began, self._began = time.thread_time(), time.perf_counter()

    def after_calls(self) -> None:
        self._issued = time.perf_counter()

    def collect(self) -> None:
        pass

    def load(self) -> None:
        self._final = bytearray(self._own) if self.seat.is_target else None

    def judge(self) -> bool:
        """Collective over the team. Returns whether this trial's contenders overlapped."""
        team, race = self.seat.team, self.race
        if not team:
            return True
        team.Barrier()
        inside, cpu = time.perf_counter() - self._began, time.thread_time() - self._cpu_began
        team.Barrier()
        span = time.perf_counter() - self._span_began
        own = array("d", [span, inside, self._issued - self._began, cpu, self.parallelism, self.refused])
        everyone = own * team.Get_size()
        team.Allgather((own, MPI.DOUBLE), (everyone, MPI.DOUBLE))
        *timings, of_threads, refusals = (everyone[field :: len(own)] for field in range(len(own)))
        self.parallelism = of_threads[1] if race.kind == "threads" else parallelism(list(map(Timing, *timings)))
        if self._gathered is not None and race.kind == "threads":
            team.Bcast((self._gathered if self.referee else self._result, MPI.BYTE), root=1)
        elif self._gathered is not None:
            team.Gather((self._result, MPI.BYTE), (self._gathered, MPI.BYTE))
        if self.referee and not any(refusals):
            self.problems += self.referee.judge(self._final, self._gathered)
        return self.parallelism > LEAST_PARALLELISM

    def finish(self) -> None:
        if not self.refused:
            self._types.free()
