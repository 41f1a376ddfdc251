"""`protocol: vesc`: the simulated car answers as a VESC motor controller with a steering servo.

ERPM and duty set a speed. A current sets a force, through the motor's constant.
"""

import math
import struct

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import GRAVITY, clamp, from_euler
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.assist import needs_of_emulated
from vdsim_ros.link.emulator.vesc_client import VescClient
from vdsim_ros.link.protocols.base import LinkSpec, Signals
from vdsim_ros.link.protocols.foreign import ForeignProtocol
from vdsim_ros.link.protocols.vesc_packets import (
    ARGUMENTS,
    VALUES,
    PacketParser,
    VescCommand,
    packet,
)

_CLIENT = "request or command"
_LONGEST_COMMAND = 8
# Version 5.2, the hardware's name, a serial number, and four flags.
_FIRMWARE = packet(bytes([VescCommand.FIRMWARE, 5, 2]) + b"vdsim\0" + bytes(12) + bytes(4))
_LARGEST = 2**31
_TEMPERATURE = 250  # tenths of a degree
_STEPS_PER_TURN = 6  # of the tachometer, in one electrical revolution
_STANDSTILL = 0.1  # m/s
_COAST = {"throttle": 0.0, "brake": 0.0}
_KNOWN = {command.value: (command, command.name.lower()) for command in VescCommand}
_LEAST = {VescCommand.SERVO: 0, VescCommand.DUTY: -1}  # of the commands that go up to 1
_BRAKING = (VescCommand.BRAKE_CURRENT, VescCommand.HANDBRAKE)
_AXES = ("x", "y", "z")


def _int(value: float) -> int:
    return round(
        value if -_LARGEST <= value < _LARGEST - 1 else clamp(value, -_LARGEST, _LARGEST - 1)
    )


