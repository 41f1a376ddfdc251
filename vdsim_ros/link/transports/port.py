"""A serial port that never blocks, and says in plain words why it cannot be opened.

pyserial opens and configures it. Bytes then go through a descriptor, because pyserial's own
`write` spins once the peer stops reading, even with no timeout.
"""

import contextlib
import errno
import os
import socket
import stat
import termios
import threading
import time
from typing import Any

import serial
from serial.urlhandler import protocol_socket

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.link.transports.names import check_serial_name

_FAILURES = (OSError, termios.error)  # a SerialException is an OSError
_CHUNK = 4096
_RELAY_WAIT_S = 0.05
_APPEAR_POLL_S = 0.1


class PortMissing(InputError):
    """The path does not exist, or not yet."""


class Port:
    """Raises InputError if `name` cannot be a port, and RunError if it is busy or fails."""

    def __init__(self, name: str, baud: int) -> None:
        self.name = name
        self._serial = _open(name, baud)
        direct = type(self._serial) in (serial.Serial, protocol_socket.Serial)
        self._relay = None if direct else _Relay(self._serial)
        self._fd: int = (self._relay.near if self._relay else self._serial).fileno()

    def fileno(self) -> int:
        return self._fd

    def read(self) -> bytes:
        """What has arrived. Call it only when the descriptor is readable."""
        try:
            data = os.read(self._fd, _CHUNK)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._lost(error.strerror) from None
        if not data:
            raise self._lost("closed at the other end")
        return data

    def write(self, data: bytes) -> None:
        """What does not fit is dropped. The board takes a part of a frame for a damaged one."""
        try:
            os.write(self._fd, data)
        except BlockingIOError:
            pass
        except OSError as error:
            raise self._lost(error.strerror) from None

    def close(self) -> None:
        if self._relay:
            self._relay.close()
        with contextlib.suppress(*_FAILURES):
            self._serial.close()

    def _lost(self, reason: str | None) -> RunError:
        return RunError(f"{self.name}: the port is gone ({reason}); check the cable")


def wait_for_port(name: str, baud: int, seconds: float) -> Port:
    """Open a port whose path may take this long to appear, as a USB board's does after a reset."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return Port(name, baud)
        except PortMissing:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_APPEAR_POLL_S)


def _open(name: str, baud: int) -> Any:
    check_serial_name(name)
    try:
        if "://" not in name and not stat.S_ISCHR(os.stat(name).st_mode):
            raise _not_a_port(name)
        port = serial.serial_for_url(name, baud, timeout=_RELAY_WAIT_S, exclusive=True)
    except InputError:
        raise
    except _FAILURES as error:
        raise _explain(name, error) from None
    except Exception as error:  # each URL handler refuses bad options in its own way
        raise InputError(f"{name}: pyserial cannot use this at {baud} baud: {error}") from None
    if isinstance(port, protocol_socket.Serial):
        with socket.socket(fileno=os.dup(port.fileno())) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)  # only some USB adapters have it
    return port


def _explain(name: str, error: Exception) -> Exception:
    code = getattr(error, "errno", None)
    if code in (errno.ENOENT, errno.ENOTDIR):
        return PortMissing(
            f"{name}: no such port; plug the board in, and look for its name in /dev/serial/by-id"
        )
    if code in (errno.EACCES, errno.EPERM):
        return InputError(
            f"{name}: no permission to open it; join the group that owns it "
            "(`sudo usermod -aG dialout $USER` on Ubuntu), then log in again"
        )
    if code in (errno.EAGAIN, errno.EBUSY):
        return RunError(
            f"{name}: the port is busy; close the other bridge or serial monitor that has it open"
        )
    cause = error.__context__
    if isinstance(cause, termios.error) and cause.args[0] == errno.ENOTTY:
        return _not_a_port(name)
    if isinstance(cause, TypeError | ValueError | KeyError):
        return InputError(f"{name}: is not a valid URL; one looks like socket://HOST:PORT")
    return RunError(f"{name}: cannot be opened: {error}")


def _not_a_port(name: str) -> InputError:
    return InputError(
        f"{name}: is not a serial port; name a device such as /dev/ttyACM0, or a pyserial URL"
    )


class _Relay:
    """A descriptor for a port that has only blocking calls, such as rfc2217:// or spy://."""

    def __init__(self, port: Any) -> None:
        self._port = port
        self.near, self._far = socket.socketpair()
        self.near.setblocking(False)
        self._closing = False
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._inward, self._outward)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Let the last bytes out first: they are the safe frame."""
        self._closing = True
        self.near.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join(10 * _RELAY_WAIT_S)
        self.near.close()
        self._far.close()

    def _inward(self) -> None:
        with contextlib.suppress(*_FAILURES, TypeError):  # TypeError: closed during a read
            while not self._closing:
                if data := self._port.read(self._port.in_waiting or 1):
                    self._far.sendall(data)
        with contextlib.suppress(OSError):
            self._far.shutdown(socket.SHUT_WR)

    def _outward(self) -> None:
        with contextlib.suppress(*_FAILURES, TypeError):
            while data := self._far.recv(_CHUNK):
                self._port.write(data)
