"""One stack for each set of names: a second would hear the first's topics, and move its board.

On this computer a name is held as a socket, which is instant and ends with its process. Where
discovery reaches other computers, the ROS graph is asked as well.
"""

import contextlib
import hashlib
import socket
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vdsim_ros.core.errors import InputError

LISTENING_S = 4.0  # DDS repeats an announcement that was missed after 3 s
_LEAVING_S = 2.0  # a stack that was just stopped may need this long to go


def refusal(names: Iterable[str], domain: int) -> InputError:
    return InputError(
        f"another stack already has {', '.join(names)} in ROS domain {domain}, and the two would "
        "obey each other. Stop it, or give this one a namespace (--namespace NAME, or "
        "namespace:=NAME) or another ROS_DOMAIN_ID"
    )


@contextlib.contextmanager
def holding(role: str, names: Sequence[str], domain: int) -> Iterator[None]:
    """Hold full node names on this computer, as their `launcher` or as the `node` itself."""
    deadline = time.monotonic() + _LEAVING_S
    with contextlib.ExitStack() as held:
        for name in sorted(names) if sys.platform == "linux" else ():
            key = hashlib.sha256(f"{role} {domain} {name}".encode()).hexdigest()
            claim = held.enter_context(socket.socket(socket.AF_UNIX))
            while not _bind(claim, f"\0vdsim-{key}"):
                if time.monotonic() > deadline:
                    raise refusal([name], domain)
                time.sleep(0.05)
        yield


def taken_in_graph(node: Any, names: Sequence[str]) -> list[str]:
    """Those of the full names that other nodes have, after listening for long enough to know."""
    deadline = time.monotonic() + LISTENING_S
    while True:
        known = [f"{at.rstrip('/')}/{name}" for name, at in node.get_node_names_and_namespaces()]
        own = node.get_fully_qualified_name()
        taken = [name for name in names if known.count(name) > (name == own)]
        if taken or time.monotonic() > deadline:
            return taken
        time.sleep(0.05)


def print_taken(names: Sequence[str]) -> None:
    """For a launcher, which has no node of its own, to run in another process."""
    import rclpy

    from vdsim_ros.ros.context import start_rclpy
    from vdsim_ros.ros.shutdown import shut_down

    start_rclpy()
    node = rclpy.create_node("_vdsim_names", start_parameter_services=False, enable_rosout=False)
    print("taken", *taken_in_graph(node, names))
    shut_down(node, 0)


def _bind(claim: socket.socket, address: str) -> bool:
    try:
        claim.bind(address)
    except OSError:
        return False
    return True
