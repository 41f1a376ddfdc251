"""One vehicle's wheel odometry, as a pose and as the topic `wheel/odom`."""

import math

from vdsim_ros.core.geometry import Quat, Vec3
from vdsim_ros.core.values import UNKNOWN_VARIANCE, Odometry
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.sensors import model

_SLIP = 0.02  # a guess at the share of the speed that slip makes uncertain
_LEAST_VARIANCE = 1e-6


def reckoned_pose(simulation: Simulation, index: int) -> tuple[Vec3, Quat]:
    own = simulation.states.port("odometer").view(index)
    return (own.x, own.y, 0.0), (0.0, 0.0, math.sin(own.yaw / 2), math.cos(own.yaw / 2))


def wheel_odometry(simulation: Simulation, index: int, now: int) -> Odometry | None:
    """None while the wheels' sensors are in an outage."""
    instruments, layout = simulation.instruments, simulation.layouts[index]
    if instruments.is_out(index, model.WHEELS):
        return None
    own = simulation.states.port("odometer").view(index)
    counted = [corner for corner in layout.corners if not corner.axle.caster]
    tick, radius = simulation.ticks.read(index), counted[0].wheel.radius
    noise = instruments.variance(index, model.WHEELS, tick) * radius**2 / len(counted)
    speed = noise + (_SLIP * own.speed) ** 2 + _LEAST_VARIANCE
    steering = instruments.variance(index, model.STEER, tick) * own.speed**2
    yaw_rate = (steering + speed) / layout.wheelbase**2
    place = (_SLIP * own.travelled) ** 2 + _LEAST_VARIANCE
    heading, unknown = place / layout.wheelbase**2, UNKNOWN_VARIANCE
    if layout.by_sides:
        doubt = _SLIP + abs(
            1 - layout.track_scale / layout.skid
        )  # share of a turn that it misjudges
        yaw_rate = speed / layout.half_track**2 + (doubt * own.yaw_rate) ** 2
        heading = place / layout.half_track**2 + (doubt * own.turned) ** 2
    return Odometry(
        now,
        *reckoned_pose(simulation, index),
        (own.speed, own.yaw_rate * (layout.pivot - layout.rear), 0.0),
        (0.0, 0.0, own.yaw_rate),
        (place, place, unknown, unknown, unknown, heading),
        (speed, speed, unknown, unknown, unknown, yaw_rate),
    )
