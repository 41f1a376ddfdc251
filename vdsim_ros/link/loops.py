"""The two modes of a link: how each turns a tick into signals, and the board's into a message."""

import math
from collections.abc import Callable, Sequence

from vdsim_ros.control import assist
from vdsim_ros.core import topics
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import Joints, Odometry, nanoseconds
from vdsim_ros.link.protocols.base import BoardValues, Signals
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import HardwareSettings

Reference = Callable[[Odometry], tuple[float, float]]
"""The speed (m/s) and heading (rad) that a controller should reach from here."""

_CLOCK_SLEW = 100  # an Uno R3's resonator is good to about 1 part in 200
_CLOCK_JUMP = nanoseconds(0.25)


class ActuatorLoop:
    """Setpoints go out. Measured positions come back, stamped by the board's clock if it has one."""

    def __init__(self, vehicle: str, settings: HardwareSettings, readings: SensorReadings) -> None:
        self.input = topics.joints(vehicle, "hardware/setpoint")
        self.output = topics.joints(vehicle, "hardware/feedback")
        self._names, self._readings = tuple(settings.wire_channels()), readings
        self._measured = tuple(name for name in self._names if name in settings.measured())
        self.restart()

    def restart(self) -> None:
        self._offset: int | None = None
        self._aligned_at = 0

    def signals(self, setpoint: Joints) -> Signals | None:
        """What to send for this tick, or None unless every channel has a finite value."""
        given, signals = setpoint.positions(), self._readings.values.copy()
        for name in self._names:
            signals[name] = value = given.get(name, math.nan)
            if not math.isfinite(value):
                return None
        return signals

    def message(self, values: BoardValues) -> Joints | None:
        """The value of `hardware/feedback`, or None if its time is not known yet."""
        stamp = values.answers
        if values.board_time is not None:
            if stamp is not None:
                self._align(stamp - values.board_time, values.board_time)
            stamp = None if self._offset is None else max(values.board_time + self._offset, 0)
        if stamp is None:
            return None
        return Joints(stamp, self._measured, tuple([values.signals[n] for n in self._measured]))

    def _align(self, offset: int, board_time: int) -> None:
        """Follow the drift between the board's clock and simulated time, but not the jitter."""
        if self._offset is None or abs(offset - self._offset) > _CLOCK_JUMP:
            self._offset = offset
        else:
            most = (board_time - self._aligned_at) // _CLOCK_SLEW
            self._offset += int(clamp(offset - self._offset, -most, most))
        self._aligned_at = board_time


class ControllerLoop:
    """Readings and any reference go out. Commands come back, stamped as the readings were.

    `torque_names` are the commands that `cmd/actuators` takes as efforts.
    """

    def __init__(
        self,
        vehicle: str,
        readings: SensorReadings,
        reference: Reference | None,
        torque_names: Sequence[str],
    ) -> None:
        self.input = topics.odom(vehicle)
        self.output = topics.command(vehicle)
        self._readings, self._reference = readings, reference
        self._torque_names = frozenset(torque_names)

    def restart(self) -> None:
        if restart := getattr(self._reference, "restart", None):
            restart()

    def signals(self, odom: Odometry) -> Signals | None:
        """What to send for this tick, or None unless the odometry and the reference are finite."""
        if not all(map(math.isfinite, (*odom.position, odom.yaw, *odom.linear, *odom.angular))):
            return None
        self._readings.take(self.input.name, odom)
        signals = self._readings.values.copy()
        if self._reference:
            speed, heading = self._reference(odom)
            if not (math.isfinite(speed) and math.isfinite(heading)):
                return None
            signals.update(target_speed=speed, target_heading=heading)
        return signals

    def message(self, values: BoardValues) -> Joints | None:
        """The value of `cmd/actuators`, or None if the board has only repeated itself."""
        if values.answers is None:
            return None
        names, numbers = tuple(values.signals), tuple(values.signals.values())
        efforts = () if self._torque_names.isdisjoint(names) else numbers
        return Joints(values.answers, names, numbers, (), efforts)


class AssistLoop(ControllerLoop):
    """The commands go to `cmd/assist`, where an empty message shows that an idle board is there."""

    def __init__(self, vehicle: str, readings: SensorReadings, torque_names: Sequence[str]) -> None:
        super().__init__(vehicle, readings, None, torque_names)
        self.output = topics.joints(vehicle, assist.TOPIC)
        self._has_spoken = self._was_armed = False

    def message(self, values: BoardValues) -> Joints | None:
        message = super().message(values)
        self._has_spoken |= message is not None
        return message

    def presence(self, armed: bool, now: int, tick_ends: bool) -> Joints | None:
        """What must be said for the board: that it is there, or that the driver has the car again."""
        dropped, self._was_armed = self._was_armed and not armed, armed
        if dropped:
            return Joints(now, (assist.ACTIVE,), (0.0,))
        if not tick_ends:
            return None
        spoke, self._has_spoken = self._has_spoken, False
        return Joints(now, (), ()) if armed and not spoke else None
