"""Each sensor group's reading, and the estimate that planners see, once a tick.

A reading is the true value at the sensor's mounting, then a lag, a bias, a bias walk and white
noise (VDSim's guide, section 9). The lag starts from the first true value. The estimate is the true
`base_link` plus each group's latest error: it stands for a filter that has removed the lever arms.
The accelerometer follows REP 145, and reads +g upward at rest.
"""

import math
from typing import Annotated

from vdsim_ros.core.geometry import (
    Quat,
    Vec3,
    add,
    compose,
    cross,
    inverse,
    rotate,
    wrap,
)
from vdsim_ros.core.seeds import Stream, normal, stream
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.sensors.settings import GROUPS, SensorParams
from vdsim_ros.sensors.tooth_ring import Ring, RingState, count_teeth
from vdsim_ros.vehicle.readout import BodyState, Summary, orientation_of, position_of, to_body
from vdsim_ros.vehicle.records import Chassis, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS
from vdsim_ros.world.ground.road import Plane

ACCEL, GYRO, WHEELS, STEER, POSITION, VELOCITY, HEADING, ENCODERS, WIND = range(len(GROUPS))
_X, _Y, _Z = range(3)


class Sensor(Record):
    """The constants of one group: its errors, its rate and its mounting."""

    lag: float  # share of the gap closed in a tick; 0 when it is off
    bias: float
    walk: float  # standard deviation in a tick
    wander: float  # standard deviation of a first-order Gauss-Markov error
    memory: float  # share of that error that is left after a tick
    noise: float
    per_tick: float  # samples
    x: float
    y: float
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    yaw: float


class SensorAxis(Record):
    """The state of one measured number."""

    reading: float
    error: float
    lagged: float
    walk: float
    wander: float


class SensorState(Record):
    random: Stream
    started: int
    sampled: int  # the tick of the newest sample
    axes: Annotated[list[SensorAxis], MAX_WHEELS]


class SensorModels(Record):
    groups: Annotated[list[Sensor], len(GROUPS)]
    ring: Ring


class SensorStates(Record):
    estimate: BodyState
    groups: Annotated[list[SensorState], len(GROUPS)]
    rings: Annotated[list[RingState], MAX_WHEELS]


def build_sensors(params: SensorParams, dt: float) -> SensorModels:
    groups = []
    for name in GROUPS:
        given, mount = getattr(params, name), params.mount_of(name)
        sensor = Sensor(
            lag=-math.expm1(-dt / given.lag_tau_s) if given.lag_tau_s else 0.0,
            bias=given.bias,
            walk=given.bias_rw * math.sqrt(dt),
            wander=given.wander_std,
            memory=math.exp(-dt / given.wander_tau_s),
            noise=given.noise_std,
            per_tick=min(given.rate_hz * dt, 1.0) or 1.0,
            x=mount.x,
            y=mount.y,
            z=mount.z,
            yaw=mount.yaw,
        )
        sensor.qx, sensor.qy, sensor.qz, sensor.qw = mount.rotation()
        groups.append(sensor)
    teeth, timeout = params.wheel_speed.teeth, params.wheel_speed.pulse_timeout_s
    ring = Ring(pitch=math.tau / teeth if teeth else 0.0, timeout=timeout, dt=dt)
    return SensorModels(groups=groups, ring=ring)


def sensor_streams(seed: int, owner: str) -> list[Stream]:
    return [stream(seed, f"{owner}/{name}") for name in GROUPS]


@jittable
def _schedule(sensor: Sensor, state: SensorState, tick: int) -> None:
    count = math.floor(tick * sensor.per_tick + 1e-9)
    if not state.started or count != math.floor((tick - 1) * sensor.per_tick + 1e-9):
        state.sampled = tick


@jittable
def measure(sensor: Sensor, state: SensorState, tick: int, index: int, truth: float) -> None:
    """Pass one true value through the lag and the errors, and keep it if a sample is due."""
    axis = state.axes[index]
    lagging = sensor.lag != 0 and state.started != 0
    axis.lagged = axis.lagged + sensor.lag * (truth - axis.lagged) if lagging else truth
    if sensor.walk:
        axis.walk += sensor.walk * normal(state.random)
    if sensor.wander:
        kept = sensor.memory if state.started else 0.0
        axis.wander = kept * axis.wander + math.sqrt(1 - kept * kept) * normal(state.random)
    if state.sampled == tick:
        noise = sensor.noise * normal(state.random) if sensor.noise else 0.0
        noise += sensor.wander * axis.wander
        axis.reading = axis.lagged + (sensor.bias + axis.walk + noise)
        axis.error = axis.reading - truth


