"""A cone detector: a noise model over the track's known cones. It processes no image or scan."""

import math
from collections.abc import Iterable

import attr
import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import ZERO
from vdsim_ros.core.settings import setting
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import Marker, Markers
from vdsim_ros.sensors.carrier import Carrier
from vdsim_ros.sensors.detector import Detector, DetectorParams
from vdsim_ros.world.collision.shapes import BIG_ORANGE, CONE_COLOURS, UNKNOWN_CONE, YELLOW

_COLOURS = BIG_ORANGE - YELLOW + 1


@attr.define
class ConeDetectorParams(DetectorParams):
    colour_range: float | None = setting(
        None, "m", "Farther cones have the class `unknown`; by default none do", low=0, high=1e4
    )
    wrong_colour_rate: float = setting(
        0.0, "", "Share of cones given another colour at range_max", low=0, high=1
    )
    false_cones: float = setting(
        0.0, "", "Mean number of false cones in a sample, spread over the view", low=0, high=100
    )

    def build(self, carrier: Carrier, name: str) -> "ConeDetector":
        return ConeDetector(self, carrier, name)


class ConeDetector(Detector):
    """Nothing hides a cone."""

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
        measured, seen = self.blurred(places)
        false_places = self.ghosts(params.false_cones)
        false_kinds = random.integers(UNKNOWN_CONE, BIG_ORANGE + 1, len(false_places))
        ranges = np.abs(np.r_[places[seen], false_places])
        places, kinds = np.r_[measured[seen], false_places], np.r_[kinds[seen], false_kinds]
        if params.colour_range is not None:
            kinds[ranges > params.colour_range] = UNKNOWN_CONE
        return self.rows(places, kinds)

    def feeds(self) -> Iterable[Feed]:
        drawn = Topic(f"{self.carrier.name}/{self.name}/markers", Markers, self.frame)
        return [*super().feeds(), Feed(drawn, self._drawn)]

    def _in_view(self) -> tuple[np.ndarray, np.ndarray]:
        """The true cones, as x + iy in the sensor's frame, and their classes."""
        x, y, yaw = self.planar_pose()
        cones = self.carrier.world.cones(self.carrier.index)
        places = (cones["x"] - x + 1j * (cones["y"] - y)) * complex(math.cos(yaw), -math.sin(yaw))
        within = self.in_view(places)
        return places[within], cones["kind"][within]

    def _drawn(self, now: int) -> Markers | None:
        if not (cones := self._arrived(now)):
            return None
        rows, size = cones.points.tolist(), (0.4, 0.4, 0.4)
        shapes = []
        for kind, colour in enumerate(CONE_COLOURS):
            points = [(x, y, z + 0.5) for x, y, z, own in rows if own == kind]
            shapes.append(Marker(self.name, kind, "sphere_list", ZERO, size, colour, points=points))
        return Markers(cones.stamp, shapes)
