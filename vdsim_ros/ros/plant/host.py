"""The `plant` node: it publishes each tick, lets it end in real time or in lockstep, and advances."""

import contextlib
import itertools
import time
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError, SettingError, under_key
from vdsim_ros.core.part import EVENTS, Outbox
from vdsim_ros.core.plugins import describe_failure, no_exit
from vdsim_ros.core.settings import load, spec_at
from vdsim_ros.core.values import Status
from vdsim_ros.plant.broadcast import Broadcast
from vdsim_ros.plant.laps import print_laps
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.host import POLL_S, Host
from vdsim_ros.ros.parameters import offer_live_settings
from vdsim_ros.ros.plant.input_types import InputTypes
from vdsim_ros.ros.plant.lockstep import Lockstep
from vdsim_ros.ros.plant.outside import Outside
from vdsim_ros.ros.plant.real_time import PACE, RealTime, fixed_pace
from vdsim_ros.ros.plant.services import PlantServices
from vdsim_ros.ros.plant.startup import Startup
from vdsim_ros.ros.plant.virtual_time import VirtualTime
from vdsim_ros.ros.virtual_time.page import name_process
from vdsim_ros.ros.wiring import MONITOR, PLANT, ROSBAG_NODE, done_topic, relay_topic
from vdsim_ros.run.python_controllers import function_parts
from vdsim_ros.scenario.settings import RosParams

_EVENTS = {topic.name for topic in EVENTS}
_TOPICS_PER_POLL = 200  # so that no tick of a large fleet has to look at them all


