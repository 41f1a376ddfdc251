"""Whom the plant waits for before its first tick: the stack's nodes, and the user's controllers."""

import time
from collections.abc import Sequence

from vdsim_ros.core import topics
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Clock
from vdsim_ros.ros.endpoints import Endpoints
from vdsim_ros.ros.wiring import RECORDER, ROSBAG_NODE, Wiring

_SETTLING_S = 0.5


class Startup:
    """`peers` are the awaited nodes of the stack. Put each in `ready` once it has said so."""

    def __init__(self, endpoints: Endpoints, wiring: Wiring, published: Sequence[Topic]) -> None:
        self._endpoints, self._wiring, self._published = endpoints, wiring, published
        self._lockstep = wiring.options.lockstep
        self.peers = list(
            dict.fromkeys([*(wiring.parts if self._lockstep else ()), *wiring.options.wait_for])
        )
        self.ready: set[str] = set()
        self._controllers = (
            wiring.controllers() if self._lockstep else wiring.setup.scenario.controllers
        )
        self._unconnected_at = time.monotonic()

    def absent(self) -> set[str]:
        absent = set(self.peers) - self.ready - {ROSBAG_NODE}
        if ROSBAG_NODE in self.peers and not self._rosbag_listens():
            absent.add(ROSBAG_NODE)
        if unconnected := self.unconnected():
            self._unconnected_at = time.monotonic()
        elif not self._lockstep and time.monotonic() < self._unconnected_at + _SETTLING_S:
            unconnected = set(self._controllers)  # its subscriptions may be matched a moment later
        readers = {topic.name: self._readers(topic.name) for topic in self._published}
        return absent | unconnected or self._endpoints.unmatched(readers)

    def unconnected(self) -> set[str]:
        return {
            name for name, c in self._controllers.items() if not self._is_connected(str(c.vehicle))
        }

    def hint(self) -> str:
        if not self.unconnected():
            return ""
        needs = ", reliably, and subscribes to its `odom`" if self._lockstep else ""
        return f"; a controller counts once it publishes a command under its vehicle{needs}"

    def _rosbag_listens(self) -> bool:
        """`ros2 bag record --use-sim-time` subscribes to nothing until the clock has passed zero."""
        endpoints = self._endpoints
        endpoints.send([(topics.CLOCK.name, Clock(1))])
        return all(
            any(ROSBAG_NODE in node for node in endpoints.listeners(topic.name))
            for topic in self._published
            if topic.name in endpoints.publishers
        )

    def _readers(self, topic: str) -> list[str]:
        """The awaited nodes of the stack that read one of the plant's topics."""
        readers = (*self._wiring.readers.get(topic, ()), RECORDER)
        return [name for name in readers if name in self.peers]

    def _is_connected(self, vehicle: str) -> bool:
        """Whether there are as many other command publishers and `odom` readers as awaited nodes."""
        subscriptions, odom = self._endpoints.subscriptions, topics.odom(vehicle).name
        wanted = sum(controller.vehicle == vehicle for controller in self._controllers.values())
        senders = sum(
            subscription.get_publisher_count() - (name in self._wiring.makers)
            for name, subscription in subscriptions.items()
            if name.startswith(f"{vehicle}/cmd")
        )
        return senders >= wanted and (not self._lockstep or self._outside_readers(odom) >= wanted)

    def _outside_readers(self, topic: str) -> int:
        """Zero until our own readers have names: DDS announces a reader before it names its node."""
        endpoints, full = self._endpoints, self._endpoints.namespace.topic
        known = endpoints.listeners(topic)
        ours = {full(name) for name in (*self._wiring.parts, RECORDER)}
        ours |= {name for name in known if ROSBAG_NODE in name}
        due = {full(name) for name in self._readers(topic)}
        matched = endpoints.publishers[topic].get_subscription_count() >= len(known)
        return len(known - ours) if matched and due <= known else 0
