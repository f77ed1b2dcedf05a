"""What the launcher hands to ranks that stay and wait: one file of tasks after another. They answer in a journal."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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
    """A matrix case. A control moves its data by `send`, `put` or `get`, or asks for its window's `name`."""

    case_id: str
    threaded: bool
    control: str | None = None
    ranks: int = 2


Task = ProgramTask | CaseTask


def journal_file(folder: Path) -> Path:
    return folder / "tasks.journal"


def task_file(folder: Path, number: int) -> Path:
    return folder / f"task-{number}"


def hand_over(folder: Path, number: int, tasks: Sequence[Task], *, keep_going: bool = False) -> None:
    """The ranks run them up to the first that fails, unless they are to keep going. An empty list sends them home."""
    draft = folder / "task-draft"
    draft.write_bytes(pickle.dumps((tasks, keep_going)))
    draft.replace(task_file(folder, number))
