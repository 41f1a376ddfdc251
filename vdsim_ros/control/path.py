"""A line with the legs and stops of a drive along it, and a cursor that follows a vehicle on it."""

import bisect
import cmath
import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Quat, yaw_of
from vdsim_ros.core.values import X, Y
from vdsim_ros.world.track.line import SAME_PLACE as SAME_PLACE
from vdsim_ros.world.track.line import Line, search_reach

MAX_POINTS = 500_000
_NEAR_CUSP = 3.0  # m, within which a vehicle that goes back is taken to be on the next leg


class Leg(NamedTuple):
    """A stretch between two distances along a path. `direction` is 1, or -1 in reverse."""

    start: float
    end: float
    direction: int


def as_complex(points: np.ndarray) -> np.ndarray:
    """Rows of x and y, as x + iy."""
    return np.asarray(points[:, X] + 1j * points[:, Y])


def turns_of(places: np.ndarray) -> np.ndarray:
    """The size of the turn at each inner point, in radians. Points are complex numbers."""
    chords = np.diff(places)
    return np.asarray(np.abs(np.angle(chords[1:] * np.conj(chords[:-1]))))


class Path(Line):
    """Repeated points are dropped. A path that ends near its start is closed unless told otherwise.

    It is one leg, driven forwards, until `legs.plan_path` gives it cusps and stops. Those are
    distances along it. `dead_end` is a stretch whose speed is 0, which no driver can pass.
    """

    def __init__(self, points: np.ndarray, closed: bool | None = None) -> None:
        points = np.asarray(points, dtype=float)
        if points.ndim != 2 or points.shape[1] < 2 or not (np.abs(points) < 1e9).all():
            raise InputError("a path must be a list of finite points (x, y), within 1e9 m")
        if len(points) > MAX_POINTS:
            raise InputError(f"a path may have at most {MAX_POINTS} points, got {len(points)}")
        points = points[:, :2]
        keep = np.flatnonzero(np.r_[True, np.hypot(*np.diff(points, axis=0).T) > SAME_PLACE])
        if len(keep) < 2:
            raise InputError("a path must have at least two different points")
        steps = np.hypot(*np.diff(points[keep], axis=0).T)
        gap = math.dist(points[0], points[-1])
        if closed is None:
            closed = len(keep) > 3 and gap <= min(2 * steps.max(), 0.1 * steps.sum())
        if closed:
            keep = np.r_[keep if gap > SAME_PLACE else keep[:-1], 0]
        super().__init__(points[keep], bool(closed))
        self.kept = keep  # which picks the rows of any other column
        self.speeds: np.ndarray | None = None
        self.stops: list[float] = []
        self.dead_end: Leg | None = None
        self.set_legs([Leg(0.0, self.length, 1)])

    def set_legs(self, legs: list[Leg]) -> None:
        self.legs = legs
        following = legs[1:] + legs[:1] * self.closed
        self.cusps = [
            leg.end
            for leg, then in zip(legs, following, strict=False)
            if leg.direction != then.direction
        ]

    def leg_at(self, distance: float) -> Leg:
        """The leg that goes on from `distance`, with its ends counted in the same lap."""
        base = math.floor(distance / self.length + 1e-12) * self.length if self.closed else 0.0
        place = distance - base + SAME_PLACE
        leg = self.legs[
            max(bisect.bisect_right(self.legs, place, key=lambda leg: leg.start) - 1, 0)
        ]
        return Leg(base + leg.start, base + leg.end, leg.direction)

    def start_pose(self, wheelbase: float) -> tuple[float, float, float]:
        """x, y and yaw of a vehicle that is about to drive the first leg."""
        leg = self.legs[0]
        x, y, _, _ = self.at(0.0)
        next_x, next_y, _, _ = self.at(min(wheelbase, leg.end / 8))
        return x, y, math.atan2(leg.direction * (next_y - y), leg.direction * (next_x - x))

    def ahead_on(self, leg: Leg, distance: float, span: float) -> tuple[float, float]:
        """x and y at `distance`. Past the end of a manoeuvre's leg, its last `span` bends on."""
        if distance <= leg.end or not self.cusps:
            x, y, _, _ = self.at(distance)
            return x, y
        half = min(span, leg.end - leg.start) / 2
        first, middle, last = (
            complex(*self.at(leg.end - SAME_PLACE - share * half)[:2]) for share in (1.999, 1, 0)
        )
        bend, beyond = cmath.phase((last - middle) / (middle - first)) / half, distance - leg.end
        bearing = cmath.phase(last - middle) + bend * (half + beyond) / 2
        goal = last + cmath.rect(beyond, bearing)
        return goal.real, goal.imag

    def locate(self, x: float, y: float, yaw: float | None = None) -> float:
        """The distance to the nearest point anywhere. `yaw` picks the branch at a crossing."""
        first = self.legs[0]  # the legs of a manoeuvre overlap, and it begins with the first
        course = None if yaw is None else yaw + math.pi * (first.direction < 0)
        return self.nearest(
            complex(x, y), course, first.end - SAME_PLACE if self.cusps else math.inf
        )[0]


