"""The messages inside frames, all little-endian. docs/protocol.md is the specification."""

import struct
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from vdsim_ros.link.protocols.vdsim import frames

CHANNELS = ("steer", "throttle", "brake", "azimuth", "elevation")
"""A channel's number is its place here. Values always travel in this order."""
DRIVING = CHANNELS[:3]
MODES = ("actuator", "controller")
PER_UNIT = 10_000
"""Counts in a radian, or in a pedal's full travel."""
PER_SPEED = 100
PER_YAW_RATE = 1000
HOLD = -32768
"""As a channel's safe value: stay where last commanded."""
LONGEST_WATCHDOG_MS = 100


class BoardState(IntEnum):
    """Outputs are safe in every state but ARMED."""

    DISARMED = 0
    ARMED = 1
    HOST_STOP = 2
    WATCHDOG_STOP = 3
    INPUT_STOP = 4
    INPUT_HELD = 5


class Hello(NamedTuple):
    """Opens a session, never numbered 0, and selects channels by a bit mask."""

    session: int
    channels: int


class Heartbeat(NamedTuple):
    pass


class Arm(NamedTuple):
    """Counts only if both fields match the board's, so an old request cannot undo a stop."""

    session: int
    stops: int


class Stop(NamedTuple):
    pass


class Setpoint(NamedTuple):
    values: tuple[int, ...]


class ControlInputs(NamedTuple):
    """The SENSORS message. `run` changes when the simulation restarts."""

    run: int
    time_us: int
    speed: int
    heading: int
    yaw_rate: int
    target_speed: int
    target_heading: int


class ChannelRange(NamedTuple):
    number: int
    low: int
    high: int
    safe: int


class Info(NamedTuple):
    session: int
    mode: int
    watchdog_ms: int
    firmware: tuple[int, int, int]
    name: str
    channels: tuple[ChannelRange, ...]

    @property
    def channel_names(self) -> list[str]:
        return [CHANNELS[channel.number] for channel in self.channels]


class BoardReport(NamedTuple):
    """`ack` is the last sequence number that the board took; `lost` counts those it missed."""

    session: int
    clock_us: int
    ack: int
    lost: int
    state: int
    stops: int
    values: tuple[int, ...]


Command = Setpoint | ControlInputs
Message = Hello | Heartbeat | Arm | Stop | Setpoint | ControlInputs | Info | BoardReport

KINDS: dict[type, int] = {
    Hello: 0x01,
    Heartbeat: 0x02,
    Arm: 0x03,
    Stop: 0x04,
    Setpoint: 0x05,
    ControlInputs: 0x06,
    Info: 0x81,
    BoardReport: 0x82,
}
_CLASSES = {kind: cls for cls, kind in KINDS.items()}
_FIXED: dict[type, struct.Struct] = {
    Hello: struct.Struct("<HB"),
    Heartbeat: struct.Struct(""),
    Arm: struct.Struct("<HB"),
    Stop: struct.Struct(""),
    ControlInputs: struct.Struct("<BI5h"),
}
_INFO = struct.Struct("<HBB3s12s")
_CHANNEL = struct.Struct("<B3h")
_REPORT = struct.Struct("<HIHHBB")
_VALUES = [struct.Struct(f"<{count}h") for count in range(len(CHANNELS) + 1)]


def mask(channels: Iterable[str]) -> int:
    return sum(1 << CHANNELS.index(name) for name in channels)


def counts(value: float, per_unit: int = PER_UNIT) -> int:
    """A finite value as a 16-bit field, saturating."""
    scaled = value * per_unit
    return 32767 if scaled > 32767 else -32767 if scaled < -32767 else round(scaled)


def fits(value: float) -> bool:
    """Whether a channel's field can hold this value."""
    return abs(value) * PER_UNIT < 2**15


def bytes_per_tick(mode: str, channel_count: int) -> int:
    """What one exchange costs in the busier direction."""
    values = _VALUES[channel_count].size
    command = values if mode == "actuator" else _FIXED[ControlInputs].size
    return frames.OVERHEAD + max(command, _REPORT.size + values)


def pack(message: Message, sequence: int, version: int = frames.VERSION) -> bytes:
    """A message as bytes for the wire."""
    if isinstance(message, Setpoint):
        payload = _VALUES[len(message.values)].pack(*message.values)
    elif isinstance(message, BoardReport):
        payload = _REPORT.pack(*message[:-1]) + _VALUES[len(message.values)].pack(*message.values)
    elif isinstance(message, Info):
        payload = _INFO.pack(*message[:3], bytes(message.firmware), message.name.encode("ascii"))
        payload += b"".join(_CHANNEL.pack(*channel) for channel in message.channels)
    else:
        payload = _FIXED[type(message)].pack(*message)
    return frames.encode(KINDS[type(message)], sequence, payload, version)


def unpack(frame: frames.WireFrame) -> Message | None:
    """The message in a frame of this version, or None if its kind or its payload is unknown."""
    cls, payload = _CLASSES.get(frame.kind), frame.payload
    try:
        if cls is BoardReport:
            values = _values(payload[_REPORT.size :])
            return tuple.__new__(BoardReport, (*_REPORT.unpack_from(payload), values))
        if cls is Setpoint:
            return Setpoint(_values(payload))
        if cls is Info:
            return _info(payload)
        return cls(*_FIXED[cls].unpack(payload)) if cls else None
    except (struct.error, IndexError):
        return None


def _values(data: bytes) -> tuple[int, ...]:
    return _VALUES[len(data) // 2].unpack(data)


def _info(payload: bytes) -> Info | None:
    session, mode, watchdog_ms, firmware, name = _INFO.unpack_from(payload)
    channels = tuple(
        ChannelRange(*fields) for fields in _CHANNEL.iter_unpack(payload[_INFO.size :])
    )
    numbers = [channel.number for channel in channels]
    if (
        mode >= len(MODES)
        or numbers != sorted(set(numbers))
        or any(number >= len(CHANNELS) or low > high for number, low, high, _ in channels)
    ):
        return None
    printable = "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in name.rstrip(b"\0"))
    return Info(session, mode, watchdog_ms, tuple(firmware), printable, channels)
