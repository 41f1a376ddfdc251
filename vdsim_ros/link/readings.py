"""The newest value of each measured signal that a link sends, from the vehicle's sensor topics."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

from vdsim_ros.control import assist
from vdsim_ros.control.orders import axis_of
from vdsim_ros.core import topics
from vdsim_ros.core.geometry import to_euler
from vdsim_ros.core.topics import MAP, Topic
from vdsim_ros.core.values import Fix, Imu, Odometry, Velocity
from vdsim_ros.link.signals import ASKED, LinkSignal, rim_speed_name
from vdsim_ros.vehicle.layout import Layout

_NEAREST = "/nearest"
_OF_ODOM = ("speed", "lateral_speed", "x", "y", "z", "yaw_rate", "heading", "roll", "pitch")
_OF_IMU = ("accel_x", "accel_y", "accel_z", "gyro_x", "gyro_y", "gyro_z")
_OF_FIX = ("latitude", "longitude", "altitude", "gnss_valid")
_OF_VELOCITY = ("velocity_east", "velocity_north", "velocity_up")


class SensorReadings:
    """A signal is 0 until its first sample, and keeps its last finite value through an outage.

    `topics` are those that the `wanted` signals come from.
    """

    def __init__(
        self, vehicle: str, wanted: Mapping[str, LinkSignal], layout: Layout | None
    ) -> None:
        known = {
            "odom": topics.odom(vehicle),
            "joint_states": topics.joints(vehicle, "joint_states"),
            "imu": Topic(f"{vehicle}/imu", Imu, f"{vehicle}/imu_link"),
            "gnss/fix": Topic(f"{vehicle}/gnss/fix", Fix, f"{vehicle}/gnss_link"),
            "gnss/vel": Topic(f"{vehicle}/gnss/vel", Velocity, MAP),
            assist.ASKED: topics.joints(vehicle, assist.ASKED),
        }
        sources = {signal.source for signal in wanted.values()}
        known |= {s: topics.joints(vehicle, s) for s in sorted(sources) if s.endswith(_NEAREST)}
        self.topics = [topic for source, topic in known.items() if source in sources]
        self.values = {name: 0.0 for name, signal in wanted.items() if signal.source in known}
        self._asked = [name for name, signal in wanted.items() if signal.source == assist.ASKED]
        self._asked_by: Sequence[str] = ()
        self._unseen: set[str] = set()
        self._radii: dict[str, float] = {}
        if layout:
            for joint, corner in zip(layout.wheel_joints, layout.corners, strict=True):
                self._radii[joint] = corner.wheel.radius

    def take(self, topic: str, sample: Any) -> None:
        """Take a value of one of the `topics`."""
        values = self.values
        for name, value in zip(*self._named(topic, sample), strict=False):
            if name in values and math.isfinite(value):
                values[name] = value

    def _warn_of_unseen(self, names: Sequence[str]) -> None:
        """A board that is told of an axis sees 0 if the driver commands it by another name."""
        self._asked_by, told = names, [name.removeprefix(ASKED) for name in self._asked]
        for name in sorted(set(names) - self._unseen):
            own = [one for one in told if axis_of(one) == axis_of(name)]
            if own and set(own).isdisjoint(names):
                self._unseen.add(name)
                logging.getLogger(__name__).warning(
                    "warning: the assist is sent %s as 0, for whoever drives asks for %s",
                    *(ASKED + own[0], name),
                )

    def _named(self, topic: str, sample: Any) -> tuple[Sequence[str], Sequence[float]]:
        if isinstance(sample, Odometry):
            tilts = "roll" in self.values or "pitch" in self.values
            tilt = to_euler(sample.orientation) if tilts else ()
            return _OF_ODOM, (
                *sample.linear[:2],
                *sample.position,
                sample.yaw_rate,
                sample.yaw,
                *tilt,
            )
        if isinstance(sample, Imu):
            return _OF_IMU, (*sample.acceleration, *sample.angular)
        if isinstance(sample, Fix):
            return _OF_FIX, (
                sample.latitude,
                sample.longitude,
                sample.altitude,
                float(sample.valid),
            )
        if isinstance(sample, Velocity):
            return _OF_VELOCITY, sample.linear
        given = sample.positions()
        if topic.endswith(assist.ASKED):
            if sample.names != self._asked_by:
                self._warn_of_unseen(sample.names)
            return self._asked, [given.get(name.removeprefix(ASKED), 0.0) for name in self._asked]
        if topic.endswith(_NEAREST):
            return [f"{topic.split('/')[1]}_{key}" for key in given], list(given.values())
        found = {"steer": given.get("steer", math.nan)}
        for joint, spin in zip(sample.names, sample.velocity, strict=False):
            if joint in self._radii:
                found |= {joint: spin, rim_speed_name(joint): spin * self._radii[joint]}
        return list(found), list(found.values())