class Cursor:
    """Searches only near its last place, so a path that crosses itself cannot mislead it.

    On a path with cusps it keeps to one `leg`, until the vehicle goes back from near that leg's end.
    With `keeps_leg`, it changes only when told to `enter` another.
    """

    def __init__(self, path: Path, *, keeps_leg: bool = False, finish: float | None = None) -> None:
        self.path, self._keeps_leg = path, keeps_leg
        self.start = self.distance = self.error = 0.0
        self.last: tuple[float, float] | None = None
        self.leg = path.legs[0]
        self._furthest, self._finish = 0.0, finish

    def after_move(self) -> "Cursor":
        """A new one, whose laps of a closed path begin when it next passes where these began."""
        return Cursor(
            self.path, keeps_leg=self._keeps_leg, finish=self.start if self.last else self._finish
        )

    def follow(self, x: float, y: float, yaw: float | Quat) -> None:
        """The heading is needed only the first time, so an orientation will do for it."""
        if self.last is None:
            self.start = self.distance = self.path.locate(
                x, y, yaw_of(yaw) if isinstance(yaw, tuple) else yaw
            )
            if self._finish is not None and self.path.closed:
                self.start += (self._finish - self.start) % self.path.length
            self.last = (x, y)
        reach = search_reach(math.dist(self.last, (x, y)), self.error, self.path.length)
        start, end = self.distance - reach, self.distance + reach
        self.last = (x, y)
        if self.path.cusps:
            self._follow_leg(x, y, start, end)
        else:
            self.distance, self.error = self.path.project(x, y, start, end)

    def _follow_leg(self, x: float, y: float, start: float, end: float) -> None:
        path, leg = self.path, self.leg
        start, end = max(start, leg.start + SAME_PLACE), min(end, leg.end - SAME_PLACE)
        self.distance, self.error = path.project(x, y, min(start, end), end)
        self._furthest = max(self._furthest, self.distance)
        short, near = leg.end - self._furthest, min(_NEAR_CUSP, (leg.end - leg.start) / 2)
        if (short < near and not self._keeps_leg) or short < 2 * SAME_PLACE:
            following = path.leg_at(leg.end)
            if following.direction == leg.direction:  # the start of another lap
                leaves = short < 2 * SAME_PLACE and following != leg
            else:
                went_back = self._furthest - self.distance
                leaves = not self._keeps_leg and went_back > min(near, following.end - leg.end) / 30
            if leaves:
                self.enter(following)
                self.distance, self.error = path.project(x, y, self.distance, self.distance + near)

    def enter(self, leg: Leg) -> None:
        """Go on to this leg, if it is another."""
        if self.path.cusps and leg.start > self.leg.start + SAME_PLACE:
            self.leg, self.distance = leg, leg.start + SAME_PLACE

    def has_arrived(self, laps: float, reach: float, standing: bool) -> bool:
        """Whether it has done its laps, or stands within `reach` of the end, past every stop."""
        path, remaining = self.path, self.remaining(laps)
        if path.closed:
            return remaining <= 0
        last_start = max([0.0, *path.cusps[-1:], *path.stops[-1:]])
        near = remaining < min(reach, (path.length - last_start) / 2) and self.error < reach
        return near and standing and not path.dead_end

    def remaining(self, laps: float) -> float:
        """Distance to the end of an open path, or of `laps` laps from where it started."""
        if self.path.closed:
            return self.start + laps * self.path.length - self.distance
        return self.path.length - self.distance


def pursue(path: Path, distance: float, x: float, y: float, yaw: float) -> float:
    """The curvature of the arc from a pose to the path at `distance` (Coulter's pure pursuit)."""
    goal_x, goal_y, _, _ = path.at(distance)
    return arc_to((goal_x, goal_y), x, y, yaw)


def arc_to(goal: tuple[float, float], x: float, y: float, yaw: float) -> float:
    """The curvature of the arc from a pose to a point."""
    goal_x, goal_y = goal
    bearing = math.atan2(goal_y - y, goal_x - x) - yaw
    chord = max(math.hypot(goal_x - x, goal_y - y), SAME_PLACE)
    if math.cos(bearing) < 0:  # it lies behind: turn as hard as the car can
        return math.copysign(1e3, math.sin(bearing))
    return 2 * math.sin(bearing) / chord
