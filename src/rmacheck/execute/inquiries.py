"""Asks a window about itself, and holds the answers against how it was made."""

import ctypes
from collections.abc import Iterator, Sequence

from mpi4py import MPI

from rmacheck.check.problem import Problem
from rmacheck.execute.windows import OpenWindow

_PROMISED_ALIGNMENT = ctypes.alignment(ctypes.c_longdouble)  # the widest that a predefined type needs
_FLAVORS = {
    "create": MPI.WIN_FLAVOR_CREATE,
    "allocate": MPI.WIN_FLAVOR_ALLOCATE,
    "shared": MPI.WIN_FLAVOR_SHARED,
    "dynamic": MPI.WIN_FLAVOR_DYNAMIC,
}


def model_and_alignment(window: OpenWindow) -> Iterator[Problem]:
    if (model := window.win.Get_attr(MPI.WIN_MODEL)) not in (MPI.WIN_UNIFIED, MPI.WIN_SEPARATE):
        yield Problem("no_model", f"MPI_WIN_MODEL is {model}")
    rank, skew = window.rank, window.addresses[window.rank] % _PROMISED_ALIGNMENT
    if window.wanted.kind == "allocate" and MPI.Get_version() >= (4, 0) and skew:
        yield Problem(
            "misaligned", f"rank {rank}'s memory starts {skew} bytes past a multiple of {_PROMISED_ALIGNMENT}"
        )


def _wrong_answers(window: OpenWindow, answers: Sequence[tuple[str, int | None, int]], *, at_least: str) -> list[str]:
    """Each answer is a name, what the library said, and what is right. A library may allocate more than was asked."""
    return [
        f"{name} is {said} on rank {window.rank}, and should be {right}"
        for name, said, right in answers
        if said != right and not (name == at_least and said is not None and said > right)
    ]


def wrong_attributes(window: OpenWindow, rank: int | None) -> list[str]:
    kind, (size, unit, _) = window.wanted.kind, window.wanted.segment(rank)
    right = {"CREATE_FLAVOR": _FLAVORS[kind], "SIZE": size, "DISP_UNIT": unit}
    if kind == "dynamic":
        right |= {"BASE": MPI.Get_address(MPI.BOTTOM), "SIZE": 0, "DISP_UNIT": 1}
    elif kind == "create" and size:  # mpi4py takes an allocated window's memory from this attribute
        right["BASE"] = window.addresses[window.rank]
    answers = [(f"MPI_WIN_{key}", window.win.Get_attr(getattr(MPI, f"WIN_{key}")), right[key]) for key in right]
    return _wrong_answers(window, answers, at_least="MPI_WIN_SIZE" if kind in ("allocate", "shared") else "")


def query_memory(window: OpenWindow, rank: int, owner: int) -> list[str]:
    """Adds the memory of this rank of the program to `window.queried`. It is `owner` in the window's communicator."""
    wanted, (size, unit, _) = window.wanted, window.wanted.segment(rank)
    memory, said_unit = window.win.Shared_query(owner)
    if not memory.nbytes and wanted.kind != "shared":
        return []
    answers = [("Win_shared_query's size", memory.nbytes, size), ("Win_shared_query's unit", said_unit, unit)]
    if wanted.kind == "shared" and all(segment.size for segment in wanted.segments):
        first, unnamed = (window.win.Shared_query(each)[0].address for each in (0, MPI.PROC_NULL))
        answers.append(("Win_shared_query's address for MPI_PROC_NULL", unnamed, first))
    window.queried[rank] = memoryview(memory)[window.starts[owner] :]  # type: ignore[arg-type]
    return _wrong_answers(window, answers, at_least="Win_shared_query's size")


def change_info(window: OpenWindow) -> list[str]:
    """Collective. Returns the keys whose change Win_get_info does not confirm, since a library may ignore any."""
    info = MPI.Info.Create(dict(window.wanted.info))
    window.win.Set_info(info)
    info.Free()
    used = window.win.Get_info()
    ignored = [
        key for key, value in window.wanted.info if set((used.Get(key) or "").split(",")) != set(value.split(","))
    ]
    used.Free()
    return ignored
