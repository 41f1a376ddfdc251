"""A CAN bus through python-can. A thread does the sending, because a back end may block in it."""

import contextlib
import os
import queue
import select
import termios
import threading
from collections.abc import Callable
from typing import Any

from vdsim_ros.core.errors import InputError, RunError, suggest
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.can_frames import CanFrame
from vdsim_ros.link.transports.names import PTY, SERIAL_ADAPTERS, split_can_name
from vdsim_ros.link.transports.ports import LinkPort
from vdsim_ros.link.transports.pty_port import PtyPort, terminal_pair
from vdsim_ros.link.transports.serial_port import SerialPort

_SEND_TIMEOUT_S = 0.05
_CONGESTED = 2  # writes that wait for the thread
_FULL = 64
_MOST_FRAMES = 200  # in one read, so that a flood cannot hold up the rest
_RELAY_WAIT_S = 0.05


class CanPort(LinkPort):
    """`can:INTERFACE:CHANNEL`, or `pty:PATH` for a program that speaks slcan on that terminal.

    `count` is told of data from a serial adapter that was no frame.
    """

    def __init__(self, settings: HardwareSettings, fd: bool, count: Callable[[str], None]) -> None:
        try:
            import can
        except ImportError:
            raise InputError(f"{settings.port}: needs python-can: pip install python-can") from None
        self.name, self._can, self._count = settings.port, can, count
        self._switches_rate = settings.data_bitrate is not None
        with contextlib.ExitStack() as stack:
            if settings.port.startswith(PTY):
                self.can_go_stale = False
                interface, channel = "slcan", _null_modem(settings.port.removeprefix(PTY), stack)
            else:
                interface, channel = split_can_name(settings.port)
                if interface in SERIAL_ADAPTERS and "://" not in channel:
                    # python-can neither locks the device nor says why it cannot be opened.
                    stack.callback(SerialPort(channel.partition("@")[0], settings.baud).close)
            self._bus = self._open(interface, channel, settings, fd)
            stack.callback(self._shut_down)
            self._resources = stack.pop_all()
        try:
            self._fd = self._bus.fileno()
        except (NotImplementedError, can.CanError):
            self._fd = -1
        self._outbox: queue.SimpleQueue[list[CanFrame] | None] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._send_all, name="CAN sender", daemon=True)
        self._sender.start()

    def read(self, timeout_s: float) -> list[CanFrame]:
        frames: list[CanFrame] = []
        for _ in range(_MOST_FRAMES):
            if self._fd >= 0 and not select.select([self._fd], [], [], timeout_s)[0]:
                break
            message = self._receive(0 if self._fd >= 0 else timeout_s)
            if message is None and self._fd < 0:
                break
            timeout_s = 0
            if (
                message
                and message.is_rx
                and not (message.is_error_frame or message.is_remote_frame)
            ):
                frames.append(
                    CanFrame(
                        message.arbitration_id,
                        bytes(message.data),
                        message.is_extended_id,
                        message.is_fd,
                    )
                )
        return frames

    def write(self, traffic: list[CanFrame]) -> None:
        if self._outbox.qsize() < _FULL:
            self._outbox.put(traffic)

    def is_congested(self) -> bool:
        return self._outbox.qsize() >= _CONGESTED

    def close(self) -> None:
        self._outbox.put(None)
        self._sender.join(20 * _SEND_TIMEOUT_S)
        self._resources.close()

    def _open(self, interface: str, channel: str, settings: HardwareSettings, fd: bool) -> Any:
        can = self._can
        if interface not in can.VALID_INTERFACES:
            hint = suggest(interface, can.VALID_INTERFACES)
            raise InputError(f"{self.name}: python-can has no interface '{interface}'; {hint}")
        options: dict[str, Any] = {"bitrate": settings.bitrate}
        if interface == "slcan":
            channel += "" if "@" in channel else f"@{settings.baud}"
            if os.path.realpath(channel.partition("@")[0]).startswith("/dev/pts/"):
                options["sleep_after_open"] = 0  # only a real adapter needs time to boot
        elif fd:
            options |= {"fd": True, "data_bitrate": settings.data_bitrate or settings.bitrate}
        try:
            named = int(channel) if channel.isdecimal() and interface != "virtual" else channel
            bus: Any = can.Bus(named, interface, ignore_config=True, **options)
            if interface == "slcan" and settings.data_bitrate:
                bus.set_bitrate(settings.bitrate, settings.data_bitrate)
        except Exception as error:  # each back end fails in its own way
            raise RunError(f"{self.name}: cannot be opened: {error}") from None
        return bus

    def _receive(self, timeout_s: float) -> Any:
        try:
            return self._bus.recv(timeout_s)
        except (self._can.CanError, OSError, termios.error, ValueError, LookupError) as error:
            if not isinstance(error.__cause__ or error, ValueError | LookupError):
                reason = error.__cause__ or error
                raise RunError(
                    f"{self.name}: the port is gone ({reason}); check the cable"
                ) from None
            self._count("junk")
            if (
                error.__cause__
            ):  # slcan keeps a line that is not ASCII, and would fail on it for ever
                with contextlib.suppress(AttributeError, self._can.CanError):
                    self._bus.flush()
            return None

    def _send_all(self) -> None:
        """A frame that the bus does not take is lost, as when no other node acknowledges it."""
        can = self._can
        while (frames := self._outbox.get()) is not None:
            with contextlib.suppress(can.CanError, OSError, termios.error, ValueError):
                for can_id, data, extended, fd in frames:
                    message = can.Message(
                        arbitration_id=can_id,
                        data=data,
                        is_extended_id=extended,
                        is_fd=fd,
                        bitrate_switch=fd and self._switches_rate,
                    )
                    self._bus.send(message, _SEND_TIMEOUT_S)

    def _shut_down(self) -> None:
        try:
            self._bus.shutdown()
        except (self._can.CanError, OSError, termios.error):
            # slcan gives up before it closes its device, if that no longer takes the last command.
            with contextlib.suppress(AttributeError, OSError):
                self._bus.serialPortOrig.close()


def _null_modem(path: str, stack: contextlib.ExitStack) -> str:
    """Join the terminal at `path` to a new one, which python-can opens. Returns that one's name."""
    outer = PtyPort(path)
    stack.callback(outer.close)
    inner, terminal = stack.enter_context(terminal_pair())
    closing = threading.Event()

    def relay() -> None:
        while True:
            ready, _, _ = select.select([outer.fileno(), inner], [], [], _RELAY_WAIT_S)
            with contextlib.suppress(OSError, RunError):
                if inner in ready:
                    outer.write(os.read(inner, 4096))
                elif closing.is_set():
                    return
                if outer.fileno() in ready:
                    os.write(inner, outer.read(0))

    thread = threading.Thread(target=relay, name="null modem", daemon=True)
    thread.start()
    stack.callback(thread.join)
    stack.callback(closing.set)
    return os.ttyname(terminal)
