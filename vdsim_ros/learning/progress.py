"""Each car's place along a line, followed from step to step so that a short cut gains nothing."""

import math

import numpy as np

from vdsim_ros.core.compiler import kernel_on
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.jit import stage
from vdsim_ros.learning.task import ProgressLine
from vdsim_ros.world import polyline


class Progress:
    """`along` counts on through the laps, `offset` is to the left, and `strayed` is 0 or 1."""

    def __init__(self, line: ProgressLine, count: int) -> None:
        self.line, self._marks = line, polyline.distances(line.points)
        self._x, self._y, self._moved, self.along, self.offset, self.strayed = np.zeros((6, count))
        points = (line.points.real.copy(), line.points.imag.copy(), self._marks, line.reach.copy())
        cars = (self._x, self._y, self._moved, self.along, self.offset, self.strayed)
        self._follow, self._count = kernel_on(follow, *points, *cars), count

    def place(self, index: int, x: float, y: float) -> None:
        self.along[index], _ = polyline.project(self.line.points, complex(x, y))
        self._x[index], self._y[index], self._moved[index] = x, y, 0.0
        self._follow(index, index + 1, int(self.line.closed))

    def update(self, x: np.ndarray, y: np.ndarray) -> None:
        np.hypot(x - self._x, y - self._y, out=self._moved)
        self._x[:], self._y[:] = x, y
        self._follow(0, self._count, int(self.line.closed))

    def ahead(self, distances: np.ndarray) -> np.ndarray:
        """The points of the line at these distances ahead of each car, as x + iy."""
        along = self.along[:, None] + distances
        along = along % self.line.length if self.line.closed else along
        return np.asarray(np.interp(along, self._marks, self.line.points))


@stage
def follow(
    east: list[float],
    north: list[float],
    marks: list[float],
    reach: list[float],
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
        window = 2 * moved[car] + reach[_segment_at(marks, along[car] % length)]
        window = window if window < length / 4 else length / 4
        start, end = along[car] - window, along[car] + window
        lap = length * math.floor(start / length) if closed else 0.0
        segment, nearest = _segment_at(marks, start - lap), math.inf
        while segment < segments and lap + marks[segment] <= end:
            size = marks[segment + 1] - marks[segment]
            if size > 0:
                cos = (east[segment + 1] - east[segment]) / size
                sin = (north[segment + 1] - north[segment]) / size
                dx, dy = x[car] - east[segment], y[car] - north[segment]
                ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
                within = clamp(ahead, 0.0, size)
                gap = math.sqrt((ahead - within) ** 2 + left * left)
                if gap < nearest:
                    nearest, along[car] = gap, lap + marks[segment] + within
                    offset[car] = math.copysign(gap, left)
                    strayed[car] = 1.0 if gap > reach[segment] else 0.0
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
