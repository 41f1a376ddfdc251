"""Stop on request, at a point of the program's own choosing, however many signals come."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def stop_requests(*, then_ignore: bool = False) -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether SIGINT, SIGTERM or SIGHUP has come.

    A process that is about to exit passes `then_ignore`, so that a late signal cannot kill it.
    """
    received: list[int] = []
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOPPING:
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
                before[number] = signal.signal(number, lambda number, _: received.append(number))
        if hasattr(signal, "pthread_sigmask"):  # `vdsim up` holds them back while a node starts
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_IGN if then_ignore else handler)