@jittable
def _measure_vector(
    sensors: SensorModels, states: SensorStates, group: int, tick: int, truth: Vec3
) -> Vec3:
    """Returns the error."""
    sensor, state = sensors.groups[group], states.groups[group]
    for index, value in enumerate(truth):
        measure(sensor, state, tick, index, value)
    return (state.axes[_X].error, state.axes[_Y].error, state.axes[_Z].error)


@jittable
def _arm(sensor: Sensor) -> Vec3:
    return (sensor.x, sensor.y, sensor.z)


@jittable
def _turn(sensor: Sensor) -> Quat:
    return (sensor.qx, sensor.qy, sensor.qz, sensor.qw)


@jittable
def _specific_force(
    plane: Plane, chassis: Chassis, motion: Motion, truth: BodyState, at: Vec3
) -> Vec3:
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    aside = motion.ay - (chassis.com_height - chassis.roll_height) * motion.roll_accel
    force = (
        motion.ax - plane.gravity_x * cos_yaw - plane.gravity_y * sin_yaw,
        aside - plane.gravity_y * cos_yaw + plane.gravity_x * sin_yaw,
        motion.heave_accel + plane.gravity_normal,
    )
    arm = add(at, (-chassis.rear, 0.0, -chassis.com_height), 1.0)
    rate = (truth.wx, truth.wy, truth.wz)
    swing = cross((motion.roll_accel, motion.pitch_accel, motion.yaw_accel), arm)
    return add(to_body(motion, force), add(swing, cross(rate, cross(rate, arm)), 1.0), 1.0)


@jittable
def sense(
    plane: Plane,
    chassis: Chassis,
    motion: Motion,
    truth: BodyState,
    summary: Summary,
    encoders: tuple[float, float],
    sensors: SensorModels,
    states: SensorStates,
    tick: int,
) -> None:
    """Measure every group for this tick, and update the estimate."""
    for group in range(WIND + 1):
        _schedule(sensors.groups[group], states.groups[group], tick)
    for index in range(chassis.corner_count):
        wheel = motion.wheels[chassis.corners[index].wheel]
        spin = wheel.spin
        if sensors.ring.pitch:
            spin = count_teeth(sensors.ring, states.rings[index], wheel.angle, spin)
        measure(sensors.groups[WHEELS], states.groups[WHEELS], tick, index, spin)
    for index in range(chassis.corner_count if states.rings[0].pitch != sensors.ring.pitch else 0):
        states.rings[index].pitch = 0.0  # the ring has been taken away
    measure(sensors.groups[STEER], states.groups[STEER], tick, 0, summary.steer)
    for index, angle in enumerate(encoders):
        measure(sensors.groups[ENCODERS], states.groups[ENCODERS], tick, index, angle)
    chip = sensors.groups[ACCEL]
    force = _specific_force(plane, chassis, motion, truth, _arm(chip))
    _measure_vector(sensors, states, ACCEL, tick, rotate(inverse(_turn(chip)), force))
    air = rotate(inverse(orientation_of(truth)), (plane.wind_east, plane.wind_north, 0.0))
    _measure_vector(sensors, states, WIND, tick, add(air, (truth.vx, truth.vy, truth.vz), -1.0))
    _estimate(truth, summary.yaw, sensors, states, tick)
    for group in range(WIND + 1):
        states.groups[group].started = 1


@jittable
def _estimate(
    truth: BodyState, yaw: float, sensors: SensorModels, states: SensorStates, tick: int
) -> None:
    out, orientation = states.estimate, orientation_of(truth)
    linear, angular = (truth.vx, truth.vy, truth.vz), (truth.wx, truth.wy, truth.wz)

    turn = _turn(sensors.groups[GYRO])
    error = _measure_vector(sensors, states, GYRO, tick, rotate(inverse(turn), angular))
    out.wx, out.wy, out.wz = add(angular, rotate(turn, error), 1.0)

    arm = _arm(sensors.groups[POSITION])
    antenna = add(position_of(truth), rotate(orientation, arm), 1.0)
    error = _measure_vector(sensors, states, POSITION, tick, antenna)
    out.x, out.y, out.z = add(position_of(truth), error, 1.0)

    moving = rotate(orientation, add(linear, cross(angular, arm), 1.0))
    error = _measure_vector(sensors, states, VELOCITY, tick, moving)
    out.vx, out.vy, out.vz = add(linear, rotate(inverse(orientation), error), 1.0)

    compass, state = sensors.groups[HEADING], states.groups[HEADING]
    heading = state.axes[0]
    heading.lagged = yaw + wrap(heading.lagged - yaw)  # the lag takes the short way round
    measure(compass, state, tick, 0, yaw)
    off = 0.5 * (heading.error + compass.yaw)
    out.qx, out.qy, out.qz, out.qw = compose((0.0, 0.0, math.sin(off), math.cos(off)), orientation)
