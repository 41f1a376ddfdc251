"""An object detector, as a model of errors over the other simulated vehicles and the actors."""

import cmath
import math
from collections.abc import Iterable

import attr
import numpy as np

from vdsim_ros.core import topics
from vdsim_ros.core.settings import setting
from vdsim_ros.core.topics import Feed
from vdsim_ros.core.values import Joints
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.detector import Detector, DetectorParams
from vdsim_ros.world.collision.outlines import Outline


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
            (place, other.kind, (other.velocity - moving) / ahead, number + 1)
            for number, other in near.items()
            if (place := self._sighting(eye, ahead, other, near.values())) is not None
        ]
        table = np.array(found, complex).reshape(-1, 4)
        table[:, 0], seen = self.blurred(table[:, 0])
        false = [(place, 0, -moving / ahead, 0) for place in self.ghosts(params.ghosts)]
        places, kinds, speeds, numbers = np.array([*table[seen], *false], complex).reshape(-1, 4).T
        errors = params.speed_noise_std * random.standard_normal((2, len(places)))
        vx, vy = speeds.real + errors[0], speeds.imag + errors[1]
        return self.rows(places, kinds.real, vx, vy, numbers.real)

    def figures_of(self, reading: np.ndarray) -> tuple[float, float]:
        """Of the nearest object in the path. With none, they are `range_max` and 0."""
        params = self.params
        turn = cmath.rect(1, params.yaw)
        for x, y, _, _, vx, vy, _ in reading.tolist():
            place = complex(x, y) * turn
            if place.real >= 0 and abs(place.imag + params.y) <= params.path_width / 2:
                distance = math.hypot(x, y)
                return distance, (x * vx + y * vy) / distance if distance else 0.0
        return params.range_max, 0.0

    def feeds(self) -> Iterable[Feed]:
        def nearest(now: int) -> Joints | None:
            found = self._arrived(now)
            return found and Joints(found.stamp, self.params.figures, self.figures_of(found.points))

        topic = topics.joints(self.carrier.name, f"{self.name}/nearest")
        return [*super().feeds(), Feed(topic, nearest)]

    def _sighting(
        self, eye: complex, ahead: complex, seen: Outline, every: Iterable[Outline]
    ) -> complex | None:
        """The nearest of its nearest point and its corners that is in view, and that nothing hides."""
        points = sorted((seen.nearest(eye), *seen.corners()), key=lambda point: abs(point - eye))
        places = (np.array(points) - eye) / ahead
        others = [other for other in every if other is not seen]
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
