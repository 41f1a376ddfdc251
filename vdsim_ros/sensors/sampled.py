"""The base of sensors that are equipment: mounting, rate, delay, faults, random stream and topic."""

import math
from collections.abc import Iterable
from typing import Any, ClassVar

import attr
import numpy as np

from vdsim_ros.core.geometry import fixed_rotation
from vdsim_ros.core.settings import setting
from vdsim_ros.core.topics import Feed, Topic, base_link
from vdsim_ros.core.values import Transform
from vdsim_ros.sensors.delivery import DelayLine, SensorSample, is_direct
from vdsim_ros.sensors.equipment import Equipment, EquipmentParams
from vdsim_ros.sensors.scanner import is_due
from vdsim_ros.sensors.settings import MAX_DELAY_S, OutageParams


@attr.define
class SampledParams(EquipmentParams):
    """The settings that every such sensor has. A `sensor_*` fault that names it changes them.

    A subclass sets `kind`. A page draws a `Scan` or `Detections` on its map, and `Joints` as a chart.
    """

    kind: ClassVar[type]  # of the values on its topic
    figures: ClassVar[
        tuple[str, ...]
    ] = ()  # numbers that are signals, from the sensor's `read_figures`

    x: float = setting(0.0, "m", "Distance ahead of base_link", low=-100, high=100)
    y: float = setting(0.0, "m", "Distance to the left of base_link", low=-100, high=100)
    z: float = setting(0.0, "m", "Height above base_link", low=-100, high=100)
    yaw: float = setting(0.0, "rad", "Turn to the left from straight ahead", low=-7, high=7)
    rate_hz: float = setting(0.0, "Hz", "Samples a second; 0 for every tick", low=0, high=1e5)
    delay_s: float = setting(0.0, "s", "Transport delay, rounded to ticks", low=0, high=MAX_DELAY_S)
    bias: float = setting(0.0, "", "Added to every measurement, in its own unit")
    outages: list[OutageParams] = setting([], "", "Times without a reading")
    frozen: bool = setting(False, "", "Repeats its last reading under new stamps")

    def observed(self, readings: Any) -> np.ndarray:
        """What a policy sees of some cars' readings: a row for each, of a length that never changes."""
        return np.reshape(readings, (len(readings), -1))

    def bounds(self) -> tuple[float, float] | None:
        """The range to which what a policy sees is limited, if it has one."""
        return None


class SampledSensor(Equipment):
    """A subclass writes `measure` and `value`.

    Its topic is `<vehicle>/<name>`, and its frame `<vehicle>/<name>_link`.
    """

    taken = SensorSample(0, None)
    _line: DelayLine | None = None  # only while its samples are not direct, and for one tick more
    _was_direct = False

    def measure(self) -> Any:
        """A new reading, such as an array. It adds `params.bias`, and draws noise from `random`."""
        raise NotImplementedError

    def value(self, stamp: int, reading: Any) -> Any:
        """What to publish for a reading that was taken at `stamp`."""
        raise NotImplementedError

    @property
    def frame(self) -> str:
        return f"{self.carrier.name}/{self.name}_link"

    def planar_pose(self) -> tuple[float, float, float]:
        """The sensor's true x, y and yaw in the map."""
        car, mount = self.carrier.summary(), self.params
        cos, sin = math.cos(car.yaw), math.sin(car.yaw)
        x, y = car.x + cos * mount.x - sin * mount.y, car.y + sin * mount.x + cos * mount.y
        return x, y, car.yaw + mount.yaw

    def configure(self, params: Any) -> None:
        self.params = params
        if not (self._line or is_direct(params, self._delay())):
            self._line = DelayLine()
            self._line.sample = self.taken

    def start(self) -> None:
        self.random = np.random.default_rng(self.carrier.seed_of(self.name))
        self._line = None if is_direct(self.params, self._delay()) else DelayLine()

    def step(self) -> None:
        self.sample()
        if self._line:
            carrier, delay = self.carrier, self._delay()
            direct, was_direct = is_direct(self.params, delay), self._was_direct
            self._line.carry(
                self.params, delay, carrier.tick, carrier.run_tick * carrier.dt, self.taken
            )
            self._line, self._was_direct = None if direct and was_direct else self._line, direct

    def sample(self) -> None:
        if is_due(self.per_tick, tick := self.carrier.tick, 0):
            self.taken = SensorSample(tick, self.measure())

    @property
    def per_tick(self) -> float:
        """Samples in a tick."""
        return min(self.params.rate_hz * self.carrier.dt, 1.0) or 1.0

    def _delay(self) -> int:
        return round((self.params.delay_s + self.carrier.sensor_delay_s) / self.carrier.dt)

    def reading(self) -> Any:
        """The newest reading that has arrived or, until one has, the first that was taken."""
        return ((self._line and self._line.sample) or self.taken).reading

    def reading_time(self) -> float:
        """When that reading was taken, in the seconds of `state().t`."""
        return ((self._line and self._line.sample) or self.taken).tick * self.carrier.dt

    def feeds(self) -> Iterable[Feed]:
        topic = Topic(f"{self.carrier.name}/{self.name}", self.params.kind, self.frame)
        return [Feed(topic, self._arrived)]

    def mounts(self) -> Iterable[Transform]:
        mount = self.params
        place, turn = (mount.x, mount.y, mount.z), fixed_rotation(0.0, 0.0, mount.yaw)
        return [Transform(base_link(self.carrier.name), self.frame, place, turn)]

    def get_state(self) -> Any:
        return [self.random.bit_generator.state, self.taken, self._line and self._line.get_state()]

    def set_state(self, state: Any) -> None:
        self.random.bit_generator.state, taken, line = state
        self.taken, self._line, self._was_direct = SensorSample(*taken), line and DelayLine(), False
        if self._line:
            self._line.set_state(line)
        self.configure(self.params)

    def _arrived(self, now: int) -> Any:
        line = self._line
        if not (line.fresh if line else is_due(self.per_tick, self.carrier.tick, 0)):
            return None
        sample = (line and line.sample) or self.taken
        return self.value(self.carrier.stamp_of(sample.tick, now), sample.reading)
