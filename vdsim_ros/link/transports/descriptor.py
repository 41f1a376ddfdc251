"""Bytes over a file descriptor that never blocks: the base of serial ports and terminals."""

import fcntl
import os
import select
import struct
import termios

from vdsim_ros.core.errors import RunError
from vdsim_ros.link.transports.ports import LinkPort

_CHUNK = 4096
_COUNT = struct.Struct("i")
_LONGEST_QUEUE = 256  # bytes: 22 ms at 115200 baud


def queued_bytes(descriptor: int, request: int) -> int:
    """The length of one of the kernel's queues, or 0 if the driver does not tell."""
    try:
        return int(*_COUNT.unpack(fcntl.ioctl(descriptor, request, bytes(_COUNT.size))))
    except OSError:
        return 0


class DescriptorPort(LinkPort):
    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self._fd = name, descriptor
        self._unwritten = b""

    def fileno(self) -> int:
        return self._fd

    def read(self, timeout_s: float) -> bytes:
        readable, _, _ = select.select([self._fd], [], [], timeout_s)
        if not readable:
            return b""
        try:
            data = os.read(self._fd, _CHUNK)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._lost(error.strerror) from None
        if not data:
            raise self._lost("closed at the other end")
        return data

    def write(self, traffic: bytes) -> None:
        """A write that fits in part is finished by the next, so that no message is cut short."""
        if self._unwritten:
            self._unwritten = self._unwritten[self._write_some(self._unwritten) :]
        if not self._unwritten and (count := self._write_some(traffic)):
            self._unwritten = traffic[count:]

    def is_congested(self) -> bool:
        return queued_bytes(self._fd, termios.TIOCOUTQ) > _LONGEST_QUEUE

    def _write_some(self, data: bytes) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            return 0
        except OSError as error:
            raise self._lost(error.strerror) from None

    def _lost(self, reason: str | None) -> RunError:
        return RunError(f"{self.name}: the port is gone ({reason}); check the cable")
