"""sensor_msgs/JointState straight to and from its CDR bytes, for the bridge's round trip.

Building rclpy's message objects takes a sixth of that trip. In CDR each number is aligned to its
size, counted from the end of the four bytes that give the byte order.
"""

import functools
import struct

from vdsim_ros.core.values import SECOND, Joints

_LITTLE_ENDIAN = b"\0\1\0\0"
_START = len(_LITTLE_ENDIAN)


def pack_joints(value: Joints) -> bytes:
    """The message with an empty frame."""
    data = struct.pack("<iI", *divmod(value.stamp, SECOND)) + _names(tuple(value.names))
    for column in (value.position, value.velocity, value.effort):
        padding = -(len(data) + 4) % 8 if len(column) else 0
        data += struct.pack(f"<I{padding}x{len(column)}d", len(column), *column)
    return _LITTLE_ENDIAN + data


@functools.lru_cache(maxsize=64)
def _names(names: tuple[str, ...]) -> bytes:
    return _text("") + struct.pack("<I", len(names)) + b"".join(map(_text, names))


def _text(text: str) -> bytes:
    data = text.encode() + b"\0"
    return struct.pack("<I", len(data)) + data + bytes(-len(data) % 4)


def unpack_joints(message: bytes) -> Joints:
    """Bytes that are no such message give one with no names, which nothing accepts."""
    order, data = "<" if message[1:2] == b"\1" else ">", message[_START:]
    try:
        seconds, nanoseconds, size = struct.unpack_from(order + "iII", data)
        at = 12 + size + -size % 4
        (count,), at = struct.unpack_from(order + "I", data, at), at + 4
        names = []
        for _ in range(count):
            (size,), at = struct.unpack_from(order + "I", data, at), at + 4
            names.append(data[at : at + size - 1].decode(errors="replace"))
            at += size + -size % 4
        columns = []
        for _ in range(3):
            (count,), at = struct.unpack_from(order + "I", data, at), at + 4
            at += -at % 8 if count else 0
            columns.append(struct.unpack_from(f"{order}{count}d", data, at))
            at += 8 * count
    except struct.error:
        return Joints(0, ())
    return Joints(seconds * SECOND + nanoseconds, names, *columns)
