"""The `plant` node: it paces the plant by the wall clock, or by the other nodes' answers."""

import time
from typing import Any

from std_srvs.srv import SetBool, Trigger

from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.pacing import Pacer
from vdsim_ros.core.values import SECOND, Status
from vdsim_ros.plant.broadcast import Broadcast
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.answers import Answers
from vdsim_ros.ros.barrier import Barrier
from vdsim_ros.ros.endpoints import Arrival
from vdsim_ros.ros.host import POLL_S, Host
from vdsim_ros.ros.parameters import offer_live_settings
from vdsim_ros.ros.stack import ROSBAG_NODE
from vdsim_ros.ros.wiring import RECORDER, done_topic

_RECORDER_LEAD = 200  # ticks that lockstep may run ahead of the recorder


class PlantHost(Host):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        wiring, endpoints, lockstep = self.wiring, self.endpoints, self.options.lockstep
        self._plant = Plant(wiring.setup)
        self._broadcast = Broadcast(self._plant)
        offer_live_settings(self.node, self._plant)
        for topic in self._broadcast.topics:
            endpoints.advertise(topic)
        for topic in self._plant.inputs:
            endpoints.subscribe(topic, reliable=lockstep, depth=100)
        endpoints.subscribe(topics.VERDICTS._replace(latched=False), reliable=True)
        self._peers = list(
            dict.fromkeys([*(wiring.parts if lockstep else ()), *self.options.wait_for])
        )
        self._done_topics = {
            done_topic(name).name: name for name in self._peers if name != ROSBAG_NODE
        }
        for name in self._done_topics.values():
            endpoints.subscribe(done_topic(name), reliable=True, depth=10)
        self._heard: dict[str, int] = {}
        self._barrier = Barrier(wiring.parts, endpoints.subscriptions) if lockstep else None
        self._answers = Answers(wiring)
        self._pacer = Pacer(self.scenario.control_dt / self.scenario.ros.real_time_factor)
        self._paused = self._over = self._resetting = False
        self._steps = 0
        for name, kind, serve in (
            ("reset", Trigger, self._reset),
            ("pause", SetBool, self._pause),
            ("step", Trigger, self._step),
        ):
            self.node.create_service(kind, endpoints.namespace.topic(f"plant/{name}"), serve)
        if endpoints.missing:
            self.node.get_logger().info(
                f"{' and '.join(sorted(endpoints.missing))} not installed: going on without those topics"
            )

    def run(self) -> int:
        self.await_start(self._absent, self._handle)
        self.say_ready()
        self._want()
        while not self.stopping():
            self.now = self._plant.now
            self.endpoints.send(self._broadcast.publish())
            if not self.now:  # the first tick's latched topics take long to make
                self._pacer.resume()
            if self._barrier:
                self._collect_answers(self._barrier)
            else:
                self._wait_for_deadline()
            self._idle()
            if self._resetting:
                self._resetting = False
                self._plant.reset()
            else:
                self._plant.advance()
        return 0

    def status(self) -> list[Status]:
        return self._plant.status() + ([] if self._barrier else [self._pacer.status()])

    def hint(self) -> str:
        if self._absent().isdisjoint(self._answers.controllers):
            return ""
        needs = ", reliably, and subscribes to its `odom`" if self._barrier else ""
        return f"; a controller counts once it publishes a command under its vehicle{needs}"

    def do_chores(self, moment: float) -> None:
        super().do_chores(moment)
        self._want()

    def _want(self) -> None:
        publishers = self.endpoints.publishers
        heard = {
            name for name, publisher in publishers.items() if publisher.get_subscription_count()
        }
        self._broadcast.want(
            heard | {topic.name for topic in self._broadcast.topics if topic.latched}
        )

    def _absent(self) -> set[str]:
        endpoints, first = self.endpoints, topics.truth(next(iter(self._plant.vehicles))).name
        absent = set(self._done_topics.values()) - set(self._heard)
        if ROSBAG_NODE in self._peers and not any(
            ROSBAG_NODE in name for name in endpoints.listeners(first)
        ):
            absent.add(ROSBAG_NODE)
        readers = {topic.name: self._readers(topic.name) for topic in self._broadcast.topics}
        for name, controller in self._answers.controllers.items():
            if self._barrier or controller.command:
                absent |= set() if self._is_connected(str(controller.vehicle)) else {name}
        return absent or self.unmatched(readers)

    def _readers(self, topic: str) -> list[str]:
        """The awaited nodes of the stack that read one of the plant's topics."""
        readers = (*self.wiring.readers.get(topic, ()), RECORDER)
        return [name for name in readers if name in self._peers]

    def _is_connected(self, vehicle: str) -> bool:
        """Whether there are as many other command publishers and `odom` readers as awaited nodes."""
        endpoints, wiring, odom = self.endpoints, self.wiring, topics.odom(vehicle).name
        wanted = sum(
            controller.vehicle == vehicle for controller in self._answers.controllers.values()
        )
        commands = [name for name in endpoints.subscriptions if name.startswith(f"{vehicle}/cmd")]
        senders = sum(
            endpoints.subscriptions[name].get_publisher_count() - (name in wiring.makers)
            for name in commands
        )
        return senders >= wanted and (not self._barrier or self._outside_readers(odom) >= wanted)

    def _outside_readers(self, topic: str) -> int:
        """Zero until our own readers have names: DDS announces a reader before it names its node."""
        endpoints, full = self.endpoints, self.endpoints.namespace.topic
        known = endpoints.listeners(topic)
        ours = {full(name) for name in (*self.wiring.parts, RECORDER)}
        ours |= {name for name in known if ROSBAG_NODE in name}
        due = {full(name) for name in self._readers(topic)}
        matched = endpoints.publishers[topic].get_subscription_count() >= len(known)
        return len(known - ours) if matched and due <= known else 0

    def _handle(self, arrivals: list[Arrival]) -> None:
        for _, topic, value, _ in arrivals:
            if topic in self._done_topics:
                self._heard[self._done_topics[topic]] = value.stamp
                if self._barrier and self._done_topics[topic] != RECORDER:
                    self._barrier.add(topic, value)
            elif self._barrier:
                self._hold(self._barrier, topic, value)
            else:
                self._deliver(topic, value)

    def _deliver(self, topic: str, value: Any) -> None:
        if topic == topics.VERDICTS.name:
            self._over = True
        else:
            self._plant.receive(topic, value)

    def _hold(self, barrier: Barrier, topic: str, value: Any) -> None:
        vehicle, _, leaf = topic.partition("/")
        if not leaf.startswith("cmd"):
            barrier.add(topic, value)
        elif (reason := self._answers.refusal(topic, value)) is None:
            if sender := self._answers.sender(topic, value):
                self._answers.awaited.remove(sender)
            barrier.add(topic, value, counted=not sender)
        elif reason:
            self._plant.vehicles[vehicle].arbiter.refuse(f"{leaf}: {reason}", self.now)
            self._last_refusal = f"; {topic} was refused: {reason}"

    def _collect_answers(self, barrier: Barrier) -> None:
        self._answers.open_tick(self.now)
        self._last_refusal = ""
        self.say_done(self.wiring.readers)
        patience = self.scenario.ros.answer_timeout_s
        deadline, lead = time.monotonic() + patience, _RECORDER_LEAD * self.wiring.setup.dt
        while not self.stopping():
            awaited = barrier.awaited(self.now) + self._answers.awaited
            if self._heard.get(RECORDER, self.now) < self.now - lead:
                awaited.append(RECORDER)
            if not awaited:
                for topic, value in barrier.release():
                    self._deliver(topic, value)
                return
            if time.monotonic() > deadline:
                raise RunError(
                    f"lockstep timeout: {', '.join(awaited)} did not answer the tick at "
                    f"{self.now / SECOND:g} s within {patience:g} s{self._last_refusal}"
                )
            self._handle(self.take())

    def _wait_for_deadline(self) -> None:
        while self._pacer.remaining() > 2 * POLL_S and not self.stopping():
            self._handle(self.take())
        self._pacer.wait()
        self._handle(self.take(0.0))

    def _idle(self) -> None:
        """Stand while paused, and for good once the run is over."""
        end, stood = self.wiring.monitor.end, False
        while not self.stopping():
            over = self._over or (end is not None and self.now >= end)
            if not over and (self._resetting or self._steps or not self._paused):
                break
            self._handle(self.take())
            stood = True
        self._steps = max(self._steps - 1, 0)
        if stood:
            self._pacer.resume()

    def _reset(self, request: Any, response: Any) -> Any:
        self._resetting = response.success = True
        response.message = "the next tick is at the start again; time goes on"
        return response

    def _pause(self, request: Any, response: Any) -> Any:
        self._paused, self._steps, response.success = request.data, 0, True
        response.message = f"{'paused' if request.data else 'running'} at {self.now / SECOND:g} s"
        return response

    def _step(self, request: Any, response: Any) -> Any:
        response.success = self._paused
        self._steps += self._paused
        response.message = "one tick" if self._paused else "pause first: call plant/pause with true"
        return response
