"""The two kinds of loop: what each makes of its input topic, and of the board's answers."""

import math
from collections.abc import Callable

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.core.values import Joints, Odometry, nanoseconds
from vdsim_ros.link.protocols.vdsim.protocol import (
    PER_SPEED,
    PER_UNIT,
    PER_YAW_RATE,
    Sensors,
    Setpoint,
    counts,
)
from vdsim_ros.link.protocols.vdsim.session import Sample
from vdsim_ros.link.settings import ChannelSettings, HardwareSettings

Reference = Callable[[Odometry], tuple[float, float]]
"""The speed (m/s) and heading (rad) that a controller should reach from here."""

_CLOCK_SLEW = 100  # an Uno R3's resonator is good to about 1 part in 200
_CLOCK_JUMP = nanoseconds(0.25)


class Calibration:
    """Between the vehicle's units and the board's counts, for one channel."""

    def __init__(self, settings: ChannelSettings) -> None:
        self._centre, self._gain = settings.centre, settings.direction * settings.scale
        self._low = -math.inf if settings.low is None else settings.low
        self._high = math.inf if settings.high is None else settings.high

    def limit(self, value: float) -> float:
        return self._low if value < self._low else self._high if value > self._high else value

    def to_board(self, value: float) -> int:
        return counts(self._centre + self._gain * self.limit(value))

    def carries(self, value: float) -> bool:
        """Whether the wire can hold this command."""
        return abs(self._centre + self._gain * self.limit(value)) * PER_UNIT < 2**15

    def from_board(self, count: int) -> float:
        return (count / PER_UNIT - self._centre) / self._gain


class ActuatorLoop:
    """Setpoints go out. Measured positions come back, stamped by the board's clock."""

    def __init__(self, vehicle: str, settings: HardwareSettings) -> None:
        self.input = topics.joints(vehicle, "hardware/setpoint")
        self.output = topics.joints(vehicle, "hardware/feedback")
        self._channels = _calibrations(settings)
        self._names = tuple(self._channels)
        self.restart()

    def restart(self) -> None:
        self._offset: int | None = None
        self._aligned_at = 0

    def command(self, setpoint: Joints) -> Setpoint | None:
        """None unless every channel has a finite value."""
        given = setpoint.positions()
        values = []
        for name, channel in self._channels.items():
            value = given.get(name, math.nan)
            if not math.isfinite(value):
                return None
            values.append(channel.to_board(value))
        return Setpoint(tuple(values))

    def answer(self, sample: Sample) -> Joints | None:
        if sample.answers is not None:
            self._align(sample.answers - sample.board_time, sample.board_time)
        if self._offset is None:
            return None
        positions = tuple(map(Calibration.from_board, self._channels.values(), sample.values))
        return Joints(max(sample.board_time + self._offset, 0), self._names, positions)

    def _align(self, offset: int, board_time: int) -> None:
        """Follow the drift between the board's clock and simulated time, but not the jitter."""
        if self._offset is None or abs(offset - self._offset) > _CLOCK_JUMP:
            self._offset = offset
        else:
            most = (board_time - self._aligned_at) // _CLOCK_SLEW
            self._offset += int(clamp(offset - self._offset, -most, most))
        self._aligned_at = board_time


class ControllerLoop:
    """Readings and a reference go out. Commands come back, stamped as the readings were."""

    def __init__(self, vehicle: str, settings: HardwareSettings, reference: Reference) -> None:
        self.input = topics.odom(vehicle)
        self.output = topics.command(vehicle)
        self._channels = _calibrations(settings)
        self._reference = reference
        self._run = 0

    def restart(self) -> None:
        self._run = (self._run + 1) & 0xFF
        if hasattr(self._reference, "restart"):
            self._reference.restart()

    def command(self, odom: Odometry) -> Sensors | None:
        """None unless the odometry and the reference are finite."""
        given = (*odom.position, odom.yaw, *odom.linear, *odom.angular)
        if not all(map(math.isfinite, given)):
            return None
        speed, heading = self._reference(odom)
        if not (math.isfinite(speed) and math.isfinite(heading)):
            return None
        return Sensors(
            run=self._run,
            time_us=odom.stamp // 1000 & 0xFFFFFFFF,
            speed=counts(odom.linear[0], PER_SPEED),
            heading=counts(odom.yaw),
            yaw_rate=counts(odom.angular[2], PER_YAW_RATE),
            target_speed=counts(speed, PER_SPEED),
            target_heading=counts(wrap(heading)),
        )

    def answer(self, sample: Sample) -> Joints | None:
        if sample.answers is None:
            return None
        pairs = zip(self._channels.values(), sample.values, strict=True)
        commands = tuple(channel.limit(channel.from_board(count)) for channel, count in pairs)
        return Joints(sample.answers, tuple(self._channels), commands)


def _calibrations(settings: HardwareSettings) -> dict[str, Calibration]:
    return {name: Calibration(getattr(settings, name)) for name in settings.wire_channels()}
