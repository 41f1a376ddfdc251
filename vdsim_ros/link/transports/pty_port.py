"""`pty:PATH`: a pseudo-terminal that a program on this computer opens as its serial port."""

import contextlib
import os
import select
import termios
import time
import tty
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.pacing import on_virtual_time
from vdsim_ros.link.transports.descriptor import DescriptorPort, queued_bytes

_LONGEST_BACKLOG = 2048  # bytes, half of what a terminal holds
_LAST_READ_S = 0.1
_DELIVERY_S = 0.05


@contextlib.contextmanager
def terminal_pair() -> Iterator[tuple[int, int]]:
    """Our end, which never blocks, and the program's. Holding that open lets programs come and go."""
    ours, theirs = os.openpty()
    try:
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        yield ours, theirs
    finally:
        os.close(ours)
        os.close(theirs)


@contextlib.contextmanager
def linked_at(link: Path, terminal: str) -> Iterator[None]:
    """Keep a symbolic link to a terminal. It replaces only one that a killed process left."""
    try:
        if link.is_symlink() and _is_abandoned(link, terminal):
            link.unlink()
        link.symlink_to(terminal)
    except FileExistsError:
        if link.is_symlink() and link.is_char_device():
            problem = "the port is busy, or exists already; end what made it, or remove it"
            raise RunError(f"{link}: {problem}") from None
        raise InputError(f"{link}: exists already; remove it, or choose another path") from None
    except OSError as error:
        raise InputError(f"{link}: cannot be created: {error.strerror}") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if os.readlink(link) == terminal:
                link.unlink()


def _is_abandoned(link: Path, terminal: str) -> bool:
    """A terminal's number is soon used again, but that terminal is then newer than the link."""
    target = Path(os.readlink(link))
    if target.parent != Path(terminal).parent or not target.name[-1:].isdecimal():
        return False
    if not link.exists() or target == Path(terminal):
        return True
    return link.stat().st_ctime_ns > link.lstat().st_ctime_ns


class PtyPort(DescriptorPort):
    """When the program falls behind, or has not started, what it has not read is discarded."""

    can_go_stale = False

    def __init__(self, path: str) -> None:
        with contextlib.ExitStack() as stack:
            ours, self._theirs = stack.enter_context(terminal_pair())
            stack.enter_context(linked_at(Path(path).expanduser(), os.ttyname(self._theirs)))
            self._resources = stack.pop_all()
        os.set_blocking(self._theirs, False)
        self._lengths: deque[int] = deque(maxlen=2 * _LONGEST_BACKLOG)  # of the latest writes
        super().__init__(f"pty:{path}", ours)

    def write(self, traffic: bytes) -> None:
        behind = queued_bytes(self._theirs, termios.FIONREAD) > _LONGEST_BACKLOG
        begun = self._discard_unread() if behind else b""
        self._lengths.append(len(traffic))
        unread = queued_bytes(self._theirs, termios.FIONREAD) if on_virtual_time() else None
        super().write(begun + traffic)
        if unread is not None:
            self._await_delivery(unread + len(begun + traffic))

    def _await_delivery(self, count: int) -> None:
        """A worker of the kernel delivers the bytes, and the virtual clock must not outrun it."""
        deadline = time.thread_time() + _DELIVERY_S
        if select.select([self._theirs], [], [], 0)[0]:  # which waits for it, if nothing was unread
            while queued_bytes(self._theirs, termios.FIONREAD) < count:
                if time.thread_time() > deadline:  # the program's settings drop some bytes
                    return

    def close(self) -> None:
        """Closing a terminal discards what is unread, and the last bytes are the safe message."""
        deadline = time.monotonic() + _LAST_READ_S
        time.sleep(_LAST_READ_S / 10)
        while queued_bytes(self._theirs, termios.FIONREAD) and time.monotonic() < deadline:
            time.sleep(_LAST_READ_S / 10)
        self._resources.close()

    def _discard_unread(self) -> bytes:
        """Returns the rest of a write that the program has begun to read, which it must still get."""
        unread = b""
        with contextlib.suppress(OSError):
            while piece := os.read(self._theirs, 2 * _LONGEST_BACKLOG):
                unread += piece
        begun = len(unread)
        while self._lengths and self._lengths[-1] <= begun:
            begun -= self._lengths.pop()
        self._lengths.clear()
        return unread[:begun]
