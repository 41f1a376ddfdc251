"""The messages inside frames, all little-endian. docs/protocol.md is the specification."""

import struct
from binascii import crc_hqx
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from vdsim_ros.link.protocols.vdsim import frames

CHANNELS = ("steer", "throttle", "brake", "azimuth", "elevation")
"""A channel's number is its place here. Values always travel in this order."""
DRIVING = CHANNELS[:3]
MODES = ("actuator", "controller")
NAMED = len(MODES)
"""The mode of a controller that names its own inputs and outputs, and has no channels."""
MOST_INPUTS, MOST_OUTPUTS = 13, 11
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


class Inputs(NamedTuple):
    """The signals that a board has named, in SI units."""

    run: int
    time_us: int
    values: tuple[float, ...]


class Names(NamedTuple):
    """How many inputs and outputs there are, and a CRC of their names."""

    inputs: int
    outputs: int
    crc: int

    @classmethod
    def of(cls, inputs: Sequence[str], outputs: Sequence[str]) -> "Names":
        text = f"{' '.join(inputs)}>{' '.join(outputs)}"
        return cls(len(inputs), len(outputs), crc_hqx(text.encode(), 0xFFFF))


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
    names: Names | None = None

    @property
    def mode_name(self) -> str:
        return "controller" if self.names else MODES[self.mode]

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


Command = Setpoint | ControlInputs | Inputs
Message = Hello | Heartbeat | Arm | Stop | Command | Info | BoardReport

KINDS: dict[type, int] = {
    Hello: 0x01,
    Heartbeat: 0x02,
    Arm: 0x03,
    Stop: 0x04,
    Setpoint: 0x05,
    ControlInputs: 0x06,
    Inputs: 0x07,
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
_VALUES = [struct.Struct(f"<{count}h") for count in range(2 * MOST_OUTPUTS + 1)]
_INPUTS = [struct.Struct(f"<BI{count}f") for count in range(MOST_INPUTS + 1)]
_NAMES = struct.Struct("<BBH")


def mask(channels: Iterable[str]) -> int:
    return sum(1 << CHANNELS.index(name) for name in channels)


def counts(value: float, per_unit: int = PER_UNIT) -> int:
    """A finite value as a 16-bit field, saturating."""
    scaled = value * per_unit
    return 32767 if scaled > 32767 else -32767 if scaled < -32767 else round(scaled)


def fits(value: float) -> bool:
    """Whether a channel's field can hold this value."""
    return abs(value) * PER_UNIT < 2**15


def as_counts(numbers: Sequence[float]) -> tuple[int, ...]:
    """Named outputs are floats, each in the place of two of a report's values."""
    return _values(struct.pack(f"<{len(numbers)}f", *numbers))


def as_floats(values: Sequence[int]) -> tuple[float, ...]:
    return struct.unpack(f"<{len(values) // 2}f", _VALUES[len(values)].pack(*values))


def bytes_per_tick(mode: str, channel_count: int, names: Names | None = None) -> int:
    """What one exchange costs in the busier direction."""
    if names:
        return frames.OVERHEAD + max(_INPUTS[names.inputs].size, _REPORT.size + 4 * names.outputs)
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
        payload += _NAMES.pack(*message.names) if message.names else b""
    elif isinstance(message, Inputs):
        payload = _INPUTS[len(message.values)].pack(*message[:2], *message.values)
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
        if cls is Inputs:
            run, time_us, *numbers = _INPUTS[len(payload) // 4 - 1].unpack(payload)
            return Inputs(run, time_us, tuple(numbers))
        if cls is Info:
            return _info(payload)
        return cls(*_FIXED[cls].unpack(payload)) if cls else None
    except (struct.error, IndexError):
        return None


def _values(data: bytes) -> tuple[int, ...]:
    return _VALUES[len(data) // 2].unpack(data)


def _info(payload: bytes) -> Info | None:
    session, mode, watchdog_ms, firmware, name = _INFO.unpack_from(payload)
    printable = "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in name.rstrip(b"\0"))
    if mode == NAMED:
        names = Names(*_NAMES.unpack(payload[_INFO.size :]))
        return Info(session, mode, watchdog_ms, tuple(firmware), printable, (), names)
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
    return Info(session, mode, watchdog_ms, tuple(firmware), printable, channels)
