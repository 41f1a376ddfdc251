"""The emulated board on a pseudo-terminal, in real time."""

import contextlib
import os
import select
import threading
import time

from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.faults import FaultyDevice
from vdsim_ros.link.transports.pty_port import terminal_pair

_LONGEST_WAIT = nanoseconds(0.01)
_LONGEST_STEP = nanoseconds(0.03)


class PtyDevice:
    """Serves `device` at `path` from a thread, until closed."""

    def __init__(self, device: FaultyDevice) -> None:
        self.device = device
        self._resources = contextlib.ExitStack()
        self._master, terminal = self._resources.enter_context(terminal_pair())
        self.path = os.ttyname(terminal)
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="emulated board", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until a signal interrupts, or the board stops."""
        while self._thread.is_alive():
            time.sleep(0.1)

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._thread.join()
            self._resources.close()

    def _serve(self) -> None:
        now, wall = 0, time.monotonic_ns()
        while not self._closing:
            wait = min(max(self.device.due() - now, 0), _LONGEST_WAIT)
            readable, _, _ = select.select([self._master], [], [], wait / SECOND)
            data = os.read(self._master, 4096) if readable else b""
            # While this process gets no CPU the board's clock stands too, so that a busy
            # computer does not look like a broken link.
            before, wall = wall, time.monotonic_ns()
            now += min(wall - before, _LONGEST_STEP)
            if said := self.device.exchange(data, now):
                with contextlib.suppress(BlockingIOError):
                    os.write(self._master, said)
