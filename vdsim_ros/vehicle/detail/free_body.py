"""The free body of level L3, which may take any slope, and leave the ground.

Each wheel is a point mass at its hub, and travels along the body's z axis. The two wheels of an axle
also swing sideways about its roll centre, by the difference in their travel. The equations are
Kane's, with the mass matrix of the vehicle at rest, and are solved for accelerations relative to free
fall. A tyre is a spring along the normal of the ground under its hub. The body itself touches nothing.

The body's attitude is that of its own `Plane`, with `Motion.yaw` within it, so that `roll`, `pitch`
and `heave` stay 0. The velocities and rates in `Motion` are in body axes, and a wheel's `lift_rate`
is its rate of travel. A vehicle that has tipped over stays as it is.
"""

import math

from vdsim_ros.core.geometry import GRAVITY, Vec3, add, clamp, cross
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.curves import look_up
from vdsim_ros.vehicle.detail.records import (
    HEAVE,
    PITCH,
    ROLL,
    SURGE,
    SWAY,
    TRAVEL,
    YAW,
    DetailModel,
    DetailMotion,
)
from vdsim_ros.vehicle.detail.slope import keep, raise_plane, tilt_plane, vector_of
from vdsim_ros.vehicle.records import Chassis, Motion
from vdsim_ros.vehicle.suspension import STOP_RATE
from vdsim_ros.world.ground.road import Plane, Road, bump_height
from vdsim_ros.world.ground.terrain import Landscape, ground_under

TIPPED = 1.2  # rad from upright


@jittable
def _dot(a: Vec3, b: Vec3) -> float:
    ax, ay, az = a
    bx, by, bz = b
    return ax * bx + ay * by + az * bz


@jittable
def _times(vector: Vec3, scale: float) -> Vec3:
    x, y, z = vector
    return (scale * x, scale * y, scale * z)


@jittable
def _axes(plane: Plane, yaw: float) -> tuple[Vec3, Vec3, Vec3]:
    """The body's x, y and z axes in the map."""
    x = (plane.east_per_x, 0.0, -plane.gravity_x / GRAVITY)
    y = (plane.east_per_y, plane.north_per_y, -plane.gravity_y / GRAVITY)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return add(_times(x, cos), y, sin), add(_times(y, cos), x, -sin), cross(x, y)


@jittable
def _in_map(axes: tuple[Vec3, Vec3, Vec3], vector: Vec3) -> Vec3:
    (ahead, left, up), (x, y, z) = axes, vector
    return add(add(_times(ahead, x), left, y), up, z)


@jittable
def _in_body(axes: tuple[Vec3, Vec3, Vec3], vector: Vec3) -> Vec3:
    ahead, left, up = axes
    return (_dot(ahead, vector), _dot(left, vector), _dot(up, vector))


@jittable
def touch_ground(
    road: Road,
    land: Landscape,
    values: list[float],
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
) -> None:
    """Each tyre's load, and its place and normal."""
    axes, origin = _axes(plane, motion.yaw), (motion.east, motion.north, state.height)
    for index in range(chassis.wheel_count):
        wheel, own, patch = chassis.wheels[index], motion.wheels[index], state.patches[index]
        apart = own.travel - motion.wheels[index ^ 1].travel
        sway = apart * (model.mounts[index].hub_sway - apart / (8 * wheel.y))
        hub = (wheel.x, wheel.y + sway, wheel.radius + own.travel)
        east, north, up = add(origin, _in_map(axes, hub), 1.0)
        height, normal = ground_under(road, land, values, east, north)
        if road.rough:
            height += bump_height(road, east, north)
        keep(patch.up, normal)
        reach = (up - height) * patch.up.z
        own.load = max(wheel.static_load + wheel.tire_spring * (wheel.radius - reach), 0.0)
        keep(patch.place, add((east, north, up), normal, -reach))
        normal = _in_body(axes, normal)
        keep(patch.normal, normal)
        keep(patch.arm, add(hub, normal, -reach))
        patch.arm.z -= chassis.com_height


@jittable
def _contact_sway(chassis: Chassis, model: DetailModel, motion: Motion, index: int) -> float:
    """The mount's figure, for an axle that has already rolled against the body."""
    apart = motion.wheels[index].travel - motion.wheels[index ^ 1].travel
    return model.mounts[index].contact_sway - apart / (4 * chassis.wheels[index].y)


