"""Lap timing: a course of timing lines and checkpoints, and a timer that follows one vehicle.

Places are complex numbers, east + i north, and times are in seconds.
"""

import cmath
import itertools
import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.race_track import TimingMark

_LEAD = 1e-3  # m by which a line lies ahead of its mark, so that a car that starts on it crosses it


class TimingLine(NamedTuple):
    """It is crossed along `direction`, and reaches `left` and `right` metres from `place`."""

    place: complex
    direction: complex
    left: float
    right: float

    def crossing(self, start: complex, end: complex) -> tuple[int, float]:
        """1 if a move crosses it forward, -1 if backward, or 0; and after what share of the move."""
        before, after = ((p - self.place) / self.direction - _LEAD for p in (start, end))
        if (before.real > 0) == (after.real > 0):
            return 0, 0.0
        share = before.real / (before.real - after.real)
        aside = before.imag + share * (after.imag - before.imag)
        return (1 if after.real > 0 else -1) * (-self.right <= aside <= self.left), share


class Stint(NamedTuple):
    """One lap of a course. A vehicle must come within each checkpoint's radius, in their order.

    It must also drive at least `shortest` metres.
    """

    start: TimingLine
    finish: TimingLine
    checkpoints: list[tuple[complex, float]]
    shortest: float = 0.0


class LapCourse(NamedTuple):
    """A closed course has one stint, which repeats. `line_at` is its start along the centre line."""

    stints: list[Stint]
    closed: bool
    line_at: float = 0.0


class Lap(NamedTuple):
    """A lap that was `cut` does not count."""

    started: float
    time: float
    cut: bool


def course_along(
    centre: np.ndarray, closed: bool, marks: list[TimingMark], radii: np.ndarray, least: float = 0.0
) -> LapCourse:
    """`radii` says how far from each point of the centre line a vehicle may pass.

    `least` is the share of that line's length that it must drive.
    """
    along = polyline.distances(centre)
    length = float(along[-1])
    if closed:
        marks = [marks[0], marks[0]._replace(distance=marks[0].distance + length)]

    def at(distances: np.ndarray, values: np.ndarray) -> list:
        return list(np.interp(distances % length if closed else distances, along, values).tolist())

    def line(mark: TimingMark) -> TimingLine:
        (radius,), (middle,) = (at(np.array([mark.distance]), values) for values in (radii, centre))
        aside = ((middle - mark.place) / mark.direction).imag
        return TimingLine(mark.place, mark.direction, radius + aside, radius - aside)

    stints = []
    for start, finish in itertools.pairwise(marks):
        count = min(math.ceil(2 * abs(finish.distance - start.distance) / radii.min()), 100_000)
        places = np.linspace(start.distance, finish.distance, count + 1)[1:-1]
        checkpoints = list(zip(at(places, centre), at(places, radii), strict=True))
        shortest = least * abs(finish.distance - start.distance)
        stints.append(Stint(line(start), line(finish), checkpoints, shortest))
    return LapCourse(stints, closed, marks[0].distance)


def course_across(x: float, y: float, yaw: float, left: float, right: float) -> LapCourse:
    """With no centre line, a lap is any way from this line round one of its ends and back to it.

    The middle of the smallest ring that is as wide as the line is pi times that long.
    """
    line = TimingLine(complex(x, y), cmath.rect(1, yaw), left, right)
    return LapCourse([Stint(line, line, [], math.pi * (left + right))], closed=True)


class LapTimer:
    """The clock starts when the vehicle first crosses the line. `started` is None until then."""

    def __init__(self, course: LapCourse) -> None:
        self.course = course
        self.started: float | None = None
        self._stint = self._checkpoint = self._backward = 0
        self._driven = self._driven_outside = 0.0
        self._last: tuple[float, complex] | None = None
        self._void = False

    def void_lap(self) -> None:
        """The lap that is under way will not count."""
        self._void = self.started is not None

    def update(self, time: float, place: complex, outside: bool = False) -> Lap | None:
        """Take the vehicle's next place, and return the lap that it has just ended, if any.

        A lap does not count if more than half of it was driven `outside` the track.
        """
        (before, last), self._last = self._last or (time, place), (time, place)
        if self._stint == len(self.course.stints) or last == place:
            return None
        start, finish, checkpoints, shortest = self.course.stints[self._stint]
        if self.started is None:
            way, share = start.crossing(last, place)
            if way > 0:
                self.started = before + share * (time - before)
            return None
        step = abs(place - last)
        self._driven += step
        self._driven_outside += step * outside
        while self._checkpoint < len(checkpoints) and self._is_near(last, place, 1.0):
            self._checkpoint += 1
        way, share = finish.crossing(last, place)
        if not checkpoints and (way < 0 or self._backward):  # going forward again only undoes it
            self._backward -= way
            return None
        cut = self._checkpoint < len(checkpoints)
        if way <= 0 or (cut and self._is_near(last, place, 2.0)):  # a course may cross its own line
            return None
        cut |= self._void or self._driven < max(shortest, 2 * self._driven_outside)
        crossed = before + share * (time - before)
        lap = Lap(self.started, crossed - self.started, cut)
        self.started, self._checkpoint = None if cut and start != finish else crossed, 0
        self._driven, self._driven_outside, self._void = 0.0, 0.0, False
        self._stint += not (cut or self.course.closed)
        return lap

    def _is_near(self, start: complex, end: complex, radii: float) -> bool:
        """Whether a move passes within so many radii of the next checkpoint."""
        point, radius = self.course.stints[self._stint].checkpoints[self._checkpoint]
        share = min(max(((point - start) / (end - start)).real, 0.0), 1.0)
        return abs(start + share * (end - start) - point) <= radii * radius
