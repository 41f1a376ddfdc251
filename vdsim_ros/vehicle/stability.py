"""Refuse a vehicle whose explicit modes are too fast for the substep.

Semi-implicit Euler holds a mass m on a spring k and a damper c while (k dt² + 2 c dt) / m < 4.
Each mode is checked alone, against half of that, which leaves room for their coupling.
"""

import math
from collections.abc import Iterator
from decimal import ROUND_DOWN, Context
from typing import NamedTuple

from vdsim_ros.core.errors import SettingError
from vdsim_ros.vehicle.layout import series
from vdsim_ros.vehicle.records import KINEMATIC, SPRUNG, Chassis
from vdsim_ros.vehicle.suspension import STOP_RATE

_LOW_SPEED, _MAX_LOW_SPEED = 0.3, 3.0  # m/s
_TOP_AIR_SPEED = 200.0  # m/s


class _Mode(NamedTuple):
    key: str  # of the setting behind it
    cause: str  # what is wrong if it is too fast
    longest_substep: float


def low_speed(chassis: Chassis) -> float:
    """The speed under which the tyres, as dampers on the body, would overshoot in one step."""
    return max(_LOW_SPEED, max(_tire_rates(chassis).values()) * chassis.dt)


def check(chassis: Chassis, names: list[str]) -> None:
    if unstable := [mode for mode in _modes(chassis, names) if chassis.dt > mode.longest_substep]:
        (key, cause, _), *_ = unstable
        longest = min(mode.longest_substep for mode in unstable)
        advice = float(Context(2, ROUND_DOWN).create_decimal_from_float(longest))
        raise SettingError(
            key,
            f"cannot be integrated stably: {cause}; change it, or keep substep_dt under {advice:g}",
        )
    if chassis.level != SPRUNG:
        return
    wheels = chassis.wheels[: chassis.wheel_count]
    upright = min(
        sum(series(w.spring + 2 * w.anti_roll, w.tire_spring) * w.y**2 for w in wheels),
        sum(series(w.spring, w.tire_spring) * w.x**2 for w in wheels),
    )
    if upright <= chassis.weight * chassis.com_height:
        raise SettingError("wheel.spring", "is too soft to hold the body upright", wheels[0].spring)


def _tire_rates(chassis: Chassis) -> dict[str, float]:
    wheels = chassis.wheels[: chassis.wheel_count]
    along = [w.static_load * w.slip_gain_x * chassis.longitudinal.peak for w in wheels]
    across = [w.static_load * w.slip_gain_y * chassis.lateral.peak for w in wheels]
    height = chassis.com_height if chassis.level == SPRUNG else 0.0
    turning = sum(a * w.y**2 + c * w.x**2 for w, a, c in zip(wheels, along, across, strict=True))
    return {
        "tire": max(sum(along), sum(across)) / chassis.mass,
        "inertia.pitch": sum(along) * (1 / chassis.mass + height**2 / chassis.pitch_inertia),
        "inertia.roll": sum(across) * (1 / chassis.mass + height**2 / chassis.roll_inertia),
        "inertia.yaw": turning / chassis.yaw_inertia if chassis.level != KINEMATIC else 0.0,
    }


def _modes(chassis: Chassis, names: list[str]) -> Iterator[_Mode]:
    for key, rate in _tire_rates(chassis).items():
        if rate:
            yield _Mode(key, "the tyres are too stiff for the body", _MAX_LOW_SPEED / rate)
    air = 2 * _TOP_AIR_SPEED * max(chassis.drag_x, chassis.drag_y)
    yield _Mode(
        "aero.area", "the drag is too strong for the mass", longest_substep(chassis.mass, 0.0, air)
    )
    if chassis.level != SPRUNG:
        return
    wheels = chassis.wheels[: chassis.wheel_count]
    rates = [w.spring + 2 * w.anti_roll + STOP_RATE * w.tire_spring for w in wheels]
    for name, wheel, rate in zip(names, wheels, rates, strict=True):
        cause = f"the {name} wheel is too light for its spring, tire_spring, anti_roll and damper"
        yield _Mode(
            "wheel.mass", cause, longest_substep(wheel.mass, rate + wheel.tire_spring, wheel.damper)
        )
    for key, inertia, arms in (
        ("mass", chassis.sprung_mass, [1.0 for _ in wheels]),
        ("inertia.roll", chassis.roll_inertia, [wheel.y**2 for wheel in wheels]),
        ("inertia.pitch", chassis.pitch_inertia, [wheel.x**2 for wheel in wheels]),
    ):
        spring = sum(rate * arm for rate, arm in zip(rates, arms, strict=True))
        damper = sum(wheel.damper * arm for wheel, arm in zip(wheels, arms, strict=True))
        yield _Mode(
            key,
            "the body is too light for its suspension",
            longest_substep(inertia, spring, damper),
        )


def longest_substep(mass: float, spring: float, damper: float) -> float:
    """The longest that holds this mass on this spring and damper, with the margin above."""
    resistance = damper + math.sqrt(damper**2 + 2 * spring * mass)
    return 2 * mass / resistance if resistance else math.inf