@jittable
def wheel_velocity(
    chassis: Chassis, model: DetailModel, motion: Motion, state: DetailMotion, index: int
) -> tuple[float, float]:
    """Point one wheel by its tables, and give its contact's velocity along it and across it."""
    axle, mount, own = model.axles[index // 2], model.mounts[index], motion.wheels[index]
    patch, contact = state.patches[index], state.tires[index].contact
    cos, sin, normal = own.steer_cos, own.steer_sin, vector_of(patch.normal)
    if axle.toe.count:
        toe = -contact.side * look_up(axle.toe, own.travel)
        cos, sin = (
            cos * math.cos(toe) - sin * math.sin(toe),
            sin * math.cos(toe) + cos * math.sin(toe),
        )
    lean = -contact.side * (mount.camber + look_up(axle.camber, own.travel))
    contact.camber = lean + math.asin(clamp(_dot((-sin, cos, 0.0), normal), -1.0, 1.0))
    ahead = cross((-sin, cos, 0.0), normal)
    ahead = _times(ahead, 1.0 / math.sqrt(_dot(ahead, ahead) + 1e-18))
    keep(patch.ahead, ahead)
    sway = _contact_sway(chassis, model, motion, index)
    sway *= own.lift_rate - motion.wheels[index ^ 1].lift_rate
    turning = cross((motion.roll_rate, motion.pitch_rate, motion.yaw_rate), vector_of(patch.arm))
    velocity = add((motion.vx, motion.vy + sway, motion.heave_rate + own.lift_rate), turning, 1.0)
    return _dot(velocity, ahead), _dot(velocity, cross(normal, ahead))


@jittable
def gather_loads(chassis: Chassis, plane: Plane, motion: Motion, state: DetailMotion) -> None:
    """Begin the sum of forces with the air's. Leave in `push` all that the tyres must hold."""
    for index in range(TRAVEL + chassis.wheel_count):
        state.forces[index] = 0.0
    fall_x, fall_y, fall_z = _gravity(plane, motion.yaw)
    state.forces[SURGE] = motion.push_x - chassis.mass * fall_x
    state.forces[SWAY] = motion.push_y - chassis.mass * fall_y
    state.forces[HEAVE] = -motion.press - chassis.mass * fall_z
    motion.press = 0.0
    for index in range(chassis.wheel_count):
        load, normal = motion.wheels[index].load, state.patches[index].normal
        motion.push_x += load * normal.x
        motion.push_y += load * normal.y
        motion.press += load


@jittable
def _gravity(plane: Plane, yaw: float) -> Vec3:
    cos, sin = math.cos(yaw), math.sin(yaw)
    x, y = plane.gravity_x, plane.gravity_y
    return (x * cos + y * sin, y * cos - x * sin, -plane.gravity_normal)


@jittable
def _push_body(state: DetailMotion, force: Vec3, arm: Vec3, moment: Vec3) -> None:
    (x, y, z), (roll, pitch, yaw) = force, add(moment, cross(arm, force), 1.0)
    state.forces[SURGE] += x
    state.forces[SWAY] += y
    state.forces[HEAVE] += z
    state.forces[ROLL] += roll
    state.forces[PITCH] += pitch
    state.forces[YAW] += yaw


@jittable
def _push_wheel(state: DetailMotion, index: int, force: Vec3, sway: float) -> None:
    _, aside, up = force
    state.forces[TRAVEL + index] += up + sway * aside
    state.forces[TRAVEL + (index ^ 1)] -= sway * aside


@jittable
def _sum_forces(chassis: Chassis, model: DetailModel, motion: Motion, state: DetailMotion) -> None:
    """Those of the tyres and the suspension, and the centrifugal and Coriolis forces."""
    body, rates = model.body, (motion.roll_rate, motion.pitch_rate, motion.yaw_rate)
    momentum = (
        body.roll_inertia * motion.roll_rate,
        body.pitch_inertia * motion.pitch_rate,
        body.yaw_inertia * motion.yaw_rate,
    )
    centre = (body.x, body.y, body.z)
    outward = _times(cross(rates, cross(rates, centre)), -chassis.sprung_mass)
    _push_body(state, outward, centre, cross(momentum, rates))
    for index in range(chassis.wheel_count):
        wheel, mount, patch = chassis.wheels[index], model.mounts[index], state.patches[index]
        own, other = motion.wheels[index], motion.wheels[index ^ 1]
        normal, ahead = vector_of(patch.normal), vector_of(patch.ahead)
        force = add(add(_times(normal, own.load), ahead, own.fx), cross(normal, ahead), own.fy)
        _push_body(state, force, vector_of(patch.arm), _times(normal, state.tires[index].force.mz))
        _push_wheel(state, index, force, _contact_sway(chassis, model, motion, index))
        hub = (wheel.x, wheel.y, wheel.radius - chassis.com_height)
        moving = (0.0, mount.hub_sway * (own.lift_rate - other.lift_rate), own.lift_rate)
        outward = _times(cross(rates, add(cross(rates, hub), moving, 2.0)), -wheel.mass)
        _push_body(state, outward, hub, (0.0, 0.0, 0.0))
        _push_wheel(state, index, outward, mount.hub_sway)
        spring = wheel.spring * own.travel + wheel.damper * own.lift_rate
        overtravel = own.travel - clamp(own.travel, -wheel.max_drop, wheel.max_raise)
        state.forces[TRAVEL + index] -= (
            (wheel.static_load - wheel.mass * GRAVITY)
            + (state.user[index].force if model.user_suspension else spring)
            + wheel.anti_roll * (own.travel - other.travel)
            + STOP_RATE * wheel.tire_spring * overtravel
        )


@jittable
def _accelerate(
    chassis: Chassis, model: DetailModel, plane: Plane, motion: Motion, state: DetailMotion
) -> None:
    """Fill `changes` with the accelerations. A standing vehicle rocks about the ground."""
    count, changes, rows = TRAVEL + chassis.wheel_count, state.changes, model.body.rows
    for row in range(count):
        total, mobility = 0.0, rows[row].mobility
        for column in range(count):
            total += mobility[column] * state.forces[column]
        changes[row] = total
    fall_x, fall_y, fall_z = _gravity(plane, motion.yaw)
    changes[SURGE] += fall_x
    changes[SWAY] += fall_y
    changes[HEAVE] += fall_z
    if motion.standing:
        surge = changes[SURGE] - chassis.com_height * changes[PITCH]
        sway, yaw = changes[SWAY] + chassis.com_height * changes[ROLL], changes[YAW]
        for row in range(count):
            held = rows[row]
            changes[row] -= held.by_surge * surge + held.by_sway * sway + held.by_yaw * yaw


@jittable
def move_body(
    road: Road,
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
) -> None:
    """One substep, by semi-implicit Euler."""
    dt, changes, height = chassis.dt, state.changes, chassis.com_height
    _sum_forces(chassis, model, motion, state)
    _accelerate(chassis, model, plane, motion, state)
    motion.ax, motion.ay, motion.heave_accel = changes[SURGE], changes[SWAY], changes[HEAVE]
    motion.roll_accel, motion.pitch_accel = changes[ROLL], changes[PITCH]
    motion.yaw_accel = changes[YAW]
    motion.roll_rate += dt * motion.roll_accel
    motion.pitch_rate += dt * motion.pitch_accel
    motion.yaw_rate += dt * motion.yaw_accel
    rates = (motion.roll_rate, motion.pitch_rate, motion.yaw_rate)
    velocity = (motion.vx, motion.vy, motion.heave_rate)
    velocity = add(velocity, (motion.ax, motion.ay, motion.heave_accel), dt)
    turn = cross(rates, velocity)  # into the new axes, to second order
    velocity = add(add(velocity, turn, -dt), cross(rates, turn), dt * dt / 2)
    motion.vx, motion.vy, motion.heave_rate = velocity
    if motion.standing:
        motion.vx, motion.vy = height * motion.pitch_rate, -height * motion.roll_rate
        motion.yaw_rate = 0.0
    plane.sway = 0.0
    for index in range(chassis.wheel_count):
        own = motion.wheels[index]
        own.lift_rate += dt * changes[TRAVEL + index]
        own.travel += dt * own.lift_rate
        swinging = chassis.wheels[index].mass * model.mounts[index].hub_sway
        swinging -= chassis.wheels[index ^ 1].mass * model.mounts[index ^ 1].hub_sway
        plane.sway += swinging * own.lift_rate / chassis.mass
    _move_pose(road, chassis, plane, motion, state)


@jittable
def _move_pose(
    road: Road, chassis: Chassis, plane: Plane, motion: Motion, state: DetailMotion
) -> None:
    dt, height = chassis.dt, chassis.com_height
    cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
    bank_rate = motion.roll_rate * cos - motion.pitch_rate * sin
    pitch_rate = (motion.roll_rate * sin + motion.pitch_rate * cos) / plane.north_per_y
    motion.yaw += dt * (motion.yaw_rate + pitch_rate * math.sin(plane.bank))
    tilt_plane(road, plane, plane.pitch + dt * pitch_rate, plane.bank + dt * bank_rate)
    axes = _axes(plane, motion.yaw)
    ahead, aside = motion.vx - height * motion.pitch_rate, motion.vy + height * motion.roll_rate
    motion.east, motion.north, state.height = add(
        (motion.east, motion.north, state.height),
        _in_map(axes, (ahead, aside, motion.heave_rate)),
        dt,
    )
    raise_plane(plane, motion, state.height)
    plane.center_east, plane.center_north, _ = _in_map(axes, (0.0, 0.0, height))
    if plane.gravity_normal < GRAVITY * math.cos(TIPPED):
        state.tipped = 1


@jittable
def lie_still(chassis: Chassis, plane: Plane, motion: Motion, state: DetailMotion) -> None:
    motion.vx = motion.vy = motion.heave_rate = plane.sway = 0.0
    motion.roll_rate = motion.pitch_rate = motion.yaw_rate = 0.0
    motion.ax = motion.ay = motion.heave_accel = 0.0
    motion.roll_accel = motion.pitch_accel = motion.yaw_accel = 0.0
    battery = state.electric.battery
    battery.power = battery.current = 0.0
    for index in range(chassis.wheel_count):
        own = motion.wheels[index]
        own.spin = own.load = own.fx = own.fy = own.lift_rate = own.drive_torque = 0.0
