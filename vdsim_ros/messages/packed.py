"""The messages of every tick, straight to and from their CDR bytes.

Building message objects costs several times as much. In CDR each number is aligned to its size,
counted from the end of the four bytes that give the byte order. The codecs define what each message
holds, and the tests compare these bytes with theirs.
"""

import functools
import struct
from collections.abc import Callable
from typing import Any

from vdsim_ros.core import values
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND
from vdsim_ros.messages.codecs import sensors
from vdsim_ros.messages.names import Namespace
from vdsim_ros.messages.packed_joints import LITTLE_ENDIAN, joints_packer, text_bytes, unpack_joints

Packer = Callable[[Any], bytes]
_DIAGONAL_6, _DIAGONAL_3 = "d48x" * 5 + "d", "d24xd24xd"  # of covariances
_ODOMETRY = f"7d{_DIAGONAL_6}6d{_DIAGONAL_6}"
_STAMP, _COUNT, _POSE = struct.Struct("<iI"), struct.Struct("<I"), struct.Struct("<7d")


def packer(namespace: Namespace, topic: Topic) -> Packer | None:
    """A function from this topic's values to bytes, if its type has one."""
    if topic.kind is values.Joints and not topic.frame:
        return joints_packer()
    make = _PACKERS.get(topic.kind)
    return make(namespace, topic) if make else None


def _padded(data: bytes, start: int) -> bytes:
    """`data` begins `start` bytes into a message, and a `float64` follows it."""
    return data + bytes(-(start + len(data)) % 8)


def _stamped(namespace: Namespace, layout: str, *frames: str) -> tuple[Callable[..., bytes], bytes]:
    """The packing of a header and of numbers, and the text that goes between them."""
    names = _padded(b"".join(text_bytes(namespace.frame(name)) for name in frames), _STAMP.size)
    return functools.partial(
        struct.Struct(f"<4siI{len(names)}s{layout}").pack, LITTLE_ENDIAN
    ), names


def _odometry(namespace: Namespace, topic: Topic) -> Packer:
    pack, names = _stamped(namespace, _ODOMETRY, topic.frame, topic.child_frame)
    return lambda odom: pack(
        *divmod(odom.stamp, SECOND),
        names,
        *odom.position,
        *odom.orientation,
        *odom.pose_variance,
        *odom.linear,
        *odom.angular,
        *odom.twist_variance,
    )


def _imu(namespace: Namespace, topic: Topic) -> Packer:
    pack, names = _stamped(namespace, f"4d64xd3d{_DIAGONAL_3}3d{_DIAGONAL_3}", topic.frame)
    return lambda imu: pack(
        *divmod(imu.stamp, SECOND),
        names,
        *imu.orientation,
        imu.yaw_variance,
        *imu.angular,
        *(imu.angular_variance,) * 3,
        *imu.acceleration,
        *(imu.acceleration_variance,) * 3,
    )


def _fix(namespace: Namespace, topic: Topic) -> Packer:
    """The status comes straight after the frame's last byte."""
    frame = text_bytes(name := namespace.frame(topic.frame))[: _COUNT.size + len(name.encode()) + 1]
    start = f"iI{len(frame)}sb{(len(frame) + 1) % 2}xH"
    padding = -struct.calcsize(f"<{start}") % 8
    pack = struct.Struct(f"<4s{start}{padding}x3d{_DIAGONAL_3}B").pack
    return lambda fix: pack(
        LITTLE_ENDIAN,
        *divmod(fix.stamp, SECOND),
        frame,
        sensors.FIX if fix.valid else sensors.NO_FIX,
        sensors.GPS,
        *(fix.latitude, fix.longitude, fix.altitude),
        *(fix.variance,) * 3,
        sensors.DIAGONAL_KNOWN if fix.valid else 0,
    )


def _velocity(namespace: Namespace, topic: Topic) -> Packer:
    pack, names = _stamped(namespace, f"3d24x{_DIAGONAL_6}", topic.frame)
    unknown = (values.UNKNOWN_VARIANCE,) * 3
    return lambda value: pack(
        *divmod(value.stamp, SECOND), names, *value.linear, *(value.variance,) * 3, *unknown
    )


def _vector(namespace: Namespace, topic: Topic) -> Packer:
    pack, names = _stamped(namespace, "3d", topic.frame)
    return lambda value: pack(*divmod(value.stamp, SECOND), names, *value.vector)


def _clock(namespace: Namespace, topic: Topic) -> Packer:
    return lambda value: LITTLE_ENDIAN + _STAMP.pack(*divmod(value.stamp, SECOND))


def _transforms(namespace: Namespace, topic: Topic) -> Packer:
    @functools.cache
    def names(parent: str, child: str, is_first: bool) -> bytes:
        frames = text_bytes(namespace.frame(parent)) + text_bytes(namespace.frame(child))
        return _padded(frames, _COUNT.size * is_first)

    def pack(value: values.Transforms) -> bytes:
        stamp = _STAMP.pack(*divmod(value.stamp, SECOND))
        parts = [LITTLE_ENDIAN, _COUNT.pack(len(value.transforms))]
        for slot, (parent, child, position, orientation) in enumerate(value.transforms):
            parts += (stamp, names(parent, child, not slot), _POSE.pack(*position, *orientation))
        return b"".join(parts)

    return pack


_PACKERS: dict[type, Callable[[Namespace, Topic], Packer]] = {
    values.Odometry: _odometry,
    values.Imu: _imu,
    values.Fix: _fix,
    values.Velocity: _velocity,
    values.Vector: _vector,
    values.Clock: _clock,
    values.Transforms: _transforms,
}


def unpack_odometry(message: bytes) -> values.Odometry:
    """Bytes that are no such message give NaN, which nothing accepts."""
    order, start = "<" if message[1:2] == b"\1" else ">", len(LITTLE_ENDIAN)
    try:
        seconds, nanoseconds, size = struct.unpack_from(order + "iII", message, start)
        at = 12 + size + -size % 4
        (size,) = struct.unpack_from(order + "I", message, start + at)
        at += 4 + size
        numbers = struct.unpack_from(order + _ODOMETRY, message, start + at + -at % 8)
    except struct.error:
        seconds, nanoseconds, numbers = 0, 0, (float("nan"),) * 25
    x, y, z, qx, qy, qz, qw = numbers[:7]
    vx, vy, vz, wx, wy, wz = numbers[13:19]
    pose, twist = ((x, y, z), (qx, qy, qz, qw)), ((vx, vy, vz), (wx, wy, wz))
    return values.Odometry(
        seconds * SECOND + nanoseconds, *pose, *twist, numbers[7:13], numbers[19:]
    )


UNPACKERS: dict[type, Callable[[bytes], Any]] = {
    values.Joints: unpack_joints,
    values.Odometry: unpack_odometry,
}
