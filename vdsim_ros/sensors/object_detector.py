"""An object detector, as a model of errors over the other simulated vehicles and the actors."""

import cmath
from collections.abc import Iterable

import attr
import numpy as np

from vdsim_ros.core import topics
from vdsim_ros.core.settings import setting
from vdsim_ros.core.topics import Feed
from vdsim_ros.core.values import Detections, Joints
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.detector import Detector, DetectorParams
from vdsim_ros.world.collision.outlines import Outline

_SHOWN = 7  # columns


@attr.define
class ObjectDetectorParams(DetectorParams):
    figures = ("range", "range_rate")

    rate_hz: float = setting(20.0, "Hz", "Samples a second; 0 for every tick", low=0, high=1e5)
    fov: float = setting(1.6, "rad", "Whole width of the field of view", above=0)
    range_max: float = setting(100.0, "m", "Nothing farther is seen", above=0, high=1e4)
    speed_noise_std: float = setting(0.0, "m/s", "White noise on vx and vy", low=0, high=100)
    ghosts: float = setting(0.0, "", "Mean number of false objects in a sample", low=0, high=100)
    occlusion: bool = setting(True, "", "Objects, obstacles and walls hide what is behind them")
    path_width: float = setting(
        2.0,
        "m",
        "Of the strip straight ahead, in which an object is in the path",
        above=0,
        high=100,
    )

    def build(self, carrier: Carrier, name: str) -> "ObjectDetector":
        return ObjectDetector(self, carrier, name)


class ObjectDetector(Detector):
    """A row is x, y, z, class, vx, vy and id: of an object's nearest point that can be seen.

    The velocity is relative to the sensor's, in its axes. A ghost stands still, and has the id 0.
    Two more columns, which are not shown, lead from that point to the object's part in the path.
    """

    params: ObjectDetectorParams

    def measure(self) -> np.ndarray:
        params, random, (x, y, yaw) = self.params, self.random, self.planar_pose()
        eye, ahead, objects = complex(x, y), cmath.rect(1, yaw), self.carrier.outlines()
        own = objects.pop(self.carrier.index)
        moving = own.velocity + 1j * self.carrier.summary().yaw_rate * (eye - own.middle)
        near = {
            number: other
            for number, other in objects.items()
            if abs(other.nearest(eye) - eye) <= params.range_max
        }
        found = [
            (*sighting, other.kind, (other.velocity - moving) / ahead, number + 1)
            for number, other in near.items()
            if (sighting := self._sighting(eye, ahead, other, near.values()))
        ]
        table = np.array(found, complex).reshape(-1, 5)
        table[:, 0], seen = self.blurred(table[:, 0])
        false = [(place, 0, 0, -moving / ahead, 0) for place in self.ghosts(params.ghosts)]
        table = np.array([*table[seen], *false], complex).reshape(-1, 5)
        places, onward, kinds, speeds, numbers = table.T
        errors = params.speed_noise_std * random.standard_normal((2, len(places)))
        vx, vy = speeds.real + errors[0], speeds.imag + errors[1]
        return self.rows(places, kinds.real, vx, vy, numbers.real, onward.real, onward.imag)

    def reading(self) -> np.ndarray:
        return np.array(super().reading()[:, :_SHOWN])

    def value(self, stamp: int, reading: np.ndarray) -> Detections:
        return super().value(stamp, np.array(reading[:, :_SHOWN]))

    def read_figures(self) -> tuple[float, float]:
        """Of the nearest object in the path. With none, they are `range_max` and 0."""
        found = []
        for x, y, _, _, vx, vy, _, on_x, on_y in super().reading().tolist():
            if self._is_in_path(place := complex(x + on_x, y + on_y)):
                distance = abs(place)
                found.append(
                    (distance, distance and (place.real * vx + place.imag * vy) / distance)
                )
        return min(found, default=(self.params.range_max, 0.0))

    def feeds(self) -> Iterable[Feed]:
        def nearest(now: int) -> Joints | None:
            found = self._arrived(now)
            return found and Joints(found.stamp, self.params.figures, self.read_figures())

        topic = topics.joints(self.carrier.name, f"{self.name}/nearest")
        return [*super().feeds(), Feed(topic, nearest)]

    def _is_in_path(self, place: complex) -> bool:
        params = self.params
        place *= cmath.rect(1, params.yaw)
        return place.real >= 0 and abs(place.imag + params.y) <= params.path_width / 2

    def _sighting(
        self, eye: complex, ahead: complex, seen: Outline, every: Iterable[Outline]
    ) -> tuple[complex, complex] | None:
        """The nearest of its nearest point and its corners that is in view, and that nothing hides.

        With that comes the way on to a point in the path, as one that lies aslant may have only that.
        """
        others, corners = [other for other in every if other is not seen], seen.corners()
        place = self._first_seen(eye, ahead, (seen.nearest(eye), *corners), others)
        if place is None or self._is_in_path(place):
            return None if place is None else (place, 0j)
        forward = ahead / cmath.rect(1, self.params.yaw)
        start, way = eye - 1j * forward * self.params.y, forward * self.params.range_max
        points = [corner for corner in corners if self._is_in_path((corner - eye) / ahead)]
        if (share := seen.met_at(start, start + way)) < 1:
            points.append(start + share * way)
        in_path = self._first_seen(eye, ahead, points, others) if points else None
        return place, 0j if in_path is None else in_path - place

    def _first_seen(
        self, eye: complex, ahead: complex, points: Iterable[complex], others: list[Outline]
    ) -> complex | None:
        points = sorted(points, key=lambda point: abs(point - eye))
        places = (np.array(points) - eye) / ahead
        for point, place, in_view in zip(points, places, self.in_view(places), strict=True):
            if in_view and not (self.params.occlusion and self._is_hidden(eye, point, others)):
                return complex(place)
        return None

    def _is_hidden(self, eye: complex, point: complex, others: list[Outline]) -> bool:
        scene, way = self.carrier.world.scene, point - eye
        for disc in scene.params.obstacles if way else ():
            offset = complex(disc.x, disc.y) - eye
            if abs(offset - way * min(max((offset / way).real, 0), 1)) < disc.radius:
                return True
        behind_wall = scene.occupancy and scene.occupancy.blocks(eye, point)
        return bool(behind_wall) or any(other.blocks(eye, point) for other in others)
