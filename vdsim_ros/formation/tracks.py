"""What the planner knows of each vehicle: its outline, its limits, and its recent `odom`."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable

from vdsim_ros.control.estimate import PoseFilter, is_sound
from vdsim_ros.control.settings import HandlingParams
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, YAW, Odometry, X
from vdsim_ros.formation.potential import Disc
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.settings import FARTHEST

_STANDING = 0.15  # m/s, or for a slow robot the next share of its top speed
_STANDING_SHARE = 0.03
_PARKED_S = 1.5
_HARD_BRAKING = 9.0  # m/s²
_UNATTENDED_S = 0.5  # how long a silent vehicle may roll on before it brakes
_VEER = 0.05  # rad: how far off its last heading it may go meanwhile
_CLOSELY_S = 0.1  # time constant for following a position that comes with no speed
_STILL = (0.0, 0.0, 0.0)


class Body:
    """Three discs of `radius`, at `stations` ahead of base_link, cover the outline.

    `turning` is the tightest turn that routes ask for, and `clearance` the room that base_link
    needs on each side in such a turn.
    """

    def __init__(self, layout: Layout, handling: HandlingParams) -> None:
        self.layout, self.handling, self.length = layout, handling, layout.length
        self.radius = math.hypot(layout.length / 6, layout.width / 2)
        self.stations = [layout.body_center + side * layout.length / 3 for side in (-1, 0, 1)]
        self.tail_station, _, self.nose_station = self.stations
        self.max_curvature = layout.max_curvature
        self.turning = 1.2 / self.max_curvature
        swing = math.hypot(self.turning, self.nose_station) - self.turning
        self.clearance = self.radius + swing + layout.width / 3


class Track:
    """A vehicle is `lost` while its `odom` is stale, or lacks a position, heading or speed.

    One with neither a position nor dead reckoning is taken to stand anywhere from its last known
    place to as far as it can have slid since. `braking` is how hard it surely slows down, and
    `standing` the speed under which it counts as stopped.
    """

    def __init__(self, name: str, body: Body, stale_s: float) -> None:
        self.name, self.body, self._stale_s = name, body, stale_s
        self.standing = min(_STANDING, _STANDING_SHARE * body.layout.top_speed)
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

    @property
    def tail(self) -> complex:
        """The centre of the rearmost disc."""
        return self.point + self.body.tail_station * self.heading

    @property
    def middle(self) -> complex:
        return self.point + self.body.layout.body_center * self.heading

    @property
    def nose(self) -> complex:
        """The centre of the foremost disc."""
        return self.point + self.body.nose_station * self.heading

    def update(self, now: int, dt: float) -> None:
        if self.odom:
            self._take(self.odom)
            self.odom = None
        pose, body = self.pose, self.body
        if not pose.places:
            return
        age = (now - pose.stamp) / SECOND
        self.lost = (now - self._fixed_at) / SECOND > self._stale_s
        self.point, self.heading = complex(pose.x, pose.y), cmath.rect(1.0, pose.yaw)
        if age > self._stale_s:
            self.speed = 0.0
        elif age > 0:  # late: it may have been braking hard ever since
            slowed = max(abs(pose.speed) - _HARD_BRAKING * max(age - dt, 0.0), 0.0)
            self.speed = math.copysign(slowed, pose.speed)
            self.point += age * self.speed * self.heading
        else:
            self.speed = pose.speed
        self.discs = [(self.point + along * self.heading, body.radius) for along in body.stations]
        if age > self._stale_s:
            self.discs += self._slide(age)
        self._still_s = self._still_s + dt if abs(self.speed) < 3 * self.standing else 0.0

    def _slide(self, age: float) -> list[Disc]:
        """The ground that it may have covered by now. More would halt the car ahead in its way."""
        body, speed, rolling_s = self.body, abs(self.pose.speed), self._stale_s + _UNATTENDED_S
        braking_s = clamp(age - rolling_s, 0.0, speed / body.handling.decel)
        slide = speed * (min(age, rolling_s) + braking_s) - body.handling.decel * braking_s**2 / 2
        count = min(math.ceil(3 * slide / body.length), 100)
        end, way = (body.nose_station, 1) if self.pose.speed > 0 else (body.tail_station, -1)
        turn = clamp(self.pose.yaw_rate * rolling_s, -1.0, 1.0)  # it may go straight, or turn this
        start, course = self.point + end * self.heading, self.heading * cmath.rect(way, turn / 2)
        return [
            (start + gone * course, body.radius + (_VEER + abs(turn) / 2) * gone)
            for gone in (slide * (index + 1) / count for index in range(count))
        ]

    def _take(self, odom: Odometry) -> None:
        pose, tau_s = self.pose, math.inf
        fixed, facing = (odom.pose_variance[i] < UNKNOWN_VARIANCE for i in (X, YAW))
        has_speed, turning = (odom.twist_variance[i] < UNKNOWN_VARIANCE for i in (X, YAW))
        reckonable = facing and has_speed
        if not (is_sound(odom) and max(map(abs, (*odom.position, *odom.linear))) <= 2 * FARTHEST):
            return
        if pose.places:
            if (dt := (odom.stamp - pose.stamp) / SECOND) <= 0:
                return
            if not reckonable:  # unfit to drive by, but it can still show where the vehicle is
                if not (self.lost and fixed and (facing or (has_speed and turning))):
                    return
                if not has_speed:
                    odom, tau_s = odom._replace(linear=_STILL), _CLOSELY_S
            if has_speed and not (fixed and facing) and abs(odom.speed) < self.standing:
                odom = odom._replace(linear=_STILL, angular=_STILL)  # or their biases would move it
            self._accel += (odom.speed - pose.speed - dt * self._accel) / (dt + 0.05)
            self.braking = -self._accel - 10 * math.sqrt(max(odom.twist_variance[X], 0.0))
        pose.update(odom, tau_s)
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
