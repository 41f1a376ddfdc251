"""Follow a path from noisy, late odometry: pure pursuit, at the speeds of a plan, from stop to stop.

Plain pure pursuit oscillates once steering lags. This steers from where the car will be when the
steering has answered, from a filtered pose, and adds the angle that understeer needs. Like a
person's hands and feet, its outputs move with a short lag, which the prediction allows for.
"""

import bisect
import math
from typing import NamedTuple

from vdsim_ros.control.estimate import MotionFilter, share_of
from vdsim_ros.control.path import SAME_PLACE, Cursor, Path, arc_to
from vdsim_ros.control.settings import HandlingParams
from vdsim_ros.control.speed_plan import SpeedProfile
from vdsim_ros.control.turning import lateral_for, lateral_name
from vdsim_ros.core.geometry import GRAVITY, clamp
from vdsim_ros.core.values import SECOND, YAW, Odometry, X
from vdsim_ros.vehicle.layout import Layout

_SPEED_GAIN = 1.2  # 1/s
_PEDAL_LAG_S = 0.35
_HANDS, _FEET = 0.5, 1.5  # their lags, as multiples of `prediction_s`
_EXACT = 1e-8  # a variance below which the pose has no noise, and the hands need no lag
_NUDGE = 0.25  # m/s² for each metre to the next stop, so that lagging pedals can still meet it
_REVERSING = 1.0  # wheelbases a second, where the path gives no speed
_SHUNTING = 0.6  # share of `lookahead_min`, on a path that changes direction
_STANDING = 0.3  # m/s; below it, a commanded speed of 0 applies the brakes
_PAUSE_S = 1.0  # at each stop, from then
_PEDAL_STOP_S = 1.0  # the longest stop that is made with a fixed brake pedal


class Guidance(NamedTuple):
    """`speed` and `heading` are references for another controller; `steer` and `accel` are ours.

    `steer` is the value of the follower's `lateral_name`.
    `accel` counts along `direction`, which is -1 in reverse. While `stopping`, press the `brake`
    pedal, or ask for speed 0 if that is 0.
    """

    steer: float
    accel: float
    speed: float
    heading: float
    direction: int
    stopping: bool
    brake: float


def _pedal_for(decel: float, layout: Layout) -> float:
    """The brake pedal that gives `decel` on the flat."""
    force = decel * sum(corner.static_load for corner in layout.corners) / GRAVITY
    most = sum(corner.wheel.brake_torque / corner.wheel.radius for corner in layout.corners)
    return force / max(most, force)


