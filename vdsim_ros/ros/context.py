"""Join a ROS domain."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from vdsim_ros.core.errors import InputError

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


def log_folder(environment: Mapping[str, str]) -> Path | None:
    """Where ROS keeps its logs, or None if nothing can be written there."""
    home = environment.get("ROS_HOME") or "~/.ros"
    folder = Path(os.path.expanduser(environment.get("ROS_LOG_DIR") or f"{home}/log"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
