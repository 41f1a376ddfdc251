"""Codecs of what describes the scene to viewers: transforms and markers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vdsim_ros.core import values
from vdsim_ros.messages.codecs.fields import (
    Codec,
    read_stamp,
    read_xyz,
    read_xyzw,
    write_pose,
    write_xyz,
    write_xyzw,
)

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder


SHAPES = {
    "cube": 1,
    "sphere": 2,
    "cylinder": 3,
    "line_strip": 4,
    "sphere_list": 7,
    "triangle_list": 11,
}


def _encode_transforms(encoder: Encoder, message: Any, value: values.Transforms) -> None:
    message.transforms = []
    for slot, given in enumerate(value.transforms):
        item = encoder.stamped_item(
            "geometry_msgs/msg/TransformStamped", slot, value.stamp, given.parent
        )
        item.child_frame_id = encoder.namespace.frame(given.child)
        write_xyz(item.transform.translation, given.position)
        write_xyzw(item.transform.rotation, given.orientation)
        message.transforms.append(item)


def _decode_transforms(message: Any) -> values.Transforms:
    links = [
        values.Transform(
            item.header.frame_id.lstrip("/"),
            item.child_frame_id.lstrip("/"),
            read_xyz(item.transform.translation),
            read_xyzw(item.transform.rotation),
        )
        for item in message.transforms
    ]
    return values.Transforms(max(map(read_stamp, message.transforms), default=0), links)


def _encode_markers(encoder: Encoder, message: Any, value: values.Markers) -> None:
    message.markers, used = [], 0
    for slot, given in enumerate(value.markers):
        item = encoder.stamped_item(
            "visualization_msgs/msg/Marker", slot, value.stamp, encoder.topic.frame
        )
        item.ns, item.id, item.type = given.group, given.number, SHAPES[given.shape]
        write_pose(item.pose, given.position, given.orientation)
        write_xyz(item.scale, given.scale)
        item.color.r, item.color.g, item.color.b, item.color.a = given.color
        item.points = [
            encoder.item("geometry_msgs/msg/Point", used + i) for i in range(len(given.points))
        ]
        used += len(given.points)
        for point, place in zip(item.points, given.points, strict=True):
            write_xyz(point, place)
        message.markers.append(item)


def _decode_markers(message: Any) -> values.Markers:
    """Shapes that we never publish are left out."""
    names = {number: name for name, number in SHAPES.items()}
    markers = [
        values.Marker(
            item.ns,
            item.id,
            names[item.type],
            read_xyz(item.pose.position),
            read_xyz(item.scale),
            (item.color.r, item.color.g, item.color.b, item.color.a),
            read_xyzw(item.pose.orientation),
            [read_xyz(point) for point in item.points],
        )
        for item in message.markers
        if item.type in names
    ]
    return values.Markers(max(map(read_stamp, message.markers), default=0), markers)


CODECS: dict[type, Codec] = {
    values.Transforms: Codec("tf2_msgs/msg/TFMessage", _encode_transforms, _decode_transforms),
    values.Markers: Codec("visualization_msgs/msg/MarkerArray", _encode_markers, _decode_markers),
}
