"""The limits that an Ackermann command may carry: steering rate, acceleration and jerk.

Each makes a ramp toward the commanded value, and zero means no limit. The speed's ramp is followed
as an acceleration, because a speed loop alone would lag behind it.
"""

import math
from collections.abc import Callable

from vdsim_ros.control import cascade
from vdsim_ros.control.cascade import Command
from vdsim_ros.control.orders import Order
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import Drive

_SPEED_GAIN = 2.0  # 1/s, by which the car is drawn back to the ramp
_MOST_LAG = 0.5  # m/s; a car that cannot keep up holds the ramp back
_CRAWL = 0.1  # m/s


class DriveLimits:
    """`step` must be called each tick while `active`. Any other command cancels its axis's ramp."""

    def __init__(self, held: Callable[[], Command], take: Callable[[Order], None]) -> None:
        self._held, self._take = held, take
        self._steer: tuple[float, float] | None = None  # the goal, and the rate
        self._speed: tuple[float, float, float] | None = None  # the goal, acceleration and jerk
        self._ramp: float | None = None  # the speed that the car should have now
        self._accel = 0.0
        self._gear: int | None = None  # to go back to, after the ramp has selected its own

    @property
    def active(self) -> bool:
        return bool(self._steer or self._speed)

    def take(self, command: Drive) -> None:
        """Call it once the command itself is held."""
        rate, accel, jerk = map(abs, command.limits or (0.0, 0.0, 0.0))
        self._steer = (command.steer, rate) if rate else None
        if accel or jerk:
            self._speed = (command.speed, accel or math.inf, jerk or math.inf)
        else:
            self.cancel_speed()

    def cancel_steering(self) -> None:
        self._steer = None

    def cancel_speed(self, *, keep_gear: bool = False) -> None:
        if self._gear is not None and not keep_gear:
            self._take(Order(gear=self._gear))
        self._speed, self._ramp, self._accel, self._gear = None, None, 0.0, None

    def step(self, steering: float, speed: float, dt: float) -> None:
        """`steering` is the angle that was last demanded, and `speed` the car's own."""
        if self._steer:
            goal, rate = self._steer
            angle = clamp(goal, steering - rate * dt, steering + rate * dt)
            self._take(Order(lateral=(cascade.STEER, angle)))
        if self._speed:
            self._follow_ramp(*self._speed, speed, dt)

    def _follow_ramp(self, goal: float, most: float, jerk: float, speed: float, dt: float) -> None:
        ramp = speed if self._ramp is None else self._ramp
        if ramp == goal:
            self._accel = 0.0
            return self._take(Order(forward=(cascade.SPEED, goal, 0.0)))
        gap = goal - (ramp := clamp(ramp, speed - _MOST_LAG, speed + _MOST_LAG))
        wanted = math.copysign(min(most, math.sqrt(2 * jerk * abs(gap))), gap) if gap else 0.0
        self._accel = clamp(wanted, self._accel - jerk * dt, self._accel + jerk * dt)
        arrives = abs(gap) <= math.copysign(1.0, gap) * self._accel * dt
        self._ramp = goal if arrives else ramp + self._accel * dt
        backward = speed < 0 if abs(speed) > _CRAWL else (self._ramp or goal) < 0
        self._gear = self._held().gear if self._gear is None else self._gear
        accel = (gap / dt if arrives else self._accel) + _SPEED_GAIN * (ramp - speed)
        forward = (cascade.ACCEL, -accel if backward else accel, 0.0)
        self._take(Order(forward=forward, gear=-1 if backward else max(self._gear, 1)))
