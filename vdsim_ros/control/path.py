"""A line with the legs and stops of a drive along it, and a cursor that follows a vehicle on it."""

import math
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.control.place import Place, arc_to, follow_path, remaining
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Quat, yaw_of
from vdsim_ros.core.values import X, Y
from vdsim_ros.world.track.line import SAME_PLACE as SAME_PLACE
from vdsim_ros.world.track.line import Line
from vdsim_ros.world.track.repeats import Repeat

MAX_POINTS = 500_000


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
    distances along it. `dead_end` is a stretch whose speed is 0, which no driver can pass. It has a
    `repeat` if it goes round one lap more than once.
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
        self.repeat: Repeat | None = None
        self.set_legs([Leg(0.0, self.length, 1)])

    def set_legs(self, legs: list[Leg]) -> None:
        self.legs = legs
        following = legs[1:] + legs[:1] * self.closed
        self.cusps = [
            leg.end
            for leg, then in zip(legs, following, strict=False)
            if leg.direction != then.direction
        ]

    @property
    def lap_length(self) -> float:
        return float(np.diff(self.repeat.ends)[0]) if self.repeat else self.length

    def one_lap(self) -> "Path":
        """Itself, unless it holds several laps."""
        if not self.repeat:
            return self
        return Path(np.c_[self.repeat.lap.real, self.repeat.lap.imag], closed=True)

    def passes_for(self, laps: float) -> float:
        """How many times a closed path is driven for so many laps."""
        if not (self.repeat and self.closed and math.isfinite(laps)):
            return laps
        count = round(self.repeat.laps + self.repeat.ends[0] / self.lap_length)
        marks = np.r_[self.repeat.ends[:count] - self.repeat.ends[0], self.length]
        whole, rest = divmod(laps, len(marks) - 1)
        return whole + float(np.interp(rest, range(len(marks)), marks)) / self.length

    def start_pose(self, wheelbase: float) -> tuple[float, float, float]:
        """x, y and yaw of a vehicle that is about to drive the first leg."""
        leg = self.legs[0]
        x, y, _, _ = self.at(0.0)
        next_x, next_y, _, _ = self.at(min(wheelbase, leg.end / 8))
        return x, y, math.atan2(leg.direction * (next_y - y), leg.direction * (next_x - x))

    def locate(self, x: float, y: float, yaw: float | None = None) -> float:
        """The distance to the nearest point anywhere. `yaw` picks the branch at a crossing.

        A vehicle at the start of an open path is there whichever way it faces, or it would skip
        ahead to a neighbouring stretch that runs its way.
        """
        first = self.legs[0]  # the legs of a manoeuvre overlap, and it begins with the first
        course = None if yaw is None else yaw + math.pi * (first.direction < 0)
        end = first.end - SAME_PLACE if self.cusps else math.inf
        found = self.nearest(complex(x, y), course, end)[0]
        from_start, from_found = (math.dist((x, y), self.at(d)[:2]) for d in (0.0, found))
        return found if self.closed or from_start > from_found + SAME_PLACE else 0.0


class Cursor(Place):
    """A `Place` that Python keeps. It finds the vehicle anywhere on the path, and then follows it."""

    def __init__(self, path: Path, *, keeps_leg: bool = False, finish: float | None = None) -> None:
        vars(self).update(vars(Place(length=path.length, closed=path.closed, keeps_leg=keeps_leg)))
        self.path, self._finish, self.has_begun = path, finish, False
        self.has_cusps = bool(path.cusps)
        self.leg_start, self.leg_end, self.direction = path.legs[0]

    @property
    def last(self) -> tuple[float, float] | None:
        """Where the vehicle was last seen."""
        return (self.x, self.y) if self.has_begun else None

    @last.setter
    def last(self, point: tuple[float, float] | None) -> None:
        (self.x, self.y), self.has_begun = point or (0.0, 0.0), point is not None

    def after_move(self) -> "Cursor":
        """A new one, whose laps of a closed path begin when it next passes where these began."""
        finish = self.start if self.has_begun else self._finish
        return Cursor(self.path, keeps_leg=bool(self.keeps_leg), finish=finish)

    def begin(self, x: float, y: float, yaw: float) -> None:
        self.last = (x, y)
        self.start = self.distance = self.path.locate(x, y, yaw)
        if self._finish is not None and self.closed:
            self.start += (self._finish - self.start) % self.length

    def follow(self, x: float, y: float, yaw: float | Quat) -> None:
        """The heading is needed only the first time, so an orientation will do for it."""
        if not self.has_begun:
            self.begin(x, y, yaw_of(yaw) if isinstance(yaw, tuple) else yaw)
        legs: Any = self.path.legs
        follow_path(self, self.path.rows, legs, x, y)

    def has_arrived(self, laps: float, reach: float, standing: bool) -> bool:
        """Whether it has done its laps, or stands within `reach` of the end, past every stop."""
        path, left = self.path, remaining(self, laps)
        if path.closed:
            return left <= 0
        last_start = max([0.0, *path.cusps[-1:], *path.stops[-1:]])
        near = left < min(reach, (path.length - last_start) / 2) and self.error < reach
        return near and standing and not path.dead_end

    def remaining(self, laps: float) -> float:
        """Distance to the end of an open path, or of `laps` laps from where it started."""
        return remaining(self, laps)


def pursue(path: Path, distance: float, x: float, y: float, yaw: float) -> float:
    """The curvature of the arc from a pose to the path at `distance` (Coulter's pure pursuit)."""
    goal_x, goal_y, _, _ = path.at(distance)
    return arc_to((goal_x, goal_y), x, y, yaw)
