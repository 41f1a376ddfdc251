"""Dead reckoning from the measured wheel speeds and any steering: the `odom` frame of REP 105.

It takes every wheel to roll without slip about one centre, so its pose is continuous, and drifts
with slip, with the sensors' errors and with a wrong radius. It starts at the true pose.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.layout import rolling_way
from vdsim_ros.vehicle.readout import Summary
from vdsim_ros.vehicle.records import Chassis


class Odometer(Record):
    """`rims` is the sum of the wheels' measured rim speeds, and `steer` the measured angle.

    `across` is the sum of each of those speeds times its distance to the right. Casters count in neither.
    """

    rims: float
    across: float
    steer: float
    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float
    travelled: float
    turned: float


@jittable
def reckon(own: Odometer, chassis: Chassis, truth: Summary, scale: float, dt: float) -> None:
    """One tick from the present readings. With a `dt` of 0 it starts."""
    if chassis.sides.top_speed:
        speed, yaw_rate = _twist_of_sides(own, chassis, scale)
    else:
        speed, yaw_rate = _twist_of_steering(own, chassis, scale)
    step, turn = dt * (speed + own.speed) / 2, dt * (yaw_rate + own.yaw_rate) / 2
    if not dt:
        own.x, own.y, own.yaw = truth.x, truth.y, truth.yaw
    aside = turn * (chassis.pivot - chassis.rear)  # if the rear axle steers
    cos, sin = math.cos(own.yaw + turn / 2), math.sin(own.yaw + turn / 2)
    own.x += step * cos - aside * sin
    own.y += step * sin + aside * cos
    own.yaw, own.travelled = own.yaw + turn, own.travelled + abs(step)
    own.speed, own.yaw_rate, own.turned = speed, yaw_rate, own.turned + abs(turn)


@jittable
def _twist_of_steering(own: Odometer, chassis: Chassis, scale: float) -> tuple[float, float]:
    curvature, ways = math.tan(own.steer) / chassis.wheelbase, 0.0
    for index in range(chassis.corner_count):
        corner = chassis.corners[index]
        steered = chassis.wheels[corner.wheel].steer_arm != 0
        ways += rolling_way(curvature, corner.y, corner.x + chassis.pivot if steered else 0.0)
    speed = scale * own.rims / ways
    return speed, speed * curvature


@jittable
def _twist_of_sides(own: Odometer, chassis: Chassis, scale: float) -> tuple[float, float]:
    count = spread = 0.0
    for index in range(chassis.wheel_count):
        wheel = chassis.wheels[index]
        if not wheel.caster:
            count, spread = count + 1, spread + wheel.y * wheel.y
    return scale * own.rims / count, scale * own.across / (spread * chassis.sides.track_scale)
