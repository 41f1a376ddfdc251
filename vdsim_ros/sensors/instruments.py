"""All cars' standard sensors as their users see them: kernel samples, after delay, outage and freeze."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from vdsim_ros.core.geometry import Quat, Vec3, compose, from_euler, yaw_of
from vdsim_ros.core.values import UNKNOWN_VARIANCE, Odometry
from vdsim_ros.kernel.store import Store
from vdsim_ros.sensors import model
from vdsim_ros.sensors.delivery import DelayLine, SensorSample, is_direct
from vdsim_ros.sensors.settings import GROUPS, SensorNoise, SensorParams, WheelSensorParams
from vdsim_ros.vehicle.readout import pose_and_twist

_IN_ODOM = operator.itemgetter(model.POSITION, model.HEADING, model.VELOCITY, model.GYRO)


class _OddWheel(NamedTuple):
    """A wheel whose sensor differs from the rest. Its `delay` is in ticks."""

    params: WheelSensorParams
    delay: int
    line: DelayLine


class Instruments:
    """Only a group with a delay, an outage or a freeze has a DelayLine; the rest cost nothing here."""

    def __init__(self, states: Store, count: int, dt: float) -> None:
        self._dt, self._moved_at = dt, states.port("moved_at")
        self._tick, self._estimate = states.port("tick"), states.port("sensors", "estimate")
        groups = [("sensors", "groups", group) for group in range(len(GROUPS))]
        self._sampled = [states.port(*group, "sampled") for group in groups]
        self._readings = [states.port(*group, "axes", "reading").read_list for group in groups]
        self._params: list[list[SensorNoise]] = [[] for _ in range(count)]
        self._delays: list[list[int]] = [[] for _ in range(count)]
        self._sizes: list[tuple[int, ...]] = [()] * count
        self._spreads: list[list[tuple[float, float]]] = [[] for _ in range(count)]
        self.lines: dict[int, dict[int, DelayLine]] = {}
        self._odd_wheels: dict[int, dict[int, _OddWheel]] = {}

    def configure(self, index: int, params: SensorParams, wheels: Sequence[str]) -> None:
        groups = self._params[index] = [getattr(params, name) for name in GROUPS]
        delays = [round((group.delay_s + params.sensor_delay_s) / self._dt) for group in groups]
        self._delays[index], self._sizes[index] = delays, (3, 3, len(wheels), 1, 3, 3, 1, 2, 3)
        self._spreads[index] = [
            (g.noise_std**2 + g.wander_std**2, g.bias_rw**2 * self._dt) for g in groups
        ]
        before = self.lines.pop(index, {})
        needed = [i for i, group in enumerate(groups) if not is_direct(group, delays[i])]
        known = self._odd_wheels.pop(index, {})
        for name, own in params.wheel_speed.wheels.items():
            wheel = wheels.index(name)
            line = known[wheel].line if wheel in known else self._line_of_wheel(index, wheel)
            odd = _OddWheel(own, round(own.delay_s / self._dt), line)
            self._odd_wheels.setdefault(index, {})[wheel] = odd
            needed = sorted({*needed, model.WHEELS})
        if needed:
            self.lines[index] = {group: before.get(group) or DelayLine() for group in needed}
            self._carry(index, [group for group in needed if group not in before])

    def _line_of_wheel(self, index: int, wheel: int) -> DelayLine:
        """One that holds the present reading, for a fault that freezes or delays it."""
        line, taken = DelayLine(), self._taken(index, model.WHEELS)
        line.sample = SensorSample(taken.tick, taken.reading[wheel])
        return line

    def _renew_wheels(self, index: int) -> None:
        for wheel, odd in self._odd_wheels.get(index, {}).items():
            self._odd_wheels[index][wheel] = odd._replace(line=self._line_of_wheel(index, wheel))

    def start(self, index: int) -> None:
        if index in self.lines:
            self._renew_wheels(index)
            self.lines[index] = {group: DelayLine() for group in self.lines[index]}
            self._carry(index, self.lines[index])

    def carry(self) -> None:
        for index, lines in self.lines.items():
            self._carry(index, lines)

    def _carry(self, index: int, groups: Iterable[int]) -> None:
        tick = self._tick.read(index)
        time_s = (tick + self._moved_at.read(index)) * self._dt
        for group in groups:
            params, delay = self._params[index][group], self._delays[index][group]
            taken = self._taken(index, group)
            if group == model.WHEELS and index in self._odd_wheels:
                for wheel, (own, late, line) in self._odd_wheels[index].items():
                    sample = SensorSample(taken.tick, taken.reading[wheel])
                    line.carry(own, late, tick, time_s, sample)
                    arrived = (line.sample or sample).reading
                    taken.reading[wheel] = 0.0 if line.out else arrived + own.bias
            self.lines[index][group].carry(params, delay, tick, time_s, taken)

    def _taken(self, index: int, group: int) -> SensorSample:
        reading = self._readings[group](index, self._sizes[index][group])
        sample = (self._sampled[group].read(index), reading, self._estimate.read(index))
        return tuple.__new__(SensorSample, sample)

    def _line(self, index: int, group: int) -> DelayLine | None:
        line = self.lines[index].get(group) if index in self.lines else None
        return line if line and line.sample else None

    def latest(self, index: int, group: int) -> SensorSample:
        """The newest sample that has arrived."""
        line = self._line(index, group) if self.lines else None
        return line.sample if line and line.sample else self._taken(index, group)

    def reading(self, index: int, group: int) -> list[float]:
        """That sample's numbers alone, which is quicker."""
        if index in self.lines:
            return list(self.latest(index, group).reading)
        return self._readings[group](index, self._sizes[index][group])

    def rate(self, index: int, group: int) -> float:
        """The group's `rate_hz`, which is infinite if it samples every tick."""
        return self._params[index][group].rate_hz or math.inf

    def is_due(self, index: int, group: int) -> bool:
        """Whether the sensor took a sample in this tick, arrived or not."""
        return bool(self._sampled[group].read(index) == self._tick.read(index))

    def is_out(self, index: int, *groups: int) -> bool:
        """Whether any of these groups is in an outage."""
        if index in self.lines:
            for group in groups:
                if (line := self._line(index, group)) and line.out:
                    return True
        return False

    def fresh(self, index: int, group: int) -> SensorSample | None:
        """The sample that arrived in this tick, if one did."""
        if self.lines and (line := self._line(index, group)):
            return line.sample if line.fresh else None
        tick = self._sampled[group].read(index)
        if tick != self._tick.read(index):
            return None
        reading = self._readings[group](index, self._sizes[index][group])
        return tuple.__new__(SensorSample, (tick, reading, self._estimate.read(index)))

    def variance(self, index: int, group: int, tick: int) -> float:
        """Of the noise, the wander, and the bias walk so far."""
        noise, walk = self._spreads[index][group]
        return noise + walk * tick

    def pose(self, index: int) -> tuple[Vec3, Quat]:
        """The position and the orientation of `odometry`, which is quicker."""
        if index in self.lines:
            late = self.odometry(index, 0)
            return late.position, late.orientation
        position, orientation, _, _ = pose_and_twist(self._estimate.read(index))
        return position, orientation

    def odometry(self, index: int, stamp: int) -> Odometry:
        """The estimate. A part whose sensor is out holds its value, with UNKNOWN_VARIANCE."""
        tick, spreads = self._tick.read(index), self._spreads[index]
        (place, place_walk), (yaw, yaw_walk), (speed, speed_walk), (rate, rate_walk) = _IN_ODOM(
            spreads
        )
        place, yaw = place + place_walk * tick, yaw + yaw_walk * tick
        speed, rate = speed + speed_walk * tick, rate + rate_walk * tick
        position, orientation, linear, angular = pose_and_twist(self._estimate.read(index))
        if index in self.lines:
            if line := self._line(index, model.POSITION):
                late, place = _delayed(line, place)
                position = late.position
            if line := self._line(index, model.HEADING):
                late, yaw = _delayed(line, yaw)
                turn = from_euler(0.0, 0.0, late.yaw - yaw_of(orientation))
                orientation = compose(turn, orientation)
            if line := self._line(index, model.VELOCITY):
                late, speed = _delayed(line, speed)
                linear = late.linear
            if line := self._line(index, model.GYRO):
                late, rate = _delayed(line, rate)
                angular = late.angular
        pose_variance = (place, place, place, 0.0, 0.0, yaw)
        twist_variance = (speed, speed, speed, rate, rate, rate)
        fields = (stamp, position, orientation, linear, angular, pose_variance, twist_variance)
        return tuple.__new__(Odometry, fields)

    def get_state(self) -> list[Any]:
        return [
            [index, key, line.get_state()]
            for index in self.lines
            for key, line in self._every_line(index).items()
        ]

    def _every_line(self, index: int) -> dict[int, DelayLine]:
        """A group's by its number, and a wheel's by -1 for the first, and so on."""
        wheels = self._odd_wheels.get(index, {})
        return self.lines.get(index, {}) | {-1 - wheel: odd.line for wheel, odd in wheels.items()}

    def set_state(self, state: list[Any]) -> None:
        self.lines = {
            index: {group: DelayLine() for group in lines} for index, lines in self.lines.items()
        }
        for index in self._odd_wheels:
            self._renew_wheels(index)
        for index, key, saved in state:
            if line := self._every_line(index).get(key):
                line.set_state(saved)


def _delayed(line: DelayLine, variance: float) -> tuple[Odometry, float]:
    """The estimate of the moment at which the line's newest sample was taken, and its variance."""
    assert line.sample
    estimate = Odometry(0, *pose_and_twist(line.sample.estimate))
    return estimate, UNKNOWN_VARIANCE if line.out else variance
