"""A cone detector: a noise model over the track's known cones. It processes no image or scan."""

import math
from collections.abc import Iterable

import attrs
import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import ZERO
from vdsim_ros.core.settings import setting
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import Cones, Marker, Markers
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.sampled import SampledParams, SampledSensor
from vdsim_ros.world.collision.shapes import BIG_ORANGE, CONE_COLOURS, UNKNOWN_CONE, YELLOW

_COLOURS = BIG_ORANGE - YELLOW + 1
_MOST_OBSERVED = 16


@attrs.define
class ConeDetectorParams(SampledParams):
    """The errors that are given at `range_max` grow in proportion to a cone's range."""

    kind = Cones

    rate_hz: float = setting(10.0, "Hz", "Samples a second; 0 for every tick", low=0, high=1e5)
    fov: float = setting(2.1, "rad", "Whole width of the field of view", above=0)
    range_min: float = setting(0.0, "m", "Nearer cones are not seen", low=0, high=1e4)
    range_max: float = setting(30.0, "m", "Farther cones are not seen", above=0, high=1e4)
    colour_range: float | None = setting(
        None, "m", "Farther cones have the class `unknown`; by default none do", low=0, high=1e4
    )
    noise_std: float = setting(0.0, "m", "White noise on x and y, at any range", low=0, high=100)
    far_noise_std: float = setting(0.0, "m", "Further noise at range_max", low=0, high=100)
    miss_rate: float = setting(0.0, "", "Share of cones missed at range_max", low=0, high=1)
    wrong_colour_rate: float = setting(
        0.0, "", "Share of cones given another colour at range_max", low=0, high=1
    )
    false_cones: float = setting(
        0.0, "", "Mean number of false cones in a sample, spread over the view", low=0, high=100
    )

    def check(self) -> None:
        if self.fov > math.tau + 1e-3:
            raise SettingError("fov", "must be at most 2 pi, in radians", self.fov)
        if self.range_max <= self.range_min:
            raise SettingError("range_max", "must be above range_min", self.range_max)

    def observed(self, readings: list[np.ndarray]) -> np.ndarray:
        """The x, y and class of the nearest cones, and then zeros."""
        rows = np.zeros((len(readings), _MOST_OBSERVED, 3))
        for row, cones in zip(rows, readings, strict=True):
            row[: len(cones)] = cones[:_MOST_OBSERVED, [0, 1, 3]]
        return rows.reshape(len(readings), -1)

    def build(self, carrier: Carrier, name: str) -> "ConeDetector":
        return ConeDetector(self, carrier, name)


class ConeDetector(SampledSensor):
    """A reading has a row of x, y, z and class for each cone, nearest first. Nothing hides a cone."""

    params: ConeDetectorParams

    def __init__(self, params: ConeDetectorParams, carrier: Carrier, name: str) -> None:
        super().__init__(params, carrier, name)
        if not carrier.world.scene.has_cones:
            raise SettingError("", "needs a `world.track` that has cones")

    def measure(self) -> np.ndarray:
        params, random = self.params, self.random
        places, kinds = self._in_view()
        far = np.abs(places) / params.range_max
        wrong = (random.random(len(far)) < params.wrong_colour_rate * far) & (kinds != UNKNOWN_CONE)
        other = YELLOW + (kinds - YELLOW + random.integers(1, _COLOURS, len(far))) % _COLOURS
        kinds = np.where(wrong, other, kinds)
        spread = params.noise_std + params.far_noise_std * far
        errors = spread * (random.standard_normal(len(far)) + 1j * random.standard_normal(len(far)))
        errors += params.bias * np.exp(1j * np.angle(places))
        seen = random.random(len(far)) >= params.miss_rate * far
        false_places, false_kinds = self._false_cones()
        ranges = np.abs(np.r_[places[seen], false_places])
        places, kinds = (
            np.r_[(places + errors)[seen], false_places],
            np.r_[kinds[seen], false_kinds],
        )
        if params.colour_range is not None:
            kinds[ranges > params.colour_range] = UNKNOWN_CONE
        rows = np.c_[places.real, places.imag, np.full(len(places), -params.z), kinds]
        return rows[np.argsort(np.abs(places), kind="stable")].astype(np.float32)

    def value(self, stamp: int, reading: np.ndarray) -> Cones:
        return Cones(stamp, reading)

    def feeds(self) -> Iterable[Feed]:
        drawn = Topic(f"{self.carrier.name}/{self.name}/markers", Markers, self.frame)
        return [*super().feeds(), Feed(drawn, self._drawn)]

    def _in_view(self) -> tuple[np.ndarray, np.ndarray]:
        """The true cones, as x + iy in the sensor's frame, and their classes."""
        params, (x, y, yaw) = self.params, self.planar_pose()
        cones = self.carrier.world.cones(self.carrier.index)
        places = (cones["x"] - x + 1j * (cones["y"] - y)) * complex(math.cos(yaw), -math.sin(yaw))
        within = (np.abs(places) >= params.range_min) & (np.abs(places) <= params.range_max)
        within &= np.abs(np.angle(places)) <= params.fov / 2
        return places[within], cones["kind"][within]

    def _false_cones(self) -> tuple[np.ndarray, np.ndarray]:
        """They are spread evenly over the area in view, so most are far away."""
        params, random = self.params, self.random
        count = random.poisson(params.false_cones)
        ranges = np.sqrt(random.uniform(params.range_min**2, params.range_max**2, count))
        bearings = random.uniform(-params.fov / 2, params.fov / 2, count)
        return ranges * np.exp(1j * bearings), random.integers(UNKNOWN_CONE, BIG_ORANGE + 1, count)

    def _drawn(self, now: int) -> Markers | None:
        if not (cones := self._arrived(now)):
            return None
        rows, size = cones.points.tolist(), (0.4, 0.4, 0.4)
        shapes = []
        for kind, colour in enumerate(CONE_COLOURS):
            points = [(x, y, z + 0.5) for x, y, z, own in rows if own == kind]
            shapes.append(Marker(self.name, kind, "sphere_list", ZERO, size, colour, points=points))
        return Markers(cones.stamp, shapes)
