"""A CAN bus through python-can. A thread does the sending, because a back end may block in it."""

import contextlib
import os
import queue
import select
import termios
import threading
import time
from collections.abc import Callable
from typing import Any

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.can_buses import open_bus
from vdsim_ros.link.transports.can_frames import CanFrame
from vdsim_ros.link.transports.names import PTY, SERIAL_ADAPTERS, split_can_name
from vdsim_ros.link.transports.ports import LinkPort
from vdsim_ros.link.transports.pty_port import PtyPort, terminal_pair
from vdsim_ros.link.transports.serial_port import SerialPort

_SEND_TIMEOUT_S = 0.05
_RETRY_S = 0.0005
_BUS_OFF = 0x40  # in the id of an error frame, from linux/can/error.h
_CONGESTED = 2  # writes that wait for the thread
_FULL = 64
_MOST_FRAMES = 200  # in one read, so that a flood cannot hold up the rest
_RELAY_WAIT_S = 0.05


class CanPort(LinkPort):
    """`can:INTERFACE:CHANNEL`, or `pty:PATH` for a program that speaks slcan on that terminal.

    A frame that the bus does not take is tried again. If it is lost, the next `read` raises.
    """

    def __init__(
        self,
        settings: HardwareSettings,
        fd: bool,
        health: LinkHealth,
        on_sent: Callable[[list[CanFrame]], None],
    ) -> None:
        try:
            import can
        except ImportError:
            raise InputError(f"{settings.port}: needs python-can: pip install python-can") from None
        self.name, self._can, self._health = settings.port, can, health
        self._on_sent, self._failure = on_sent, ""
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
            self._bus = open_bus(interface, channel, settings, fd)
            self._on_socketcan = interface == "socketcan"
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
        if self._failure:
            raise RunError(self._failure)
        frames: list[CanFrame] = []
        for _ in range(_MOST_FRAMES):
            if self._fd >= 0 and not select.select([self._fd], [], [], timeout_s)[0]:
                break
            message = self._receive(0 if self._fd >= 0 else timeout_s)
            if message is None and self._fd < 0:
                break
            timeout_s = 0
            if message is None or message.is_remote_frame:
                continue
            if message.is_error_frame:
                self._take_error_frame(message)
            # SocketCAN never gives us our own frames, and marks other programs' as not received.
            elif message.is_rx or self._on_socketcan:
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
        else:
            self._lose(len(traffic), "too many are waiting")

    def is_congested(self) -> bool:
        return self._outbox.qsize() >= _CONGESTED

    def close(self) -> None:
        self._outbox.put(None)
        self._sender.join(20 * _SEND_TIMEOUT_S)
        self._resources.close()

    def _receive(self, timeout_s: float) -> Any:
        try:
            return self._bus.recv(timeout_s)
        except (self._can.CanError, OSError, termios.error, ValueError, LookupError) as error:
            if not isinstance(error.__cause__ or error, ValueError | LookupError):
                reason = error.__cause__ or error
                raise RunError(
                    f"{self.name}: the port is gone ({reason}); check the cable"
                ) from None
            self._health.count_error("junk")
            if (
                error.__cause__
            ):  # slcan keeps a line that is not ASCII, and would fail on it for ever
                with contextlib.suppress(AttributeError, self._can.CanError):
                    self._bus.flush()
            return None

    def _send_all(self) -> None:
        while (frames := self._outbox.get()) is not None:
            for place, frame in enumerate(frames):
                try:
                    self._send(frame)
                except (self._can.CanError, OSError, termios.error, ValueError) as error:
                    self._lose(len(frames) - place, str(error))
                    break
                self._on_sent([frame])

    def _send(self, frame: CanFrame) -> None:
        """Most back ends raise at once when their queue is full, whatever the timeout."""
        message = self._can.Message(
            arbitration_id=frame.can_id,
            data=frame.data,
            is_extended_id=frame.extended,
            is_fd=frame.fd,
            bitrate_switch=frame.fd and self._switches_rate,
        )
        deadline = time.monotonic() + _SEND_TIMEOUT_S
        while time.monotonic() < deadline:
            with contextlib.suppress(self._can.CanOperationError):
                self._bus.send(message, _SEND_TIMEOUT_S)
                return
            time.sleep(_RETRY_S)
        self._bus.send(message, _SEND_TIMEOUT_S)

    def _lose(self, count: int, reason: str) -> None:
        self._health.lost_to_board += count
        self._failure = (
            f"{self.name}: the bus does not take our frames ({reason}); check that another node "
            "has power, and the termination and the bit rate"
        )

    def _take_error_frame(self, message: Any) -> None:
        self._health.count_error("bus")
        if self._on_socketcan and message.arbitration_id & _BUS_OFF:
            raise RunError(
                f"{self.name}: the adapter is bus-off after too many errors; check the wiring and "
                "the bit rate, then restart it with `ip link`, or give it a `restart-ms` there"
            )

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
