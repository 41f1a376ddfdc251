"""One vehicle's transforms, after REP 105: `map`, `odom`, `base_link`, and then its joints.

`odom` to `base_link` is the wheel odometry, which is continuous. `map` to `odom` holds the rest of
the estimate, with the GNSS's jumps, so that the whole chain equals the topic `odom`.
"""

import functools
import math
from collections.abc import Iterator

from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, suggest
from vdsim_ros.core.geometry import ZERO, add, compose, inverse, rotate
from vdsim_ros.core.topics import MAP, Feed, Topic
from vdsim_ros.core.values import Odometry, Transform
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.plant.urdf import urdf_joints
from vdsim_ros.plant.wheel_odometry import reckoned_pose, wheel_odometry
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.setup import Vehicle


class VehicleFrames:
    def __init__(self, vehicle: Vehicle, simulation: Simulation, index: int) -> None:
        self._vehicle, self._simulation, self._index = vehicle, simulation, index
        self._interface = interface = vehicle.entry.interface or PLAIN
        self._odom, self._base_link = f"{vehicle.name}/odom", topics.base_link(vehicle.name)
        self._base = f"{vehicle.name}/base_footprint" if interface.footprint else self._base_link
        self._joints = list(urdf_joints(vehicle))
        self._links = [
            (f"{vehicle.name}/{joint.parent}", f"{vehicle.name}/{joint.name}_link", joint)
            for joint in (self._joints if interface.joint_transforms else ())
        ]
        self._channels = tuple(vehicle.entry.extra_channels())

    def check_joint_names(self) -> None:
        known = [joint.name for joint in self._joints]
        for name in self._interface.joints:
            if name not in known:
                problem = f"is not one of the vehicle's joints; {suggest(name, known)}"
                raise SettingError(
                    f"vehicles.{self._vehicle.name}.interface.joints.{name}", problem
                )

    def names(self) -> list[str]:
        links = [f"{self._vehicle.name}/{joint.name}_link" for joint in self._joints]
        return [self._odom, self._base, self._base_link, *links]

    def feed(self) -> Feed:
        topic = Topic(f"{self._vehicle.name}/wheel/odom", Odometry, self._odom, self._base)
        return Feed(topic, functools.partial(wheel_odometry, self._simulation, self._index))

    def chain(self) -> Iterator[Transform]:
        """From `map` to the base, without what is left to the user's localiser."""
        interface = self._interface
        position, orientation = self._simulation.instruments.pose(self._index)
        if not interface.odom_frame:
            if interface.map_to_odom and interface.odom_to_base:
                yield Transform(MAP, self._base, position, orientation)
            return
        reckoned, facing = reckoned_pose(self._simulation, self._index)
        if interface.map_to_odom:
            turn = compose(orientation, inverse(facing))
            origin = add(position, rotate(turn, reckoned), -1.0)
            yield Transform(MAP, self._odom, origin, turn)
        if interface.odom_to_base:
            yield Transform(self._odom, self._base, reckoned, facing)

    def fixed(self) -> Iterator[Transform]:
        if self._interface.footprint:
            yield Transform(self._base, self._base_link, ZERO)

    def joints(self, *, moving: bool) -> Iterator[Transform]:
        """The links of `robot_description` that move, at their true angles, or those that do not."""
        angles = self._angles() if moving and self._links else {}
        for parent, child, joint in self._links:
            if bool(joint.axis) == moving:
                half = angles.get(joint.name, 0.0) / 2
                x, y, z = add(ZERO, joint.axis or ZERO, math.sin(half))
                yield Transform(parent, child, joint.place, (x, y, z, math.cos(half)))

    def _angles(self) -> dict[str, float]:
        simulation, index, channels = self._simulation, self._index, self._channels
        angles = dict(
            zip(channels, simulation.carriers[index].channel_outputs(channels), strict=True)
        )
        angles["steer"] = simulation.summary.view(index).steer
        for corner, wheel in zip(
            self._vehicle.layout.corners, simulation.wheels(index), strict=True
        ):
            angles[f"{corner.name}_steer"] = wheel.steer
            angles[f"{corner.name}_wheel"] = wheel.angle
        return angles
