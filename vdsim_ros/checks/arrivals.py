"""When a vehicle or a formation arrived. Being moved toward the goal earns no arrival."""

import math
from collections.abc import Container, Sequence

from vdsim_ros.checks.measures import Measure
from vdsim_ros.control.path import Cursor, Path
from vdsim_ros.control.progress import ProgressWatch
from vdsim_ros.core import topics
from vdsim_ros.core.geometry import STANDING
from vdsim_ros.core.values import SECOND, Joints, Odometry, Report
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.scenario.check_settings import CheckParams

_NEVER = "never arrived"


class Arrival(Measure):
    def __init__(self, *inputs: topics.Topic) -> None:
        super().__init__("s", *inputs)
        self.note = _NEVER

    def is_lost(self, params: CheckParams) -> bool:
        return not params.allows(*self.span or (math.inf, self.ended_at / SECOND))


class PathArrival(Arrival):
    """The time at which a vehicle finished its laps, or stood within `reach` of its path's end.

    Laps must be driven within `corridor` of the path. With a `watch`, it is `blocked` while the
    vehicle cannot go on, and its note says where and why.
    """

    def __init__(
        self,
        vehicle: str,
        path: Path,
        laps: float,
        reach: float,
        corridor: float,
        watch: ProgressWatch | None = None,
        *,
        has_assist: bool = False,
    ) -> None:
        super().__init__(topics.truth(vehicle), *[topics.ASSISTS] * has_assist)
        self._is_assisted = self._was_assisted = False  # now, and since it last looked
        self._vehicle, self._path, self._laps = vehicle, path, laps
        self._reach, self._corridor, self._watch = reach, corridor, watch
        self._odom: Odometry | None = None
        self._stride: float  # it looks less often from afar, but every second
        self._looked_s: float
        self.restart()

    def restart(self) -> None:
        self._start_afresh(Cursor(self._path))
        self._given = 0.0  # metres of the way that moves have saved it
        self._to_go: float | None = None  # before a move whose result is yet to be seen
        self._has_rolled = True

    def moved(self, vehicle: str, stamp: int) -> None:
        """A closed path's laps begin again. On an open one, it must drive the rest of the way."""
        if vehicle == self._vehicle:
            if self._odom and self._odom.stamp > stamp:  # the news of the move was overtaken
                self.span = None if self.span and self.span[0] * SECOND > stamp else self.span
                self._given = 0.0 if self._path.closed else math.inf
            elif self._odom and self._to_go is None and not self._path.closed:
                self._cursor.follow(*self._odom.xy, self._odom.orientation)
                self._to_go = self._cursor.remaining(1) + self._cursor.error
            self._start_afresh(self._cursor.after_move())
            self._has_rolled = False

    def hindered(self, until_s: float) -> None:
        if self._watch:
            self._watch.wait_until(until_s)

    def take(self, topic: str, value: Odometry | Report, inside: bool) -> None:
        if isinstance(value, Report):
            self._is_assisted = any(status.name == self._vehicle for status in value.statuses)
            self._was_assisted |= self._is_assisted
            return
        cursor, time_s, self._odom = self._cursor, value.stamp / SECOND, value
        if self.span:
            return
        standing = abs(value.speed) < STANDING
        self._has_rolled |= not standing
        is_due = time_s >= self._looked_s + 1
        if not is_due and cursor.last and math.dist(cursor.last, value.xy) < self._stride:
            return
        self._follow(value)
        self._looked_s = time_s
        there = cursor.has_arrived(self._laps, self._reach, standing)
        if there and (unearned := self._why_unearned()):
            self.note, self.blocked = f"did not arrive: {unearned}", True
        elif there and inside:
            self.add(time_s)
            self.note, self.blocked = "", False
        elif not there:
            assisted, self._was_assisted = self._was_assisted, self._is_assisted
            watch = self._watch
            reason = watch and watch.why_stuck(time_s, value.xy, cursor, assisted=assisted)
            self.note, self.blocked = reason or _NEVER, bool(reason)

    def _start_afresh(self, cursor: Cursor) -> None:
        self._cursor: Cursor = cursor
        self._stride = self._looked_s = 0.0
        self._astray = 0.0  # metres along the path that it gained outside the corridor
        if self._watch:
            self._watch.restart()

    def _follow(self, odom: Odometry) -> None:
        cursor = self._cursor
        before = cursor.distance if cursor.last else None
        cursor.follow(*odom.xy, odom.orientation)
        remaining = cursor.remaining(self._laps)
        if before is not None and cursor.error > self._corridor:
            self._astray += cursor.distance - before
        if self._to_go is not None:
            self._given = max(self._given + self._to_go - remaining - cursor.error, 0.0)
            self._to_go = None
        if not self._path.cusps:
            self._stride = min(self._reach / 2, remaining / 2 - self._reach)

    def _why_unearned(self) -> str:
        if self._given > self._reach or not self._has_rolled:
            known = 0 < self._given < math.inf
            return "it was moved " + (f"{self._given:.3g} m of the way" if known else "there")
        if self._path.closed and self._astray > 2 * self._corridor:
            return (
                f"it passed {self._astray:.3g} m of the path from over {self._corridor:.2g} m away"
            )
        return ""


class FormationArrival(Arrival):
    """Once a member has been moved, the formation cannot arrive until the plant is reset.

    It can arrive without a member only if that one is `excused`, as the scenario gives it a fault.
    """

    def __init__(self, formation: str, members: Sequence[str], excused: Container[str]) -> None:
        super().__init__(formation_topics.progress(formation))
        self._members, self._moved = members, ""
        self._needed = {formation_topics.left_out(m): m for m in members if m not in excused}

    def restart(self) -> None:
        self._moved = ""

    def moved(self, vehicle: str, stamp: int) -> None:
        self._moved = vehicle if vehicle in self._members else self._moved

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        if self.span:
            return
        figures = value.positions()
        self.blocked = bool(figures.get("blocked"))
        self.note = "stopped, and cannot go on" if self.blocked else _NEVER
        if figures.get("arrived") and self._moved:
            self.note, self.blocked = f"did not arrive: {self._moved} was moved on the way", True
        elif figures.get("arrived") and (
            lost := [m for key, m in self._needed.items() if key in figures]
        ):
            self.note, self.blocked = (
                f"arrived without {', '.join(lost)}, which it had left out",
                True,
            )
        elif figures.get("arrived") and inside:
            self.add(value.stamp / SECOND)
            self.note = ""
