"""Messages into values. Markers and transforms are only ever published, so they have no decoder."""

from collections.abc import Callable
from typing import Any

from vdsim_ros.core import values
from vdsim_ros.core.geometry import Quat, Vec3


def _time(time: Any) -> int:
    return int(time.sec) * values.SECOND + int(time.nanosec)


def _xyz(vector: Any) -> Vec3:
    return (vector.x, vector.y, vector.z)


def _pose(pose: Any) -> tuple[Vec3, Quat]:
    return _xyz(pose.position), _xyzw(pose.orientation)


def _xyzw(turn: Any) -> Quat:
    return (turn.x, turn.y, turn.z, turn.w)


def _odometry(m: Any) -> values.Odometry:
    pose, twist = m.pose, m.twist
    return values.Odometry(
        _time(m.header.stamp),
        *_pose(pose.pose),
        _xyz(twist.twist.linear),
        _xyz(twist.twist.angular),
        tuple(pose.covariance[::7].tolist()),
        tuple(twist.covariance[::7].tolist()),
    )


def _joints(m: Any) -> values.Joints:
    columns = (m.position.tolist(), m.velocity.tolist(), m.effort.tolist())
    return values.Joints(_time(m.header.stamp), m.name, *columns)


def _imu(m: Any) -> values.Imu:
    return values.Imu(
        _time(m.header.stamp),
        _xyzw(m.orientation),
        _xyz(m.angular_velocity),
        _xyz(m.linear_acceleration),
        float(m.orientation_covariance[8]),
        float(m.angular_velocity_covariance[0]),
        float(m.linear_acceleration_covariance[0]),
    )


def _fix(m: Any) -> values.Fix:
    place, variance = (m.latitude, m.longitude, m.altitude), float(m.position_covariance[0])
    return values.Fix(_time(m.header.stamp), m.status.status >= 0, *place, variance)


def _velocity(m: Any) -> values.Velocity:
    return values.Velocity(
        _time(m.header.stamp), _xyz(m.twist.twist.linear), float(m.twist.covariance[0])
    )


def _twist(m: Any) -> values.BareTwist:
    return values.BareTwist(
        m.linear.x, m.angular.z, (m.linear.y, m.linear.z, m.angular.x, m.angular.y)
    )


def _drive(m: Any) -> values.Drive:
    drive = m.drive
    unused = (drive.steering_angle_velocity, drive.acceleration, drive.jerk)
    return values.Drive(_time(m.header.stamp), drive.steering_angle, drive.speed, unused)


def _report(m: Any) -> values.Report:
    statuses = [
        values.Status(
            status.name,
            status.level[0] if isinstance(status.level, bytes) else int(status.level),
            status.message,
            [(pair.key, pair.value) for pair in status.values],
        )
        for status in m.status
    ]
    return values.Report(_time(m.header.stamp), statuses)


DECODERS: dict[type, Callable[[Any], Any]] = {
    values.BareTwist: _twist,
    values.Clock: lambda m: values.Clock(_time(m.clock)),
    values.Drive: _drive,
    values.Fix: _fix,
    values.Flag: lambda m: values.Flag(bool(m.data)),
    values.Imu: _imu,
    values.Joints: _joints,
    values.Number: lambda m: values.Number(m.data),
    values.Odometry: _odometry,
    values.Pose: lambda m: values.Pose(_time(m.header.stamp), *_pose(m.pose), m.header.frame_id),
    values.Poses: lambda m: values.Poses(_time(m.header.stamp), [_pose(pose) for pose in m.poses]),
    values.Report: _report,
    values.Route: lambda m: values.Route(
        _time(m.header.stamp), [_xyz(p.pose.position) for p in m.poses], m.header.frame_id
    ),
    values.Text: lambda m: values.Text(m.data),
    values.Twist: lambda m: values.Twist(_time(m.header.stamp), *_twist(m.twist)),
    values.Vector: lambda m: values.Vector(_time(m.header.stamp), _xyz(m.vector)),
    values.Velocity: _velocity,
}
