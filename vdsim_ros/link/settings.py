"""The `hardware:` group of a scenario."""

from collections.abc import Mapping
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.plugins import check_reference
from vdsim_ros.core.settings import group, setting
from vdsim_ros.link.description import MessageSettings, VescSettings, refuse_set
from vdsim_ros.link.protocols import PROTOCOLS
from vdsim_ros.link.protocols.vdsim.frames import VERSION
from vdsim_ros.link.protocols.vdsim.protocol import CHANNELS, DRIVING, MOST_INPUTS, MOST_OUTPUTS
from vdsim_ros.link.transports.names import CAN, PTY, check_port_name
from vdsim_ros.link.transports.names import EMULATED as EMULATED

DEFAULT_BAUD = 115200
BITS_PER_BYTE = 10
USABLE_SHARE = 0.8
"""The most of a line's or a bus's time that a link may fill."""
_DESCRIBED = ("text", "binary", "can")
_MESSAGE_LISTS = ("send", "receive", "arm", "safe")
_MOST_MESSAGES = 100


@attr.define
class ChannelSettings:
    """On the board, a channel's value is centre + direction * scale * the vehicle's value."""

    direction: int = setting(1, "", "1, or -1 if the part turns the other way", low=-1, high=1)
    centre: float = setting(0.0, "", "The board's value at the vehicle's zero", low=-3.2, high=3.2)
    scale: float = setting(1.0, "", "Board units for one vehicle unit", low=1e-3, high=1e3)
    low: float | None = setting(None, "", "Lowest command, in rad or pedal travel of the vehicle")
    high: float | None = setting(None, "", "Highest command, in rad or pedal travel of the vehicle")

    def check(self) -> None:
        if self.direction == 0:
            raise SettingError("direction", "must be 1 or -1", self.direction)
        if self.low is not None and self.high is not None and self.high <= self.low:
            raise SettingError("high", f"must be above low ({self.low:g})", self.high)


@attr.define
class ServoSettings:
    """The defaults are guesses for a fast hobby servo with a potentiometer."""

    dead_time_s: float = setting(0.02, "s", "Delay before it starts to move", low=0, high=10)
    lag_tau_s: float = setting(0.05, "s", "Time constant of its approach", low=0, high=100)
    rate_limit: float = setting(5.0, "1/s", "Top speed, in rad or pedal travel", above=0)
    noise_std: float = setting(0.0002, "", "Noise on the measured position", low=0, high=1)


@attr.define
class DeviceFaults:
    """All are off by default. They act from `start_s` on the board's clock, for `duration_s`."""

    start_s: float = setting(0.0, "s", "When the faults below switch on", low=0, high=1e9)
    duration_s: float | None = setting(None, "s", "How long they last", above=0, high=1e9)
    silent: bool = setting(False, "", "The board neither hears nor speaks, as while booting")
    reboot: bool = setting(False, "", "The board reboots once")
    junk_bytes: int = setting(0, "B", "Random bytes that it sends once", low=0, high=100_000)
    corrupt: float = setting(0.0, "", "Fraction of its frames that are damaged", low=0, high=1)
    batch_s: float = setting(0.0, "s", "Its frames leave in batches this far apart", low=0, high=10)
    read_rate: float | None = setting(None, "B/s", "It reads no faster than this", low=0)
    jam: bool = setting(False, "", "The servos stop where they are")
    stop_input: bool = setting(False, "", "Its stop button is held")
    version: int = setting(VERSION, "", "The protocol version that it speaks", low=0, high=255)


@attr.define
class DeviceSettings:
    servo: ServoSettings = group(ServoSettings, "The servo on each channel")
    faults: DeviceFaults = group(DeviceFaults, "Ways for the board to misbehave")
    report_period_s: float = setting(
        0.05, "s", "It reports unasked after this much silence", low=0.001, high=0.1
    )
    brake_ttc_s: float = setting(
        1.5, "s", "As an assist, it brakes at this time to collision", above=0, high=100
    )
    cruise_speed: float = setting(
        5.0,
        "m/s",
        "Its controller's speed, straight on, if the vehicle has no driver",
        low=0,
        high=100,
    )