class PathFollower:
    """Pauses at each stop and cusp. It stays at the end of an open path, and after `laps` of a closed one."""

    def __init__(
        self,
        path: Path,
        top_speed: float | None,
        laps: float,
        layout: Layout,
        handling: HandlingParams,
    ) -> None:
        self._path, self._laps, self._layout, self._handling = path, laps, layout, handling
        self._profile = SpeedProfile(path, top_speed, _REVERSING * layout.wheelbase, handling)
        self.lateral_name = lateral_name(layout)
        self._pauses = sorted({*path.stops, *path.cusps})
        self.reverses = any(leg.direction < 0 for leg in path.legs)
        self._nearest = handling.lookahead_min * (_SHUNTING if path.cusps else 1.0)
        self._stopping_pedal = _pedal_for(handling.decel, layout)
        self.restart()

    def moved(self) -> None:
        self.restart(self._cursor.after_move())

    def restart(self, cursor: Cursor | None = None) -> None:
        self._pose = MotionFilter(self._handling.filter_tau_s)
        self._cursor: Cursor = cursor or Cursor(self._path, keeps_leg=True)
        self._pause: float | None = None  # the distance of the next one
        self._stopping = False
        self._stopping_s = self._stood_s = self._steer = self._accel = 0.0

    def __call__(self, odom: Odometry) -> tuple[float, float]:
        """Speed and heading, for a controller on a board."""
        guidance = self.guide(odom)
        return guidance.speed, guidance.heading

    def guide(self, odom: Odometry) -> Guidance:
        pose, cursor, handling = self._pose, self._cursor, self._handling
        dt = math.inf if pose.stamp is None else max(odom.stamp - pose.stamp, 0) / SECOND
        pose.update(odom)
        cursor.follow(pose.x, pose.y, pose.yaw)
        if self._pause is None:
            self._pause, dt = self._pause_after(cursor.distance), 0.0
        direction = cursor.leg.direction
        speed = max(direction * pose.speed, 0.0)
        lookahead = max(self._nearest, handling.lookahead_s * speed, 1.5 * cursor.error)
        hands = _HANDS if max(odom.pose_variance[X], odom.pose_variance[YAW]) > _EXACT else 0.0
        curvature, heading = self._aim(speed, lookahead, (1 + hands) * handling.prediction_s)
        steer = lateral_for(self._layout, curvature, speed, direction)
        self._steer += share_of(dt, hands * handling.prediction_s) * (steer - self._steer)

        wanted, accel = self._pace(speed, curvature, self._to_next_stop(dt, speed, lookahead))
        accel = 0.0 if self._stopping else clamp(accel, -2 * handling.decel, handling.accel)
        self._accel += share_of(dt, _FEET * handling.prediction_s) * (accel - self._accel)
        wanted = 0.0 if self._stopping else wanted
        self._stopping_s = self._stopping_s + dt if self._stopping else 0.0
        brake = self._final_brake(speed)
        return Guidance(self._steer, self._accel, wanted, heading, direction, self._stopping, brake)

    def _final_brake(self, speed: float) -> float:
        """The pedal for the last of a stop, where the speed loop would creep past the place.

        A stop that drags on, as it does downhill, goes back to the speed loop.
        """
        fastest = self._handling.decel * (_PEDAL_STOP_S - self._stopping_s / 2)
        return self._stopping_pedal if self._stopping and _STANDING < speed < fastest else 0.0

    def _aim(self, speed: float, lookahead: float, lag: float) -> tuple[float, float]:
        """The curvature to drive, as seen in the direction of travel, and the bearing of the goal."""
        pose, cursor = self._pose, self._cursor
        x, y, yaw = pose.predict(lag)
        goal = self._path.ahead_on(cursor.leg, cursor.distance + speed * lag + lookahead, lookahead)
        if cursor.leg.direction > 0:
            course = yaw + math.atan2(pose.slip, max(speed, self._layout.wheelbase))
        else:
            course = yaw + math.pi
        goal_x, goal_y = goal
        return arc_to(goal, x, y, course), math.atan2(goal_y - pose.y, goal_x - pose.x)

    def _to_next_stop(self, dt: float, speed: float, lookahead: float) -> float:
        """Keep track of stopping and going on. Returns the distance in which to brake to rest."""
        cursor, path = self._cursor, self._path
        assert self._pause is not None
        # A lap ends on the move, a little past the line, so that the monitor sees it completed.
        to_end = cursor.remaining(self._laps) + (lookahead if path.closed else 0.0)
        to_pause = self._pause - cursor.distance
        if min(to_end, to_pause) < 0.02 * self._layout.wheelbase + _PEDAL_LAG_S * speed:
            self._stopping = True
        if self._stopping and to_pause < to_end and not self._is_dead_end(self._pause):
            self._stood_s = self._stood_s + dt if speed < _STANDING or self._stood_s else 0.0
            if self._stood_s > _PAUSE_S:
                cursor.enter(path.leg_at(self._pause))
                self._pause = self._pause_after(self._pause)
                self._stopping, self._stood_s = False, 0.0
        return to_pause if path.closed else min(to_end, to_pause)

    def _pause_after(self, distance: float) -> float:
        path, pauses = self._path, self._pauses
        lap, place = divmod(distance + SAME_PLACE, path.length) if path.closed else (0, distance)
        index = bisect.bisect_right(pauses, place)
        if not pauses or (index == len(pauses) and not path.closed):
            return math.inf
        return (lap + index // len(pauses)) * path.length + pauses[index % len(pauses)]

    def _is_dead_end(self, distance: float) -> bool:
        return bool(self._path.dead_end and distance >= self._path.dead_end.start)

    def _pace(self, speed: float, curvature: float, room: float) -> tuple[float, float]:
        """The speed to aim for, and the acceleration that leads there."""
        cursor, handling, layout = self._cursor, self._handling, self._layout
        # The plan's slope is read as far ahead as the feet lag.
        early = _FEET * handling.prediction_s * speed
        wanted, soon, later = [
            min(
                self._profile.at(cursor.distance + shift),
                math.sqrt(handling.decel * max(room - shift, 0.0)),
            )
            for shift in (0.0, early, early + _PEDAL_LAG_S * speed)
        ]
        if abs(curvature) > 1e-6 and cursor.error > handling.lookahead_min / 2:  # finding the path
            turn = min(abs(curvature), layout.max_curvature)
            wanted = soon = later = min(wanted, math.sqrt(handling.lateral_accel / turn))
        accel = (later - soon) / _PEDAL_LAG_S + _SPEED_GAIN * (wanted - speed)
        return min(wanted, later), min(accel, _NUDGE * max(room, 1.0))
