"""The true state in the forms that leave the kernel, worked out once a tick."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.core.geometry import Quat, Vec3, compose, from_euler, inverse, rotate, to_euler
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.dynamics import ground_velocity, place_of
from vdsim_ros.vehicle.records import SPRUNG, Chassis, Controls, Motion
from vdsim_ros.world.ground.road import Plane, Road, normal_at, plane_height, tilt_of


class BodyState(Record):
    """`base_link` in the map, with its velocities in its own axes."""

    x: float
    y: float
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    vx: float
    vy: float
    vz: float
    wx: float
    wy: float
    wz: float


class Summary(Record):
    """`base_link` and the drivetrain. Velocities and accelerations lie in the road's plane."""

    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    ax: float
    ay: float
    roll: float
    pitch: float
    steer: float
    throttle: float
    brake: float
    z: float
    gear: int
    engine_speed: float
    engine_torque: float
    clutch_torque: float
    drive_energy: float


class Center(Record):
    """The centre of mass. `psi` does not wrap."""

    X: float
    Y: float
    psi: float
    vx: float
    vy: float
    r: float
    ax: float
    ay: float
    beta: float
    roll: float
    pitch: float
    delta_rw: float


class Tire(Record):
    """Forces in the wheel's axes. A positive `alpha` slides left, and gives a negative `Fy`."""

    Fx: float
    Fy: float
    Fz: float
    alpha: float
    kappa: float
    mu: float


class Contact(Record):
    """The rest of a wheel's state. `surface` is 0 on the road itself, else a patch's number."""

    spin: float
    angle: float
    steer: float
    travel: float
    drive_torque: float
    brake_torque: float
    in_air: int
    surface: int
    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float


class WheelState(NamedTuple):
    """Forces in N, in the wheel's axes. `surface` is 0 on the road itself, else a patch's number.

    `angle` is the wheel's rotation, `travel` its suspension's compression, and x, y, z and the
    normal are those of its contact with the ground.
    """

    fx: float
    fy: float
    fz: float
    alpha: float
    kappa: float
    mu: float
    spin: float
    angle: float
    steer: float
    travel: float
    drive_torque: float
    brake_torque: float
    in_air: int
    surface: int
    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float


def pose_and_twist(frame: Sequence[float]) -> tuple[Vec3, Quat, Vec3, Vec3]:
    """Position, orientation, linear and angular velocity, from the values of a `BodyState`."""
    x, y, z, qx, qy, qz, qw, vx, vy, vz, wx, wy, wz = frame
    return (x, y, z), (qx, qy, qz, qw), (vx, vy, vz), (wx, wy, wz)


@jittable
def position_of(frame: BodyState) -> Vec3:
    return (frame.x, frame.y, frame.z)


@jittable
def orientation_of(frame: BodyState) -> Quat:
    return (frame.qx, frame.qy, frame.qz, frame.qw)


@jittable
def to_body(motion: Motion, vector: Vec3) -> Vec3:
    """From the axes that lie in the road's plane to those that roll and pitch with the body."""
    if motion.roll == 0 and motion.pitch == 0:
        return vector
    return rotate(inverse(from_euler(motion.roll, motion.pitch, 0.0)), vector)


@jittable
def read_body(
    plane: Plane,
    chassis: Chassis,
    motion: Motion,
    controls: Controls,
    frame: BodyState,
    out: Summary,
) -> None:
    """Fill `frame` and `out` with the true state of `base_link`."""
    cos_yaw, sin_yaw, rear = math.cos(motion.yaw), math.sin(motion.yaw), chassis.rear
    out.x, out.y = place_of(plane, motion, -rear, 0.0, cos_yaw, sin_yaw)
    out.z = plane_height(plane, out.x, out.y) + motion.heave + rear * motion.pitch
    orientation = compose(tilt_of(plane), from_euler(motion.roll, motion.pitch, motion.yaw))
    out.roll, out.pitch, out.yaw = to_euler(orientation)
    out.vx, aside = ground_velocity(chassis, motion)
    out.vy, out.yaw_rate = aside - rear * motion.yaw_rate, motion.yaw_rate
    out.ax = motion.ax + rear * motion.yaw_rate * motion.yaw_rate
    out.ay = motion.ay - rear * motion.yaw_accel
    out.steer, out.throttle, out.brake = controls.steer, controls.throttle, controls.brake
    drive = motion.drive
    out.gear, out.engine_speed, out.drive_energy = drive.gear, drive.engine_speed, drive.energy
    out.engine_torque, out.clutch_torque = drive.engine_torque, drive.clutch_torque

    frame.x, frame.y, frame.z = out.x, out.y, out.z
    frame.qx, frame.qy, frame.qz, frame.qw = orientation
    rising = motion.heave_rate + rear * motion.pitch_rate
    frame.vx, frame.vy, frame.vz = to_body(motion, (out.vx, out.vy, rising))
    roll_rate, frame.wy, frame.wz = to_body(motion, (0.0, motion.pitch_rate, motion.yaw_rate))
    frame.wx = roll_rate + motion.roll_rate
    if plane.own:
        frame.wx, frame.wy = frame.wx + plane.roll_rate, frame.wy + plane.pitch_rate


@jittable
def read_center(
    plane: Plane, chassis: Chassis, motion: Motion, summary: Summary, out: Center
) -> None:
    x, y = chassis.com_height * motion.pitch, -chassis.roll_height * motion.roll
    out.X, out.Y = place_of(plane, motion, x, y, math.cos(motion.yaw), math.sin(motion.yaw))
    out.X, out.Y = out.X + plane.center_east, out.Y + plane.center_north
    out.psi = summary.yaw + math.tau * math.floor((motion.yaw - summary.yaw) / math.tau + 0.5)
    out.vx, out.vy, out.r = motion.vx, motion.vy + plane.sway, motion.yaw_rate
    out.ax, out.ay = motion.ax, motion.ay
    out.beta = math.atan(out.vy / max(abs(motion.vx), chassis.low_speed))
    out.roll, out.pitch, out.delta_rw = summary.roll, summary.pitch, summary.steer


@jittable
def read_tire(chassis: Chassis, motion: Motion, index: int, out: Tire) -> None:
    corner = chassis.corners[index]
    state = motion.wheels[corner.wheel]
    out.Fx, out.Fy = corner.share * state.fx, corner.share * state.fy
    out.Fz, out.mu = corner.share * state.load, state.mu
    out.alpha, out.kappa = math.atan(state.slip_tangent), state.slip_ratio


@jittable
def read_contact(
    road: Road, plane: Plane, chassis: Chassis, motion: Motion, index: int, out: Contact
) -> None:
    corner = chassis.corners[index]
    state = motion.wheels[corner.wheel]
    out.spin, out.angle, out.travel = state.spin, state.angle, state.travel
    out.steer = math.atan2(state.steer_sin, state.steer_cos)
    out.drive_torque = corner.share * state.drive_torque
    out.brake_torque = corner.share * state.brake_torque
    out.in_air, out.surface = (1 if state.load <= 0 else 0), state.surface
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    out.x, out.y = place_of(plane, motion, corner.x, corner.y, cos_yaw, sin_yaw)
    out.z = plane_height(plane, out.x, out.y) + state.ground
    rough = road.rough != 0 and chassis.level == SPRUNG
    out.normal_x, out.normal_y, out.normal_z = normal_at(road, out.x, out.y, rough)