class VescProtocol(ForeignProtocol):
    """Requests are answered whether the link is armed or not, as a client needs that to start."""

    def __init__(self, spec: LinkSpec) -> None:
        super().__init__(spec)
        self._vesc = vesc = spec.settings.vesc
        self.sends = ["speed", "heading", "roll", "pitch", *needs_of_emulated(spec)]
        self.sends += [f"{sensor}_{axis}" for sensor in ("accel", "gyro") for axis in _AXES]
        self.watch.expect(_CLIENT, max(vesc.timeout_s, spec.settings.feedback_timeout_s))
        self._parser = PacketParser(_LONGEST_COMMAND, self._count_error)
        self._motor: tuple[int, float] | None = None
        self._motor_at = 0
        self._steer: float | None = None
        self._gear = 1.0
        self._delivered = False
        self._steps = self._steps_travelled = 0.0
        self._counted_at: int | None = None
        self._unknown_command = ""

    def emulate(self) -> VescClient:
        return VescClient(self)

    def restart(self) -> None:
        super().restart()
        self._counted_at = None

    def not_understood(self) -> str:
        return self._unknown_command

    def _count_error(self, cause: str, number: int) -> None:
        self.count(cause, number)
        if cause == "crc":
            self.quality.lost_from_board += number
            self.quality.note_missed(number)

    def _tick(self) -> None:
        if self._counted_at is not None:
            turns = self._erpm() / 60 * (self.stamp - self._counted_at) / SECOND
            self._steps += _STEPS_PER_TURN * turns
            self._steps_travelled += _STEPS_PER_TURN * abs(turns)
        self._counted_at = self.stamp
        if self.settings.assists:  # whose commands last only as long as they are fresh
            return
        if self._motor and self.watch.clock - self._motor_at > nanoseconds(self._vesc.timeout_s):
            # From here on the longitudinal axis gets no commands, which a run's verdict notices.
            self._motor = None
            self.deliver(self.gate.from_board(_COAST))
        elif not self._delivered:
            self._deliver_command()
        self._delivered = False

    def _receive(self, traffic: bytes) -> None:
        for payload in self._parser.feed(traffic):
            number, argument = payload[0], payload[1:]
            codec, per_unit = ARGUMENTS.get(number, (None, 1))
            if number not in _KNOWN or (codec and len(argument) < codec.size):
                self.count("unknown")
                self._unknown_command = f"the VESC command {number}"
                continue
            value = codec.unpack_from(argument)[0] / per_unit if codec else 0.0
            try:
                self._execute(*_KNOWN[number], value)
            except InputError as error:
                self.count("range")
                self._motor = self._steer = None
                self.fail(str(error))

    def _execute(self, command: VescCommand, name: str, value: float) -> None:
        least = _LEAST.get(command)
        if least is not None and not least <= value <= 1:
            raise InputError(f"{name} must be from {least} to 1, got {value:g}")
        is_command = command in ARGUMENTS and command is not VescCommand.IMU
        self.watch.heard(name, {"value": value} if is_command else {})
        self.heard(_CLIENT, {})
        if command is VescCommand.FIRMWARE:
            self.send(_FIRMWARE)
        elif command is VescCommand.VALUES:
            self.send(self._values_packet())
        elif command is VescCommand.IMU:
            self.send(self._imu_packet(int(value)))
        elif command is VescCommand.SERVO:
            offset = self._vesc.steering_angle_to_servo_offset
            self._steer = (value - offset) / self._vesc.steering_angle_to_servo_gain
        else:
            self._motor_at = self.watch.clock
            self._motor = (command, value) if is_command else self._motor
        if is_command:
            self._deliver_command(steers=command is VescCommand.SERVO)
            self._delivered = True

    def _deliver_command(self, steers: bool = False) -> None:
        values: Signals = {} if self._steer is None else {"steer": self._steer}
        if self.settings.assists:
            if self._motor and not steers:
                values = self._motor_command(*self._motor)
                values = {name: value for name, value in values.items() if name != "gear"}
        elif self._motor:
            values = {"steer": self._steer or 0.0, **self._motor_command(*self._motor)}
        try:
            if values:
                self.deliver(self.gate.from_board(values))
        except InputError as error:
            self.count("range")
            self._motor = self._steer = None
            self.fail(str(error))

    def _motor_command(self, command: int, value: float) -> Signals:
        vesc = self._vesc
        if command == VescCommand.ERPM and abs(value) < vesc.min_erpm:
            return {"speed": 0.0}
        if command == VescCommand.DUTY:
            command, value = VescCommand.ERPM, value * vesc.voltage * vesc.erpm_per_volt
        if command == VescCommand.ERPM:
            return {"speed": (value - vesc.speed_to_erpm_offset) / vesc.speed_to_erpm_gain}
        # Electrical power is mechanical power: amperes times volts of back EMF is force times speed.
        force = self._limited(value) * vesc.speed_to_erpm_gain / vesc.erpm_per_volt
        speed = self.signals.get("speed", 0.0)
        if command in _BRAKING or (force * speed < 0 and abs(speed) > _STANDSTILL):
            return {"force": -abs(force), "gear": self._gear}
        self._gear = math.copysign(1.0, force) if force else self._gear
        return {"force": abs(force), "gear": self._gear}

    def _limited(self, current: float) -> float:
        return clamp(current, -self._vesc.current_max, self._vesc.current_max)

    def _erpm(self) -> float:
        vesc = self._vesc
        erpm = vesc.speed_to_erpm_gain * self.signals.get("speed", 0.0) + vesc.speed_to_erpm_offset
        return vesc.report_direction * erpm

    def _values_packet(self) -> bytes:
        vesc, erpm = self._vesc, self._erpm()
        duty = clamp(erpm / vesc.erpm_per_volt / vesc.voltage, -1.0, 1.0)
        command, value = self._motor or (None, 0.0)
        current = self._limited(value) if command == VescCommand.CURRENT and self.is_live else 0.0
        return packet(
            VALUES.pack(
                VescCommand.VALUES,
                *(_TEMPERATURE, _TEMPERATURE),
                *(_int(100 * current), _int(100 * current * duty)),
                *(_int(1000 * duty), _int(erpm), _int(10 * vesc.voltage)),
                *(_int(self._steps), _int(self._steps_travelled)),
            )
        )

    def _imu_packet(self, mask: int) -> bytes:
        """Attitude in radians, acceleration in g, rates in deg/s, no compass, and a quaternion.

        The firmware's imu/ahrs.c gives roll and yaw the opposite signs to those of the quaternion.
        """
        signal = {name: self.signals.get(name, 0.0) for name in self.sends}
        x, y, z, w = from_euler(signal["roll"], signal["pitch"], signal["heading"])
        attitude = [-signal["roll"], signal["pitch"], -signal["heading"]]
        numbers = [*attitude, *(signal[f"accel_{axis}"] / GRAVITY for axis in _AXES)]
        numbers += [*(math.degrees(signal[f"gyro_{axis}"]) for axis in _AXES), 0, 0, 0, w, x, y, z]
        chosen = [
            clamp(number, -1e30, 1e30) for bit, number in enumerate(numbers) if mask >> bit & 1
        ]
        return packet(struct.pack(f">BH{len(chosen)}f", VescCommand.IMU, mask, *chosen))
