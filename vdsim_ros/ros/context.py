"""Join a ROS domain, and say who else can reach it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from vdsim_ros.core.errors import InputError

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PEERS = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
_HIGHEST_DOMAIN = 232


def start_rclpy(arguments: Sequence[str] = ()) -> None:
    """We handle signals ourselves. Where no log file can be made, the log goes only to the screen."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    no_file = [] if log_folder(os.environ) else ["--ros-args", "--disable-external-lib-logs"]
    rclpy.init(
        args=[*(arguments or ["vdsim"]), *no_file], signal_handler_options=SignalHandlerOptions.NO
    )


def domain_of(environment: Mapping[str, str]) -> int:
    given = environment.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not (given.isdecimal() and int(given) <= _HIGHEST_DOMAIN):
        raise InputError(f"ROS_DOMAIN_ID must be from 0 to {_HIGHEST_DOMAIN}, got '{given}'")
    return int(given)


def open_to_network(environment: Mapping[str, str]) -> str:
    """The variable that lets other computers find our nodes, with its value, or nothing."""
    if environment.get("ROS_LOCALHOST_ONLY") == "1" or environment.get(RANGE) == "OFF":
        return ""
    if environment.get(RANGE) != "LOCALHOST":
        return f"{RANGE} is {environment.get(RANGE) or 'unset, which means SUBNET'}"
    return next((f"{name} is {environment[name]}" for name in _PEERS if environment.get(name)), "")


def reach_warning(environment: Mapping[str, str], danger: str) -> str:
    """What to say before something that others must not reach. `danger` is what they could do."""
    if not (cause := open_to_network(environment)):
        return ""
    unset = "".join(f"unset {name}; " for name in _PEERS if environment.get(name))
    return (
        f"{cause}, so other computers on the network can reach ROS domain "
        f"{domain_of(environment)}, and {danger}. To keep it to this computer: "
        f"{unset}export {RANGE}=LOCALHOST"
    )


def log_folder(environment: Mapping[str, str]) -> Path | None:
    """Where ROS keeps its logs, or None if nothing can be written there."""
    home = environment.get("ROS_HOME") or "~/.ros"
    folder = Path(os.path.expanduser(environment.get("ROS_LOG_DIR") or f"{home}/log"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
