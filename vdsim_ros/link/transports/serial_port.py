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
from typing import Any

import serial
from serial.urlhandler import protocol_socket

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.link.transports.descriptor import DescriptorPort
from vdsim_ros.link.transports.names import check_serial_name
from vdsim_ros.link.transports.ports import PortMissing

_FAILURES = (OSError, termios.error)  # a SerialException is an OSError
_CHUNK = 4096
_RELAY_WAIT_S = 0.05


class SerialPort(DescriptorPort):
    """A serial device, or a pyserial URL. Only one program that asks for it can have it open."""

    def __init__(self, name: str, baud: int) -> None:
        self._serial = _open(name, baud)
        direct = type(self._serial) in (serial.Serial, protocol_socket.Serial)
        self._relay = None if direct else _Relay(self._serial)
        super().__init__(name, (self._relay.near if self._relay else self._serial).fileno())

    def is_congested(self) -> bool:
        # A local socket counts its queue in buffers of memory, not in bytes.
        return not self._relay and super().is_congested()

    def close(self) -> None:
        if self._relay:
            self._relay.close()
        with contextlib.suppress(*_FAILURES):
            self._serial.close()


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
