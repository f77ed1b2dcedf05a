"""The ways to complete requests. Each yields the positions that have just completed."""

from collections.abc import Iterator, Sequence

from mpi4py import MPI

from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.execute.messages import until

Request = MPI.Request
_TAG = 7


def one_by_one(method: str, requests: list[Request]) -> Iterator[Sequence[int]]:
    kind = type(requests[0])  # a Fortran binding has requests of its own
    if method in ("wait", "test"):
        # Last first, as earlier calls have had more time to finish by themselves.
        for position in reversed(range(len(requests))):
            requests[position].Wait() if method == "wait" else until(requests[position].Test)
            yield [position]
    elif method in ("waitall", "testall"):
        kind.Waitall(requests) if method == "waitall" else until(lambda: kind.Testall(requests))
        yield range(len(requests))
    elif method in ("waitsome", "testsome"):
        some = kind.Waitsome if method == "waitsome" else kind.Testsome
        while (positions := some(requests)) is not None:
            yield positions
    else:
        while any(requests):
            position = kind.Waitany(requests) if method == "waitany" else kind.Testany(requests)[0]
            if position != MPI.UNDEFINED:
                yield [position]


def wait_with_others(requests: list[Request]) -> list[Problem]:
    """One Waitall over the RMA requests, a message to this rank and a generalized request."""
    callbacks: list[str] = []

    def query(status: MPI.Status) -> None:
        callbacks.append("query")
        status.Set_tag(_TAG)

    general = MPI.Grequest.Start(query, lambda: callbacks.append("free"), lambda _: callbacks.append("cancel"))
    sent, received = bytearray(b"rmacheck"), bytearray(8)
    receive = MPI.COMM_SELF.Irecv((received, 8, MPI.BYTE), 0, _TAG)
    send = MPI.COMM_SELF.Isend((sent, 8, MPI.BYTE), 0, _TAG)
    general.Complete()
    everything = [receive, *requests[:1], general, *requests[1:], send]
    statuses = [MPI.Status() for _ in everything]
    Request.Waitall(everything, statuses)
    checks = [
        ("the callbacks", ["query", "free"], [*dict.fromkeys(callbacks[:-1]), *callbacks[-1:]]),
        ("the tag that the query callback set", _TAG, statuses[1 + len(requests[:1])].Get_tag()),
        ("the message", sent, received),
        ("requests left active", 0, sum(map(bool, everything))),
    ]
    examples: list[Example] = [
        {"where": where, "expected": str(want), "observed": str(got)} for where, want, got in checks if want != got
    ]
    return [Problem("callbacks", f"after the Waitall, wrong: {examples[0]['where']}", examples)] if examples else []
