"""What the checks of a race measure: lap times, cones that were hit, and leaving the track."""

import math

from vdsim_ros.checks.measures import Measure
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.values import SECOND, Joints, Odometry, nanoseconds
from vdsim_ros.scenario.check_settings import LAP_CHECKS, CheckParams
from vdsim_ros.scenario.setup import Setup, Vehicle

STUCK_S = 30.0


class LapTimes(Measure):
    """The times of the first `laps` laps, or of all. It has data only once they are all done.

    It is `blocked` once the vehicle has stayed within `reach` of one place for `STUCK_S`.
    """

    def __init__(self, vehicle: str, laps: int | None, field: str, reach: float) -> None:
        super().__init__("s", topics.laps(vehicle), topics.truth(vehicle))
        self._wanted, self._field, self._reach = laps, field, reach
        self._done = self._cut = 0
        self._range = (math.inf, -math.inf)
        self._rest: Odometry | None = None
        self.blocked = False

    def take(self, topic: str, value: Joints | Odometry, inside: bool) -> None:
        if isinstance(value, Odometry):
            if not self._rest or math.dist(value.position, self._rest.position) > self._reach:
                self._rest = value
            self.blocked = value.stamp - self._rest.stamp > nanoseconds(STUCK_S)
        elif inside and self._done != self._wanted:
            figures, (fastest, slowest) = value.positions(), self._range
            if not figures["counted"]:
                self._cut += 1
                return
            time, self._done = figures[self._field], self._done + 1
            self._range = (min(fastest, time), max(slowest, time))
            if self._done >= (self._wanted or 1):
                self.span = self._range

    def finish(self) -> None:
        fastest, _ = self._range
        notes = [f"finished {self._done} of {self._wanted or 1} laps"]
        if self.span:
            notes = [f"the fastest of {self._done} laps took {fastest:.3f} s"] * (self._done > 1)
        elif self.blocked and self._rest:
            x, y, _ = self._rest.position
            notes.append(f"stuck at ({x:.1f}, {y:.1f}) since {self._rest.stamp / SECOND:g} s")
        if self._cut:
            notes.append(f"{self._cut} more did not count, as it cut the course")
        self.note = "; ".join(notes)


class Penalties(Measure):
    """By how much one of the counts on a vehicle's `penalties` rose."""

    def __init__(self, vehicle: str, field: str) -> None:
        super().__init__("", topics.penalties(vehicle))
        self._field, self._seen, self._count = field, 0.0, 0.0

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        total = value.positions()[self._field]
        if inside and total > self._seen:
            self._count += total - self._seen
            self.note = self.note or f"first at {value.stamp / SECOND:g} s"
        self._seen, self.span = total, (self._count, self._count)


def race_measure(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure | None:
    """None if the world lacks what the check counts. An open course needs all its laps by default."""
    kind, scene, course = params.type, setup.scene, vehicle.course
    if kind not in LAP_CHECKS or not course:
        possible = scene.has_cones if kind == "cones_hit" else scene.track
        return Penalties(vehicle.name, kind) if possible else None
    most = None if course.closed else len(course.stints)
    if most and (params.laps or 1) > most:
        raise SettingError("laps", f"must be at most {most} on this open course", params.laps)
    field = "time" if kind == "lap_time" else "corrected_time"
    return LapTimes(vehicle.name, params.laps or most, field, vehicle.layout.length)
