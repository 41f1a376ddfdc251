"""A polyline measured by distance along it, and a cursor that follows a vehicle on it."""

import bisect
import math

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Quat, yaw_of

MAX_POINTS = 500_000
_SAME = 1e-6  # m


class Path:
    """Repeated points are dropped. A path that ends near its start is closed unless told otherwise."""

    def __init__(self, points: np.ndarray, closed: bool | None = None) -> None:
        points = np.asarray(points, dtype=float)
        if points.ndim != 2 or points.shape[1] < 2 or not (np.abs(points) < 1e9).all():
            raise InputError("a path must be a list of finite points (x, y), within 1e9 m")
        if len(points) > MAX_POINTS:
            raise InputError(f"a path may have at most {MAX_POINTS} points, got {len(points)}")
        points = points[:, :2]
        keep = np.flatnonzero(np.r_[True, np.hypot(*np.diff(points, axis=0).T) > _SAME])
        if len(keep) < 2:
            raise InputError("a path must have at least two different points")
        steps = np.hypot(*np.diff(points[keep], axis=0).T)
        gap = math.dist(points[0], points[-1])
        if closed is None:
            closed = len(keep) > 3 and gap <= min(2 * steps.max(), 0.1 * steps.sum())
        if closed:
            keep = np.r_[keep if gap > _SAME else keep[:-1], 0]
        self.closed = bool(closed)
        self.kept, self.points = keep, points[keep]  # `kept` picks the rows of any other column
        self.speeds: np.ndarray | None = None
        chords = np.diff(self.points, axis=0)
        lengths = np.hypot(*chords.T)
        self.distances: list[float] = np.r_[0.0, np.cumsum(lengths)].tolist()
        self.length = self.distances[-1]
        self._segments: list[list[float]] = np.c_[
            self.points[:-1], chords / lengths[:, None], lengths
        ].tolist()

    def at(self, distance: float) -> tuple[float, float, float, float]:
        """x, y and the unit direction. An open path goes straight on past its ends."""
        if self.closed:
            distance %= self.length
        index = self.segment_at(distance)
        x, y, ux, uy, _ = self._segments[index]
        along = distance - self.distances[index]
        return x + along * ux, y + along * uy, ux, uy

    def locate(self, x: float, y: float, yaw: float | None = None) -> float:
        """The distance to the nearest point anywhere. `yaw` picks the branch at a crossing."""
        table = np.array(self._segments)
        offset = np.array([x, y]) - table[:, :2]
        along = np.clip((offset * table[:, 2:4]).sum(axis=1), 0, table[:, 4])
        cost = np.hypot(*(offset - along[:, None] * table[:, 2:4]).T)
        if yaw is not None:
            facing = table[:, 2] * math.cos(yaw) + table[:, 3] * math.sin(yaw)
            cost += min(2.0, 0.01 * self.length) * (1 - facing)
        index = int(np.flatnonzero(cost <= cost.min() + _SAME)[0])
        return self.distances[index] + float(along[index])

    def project(self, x: float, y: float, near: float, reach: float) -> tuple[float, float]:
        """Distance along, and distance from, the nearest point within `reach` of `near`.

        The distance along keeps rising from lap to lap.
        """
        count, start = len(self._segments), near - reach
        lap = math.floor(start / self.length) if self.closed else 0
        index = self.segment_at(start - lap * self.length)
        best, found = math.inf, near
        while True:
            px, py, ux, uy, length = self._segments[index]
            base = lap * self.length + self.distances[index]
            along = (x - px) * ux + (y - py) * uy
            along = 0.0 if along < 0 else length if along > length else along
            error = math.hypot(x - px - along * ux, y - py - along * uy)
            if error <= best:
                best, found = error, base + along
            index += 1
            if base + length > near + reach or (index == count and not self.closed):
                return found, best
            if index == count:
                index, lap = 0, lap + 1

    def segment_at(self, distance: float) -> int:
        return bisect.bisect_right(self.distances, distance, 1, len(self._segments)) - 1


class Cursor:
    """Searches only near its last place, so a path that crosses itself cannot mislead it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.start = self.distance = self.error = 0.0
        self.last: tuple[float, float] | None = None

    def follow(self, x: float, y: float, yaw: float | Quat) -> None:
        """The heading is needed only the first time, so an orientation will do for it."""
        if self.last is None:
            self.start = self.distance = self.path.locate(
                x, y, yaw_of(yaw) if isinstance(yaw, tuple) else yaw
            )
            self.last = (x, y)
        reach = min(2 * (math.dist(self.last, (x, y)) + self.error) + _SAME, self.path.length / 4)
        self.distance, self.error = self.path.project(x, y, self.distance, reach)
        self.last = (x, y)

    def remaining(self, laps: float) -> float:
        """Distance to the end of an open path, or of `laps` laps from where it started."""
        if self.path.closed:
            return self.start + laps * self.path.length - self.distance
        return self.path.length - self.distance


def pursue(path: Path, distance: float, x: float, y: float, yaw: float) -> float:
    """The curvature of the arc from a pose to the path at `distance` (Coulter's pure pursuit)."""
    goal_x, goal_y, _, _ = path.at(distance)
    bearing = math.atan2(goal_y - y, goal_x - x) - yaw
    chord = max(math.hypot(goal_x - x, goal_y - y), _SAME)
    if math.cos(bearing) < 0:  # it lies behind: turn as hard as the car can
        return math.copysign(1e3, math.sin(bearing))
    return 2 * math.sin(bearing) / chord
