"""What every node does, and the node that hosts one part: it only converts, calls and publishes."""

import gc
import time
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.node import Node

from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.part import Part
from vdsim_ros.core.values import OK, SECOND, Joints, Report, Status
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.barrier import Barrier
from vdsim_ros.ros.endpoints import Arrival, Endpoints
from vdsim_ros.ros.wiring import MONITOR, PLANT, RECORDER, Wiring, done_topic
from vdsim_ros.run.runner import DIAGNOSTICS_PERIOD_S

POLL_S = 0.05
_CLOCK_PATIENCE_S = 1.0
_LOG_PAUSE_S = 10.0
_JUMP = 5 * SECOND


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
        self.now = 0
        self._chores_due = self._diagnostics_due = 0.0
        self._said: dict[str, str] = {}
        self._quiet_until: dict[str, float] = {}
        self._clock_deadline: float | None = time.monotonic() + _CLOCK_PATIENCE_S

    def run(self) -> int:
        """Until the node's work is done or it is told to stop. Returns the exit status."""
        return 0

    def close(self) -> None:
        self.endpoints.close()

    def status(self) -> list[Status]:
        return []

    def hint(self) -> str:
        """What to add to the error when nodes do not appear."""
        return ""

    def take(self, timeout_s: float = POLL_S) -> list[Arrival]:
        arrivals = self.endpoints.take(timeout_s)
        if (moment := time.monotonic()) >= self._chores_due:
            self._chores_due = moment + POLL_S
            self.do_chores(moment)
        return arrivals

    def do_chores(self, moment: float) -> None:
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

    def unmatched(self, readers: dict[str, list[str]]) -> set[str]:
        """The nodes, of those that should read each of our topics, that do not do so yet."""
        endpoints, waiting = self.endpoints, set()
        for topic, nodes in readers.items():
            if topic in endpoints.publishers and nodes:
                known = endpoints.listeners(topic)
                waiting |= {node for node in nodes if endpoints.namespace.topic(node) not in known}
                if not waiting and endpoints.publishers[topic].get_subscription_count() < len(
                    nodes
                ):
                    waiting |= set(nodes)
        return waiting

    def await_start(
        self, awaited: Callable[[], Iterable[str]], handle: Callable[[list[Arrival]], None]
    ) -> None:
        """Serve the node until nothing is `awaited`."""
        began = time.monotonic()
        notice = began + 5
        while (names := ", ".join(sorted(awaited()))) and not self.stopping():
            handle(self.take())
            if time.monotonic() > began + self.scenario.ros.start_timeout_s:
                raise RunError(
                    f"{names} did not appear within {self.scenario.ros.start_timeout_s:g} s{self.hint()}"
                )
            if time.monotonic() > notice:
                notice += 15
                self.node.get_logger().info(f"waiting for {names}")

    def _diagnose(self, moment: float) -> None:
        """/diagnostics gets everything. The log gets each new trouble, but no flood of them."""
        statuses = self.status()
        if statuses:
            self.endpoints.send([(topics.DIAGNOSTICS.name, Report(self.now, statuses))])
        for status in statuses if self.now else ():
            if self._said.get(status.name) != status.message and moment >= self._quiet_until.get(
                status.name, 0
            ):
                self._said[status.name] = status.message
                if status.level != OK:
                    self._quiet_until[status.name] = moment + _LOG_PAUSE_S
                    self.node.get_logger().warning(f"{status.name}: {status.message}")


class PartHost(Host):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.part: Part = self.wiring.parts[self.name]
        lockstep, makers = self.options.lockstep, self.wiring.makers
        for topic in self.part.outputs:
            self.endpoints.advertise(topic)
        for topic in (*self.part.inputs, topics.RESETS):
            lossless = (lockstep or self.name == MONITOR) and not topic.from_user
            self.endpoints.subscribe(topic, reliable=lossless)
        self._barrier = None
        if lockstep:
            others = {makers.get(topic.name) for topic in self.part.inputs} - {self.name}
            upstream = [PLANT, *(name for name in self.wiring.parts if name in others)]
            for name in upstream:
                self.endpoints.subscribe(done_topic(name), reliable=True)
            self._barrier = Barrier(upstream, self.endpoints.subscriptions)
        self._clocks = {topic.name: -1 for topic in self.part.clocks}
        self._stepped = self._seen = -1

    def run(self) -> int:
        handle = self._handle_lockstep if self._barrier else self._handle
        if self.options.wait_for:
            self.await_start(self._not_matched, handle)
        self.say_ready()
        while not self.stopping() and not self.is_finished():
            handle(self.take())
        return 0

    def is_finished(self) -> bool:
        return False

    def close(self) -> None:
        self.part.close()
        super().close()

    def status(self) -> list[Status]:
        return self.part.status()

    def step(self, now: int) -> None:
        self.now = self._stepped = now
        self.endpoints.send(self.part.step(now))

    def _not_matched(self) -> set[str]:
        everyone = [name for name in self.options.wait_for if name == RECORDER]
        readers = {
            topic.name: [*self.wiring.readers.get(topic.name, ()), *everyone]
            + [PLANT] * (topic.name in self.wiring.plant_inputs)
            for topic in self.part.outputs
        }
        heard = all(
            self.endpoints.subscriptions[name].get_publisher_count() for name in self._clocks
        )
        return self.unmatched(readers) | (set() if heard else {PLANT})

    def _deliver(self, topic: str, value: Any) -> None:
        if topic == topics.RESETS.name:
            self.part.restart()
        else:
            self.part.receive(topic, value)

    def _handle_lockstep(self, arrivals: list[Arrival]) -> None:
        barrier = self._barrier
        assert barrier
        for arrival in arrivals:
            barrier.add(arrival.topic, arrival.value)
        stamp = barrier.done[PLANT].stamp if PLANT in barrier.done else -1
        if stamp > self._stepped and not barrier.awaited(stamp):
            for topic, value in barrier.release():
                self._deliver(topic, value)
            self.step(stamp)
            self.say_done(topic.name for topic in self.part.outputs)

    def _handle(self, arrivals: list[Arrival]) -> None:
        """Step when every clock has a new stamp, or when one has had two while another is silent."""
        clocks = self._clocks
        for _, topic, value, _ in arrivals:
            if topic in clocks:
                if (
                    clocks[topic] >= 0
                    and not 0 <= value.stamp - clocks[topic] <= _JUMP + self.wiring.setup.dt
                ):
                    self.part.restart()
                    clocks.update(dict.fromkeys(clocks, -1))
                    self._stepped = self._seen = -1
                clocks[topic] = value.stamp
            self._deliver(topic, value)
        newest = max(clocks.values())
        if newest > self._stepped and (
            min(clocks.values()) == newest or newest > self._seen > self._stepped
        ):
            self.step(newest)
        self._seen = newest
