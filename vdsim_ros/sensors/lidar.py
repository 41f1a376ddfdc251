"""A planar lidar on a vehicle: its settings, and its LaserScan."""

import math
from collections.abc import Iterable

import attrs
import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import setting
from vdsim_ros.core.values import Scan, nanoseconds
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.sampled import SampledParams, SampledSensor

MAX_BEAMS = 20_000


@attrs.define
class LidarParams(SampledParams):
    """Beams run evenly from -fov/2 to fov/2, both included."""

    kind = Scan

    rate_hz: float = setting(40.0, "Hz", "Scans a second; 0 for every tick", low=0, high=1e5)
    beams: int = setting(1080, "", "Number of beams in a scan", low=2, high=MAX_BEAMS)
    fov: float = setting(4.7, "rad", "Angle from the first beam to the last", low=1e-3)
    range_min: float = setting(0.0, "m", "Anything nearer reads -inf", low=0, high=1e4)
    range_max: float = setting(30.0, "m", "Anything farther is a miss", above=0, high=1e4)
    noise_std: float = setting(0.0, "m", "White noise on each range", low=0, high=100)
    drop_rate: float = setting(0.0, "", "Share of beams that read as a miss", low=0, high=1)
    miss_range: float | None = setting(
        None, "m", "What a beam with no return reads; by default +inf", low=0, high=1e6
    )
    skew: bool = setting(
        False, "", "The beam spins once a scan, so the vehicle's motion distorts the scan"
    )

    def check(self) -> None:
        if self.fov > math.tau + 1e-3:
            raise SettingError("fov", "must be at most 2 pi, in radians", self.fov)
        if self.range_max <= self.range_min:
            raise SettingError("range_max", "must be above range_min", self.range_max)
        if self.skew and not self.rate_hz:
            raise SettingError("skew", "needs `rate_hz`, which is the beam's rate of spin")

    @property
    def increment(self) -> float:
        return self.fov / (self.beams - 1)

    @property
    def time_increment(self) -> float:
        return self.increment / (math.tau * self.rate_hz) if self.skew else 0.0

    def bounds(self) -> tuple[float, float]:
        return 0.0, self.range_max

    def build(self, carrier: Carrier, name: str) -> "Lidar":
        return Lidar(self, carrier, name)


class Lidar(SampledSensor):
    """It sees the walls, obstacles, cones and other vehicles, whatever their height or its own.

    The kernel takes its scans, so Python steps it only while they are delayed, lost or frozen.
    """

    params: LidarParams

    @property
    def is_busy(self) -> bool:  # type: ignore[override]
        return self._line is not None

    @property
    def taken(self) -> SensorSample:
        return SensorSample(self.carrier.scans.taken.read(self._slot), self._row.copy())

    @taken.setter
    def taken(self, sample: SensorSample) -> None:
        self.carrier.scans.taken.write(self._slot, sample.tick)
        self._row[:] = sample.reading[: len(self._row)]

    def configure(self, params: LidarParams) -> None:
        self.params, carrier = params, self.carrier
        self._slot, self._row = carrier.scans.configure(
            carrier.index, self.name, params, self.per_tick
        )
        super().configure(params)

    def start(self) -> None:
        self.carrier.scans.seed.write(self._slot, self.carrier.seed_of(self.name) >> 1)
        super().start()

    def sample(self) -> None:
        """The kernel has."""

    def value(self, stamp: int, reading: np.ndarray) -> Scan:
        """The stamp of a LaserScan is that of its first beam."""
        lidar, period = self.params, 1 / self.params.rate_hz if self.params.rate_hz else 0.0
        return Scan(
            max(stamp - nanoseconds(lidar.time_increment * (lidar.beams - 1)), 0),
            -lidar.fov / 2,
            lidar.fov / 2,
            lidar.increment,
            lidar.time_increment,
            max(period, self.carrier.dt),
            lidar.range_min,
            lidar.range_max,
            reading,
        )

    def get_state(self) -> list[object]:
        return [self.carrier.scans.seed.read(self._slot), super().get_state()]

    def set_state(self, state: Iterable[object]) -> None:
        seed, rest = state
        self.carrier.scans.seed.write(self._slot, seed)
        super().set_state(rest)
