"""Lower any rung of the command ladder to steering and pedals, once a tick (VDSim's cascade).

Speed goes through a PI loop to an acceleration, and that through a PID loop with feed-forward to a
pedal. The guide's gains suit a car that a full pedal accelerates by about 4.2 m/s², so the pedal is
scaled down where the engine or the brakes can give more. Unless it is eased, a commanded acceleration
takes its feed-forward from the vehicle's figures, and the loop corrects only what the pedals' lag
does not explain. The loops use the true speed and yaw rate, as a vehicle's own controller would.
Torques and forces pass through the pedal channels as shares of a reference, and are split among the
wheels.
"""

import math
from typing import Annotated

from vdsim_ros.control.accel_model import force_for, pedal_for, pedal_forces
from vdsim_ros.control.settings import CascadeGains
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.powertrain.gearbox import drive_force
from vdsim_ros.vehicle.records import Chassis, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS

STEER, YAW_RATE, CURVATURE = range(3)
PEDALS, ACCEL, SPEED, FORCE, TORQUES, WHEEL_TORQUES = range(6)
_CRAWL = 0.1  # m/s, under which the car counts as stopped
_YAW_INTEGRAL_LIMIT = 5.0  # rad


class Command(Record):
    """`forward` is the throttle, or the acceleration, speed, force or drive torque of the mode."""

    lateral_mode: int
    lateral: float
    forward_mode: int
    forward: float
    brake: float  # pedal or torque; with an acceleration, whether it is eased
    handbrake: float
    gear: int
    azimuth: float
    elevation: float
    ending: int  # whether the end of its path is near, so that `ending_speed` takes the place of `forward`
    ending_speed: float


FIELD_NUMBERS = {name: number for number, name in enumerate(Command.__annotations__)}
LATERAL_FIELDS, FORWARD_FIELDS, ENDING_FIELDS = (
    slice(FIELD_NUMBERS[first], FIELD_NUMBERS[last] + 1)
    for first, last in (
        ("lateral_mode", "lateral"),
        ("forward_mode", "brake"),
        ("ending", "ending_speed"),
    )
)


@jittable
def forward_of(command: Command) -> tuple[int, float, float]:
    """The longitudinal mode that is in force, and its two amounts."""
    if command.ending:
        return SPEED, command.ending_speed, 0.0
    return command.forward_mode, command.forward, command.brake


def force_command(steer: float, force: float, gear: int) -> tuple[float, ...]:
    """The values of a `Command` of a steering angle and a total force."""
    brake = handbrake = azimuth = elevation = ending_speed = 0.0
    return (STEER, steer, FORCE, force, brake, handbrake, gear, azimuth, elevation, 0, ending_speed)


class WheelCommand(Record):
    motor: float
    brake: float


class Demand(Record):
    """What the actuators are asked for."""

    steer: float
    throttle: float
    brake: float
    azimuth: float
    elevation: float
    handbrake: float
    gear: int
    direct: int


class Pedal(Record):
    """What the cascade allows for in a pedal's actuator."""

    dead_zone: float
    delay: float  # two lags, each as the share of a step that it makes in a tick
    lag: float


class Cascade(Record):
    """The gains and limits of the loops."""

    dt: float
    speed_kp: float
    speed_ki: float
    speed_limit: float
    accel_clamp: float
    accel_kp: float
    accel_ki: float
    accel_kd: float
    accel_kff: float
    accel_limit: float
    accel_filter: float
    unit_force: float
    from_model: int
    throttle: Pedal
    brake: Pedal
    yaw_kp: float
    yaw_ki: float
    drive_reference: float
    brake_reference: float


class TorqueShare(Record):
    """A wheel's share of the last drive and brake torques that were not zero."""

    drive: float
    brake: float
    regen: float  # negative torque, which no actuator delays


