"""What the planner knows of each vehicle: its outline, its limits, and its recent `odom`."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable

from vdsim_ros.control.estimate import PoseFilter, is_sound
from vdsim_ros.control.settings import HandlingParams
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, Odometry
from vdsim_ros.formation.potential import Disc
from vdsim_ros.formation.settings import FARTHEST
from vdsim_ros.vehicle.layout import Layout

STANDING = 0.15  # m/s
_PARKED_S = 1.5
_HARD_BRAKING = 9.0  # m/s²
_UNATTENDED_S = 0.5  # how long a silent vehicle may roll on before it brakes


class Body:
    """Three discs of `radius`, at `stations` ahead of base_link, cover the outline.

    `turning` is the tightest turn that routes ask for, and `clearance` the room that base_link
    needs on each side in such a turn.
    """

    def __init__(self, layout: Layout, handling: HandlingParams) -> None:
        self.layout, self.handling, self.length = layout, handling, layout.length
        self.radius = math.hypot(layout.length / 6, layout.width / 2)
        self.stations = [layout.body_center + side * layout.length / 3 for side in (-1, 0, 1)]
        self.max_curvature = math.tan(layout.max_steer) / layout.wheelbase
        self.turning = 1.2 / self.max_curvature
        swing = math.hypot(self.turning, self.stations[-1]) - self.turning
        self.clearance = self.radius + swing + layout.width / 3


class Track:
    """A vehicle is `lost` while its `odom` is stale, or lacks a position, heading or speed.

    One that cannot be dead-reckoned is taken to stand anywhere between its last known place and
    the end of its stopping distance. `braking` is how hard it surely slows down.
    """

    def __init__(self, name: str, body: Body, stale_s: float) -> None:
        self.name, self.body, self._stale_s = name, body, stale_s
        self.restart()

    def restart(self) -> None:
        self.pose = PoseFilter(self.body.handling.filter_tau_s)
        self.odom: Odometry | None = None
        self.point, self.heading = 0j, 1 + 0j
        self.speed = self.braking = self._accel = self._still_s = 0.0
        self.discs: list[Disc] = []
        self.lost, self._fixed_at = True, 0

    @property
    def parked(self) -> bool:
        return self._still_s >= _PARKED_S

    def update(self, now: int, dt: float) -> None:
        if self.odom:
            self._take(self.odom)
            self.odom = None
        pose, body = self.pose, self.body
        if pose.stamp is None:
            return
        age = (now - pose.stamp) / SECOND
        self.lost = (now - self._fixed_at) / SECOND > self._stale_s
        self.point, self.heading = complex(pose.x, pose.y), cmath.rect(1.0, pose.yaw)
        stations = body.stations
        if age > self._stale_s:
            self.speed = 0.0
            slide = pose.speed * (self._stale_s + _UNATTENDED_S)
            slide += pose.speed * abs(pose.speed) / (2 * body.handling.decel)
            count = min(math.ceil(3 * abs(slide) / body.length), 100)
            last = stations[-1] if slide > 0 else stations[0]
            stations = [*stations, *(last + slide * (i + 1) / count for i in range(count))]
        elif age > 0:  # late: it may have been braking hard ever since
            slowed = max(abs(pose.speed) - _HARD_BRAKING * max(age - dt, 0.0), 0.0)
            self.speed = math.copysign(slowed, pose.speed)
            self.point += age * self.speed * self.heading
        else:
            self.speed = pose.speed
        self.discs = [(self.point + station * self.heading, body.radius) for station in stations]
        self._still_s = self._still_s + dt if abs(self.speed) < 3 * STANDING else 0.0

    def _take(self, odom: Odometry) -> None:
        pose = self.pose
        reckonable = max(odom.pose_variance[5], odom.twist_variance[0]) < UNKNOWN_VARIANCE
        fixed = odom.pose_variance[0] < UNKNOWN_VARIANCE
        sane = is_sound(odom) and max(map(abs, (*odom.position, *odom.linear))) <= 2 * FARTHEST
        if not sane or not (reckonable or pose.stamp is None):
            return
        if pose.stamp is not None:
            if (dt := (odom.stamp - pose.stamp) / SECOND) <= 0:
                return
            self._accel += (odom.linear[0] - pose.speed - dt * self._accel) / (dt + 0.05)
            self.braking = -self._accel - 10 * math.sqrt(max(odom.twist_variance[0], 0.0))
        pose.update(odom)
        if fixed and reckonable:
            self._fixed_at = odom.stamp
        elif not self.discs:
            self._fixed_at = odom.stamp - math.ceil(2 * self._stale_s * SECOND)


class Crowd:
    """Finds the vehicles near a point, in a time that does not depend on how many there are."""

    def __init__(self, tracks: Iterable[Track], reach: float) -> None:
        self._reach = reach
        self._cells: dict[tuple[int, int], list[Track]] = defaultdict(list)
        for track in tracks:
            if track.discs:
                self._cells[self._cell(track.point)].append(track)

    def near(self, point: complex) -> list[Track]:
        column, row = self._cell(point)
        return [
            track
            for i in (column - 1, column, column + 1)
            for j in (row - 1, row, row + 1)
            for track in self._cells.get((i, j), ())
            if abs(track.point - point) < self._reach
        ]

    def _cell(self, point: complex) -> tuple[int, int]:
        return math.floor(point.real / self._reach), math.floor(point.imag / self._reach)
