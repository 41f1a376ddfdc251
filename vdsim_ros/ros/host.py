"""What every node does: its handshake, heartbeat and diagnostics."""

import gc
import time
from collections.abc import Callable, Iterable

from rclpy.node import Node

from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import OK, Joints, Report, Status, Text
from vdsim_ros.kernel.cache import is_being_filled
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.endpoints import DEPTH, Arrival, Endpoints
from vdsim_ros.ros.heartbeats import HEARTBEAT_PERIOD_S, HEARTBEATS, HeartbeatWatch, tally_topic
from vdsim_ros.ros.run_folder import RunFolder
from vdsim_ros.ros.wiring import Wiring, done_topic, relay_topic
from vdsim_ros.run.runner import DIAGNOSTICS_PERIOD_S

POLL_S = 0.05
_CLOCK_PATIENCE_S = 1.0
_LOG_PAUSE_S = 10.0
_LOOK_S = 2.0  # for a compiler at work


class Host:
    """`stopping()` turns true on SIGINT or SIGTERM. `now` is the stamp of the node's latest tick."""

    def __init__(
        self,
        node: Node,
        name: str,
        namespace: Namespace,
        wiring: Wiring,
        stopping: Callable[[], bool],
    ) -> None:
        self.node, self.name, self.wiring, self.stopping = node, name, wiring, stopping
        self.options, self.scenario = wiring.options, wiring.setup.scenario
        self.endpoints = Endpoints(node, namespace)
        self.endpoints.advertise(topics.DIAGNOSTICS, depth=20)
        self.endpoints.advertise(done_topic(name))
        self.endpoints.advertise(HEARTBEATS, depth=1)
        self.endpoints.advertise(tally_topic(name), depth=10)
        self.folder = RunFolder(self.options.run_folder)
        self.now, self.began = 0, time.monotonic()
        self._watch: HeartbeatWatch | None = None
        self._poll_due = self._diagnostics_due = self._heartbeat_due = 0.0
        self._said: dict[str, str] = {}
        self._quiet_until: dict[tuple[str, int], float] = {}
        self._clock_deadline: float | None = time.monotonic() + _CLOCK_PATIENCE_S

    def run(self) -> int:
        """Until the node's work is done or it is told to stop. Returns the exit status."""
        return 0

    def close(self) -> None:
        self.endpoints.send_tally(tally_topic(self.name).name, self.now)
        self.endpoints.close()

    def status(self) -> list[Status]:
        return []

    def hint(self) -> str:
        """What to add to the error when nodes do not appear."""
        return ""

    def subscribe(self, topic: Topic, *, reliable: bool, depth: int = DEPTH) -> None:
        """Subscribe to one of the node's inputs, and pass it on to the recorder if that is our job."""
        relayed = self.wiring.relays.get(topic.name) == self.name
        if relayed or topic.from_user:
            self.endpoints.subscribe_to_user(topic, relay_topic(topic) if relayed else None, depth)
        else:
            self.endpoints.subscribe(topic, reliable=reliable, depth=depth)

    def watch(self, nodes: Iterable[str]) -> None:
        """From now on, fail if one of these nodes stops its heartbeat."""
        self.endpoints.subscribe(HEARTBEATS, reliable=False)
        self._watch = HeartbeatWatch(nodes, self.scenario.ros.answer_timeout_s)

    def take(self, timeout_s: float = POLL_S) -> list[Arrival]:
        arrivals = self.endpoints.take(timeout_s)
        if self._watch and any(arrival.topic == HEARTBEATS.name for arrival in arrivals):
            for arrival in arrivals:
                if arrival.topic == HEARTBEATS.name:
                    self._watch.heard(arrival.value.data)
            arrivals = [arrival for arrival in arrivals if arrival.topic != HEARTBEATS.name]
        if (moment := time.monotonic()) >= self._poll_due:
            self._poll_due = moment + POLL_S
            self.poll(moment)
        return arrivals

    def poll(self, moment: float) -> None:
        """What is done every POLL_S of wall time, however many or few messages come."""
        if moment >= self._heartbeat_due:
            self._heartbeat_due = moment + HEARTBEAT_PERIOD_S
            self.endpoints.send([(HEARTBEATS.name, Text(self.name))])
            self.endpoints.send_tally(tally_topic(self.name).name, self.now)
        if self._watch and not self.stopping():
            self._watch.check(moment)
        if moment >= self._diagnostics_due:
            self._diagnostics_due = moment + DIAGNOSTICS_PERIOD_S
            self._diagnose(moment)
        if self._clock_deadline and moment > self._clock_deadline:
            self._clock_deadline = None
            if self.node.get_parameter("use_sim_time").value and not self.node.count_publishers(
                "/clock"
            ):
                self.node.get_logger().warning(
                    "use_sim_time is set, but nothing publishes /clock. This node goes on by the "
                    "stamps of its inputs; yours may stand still. Is ros.clock off, or the plant not up?"
                )

    def say_ready(self) -> None:
        gc.collect()
        gc.freeze()  # a full collection over all that start-up made would cost a tick
        self.endpoints.send([(done_topic(self.name).name, Joints(0, ()))])

    def say_done(self, names: Iterable[str]) -> None:
        done, counts = done_topic(self.name).name, self.endpoints.counts
        listed = [done, *(name for name in names if name in counts)]
        self.endpoints.send([(done, Joints(self.now, listed, [counts[name] for name in listed]))])

    def await_start(self, awaited: Callable[[], Iterable[str]], serve: Callable[[], None]) -> None:
        """Serve the node until nothing is `awaited`."""
        began = time.monotonic()
        notice, look = began + 5, began + _LOOK_S
        while (names := ", ".join(sorted(awaited()))) and not self.stopping():
            serve()
            if time.monotonic() > look:
                look = time.monotonic() + _LOOK_S
                began = time.monotonic() if is_being_filled() else began
            if time.monotonic() > began + self.scenario.ros.start_timeout_s:
                raise RunError(
                    f"{names} did not appear within {self.scenario.ros.start_timeout_s:g} s{self.hint()}"
                )
            if time.monotonic() > notice:
                notice += 15
                self.node.get_logger().info(f"waiting for {names}{self.hint()}")

    def _diagnose(self, moment: float) -> None:
        """/diagnostics gets everything. The log gets each new trouble, but no flood of them."""
        statuses = self.status()
        if statuses:
            self.endpoints.send([(topics.DIAGNOSTICS.name, Report(self.now, statuses))])
        for status in statuses if self.now else ():
            kind = (status.name, status.level)  # so that a warning hides no failure that follows it
            is_new = self._said.get(status.name) != status.message
            if is_new and moment >= self._quiet_until.get(kind, 0):
                self._said[status.name] = status.message
                if status.level != OK:
                    self._quiet_until[kind] = moment + _LOG_PAUSE_S
                    self.node.get_logger().warning(f"{status.name}: {status.message}")
