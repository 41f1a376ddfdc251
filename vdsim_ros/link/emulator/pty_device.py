"""The emulated board on a pseudo-terminal, in real time."""

import contextlib
import os
import select
import threading
import time
import tty
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.faults import FaultyDevice

_LONGEST_WAIT = nanoseconds(0.01)
_LONGEST_STEP = nanoseconds(0.03)


class PtyDevice:
    """Serves `device` at `path` from a thread, until closed."""

    def __init__(self, device: FaultyDevice) -> None:
        self.device = device
        # Holding the terminal's end open lets hosts come and go.
        self._master, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        os.set_blocking(self._master, False)
        self.path = os.ttyname(self._terminal)
        self._closing = False
        self._thread = threading.Thread(target=self._serve, name="emulated board", daemon=True)
        self._thread.start()

    @contextlib.contextmanager
    def linked_at(self, link: Path) -> Iterator[None]:
        """Keep a symbolic link to the terminal. It replaces only one that a killed board left."""
        try:
            if link.is_symlink() and (not link.exists() or os.readlink(link) == self.path):
                link.unlink()
            link.symlink_to(self.path)
        except FileExistsError:
            raise InputError(f"{link}: exists already; remove it, or choose another path") from None
        except OSError as error:
            raise InputError(f"{link}: cannot be created: {error.strerror}") from None
        try:
            yield
        finally:
            link.unlink(missing_ok=True)

    def wait(self) -> None:
        """Block until a signal interrupts, or the board stops."""
        while self._thread.is_alive():
            time.sleep(0.1)

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._thread.join()
            os.close(self._master)
            os.close(self._terminal)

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
