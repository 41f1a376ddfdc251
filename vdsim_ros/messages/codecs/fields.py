"""What a codec is, and the reading and writing of the fields that many messages share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from vdsim_ros.core.geometry import Quat, Vec3
from vdsim_ros.core.values import SECOND

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder


class Codec(NamedTuple):
    """`encode(encoder, message, value)` fills a message whose header is set already.

    The message is used again for the next value, so `encode` must set every field that can change.
    `decode(message)` returns the value, and is None for a type that is only ever published.
    """

    type_name: str
    encode: Callable[["Encoder", Any, Any], None]
    decode: Callable[[Any], Any] | None = None


def read_time(time: Any) -> int:
    return int(time.sec) * SECOND + int(time.nanosec)


def read_stamp(message: Any) -> int:
    return read_time(message.header.stamp)


def read_xyz(vector: Any) -> Vec3:
    return (vector.x, vector.y, vector.z)


def read_xyzw(turn: Any) -> Quat:
    return (turn.x, turn.y, turn.z, turn.w)


def read_pose(pose: Any) -> tuple[Vec3, Quat]:
    return read_xyz(pose.position), read_xyzw(pose.orientation)


def write_time(time: Any, stamp: int) -> None:
    time.sec, time.nanosec = divmod(stamp, SECOND)


def write_xyz(target: Any, numbers: Iterable[float]) -> None:
    target.x, target.y, target.z = map(float, numbers)


def write_xyzw(target: Any, numbers: Iterable[float]) -> None:
    target.x, target.y, target.z, target.w = map(float, numbers)


def write_pose(target: Any, position: Iterable[float], orientation: Iterable[float]) -> None:
    write_xyz(target.position, position)
    write_xyzw(target.orientation, orientation)
