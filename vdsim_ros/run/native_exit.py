"""A library that a user's code calls may end the process with status 0, as Fortran's STOP does."""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Iterator

_MESSAGE = b"vdsim: error: a library called exit() in mid-run, so there is no verdict\n"


@contextlib.contextmanager
def failing_on_native_exit() -> Iterator[None]:
    """Meanwhile, C's `exit` gives the status 1. Only glibc lets a handler be taken back.

    A run on another thread is left alone, as the program may rightly end beside it.
    """
    if threading.current_thread() is not threading.main_thread() or not _is_glibc():
        yield
        return
    libc, owner, is_on = ctypes.CDLL(None), os.getpid(), True

    def on_exit(_: object) -> None:
        if is_on and os.getpid() == owner:  # an FMU's process tells its own status
            os.write(2, _MESSAGE)
            os._exit(1)

    handler, handle = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(on_exit), ctypes.c_char()
    libc["__cxa_atexit"](handler, None, ctypes.byref(handle))
    try:
        yield
    finally:
        is_on = False
        libc["__cxa_finalize"](ctypes.byref(handle))


def _is_glibc() -> bool:
    return sys.platform == "linux" and hasattr(ctypes.CDLL(None), "gnu_get_libc_version")
