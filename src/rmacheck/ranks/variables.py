"""Run under the launcher: lists the library's control variables that hold a number, as MPI_T tells of them."""

import ctypes
import json
import sys
from collections.abc import Iterator
from ctypes import byref, c_int, c_void_p, create_string_buffer
from pathlib import Path
from typing import Any

from mpi4py import MPI

from rmacheck.execute.direct import symbol

_ROOM = 4096
_HANDLE = c_int if ctypes.sizeof(c_int) == MPI._sizeof(MPI.Datatype) else c_void_p
_NUMBERS = {
    MPI.INT.handle: ctypes.c_int,
    MPI.UNSIGNED.handle: ctypes.c_uint,
    MPI.UNSIGNED_LONG.handle: ctypes.c_ulong,
    MPI.UNSIGNED_LONG_LONG.handle: ctypes.c_ulonglong,
    MPI.C_BOOL.handle: ctypes.c_bool,
}


def _choices(enumeration: c_void_p) -> dict[str, int]:
    items, name, value, choices = c_int(), create_string_buffer(_ROOM), c_int(), {}
    symbol("MPI_T_enum_get_info")(enumeration, byref(items), name, byref(c_int(_ROOM)))
    for index in range(items.value):
        if not symbol("MPI_T_enum_get_item")(enumeration, index, byref(value), name, byref(c_int(_ROOM))):
            choices[name.value.decode(errors="replace")] = value.value
    return choices


def _value(index: int, number: Any) -> int | None:
    handle, count, value = c_void_p(), c_int(), number()
    if symbol("MPI_T_cvar_handle_alloc")(index, None, byref(handle), byref(count)):
        return None
    failed = count.value != 1 or symbol("MPI_T_cvar_read")(handle, byref(value))
    symbol("MPI_T_cvar_handle_free")(byref(handle))
    return None if failed else int(value.value)


def variables() -> Iterator[dict[str, Any]]:
    total = c_int()
    symbol("MPI_T_init_thread")(MPI.THREAD_SINGLE, byref(c_int()))
    symbol("MPI_T_cvar_get_num")(byref(total))
    for index in range(total.value):
        name, says, datatype, enumeration = (
            create_string_buffer(_ROOM),
            create_string_buffer(_ROOM),
            _HANDLE(),
            c_void_p(),
        )
        described = name, byref(c_int(_ROOM)), byref(c_int()), byref(datatype), byref(enumeration), says
        if symbol("MPI_T_cvar_get_info")(index, *described, byref(c_int(_ROOM)), byref(c_int()), byref(c_int())):
            continue
        if (number := _NUMBERS.get(datatype.value or 0)) and (value := _value(index, number)) is not None:
            yield {
                "name": name.value.decode(errors="replace"),
                "says": says.value.decode(errors="replace"),
                "value": value,
                "choices": _choices(enumeration) if enumeration else {},
            }


if __name__ == "__main__" and MPI.COMM_WORLD.Get_rank() == 0:
    Path(sys.argv[1]).write_text(json.dumps(list(variables())))
