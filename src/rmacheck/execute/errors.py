"""Why a program could not be carried out."""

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
