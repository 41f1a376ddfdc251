"""Who can reach our nodes. Those that can move a real board stay on this computer unless asked.

ROS's own variables cannot promise that. Humble has no discovery range, Kilted has no
ROS_LOCALHOST_ONLY, and the range LOCALHOST still admits any computer that lists us as its static
peer. So ROS is told to leave the middleware alone, and the middleware gets a profile for loopback.
"""

import shlex
from collections.abc import Container, Mapping
from pathlib import Path
from typing import NamedTuple

from vdsim_ros.core.errors import InputError
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.scenario.setup import Setup

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_FAST = Path(__file__).with_name("loopback_fastdds.xml")
_CYCLONE = Path(__file__).with_name("loopback_cyclonedds.xml")
_SERVERS = ("ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "FASTDDS_ENVIRONMENT_FILE")
_PEERS = ("ROS_STATIC_PEERS", *_SERVERS)
_ASKING = "--network, or network:=true,"
LOOPBACK = {
    RANGE: "SYSTEM_DEFAULT",  # LOCALHOST would add a socket on every interface
    "ROS_LOCALHOST_ONLY": "",  # and Jazzy takes this for LOCALHOST
    **dict.fromkeys(_PEERS, ""),
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(_FAST),
    "FASTDDS_DEFAULT_PROFILES_FILE": str(_FAST),
    "SKIP_DEFAULT_XML_FILE": "1",  # or a profile in the working folder would replace ours
    "CYCLONEDDS_URI": f"file://{_CYCLONE}",
}


class Reach(NamedTuple):
    """The `variables` to add to the nodes' environment, and a `notice` for the user, or nothing."""

    variables: dict[str, str]
    notice: str = ""


def may_move_board(setup: Setup, started: Container[str]) -> bool:
    """Whether a port is real, or could be: a bridge that is not among `started` has its own."""
    return any(
        entry.hardware and (entry.hardware.port != EMULATED or f"{name}/bridge" not in started)
        for name, entry in setup.scenario.vehicles.items()
    )


def choose_reach(environment: Mapping[str, str], *, network: bool, hazardous: bool) -> Reach:
    """`network` is the user's request, and `hazardous` says that the nodes could move hardware."""
    if network:
        opening = {RANGE: "SUBNET", "ROS_LOCALHOST_ONLY": ""}
        notice = "Any computer on the network can reach these nodes, which could move hardware."
        return Reach({} if open_to_network(environment) else opening, notice * hazardous)
    if not hazardous:
        return Reach({})
    middleware = environment.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if not middleware.startswith(("rmw_fastrtps", "rmw_cyclonedds")):
        raise InputError(
            f"RMW_IMPLEMENTATION is {middleware}, but only Fast DDS and Cyclone DDS can be kept to "
            f"this computer, and these nodes could move hardware. Use one of those; or {_ASKING} "
            "accepts that other computers reach them"
        )
    for profile in (_FAST, _CYCLONE):
        if not profile.is_file():  # Fast DDS would go on without it, on every interface
            raise InputError(f"{profile} is missing; reinstall")
    notice = f"Only this computer can reach these nodes; {_ASKING} lets others in."
    if "cyclonedds" in middleware:
        step = f"export CYCLONEDDS_URI={shlex.quote(LOOPBACK['CYCLONEDDS_URI'])}"
    else:
        step = "; ".join(f"unset {name}" for name in _SERVERS if environment.get(name))
    advice = f" For another terminal to find them, run there: {step}" if step else ""
    return Reach(LOOPBACK, notice + advice)


def open_to_network(environment: Mapping[str, str]) -> bool:
    """Whether nodes with this environment look for nodes on other computers."""
    if LOOPBACK.items() <= environment.items():
        return False
    if environment.get("ROS_DISTRO") == "humble":
        return environment.get("ROS_LOCALHOST_ONLY") != "1"
    return environment.get(RANGE) not in ("LOCALHOST", "OFF") or any(map(environment.get, _PEERS))
