"""Rotations on plain tuples. Quaternions are (x, y, z, w), as in ROS messages.

The stages run every tick, compiled and interpreted, where transforms3d cannot be compiled and costs
too much per call. The tests compare them with it. `fixed_rotation` is for everything else.
"""

import functools
import math

from vdsim_ros.kernel.jit import jittable

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
ZERO: Vec3 = (0.0, 0.0, 0.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)
STANDING = 0.05  # m/s, below which a vehicle counts as standing
GRAVITY = 9.81


@functools.lru_cache(maxsize=256)
def fixed_rotation(roll: float, pitch: float, yaw: float) -> Quat:
    """The rotation that a setting gives, such as a sensor's mounting. Angles are URDF's `rpy`."""
    if not (roll or pitch or yaw):
        return IDENTITY
    from transforms3d.euler import euler2quat

    w, x, y, z = euler2quat(roll, pitch, yaw, "sxyz").tolist()
    return (x, y, z, w)


@jittable
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@jittable
def wrap(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@jittable
def add(a: Vec3, b: Vec3, scale: float = 1.0) -> Vec3:
    """a + scale * b."""
    ax, ay, az = a
    bx, by, bz = b
    return (ax + scale * bx, ay + scale * by, az + scale * bz)


@jittable
def cross(a: Vec3, b: Vec3) -> Vec3:
    ax, ay, az = a
    bx, by, bz = b
    return (ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


@jittable
def from_euler(roll: float, pitch: float, yaw: float) -> Quat:
    """Yaw about z, then pitch about the new y, then roll about the new x."""
    cr, sr = math.cos(roll / 2), math.sin(roll / 2)
    cp, sp = math.cos(pitch / 2), math.sin(pitch / 2)
    cy, sy = math.cos(yaw / 2), math.sin(yaw / 2)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )


@jittable
def yaw_of(q: Quat) -> float:
    x, y, z, w = q
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


@jittable
def to_euler(q: Quat) -> Vec3:
    """Roll, pitch and yaw."""
    x, y, z, w = q
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    return roll, math.asin(clamp(2 * (w * y - z * x), -1.0, 1.0)), yaw_of(q)


@jittable
def compose(a: Quat, b: Quat) -> Quat:
    """The orientation of a frame that is turned by `b` within a frame turned by `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


@jittable
def inverse(q: Quat) -> Quat:
    x, y, z, w = q
    return (-x, -y, -z, w)


@jittable
def rotate(q: Quat, v: Vec3) -> Vec3:
    """A vector given in the turned frame, expressed in the outer one."""
    x, y, z, w = q
    a, b, c = v
    tx, ty, tz = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return (
        a + w * tx + y * tz - z * ty,
        b + w * ty + z * tx - x * tz,
        c + w * tz + x * ty - y * tx,
    )
