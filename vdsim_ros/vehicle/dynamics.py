"""One substep of the vehicle at any level, by semi-implicit Euler.

The planar states are the centre of mass's velocity in body axes and the yaw rate (Rajamani, Vehicle
Dynamics and Control, chapters 2 and 4). Below `low_speed` a tyre acts as a damper, which alone
would let a parked car creep. So a car that has all but stopped, and that its brakes and tyres can
hold, stands: its contact patches are fixed until the forces on it exceed what they can bear.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.powertrain.drivetrain import spin_wheels
from vdsim_ros.vehicle.powertrain.gearbox import engage
from vdsim_ros.vehicle.records import KINEMATIC, SPRUNG, Chassis, Controls, Motion
from vdsim_ros.vehicle.suspension import advance_suspension, share_load, suspension_loads
from vdsim_ros.vehicle.tires.similarity import tire_slip_forces
from vdsim_ros.world.ground.road import Plane, Road, bump_height, surface_at, to_map

_CREEP = 0.1  # share of low_speed under which a car may stand


@jittable
def advance(road: Road, chassis: Chassis, motion: Motion, controls: Controls) -> None:
    """Move the vehicle on by one substep, `chassis.dt`."""
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    if controls.steer != motion.steer:
        steer_wheels(chassis, motion, controls.steer)
    sample_ground(road, road.plane, chassis, motion, cos_yaw, sin_yaw)
    external_forces(road.plane, chassis, motion, cos_yaw, sin_yaw)
    if chassis.level == SPRUNG:
        suspension_loads(chassis, motion)
    else:
        share_load(chassis, motion)
    _tire_slips(chassis, motion)
    spin_wheels(chassis, motion, controls)
    motion.standing = 1 if can_stand(chassis, motion) else 0
    move_body(road.plane, chassis, motion, sum_tires(chassis, motion), cos_yaw, sin_yaw)


@jittable
def move_body(
    plane: Plane, chassis: Chassis, motion: Motion, moment: float, cos_yaw: float, sin_yaw: float
) -> None:
    """Under the tyres' forces and their yaw `moment`."""
    if chassis.level == SPRUNG:
        advance_suspension(plane, chassis, motion)
    if motion.standing:
        hold_at_rest(chassis, motion)
    else:
        integrate_velocity(chassis, motion, moment)
        integrate_pose(plane, chassis, motion, cos_yaw, sin_yaw)


@jittable
def settle(road: Road, plane: Plane, chassis: Chassis, motion: Motion) -> None:
    """Complete a state that has only a pose and velocities: rolling wheels, a gear and loads."""
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    steer_wheels(chassis, motion, 0.0)
    sample_ground(road, plane, chassis, motion, cos_yaw, sin_yaw)
    external_forces(plane, chassis, motion, cos_yaw, sin_yaw)
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        state.spin = (motion.vx - motion.yaw_rate * wheel.y) / wheel.radius
        state.drive_share = wheel.drive_share
        state.lift = state.ground
        motion.heave += state.ground / chassis.wheel_count
    share_load(chassis, motion)
    engage(chassis, motion)


@jittable
def ground_velocity(chassis: Chassis, motion: Motion) -> tuple[float, float]:
    """Velocity of the body's point on the ground under the centre of mass."""
    return (
        motion.vx - chassis.com_height * motion.pitch_rate,
        motion.vy + chassis.roll_height * motion.roll_rate,
    )


@jittable
def steer_wheels(chassis: Chassis, motion: Motion, steer: float) -> None:
    """Point every steered wheel's axis at one centre on the line through the `pivot`."""
    tangent = math.tan(clamp(steer, -chassis.max_steer, chassis.max_steer))
    motion.steer, motion.steer_tangent = steer, tangent
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        cos, sin = 1.0, 0.0
        if wheel.steer_arm:
            cos, sin = chassis.wheelbase - wheel.steer_offset * tangent, wheel.steer_arm * tangent
            scale = 1.0 / math.sqrt(cos * cos + sin * sin)
            cos, sin = cos * scale, sin * scale
            if cos < wheel.limit_cos:
                cos, sin = wheel.limit_cos, math.copysign(wheel.limit_sin, sin)
        state.steer_cos = cos * wheel.toe_cos - sin * wheel.toe_sin
        state.steer_sin = sin * wheel.toe_cos + cos * wheel.toe_sin


@jittable
def place_of(
    plane: Plane, motion: Motion, x: float, y: float, cos_yaw: float, sin_yaw: float
) -> tuple[float, float]:
    """East and north of the ground under a point of the body."""
    east, north = to_map(plane, x * cos_yaw - y * sin_yaw, x * sin_yaw + y * cos_yaw)
    return motion.east + east, motion.north + north


@jittable
def sample_ground(
    road: Road, plane: Plane, chassis: Chassis, motion: Motion, cos_yaw: float, sin_yaw: float
) -> None:
    """Each wheel's surface, friction and ground height."""
    rough = road.rough != 0 and chassis.level == SPRUNG and not plane.own
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        surface = 0
        if rough or road.patch_count:
            east, north = place_of(plane, motion, wheel.x, wheel.y, cos_yaw, sin_yaw)
            surface = surface_at(road, east, north)
            state.ground = bump_height(road, east, north) if rough else 0.0
        state.surface = surface
        state.mu = wheel.friction * (road.patches[surface - 1].mu if surface else road.mu)


