"""A line on the ground, measured by distance along it, and the place on it that is nearest a point."""

import bisect
import functools
import math
from typing import Any

import numpy as np

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record, dtype_of, view_of
from vdsim_ros.world.track import polyline

SAME_PLACE = 1e-6  # m


class Segment(Record):
    """From a point, along a unit vector. `start` is the distance along the line to that point."""

    x: float
    y: float
    cos: float
    sin: float
    length: float
    start: float


class Line:
    """`points` has a row of x and y for each, and no two in a row are the same.

    A closed line repeats its first point, and distances along it keep rising from lap to lap.
    """

    def __init__(self, points: np.ndarray, closed: bool) -> None:
        self.points, self.closed = points, closed
        chords = np.diff(points, axis=0)
        lengths = np.hypot(*chords.T)
        self._marks = np.r_[0.0, np.cumsum(lengths)]
        self.distances: list[float] = self._marks.tolist()
        self.length = self.distances[-1]
        self._table = np.c_[points[:-1], chords / lengths[:, None], lengths, self._marks[:-1]]

    @property
    def lap_length(self) -> float:
        return self.length

    @classmethod
    def through(cls, places: np.ndarray, closed: bool = False) -> "Line":
        """From complex numbers, of which repeats are dropped."""
        kept = places[polyline.without_repeats(places)]
        return Line(np.c_[kept.real, kept.imag], closed)

    @functools.cached_property
    def places(self) -> np.ndarray:
        """The points as complex numbers."""
        return np.asarray(self.points @ np.array([1, 1j]))

    @functools.cached_property
    def rows(self) -> list[Any]:
        """The segments, as interpreted code takes them."""
        return list(map(view_of(Segment)._make, self._table.tolist()))

    def segments(self, compiled: bool) -> Any:
        """As a kernel takes them."""
        records = np.ascontiguousarray(self._table).view(dtype_of(Segment))
        return records.reshape(-1) if compiled else self.rows

    def at(self, distance: float) -> tuple[float, float, float, float]:
        """x, y and the unit direction. An open line goes straight on past its ends."""
        if self.closed:
            distance %= self.length
        own: Any = view_of(Segment)._make(self._table[self.segment_at(distance)].tolist())
        return *point_on(own, distance), own.cos, own.sin

    def places_at(self, distances: np.ndarray) -> np.ndarray:
        """The same for an array, as complex numbers. An open line stops at its ends."""
        within = distances % self.length if self.closed else distances
        return np.asarray(np.interp(within, self._marks, self.places))

    def nearest(
        self, point: complex, yaw: float | None = None, end: float = math.inf
    ) -> tuple[float, float]:
        """The distance along it, and from it, of the nearest place anywhere before `end`.

        `yaw` picks the branch at a crossing.
        """
        table = self._table[: self.segment_at(end) + 1]
        offset, units = np.array([point.real, point.imag]) - table[:, :2], table[:, 2:4]
        along = np.clip((offset * units).sum(axis=1), 0, table[:, 4])
        cost = gaps = np.hypot(*(offset - along[:, None] * units).T)
        if yaw is not None:
            cost = gaps + min(2.0, 0.01 * self.length) * (
                1 - units @ (math.cos(yaw), math.sin(yaw))
            )
        index = int(np.flatnonzero(cost <= cost.min() + SAME_PLACE)[0])
        return self.distances[index] + float(along[index]), float(gaps[index])

    def place_of(self, x: float, y: float, along: float) -> tuple[float, float, float, float]:
        """The values of a `LinePlace`, for a point that is nearest the line at about `along`."""
        foot = complex(self.places_at(np.array(along)))
        ahead = complex(
            self.places_at(np.array(along + 0.01)) - self.places_at(np.array(along - 0.01))
        )
        away = complex(x, y) - foot
        return x, y, along, math.copysign(abs(away), (away * ahead.conjugate()).imag)

    def segment_at(self, distance: float) -> int:
        return bisect.bisect_right(self.distances, distance, 1, len(self.distances) - 1) - 1


class LinePlace(Record):
    """Something that is followed along a line. It starts as `Line.nearest` finds it."""

    x: float
    y: float
    along: float
    offset: float  # to the left


@jittable
def search_reach(moved: float, error: float, length: float) -> float:
    """How far along a line to look, from the last place, so that a crossing cannot mislead."""
    return min(2 * (moved + error) + SAME_PLACE, length / 4)


@jittable
def point_on(own: Segment, distance: float) -> tuple[float, float]:
    """x and y at a distance along the whole line, or straight on past the segment's ends."""
    return own.x + (distance - own.start) * own.cos, own.y + (distance - own.start) * own.sin


@jittable
def segment_near(segments: list[Segment], distance: float, guess: int) -> int:
    """The last that starts at or before `distance`, or the first. It is quickest if `guess` is near."""
    low, high, stride = guess, guess + 1, 1
    while low > 0 and not segments[low].start <= distance:
        low, high, stride = max(low - stride, 0), low, 2 * stride
    while high < len(segments) and segments[high].start <= distance:
        low, high, stride = high, min(high + stride, len(segments)), 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if segments[middle].start <= distance else (low, middle)
    return low


@jittable
def follow(
    segments: list[Segment], closed: int, widest: float, place: LinePlace, x: float, y: float
) -> None:
    """Move `place` to a point. Beyond `widest` from the line, the search grows no further."""
    last = segments[len(segments) - 1]
    length, moved = last.start + last.length, math.sqrt((x - place.x) ** 2 + (y - place.y) ** 2)
    if not moved < math.inf:
        return
    reach = search_reach(moved, min(abs(place.offset), widest), length)
    lap = math.floor((place.along - reach) / length) if closed else 0
    low = segment_near(segments, place.along - reach - lap * length, 0)
    end, place.x, place.y = place.along + reach, x, y
    place.along, place.offset = nearest_within(segments, length, closed, lap, low, end, x, y)


@jittable
def nearest_within(
    segments: list[Segment],
    length: float,
    closed: int,
    lap: int,
    index: int,
    end: float,
    x: float,
    y: float,
) -> tuple[float, float]:
    """The distance along and to the left, of the nearest place from one segment on up to `end`."""
    best, found, east, north, side = math.inf, 0.0, math.inf, 0.0, 1.0
    while True:
        own = segments[index]
        dx, dy, base = x - own.x, y - own.y, lap * length + own.start
        along = dx * own.cos + dy * own.sin
        along = 0.0 if along < 0 else own.length if along > own.length else along
        dx, dy = dx - along * own.cos, dy - along * own.sin
        if dx * dx + dy * dy <= best:
            best, found, east, north = dx * dx + dy * dy, base + along, dx, dy
            side = dy * own.cos - dx * own.sin
        index += 1
        if not base + own.length <= end or (index == len(segments) and not closed):
            return found, math.copysign(math.hypot(east, north), side)
        if index == len(segments):
            index, lap = 0, lap + 1
