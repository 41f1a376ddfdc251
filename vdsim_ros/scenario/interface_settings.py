"""A vehicle's `interface`: the names and habits by which other people's nodes know it."""

import re
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import setting

_ROS_NAME = re.compile(r"/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*")
_LONGEST_NAME = 120


def check_ros_name(key: str, name: str) -> None:
    if len(name) > _LONGEST_NAME or not _ROS_NAME.fullmatch(name):
        problem = "must be a ROS name: letters, digits and underscores, in parts joined by /"
        raise SettingError(key, problem, name)


@attr.define
class InterfaceParams:
    """Every name is under the stack's namespace, whether or not it starts with a slash."""

    schema: Literal["interface_v1"] = setting("interface_v1", "", "The format of this file")
    topics: dict[str, str] = setting(
        {}, "", "New names for topics, each by its name under the vehicle, such as `cmd/drive`"
    )
    frame_prefix: str | None = setting(
        None, "", "Starts the name of each of the vehicle's frames; by default `<vehicle>/`"
    )
    frames: dict[str, str] = setting({}, "", "New names for frames, both without the prefix")
    joints: dict[str, str] = setting(
        {}, "", "New names for joints, on `joint_states` and `cmd/joints`"
    )
    footprint: bool = setting(False, "", "Put `base_footprint` between `odom` and `base_link`")
    odom_frame: bool = setting(True, "", "Without it, one transform leads from `map` to the base")
    map_to_odom: bool = setting(
        True, "", "Publish the transform from `map`; off for your localiser"
    )
    odom_to_base: bool = setting(True, "", "Publish the transform from `odom`; off for your filter")
    joint_transforms: bool = setting(True, "", "Publish the wheels' and the steering's transforms")
    twist_type: Literal["stamped", "plain", "distro"] | None = setting(
        None, "", "The type of `cmd_vel`; `distro` is plain up to Jazzy, and stamped after it"
    )
    timeout_s: float | None = setting(
        None, "s", "Default for both of the `commands` timeouts", above=0
    )
    lidar_miss: Literal["inf", "range_max"] = setting(
        "inf", "", "Default for what a lidar's beam reads when it has no return"
    )
    lidar: Any = setting(None, "", "The settings of a lidar `scan`, for a vehicle that has none")
    second: Any = setting(
        None, "", "Keys that replace these for the second vehicle that uses the file"
    )

    def check(self) -> None:
        named = {
            f"{group}.{key}": name
            for group in ("topics", "frames")
            for key, name in getattr(self, group).items()
        }
        if self.frame_prefix:
            named["frame_prefix"] = f"{self.frame_prefix}a"
        for key, name in named.items():
            check_ros_name(key, name)
        if len(set(self.joints.values())) < len(self.joints):
            raise SettingError("joints", "must give each joint a name of its own", self.joints)


@attr.define
class WheelOdometryParams:
    radius_scale: float = setting(
        1.0, "", "The wheel radius that the odometry believes, over the true one", low=0.1, high=10
    )
