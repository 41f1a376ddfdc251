"""sensor_msgs/JointState straight to and from its CDR bytes, as `packed` does for other types."""

import functools
import struct
from collections.abc import Callable
from typing import Any

from vdsim_ros.core.values import SECOND, Joints

LITTLE_ENDIAN = b"\0\1\0\0"
_START = len(LITTLE_ENDIAN)
_AFTER_STAMP = _START + 8


def joints_packer() -> Callable[[Joints], bytes]:
    """For one topic's messages, with an empty frame. Most have the form of the one before."""
    form: Any = None
    pack, text = _layout(())

    def pack_joints(value: Joints) -> bytes:
        nonlocal form, pack, text
        stamp, names, position, velocity, effort = value
        if (own := (tuple(names), len(position), len(velocity), len(effort))) != form:
            form, (pack, text) = own, _layout(*own)
        _, positions, velocities, efforts = own
        start = (LITTLE_ENDIAN, stamp // SECOND, stamp % SECOND, text, positions)
        return pack(*start, *position, velocities, *velocity, efforts, *effort)

    return pack_joints


@functools.lru_cache(maxsize=256)
def _layout(names: tuple[str, ...], *counts: int) -> tuple[Callable[..., bytes], bytes]:
    text = text_bytes("") + struct.pack("<I", len(names)) + b"".join(map(text_bytes, names))
    layout = f"iI{len(text)}s"
    for count in counts:
        padding = -struct.calcsize(f"<{layout}I") % 8 if count else 0
        layout += f"I{padding}x{count}d"
    return struct.Struct(f"<{_START}s{layout}").pack, text


def text_bytes(text: str) -> bytes:
    """A string, padded to four bytes."""
    data = text.encode() + b"\0"
    return struct.pack("<I", len(data)) + data + bytes(-len(data) % 4)


def unpack_joints(message: bytes) -> Joints:
    """Bytes that are no such message give one with no names, which nothing accepts."""
    order = "<" if message[1:2] == b"\1" else ">"
    try:
        latest = _latest_of(order, len(message))
        text, names = latest[0]
        if not (text and message.startswith(text, _AFTER_STAMP)):
            text, names = latest[0] = _read_names(order, message)
        seconds, nanoseconds = struct.unpack_from(order + "iI", message, _START)
        columns, at = [], _AFTER_STAMP + len(text)
        for _ in range(3):
            (count,), at = struct.unpack_from(order + "I", message, at), at + 4
            at += (_START - at) % 8 if count else 0
            columns.append(struct.unpack_from(f"{order}{count}d", message, at) if count else ())
            at += 8 * count
    except struct.error:
        return Joints(0, ())
    return Joints(seconds * SECOND + nanoseconds, list(names), *columns)


@functools.lru_cache(maxsize=256)
def _latest_of(order: str, length: int) -> list[tuple[bytes, list[str]]]:
    """A place for the names of the latest message of this length, which the next mostly has too."""
    return [(b"", [])]


def _read_names(order: str, message: bytes) -> tuple[bytes, list[str]]:
    """The bytes of the frame and of the names, and the names."""
    (size,) = struct.unpack_from(order + "I", message, _AFTER_STAMP)
    at = _AFTER_STAMP + 4 + size + -size % 4
    (count,), at = struct.unpack_from(order + "I", message, at), at + 4
    names = []
    for _ in range(count):
        (size,), at = struct.unpack_from(order + "I", message, at), at + 4
        names.append(message[at : at + size - 1].decode(errors="replace"))
        at += size + -size % 4
    return message[_AFTER_STAMP:at], names
