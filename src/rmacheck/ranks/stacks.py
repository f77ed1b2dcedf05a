"""Writes a rank's native stack to the log, as files and offsets, when it crashes or is asked to.

The handlers are called from C, on a heap that may be corrupt or locked. So they make only small objects, for which
Python does not call malloc. The launcher finds the names.
"""

import ctypes
import faulthandler
import os
import platform
import signal
import threading
import time

from rmacheck.exchange.journal import END_OF_STACK, FRAME, SHOW_STACK

_FATAL = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_MOST_FRAMES = 64  # their addresses fill the largest of Python's small objects
_MOST_SECONDS = 2  # for a handler that is stuck on a lock which the dying rank holds
_FOR_OTHER_THREADS = 0.01  # seconds
_LIBC = ctypes.CDLL(None)
_backtrace, _dladdr, _set_handler = _LIBC.backtrace, _LIBC.dladdr, _LIBC.signal
_Addresses = ctypes.c_size_t * _MOST_FRAMES
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)


class _Place(ctypes.Structure):
    """The Dl_info that dladdr fills in."""

    _fields_ = (("file", ctypes.c_char_p), ("base", ctypes.c_size_t), ("nearest_symbol", ctypes.c_void_p * 2))


class _SignalStack(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("flags", ctypes.c_int), ("size", ctypes.c_size_t))


_room_for_handlers = ctypes.create_string_buffer(1 << 18)
_PREFIX = f"{FRAME} {platform.node()} {os.getpid()}".encode()


def _show_own_stack() -> None:
    thread, addresses, place = threading.get_native_id(), _Addresses(), _Place()
    for index in range(_backtrace(addresses, _MOST_FRAMES)):
        found = _dladdr(ctypes.c_void_p(addresses[index]), ctypes.byref(place))
        offset, file = (addresses[index] - place.base, place.file) if found else (0, b"?")
        os.write(2, b"%s %d %x %s\n" % (_PREFIX, thread, offset, file))
    os.write(2, b"%s %d %s\n" % (_PREFIX, thread, END_OF_STACK.encode()))


@_Handler  # type: ignore[untyped-decorator]
def _on_fatal_signal(number: int) -> None:
    _set_handler(number, None)
    signal.alarm(_MOST_SECONDS)
    _show_own_stack()
    os.kill(os.getpid(), number)


@_Handler  # type: ignore[untyped-decorator]
def _on_request(number: int) -> None:
    if threading.current_thread() is threading.main_thread():
        others = [thread.ident for thread in threading.enumerate()[1:] if not thread.name.startswith("rmacheck")]
        for ident in filter(None, others):
            signal.pthread_kill(ident, number)
            time.sleep(_FOR_OTHER_THREADS)
    _show_own_stack()


def show_all() -> None:
    """Has each thread that runs a case show its stack."""
    signal.pthread_kill(threading.main_thread().ident or 0, SHOW_STACK)


def install_handlers() -> None:
    """Python's own handlers would run only once the MPI call had returned."""
    _backtrace(_Addresses(), 1)  # its first call loads the unwinder
    for number in _FATAL:
        _set_handler(number, _on_fatal_signal)
    _set_handler(SHOW_STACK, _on_request)
    faulthandler.enable(all_threads=False)  # on a crash it speaks first, and then passes the signal on
    # faulthandler sets a stack for signal handlers that is too small for Python code.
    _LIBC.sigaltstack(
        ctypes.byref(_SignalStack(ctypes.addressof(_room_for_handlers), 0, len(_room_for_handlers))), None
    )
