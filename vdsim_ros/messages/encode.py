"""Values into messages. An encoder fills the same message each time, which is the quick way."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from vdsim_ros.core import values
from vdsim_ros.core.topics import Topic
from vdsim_ros.messages.names import TYPE_NAMES, Namespace

_SHAPES = {"cube": 1, "sphere": 2, "cylinder": 3, "line_strip": 4, "sphere_list": 7}
_FIX, _NO_FIX, _GPS, _DIAGONAL_KNOWN = 0, -1, 1, 2


class Classes(Protocol):
    """One library's message classes."""

    def new(self, type_name: str) -> Any:
        """A message with every field at zero."""

    def floats(self, numbers: Iterable[float]) -> Any:
        """The value of a `float64[]` field."""

    def octet(self, number: int) -> Any:
        """The value of a `byte` field."""


class Encoder:
    def __init__(self, classes: Classes, namespace: Namespace, topic: Topic) -> None:
        self._classes, self._namespace, self._topic = classes, namespace, topic
        message = self._message = classes.new(TYPE_NAMES[topic.kind])
        self._header = getattr(message, "header", None)
        if self._header:
            self._header.frame_id = namespace.frame(topic.frame)
        if topic.child_frame:
            message.child_frame_id = namespace.frame(topic.child_frame)
        self._fill: Callable[[Any, Any], None] = getattr(self, _METHODS[topic.kind])
        self._pooled = functools.cache(lambda type_name, _: classes.new(type_name))

    def __call__(self, value: Any) -> Any:
        """The message is valid until the next call."""
        if self._header:
            _stamp(self._header.stamp, value.stamp)
        self._fill(self._message, value)
        return self._message

    def _stamped(self, type_name: str, slot: int, stamp: int, frame: str) -> Any:
        item = self._pooled(type_name, slot)
        _stamp(item.header.stamp, stamp)
        item.header.frame_id = self._namespace.frame(frame)
        return item

    def _data(self, message: Any, value: Any) -> None:
        message.data = value.data

    def _clock(self, message: Any, value: values.Clock) -> None:
        _stamp(message.clock, value.stamp)

    def _odometry(self, message: Any, value: values.Odometry) -> None:
        pose, twist = message.pose, message.twist
        _pose(pose.pose, value.position, value.orientation)
        _xyz(twist.twist.linear, value.linear)
        _xyz(twist.twist.angular, value.angular)
        pose.covariance[::7], twist.covariance[::7] = value.pose_variance, value.twist_variance

    def _joints(self, message: Any, value: values.Joints) -> None:
        floats = self._classes.floats
        message.name, message.position = list(value.names), floats(value.position)
        message.velocity, message.effort = floats(value.velocity), floats(value.effort)

    def _imu(self, message: Any, value: values.Imu) -> None:
        _xyzw(message.orientation, value.orientation)
        _xyz(message.angular_velocity, value.angular)
        _xyz(message.linear_acceleration, value.acceleration)
        message.orientation_covariance[8] = value.yaw_variance
        message.angular_velocity_covariance[::4] = value.angular_variance
        message.linear_acceleration_covariance[::4] = value.acceleration_variance

    def _fix(self, message: Any, value: values.Fix) -> None:
        message.status.status, message.status.service = _FIX if value.valid else _NO_FIX, _GPS
        message.latitude, message.longitude = value.latitude, value.longitude
        message.altitude = value.altitude
        message.position_covariance[::4] = value.variance
        message.position_covariance_type = _DIAGONAL_KNOWN if value.valid else 0

    def _velocity(self, message: Any, value: values.Velocity) -> None:
        _xyz(message.twist.twist.linear, value.linear)
        message.twist.covariance[::7] = (value.variance,) * 3 + (values.UNKNOWN_VARIANCE,) * 3

    def _vector(self, message: Any, value: values.Vector) -> None:
        _xyz(message.vector, value.vector)

    def _twist(self, message: Any, value: values.Twist | values.BareTwist) -> None:
        twist = getattr(message, "twist", message)
        twist.linear.x, twist.angular.z = float(value.speed), float(value.yaw_rate)

    def _drive(self, message: Any, value: values.Drive) -> None:
        message.drive.steering_angle, message.drive.speed = float(value.steer), float(value.speed)

    def _one_pose(self, message: Any, value: values.Pose) -> None:
        _pose(message.pose, value.position, value.orientation)

    def _poses(self, message: Any, value: values.Poses) -> None:
        message.poses = [self._pooled("geometry_msgs/msg/Pose", i) for i in range(len(value.poses))]
        for item, (position, orientation) in zip(message.poses, value.poses, strict=True):
            _pose(item, position, orientation)

    def _route(self, message: Any, value: values.Route) -> None:
        kind, frame = TYPE_NAMES[values.Pose], self._topic.frame
        message.poses = [
            self._stamped(kind, i, value.stamp, frame) for i in range(len(value.points))
        ]
        for item, point in zip(message.poses, value.points, strict=True):
            _pose(item.pose, point, (0, 0, 0, 1))

    def _report(self, message: Any, value: values.Report) -> None:
        message.status = []
        for slot, status in enumerate(value.statuses):
            item = self._pooled("diagnostic_msgs/msg/DiagnosticStatus", slot)
            shared = self._topic.name.startswith("/")
            item.name = self._namespace.prefix + status.name if shared else status.name
            item.level, item.message = self._classes.octet(status.level), status.message
            item.hardware_id, item.values = "vdsim", []
            for index, (key, text) in enumerate(status.values):
                pair = self._pooled("diagnostic_msgs/msg/KeyValue", (slot, index))
                pair.key, pair.value = key, text
                item.values.append(pair)
            message.status.append(item)

    def _transforms(self, message: Any, value: values.Transforms) -> None:
        message.transforms = []
        for slot, given in enumerate(value.transforms):
            item = self._stamped(
                "geometry_msgs/msg/TransformStamped", slot, value.stamp, given.parent
            )
            item.child_frame_id = self._namespace.frame(given.child)
            _xyz(item.transform.translation, given.position)
            _xyzw(item.transform.rotation, given.orientation)
            message.transforms.append(item)

    def _markers(self, message: Any, value: values.Markers) -> None:
        message.markers, used = [], 0
        for slot, given in enumerate(value.markers):
            item = self._stamped(
                "visualization_msgs/msg/Marker", slot, value.stamp, self._topic.frame
            )
            item.ns, item.id, item.type = given.group, given.number, _SHAPES[given.shape]
            _pose(item.pose, given.position, given.orientation)
            _xyz(item.scale, given.scale)
            item.color.r, item.color.g, item.color.b, item.color.a = given.color
            item.points = [
                self._pooled("geometry_msgs/msg/Point", used + i) for i in range(len(given.points))
            ]
            used += len(given.points)
            for point, place in zip(item.points, given.points, strict=True):
                _xyz(point, place)
            message.markers.append(item)


_METHODS: dict[type, str] = {
    **dict.fromkeys((values.Number, values.Flag, values.Text), "_data"),
    **dict.fromkeys((values.Twist, values.BareTwist), "_twist"),
    values.Clock: "_clock",
    values.Drive: "_drive",
    values.Fix: "_fix",
    values.Imu: "_imu",
    values.Joints: "_joints",
    values.Markers: "_markers",
    values.Odometry: "_odometry",
    values.Pose: "_one_pose",
    values.Poses: "_poses",
    values.Report: "_report",
    values.Route: "_route",
    values.Transforms: "_transforms",
    values.Vector: "_vector",
    values.Velocity: "_velocity",
}


def _stamp(time: Any, stamp: int) -> None:
    time.sec, time.nanosec = divmod(stamp, values.SECOND)


def _xyz(target: Any, numbers: Iterable[float]) -> None:
    target.x, target.y, target.z = map(float, numbers)


def _xyzw(target: Any, numbers: Iterable[float]) -> None:
    target.x, target.y, target.z, target.w = map(float, numbers)


def _pose(target: Any, position: Iterable[float], orientation: Iterable[float]) -> None:
    _xyz(target.position, position)
    _xyzw(target.orientation, orientation)
