"""Writes an exploration's programs and results to its folder, and keeps in memory only those that failed."""

import gzip
import textwrap
from collections import Counter

from rmacheck.cases.case import program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.results.load import load_run
from rmacheck.results.run import EXPLORED
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script


class Recorder:
    def __init__(self, writer: RunWriter) -> None:
        self._writer, self._header = writer, writer.run.header
        self._texts: list[str] = []
        self.verdicts = Counter[str]()
        self.is_red = False

    def record(self, script: Script, text: str, outcome: Outcome) -> None:
        if outcome["verdict"] in FAILING or outcome["verdict"] == "error":
            case = self._writer.keep_script(script)
            self.is_red |= self._writer.expectations.marked(case, outcome).get("expected") is False
        with registered(script):
            self._writer.add_to_file(program_case(script.name, {}), outcome)
        self._texts.append(f"-{textwrap.indent(text, '  ')[1:]}")
        self.verdicts[outcome["verdict"]] += 1

    def flush(self) -> None:
        """What is on disk then reads as a run that was cut short."""
        if self._texts:
            with gzip.open(self._writer.folder / EXPLORED, "at", compresslevel=3, encoding="utf-8") as file:
                file.writelines(self._texts)
            self._texts.clear()
        self._writer.flush()
        self._header["selection"]["cases"] = self.verdicts.total()
        self._writer.save_header()

    def read_back(self) -> None:
        self.flush()
        self._writer.run.results = load_run(self._writer.folder, with_findings=False).results
