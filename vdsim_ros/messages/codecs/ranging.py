"""Codecs of scans, detections and maps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from vdsim_ros.core import values
from vdsim_ros.core.geometry import from_euler
from vdsim_ros.messages.codecs.fields import Codec, read_stamp, write_pose, write_time

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder

_SCAN_NUMBERS = [name for name in values.Scan._fields if name not in ("stamp", "ranges")]
_FIELDS = ("x", "y", "z", "class", "vx", "vy", "id")
_CONE_FIELDS = _FIELDS[:4]
_FLOAT32, _FLOAT32_BYTES = 7, 4  # PointField's code for the type, and its size


def _encode_scan(encoder: Encoder, message: Any, value: values.Scan) -> None:
    for name in _SCAN_NUMBERS:
        setattr(message, name, float(getattr(value, name)))
    message.ranges = encoder.classes.array(value.ranges, "float32")


def _decode_scan(message: Any) -> values.Scan:
    numbers = {name: getattr(message, name) for name in _SCAN_NUMBERS}
    return values.Scan(read_stamp(message), ranges=np.array(message.ranges, np.float32), **numbers)


def _encode_detections(encoder: Encoder, message: Any, value: values.Detections) -> None:
    fields = [encoder.item("sensor_msgs/msg/PointField", i) for i in range(value.points.shape[1])]
    for index, (field, name) in enumerate(zip(fields, _FIELDS, strict=False)):
        field.name, field.offset = name, index * _FLOAT32_BYTES
        field.datatype, field.count = _FLOAT32, 1
    message.fields, message.height, message.width = fields, 1, len(value.points)
    message.point_step, message.is_dense = len(fields) * _FLOAT32_BYTES, True
    message.row_step = message.point_step * message.width
    data = np.frombuffer(np.asarray(value.points, "<f4").tobytes(), np.uint8)
    message.data = encoder.classes.array(data, "uint8")


def _decode_detections(message: Any) -> values.Detections:
    """A cloud whose fields are not ours holds no detections."""
    names = tuple(field.name for field in message.fields)
    ours = names in (_CONE_FIELDS, _FIELDS)
    width = len(names if ours else _CONE_FIELDS)
    data = bytes(message.data) if ours and message.point_step == width * _FLOAT32_BYTES else b""
    count = len(data) // (width * _FLOAT32_BYTES)
    points = np.frombuffer(data, "<f4", count * width).reshape(count, width)
    return values.Detections(read_stamp(message), points)


def _encode_occupancy(encoder: Encoder, message: Any, value: values.Occupancy) -> None:
    info, (x, y, yaw) = message.info, value.origin
    write_time(info.map_load_time, value.stamp)
    info.resolution, (info.height, info.width) = value.resolution, value.cells.shape
    write_pose(info.origin, (x, y, 0.0), from_euler(0.0, 0.0, yaw))
    message.data = encoder.classes.array(value.cells, "int8")


CODECS: dict[type, Codec] = {
    values.Scan: Codec("sensor_msgs/msg/LaserScan", _encode_scan, _decode_scan),
    values.Detections: Codec("sensor_msgs/msg/PointCloud2", _encode_detections, _decode_detections),
    values.Occupancy: Codec("nav_msgs/msg/OccupancyGrid", _encode_occupancy),
}