class CascadeState(Record):
    """What the loops remember."""

    last_speed: float
    accel: float
    accel_error: float
    speed_integral: float
    accel_integral: float
    yaw_integral: float
    by_model: int  # whether the last tick held an acceleration by the vehicle's figures
    due_demand: float  # the command, as it should have reached the pedals by now
    due_accel: float  # what they should give
    due_measure: float  # and what `accel` should then read
    speed_goal: float  # of a vehicle that turns by its sides
    turn_goal: float
    splits: Annotated[list[TorqueShare], MAX_WHEELS]


class WheelCommands(Record):
    wheels: Annotated[list[WheelCommand], MAX_WHEELS]


def build_cascade(gains: CascadeGains, chassis: Chassis, dt: float) -> Cascade:
    tau = gains.ax.filter_tau_s
    return Cascade(
        dt=dt,
        speed_kp=gains.vx.kp,
        speed_ki=gains.vx.ki,
        speed_limit=gains.vx.i_max,
        accel_clamp=gains.vx.ax_clamp,
        accel_kp=gains.ax.kp,
        accel_ki=gains.ax.ki,
        accel_kd=gains.ax.kd,
        accel_kff=gains.ax.kff,
        accel_limit=gains.ax.i_max,
        accel_filter=min(-math.expm1(-dt / tau) if tau else 1.0, 0.3),  # more would ring
        unit_force=gains.ax.unit_accel * chassis.mass,
        from_model=int(gains.ax.from_model),
        yaw_kp=gains.yaw_kp,
        yaw_ki=gains.yaw_ki,
        drive_reference=chassis.engine.max_torque * chassis.gearbox.ratios[0]
        or chassis.weight * chassis.drive_radius,
        brake_reference=chassis.brake_total or chassis.weight * chassis.drive_radius,
    )


def build_pedal(dead_zone: float, delay_s: float, lag_s: float, dt: float) -> Pedal:
    return Pedal(dead_zone=dead_zone, delay=dt / (dt + delay_s), lag=dt / (dt + lag_s))


@jittable
def steering_for(wheelbase: float, understeer: float, curvature: float, speed: float) -> float:
    """The steady angle that holds `curvature`, for a linear single-track car."""
    return math.atan(wheelbase * curvature) + max(understeer, 0.0) * speed * speed * curvature


@jittable
def lower(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    command: Command,
    torques: WheelCommands,
    out: Demand,
) -> None:
    """Turn the held command into this tick's demand on the actuators."""
    change = (motion.vx - state.last_speed) / cascade.dt
    # A gear change cuts the drive for a moment. Answering that would floor the throttle.
    if motion.drive.gear == motion.drive.next_gear or not out.throttle:
        state.accel += cascade.accel_filter * (change - state.accel)
    state.last_speed = motion.vx
    steer = _steer(cascade, state, chassis, motion, command) if chassis.max_steer else 0.0
    out.steer = clamp(steer, -chassis.max_steer, chassis.max_steer)
    out.azimuth, out.elevation = command.azimuth, command.elevation
    out.handbrake, out.gear = clamp(command.handbrake, 0.0, 1.0), command.gear
    mode, forward, eased = forward_of(command)
    out.direct = 1 if mode >= FORCE else 0
    if mode != SPEED:
        state.speed_integral = 0.0
    by_model = 1 if mode == ACCEL and cascade.from_model and not eased else 0
    if chassis.sides.top_speed and not out.direct:
        return  # `lower_to_sides` does the rest
    if by_model != state.by_model:
        _hand_over(cascade, state, chassis, motion, by_model, out)
    if by_model:
        _meet_accel(cascade, state, chassis, motion, forward, out)
    elif mode == SPEED:
        _hold_speed(cascade, state, chassis, motion, forward, out)
    elif mode == ACCEL:
        _hold_accel(cascade, state, chassis, motion, command.forward, out)
    else:
        state.accel_integral = 0.0
        if mode == PEDALS:
            out.throttle, out.brake = (
                clamp(command.forward, 0.0, 1.0),
                clamp(command.brake, 0.0, 1.0),
            )
        elif mode == WHEEL_TORQUES:
            _split_wheels(cascade, state, chassis, torques, out)
        else:
            _split_totals(cascade, state, chassis, command, out)


