"""Follow a path from noisy, late odometry: pure pursuit, and a speed profile that slows for bends.

Plain pure pursuit oscillates once steering lags. This steers from where the car will be when the
steering has answered, from a filtered position, and adds the angle that understeer needs.
"""

import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.control.cascade import steering_for
from vdsim_ros.control.estimate import PoseFilter
from vdsim_ros.control.path import Cursor, Path, pursue
from vdsim_ros.control.settings import HandlingParams
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import Odometry
from vdsim_ros.vehicle.layout import Layout

DEFAULT_SPEED = 10.0
_MAX_SAMPLES = 50_000
_SPEED_GAIN = 1.2  # 1/s
_PEDAL_LAG_S = 0.35


class Guidance(NamedTuple):
    """`speed` and `heading` are references for another controller; `steer` and `accel` are ours."""

    steer: float
    accel: float
    speed: float
    heading: float
    arrived: bool


class SpeedProfile:
    """The highest speed at each place from which every bend ahead can still be met."""

    def __init__(self, path: Path, top_speed: float | None, handling: HandlingParams) -> None:
        count = min(math.ceil(4 * path.length / handling.lookahead_min), _MAX_SAMPLES)
        self._step, self._closed, self._count = path.length / count, path.closed, count
        places = np.arange(count + 1) * self._step
        limit = np.sqrt(handling.lateral_accel / _curvatures(path, places, handling.lookahead_min))
        if path.speeds is not None:
            crawl = 0.05 * path.speeds.max()  # a recorded path often starts at rest
            limit = np.minimum(limit, np.interp(places, path.distances, path.speeds).clip(crawl))
        if top_speed is not None or path.speeds is None:
            limit = np.minimum(limit, top_speed or DEFAULT_SPEED)
        squared = np.r_[limit[:-1], limit] ** 2 if path.closed else limit**2
        braking = 2 * handling.decel * self._step * np.arange(len(squared))
        squared = np.minimum.accumulate((squared + braking)[::-1])[::-1] - braking
        self._speeds: list[float] = np.sqrt(squared[: count + 1].clip(0)).tolist()

    def at(self, distance: float) -> float:
        place = distance / self._step
        place = place % self._count if self._closed else clamp(place, 0.0, self._count)
        index = min(int(place), self._count - 1)
        low = self._speeds[index]
        return low + (place - index) * (self._speeds[index + 1] - low)


def _curvatures(path: Path, places: np.ndarray, span: float) -> np.ndarray:
    """The turn between the chords of length `span` behind and ahead, per metre."""

    def points(shift: float) -> np.ndarray:
        where = (places + shift) % path.length if path.closed else places + shift
        return np.interp(where, path.distances, path.points[:, 0] + 1j * path.points[:, 1])

    here = points(0.0)
    turn = (points(span) - here) * np.conj(here - points(-span))
    return np.maximum(np.abs(np.angle(np.where(turn == 0, 1, turn))) / span, 1e-6)


class PathFollower:
    """Stops at the end of an open path, or after `laps` of a closed one."""

    def __init__(
        self,
        path: Path,
        top_speed: float | None,
        laps: float,
        layout: Layout,
        handling: HandlingParams,
    ) -> None:
        self._path, self._laps, self._layout, self._handling = path, laps, layout, handling
        self._profile = SpeedProfile(path, top_speed, handling)
        self.restart()

    def restart(self) -> None:
        self._pose = PoseFilter(self._handling.filter_tau_s)
        self._cursor = Cursor(self._path)
        self._arrived = False

    def __call__(self, odom: Odometry) -> tuple[float, float]:
        """Speed and heading, for a controller on a board."""
        guidance = self.guide(odom)
        return guidance.speed, guidance.heading

    def guide(self, odom: Odometry) -> Guidance:
        pose, cursor, handling, layout = self._pose, self._cursor, self._handling, self._layout
        pose.update(odom)
        cursor.follow(pose.x, pose.y, pose.yaw)
        speed = max(pose.speed, 0.0)
        x, y, yaw = pose.predict(handling.prediction_s)
        lookahead = max(handling.lookahead_min, handling.lookahead_s * speed, 1.5 * cursor.error)
        goal = cursor.distance + speed * handling.prediction_s + lookahead
        course = yaw + math.atan2(pose.sideways, max(speed, layout.wheelbase))
        curvature = pursue(self._path, goal, x, y, course)
        steer = steering_for(layout.turn_base, layout.understeer, curvature, speed)
        goal_x, goal_y, _, _ = self._path.at(goal)

        # A lap ends on the move, a little past the line, so that the monitor sees it completed.
        remaining = cursor.remaining(self._laps) + (lookahead if self._path.closed else 0.0)
        self._arrived = self._arrived or remaining < 0.05 * layout.wheelbase + _PEDAL_LAG_S * speed
        ahead = _PEDAL_LAG_S * speed
        wanted, next_wanted = self._speed_at(0.0, remaining), self._speed_at(ahead, remaining)
        if abs(curvature) > 1e-6 and cursor.error > handling.lookahead_min / 2:  # finding the path
            turn = min(abs(curvature), math.tan(layout.max_steer) / layout.turn_base)
            wanted = next_wanted = min(wanted, math.sqrt(handling.lateral_accel / turn))
        accel = (next_wanted - wanted) / _PEDAL_LAG_S + _SPEED_GAIN * (wanted - speed)
        return Guidance(
            clamp(steer, -layout.max_steer, layout.max_steer),
            clamp(accel, -2 * handling.decel, handling.accel),
            0.0 if self._arrived else min(wanted, next_wanted),
            math.atan2(goal_y - pose.y, goal_x - pose.x),
            self._arrived,
        )

    def _speed_at(self, shift: float, remaining: float) -> float:
        speed = self._profile.at(self._cursor.distance + shift)
        if not self._path.closed:
            speed = min(speed, math.sqrt(self._handling.decel * max(remaining - shift, 0.0)))
        return speed