@attr.define
class HardwareSettings:
    protocol: Any = setting(
        "vdsim", "", f'One of {", ".join(PROTOCOLS)}, or yours as `{{class: "module:Name"}}`'
    )
    port: str = setting(
        EMULATED,
        "",
        "`emulated`, a serial device, a pyserial URL, `pty:PATH` or `can:INTERFACE:CHANNEL`",
    )
    mode: Literal["actuator", "controller"] = setting(
        "actuator", "", "Whether the board moves actuators or drives the vehicle"
    )
    role: Literal["drive", "assist"] = setting(
        "drive", "", "In controller mode: `assist` wins over whoever drives while it is active"
    )
    channels: list[str] = setting(
        ["steer"], "", f"Which of {', '.join(CHANNELS)} are real, in actuator mode"
    )
    inputs: list[str] = setting(
        [], "", "The signals that our firmware's `compute` gets, as the firmware names them"
    )
    outputs: list[str] = setting([], "", "The commands that it gives, likewise")
    baud: int = setting(DEFAULT_BAUD, "bit/s", "Speed of a serial port", low=300, high=12_000_000)
    bitrate: int = setting(500_000, "bit/s", "Speed of a CAN bus", low=5000, high=1_000_000)
    data_bitrate: int | None = setting(
        None,
        "bit/s",
        "Speed of the data in CAN FD frames, if it differs",
        low=5000,
        high=20_000_000,
    )
    dbc: str | None = setting(None, "", "The DBC file that describes the CAN messages")
    send: dict[str, MessageSettings] = setting({}, "", "The messages that the board gets")
    receive: dict[str, MessageSettings] = setting({}, "", "The messages that the board sends")
    arm: dict[str, MessageSettings] = setting({}, "", "Messages that enable the board when armed")
    safe: dict[str, MessageSettings] = setting({}, "", "Messages that make it safe, on every stop")
    vesc: VescSettings = group(VescSettings, "The gains of protocol `vesc`")
    feedback_timeout_s: float = setting(
        0.25, "s", "Feedback older than this is a fault, and the car brakes", low=0.05, high=5
    )
    pause_timeout_s: float = setting(
        0.1, "s", "The board is disarmed when a tick is this late", low=0.01, high=5
    )
    steer: ChannelSettings = group(ChannelSettings, "Calibration of the steering")
    throttle: ChannelSettings = group(ChannelSettings, "Calibration of the throttle")
    brake: ChannelSettings = group(ChannelSettings, "Calibration of the brake")
    azimuth: ChannelSettings = group(ChannelSettings, "Calibration of the turret's azimuth")
    elevation: ChannelSettings = group(ChannelSettings, "Calibration of the turret's elevation")
    device: DeviceSettings = group(DeviceSettings, "The emulated board")

    def check(self) -> None:
        check_port_name(self.port)
        for name in self.channels:
            if name not in CHANNELS:
                raise SettingError("channels", f"has no '{name}'; {suggest(name, CHANNELS)}")
        if not self.channels or len(set(self.channels)) < len(self.channels):
            raise SettingError("channels", "must name one or more, each once", self.channels)
        if self.assists and self.mode != "controller":
            raise SettingError("role", "needs `mode: controller`", self.role)
        self._check_protocol()
        self._check_names()
        self._check_can()

    @property
    def drives(self) -> bool:
        """Whether the board takes the driver's place."""
        return self.mode == "controller" and not self.assists

    @property
    def assists(self) -> bool:
        return self.role == "assist"

    @property
    def answer_period_s(self) -> float:
        """A controller answers no more often than it is asked, so its commands last this long."""
        answered = [one.reply_to for one in self.receive.values() if one.reply_to in self.send]
        periods = [self.send[str(name)].period_s or 0.0 for name in answered or self.send]
        return min(min(periods, default=0.0), self.feedback_timeout_s)

    @property
    def has_own_class(self) -> bool:
        return isinstance(self.protocol, Mapping)

    @property
    def uses_can(self) -> bool:
        """Whether the port carries CAN frames, and not bytes."""
        return self.dbc is not None or self.port.startswith(CAN)

    def _check_protocol(self) -> None:
        if self.has_own_class:
            with under_key("protocol"):
                check_reference(self.protocol)
        elif not (isinstance(self.protocol, str) and self.protocol in PROTOCOLS):
            problem = f'must be one of {", ".join(PROTOCOLS)}, or {{class: "module:Name"}}'
            raise SettingError("protocol", problem, self.protocol)
        if self.protocol not in _DESCRIBED:
            refuse_set(self, _MESSAGE_LISTS, "needs `protocol` to be text, binary or can")
        for key in _MESSAGE_LISTS:
            if (count := len(getattr(self, key))) > _MOST_MESSAGES:
                raise SettingError(key, f"must have at most {_MOST_MESSAGES} messages", count)
        if self.protocol != "vesc":
            refuse_set(self, ["vesc"], "needs `protocol: vesc`")
        elif self.mode != "controller":
            raise SettingError("mode", "must be `controller` with protocol vesc", self.mode)
        if self.protocol != "vdsim":
            if not set(self.wire_channels()) <= set(DRIVING):
                problem = f"may have only {', '.join(DRIVING)}, unless the protocol is vdsim"
                raise SettingError("channels", problem, self.channels)
            with under_key("device.faults"):
                problem = "is only for protocol vdsim"
                refuse_set(self.device.faults, ("stop_input", "version"), problem)

    def _check_names(self) -> None:
        if self.protocol != "vdsim" or self.mode != "controller":
            refuse_set(self, ("inputs", "outputs"), "needs protocol vdsim and `mode: controller`")
        elif self.assists or self.inputs or self.outputs:
            for key, most in (("inputs", MOST_INPUTS), ("outputs", MOST_OUTPUTS)):
                names = getattr(self, key)
                if not 0 < len(set(names)) == len(names) <= most:
                    raise SettingError(key, f"must name 1 to {most} signals, each once", names)

    def sends(self, signal: str) -> bool:
        """Whether a message or `inputs` is said to carry this signal to the board."""
        return signal in self.inputs or any(one.mentions(signal) for one in self.send.values())

    def may_command(self, signal: str) -> bool:
        """Whether the board is said to send this command, or nothing says what it sends."""
        said = signal in self.outputs or any(one.mentions(signal) for one in self.receive.values())
        return said or not (self.outputs or self.receive)

    def _check_can(self) -> None:
        if self.protocol == "can" and self.dbc is None:
            raise SettingError("dbc", "is required with protocol can")
        if not self.uses_can:
            refuse_set(
                self, ("bitrate", "data_bitrate"), "is only for CAN; a serial port has `baud`"
            )
        elif not (self.protocol == "can" or self.has_own_class):
            raise SettingError("port" if self.dbc is None else "dbc", "needs `protocol: can`")
        elif self.port != EMULATED and not self.port.startswith((CAN, PTY)):
            problem = "must be can:INTERFACE:CHANNEL for CAN, such as can:slcan:/dev/ttyACM0"
            raise SettingError("port", problem, self.port)

    def measured(self) -> list[str]:
        """The channels whose models are replaced by the positions that the board reports."""
        if self.mode != "actuator":
            return []
        messages = self.receive.values()
        return [n for n in self.channels if not messages or any(m.mentions(n) for m in messages)]

    def unmeasured(self) -> tuple[str, ...]:
        """The channels that the board moves blindly, so that their models stay."""
        moved = self.channels if self.mode == "actuator" else []
        return tuple(name for name in moved if name not in self.measured())

    def wire_channels(self) -> list[str]:
        """The channels in use, in the order in which they travel."""
        used = DRIVING if self.mode == "controller" else self.channels
        return [name for name in CHANNELS if name in used]
