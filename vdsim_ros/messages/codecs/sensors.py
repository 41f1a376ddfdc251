"""Codecs of sensor_msgs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from vdsim_ros.core import values
from vdsim_ros.messages.codecs.fields import (
    Codec,
    read_stamp,
    read_xyz,
    read_xyzw,
    write_xyz,
    write_xyzw,
)

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder


FIX, NO_FIX, GPS, DIAGONAL_KNOWN = 0, -1, 1, 2
_CHARGING, _DISCHARGING, _NOT_CHARGING, _GOOD = 1, 2, 3, 1
_XX, _ZZ, _DIAGONAL = 0, 8, slice(None, None, 4)  # of a 3 by 3 covariance


def _encode_joints(encoder: Encoder, message: Any, value: values.Joints) -> None:
    floats = encoder.classes.floats
    message.name, message.position = list(value.names), floats(value.position)
    message.velocity, message.effort = floats(value.velocity), floats(value.effort)


def _decode_joints(message: Any) -> values.Joints:
    columns = (message.position.tolist(), message.velocity.tolist(), message.effort.tolist())
    return values.Joints(read_stamp(message), message.name, *columns)


def _encode_imu(_: Encoder, message: Any, value: values.Imu) -> None:
    write_xyzw(message.orientation, value.orientation)
    write_xyz(message.angular_velocity, value.angular)
    write_xyz(message.linear_acceleration, value.acceleration)
    message.orientation_covariance[_ZZ] = value.yaw_variance
    message.angular_velocity_covariance[_DIAGONAL] = value.angular_variance
    message.linear_acceleration_covariance[_DIAGONAL] = value.acceleration_variance


def _decode_imu(message: Any) -> values.Imu:
    return values.Imu(
        read_stamp(message),
        read_xyzw(message.orientation),
        read_xyz(message.angular_velocity),
        read_xyz(message.linear_acceleration),
        float(message.orientation_covariance[_ZZ]),
        float(message.angular_velocity_covariance[_XX]),
        float(message.linear_acceleration_covariance[_XX]),
    )


def _encode_fix(_: Encoder, message: Any, value: values.Fix) -> None:
    message.status.status, message.status.service = FIX if value.valid else NO_FIX, GPS
    message.latitude, message.longitude = value.latitude, value.longitude
    message.altitude = value.altitude
    message.position_covariance[_DIAGONAL] = value.variance
    message.position_covariance_type = DIAGONAL_KNOWN if value.valid else 0


def _decode_fix(message: Any) -> values.Fix:
    place = (message.latitude, message.longitude, message.altitude)
    variance = float(message.position_covariance[_XX])
    return values.Fix(read_stamp(message), message.status.status >= FIX, *place, variance)


def _encode_battery(_: Encoder, message: Any, value: values.Battery) -> None:
    message.voltage, message.current, message.charge = value.voltage, value.current, value.charge
    message.capacity = message.design_capacity = value.capacity
    message.percentage, message.temperature = value.charge / value.capacity, math.nan
    flowing = _CHARGING if value.current > 0 else _DISCHARGING
    message.power_supply_status = flowing if value.current else _NOT_CHARGING
    message.power_supply_health, message.present = _GOOD, True


def _decode_battery(message: Any) -> values.Battery:
    figures = (message.voltage, message.current, message.charge, message.capacity)
    return values.Battery(read_stamp(message), *figures)


CODECS: dict[type, Codec] = {
    values.Battery: Codec("sensor_msgs/msg/BatteryState", _encode_battery, _decode_battery),
    values.Joints: Codec("sensor_msgs/msg/JointState", _encode_joints, _decode_joints),
    values.Imu: Codec("sensor_msgs/msg/Imu", _encode_imu, _decode_imu),
    values.Fix: Codec("sensor_msgs/msg/NavSatFix", _encode_fix, _decode_fix),
}
