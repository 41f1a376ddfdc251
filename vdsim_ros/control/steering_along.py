"""The highest rung of the ladder: a commanded path becomes a curvature, and a stop at its end."""

import math
from typing import Any

from vdsim_ros.control import cascade
from vdsim_ros.control.path import Cursor, pursue
from vdsim_ros.control.settings import CascadeGains
from vdsim_ros.vehicle.readout import Summary

_STOPPING_DECEL = 1.5  # m/s², toward the end of an open path
_STOPPING_LAG_S = 1.0  # of the speed loop
_LOOKAHEAD_PER_LAG = 2.0  # seconds of look-ahead added for each second that the steering lags


def steer_along(cursor: Cursor, held: Any, car: Summary, gains: CascadeGains, lag_s: float) -> Any:
    """A view of the `held` command, steered from where the car will be after the steering's `lag_s`.

    A negative speed, or else the reverse gear, drives the path backwards.
    """
    by_speed = held.forward_mode == cascade.SPEED
    wanted = held.forward if by_speed else car.vx
    backward = (wanted or car.vx) < 0 if by_speed else held.gear < 0
    direction = -1.0 if backward else 1.0
    speed, course = direction * car.vx, car.yaw + math.pi * backward
    cursor.follow(car.x, car.y, course)
    seconds = gains.pp_lookahead_k + _LOOKAHEAD_PER_LAG * lag_s
    lookahead = max(gains.pp_lookahead_min, seconds * speed)
    travel, turn = speed * lag_s, car.yaw_rate * lag_s
    x = car.x + travel * math.cos(course + turn / 2)
    y = car.y + travel * math.sin(course + turn / 2)
    curvature = pursue(cursor.path, cursor.distance + travel + lookahead, x, y, course + turn)
    room = max(cursor.remaining(math.inf) - _STOPPING_LAG_S * speed, 0.0)
    limit = math.sqrt(2 * _STOPPING_DECEL * room)
    slows = limit < direction * wanted or not room
    return held._replace(
        lateral_mode=cascade.CURVATURE,
        lateral=direction * curvature,
        ending=int(slows),
        ending_speed=direction * limit if slows else 0.0,
    )
