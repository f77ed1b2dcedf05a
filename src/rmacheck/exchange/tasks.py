"""What the launcher hands to the ranks: one batch after another, each in a file. They answer in a journal."""

import pickle
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item, item_of, needs_pytest
from rmacheck.cases.scripts import own_script_texts
from rmacheck.program.form import Program
from rmacheck.script.syntax import Script


class ProgramTask(NamedTuple):
    """A script, and its program, which was validated once for all ranks."""

    script: Script
    program: Program

    @property
    def ranks(self) -> int:
        return self.script.ranks

    @property
    def threaded(self) -> bool:
        return self.script.threaded


class CaseTask(NamedTuple):
    """A matrix case. A control moves its data by `send`, or asks for its window's `name`."""

    case_id: str
    threaded: bool
    control: str | None = None
    ranks: int = 2


Task = ProgramTask | CaseTask


class Tasks(NamedTuple):
    """The ranks run them up to the first that fails, unless they are to keep going, and then wait for more."""

    tasks: Sequence[Task]
    keep_going: bool = False


class GeneratedTests(NamedTuple):
    """The ranks run these cases through their generated tests, and then end."""

    items: dict[Item, str]  # the axes of each item's cases, with spaces between
    scripts: list[str]  # the programs that are not shipped
    need_pytest: bool

    @classmethod
    def for_cases(cls, cases: list[Case]) -> "GeneratedTests":
        items = {item: " ".join([case.axes.text for case in own]) for item, own in groupby(cases, item_of)}
        return cls(items, list(own_script_texts(cases).values()), any(needs_pytest(item.suite) for item in items))


Batch = Tasks | GeneratedTests | None  # None ends the ranks


def journal_file(folder: Path) -> Path:
    return folder / "journal"


def batch_file(folder: Path, number: int) -> Path:
    return folder / f"batch-{number}"


def hand_over(folder: Path, number: int, batch: Batch) -> None:
    draft = folder / "batch-draft"
    draft.write_bytes(pickle.dumps(batch))
    draft.replace(batch_file(folder, number))
