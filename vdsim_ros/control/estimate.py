"""A steadier planar pose from noisy odometry, for drivers and planners."""

import math

from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, YAW, Odometry, X, Y

_JUMP = 25.0  # m; no noise is this large, so the vehicle was moved
_HEADING_JUMP = 0.5  # rad, likewise
_SLIP_LAG = 0.1  # share of `tau_s`; more would take the damping out of a quick lane change
_LEARNING_S = 20.0  # time constant of the biases
_FASTEST_LEARNED = 2.0  # m/s; a faster correction is a jump in the position, and no bias


def is_sound(odom: Odometry) -> bool:
    """Whether every number that a planner uses is finite."""
    return math.isfinite(
        sum(odom.position) + sum(odom.orientation) + sum(odom.linear) + sum(odom.angular)
    )


class PoseFilter:
    """Dead reckoning, drawn toward the measured position with time constant `tau_s`."""

    def __init__(self, tau_s: float) -> None:
        self._tau_s = tau_s
        self.stamp: int | None = None
        self._count = 0
        self.x = self.y = self.yaw = self.speed = self.sideways = self.yaw_rate = 0.0

    def update(self, odom: Odometry, tau_s: float = math.inf) -> None:
        """A `tau_s` shortens the time constant for this reading."""
        self._correct(odom, self._reckon(odom.stamp), tau_s)

    def _reckon(self, stamp: int) -> float:
        """Move on to `stamp` by dead reckoning. Returns the seconds that have passed."""
        dt = 0.0 if self.stamp is None or stamp < self.stamp else (stamp - self.stamp) / SECOND
        self.x, self.y, self.yaw = self.predict(dt)
        self.stamp = stamp
        return dt

    def _correct(self, odom: Odometry, dt: float, tau_s: float) -> None:
        self.speed, self.sideways, self.yaw_rate = odom.speed, odom.linear[Y], odom.yaw_rate
        if odom.pose_variance[YAW] < UNKNOWN_VARIANCE or not self._count:
            self.yaw = odom.yaw
        if odom.pose_variance[X] < UNKNOWN_VARIANCE or not self._count:
            x, y = odom.xy
            self._count = 1 if math.hypot(x - self.x, y - self.y) > _JUMP else self._count + 1
            pull = max(dt / (min(self._tau_s, tau_s) + dt) if dt else 0.0, 1 / self._count)
            self.x += pull * (x - self.x)
            self.y += pull * (y - self.y)

    def predict(self, dt: float) -> tuple[float, float, float]:
        """x, y and yaw after `dt` at the present velocities."""
        heading = self.yaw + 0.5 * dt * self.yaw_rate
        cos, sin = math.cos(heading), math.sin(heading)
        return (
            self.x + dt * (self.speed * cos - self.sideways * sin),
            self.y + dt * (self.speed * sin + self.sideways * cos),
            wrap(self.yaw + dt * self.yaw_rate),
        )


class MotionFilter(PoseFilter):
    """A pose to steer by. It also smooths the heading, and learns the biases of the velocities.

    The heading follows the gyro, and is drawn toward the measured one as the position is, so neither
    lags. What they keep being drawn by is a bias of the gyro or of the velocity.
    """

    def __init__(self, tau_s: float) -> None:
        super().__init__(tau_s)
        self._headings = 0
        self._gyro_bias = self._east_bias = self._north_bias = 0.0
        self.slip = 0.0  # the sideways speed, smoothed

    def update(self, odom: Odometry, tau_s: float = math.inf) -> None:
        dt = self._reckon(odom.stamp)
        x, y, yaw = self.x, self.y, self.yaw
        self._correct(odom, dt, tau_s)
        if self._tau_s:
            self._steady(dt, x, y, yaw)
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        self.speed -= self._east_bias * cos + self._north_bias * sin
        self.sideways -= self._north_bias * cos - self._east_bias * sin
        self.yaw_rate -= self._gyro_bias
        self.slip += share_of(dt, _SLIP_LAG * self._tau_s) * (self.sideways - self.slip)

    def _steady(self, dt: float, x: float, y: float, yaw: float) -> None:
        """`x`, `y` and `yaw` are the pose by dead reckoning alone."""
        turned = wrap(self.yaw - yaw)
        self._headings = 1 if abs(turned) > _HEADING_JUMP else self._headings + 1
        pull = max(share_of(dt, self._tau_s), 1 / self._headings)
        self.yaw = wrap(yaw + pull * turned)
        if self._headings * dt > 2 * self._tau_s:
            self._gyro_bias -= pull * turned / _LEARNING_S
        if self._count * dt > 2 * self._tau_s:
            most = _FASTEST_LEARNED * dt
            self._east_bias -= clamp(self.x - x, -most, most) / _LEARNING_S
            self._north_bias -= clamp(self.y - y, -most, most) / _LEARNING_S


def share_of(dt: float, tau_s: float) -> float:
    """The share of a gap that a first-order lag closes in `dt`."""
    return dt / (tau_s + dt) if dt else 0.0
