"""How C spells the RMA calls."""

from typing import NamedTuple

from rmacheck.standard.tables import CALLS

_ONE_LINE = 96


class Buffer(NamedTuple):
    address: str
    elements: int
    datatype: str

    def __str__(self) -> str:
        return f"{self.address}, {self.elements}, {self.datatype}"


NO_BUFFER = Buffer("NULL", 0, "MPI_DATATYPE_NULL")


def function_name(call: str, entry: str) -> str:
    large = entry == "large" and not CALLS[call].single
    return f"{'P' if entry == 'pmpi' else ''}MPI_{call.capitalize()}{'_c' if large else ''}"


class Invocation(NamedTuple):
    call: str
    entry: str
    op: str
    rank: str
    target: Buffer
    origin: Buffer
    result: Buffer
    compare: Buffer
    win: str

    def __str__(self) -> str:
        about = CALLS[self.call]
        buffers: list[Buffer] = [getattr(self, name) for name in about.buffers]
        tail = [*([self.op] if about.takes_op else []), self.win, *(["&requests[issued++]"] if about.request else [])]
        if about.single:
            groups = [[buffer.address for buffer in buffers], [self.target.datatype, self.rank, self.target.address]]
        else:
            groups = [*([str(buffer)] for buffer in buffers), [self.rank, str(self.target)]]
        lines = [", ".join(group) for group in [*groups[:-1], groups[-1] + tail]]
        opening = f"{function_name(self.call, self.entry)}("
        fits = len(opening + ", ".join(lines)) <= _ONE_LINE
        return opening + (", " if fits else ",\n" + " " * len(opening)).join(lines) + ")"
