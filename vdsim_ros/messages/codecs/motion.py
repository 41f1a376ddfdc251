"""Codecs of poses, paths, velocities and driving commands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vdsim_ros.core import values
from vdsim_ros.core.geometry import IDENTITY
from vdsim_ros.messages.codecs.fields import (
    Codec,
    read_pose,
    read_stamp,
    read_xyz,
    write_pose,
    write_xyz,
)

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder


_DIAGONAL = slice(None, None, 7)  # of a 6 by 6 covariance


def _encode_odometry(_: Encoder, message: Any, value: values.Odometry) -> None:
    pose, twist = message.pose, message.twist
    write_pose(pose.pose, value.position, value.orientation)
    write_xyz(twist.twist.linear, value.linear)
    write_xyz(twist.twist.angular, value.angular)
    pose.covariance[_DIAGONAL] = value.pose_variance
    twist.covariance[_DIAGONAL] = value.twist_variance


def _decode_odometry(message: Any) -> values.Odometry:
    pose, twist = message.pose, message.twist
    return values.Odometry(
        read_stamp(message),
        *read_pose(pose.pose),
        read_xyz(twist.twist.linear),
        read_xyz(twist.twist.angular),
        tuple(pose.covariance[_DIAGONAL].tolist()),
        tuple(twist.covariance[_DIAGONAL].tolist()),
    )


def _encode_velocity(_: Encoder, message: Any, value: values.Velocity) -> None:
    write_xyz(message.twist.twist.linear, value.linear)
    message.twist.covariance[_DIAGONAL] = (value.variance,) * 3 + (values.UNKNOWN_VARIANCE,) * 3


def _decode_velocity(message: Any) -> values.Velocity:
    linear, variance = read_xyz(message.twist.twist.linear), float(message.twist.covariance[0])
    return values.Velocity(read_stamp(message), linear, variance)


def _encode_twist(_: Encoder, message: Any, value: values.Twist | values.BareTwist) -> None:
    twist = getattr(message, "twist", message)
    twist.linear.x, twist.angular.z = float(value.speed), float(value.yaw_rate)


def _decode_twist(message: Any) -> values.BareTwist:
    linear, angular = message.linear, message.angular
    return values.BareTwist(linear.x, angular.z, (linear.y, linear.z, angular.x, angular.y))


def _encode_drive(_: Encoder, message: Any, value: values.Drive) -> None:
    message.drive.steering_angle, message.drive.speed = float(value.steer), float(value.speed)
    drive, limits = message.drive, map(float, value.limits or (0, 0, 0))
    drive.steering_angle_velocity, drive.acceleration, drive.jerk = limits


def _decode_drive(message: Any) -> values.Drive:
    drive = message.drive
    limits = (drive.steering_angle_velocity, drive.acceleration, drive.jerk)
    return values.Drive(read_stamp(message), drive.steering_angle, drive.speed, limits)


def _encode_poses(encoder: Encoder, message: Any, value: values.Poses) -> None:
    message.poses = [encoder.item("geometry_msgs/msg/Pose", i) for i in range(len(value.poses))]
    for item, (position, orientation) in zip(message.poses, value.poses, strict=True):
        write_pose(item, position, orientation)


def _encode_route(encoder: Encoder, message: Any, value: values.Route) -> None:
    message.poses = [
        encoder.stamped_item("geometry_msgs/msg/PoseStamped", i, value.stamp, encoder.topic.frame)
        for i in range(len(value.points))
    ]
    for item, point in zip(message.poses, value.points, strict=True):
        write_pose(item.pose, point, IDENTITY)


def _decode_route(message: Any) -> values.Route:
    points = [read_xyz(item.pose.position) for item in message.poses]
    return values.Route(read_stamp(message), points, message.header.frame_id)


CODECS: dict[type, Codec] = {
    values.Odometry: Codec("nav_msgs/msg/Odometry", _encode_odometry, _decode_odometry),
    values.Route: Codec("nav_msgs/msg/Path", _encode_route, _decode_route),
    values.Drive: Codec("ackermann_msgs/msg/AckermannDriveStamped", _encode_drive, _decode_drive),
    values.BareTwist: Codec("geometry_msgs/msg/Twist", _encode_twist, _decode_twist),
    values.Twist: Codec(
        "geometry_msgs/msg/TwistStamped",
        _encode_twist,
        lambda m: values.Twist(read_stamp(m), *_decode_twist(m.twist)),
    ),
    values.Velocity: Codec(
        "geometry_msgs/msg/TwistWithCovarianceStamped", _encode_velocity, _decode_velocity
    ),
    values.Vector: Codec(
        "geometry_msgs/msg/Vector3Stamped",
        lambda _, m, value: write_xyz(m.vector, value.vector),
        lambda m: values.Vector(read_stamp(m), read_xyz(m.vector)),
    ),
    values.Pose: Codec(
        "geometry_msgs/msg/PoseStamped",
        lambda _, m, value: write_pose(m.pose, value.position, value.orientation),
        lambda m: values.Pose(read_stamp(m), *read_pose(m.pose), m.header.frame_id),
    ),
    values.UncertainPose: Codec(
        "geometry_msgs/msg/PoseWithCovarianceStamped",
        lambda _, m, value: write_pose(m.pose.pose, value.position, value.orientation),
        lambda m: values.UncertainPose(read_stamp(m), *read_pose(m.pose.pose), m.header.frame_id),
    ),
    values.Poses: Codec(
        "geometry_msgs/msg/PoseArray",
        _encode_poses,
        lambda m: values.Poses(read_stamp(m), [read_pose(pose) for pose in m.poses]),
    ),
}
