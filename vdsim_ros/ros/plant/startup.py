"""Whom the plant waits for before its first tick: the stack's nodes, and the user's controllers."""

import time
from collections.abc import Sequence

from vdsim_ros.control import assist
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND
from vdsim_ros.ros.endpoints import Endpoints
from vdsim_ros.ros.plant.answers import CURE
from vdsim_ros.ros.plant.declared import DeclaredParameters
from vdsim_ros.ros.plant.readiness import Readiness
from vdsim_ros.ros.plant.rosbag import RosbagWait
from vdsim_ros.ros.wiring import PLANT, RECORDER, ROSBAG_NODE, VIEW, Wiring

_SETTLING_S = 0.5
_LEAVING = SECOND // 4  # within which an exit is told as such, or a stack that is stopped ends


class Startup:
    """`peers` are the awaited nodes of the stack. Put each in `ready` once it has said so."""

    def __init__(
        self,
        endpoints: Endpoints,
        wiring: Wiring,
        published: Sequence[Topic],
        reads: dict[str, str],
    ) -> None:
        self._endpoints, self._wiring, self._published = endpoints, wiring, published
        self._reads = reads
        self._lockstep = wiring.options.lockstep
        self.peers = list(
            dict.fromkeys([*(wiring.parts if self._lockstep else ()), *wiring.options.wait_for])
        )
        self.ready: set[str] = set()
        scenario = wiring.setup.scenario
        nodes = {name: own for name, own in scenario.commanders().items() if not own.is_in_process}
        self._controllers = wiring.controllers() if self._lockstep else nodes
        self._assists = {
            name: f"{vehicle}/{assist.TOPIC}"
            for vehicle, name in scenario.assisted().items()
            if name in scenario.programs()
        }
        self._assists_left: dict[str, int] = {}
        self._readiness = Readiness(endpoints, wiring)
        self._parameters = DeclaredParameters(endpoints.node, wiring.setup)
        self._settles = not self._lockstep or any(c.reads for c in self._controllers.values())
        self._unconnected_at = time.monotonic()
        self._rosbag = RosbagWait(endpoints, published, is_ours=ROSBAG_NODE in self.peers)

    def absent(self) -> set[str]:
        absent = set(self.peers) - self.ready - {ROSBAG_NODE}
        if self._rosbag.is_on():
            absent.add(ROSBAG_NODE)
        if unconnected := self.unconnected() | set(self._absent_assists()):
            self._unconnected_at = time.monotonic()
        elif self._settles and time.monotonic() < self._unconnected_at + _SETTLING_S:
            unconnected = {
                *self._controllers,
                *self._assists,
            }  # its subscriptions may be matched a moment later
        unconnected |= {*self._readiness.lacking(), *self._absent_assists()}
        unconnected = unconnected or self._parameters.unconfirmed(self._readiness.nodes)
        readers = {topic.name: self._readers(topic.name) for topic in self._published}
        return absent | unconnected or self._endpoints.unmatched(readers)

    def unconnected(self) -> set[str]:
        return {name for name in self._controllers if not self._is_connected(name)}

    def hint(self) -> str:
        """What the first controller that is not connected has yet to do."""
        for name in sorted(self.unconnected()):
            full, vehicle = self._endpoints.namespace.topic, str(self._controllers[name].vehicle)
            if self._senders(vehicle) < self._wanted(vehicle):
                inputs = [t for t in self._wiring.plant_inputs if t.startswith(f"{vehicle}/cmd")]
                usable = ", ".join(full(t) for t in inputs if t in self._endpoints.subscriptions)
                how = ", reliably," * self._lockstep
                lacking = "; AckermannDriveStamped needs the package ackermann_msgs" * (
                    "ackermann_msgs" in self._endpoints.missing
                )
                return (
                    f"; {name} counts once it publishes a command{how} on one of {usable}{lacking}"
                    + CURE * self._lockstep
                )
            advice = f", or controllers.{name}.reads names the topic that it does answer"
            listed = name in self._wiring.setup.scenario.controllers
            return (
                f"; {name} counts once it subscribes to {full(self._reads[name])}{advice * listed}"
                + CURE
            )
        for name, topic in self._absent_assists().items():
            return f"; {name} counts once it has a publisher of {self._endpoints.namespace.topic(topic)}"
        for name, lack in self._readiness.lacking().items():
            if lack:
                return f"; {name} counts once {lack}"
        return ""

    def require_assists(self, now: int) -> None:
        """An assist may stay silent, and its command may outlive its node, as a launch file does."""
        absent = self._absent_assists()
        self._assists_left = {name: self._assists_left.get(name, now) for name in absent}
        for name, since in self._assists_left.items():
            if now - since >= _LEAVING:
                topic = self._endpoints.namespace.topic(absent[name])
                raise RunError(f"{name} has had no publisher of {topic} since {since / SECOND:g} s")

    def _absent_assists(self) -> dict[str, str]:
        return {name: t for name, t in self._assists.items() if not self._endpoints.senders(t)}

    def _readers(self, topic: str) -> list[str]:
        """The awaited nodes of the stack that read one of the plant's topics."""
        readers = (*self._wiring.readers.get(topic, ()), RECORDER)
        return [name for name in readers if name in self.peers]

    def _is_connected(self, name: str) -> bool:
        """Whether there are as many outside command publishers, and readers, as awaited nodes."""
        vehicle = str(self._controllers[name].vehicle)
        if self._senders(vehicle) < self._wanted(vehicle):
            return False
        readers = sum(topic == self._reads[name] for topic in self._reads.values())
        return not self._lockstep or self._outside_readers(self._reads[name]) >= readers

    def _wanted(self, vehicle: str) -> int:
        return sum(controller.vehicle == vehicle for controller in self._controllers.values())

    def _senders(self, vehicle: str) -> int:
        return sum(
            self._endpoints.senders(name) - (name in self._wiring.makers)
            for name in self._endpoints.subscriptions
            if name.startswith(f"{vehicle}/cmd") and not name.endswith(assist.TOPIC)
        )

    def _outside_readers(self, topic: str) -> int:
        """Zero until our own readers have names: DDS announces a reader before it names its node."""
        endpoints, full = self._endpoints, self._endpoints.namespace.node
        known = endpoints.listeners(topic)
        ours = {full(name) for name in (*self._wiring.parts, PLANT, RECORDER, VIEW)}
        ours |= {name for name in known if ROSBAG_NODE in name}
        due = {full(name) for name in self._readers(topic)}
        matched = endpoints.publishers[topic].get_subscription_count() >= len(known)
        return len(known - ours) if matched and due <= known else 0
