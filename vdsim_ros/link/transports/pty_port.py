"""`pty:PATH`: a pseudo-terminal that a program on this computer opens as its serial port."""

import contextlib
import os
import termios
import time
import tty
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.link.transports.descriptor import DescriptorPort, queued_bytes

_LONGEST_BACKLOG = 2048  # bytes, half of what a terminal holds
_LAST_READ_S = 0.1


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
    if not link.exists() or os.readlink(link) == terminal:
        return True
    is_terminal = Path(os.readlink(link)).parent == Path(terminal).parent != Path("/dev")
    return is_terminal and link.stat().st_ctime_ns > link.lstat().st_ctime_ns


class PtyPort(DescriptorPort):
    """When the program falls behind, or has not started, what it has not read is discarded."""

    can_go_stale = False

    def __init__(self, path: str) -> None:
        with contextlib.ExitStack() as stack:
            ours, self._theirs = stack.enter_context(terminal_pair())
            stack.enter_context(linked_at(Path(path).expanduser(), os.ttyname(self._theirs)))
            self._resources = stack.pop_all()
        super().__init__(f"pty:{path}", ours)

    def write(self, traffic: bytes) -> None:
        if queued_bytes(self._theirs, termios.FIONREAD) > _LONGEST_BACKLOG:
            termios.tcflush(self._theirs, termios.TCIFLUSH)
        super().write(traffic)

    def close(self) -> None:
        """Closing a terminal discards what is unread, and the last bytes are the safe message."""
        deadline = time.monotonic() + _LAST_READ_S
        time.sleep(_LAST_READ_S / 10)
        while queued_bytes(self._theirs, termios.FIONREAD) and time.monotonic() < deadline:
            time.sleep(_LAST_READ_S / 10)
        self._resources.close()
