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
from rmacheck.execute.buffers import Buffers
from rmacheck.execute.calls import BoundCall, as_bound, issue, operator
from rmacheck.execute.execution import HandleOf
from rmacheck.execute.trial import Trial
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role
from rmacheck.program.form import Contend, Program, Step
from rmacheck.program.pattern import guard_cells
from rmacheck.program.race import Race
from rmacheck.standard.representation import Representation

_UNWRITTEN = 0xDD  # no race reaches a value made of this byte

_checker = lru_cache(maxsize=8)(HistoryChecker)


class Box(list[Any]):
    """A buffer argument of one integer, for algorithms that decide their next call from the last."""

    def __init__(self, element: Representation, datatype: MPI.Datatype, value: int) -> None:
        self._integer = element.parts[0]
        self += bytearray(self._integer.encode(value)), 1, datatype

    @property
    def value(self) -> int:
        return int(self._integer.decode(self[0]))


class RaceTrial(Trial):
    def __init__(self, program: Program, role: Role, window: OpenWindow, handle_of: HandleOf, buffers: Buffers) -> None:
        entry = next(step.entry for step in program.steps if isinstance(step, Contend))
        super().__init__(program, role, window, handle_of, buffers, entry)
        assert isinstance(program.bulk, Race)
        race = self.race = program.bulk
        self._datatype, self._extent = handle_of(program.arrays["target"].datatype), race.element.extent
        self._start = window.starts[self.target] + program.arrays["target"].offset
        self._checker = _checker(race) if self.is_target else None
        self.contender = role.rank or 0
        played = [0, 1] if race.kind == "threads" else [self.contender]
        self._result = buffers.reserve("result", race.buffer_bytes * len(played))
        self._unwritten = bytes([_UNWRITTEN]) * len(self._result) if race.fetches else b""
        self._gathered = buffers.reserve("gathered", race.buffer_bytes * race.contenders) if race.fetches else None
        # The turns that this rank takes in an algorithm.
        self.turns = range(race.depth if self.is_origin else 0)
        if self.is_origin and not race.algorithm:
            origin = buffers.reserve("origin", race.buffer_bytes * len(played))
            origin[:] = b"".join(map(race.origin_image, played))
            key = program.arrays["target"].datatype, self.contender, self.target, self._start
            kept = buffers.arguments.setdefault(race, {})
            self.transfers = kept.get(key) or self._arguments(played, buffers)
            if not self._types:
                kept[key] = self.transfers
        self.parallelism = 0.0

    def _arguments(self, played: list[int], buffers: Buffers) -> list[BoundCall]:
        race, datatype, rank, transfers = self.race, self._datatype, self.target, list[BoundCall]()
        starts = range(0, len(self._result), race.width * self._extent)
        local = zip(buffers.views("origin", starts), buffers.views("result", starts))
        expected = self.box(0) if race.op is None else None
        for contender, slot in product(played, range(race.slots)):
            call, op, shape, _ = race.role(contender, slot)
            disp, count = self._start + race.address(contender, slot) * self._extent, shape.elements
            laid_out = self.types.of(datatype, self._extent, shape) if shape.levels else datatype
            remote = rank, (disp, shape.count, laid_out), disp, operator(op)
            transfers += [
                as_bound((call, (origin, count, datatype), expected, (result, count, datatype), *remote))
                for origin, result in islice(local, race.depth)
            ]
        return transfers

    def box(self, value: int = 0) -> Box:
        return Box(self.race.element, self._datatype, value)

    def cell(self, index: int) -> int:
        """The displacement of one of an algorithm's elements. The counter is element 0."""
        return int(self._start + (guard_cells(self.race.element) + index) * self._extent)

    def flush(self) -> None:
        self.window.win.Flush(self.target)
        # The target spins too, and only a polling call obliges it to serve the others.
        self.role.comm.Iprobe()

    def fetch(self, win: Any, operand: Box, result: Box, cell: int, op: MPI.Op) -> None:
        """Updates one element through the case's own call, and flushes."""
        name, target = self.race.roles[0].call, (cell, 1, self._datatype)
        if request := issue(win, name, BoundCall(name, operand, None, result, self.target, target, cell, op)):
            request.Wait()
        self.flush()

    def took(self, turn: int, number: Box) -> None:
        start = turn * self.race.width * self._extent
        self._result[start : start + self._extent] = number[0]

    def wait(self, requests: list[MPI.Request], method: str = "waitall") -> None:
        try:
            if requests and not self.refused:
                MPI.Request.Waitall(requests)
        except MPI.Exception as error:
            self.refuse(error)
        self.after_calls()

    def _data_step(self, step: Step, requests: list[MPI.Request]) -> None:
        if not isinstance(step, Contend):
            return super()._data_step(step, requests)
        assert not self.race.algorithm, "an algorithm is written out in a test of its own"

        def make_calls(win: Any, calls: list[BoundCall]) -> None:
            requests.extend(filter(None, [issue(win, call.call, call) for call in calls]))

        with self.calls():
            self.issue(make_calls)

    def issue(self, make_calls: Callable[[Any, list[BoundCall]], None]) -> None:
        """Runs the calls here, or, where the race is between threads, half of them in each of two."""
        if self.race.kind != "threads":
            return make_calls(self.win, self.transfers)
        if self.transfers:
            self._in_threads(make_calls)
        # Spinning here would take a core from the threads.
        done = self.role.comm.Ibarrier()
        while not done.Test():
            time.sleep(2e-5)

    def _in_threads(self, make_calls: Callable[[Any, list[BoundCall]], None]) -> None:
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
        if self.is_target:
            self._own[:] = self.race.before
        self._result[: len(self._unwritten)] = self._unwritten

    def before_calls(self) -> None:
        if team := self.role.team:
            team.Barrier()
            self._span_began = time.perf_counter()
            team.Barrier()
            self._cpu_began, self._began = time.thread_time(), time.perf_counter()

    def after_calls(self) -> None:
        self._issued = time.perf_counter()

    def load(self) -> None:
        self._final = bytearray(self._own) if self.is_target else None
        self.ran = True

    def judge(self) -> bool:
        """Collective over the team. Returns False on the target unless this trial's contenders overlapped."""
        team, race = self.role.team, self.race
        if not team:
            return True
        team.Barrier()
        inside, cpu = time.perf_counter() - self._began, time.thread_time() - self._cpu_began
        team.Barrier()
        span = time.perf_counter() - self._span_began
        own = array("d", [span, inside, self._issued - self._began, cpu, self.parallelism, self.refused])
        everyone = own * team.Get_size()
        team.Gather((own, MPI.DOUBLE), (everyone, MPI.DOUBLE))
        if self._gathered is not None and race.kind == "threads":
            team.Bcast((self._gathered if self._checker else self._result, MPI.BYTE), root=1)
        elif self._gathered is not None:
            team.Gather((self._result, MPI.BYTE), (self._gathered, MPI.BYTE))
        if not self._checker:
            return True
        *timings, of_threads, refusals = (everyone[field :: len(own)] for field in range(len(own)))
        self.parallelism = of_threads[1] if race.kind == "threads" else parallelism(list(map(Timing, *timings)))
        if not any(refusals):
            self.problems += self._checker.judge(self._final, self._gathered)
        return self.parallelism > LEAST_PARALLELISM

    def finish(self) -> None:
        if not self.refused:
            self.free_types()
