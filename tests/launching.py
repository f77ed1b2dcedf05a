"""Runs the real command under the real MPI of this environment."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "rmacheck"]
TIME_LIMIT = 240


def case(op, more="", count=8, window="allocate"):
    return f"values/accumulate/{op}/INT/window={window},sync=fence,count={count}{more}"


@dataclass
class Finished:
    status: int
    output: str
    folder: Path

    @property
    def header(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def results(self):
        return [json.loads(line) for line in (self.folder / "results.jsonl").read_text().splitlines()]

    @property
    def verdicts(self):
        return [result["verdict"] for result in self.results]

    @property
    def findings(self):
        return json.loads((self.folder / "findings.json").read_text())


def start(folder, *arguments, command="run", before=(), diagnosing=False, **options):
    """Experiments take seconds, so only the tests of findings have them."""
    if command in ("run", "sweep") and not diagnosing:
        arguments += ("--no-diagnose",)
    line = [*map(str, before), *COMMAND, command, *map(str, arguments), "--out", str(folder)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def finish(process, folder):
    try:
        output = process.communicate(timeout=TIME_LIMIT)[0]
    finally:
        process.terminate()
    print(output)
    return Finished(process.returncode, output, folder)


def run(folder, *arguments, **options):
    return finish(start(folder, *arguments, **options), folder)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_results(folder, least):
    results = folder / "results.jsonl"
    return results.exists() and results.read_bytes().count(b"\n") >= least


def processes_of(folder):
    """Ranks and launchers are given a file in the run's folder."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if process.pid != os.getpid() and f"{folder}/" in " ".join(process.info["cmdline"] or [])
    ]
