"""What has happened to a car: touching, tipping, leaving the track, and its progress along a line.

The body of level L2 cannot lean, so it tips if every wheel of one side or end is unloaded. One lifted
wheel is not enough, and with more than two axles an end lifts only once the other end's axle bears it all.
That of L3 has tipped once it leans too far from the road or, on terrain, has fallen over. K and L1 have no
left and right, so their side force is held against the balance of a rigid car, and uneven torques cannot
turn them. That of K, which never slides, is also held against the grip of its tyres.
"""

import math

from vdsim_ros.control.cascade import WheelCommands
from vdsim_ros.core.geometry import STANDING, Quat, compose, inverse
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.detail.records import DetailModel
from vdsim_ros.vehicle.readout import Summary
from vdsim_ros.vehicle.records import KINEMATIC, PLANAR, Chassis, Motion
from vdsim_ros.vehicle.suspension import MAX_TILT
from vdsim_ros.world.track.surface import Triangle, triangle_at

TIPPING_S = 0.25
"""A planar vehicle's sign of tipping counts once it has lasted this long."""
TIPPED_LEAN = 0.9 * MAX_TILT
STEADY, LEFT_UP, RIGHT_UP, FRONT_UP, REAR_UP, LEANING, FALLEN = range(7)
WOULD_TIP, WOULD_SLIDE, WOULD_YAW = range(7, 10)
SIGNS = (
    "",
    *(f"its {side} wheels are off the ground" for side in ("left", "right", "front", "rear")),
    f"it leans by over {TIPPED_LEAN:g} rad",
    "it fell over, and moves no more",
    "it corners hard enough to tip over, which needs level L2 or L3",
    "it corners harder than its tyres can grip, and sliding needs level L1 or above",
    "its left and right wheels are given different torques, which turn it only at level L2 or L3",
)
_LEAST_YAW_MOMENT = 0.002  # of the weight times the wheelbase


class Status(Record):
    """The first three are 0 or 1 in the last tick. The counts are since the car was placed."""

    touching: int
    tipped: int
    off_track: int
    sign: int  # of tipping, or of passing the level's limit: an index of `SIGNS`
    ticks_touching: int
    ticks_tipped: int
    ticks_off_track: int
    cones_hit: int
    unsteady: int  # ticks for which a planar vehicle has shown a sign
    triangle: int  # of the track, on which a wheel last stood


@jittable
def lean_from(road_tilt: Quat, orientation: Quat) -> float:
    """The angle between the body's z axis and the road's."""
    x, y, _, _ = compose(inverse(road_tilt), orientation)
    return 2 * math.asin(min(math.sqrt(x * x + y * y), 1.0))


@jittable
def note_sign(status: Status, sign: int, ticks_needed: float) -> None:
    status.unsteady = status.unsteady + 1 if sign else 0
    status.sign = sign if status.unsteady > ticks_needed else STEADY
    status.tipped = 1 if STEADY < status.sign < WOULD_TIP else 0
    status.ticks_tipped += status.tipped


@jittable
def planar_sign(chassis: Chassis, motion: Motion) -> int:
    left = right = front = rear = half_track = 0.0
    for index in range(chassis.corner_count):
        corner = chassis.corners[index]
        load = motion.wheels[corner.wheel].load
        left, right = (left + load, right) if corner.y > 0 else (left, right + load)
        front, rear = (front + load, rear) if corner.x > 0 else (front, rear + load)
        half_track += corner.share * chassis.wheels[corner.wheel].static_load * abs(corner.y)
    if chassis.wheel_count > 4:
        nose_up = chassis.com_height * motion.tire_x
        front = -motion.press * chassis.wheels[chassis.wheel_count - 1].x - nose_up
        rear = motion.press * chassis.wheels[0].x + nose_up
    for lifted, carried in enumerate((left, right, front, rear), LEFT_UP):
        if carried <= 0:
            return lifted
    tipping_force = motion.press * half_track / chassis.weight
    is_over = _side_force(chassis, motion) * chassis.com_height > tipping_force
    return WOULD_TIP if chassis.level < PLANAR and is_over else STEADY


@jittable
def would_slide(chassis: Chassis, details: list[DetailModel], motion: Motion) -> bool:
    """`details` has the one model of a detailed vehicle, and is otherwise empty."""
    grip = 0.0
    for index in range(chassis.corner_count if chassis.level == KINEMATIC else 0):
        corner = chassis.corners[index]
        wheel = motion.wheels[corner.wheel]
        peak = details[0].mounts[index].fit.peak_y if len(details) else chassis.lateral.peak
        grip += corner.share * wheel.load * wheel.mu * peak
    return chassis.level == KINEMATIC and _side_force(chassis, motion) > grip


@jittable
def would_yaw(chassis: Chassis, motion: Motion, torques: WheelCommands) -> bool:
    """Whether these commanded torques turn a moving car, and its level leaves that out."""
    if chassis.level >= PLANAR or abs(motion.vx) < STANDING:
        return False
    moment = 0.0
    for index in range(chassis.corner_count):
        corner, given = chassis.corners[index], torques.wheels[index]
        ahead = given.motor - math.copysign(max(given.brake, 0.0), motion.vx)
        moment += corner.y * ahead / chassis.wheels[corner.wheel].radius
    return abs(moment) > _LEAST_YAW_MOMENT * chassis.weight * chassis.wheelbase


@jittable
def _side_force(chassis: Chassis, motion: Motion) -> float:
    return abs(chassis.mass * motion.ay - motion.push_y)


@jittable
def note_track(status: Status, triangles: list[Triangle], chassis: Chassis, car: Summary) -> None:
    """A vehicle is off the track while all of its wheels are."""
    cos, sin, found = math.cos(car.yaw), math.sin(car.yaw), -1
    for index in range(chassis.corner_count):
        if found < 0:
            ahead, left = chassis.corners[index].x + chassis.rear, chassis.corners[index].y
            x, y = car.x + cos * ahead - sin * left, car.y + sin * ahead + cos * left
            found = triangle_at(triangles, status.triangle, x, y)
    status.triangle, status.off_track = found, 1 if found < 0 else 0
    status.ticks_off_track += status.off_track
