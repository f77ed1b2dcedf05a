"""Info keys, as a user gives them."""

import re
from collections.abc import Mapping

from rmacheck.errors import InputError

Info = tuple[tuple[str, str], ...]
MOST_KEYS = 32
_TRUTH = "true|false"
_ORDERING = "(rar|raw|war|waw)"
# The standard's own keys. A library may do anything with a value that is not one of these.
_VALUES = {
    **dict.fromkeys(("no_locks", "same_size", "same_disp_unit", "alloc_shared_noncontig"), (_TRUTH, "true or false")),
    "accumulate_ops": ("same_op|same_op_no_op", "same_op or same_op_no_op"),
    "accumulate_ordering": (f"none|{_ORDERING}(,{_ORDERING})*", "none, or some of rar,raw,war,waw"),
    "mpi_accumulate_granularity": ("[0-9]{1,9}", "a number of bytes"),
    "mpi_minimum_memory_alignment": ("|".join(str(1 << power) for power in range(21)), "a power of two up to 1 MiB"),
}


def _entry(key: str, value: str) -> tuple[str, str]:
    # Every library takes keys of up to 32 characters, and libraries take values of at least 255.
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,32}", key) or not re.fullmatch(r"[ -~]{1,255}", value):
        raise InputError(
            f"the info key {key[:40]!r} must be a name of up to 32 characters, with up to 255 as its value."
        )
    if key.casefold() not in _VALUES:
        return key, value
    (pattern, wanted), plain = _VALUES[key.casefold()], value.casefold().replace(" ", "")
    if not re.fullmatch(pattern, plain):
        raise InputError(f"the info key {key} takes {wanted}, not {value[:40]!r}.")
    return key.casefold(), plain


def checked_info(keys: Mapping[str, str]) -> Info:
    if len(keys) > MOST_KEYS:
        raise InputError(f"a window may have at most {MOST_KEYS} info keys.")
    return tuple(sorted(_entry(key, value) for key, value in keys.items()))
