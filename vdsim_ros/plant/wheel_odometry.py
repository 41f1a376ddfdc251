"""Dead reckoning from the measured wheel speeds and steering: the `odom` frame of REP 105.

It takes every wheel to roll without slip about one centre, so its pose is continuous, and drifts
with slip, with the sensors' errors and with a wrong radius.
"""

import math

from vdsim_ros.core.geometry import IDENTITY, ZERO, Quat, Vec3
from vdsim_ros.core.values import SECOND, UNKNOWN_VARIANCE, Odometry
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.sensors import model

_SLIP = 0.02  # a guess at the share of the speed that slip makes uncertain
_LEAST_VARIANCE = 1e-6


class WheelOdometry:
    """It costs nothing until it is first read, and then starts from the vehicle's true pose."""

    def __init__(self, vehicle: Vehicle, fleet: Fleet, index: int) -> None:
        self._layout, self._fleet, self._index = vehicle.layout, fleet, index
        self._scale = vehicle.entry.wheel_odometry.radius_scale
        self._stamp: int | None = None
        self._x = self._y = self._yaw = self._speed = self._yaw_rate = self._travelled = 0.0
        self._pose = (ZERO, IDENTITY)

    @property
    def running(self) -> bool:
        return self._stamp is not None

    def restart(self) -> None:
        """The plant was reset."""
        self._stamp = None

    def advance(self, now: int) -> None:
        """Once it is `running`, call this every tick."""
        if now == self._stamp:
            return
        instruments, index, layout = self._fleet.instruments, self._index, self._layout
        (steer,) = instruments.reading(index, model.STEER)
        spins = instruments.reading(index, model.WHEELS)
        speed = self._scale * layout.rolling_speed(enumerate(spins), steer)
        yaw_rate = speed * math.tan(steer) / layout.turn_base
        if self._stamp is None:
            truth = self._fleet.summary.view(index)
            self._x, self._y, self._yaw, self._travelled = truth.x, truth.y, truth.yaw, 0.0
        else:
            dt = (now - self._stamp) / SECOND
            step, turn = dt * (speed + self._speed) / 2, dt * (yaw_rate + self._yaw_rate) / 2
            aside = turn * (layout.pivot - layout.rear)  # if the rear axle steers
            cos, sin = math.cos(self._yaw + turn / 2), math.sin(self._yaw + turn / 2)
            self._x += step * cos - aside * sin
            self._y += step * sin + aside * cos
            self._yaw, self._travelled = self._yaw + turn, self._travelled + abs(step)
        self._stamp, self._speed, self._yaw_rate = now, speed, yaw_rate
        facing = (0.0, 0.0, math.sin(self._yaw / 2), math.cos(self._yaw / 2))
        self._pose = ((self._x, self._y, 0.0), facing)

    def pose(self, now: int) -> tuple[Vec3, Quat]:
        """The position and the orientation."""
        if now != self._stamp:
            self.advance(now)
        return self._pose

    def message(self, now: int) -> Odometry | None:
        """The value of `wheel/odom`, unless the wheels' sensors are in an outage."""
        position, orientation = self.pose(now)
        instruments, index, layout = self._fleet.instruments, self._index, self._layout
        if instruments.is_out(index, model.WHEELS):
            return None
        tick, radius = self._fleet.ticks.read(index), layout.corners[0].wheel.radius
        noise = instruments.variance(index, model.WHEELS, tick) * radius**2 / len(layout.corners)
        speed = noise + (_SLIP * self._speed) ** 2 + _LEAST_VARIANCE
        steering = instruments.variance(index, model.STEER, tick) * self._speed**2
        yaw_rate = (steering + speed) / layout.wheelbase**2
        place = (_SLIP * self._travelled) ** 2 + _LEAST_VARIANCE
        heading, unknown = place / layout.wheelbase**2, UNKNOWN_VARIANCE
        return Odometry(
            now,
            position,
            orientation,
            (self._speed, self._yaw_rate * (layout.pivot - layout.rear), 0.0),
            (0.0, 0.0, self._yaw_rate),
            (place, place, unknown, unknown, unknown, heading),
            (speed, speed, unknown, unknown, unknown, yaw_rate),
        )
