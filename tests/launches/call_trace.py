"""Compares the one-sided calls of the ranks with those of the C programs, through tracer.c.

As a script, it takes the size of a seeded sample of `quick`, and the seed.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from rmacheck.cases.scripts import is_threaded, ranks_needed
from rmacheck.cases.selection import Selection, in_run_order, select
from rmacheck.emit.reproducer import reproducer
from rmacheck.folders import CASES
from rmacheck.launch import tuning
from rmacheck.launch.installation import find_installation
from rmacheck.results.expectations import read_entries

_STRICT = ["-Wall", "-Wextra", "-Werror", "-pthread"]
_ALONE_AND_UNJUDGED = re.compile(r"^1 (inconclusive|unsupported)$", re.MULTILINE)
_POLL = re.compile(r"^(MPI_Win_test\n|MPI_Fetch_and_op .* op=14\nMPI_Win_flush \d+\n)\1+", re.MULTILINE)


def sample(cases, size, seed):
    """As many from each suite, leaving out those that a library is known to get wrong."""
    known = [entry for path in sorted((CASES / "expectations").glob("*.yaml")) for entry in read_entries(path)]
    by_suite = {}
    for case in cases:
        by_suite.setdefault(case.suite, []).append(case)
    del by_suite["open"], by_suite["fortran"]
    generator, chosen = random.Random(seed), []
    for members in by_suite.values():
        generator.shuffle(members)
        sound = (case for case in members if not any(entry.covers(case) for entry in known))
        chosen += [case for _, case in zip(range(size // len(by_suite)), sound)]
    return in_run_order(case for case in chosen if case.axes.target != "remote")


class Tracer:
    def __init__(self, folder):
        self._folder, self._runs = folder, 0
        self._installation = find_installation(None, None, dict(os.environ))
        self._library = self._build(Path(__file__).with_name("tracer.c"), "libtracer.so", "-shared", "-fPIC")

    def _build(self, source, name, *flags):
        subprocess.run([*self._installation.compiler, *_STRICT, *flags, source, "-o", self._folder / name], check=True)
        return self._folder / name

    def _traced(self, ranks, command):
        self._runs += 1
        prefix = self._folder / f"trace{self._runs}"
        settings = [f"LD_PRELOAD={self._library}", f"TRACE={prefix}"]
        environment = tuning.to_start() | tuning.to_oversubscribe() | {"UCX_TLS": "sm,self"} | dict(os.environ)
        ran = subprocess.run(command(settings), env=environment, capture_output=True, text=True, timeout=200)
        said = ran.stdout + ran.stderr  # a race makes its calls whether or not they overlap
        assert ran.returncode == 0 or "This library lacks" in said or _ALONE_AND_UNJUDGED.search(said), said
        paths = [Path(f"{prefix}.{rank}") for rank in range(ranks)]
        assert any(map(Path.exists, paths)) or ran.returncode or "unsupported" in ran.stdout, "nothing was traced"
        return [_POLL.sub(r"\1", path.read_text()).splitlines() if path.exists() else [] for path in paths]

    def of_c(self, case):
        source, ranks = self._folder / "repro.c", ranks_needed(case)
        source.write_text(reproducer(case))
        program, launcher = self._build(source, "repro", "-DSECONDS=0.01"), Path(sys.executable).with_name("mpiexec")
        return self._traced(ranks, lambda settings: [launcher, "-n", str(ranks), "env", *settings, program])

    def of_ranks(self, cases):
        ranks, out = ranks_needed(cases[0]), self._folder / f"run{self._runs}"
        line = [sys.executable, "-m", "rmacheck", "run", "-n", str(ranks), "--out", out, *(case.id for case in cases)]
        return self._traced(ranks, lambda settings: [*line, *(f"--env={setting}" for setting in settings)])


def _kinds(lines):
    """A race runs for as many trials as it has time for, and what an algorithm does depends on who wins."""
    return {re.sub(r" (data|disp|rank)=\w+", "", line) for line in lines}


def differences(cases, folder):
    """For each case whose calls differ: its id, the rank, and the first call of each side that the other lacks."""
    tracer, launches = Tracer(folder), {}
    for case in cases:
        launches.setdefault(case if case.axes.contest else (ranks_needed(case), is_threaded(case)), []).append(case)
    for members in launches.values():
        left = tracer.of_ranks(members)
        for case in members:
            for rank, in_c in enumerate(tracer.of_c(case)):
                taken = len(left[rank]) if case.axes.contest else len(in_c)
                own, left[rank] = left[rank][:taken], left[rank][taken:]
                view = _kinds if case.axes.contest else sorted if case.axes.program and is_threaded(case) else list
                if view(own) != view(in_c):
                    pairs = zip(*(sorted(view(lines)) if case.axes.contest else view(lines) for lines in (own, in_c)))
                    yield case.id, rank, next((pair for pair in pairs if pair[0] != pair[1]), None)
        if any(left):
            yield "after the last case", left


if __name__ == "__main__":
    chosen = sample(select(Selection()), *map(int, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as scratch:
        found = list(differences(chosen, Path(scratch)))
    print(*found, f"{len(found)} differences in {len(chosen)} cases", sep="\n")
    sys.exit(bool(found))
