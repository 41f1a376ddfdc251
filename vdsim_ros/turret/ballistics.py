"""Aiming in the game's flight model: gravity, a push from the wind, and linear drag.

With drag k, constant acceleration a and E(t) = (1 - exp(-k t)) / k, a shot launched at velocity v
moves by a t / k + (v - a / k) E(t). So at time t the shots of every aim lie on a sphere of radius
muzzle_speed x E(t), and the time of flight is the first root of

    gap(t) = |target(t) - the sphere's centre(t)| - muzzle_speed x E(t).

gap's second derivative has a known lower bound. Each step goes to the root of the parabola with that
bound, which lies under gap, so no root is ever stepped over. Axes: x east, y north, z up.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import ZERO, Vec3, add
from vdsim_ros.turret.guns import Gun, gun_named

MAX_STEPS = 100
MIN_RANGE = 1e-3  # m
_TOLERANCE = 1e-7  # m


class Aim(NamedTuple):
    """Radians in the map: azimuth anticlockwise from x, elevation up from level. Seconds."""

    azimuth: float
    elevation: float
    time_of_flight: float


def solve_aim(
    gun: str,
    target_position: Sequence[float],
    target_velocity: Sequence[float] = ZERO,
    own_velocity: Sequence[float] = ZERO,
    wind: Sequence[float] = ZERO,
    latency_s: float = 0.0,
) -> Aim | None:
    """The quickest aim that meets the target, or None if it is out of reach or at the muzzle.

    `target_position` is relative to the muzzle. The shot leaves `latency_s` from now, by when both
    the target and the vehicle have moved on.
    """
    position, velocity = (
        _vector("target_position", target_position),
        _vector("target_velocity", target_velocity),
    )
    own = _vector("own_velocity", own_velocity)
    if not 0 <= latency_s < 1e9:
        raise InputError(f"latency_s must be a finite number, at least 0, got {latency_s!r}")
    position = add(position, add(velocity, own, -1.0), latency_s)
    return aim_at(gun_named(gun), position, velocity, own, _vector("wind", wind))


def predict_shot(
    gun: str,
    azimuth: float,
    elevation: float,
    time_s: float,
    own_velocity: Sequence[float] = ZERO,
    wind: Sequence[float] = ZERO,
) -> Vec3 | None:
    """Where a shot is after `time_s`, from where the muzzle was. None once it has expired."""
    chosen = gun_named(gun)
    _vector("azimuth, elevation and time_s", (azimuth, elevation, time_s))
    if time_s < 0:
        raise InputError(f"time_s must be at least 0, got {time_s!r}")
    launch = add(
        _vector("own_velocity", own_velocity), direction(azimuth, elevation), chosen.muzzle_speed
    )
    terminal = add(ZERO, chosen.push(_vector("wind", wind)), 1 / chosen.drag)
    reach = -math.expm1(-chosen.drag * time_s) / chosen.drag
    place = add(add(ZERO, terminal, time_s), add(launch, terminal, -1.0), reach)
    return place if time_s <= chosen.lifetime else None


def aim_at(gun: Gun, position: Vec3, velocity: Vec3, own: Vec3, wind: Vec3) -> Aim | None:
    """`solve_aim` for finite numbers and no latency."""
    if math.hypot(*position) < MIN_RANGE:
        return None
    k, speed = gun.drag, gun.muzzle_speed
    terminal = add(ZERO, gun.push(wind), 1 / k)
    (px, py, pz), (ax, ay, az) = position, add(velocity, terminal, -1.0)
    bx, by, bz = add(terminal, own, -1.0)
    bend = k * max(math.hypot(bx, by, bz) - speed, 0.0)
    time = 0.0
    for _ in range(MAX_STEPS):
        reach = -math.expm1(-k * time) / k
        x, y, z = (
            px + ax * time + bx * reach,
            py + ay * time + by * reach,
            pz + az * time + bz * reach,
        )
        distance, decay = math.hypot(x, y, z), 1 - k * reach
        gap = distance - speed * reach
        if gap < _TOLERANCE:
            return Aim(*angles_of((x, y, z)), time)
        opening = x * (ax + bx * decay) + y * (ay + by * decay) + z * (az + bz * decay)
        slope = opening / distance - speed * decay
        pace = math.sqrt(slope * slope + 2 * bend * decay * gap) - slope
        if 2 * gap > pace * (gun.lifetime - time):
            return None
        time += 2 * gap / pace
    return None


def direction(azimuth: float, elevation: float) -> Vec3:
    level = math.cos(elevation)
    return (level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation))


def angles_of(vector: Vec3) -> tuple[float, float]:
    """Azimuth and elevation."""
    x, y, z = vector
    return math.atan2(y, x), math.atan2(z, math.hypot(x, y))


def _vector(name: str, value: Sequence[float]) -> Vec3:
    try:
        x, y, z = map(float, value)
        if abs(x) + abs(y) + abs(z) < 1e12:
            return (x, y, z)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must be three finite numbers, got {value!r}")
