"""Each car's place along a line, followed from step to step so that a short cut gains nothing."""

import cmath
import math
from typing import Any

import attrs
import numpy as np

from vdsim_ros.core.compiler import kernel_on
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.jit import stage
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.world import polyline

_PATH_LENGTHS = 4  # of the vehicle, from a path to the edges that are assumed for it


@attrs.frozen(eq=False)
class ProgressLine:
    """What progress is measured along, and how far the vehicle may stray to each side of a point.

    `marks` are the distances along the line to its points.
    """

    points: np.ndarray
    marks: np.ndarray
    reach_left: np.ndarray
    reach_right: np.ndarray
    closed: bool

    @property
    def length(self) -> float:
        return float(self.marks[-1])

    def point_at(self, along: Any) -> Any:
        """For a distance or an array of them. An open line stops at its ends."""
        return np.interp(along % self.length if self.closed else along, self.marks, self.points)

    def locate(self, x: float, y: float, yaw: float) -> float:
        """How far along a pose is. Where the line crosses itself, the heading picks the branch."""
        chords, away = np.diff(self.points), complex(x, y) - self.points[:-1]
        shares = np.clip((away / chords).real, 0, 1)
        across = 1 - (chords * cmath.rect(1, -yaw)).real / np.abs(chords)
        reach = np.minimum(self.reach_left, self.reach_right)[:-1]
        best = (np.abs(away - shares * chords) + np.minimum(across, 1) * reach).argmin()
        return float(self.marks[best] + shares[best] * abs(chords[best]))


def line_of(setup: Setup) -> ProgressLine | None:
    """The track's centre line, or else the path of the first vehicle's driver, or of its check."""
    name, vehicle = next(iter(setup.vehicles.items()))
    if track := setup.scene.track:
        points, closed, sides = track.centre, track.closed, [track.half_widths] * 2
        if len(track.left) == len(points):
            sides = [np.abs(edge - points) for edge in (track.left, track.right)]
        left, right = (side + vehicle.layout.width / 2 for side in sides)
    else:
        named = [c.path for c in setup.scenario.checks if c.path and c.vehicle in (None, name)]
        if not (path := vehicle.path or (setup.tables.path(named[0], None) if named else None)):
            return None
        points, closed = path.points @ np.array([1, 1j]), path.closed
        left = right = np.full(len(points), _PATH_LENGTHS * vehicle.layout.length)
    kept = polyline.without_repeats(points)
    return ProgressLine(
        points[kept], polyline.distances(points[kept]), left[kept], right[kept], closed
    )


class Progress:
    """`along` counts on through the laps, `offset` is to the left, and `strayed` is 0 or 1."""

    def __init__(self, line: ProgressLine, count: int) -> None:
        self.line, self._count = line, count
        self._x, self._y, self._moved, self.along, self.offset, self.strayed = np.zeros((6, count))
        points = (line.points.real.copy(), line.points.imag.copy(), line.marks)
        cars = (self._x, self._y, self._moved, self.along, self.offset, self.strayed)
        self._follow = kernel_on(follow, *points, line.reach_left, line.reach_right, *cars)

    def place(self, index: int, x: float, y: float, near: float) -> None:
        """Put a car at a point that is about `near` along the line."""
        self._x[index], self._y[index], self.along[index] = x, y, near
        self._moved[index] = abs(complex(x, y) - self.line.point_at(near)) + 1e-9
        self._follow(index, index + 1, int(self.line.closed))

    def update(self, x: np.ndarray, y: np.ndarray) -> None:
        """A car that has not moved keeps its place, so a second call changes nothing."""
        np.hypot(x - self._x, y - self._y, out=self._moved)
        self._x[:], self._y[:] = x, y
        self._follow(0, self._count, int(self.line.closed))

    def ahead(self, distances: np.ndarray) -> np.ndarray:
        """The points of the line at these distances ahead of each car, as x + iy."""
        return np.asarray(self.line.point_at(self.along[:, None] + distances))


@stage
def follow(
    east: list[float],
    north: list[float],
    marks: list[float],
    reach_left: list[float],
    reach_right: list[float],
    x: list[float],
    y: list[float],
    moved: list[float],
    along: list[float],
    offset: list[float],
    strayed: list[float],
    first: int,
    last: int,
    closed: int,
) -> None:
    """Move each car's `along` to the nearest point of the stretch that it can have reached."""
    segments = len(marks) - 1
    length = marks[segments]
    for car in range(first, last):
        if moved[car] == 0:
            continue
        here = _segment_at(marks, along[car] % length)
        window = 2 * moved[car] + (reach_left[here] + reach_right[here]) / 2
        window = window if window < length / 4 else length / 4
        start, end = along[car] - window, along[car] + window
        lap = length * math.floor(start / length) if closed else 0.0
        segment, nearest = _segment_at(marks, start - lap), math.inf
        while segment < segments and lap + marks[segment] <= end:
            size = marks[segment + 1] - marks[segment]
            cos = (east[segment + 1] - east[segment]) / size
            sin = (north[segment + 1] - north[segment]) / size
            dx, dy = x[car] - east[segment], y[car] - north[segment]
            ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
            within = clamp(ahead, 0.0, size)
            gap = math.sqrt((ahead - within) ** 2 + left * left)
            if gap < nearest:
                nearest, along[car] = gap, lap + marks[segment] + within
                offset[car] = math.copysign(gap, left)
                reach = reach_left if left > 0 else reach_right
                limit = reach[segment] + (reach[segment + 1] - reach[segment]) * within / size
                strayed[car] = 1.0 if gap > limit else 0.0
            segment += 1
            if closed and segment == segments:
                segment, lap = 0, lap + length


@stage
def _segment_at(marks: list[float], distance: float) -> int:
    low, high = 0, len(marks) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if marks[middle] <= distance else (low, middle)
    return low
