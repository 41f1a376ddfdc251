"""One substep of a detailed vehicle, in two halves between which users' classes can act.

`find_slips` finds each tyre's load and slips, and `advance` turns their forces into motion. The
wheels, the engine, standstill and all but the free body are those of the plain vehicle.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle import dynamics
from vdsim_ros.vehicle.detail import free_body
from vdsim_ros.vehicle.detail.records import DetailModel, DetailMotion
from vdsim_ros.vehicle.powertrain.battery import draw
from vdsim_ros.vehicle.powertrain.drivetrain import spin_wheels
from vdsim_ros.vehicle.powertrain.motors import drive_motors, report_motors
from vdsim_ros.vehicle.records import SPRUNG, Chassis, Controls, Motion
from vdsim_ros.vehicle.sides import swivel_caster
from vdsim_ros.vehicle.suspension import share_load, suspension_loads
from vdsim_ros.vehicle.tires.transients import age, find_contact, find_force
from vdsim_ros.world.ground.road import Plane, Road
from vdsim_ros.world.ground.terrain import Landscape, friction_scale


@jittable
def start(chassis: Chassis, model: DetailModel, state: DetailMotion) -> None:
    for index in range(chassis.corner_count):
        tire, ageing = state.tires[index], model.axles[index // 2].tire.ageing
        tire.temperature, tire.wear = ageing.start_temperature, ageing.start_wear
        tire.contact.side = 1 if chassis.corners[index].y > 0 else -1
    if model.electric.battery.capacity:
        state.electric.battery.charge = model.electric.battery.start_charge
        draw(model.electric.battery, state.electric.battery, 0.0, 0.0)


@jittable
def find_slips(
    road: Road,
    land: Landscape,
    values: list[float],
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
    steer: float,
) -> None:
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    if steer != motion.steer:
        dynamics.steer_wheels(chassis, motion, steer)
    dynamics.sample_ground(road, plane, chassis, motion, cos_yaw, sin_yaw)
    dynamics.external_forces(plane, chassis, motion, cos_yaw, sin_yaw)
    is_free = chassis.level == SPRUNG and plane.own != 0
    if is_free:
        free_body.touch_ground(road, land, values, chassis, model, plane, motion, state)
        free_body.gather_loads(chassis, plane, motion, state)
    elif chassis.level == SPRUNG:
        suspension_loads(chassis, motion)
    else:
        share_load(chassis, motion)
    for index in range(chassis.wheel_count):
        wheel, own = chassis.wheels[index], motion.wheels[index]
        if land.friction.columns:
            east, north = dynamics.place_of(plane, motion, wheel.x, wheel.y, cos_yaw, sin_yaw)
            own.mu *= friction_scale(land, values, east, north)
        if wheel.caster:
            swivel_caster(chassis, motion, index, *dynamics.ground_velocity(chassis, motion))
        if is_free:
            own.speed, aside = free_body.wheel_velocity(chassis, model, motion, state, index)
        else:
            own.speed, aside = dynamics.hub_velocity(chassis, motion, index)
        per_speed = 1.0 / max(abs(own.speed), chassis.low_speed)
        own.slip_ratio = (own.spin * wheel.radius - own.speed) * per_speed
        own.slip_tangent = aside * per_speed
    for index in range(chassis.corner_count):
        corner, mount, tire = chassis.corners[index], model.mounts[index], state.tires[index]
        own, told = motion.wheels[corner.wheel], state.user[index]
        if not is_free:
            tire.contact.camber = motion.roll - tire.contact.side * mount.camber
        find_contact(chassis, model.axles[index // 2].tire, mount.fit, own, corner.share, tire)
        told.travel, told.travel_rate, told.spin = own.travel, own.lift_rate, own.spin


@jittable
def advance(
    road: Road,
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
    controls: Controls,
) -> None:
    aligning = _tire_forces(chassis, model, motion, state)
    _turn_wheels(chassis, model, motion, state, controls)
    motion.standing = 1 if motion.press > 0 and dynamics.can_stand(chassis, motion) else 0
    moment = dynamics.sum_tires(chassis, motion) + aligning
    if chassis.level == SPRUNG and plane.own:
        if motion.standing:
            dynamics.hold_at_rest(chassis, motion)
        free_body.move_body(road, chassis, model, plane, motion, state)
    else:
        dynamics.move_body(
            plane, chassis, motion, moment, math.cos(motion.yaw), math.sin(motion.yaw)
        )


@jittable
def _tire_forces(
    chassis: Chassis, model: DetailModel, motion: Motion, state: DetailMotion
) -> float:
    """Give each modelled wheel its tyres' forces, and return the sum of the aligning moments.

    The wheels' implicit step also needs a slope of force against slip speed, and the most force that
    a tyre can give. Both come from the tyre's `fit`, and so are the same for every model.
    """
    for index in range(chassis.wheel_count):
        own = motion.wheels[index]
        own.fx = own.fy = own.secant = own.grip = 0.0
    aligning = 0.0
    for index in range(chassis.corner_count):
        mount, tire, kind = model.mounts[index], state.tires[index], model.axles[index // 2].tire
        own, fit, contact = motion.wheels[chassis.corners[index].wheel], mount.fit, tire.contact
        find_force(chassis, kind, fit, tire)
        if kind.ageing.capacity or kind.ageing.life:
            age(chassis, kind.ageing, mount.rolling_resistance, tire)
        fx, fy, bite = tire.force.fx, tire.force.fy, contact.mu * contact.load
        spare = bite * bite - (fy / fit.peak_y) * (fy / fit.peak_y)
        slope = min(
            fit.stiffness_x * max(contact.load / fit.static_load, 1.0),
            max(fit.peak_x * bite, abs(fx)) / max(abs(contact.slip_ratio), 1e-9),
        )
        own.secant += tire.response * slope / max(abs(own.speed), chassis.low_speed)
        own.grip += max(fit.peak_x * math.sqrt(max(spare, 0.0)), abs(fx))
        own.fx += fx
        own.fy += fy
        aligning += tire.force.mz
    return aligning


@jittable
def _turn_wheels(
    chassis: Chassis, model: DetailModel, motion: Motion, state: DetailMotion, controls: Controls
) -> None:
    """Advance the wheels under the engine, the motors or the user's drivetrain."""
    own_drive = model.electric.count > 0 or model.user_drivetrain != 0
    passed = state.controls if own_drive else controls
    if model.electric.count:
        drive_motors(chassis, model.electric, state.electric, motion, controls)
    elif model.user_drivetrain and not controls.direct:
        motion.drive.engine_torque = 0.0
        for index in range(chassis.wheel_count):
            motion.wheels[index].motor_torque = 0.0
        for index in range(chassis.corner_count):
            torque, own = state.user[index].torque, motion.wheels[chassis.corners[index].wheel]
            own.motor_torque += torque
            motion.drive.energy += chassis.dt * torque * own.spin
    if own_drive:
        passed.direct, passed.handbrake = 1, controls.handbrake
    for index in range(chassis.wheel_count):
        wheel, own = chassis.wheels[index], motion.wheels[index]
        if own_drive and not controls.direct:
            own.brake_torque = (controls.brake + own.brake_offset) * wheel.brake_torque
        # The step takes `speed` as the rim speed of no force. Move it, so that the slope passes
        # through the tyre's present force.
        state.hub_speeds[index] = own.speed
        if own.secant > 0:
            own.speed = own.spin * wheel.radius - own.fx / own.secant
    spin_wheels(chassis, motion, passed)
    for index in range(chassis.wheel_count):
        motion.wheels[index].speed = state.hub_speeds[index]
    if model.electric.count:
        report_motors(model.electric, state.electric, motion, chassis.dt)
