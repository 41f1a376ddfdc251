"""What the checks of lap times measure."""

import math

from vdsim_ros.checks.measures import Measure, Unmeasurable
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.values import SECOND, Joints, Odometry, nanoseconds
from vdsim_ros.scenario.check_settings import CheckParams
from vdsim_ros.scenario.setup import Setup, Vehicle

STUCK_S = 30.0
_LOST_LAPS = 3  # of the longest time allowed: a run-up, a lap that is void, and the lap itself


class LapTimes(Measure):
    """The times of the first `laps` laps, or of all. It has data only once they are all done.

    It is `blocked` once the vehicle has stayed within its length of one place for `STUCK_S`, or has
    gone without a lap for that much longer than `_LOST_LAPS` laps may take.
    """

    def __init__(
        self, vehicle: Vehicle, params: CheckParams, *, closed: bool, laps: int | None
    ) -> None:
        super().__init__("s", topics.laps(vehicle.name), topics.truth(vehicle.name))
        self._vehicle, self._reach, self._closed = vehicle.name, vehicle.layout.length, closed
        self._params, self._wanted = params, laps
        self._field = "time" if params.type == "lap_time" else "corrected_time"
        self._patience = (_LOST_LAPS * (params.max or math.inf) + STUCK_S) * SECOND
        self._done = self._cut = 0
        self._lapped_at: float | None = None
        self._range = (math.inf, -math.inf)
        self._rest: Odometry | None = None
        self._stuck = False

    def restart(self) -> None:
        """An open course has to be driven in one go."""
        self._lapped_at = None
        if not (self._closed or self.span):
            self._done = 0

    def moved(self, vehicle: str, stamp: int) -> None:
        if vehicle == self._vehicle:
            self.restart()

    def take(self, topic: str, value: Joints | Odometry, inside: bool) -> None:
        if isinstance(value, Odometry):
            if not self._rest or math.dist(value.position, self._rest.position) > self._reach:
                if self._rest and self._lapped_at is None:  # it has set off
                    self._lapped_at = max(value.stamp, self.window.after)
                self._rest = value
            self._stuck = value.stamp - self._rest.stamp > nanoseconds(STUCK_S)
            self.blocked = (
                self._stuck or value.stamp - (self._lapped_at or math.inf) > self._patience
            )
        elif inside and self._done != self._wanted:
            figures, (fastest, slowest) = value.positions(), self._range
            if not figures["counted"]:
                self._cut += 1
                return
            time, self._done, self._lapped_at = figures[self._field], self._done + 1, value.stamp
            self._range = (min(fastest, time), max(slowest, time))
            if self._done >= (self._wanted or 1):
                self.span = self._range

    def is_lost(self, params: CheckParams) -> bool:
        return not params.allows(*self._range)

    def finish(self) -> None:
        fastest, _ = self._range
        notes = [f"finished {self._done} of {self._wanted or 1} laps"]
        if self.span:
            notes = [f"the fastest of {self._done} laps took {fastest:.3f} s"] * (self._done > 1)
        elif self._stuck and self._rest:
            x, y, _ = self._rest.position
            notes.append(f"stuck at ({x:.1f}, {y:.1f}) since {self._rest.stamp / SECOND:g} s")
        elif self.blocked:
            notes.append(f"gave up after {self._patience / SECOND:g} s without a lap")
        if self.is_lost(self._params):
            self.span = self._range
        if self._cut:
            notes.append(f"{self._cut} more did not count, as it cut the course")
        self.note = "; ".join(notes)


def lap_measure(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure:
    """An open course needs all its laps by default."""
    if not (course := vehicle.course):
        return Unmeasurable(
            "there is no course to lap: give the check a `path`, or the world a `track`, or start "
            "between two walls of a map",
            blocked=True,
        )
    most = None if course.closed else len(course.stints)
    if most and (params.laps or 1) > most:
        raise SettingError("laps", f"must be at most {most} on this open course", params.laps)
    return LapTimes(vehicle, params, closed=course.closed, laps=params.laps or most)
