"""What the cone detector and the object detector share: a field of view, noise, misses and ghosts.

Places are complex numbers in the sensor's frame, ahead + i left.
"""

import math

import attr
import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import setting
from vdsim_ros.core.values import Detections
from vdsim_ros.sensors.sampled import SampledParams, SampledSensor

_MOST_OBSERVED = 16


@attr.define
class DetectorParams(SampledParams):
    """The errors that are given at `range_max` grow in proportion to the range."""

    kind = Detections

    rate_hz: float = setting(10.0, "Hz", "Samples a second; 0 for every tick", low=0, high=1e5)
    fov: float = setting(2.1, "rad", "Whole width of the field of view", above=0)
    range_min: float = setting(0.0, "m", "Nothing nearer is seen", low=0, high=1e4)
    range_max: float = setting(30.0, "m", "Nothing farther is seen", above=0, high=1e4)
    noise_std: float = setting(0.0, "m", "White noise on x and y, at any range", low=0, high=100)
    far_noise_std: float = setting(0.0, "m", "Further noise at range_max", low=0, high=100)
    miss_rate: float = setting(0.0, "", "Share that is missed at range_max", low=0, high=1)

    def check(self) -> None:
        if self.fov > math.tau + 1e-3:
            raise SettingError("fov", "must be at most 2 pi, in radians", self.fov)
        if self.range_max <= self.range_min:
            raise SettingError("range_max", "must be above range_min", self.range_max)

    def observed(self, readings: list[np.ndarray]) -> np.ndarray:
        """The rows of the nearest, without their z, and then zeros."""
        rows = np.zeros((len(readings), _MOST_OBSERVED, readings[0].shape[1] - 1))
        for row, found in zip(rows, readings, strict=True):
            row[: len(found)] = np.delete(found[:_MOST_OBSERVED], 2, axis=1)
        return rows.reshape(len(readings), -1)


class Detector(SampledSensor):
    """A reading has a row for each detection, nearest first, that starts with x, y, z and class."""

    params: DetectorParams

    def value(self, stamp: int, reading: np.ndarray) -> Detections:
        return Detections(stamp, reading)

    def in_view(self, places: np.ndarray) -> np.ndarray:
        params, ranges = self.params, np.abs(places)
        within = (ranges >= params.range_min) & (ranges <= params.range_max)
        return np.asarray(within & (np.abs(np.angle(places)) <= params.fov / 2))

    def blurred(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places as they are measured, and which of them are not missed."""
        params, random, far = self.params, self.random, np.abs(places) / self.params.range_max
        spread = params.noise_std + params.far_noise_std * far
        errors = spread * (random.standard_normal(len(far)) + 1j * random.standard_normal(len(far)))
        errors += params.bias * np.exp(1j * np.angle(places))
        return places + errors, random.random(len(far)) >= params.miss_rate * far

    def ghosts(self, mean: float) -> np.ndarray:
        """They are spread evenly over the area in view, so most are far away."""
        params, random = self.params, self.random
        count = random.poisson(mean)
        ranges = np.sqrt(random.uniform(params.range_min**2, params.range_max**2, count))
        return np.asarray(
            ranges * np.exp(1j * random.uniform(-params.fov / 2, params.fov / 2, count))
        )

    def rows(self, places: np.ndarray, *columns: np.ndarray) -> np.ndarray:
        rows = np.array(
            [places.real, places.imag, np.full(len(places), -self.params.z), *columns]
        ).T
        return rows[np.argsort(np.abs(places), kind="stable")].astype(np.float32)
