"""The settings that describe a foreign board's messages, and those of the VESC."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import setting

ByteOrder = Literal["little", "big"]
FieldType = Literal[
    "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"
]


def refuse_set(settings: Any, keys: Iterable[str], problem: str) -> None:
    """Raise SettingError for the first of these settings that is not at its default."""
    defaults = type(settings)()
    for key in keys:
        if getattr(settings, key) != getattr(defaults, key):
            raise SettingError(key, problem)


def from_hexadecimal(given: Any) -> Any:
    """The number of a text such as 0x1F, which is how a scenario's YAML gives it; or else `given`."""
    is_hexadecimal = isinstance(given, str) and re.fullmatch(r"0[xX][0-9A-Fa-f]{1,16}", given)
    return int(given, 16) if is_hexadecimal else given


@attr.define
class FieldSettings:
    """One number in a message. A bare name stands for `signal`, and a bare number for `constant`."""

    signal: str | None = setting(None, "", "The signal that the field carries")
    unit: str | None = setting(
        None, "", "The signal's unit on the board; by default the DBC's, or SI"
    )
    scale: float = setting(1.0, "", "The field is offset + scale times the signal in that unit")
    offset: float = setting(0.0, "", "The field's value when the signal is zero")
    low: float | None = setting(None, "", "Least value of the field. A lower one fails the link")
    high: float | None = setting(
        None, "", "Greatest value of the field. A higher one fails the link"
    )
    constant: float | None = setting(None, "", "A fixed value, to send or to know the message by")
    counter: int | None = setting(
        None, "", "A rolling counter with this many values", low=2, high=2**32
    )
    checksum: str | None = setting(None, "", "A sum such as sum8, or a CRC such as CRC-16/MODBUS")
    skip_first: int = setting(0, "B", "Leading bytes that the checksum leaves out", low=0, high=512)
    skip_last: int = setting(0, "B", "Trailing bytes that the checksum leaves out", low=0, high=512)
    type: FieldType | None = setting(None, "", "The field's type, in a binary message")
    byte_order: ByteOrder | None = setting(None, "", "Its byte order, if not that of the message")

    @staticmethod
    def long_form(given: Any) -> Any:
        if isinstance(given, Mapping):
            return {key: from_hexadecimal(value) for key, value in given.items()}
        if (given := from_hexadecimal(given)) is None:
            return None
        return {"signal" if isinstance(given, str) else "constant": given}

    def check(self) -> None:
        roles = [key for key in ("signal", "constant", "counter", "checksum") if self.has(key)]
        if len(roles) > 1:
            raise SettingError(roles[1], f"cannot be given with `{roles[0]}`")
        if roles and roles != ["signal"]:
            keys = ("unit", "scale", "offset", "low", "high")
            refuse_set(self, keys, f"has no effect on a {roles[0]}")
        if self.checksum is None:
            refuse_set(self, ("skip_first", "skip_last"), "needs a `checksum`")
        if not abs(self.scale) >= 1e-12:
            raise SettingError("scale", "must not be zero", self.scale)
        if self.low is not None and self.high is not None and self.high < self.low:
            raise SettingError("high", f"must be at least low ({self.low:g})", self.high)

    def has(self, key: str) -> bool:
        return getattr(self, key) is not None


@attr.define
class MessageSettings:
    """One message of a described link. Each protocol takes only its own keys."""

    line: str | None = setting(None, "", "text: the line, with each number as {name} or {name:.2f}")
    ending: str = setting("\n", "", "text: what ends the line")
    header: Any = setting(None, "", 'binary: the first bytes, as in "AA 55" or [0xAA, 0x55]')
    fields: list[FieldSettings] = setting([], "", "binary: the numbers after the header, in order")
    footer: Any = setting(None, "", "binary: the last bytes, if there are any")
    byte_order: ByteOrder = setting("little", "", "binary: the byte order of the fields")
    message: str | None = setting(None, "", "can: its name in the DBC, if not this entry's name")
    signals: dict[str, FieldSettings] = setting(
        {}, "", "text and can: what each field carries, by its name in the line or the DBC"
    )
    period_s: float | None = setting(
        None, "s", "send: time between two; by default the DBC's, or a tick", above=0, high=3600
    )
    reply_to: str | None = setting(None, "", "The message in the other direction that it answers")
    poll: bool = setting(False, "", "send: it moves nothing, so a disarmed actuator gets it too")
    timeout_s: float | None = setting(
        None, "s", "receive: its longest absence; by default feedback_timeout_s", low=0.02, high=60
    )
    cleared_by: str | None = setting(
        None, "", "receive: the message of `arm` that clears its error codes, which count from then"
    )
    optional: bool = setting(False, "", "receive: its absence is no fault, and its values are kept")

    def mentions(self, signal: str) -> bool:
        """Whether a field is said to carry this signal, or is named after it in the line."""
        fields = (*self.fields, *self.signals.values())
        in_line = any(f"{{{signal}{end}" in (self.line or "") for end in ":}")
        return in_line or any(field.signal == signal for field in fields)


@attr.define
class VescSettings:
    """The gains are those of F1TENTH's vesc.yaml. The motor's figures are guessed for that car."""

    speed_to_erpm_gain: float = setting(4614.0, "1/min per m/s", "ERPM for a speed of 1 m/s")
    speed_to_erpm_offset: float = setting(0.0, "1/min", "ERPM at a standstill")
    steering_angle_to_servo_gain: float = setting(-1.2135, "1/rad", "Servo travel for a radian")
    steering_angle_to_servo_offset: float = setting(
        0.5304, "", "The servo's position when the wheels are straight", low=0, high=1
    )
    report_direction: int = setting(
        1, "", "1, or -1 for an odometry node that negates the reported ERPM", low=-1, high=1
    )
    voltage: float = setting(11.1, "V", "The battery's voltage", above=0, high=1000)
    current_max: float = setting(60.0, "A", "The limit of the motor's current", above=0, high=1e4)
    erpm_per_volt: float = setting(
        7000.0, "1/min per V", "The motor's Kv times its pole pairs, for duty and current", low=1
    )
    min_erpm: float = setting(
        900.0, "1/min", "It brakes when told to hold less, as the firmware does", low=0
    )
    timeout_s: float = setting(
        1.0, "s", "The motor coasts this long after its last command", low=0.05, high=60
    )

    def check(self) -> None:
        for key in ("speed_to_erpm_gain", "steering_angle_to_servo_gain", "report_direction"):
            if abs(getattr(self, key)) < 1e-6:
                raise SettingError(key, "must not be zero", getattr(self, key))
