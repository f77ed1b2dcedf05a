"""Why a program could not be carried out."""

import os
from functools import cache

from mpi4py import MPI

from rmacheck.check.outcome import DueTo, Outcome, not_run


class Unavailable(Exception):
    """A case cannot be judged here. The verdict is unsupported or not-run."""

    def __init__(self, verdict: str, reason: str, due_to: DueTo = "rmacheck") -> None:
        self.outcome = not_run(reason, due_to) if verdict == "not-run" else Outcome(verdict=verdict, detail=reason)


class WrongAnswer(Exception):
    """A call has returned without an error, and told something that is not so."""


@cache
def _class_name(number: int) -> str:
    return next((name for name in dir(MPI) if name.startswith("ERR_") and getattr(MPI, name) == number), "ERR_UNKNOWN")


def describe_error(error: MPI.Exception) -> str:
    lines = [line.strip() for line in error.Get_error_string().splitlines() if line.strip()]
    return f"MPI_{_class_name(error.Get_error_class())} ({lines[-1][:200] if lines else 'no message'})"


class RefusalLog:
    """If only this rank was refused, the others may never come back, and the launch's log is all that tells why."""

    def __init__(self) -> None:
        self._has_told = False

    def tell(self, error: MPI.Exception) -> str:
        """Returns the error in words."""
        refusal, self._has_told = describe_error(error), True
        self._write(f"got {refusal}")
        return refusal

    def withdraw(self) -> None:
        """The case has ended, so what it was refused does not explain a later death."""
        if self._has_told:
            self._has_told = False
            self._write("went on")

    @staticmethod
    def _write(text: str) -> None:
        os.write(2, f"rmacheck: rank {MPI.COMM_WORLD.Get_rank()} {text}\n".encode())  # whole, since ranks share the log


refusals = RefusalLog()