@jittable
def _steer(
    cascade: Cascade, state: CascadeState, chassis: Chassis, motion: Motion, command: Command
) -> float:
    if command.lateral_mode != YAW_RATE:
        state.yaw_integral = 0.0
        if command.lateral_mode == STEER:
            return command.lateral
        return steering_for(chassis.wheelbase, chassis.understeer, command.lateral, motion.vx)
    direction = -1.0 if motion.vx < -_CRAWL else 1.0
    speed = max(abs(motion.vx), 5 * _CRAWL)
    error = direction * (command.lateral - motion.yaw_rate)
    steer = steering_for(
        chassis.wheelbase, chassis.understeer, direction * command.lateral / speed, motion.vx
    )
    feedback = min(cascade.yaw_kp, 0.8 * chassis.wheelbase / speed)  # a loop gain of 1 rings at K
    steer += feedback * error + cascade.yaw_ki * state.yaw_integral
    if abs(steer) < chassis.max_steer and abs(motion.vx) > _CRAWL:
        limit = _YAW_INTEGRAL_LIMIT
        state.yaw_integral = clamp(state.yaw_integral + cascade.dt * error, -limit, limit)
    return steer


@jittable
def _hold_speed(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    speed: float,
    out: Demand,
) -> None:
    """A speed of the other sign stops the car first, and then changes gear."""
    backward = motion.drive.next_gear < 0
    stopped = abs(motion.vx) < _CRAWL
    if speed and (stopped or (speed < 0) == (motion.vx < 0)):
        backward = speed < 0
    out.gear = -1 if backward else max(out.gear, 1)
    direction = -1.0 if backward else 1.0
    if not speed and abs(motion.vx) < 3 * _CRAWL:
        state.speed_integral = state.accel_integral = 0.0
        out.throttle, out.brake = (
            0.0,
            cascade.unit_force / max(chassis.brake_force, cascade.unit_force),
        )
        return
    error = direction * (speed - motion.vx)
    wanted = cascade.speed_kp * error + cascade.speed_ki * state.speed_integral
    if abs(wanted) < cascade.accel_clamp:
        limit = cascade.speed_limit
        state.speed_integral = clamp(state.speed_integral + cascade.dt * error, -limit, limit)
    _hold_accel(
        cascade,
        state,
        chassis,
        motion,
        clamp(wanted, -cascade.accel_clamp, cascade.accel_clamp),
        out,
    )


@jittable
def _hold_accel(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    accel: float,
    out: Demand,
) -> None:
    """`accel` counts in the direction of the gear, so a negative one always brakes."""
    error = accel - (-state.accel if out.gear < 0 else state.accel)
    rate = (error - state.accel_error) / cascade.dt
    state.accel_error = error
    if motion.standing and accel > 0:
        state.accel_integral = max(state.accel_integral, 0.0)
    if motion.drive.gear == motion.drive.next_gear or error < 0:  # no wind-up during a shift
        limit = cascade.accel_limit
        state.accel_integral = clamp(state.accel_integral + cascade.dt * error, -limit, limit)
    effort = (
        cascade.accel_kp * error
        + cascade.accel_ki * state.accel_integral
        + cascade.accel_kd * rate
        + cascade.accel_kff * accel
    )
    pull = max(drive_force(chassis, motion, motion.drive.next_gear, 1.0), cascade.unit_force)
    hold = max(chassis.brake_force, cascade.unit_force)
    out.throttle = clamp(effort * cascade.unit_force / pull, 0.0, 1.0)
    out.brake = clamp(-effort * cascade.unit_force / hold, 0.0, 1.0)


@jittable
def _hand_over(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    by_model: int,
    out: Demand,
) -> None:
    """The guide's loop holds the speed by its integral, which the other has no need to."""
    direction = -1.0 if out.gear < 0 else 1.0
    state.by_model, state.accel_integral, state.accel_error = by_model, 0.0, 0.0
    state.due_demand = state.due_accel = state.due_measure = direction * state.accel
    if cascade.accel_ki and not by_model:
        coasting, _, _ = pedal_forces(chassis, motion)
        effort = (force_for(chassis, motion, 0.0, direction) - coasting) / cascade.unit_force
        limit = cascade.accel_limit
        state.accel_integral = clamp(effort / cascade.accel_ki, -limit, limit)


