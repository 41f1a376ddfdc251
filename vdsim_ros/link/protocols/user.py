"""`protocol: {class: "module:Name"}`: a protocol that the user wrote. See docs/own_protocol.md."""

from collections.abc import Mapping
from typing import Any, NoReturn

from vdsim_ros.core import plugins
from vdsim_ros.core.errors import InputError, SettingError, under_key
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.protocols.base import LinkSpec, Signals, Traffic
from vdsim_ros.link.protocols.can import load_dbc
from vdsim_ros.link.protocols.foreign import CAUSES, ForeignProtocol
from vdsim_ros.link.settings import BITS_PER_BYTE
from vdsim_ros.link.signals import DRIVER, check_together
from vdsim_ros.link.transports.can_frames import CanFrame

_VALUES = "values"
_METHODS = ("tick(link)", "receive(link, data)")
_LONGEST_BACKLOG_S = 0.25
_MOST_NAMES = 1000


class LinkHandle:
    """All that a user's protocol can see and do. Each of its methods gets one as `link`."""

    def __init__(self, protocol: "UserProtocol") -> None:
        self._protocol = protocol

    @property
    def signals(self) -> Signals:
        """The vehicle's newest values, in SI units. Setpoints are there only while armed."""
        return dict(self._protocol.signals)

    @property
    def time_s(self) -> float:
        """The simulated time of the newest tick."""
        return self._protocol.stamp / SECOND

    @property
    def armed(self) -> bool:
        return self._protocol.is_live

    @property
    def database(self) -> Any:
        """The cantools database of `hardware.dbc`, or None."""
        return self._protocol.database

    def send(
        self, data: bytes, can_id: int | None = None, *, extended: bool = False, fd: bool = False
    ) -> None:
        """Send bytes or, on a CAN port, one frame."""
        if (can_id is not None) != self._protocol.settings.uses_can:
            raise InputError("link.send needs a can_id on a CAN port, and only there")
        if not isinstance(data, bytes | bytearray):
            raise InputError(f"link.send takes bytes, got {type(data).__name__}")
        if can_id is not None and not (
            0 <= can_id < (2**29 if extended else 2**11) and len(data) <= (64 if fd else 8)
        ):
            raise InputError(f"no such CAN frame: id {can_id:#x} with {len(data)} bytes")
        message = bytes(data) if can_id is None else CanFrame(can_id, bytes(data), extended, fd)
        self._protocol.send_for_user(message)

    def deliver(self, values: Mapping[str, float]) -> None:
        """Give the vehicle a whole command or, in actuator mode, every channel's position."""
        self._protocol.deliver_for_user(values)

    def heard(self, name: str, values: Mapping[str, float] | None = None) -> None:
        """A good message has come. `vdsim link` shows it under this name, with these values."""
        self._protocol.heard_by_user(name, values or {})

    def count(self, cause: str) -> None:
        """Count something that was passed over, as `errors.<cause>` in the diagnostics."""
        if cause not in CAUSES:
            raise InputError(f"link.count takes one of {', '.join(CAUSES)}, got '{cause}'")
        self._protocol.count(cause)

    def fail(self, reason: str) -> None:
        """Stop the vehicle and fail the run."""
        self._protocol.fail(str(reason) or "the protocol's class failed the link")


class UserProtocol(ForeignProtocol):
    """The class is created by `start`, and again at each reset. Whatever it raises fails the link."""

    def __init__(self, spec: LinkSpec) -> None:
        super().__init__(spec)
        self.database = load_dbc(self.settings.dbc) if self.settings.dbc else None
        self.sends = [name for name, one in self.gate.outgoing.items() if one.source != DRIVER]
        self.watch.expect(_VALUES, self.settings.feedback_timeout_s)
        self._link = LinkHandle(self)
        self._object: Any = None
        self._running = ""
        self._captured: list[Any] = []
        self._first_safe: list[Any] = []
        self._line_free_at = 0.0

    def start(self) -> None:
        methods = _METHODS if self.gate.controls else (*_METHODS, "safe(link)")
        with under_key("protocol"):
            self._object = plugins.create(self.settings.protocol, methods)
        self._first_safe = self._first_safe or self._safe()
        self.has_safe_message = self.gate.controls or bool(self._first_safe)

    def restart(self) -> None:
        super().restart()
        self._line_free_at = 0.0
        if self._object is not None:
            self.start()

    def emulate(self) -> NoReturn:
        raise SettingError("port", "cannot be `emulated`: no emulated board speaks your protocol")

    def send_for_user(self, message: Any) -> None:
        if self._running == "safe":
            self._captured.append(message)
            return
        if self._running != "receive":  # the board sets the pace of replies
            self._check_load(message)
        self.send(message)

    def heard_by_user(self, name: str, values: Signals) -> None:
        """A controller shows that it is alive by any message. An actuator must report positions."""
        if name in self.watch.counts or len(self.watch.counts) < _MOST_NAMES:
            self.watch.heard(name, {key: float(value) for key, value in values.items()})
        if self.gate.controls and self._running == "receive":
            self.heard(_VALUES, {})

    def deliver_for_user(self, given: Signals) -> None:
        try:
            values = self.gate.from_board({name: float(value) for name, value in given.items()})
        except InputError:
            self.count("range")
            raise
        if self.gate.controls:
            check_together(values, self.spec.layout)
        elif missing := [name for name in self.settings.channels if name not in values]:
            raise InputError(f"link.deliver needs the position of {', '.join(missing)}")
        if self._running == "receive":
            self.heard(_VALUES, values)
        self.deliver(values)

    def _tick(self) -> None:
        self._call("tick" if self.is_live or self.gate.controls else "poll")

    def _receive(self, traffic: Traffic) -> None:
        for piece in traffic if self.settings.uses_can else [traffic]:
            self._call("receive", piece)

    def _on_arm(self) -> None:
        self._call("arm")

    def _safe(self) -> list[Any]:
        """If the method fails when it is needed, what it gave at the start is sent."""
        self._captured = []
        return (self._call("safe") and self._captured) or self._first_safe

    def _call(self, name: str, *arguments: Any) -> list[Any]:
        if not (method := getattr(self._object, name, None)):
            return []
        outer, self._running = self._running, name
        try:
            method(self._link, *arguments)
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            self.fail(f"{type(self._object).__name__}.{name}: {plugins.describe_failure(error)}")
            return []
        finally:
            self._running = outer
        return [name]

    def _check_load(self, message: Any) -> None:
        settings, now = self.settings, self.stamp / SECOND
        if settings.uses_can:
            key, seconds = (
                "bitrate",
                message.seconds_on_bus(settings.bitrate, settings.data_bitrate),
            )
        else:
            key, seconds = "baud", len(message) * BITS_PER_BYTE / settings.baud
        if (free_at := max(self._line_free_at, now) + seconds) > now + _LONGEST_BACKLOG_S:
            raise InputError(
                f"it sends more than hardware.{key} ({getattr(settings, key)}) carries"
            )
        self._line_free_at = free_at
