"""A steadier planar pose from noisy odometry, for drivers and planners."""

import math

from vdsim_ros.core.geometry import wrap
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, Odometry

_JUMP = 25.0  # m; no noise is this large, so the vehicle was moved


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
        dt = 0.0 if self.stamp is None else max(odom.stamp - self.stamp, 0) / SECOND
        self.x, self.y, self.yaw = self.predict(dt)
        self.stamp = odom.stamp
        self.speed, self.sideways, self.yaw_rate = odom.linear[0], odom.linear[1], odom.angular[2]
        if odom.pose_variance[5] < UNKNOWN_VARIANCE or not self._count:
            self.yaw = odom.yaw
        if odom.pose_variance[0] < UNKNOWN_VARIANCE or not self._count:
            x, y, _ = odom.position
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