@jittable
def _meet_accel(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    accel: float,
    out: Demand,
) -> None:
    """`accel` counts in the direction of the gear. A negative one holds a car that has stopped."""
    direction = -1.0 if out.gear < 0 else 1.0
    coasting, pull, hold = pedal_forces(chassis, motion)
    force = force_for(chassis, motion, accel, direction) - coasting
    if (accel < 0 and direction * motion.vx < _CRAWL) or (accel == 0 and motion.standing):
        state.accel_integral = state.accel_error = 0.0
        state.due_demand = state.due_accel = state.due_measure = 0.0
        force = min(force, chassis.mass * accel - abs(motion.push_x))
    else:
        error = state.due_measure - direction * state.accel
        pedal = cascade.throttle if force > 0 else cascade.brake
        state.due_demand += pedal.delay * (accel - state.due_demand)
        state.due_accel += pedal.lag * (state.due_demand - state.due_accel)
        state.due_measure += cascade.accel_filter * (state.due_accel - state.due_measure)
        is_spent = out.throttle >= 1 or motion.drive.gear != motion.drive.next_gear
        if not (is_spent if error > 0 else out.brake >= 1):
            limit = cascade.accel_limit
            state.accel_integral = clamp(state.accel_integral + cascade.dt * error, -limit, limit)
        effort = cascade.accel_kp * error + cascade.accel_ki * state.accel_integral
        effort += cascade.accel_kd * (error - state.accel_error) / cascade.dt
        force += effort * cascade.unit_force
        state.accel_error = error
    out.throttle = pedal_for(force, pull, cascade.throttle.dead_zone)
    out.brake = pedal_for(-force, hold, cascade.brake.dead_zone)


@jittable
def _split_totals(
    cascade: Cascade, state: CascadeState, chassis: Chassis, command: Command, out: Demand
) -> None:
    drive, brake = command.forward, max(command.brake, 0.0)
    if command.forward_mode == FORCE:
        drive = max(command.forward, 0.0) * chassis.drive_radius
        radius = chassis.brake_total / chassis.brake_force if chassis.brake_force else 0.0
        brake = max(-command.forward, 0.0) * radius
    default_splits(state, chassis)
    for index in range(chassis.wheel_count):
        state.splits[index].regen = min(drive, 0.0) * state.splits[index].drive
    out.throttle = max(drive, 0.0) / cascade.drive_reference
    out.brake = brake / cascade.brake_reference


@jittable
def default_splits(state: CascadeState, chassis: Chassis) -> None:
    for index in range(chassis.wheel_count):
        wheel, split = chassis.wheels[index], state.splits[index]
        split.drive = wheel.drive_share
        split.brake = wheel.brake_torque / chassis.brake_total if chassis.brake_total else 0.0


@jittable
def _split_wheels(
    cascade: Cascade, state: CascadeState, chassis: Chassis, torques: WheelCommands, out: Demand
) -> None:
    drive = brake = 0.0
    for index in range(chassis.corner_count):
        drive += max(torques.wheels[index].motor, 0.0)
        brake += max(torques.wheels[index].brake, 0.0)
    for index in range(chassis.wheel_count):
        split = state.splits[index]
        split.regen = 0.0
        split.drive = 0.0 if drive else split.drive
        split.brake = 0.0 if brake else split.brake
    for index in range(chassis.corner_count):
        given, split = torques.wheels[index], state.splits[chassis.corners[index].wheel]
        split.regen += min(given.motor, 0.0)
        split.drive += max(given.motor, 0.0) / drive if drive else 0.0
        split.brake += max(given.brake, 0.0) / brake if brake else 0.0
    out.throttle, out.brake = drive / cascade.drive_reference, brake / cascade.brake_reference
