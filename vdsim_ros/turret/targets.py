"""Simulated targets, whose place is a function of time."""

import math

import numpy as np

from vdsim_ros.control.path import Path
from vdsim_ros.core.geometry import ZERO, Vec3
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Odometry
from vdsim_ros.turret import topics
from vdsim_ros.turret.settings import TargetParams


class Target:
    """`heights` holds a z for each of the path's points, or is None."""

    def __init__(self, params: TargetParams, path: Path | None, heights: np.ndarray | None) -> None:
        self._params, self._path, self._heights = params, path, heights

    @staticmethod
    def topic(name: str) -> Topic:
        return topics.target(name)

    def odometry(self, stamp: int, time_s: float) -> Odometry:
        """What its topic carries. It faces the way that it moves."""
        place, (east, north, up) = self.at(time_s)
        half = math.atan2(north, east) / 2
        facing = (0.0, 0.0, math.sin(half), math.cos(half))
        return Odometry(stamp, place, facing, (math.hypot(east, north), 0.0, up))

    def at(self, time_s: float) -> tuple[Vec3, Vec3]:
        """Position and velocity in the map."""
        params, path = self._params, self._path
        if path is None:
            return (params.x, params.y, params.z), ZERO
        distance, speed = params.speed * time_s, params.speed
        if path.closed:
            distance %= path.length
        elif distance >= path.length:
            distance, speed = path.length, 0.0
        x, y, east, north = path.at(distance)
        z = climb = 0.0
        if self._heights is not None:
            index = path.segment_at(distance)
            start, end = path.distances[index : index + 2]
            low, high = self._heights[index : index + 2].tolist()
            climb = (high - low) / (end - start)
            z = low + climb * (distance - start)
        return (params.x + x, params.y + y, params.z + z), (
            speed * east,
            speed * north,
            speed * climb,
        )
