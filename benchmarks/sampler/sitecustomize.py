"""Loaded into the ranks by the benchmark: notes every millisecond of CPU time what the rank is doing."""

import json
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import FrameType

# The innermost frame whose file and function match one of these decides.
ACTIVITIES = (
    ("importlib", "launch"),
    ("exchange/journal.py", "journal"),
    ("rmacheck/check/", "checking"),
    ("arrays.py:load", "checking"),
    ("runner.py:_explain", "checking"),
    ("compile/", "planning"),
    ("trial.py:__init__", "planning"),
    ("suites/test_", "MPI"),
    ("execute/interpreter.py", "MPI"),
    ("execute/windows.py", "MPI"),
    ("runner.py:any_rank", "agreeing on verdicts"),
    ("runner.py:_judge", "agreeing on verdicts"),
    ("ranks/runner.py", "planning"),
    ("rmacheck/ranks/", "MPI"),
    (":pytest_runtestloop", "calling the tests"),
    (":pytest_collection", "collection"),
)


class Sampler:
    def __init__(self, path: Path) -> None:
        self.path, self.seconds = path, Counter[str]()
        self.sampled = self.saved = time.monotonic()
        self.by_code: dict[object, str | None] = {}

    def activity(self, frame: FrameType | None) -> str:
        while frame:
            code = frame.f_code
            if code not in self.by_code:
                place = f"{code.co_filename}:{code.co_name}"
                self.by_code[code] = next((name for part, name in ACTIVITIES if part in place), None)
            if found := self.by_code[code]:
                return found
            frame = frame.f_back
        return "launch"

    def __call__(self, _: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        elapsed, self.sampled = now - self.sampled, now
        self.seconds[self.activity(frame)] += elapsed
        if now - self.saved > 0.05:  # a rank may die at any time
            self.saved = now
            with self.path.open("a") as file:
                file.write(json.dumps(self.seconds) + "\n")
            self.seconds.clear()


if any(argument.startswith("rmacheck.ranks.start") for argument in sys.orig_argv):
    rank = os.environ.get("PMI_RANK") or os.environ["PMIX_RANK"]
    signal.signal(signal.SIGPROF, Sampler(Path(os.environ["SAMPLES"], rank)))
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
