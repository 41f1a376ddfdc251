"""The plant's wait for `ros2 bag record`, so that a bag has the run's first tick."""

import contextlib
import os
import time
from collections.abc import Sequence

import psutil

from vdsim_ros.core import topics
from vdsim_ros.core.pacing import on_virtual_time
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Clock
from vdsim_ros.ros.endpoints import Endpoints
from vdsim_ros.ros.wiring import ROSBAG_NODE

_PATIENCE_S = 5.0


def _records_here() -> bool:
    """Whether one runs on this computer and in our domain. The graph may tell that seconds later."""
    ours = os.environ.get("ROS_DOMAIN_ID") or "0"
    for process in psutil.process_iter(["cmdline"]):
        if "ros2 bag record" in " ".join(process.info["cmdline"] or ()):
            with contextlib.suppress(psutil.Error):  # it has ended, or is another user's
                if (process.environ().get("ROS_DOMAIN_ID") or "0") == ours:
                    return True
    return False


class RosbagWait:
    """One that `is_ours` must take every topic. The user's own counts once it asks for no more."""

    def __init__(self, endpoints: Endpoints, published: Sequence[Topic], is_ours: bool) -> None:
        self._endpoints, self._published, self._is_ours = endpoints, published, is_ours
        self._expected = is_ours or (not on_virtual_time() and _records_here())
        self._left, self._deadline = 0, 0.0

    def is_on(self) -> bool:
        names = self._endpoints.node.get_node_names
        if not (self._expected or any(ROSBAG_NODE in name for name in names())):
            return False
        if (left := self._unrecorded()) != self._left:
            self._left, self._deadline = left, time.monotonic() + _PATIENCE_S
        return bool(left) and (self._is_ours or time.monotonic() < self._deadline)

    def _unrecorded(self) -> int:
        """With `--use-sim-time` it subscribes to nothing until the clock has passed zero."""
        endpoints = self._endpoints
        endpoints.send([(topics.CLOCK.name, Clock(1))])
        return sum(
            not any(ROSBAG_NODE in node for node in endpoints.listeners(topic.name))
            for topic in self._published
            if topic.name in endpoints.publishers
        )
