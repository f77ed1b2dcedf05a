"""How a case reaches its target: the entry point, the window, and where in it the buffer lies."""

from functools import lru_cache, partial

from rmacheck.cases.case import AXES, Axes, AxisValue, info_keys
from rmacheck.program.form import WIDEST_ALIGNMENT, Segment, Window
from rmacheck.standard.tables import SYNC_MODES

WINDOW = "win"
SMALLEST_WINDOW = 1 << 19
_SMALLEST_UNSHARED = 1 << 15
_LOPSIDED_FROM = 1 << 26  # past this, only the target pays for a large window


def unit_cells(axes: Axes) -> int:
    """Every target displacement must be a multiple of this many cells."""
    return 3 if axes.address == "odd_unit" else 1


def window_edge(axes: Axes) -> str | None:
    """The end of the window that the target buffer touches, leaving no room for a guard there."""
    if axes.misuse == "out_of_range":
        return "last"
    return {"first": "first", "last": "last", "small": "both"}.get(axes.address)


@lru_cache(maxsize=1 << 14)
def place_window(
    axes: Axes, image_bytes: int, extent: int, regions: tuple[tuple[int, int], ...] = ()
) -> tuple[Window, int]:
    """The window, and the byte of it at which the target array starts."""
    if axes.address == "small":
        return _window(axes, image_bytes, extent, regions), 0
    # Sizes come in few steps so that windows are reused; the slack lets a rank align the buffer.
    needed = image_bytes + 2 * WIDEST_ALIGNMENT
    step = max(_SMALLEST_UNSHARED, 1 << (needed - 1).bit_length())
    window = _window(axes, step if needed < _LOPSIDED_FROM else needed + -needed % 4096, extent, regions)
    at_the_end = window_edge(axes) == "last"
    return window, window.segments[0].size - image_bytes if at_the_end else int(axes.point == "unaligned")


_equal_windows_as_one = lru_cache(maxsize=4096)(partial(Window, WINDOW))


@lru_cache(maxsize=1 << 14)
def _window(axes: Axes, size: int, extent: int, regions: tuple[tuple[int, int], ...]) -> Window:
    mode, keys = SYNC_MODES[axes.sync], info_keys(axes.info)
    reuse: str | None = "passive" if mode.passive else mode.epoch
    changed = AXES["info"].values.get(axes.info, AxisValue()).after
    # A library that remembers an assertion or a hint would hang a later, innocent case.
    asked = changed or axes.inquiry != "none"
    if asked or axes.address == "small" or any("NOCHECK" in step.arguments for step in mode.steps):
        reuse = None
    else:
        size = max(size, SMALLEST_WINDOW)
    origin_size = SMALLEST_WINDOW if size > _LOPSIDED_FROM and "same_size" not in keys else size
    unit = origin_unit = 1
    if axes.address in ("unit", "odd_unit"):
        unit = extent * unit_cells(axes)
        origin_unit = 2 * unit + 1
    elif axes.address == "odd_size":
        # A shared window's segments adjoin, so there the odd step keeps the next one aligned.
        step = WIDEST_ALIGNMENT if axes.window == "shared" else 1
        size, origin_size = size + 3 * step, 13 * step
    elif axes.address == "empty_origin":
        origin_size = 0
    return _equal_windows_as_one(
        axes.window,
        tuple(dict.fromkeys([Segment(size, unit, regions), Segment(origin_size, origin_unit)])),
        info=tuple(keys.items()),
        first_info=tuple(changed.items()),
        attributes=axes.inquiry == "attributes",
        queried=(0,) if axes.inquiry == "shared_query" else (),
        unified=axes.inquiry == "shared_query",
        fortran=axes.fortran,
        memory=axes.memory,
        lead=extent if axes.address == "odd_base" else 0,
        shifts=axes.window in ("allocate", "shared") and unit == 1 and not window_edge(axes),
        inspected=axes.address in ("first", "small"),
        reuse=reuse,
    )


def lacks_origin(axes: Axes) -> bool:
    return axes.arguments in ("null_origin", "zero_origin") or axes.point == "fop_null"


@lru_cache(maxsize=1 << 14)
def entry_point(axes: Axes) -> str:
    """`int` stands in for the binding where mpi4py would alter or refuse the arguments."""
    if axes.count >= 1 << 31:
        return "large"
    unusual = axes.target == "proc_null" or lacks_origin(axes)
    return "int" if axes.entry == "binding" and (unusual or axes.misuse != "none") else axes.entry
