"""Leave the ROS graph at the end of a process, and end the process even if the middleware hangs.

Fast DDS 2.14, as built for the rclpy wheels, can spin for ever in `destroy_node` when another node
leaves at the same instant. It keeps Python's lock meanwhile, so no thread or signal handler of ours
would run. A POSIX timer that calls `_exit` needs neither.
"""

import contextlib
import ctypes
import sys
from collections.abc import Iterator

import rclpy
from rclpy.node import Node

_PATIENCE_S = 4  # `ros2 launch` and `vdsim up` wait longer than this
_CLOCK_MONOTONIC, _SIGEV_THREAD = 1, 2


class _Event(ctypes.Structure):
    """Linux's `struct sigevent`."""

    _fields_ = (
        ("value", ctypes.c_long),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("rest", ctypes.c_byte * 48),
    )


def shut_down(node: Node, status: int) -> None:
    """Call with all work saved: if this hangs, the process exits here with `status`."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError, AttributeError):  # closed or absent
            stream.flush()
    with exit_after(_PATIENCE_S, status):
        node.destroy_node()
        rclpy.shutdown()


@contextlib.contextmanager
def exit_after(seconds: int, status: int) -> Iterator[None]:
    """End the process with `status` if the block takes longer. Only on Linux."""
    with contextlib.ExitStack() as cleanup:
        if sys.platform == "linux":
            library = ctypes.CDLL(None)
            timers = ctypes.CDLL("librt.so.1")  # whose timers are real on virtual time too
            event = _Event(status, 0, _SIGEV_THREAD, ctypes.cast(library._exit, ctypes.c_void_p))
            timer, once = ctypes.c_void_p(), (ctypes.c_long * 4)(0, 0, seconds, 0)
            if timers.timer_create(_CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer)) == 0:
                cleanup.callback(timers.timer_delete, timer)
                timers.timer_settime(timer, 0, once, None)
        yield
