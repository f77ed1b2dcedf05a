"""What the launcher hands to ranks that stay and wait: one file of programs after another. They answer in a journal."""

import pickle
from pathlib import Path
from typing import NamedTuple

from rmacheck.program.form import Program
from rmacheck.script.syntax import Script


class Compiled(NamedTuple):
    """A script, and its program, which was validated once for all ranks."""

    script: Script
    program: Program


def journal_file(folder: Path) -> Path:
    return folder / "errands.journal"


def errand_file(folder: Path, number: int) -> Path:
    return folder / f"errand-{number}"


def hand_over(folder: Path, number: int, programs: list[Compiled]) -> None:
    """The ranks run them up to the first that fails. An empty list sends them home."""
    draft = folder / "errand-draft"
    draft.write_bytes(pickle.dumps(programs))
    draft.replace(errand_file(folder, number))
