"""Codecs of scans, clouds, detections and maps."""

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
_FLOAT32_BYTES = 4
_DATATYPES = {"<f4": 7, "<u2": 4}  # PointField's codes
_CLOUD_POINT = np.dtype(values.CLOUD_POINT)  # type: ignore[call-overload]


def _encode_scan(encoder: Encoder, message: Any, value: values.Scan) -> None:
    for name in _SCAN_NUMBERS:
        setattr(message, name, float(getattr(value, name)))
    message.ranges = encoder.classes.array(value.ranges, "float32")


def _decode_scan(message: Any) -> values.Scan:
    numbers = {name: getattr(message, name) for name in _SCAN_NUMBERS}
    return values.Scan(read_stamp(message), ranges=np.array(message.ranges, np.float32), **numbers)


def _write_points(encoder: Encoder, message: Any, points: np.ndarray) -> None:
    """`points` is a structured array with rows."""
    message.fields = []
    for index, (name, (kind, offset, *_)) in enumerate((points.dtype.fields or {}).items()):
        field = encoder.item("sensor_msgs/msg/PointField", index)
        field.name, field.offset, field.datatype, field.count = (
            name,
            offset,
            _DATATYPES[kind.str],
            1,
        )
        message.fields.append(field)
    (message.height, message.width), message.point_step = points.shape, points.itemsize
    message.row_step = message.point_step * message.width
    message.data = encoder.classes.array(points.ravel().view(np.uint8), "uint8")


def _encode_cloud(encoder: Encoder, message: Any, value: values.Cloud) -> None:
    _write_points(encoder, message, value.points)
    message.is_dense = False


def _encode_detections(encoder: Encoder, message: Any, value: values.Detections) -> None:
    rows = np.ascontiguousarray(value.points, "<f4")
    point = np.dtype([(name, "<f4") for name in _FIELDS[: rows.shape[1]]])
    _write_points(encoder, message, rows.reshape(1, -1).view(point))
    message.is_dense = True


def _decode_points(message: Any) -> values.Cloud | values.Detections:
    """The fields tell a lidar's cloud from detections. One whose fields are not ours holds neither."""
    names, shape = tuple(field.name for field in message.fields), (message.height, message.width)
    size = message.height * message.width * _CLOUD_POINT.itemsize
    if names == _CLOUD_POINT.names and len(message.data) == size:
        points = np.frombuffer(message.data, _CLOUD_POINT).reshape(shape)
        return values.Cloud(read_stamp(message), points)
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
    values.Detections: Codec("sensor_msgs/msg/PointCloud2", _encode_detections, _decode_points),
    values.Cloud: Codec("sensor_msgs/msg/PointCloud2", _encode_cloud, _decode_points),
    values.Occupancy: Codec("nav_msgs/msg/OccupancyGrid", _encode_occupancy),
}