@jittable
def external_forces(
    plane: Plane, chassis: Chassis, motion: Motion, cos_yaw: float, sin_yaw: float
) -> None:
    """Gravity and the air."""
    air_x = plane.air_x * cos_yaw + plane.air_y * sin_yaw - motion.vx
    air_y = plane.air_y * cos_yaw - plane.air_x * sin_yaw - motion.vy
    air_speed = math.sqrt(air_x * air_x + air_y * air_y)
    gravity_x = plane.gravity_x * cos_yaw + plane.gravity_y * sin_yaw
    gravity_y = plane.gravity_y * cos_yaw - plane.gravity_x * sin_yaw
    motion.push_x = chassis.mass * gravity_x + chassis.drag_x * air_speed * air_x
    motion.push_y = chassis.mass * gravity_y + chassis.drag_y * air_speed * air_y
    motion.press = chassis.mass * plane.gravity_normal + chassis.downforce * air_x * air_x


@jittable
def _tire_slips(chassis: Chassis, motion: Motion) -> None:
    """Each tyre's slips and lateral force, from the velocity of its hub."""
    for index in range(chassis.wheel_count):
        ahead, aside = hub_velocity(chassis, motion, index)
        tire_slip_forces(chassis, chassis.wheels[index], motion.wheels[index], ahead, aside)


@jittable
def hub_velocity(chassis: Chassis, motion: Motion, index: int) -> tuple[float, float]:
    """Along one wheel, and across it."""
    ground_x, ground_y = ground_velocity(chassis, motion)
    if chassis.level == KINEMATIC:
        return ground_x, 0.0
    wheel, own = chassis.wheels[index], motion.wheels[index]
    vx, vy = ground_x - motion.yaw_rate * wheel.y, ground_y + motion.yaw_rate * wheel.x
    return vx * own.steer_cos + vy * own.steer_sin, vy * own.steer_cos - vx * own.steer_sin


@jittable
def can_stand(chassis: Chassis, motion: Motion) -> bool:
    """Whether every wheel has all but stopped, and friction can balance the forces on the car."""
    if motion.restless:
        return False
    creep = _CREEP * chassis.low_speed
    forward = backward = grip = 0.0
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        sliding = abs(state.slip_tangent) * chassis.low_speed
        if max(abs(state.speed), abs(state.spin) * wheel.radius, sliding) > creep:
            return False
        resistance = state.resistance + state.holding
        forward += min((state.drive_torque + resistance) / wheel.radius, state.grip)
        backward += max((state.drive_torque - resistance) / wheel.radius, -state.grip)
        grip += state.grip
    push = math.sqrt(motion.push_x * motion.push_x + motion.push_y * motion.push_y)
    return backward <= -motion.push_x <= forward and push <= grip


@jittable
def hold_at_rest(chassis: Chassis, motion: Motion) -> None:
    """Fix the contact patches, and share the force that holds them by load."""
    height, lean = chassis.com_height, chassis.roll_height
    motion.vx, motion.vy = height * motion.pitch_rate, -lean * motion.roll_rate
    motion.ax, motion.ay = height * motion.pitch_accel, -lean * motion.roll_accel
    motion.yaw_rate = motion.yaw_accel = 0.0
    motion.tire_x = chassis.mass * motion.ax - motion.push_x
    motion.tire_y = chassis.mass * motion.ay - motion.push_y
    for index in range(chassis.wheel_count):
        state = motion.wheels[index]
        share = state.load / motion.press
        state.angle -= chassis.dt * state.spin
        state.spin = 0.0
        state.fx = share * (motion.tire_x * state.steer_cos + motion.tire_y * state.steer_sin)
        state.fy = share * (motion.tire_y * state.steer_cos - motion.tire_x * state.steer_sin)


@jittable
def sum_tires(chassis: Chassis, motion: Motion) -> float:
    """Set the total tyre force, and return its yaw moment."""
    total_x = total_y = moment = 0.0
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        fx, fy = state.fx, 0.0
        if chassis.level != KINEMATIC:
            fx = state.fx * state.steer_cos - state.fy * state.steer_sin
            fy = state.fx * state.steer_sin + state.fy * state.steer_cos
        total_x += fx
        total_y += fy
        moment += wheel.x * fy - wheel.y * fx
    motion.tire_x, motion.tire_y = total_x, total_y
    return moment


@jittable
def integrate_velocity(chassis: Chassis, motion: Motion, moment: float) -> None:
    dt = chassis.dt
    motion.ax = (motion.tire_x + motion.push_x) / chassis.mass
    vx = motion.vx + dt * motion.ax
    if chassis.level == KINEMATIC:
        motion.yaw_rate = vx * motion.steer_tangent / chassis.wheelbase
        motion.vx, motion.vy = vx, motion.yaw_rate * chassis.pivot
        motion.ax -= motion.yaw_rate * motion.vy
        motion.ay = motion.yaw_rate * vx
        return
    motion.ay = (motion.tire_y + motion.push_y) / chassis.mass
    motion.yaw_accel = moment / chassis.yaw_inertia
    motion.yaw_rate += dt * motion.yaw_accel
    vy = motion.vy + dt * motion.ay
    half = 0.5 * dt * motion.yaw_rate  # Cayley's rotation into the new axes keeps the speed exactly
    scale = 1.0 / (1 + half * half)
    cos, sin = (1 - half * half) * scale, 2 * half * scale
    motion.vx, motion.vy = vx * cos + vy * sin, vy * cos - vx * sin


@jittable
def integrate_pose(
    plane: Plane, chassis: Chassis, motion: Motion, cos_yaw: float, sin_yaw: float
) -> None:
    ground_x, ground_y = ground_velocity(chassis, motion)
    turn = chassis.dt * motion.yaw_rate
    x = chassis.dt * (ground_x - 0.5 * turn * ground_y)  # along the heading at mid-step
    y = chassis.dt * (ground_y + 0.5 * turn * ground_x)
    motion.east, motion.north = place_of(plane, motion, x, y, cos_yaw, sin_yaw)
    motion.yaw += turn
