"""A lidar on a vehicle: its settings, and its LaserScan or, with rings, its point cloud."""

import functools
import math
from collections.abc import Iterable

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.settings import setting
from vdsim_ros.core.values import CLOUD_POINT, Cloud, Scan, nanoseconds
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.sampled import SampledParams, SampledSensor

MAX_BEAMS, MAX_RINGS, MAX_POINTS = 20_000, 256, 2**19
_USUAL_RISE = math.radians(15)


@attr.define
class LidarParams(SampledParams):
    """Beams run evenly from -fov/2 to fov/2, both included. So do rings, upward over `vertical_fov`."""

    z: float | None = setting(  # type: ignore[assignment]
        None,
        "m",
        "Height above base_link; by default 0, or with rings that of the body",
        low=-100,
        high=100,
    )
    rate_hz: float = setting(40.0, "Hz", "Scans a second; 0 for every tick", low=0, high=1e5)
    beams: int = setting(
        1080, "", "Number of beams in a scan, or in each ring", low=2, high=MAX_BEAMS
    )
    fov: float = setting(4.7, "rad", "Angle from the first beam to the last", low=1e-3)
    rings: int | None = setting(
        None, "", "Number of rings; by default the lidar is planar", low=1, high=MAX_RINGS
    )
    vertical_fov: list[float] | None = setting(
        None,
        "rad",
        "Angles of the lowest and the highest ring, upward; by default 15° down and up",
        low=-1.5708,
        high=1.5708,
    )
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
        if self.rings:
            self._check_rings(self.rings)
        elif self.vertical_fov is not None:
            raise SettingError("vertical_fov", "needs `rings`")

    def _check_rings(self, rings: int) -> None:
        if self.points > MAX_POINTS:
            limit = f"times `beams` must be at most {MAX_POINTS:,} points"
            raise SettingError("rings", limit, self.points)
        if self.z is not None and self.z <= 0:
            raise SettingError(
                "z", "must be above 0 with `rings`, as base_link is on the ground", self.z
            )
        if (angles := self.vertical_fov) is not None:
            if len(angles) != 2 or (rings > 1 and angles[0] >= angles[1]):
                raise SettingError(
                    "vertical_fov", "must be [lowest, highest], in that order", angles
                )
            if rings == 1 and angles[0] != angles[1]:
                raise SettingError("vertical_fov", "must give the one ring's angle twice", angles)

    @property
    def kind(self) -> type:  # type: ignore[override]
        return Cloud if self.rings else Scan

    @property
    def shape(self) -> tuple[int, ...]:
        """That of a scan's ranges."""
        return (self.rings, self.beams) if self.rings else (self.beams,)

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    def elevations(self) -> np.ndarray:
        """Each ring's angle upward. A planar lidar has one that is level."""
        rings = self.rings or 1
        rise = _USUAL_RISE if rings > 1 else 0.0
        low, high = np.clip(self.vertical_fov or (-rise, rise), -math.pi / 2, math.pi / 2)
        return np.linspace(low, high, rings)

    def directions(self) -> np.ndarray:
        """The x, y and z of the unit vectors in the lidar's frame, by ring and beam."""
        up, around = (
            self.elevations()[:, None],
            np.linspace(-self.fov / 2, self.fov / 2, self.beams),
        )
        parts = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
        return np.array(np.broadcast_arrays(*parts))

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
    """The kernel takes its scans, so Python steps it only while they are delayed, lost or frozen.

    With rings, a sample holds two layers: the ranges and the intensities.
    """

    params: LidarParams
    _copy: SensorSample | None = None  # of the newest scan, which the ticks of a delay share

    @property
    def is_busy(self) -> bool:  # type: ignore[override]
        return self._line is not None

    @property
    def taken(self) -> SensorSample:
        tick = self.carrier.scans.taken.read(self._slot)
        if not (self._copy and self._copy.tick == tick):
            self._copy = SensorSample(tick, self._row.copy())
        return self._copy

    @taken.setter
    def taken(self, sample: SensorSample) -> None:
        reading, self._copy = sample.reading[: len(self._row)], None
        if reading.shape != self._row.shape:
            raise InputError(f"the snapshot's lidar '{self.name}' has other `beams` or `rings`")
        self.carrier.scans.taken.write(self._slot, sample.tick)
        self._row[:] = reading

    def configure(self, params: LidarParams) -> None:
        carrier, layout = self.carrier, self.carrier.layout
        if params.z is None:
            params = attr.evolve(params, z=layout.height if params.rings else 0.0)
        self.params = params
        vars(self).pop("_pattern", None)
        height = params.z if params.z and params.z > 0 else layout.corners[0].wheel.radius
        self._slot, self._row = carrier.scans.configure(
            carrier.index, self.name, params, self.per_tick, height
        )
        super().configure(params)

    def start(self) -> None:
        self.carrier.scans.seed.write(self._slot, self.carrier.seed_of(self.name) >> 1)
        self._copy = None
        super().start()

    def sample(self) -> None:
        """The kernel has."""

    def reading(self) -> np.ndarray:
        layers = self._line.sample.reading if self._line and self._line.sample else self._row
        return np.array(layers[0] if self.params.rings else layers)

    def value(self, stamp: int, reading: np.ndarray) -> Scan | Cloud:
        """The stamp is that of the first beam."""
        lidar, period = self.params, 1 / self.params.rate_hz if self.params.rate_hz else 0.0
        stamp = max(stamp - nanoseconds(lidar.time_increment * (lidar.beams - 1)), 0)
        if lidar.rings:
            return Cloud(stamp, self._points(*reading))
        return Scan(
            stamp,
            -lidar.fov / 2,
            lidar.fov / 2,
            lidar.increment,
            lidar.time_increment,
            max(period, self.carrier.dt),
            lidar.range_min,
            lidar.range_max,
            reading,
        )

    def _points(self, ranges: np.ndarray, intensities: np.ndarray) -> np.ndarray:
        blank, directions = self._pattern
        points = blank.view(np.uint8).copy().view(blank.dtype)  # the padding is copied too
        ranges = np.where(intensities > 0, ranges, np.float32("nan"))
        for axis, direction in zip("xyz", directions, strict=True):
            np.multiply(ranges, direction, out=points[axis])
        points["intensity"] = intensities
        return points

    @functools.cached_property
    def _pattern(self) -> tuple[np.ndarray, np.ndarray]:
        """A cloud with only the fields that never change, and its directions."""
        lidar = self.params
        blank = np.zeros(lidar.shape, CLOUD_POINT)  # type: ignore[call-overload]
        blank["ring"] = np.arange(len(blank))[:, None]
        blank["time"] = lidar.time_increment * np.arange(lidar.beams)
        return blank, lidar.directions().astype(np.float32)

    def get_state(self) -> list[object]:
        return [self.carrier.scans.seed.read(self._slot), super().get_state()]

    def set_state(self, state: Iterable[object]) -> None:
        seed, rest = state
        self.carrier.scans.seed.write(self._slot, seed)
        super().set_state(rest)
