"""Read each vehicle's `interface`, and work out what it calls every topic and frame."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vdsim_ros.core.errors import SettingError, in_file, suggest, under_key
from vdsim_ros.core.settings import load, merge
from vdsim_ros.core.topics import OutsideNames
from vdsim_ros.link.signals import rim_speed_name
from vdsim_ros.scenario.catalog import find, read_settings
from vdsim_ros.scenario.interface_settings import InterfaceParams
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.sensors.lidar import LidarParams

PLAIN = InterfaceParams()
"""What holds for a vehicle that has no interface."""
_LAST_WITH_PLAIN_TWIST = "jazzy"  # ROS releases are named in alphabetical order
_RCLPY_OF_JAZZY = 7  # the major version of the wheel that each release's own depends on
_OPTIONAL = ("_wheel_link", "_steer_link", "other/odom")  # an interface suits any car and any field
_TIMEOUTS = ("longitudinal_timeout_s", "lateral_timeout_s")


def expand_interface(entry: dict[str, Any], folder: Path, used: Counter[Path]) -> None:
    """Spell out a vehicle's plain `interface`, and the defaults that it gives to other settings."""
    given = entry.get("interface")
    if isinstance(given, Mapping) and "preset" in given:
        with under_key("interface"):
            own = {key: value for key, value in given.items() if key != "preset"}
            given = entry["interface"] = merge(_read(given["preset"], folder, used), own)
    if not isinstance(given, Mapping):
        return
    with under_key("interface"):
        interface = load(InterfaceParams, given)
        if interface.second is not None:
            raise SettingError("second", "has a meaning only in an interface file")
    defaults: dict[str, Any] = dict.fromkeys(
        _TIMEOUTS if interface.timeout_s else (), interface.timeout_s
    )
    if interface.twist_type:
        stamped = interface.twist_type == "stamped"
        defaults["stamped_twist"] = (
            _stamps_twists() if interface.twist_type == "distro" else stamped
        )
    entry["commands"] = merge(defaults, entry.get("commands") or {})
    if interface.lidar is not None and not entry.get("lidars"):
        entry["lidars"] = {"scan": interface.lidar}


def fill_lidar_misses(entry: dict[str, Any]) -> None:
    """Give a vehicle's plain lidars the interface's `lidar_miss`, once their presets are spelt out."""
    interface, lidars = entry.get("interface"), entry.get("lidars")
    asked = isinstance(interface, Mapping) and interface.get("lidar_miss") == "range_max"
    if asked and isinstance(lidars, dict):
        for name, given in lidars.items():
            with under_key(f"lidars.{name}"):
                lidars[name] = {"miss_range": load(LidarParams, given).range_max, **(given or {})}


def outside_names(scenario: Scenario) -> OutsideNames:
    """`scan` and `scan_link` stand for a vehicle's first planar lidar, if none has that name."""
    topics: dict[str, str] = {}
    frames: dict[str, str] = {}
    prefixes = {}
    for vehicle, entry in scenario.vehicles.items():
        if not (interface := entry.interface):
            continue
        with under_key(f"vehicles.{vehicle}.interface.joints"):
            _check_renamed_joints(entry, interface.joints)
        planar = (name for name, params in entry.lidars.items() if not params.rings)
        lidar = "scan" if "scan" in entry.lidars else next(planar, "scan")
        ours = {"scan": lidar, "scan_link": f"{lidar}_link"}
        prefix = interface.frame_prefix
        prefixes[vehicle] = f"{vehicle}/" if prefix is None else prefix.lstrip("/")
        topics |= {
            f"{vehicle}/{ours.get(k, k)}": v.lstrip("/") for k, v in interface.topics.items()
        }
        frames |= {
            f"{vehicle}/{ours.get(k, k)}": v.lstrip("/") for k, v in interface.frames.items()
        }
    return OutsideNames(topics, frames, prefixes)


def _check_renamed_joints(entry: VehicleEntry, joints: Iterable[str]) -> None:
    """Our own parts read `joint_states` too, and know each joint only by its usual name."""
    hardware = entry.hardware
    for joint in joints:
        if joint in entry.extra_channels():
            raise SettingError(
                joint, "must keep its name, by which the vehicle's equipment reads it"
            )
        signals = (joint, rim_speed_name(joint)) if joint.endswith("_wheel") else (joint,)
        if hardware and (joint == "steer" or joint.endswith("_wheel")):
            sent = any(map(hardware.sends, signals))
            if sent or hardware.has_own_class:
                raise SettingError(joint, "must keep its name, by which `hardware` reads it")


def check_names(names: OutsideNames, topics: Iterable[str], frames: Iterable[str]) -> None:
    """Refuse a new name for something that the run does not have, and two things with one name."""
    for group, renamed, known, rename in (
        ("topics", names.topics, list(dict.fromkeys(topics)), names.topic),
        ("frames", names.frames, list(dict.fromkeys(frames)), names.frame),
    ):
        for name in renamed:
            vehicle, _, leaf = name.partition("/")
            if name not in known and not leaf.endswith(_OPTIONAL):
                own = [
                    other.partition("/")[2] for other in known if other.startswith(f"{vehicle}/")
                ]
                problem = f"is not one of the vehicle's {group}; {suggest(leaf, own)}"
                raise SettingError(f"vehicles.{vehicle}.interface.{group}.{leaf}", problem)
        owners: dict[str, str] = {}
        for name in known:
            if (other := owners.setdefault(rename(name).lstrip("/"), name)) != name:
                vehicle = (name if name != rename(name) else other).partition("/")[0]
                problem = f"gives {other} and {name} the same name, '{rename(name)}'; change one"
                raise SettingError(f"vehicles.{vehicle}.interface.{group}", problem)


def _read(name: Any, folder: Path, used: Counter[Path]) -> Any:
    if not isinstance(name, str | os.PathLike):
        raise SettingError("preset", "must be a bundled name or a path", name)
    path = find("interfaces", name, folder)
    with in_file(path):
        content = dict(read_settings(path))
        second = content.pop("second", None) or {}
        with under_key("second"):
            if not isinstance(second, Mapping):
                raise SettingError("", "must be a mapping of keys to values", second)
        load(InterfaceParams, content)
        with under_key("second"):
            load(InterfaceParams, content | dict(second))
    used[path] += 1
    return content | dict(second) if used[path] == 2 else content


def _stamps_twists() -> bool:
    """Whether the ROS that is here sends `cmd_vel` stamped, as Nav2 does from Kilted on."""
    if distro := os.environ.get("ROS_DISTRO"):
        return distro > _LAST_WITH_PLAIN_TWIST
    import importlib.metadata

    versions = [item.version for item in importlib.metadata.distributions(name="ros-rclpy")]
    return any(int(version.partition(".")[0]) > _RCLPY_OF_JAZZY for version in versions)