class PlantHost(Host):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        endpoints, lockstep = self.endpoints, self.options.lockstep
        print_laps()
        self.plant = Plant(self.wiring.setup)
        self._broadcast = Broadcast(self.plant)
        pace = (PACE, self.scenario.ros.real_time_factor, spec_at(self.scenario, PACE))
        offer_live_settings(self.node, [*self.plant.live_settings(), pace], self._change)
        for topic in self._broadcast.topics:
            endpoints.advertise(topic)
        for topic in self.plant.inputs:
            self.subscribe(topic, reliable=lockstep, depth=100)
        self._relays = {name: relay_topic(topic) for name, topic in self.wiring.answered.items()}
        for topic in self._relays.values():
            endpoints.advertise(topic)
        endpoints.subscribe(topics.VERDICTS._replace(latched=False), reliable=True)
        self.wiring.check_steps(self._broadcast.topics)
        self.reads = self.wiring.reads(self._broadcast.topics)
        self.startup = Startup(endpoints, self.wiring, self._broadcast.topics, self.reads)
        self.input_types, self._viewers = InputTypes(endpoints, self.plant.inputs), 0
        self._peers = {done_topic(n).name: n for n in self.startup.peers if n != ROSBAG_NODE}
        for name in self._peers.values():
            endpoints.subscribe(done_topic(name), reliable=True, depth=10)
        timed = VirtualTime if self.scenario.ros.virtual_time else RealTime
        self._timing = Lockstep(self) if lockstep else timed(self)
        self._services = PlantServices(endpoints, self.plant)
        self._outside, self._functions = (
            Outside(endpoints, self.plant),
            function_parts(self.plant, {}, name_process if timed is VirtualTime else str),
        )
        self._judged = False
        self._heard: set[str] = set()
        self._read_here = {topic.name for part in self._functions for topic in part.inputs}
        self._outputs = itertools.cycle(self._broadcast.topics)
        if endpoints.missing:
            self.node.get_logger().info(
                f"{' and '.join(sorted(endpoints.missing))} not installed: going on without those topics"
            )

    def run(self) -> int:
        self.watch(())  # so that the heartbeats are matched before they count
        self.await_start(self.startup.absent, self.serve)
        self._refuse_second_plant()
        self._outside.poll()
        self._timing.begin()
        self.say_ready()
        self.watch(self._peers.values())
        self._choose_topics(len(self._broadcast.topics))
        path = self.options.trace
        with open(path, "w") if path else contextlib.nullcontext() as trace:
            while not self.stopping():
                self.now = self.plant.now
                if trace:
                    print(self.now, self.plant.fingerprint(), file=trace)
                self._timing.run_tick(self._publish())
                self._stand_by()
                if not self.stopping():
                    self._services.next_tick(self._advance, self._reset)
        self._outside.restart()
        self.folder.write("fingerprint", self.plant.fingerprint())
        return 0

    def close(self) -> None:
        for part in self._functions:
            part.close()
        super().close()

    def _publish(self) -> Outbox:
        # A new subscriber must get the same first message, whether or not a recorder was there before.
        if self.scenario.ros.virtual_time:
            self._choose_topics(_TOPICS_PER_POLL)
        outbox = self._broadcast.publish()
        for part in self._functions:
            read = {topic.name for topic in part.inputs}
            for topic, value in outbox:
                if topic in _EVENTS:
                    part.take_event(topic, value)
                elif topic in read:
                    part.receive(topic, value)
        return outbox

    def _reset(self) -> None:
        self._outside.restart()
        self.plant.reset()

    def _advance(self) -> None:
        """Functions and FMUs answer here, after every node, so that they compute the bits of `vdsim run`."""
        self.startup.require_assists(self.now)
        for function in self._functions:
            try:
                with no_exit():
                    answer = function.step(self.now)
            except Exception as error:  # a user's code may raise anything
                raise RunError(f"{function.name} failed: {describe_failure(error)}") from error
            for topic, value in answer:
                self.plant.receive(topic, value)
                if topic in self._relays:
                    self.endpoints.send([(self._relays[topic].name, value)])
        self._outside.exchange()
        self.plant.advance()

    def serve(self, timeout_s: float = POLL_S) -> None:
        """Wait for messages and requests, and take those that have come."""
        for _, topic, value, _ in self.take(timeout_s):
            if topic in self._peers:
                self.startup.ready.add(self._peers[topic])
                self._timing.peer_done(self._peers[topic], topic, value)
            else:
                self._timing.receive(topic, value)

    def deliver(self, topic: str, value: Any) -> None:
        if topic == topics.VERDICTS.name:
            self._judged = True
            self.watch(())
        else:
            self.plant.receive(topic, value)

    def status(self) -> list[Status]:
        sources = (self.plant, self._timing, self.input_types, self._services)
        return [status for source in sources for status in source.status()]

    def hint(self) -> str:
        return self.input_types.hint() or self.startup.hint()

    def poll(self, moment: float) -> None:
        super().poll(moment)
        self._choose_topics(_TOPICS_PER_POLL)
        self._refuse_second_plant()
        self.input_types.poll()
        self._outside.poll()
        viewers = self.endpoints.publishers[topics.MARKERS.name].get_subscription_count()
        if viewers > self._viewers:
            self._broadcast.show_scenery()
        self._viewers = viewers

    def _change(self, changes: dict[str, Any]) -> None:
        """The pace is the node's own, and every other setting the plant's."""
        pace = None
        if PACE in changes:
            if problem := fixed_pace(self.wiring):
                raise SettingError(PACE, f"cannot change while running: {problem}")
            with under_key("ros"):
                pace = load(RosParams, {"real_time_factor": changes.pop(PACE)}).real_time_factor
        self.plant.change(changes)
        if pace and isinstance(self._timing, RealTime):
            self._timing.set_pace(pace)

    def _choose_topics(self, count: int) -> None:
        """Look at the next topics, and make only those that are latched or have a subscriber."""
        publishers, changed = self.endpoints.publishers, set()
        for topic in itertools.islice(self._outputs, min(count, len(self._broadcast.topics))):
            publisher = publishers.get(topic.name)
            heard = topic.latched or bool(publisher and publisher.get_subscription_count())
            if heard != (topic.name in self._heard):
                changed.add(topic.name)
        if changed:
            self._heard ^= changed
            self._broadcast.want(self._heard | self._read_here)

    def _refuse_second_plant(self) -> None:
        if self.node.count_publishers(self.endpoints.namespace.topic(done_topic(PLANT).name)) > 1:
            raise RunError(
                "another plant with the same names has appeared in this ROS domain; give one of "
                "them a namespace or another ROS_DOMAIN_ID"
            )

    def _stand_by(self) -> None:
        """Stand while paused, and for good once the run is over."""
        end = self.wiring.monitor.end
        ended = (end is not None and self.now >= end) or self.plant.steps.is_over
        if not (ended or self._judged or self._services.holding):
            return
        self._services.is_over = ended or self._judged
        patience = self.scenario.ros.answer_timeout_s
        deadline = time.monotonic() + patience
        while (ended or self._judged or self._services.holding) and not self.stopping():
            unjudged = ended and not self._judged and MONITOR in self.startup.peers
            if unjudged and time.monotonic() > deadline:
                raise RunError(f"{MONITOR} gave no verdicts within {patience:g} s of the run's end")
            self.serve()
        self.plant.gaps.note_pause(self.now)
        self._timing.resume()
