"""The `recorder` node: every topic of the stack, as it came off the wire, on simulated time."""

import bisect
import struct
import time
from collections import Counter
from pathlib import Path
from typing import Any

from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.values import ERROR, OK, SECOND, Status
from vdsim_ros.messages.libraries import installed_definition
from vdsim_ros.messages.names import TYPE_NAMES
from vdsim_ros.ros.endpoints import Arrival
from vdsim_ros.ros.heartbeats import tally_topic
from vdsim_ros.ros.host import Host
from vdsim_ros.ros.recorder.extras import ExtraTopics
from vdsim_ros.ros.recorder.losses import LossCounter
from vdsim_ros.ros.recorder.tallies import Tallies
from vdsim_ros.ros.wiring import PLANT, relay_topic

_DEPTH = 4000
_BATCH_S = 0.02
_QUIET_S, _LONGEST_DRAIN_S = 0.4, 3.0
_TICKS_KEPT = 8000
_NOT_STANDARD = "ackermann_msgs/"  # which the bag library does not know


class RecorderHost(Host):
    """A message is logged at the tick that the plant had opened when the message was sent."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        wiring, endpoints = self.wiring, self.endpoints
        self._ours = wiring.published()
        read = wiring.recorded(self._ours)
        self._writer = BagWriter(Path(self.options.record), humble=self.options.humble)
        self._names: dict[str, str] = {}
        for topic in read:
            source = relay_topic(topic) if topic.name in wiring.relays else topic
            if source.name not in endpoints.subscriptions:
                endpoints.subscribe(source, reliable=True, raw=True, depth=_DEPTH)
                if source.name in endpoints.subscriptions:
                    name, kind = endpoints.namespace.topic(topic.name), TYPE_NAMES[topic.kind]
                    self._names[source.name] = name
                    text = installed_definition(kind) if kind.startswith(_NOT_STANDARD) else None
                    self._writer.add_topic(name, kind, latched=topic.latched, definition=text)
        for name, topic in wiring.answered.items():
            endpoints.subscribe(relay_topic(topic), reliable=True, raw=True, depth=_DEPTH)
            self._names[relay_topic(topic).name] = endpoints.namespace.topic(name)
        listed = map(endpoints.namespace.outside, self.scenario.ros.record)
        extra = (name for name in listed if name not in self._names.values())
        self._extras = ExtraTopics(endpoints, self._writer, extra)
        self._makers = {topic.name: wiring.makers.get(topic.name, PLANT) for topic in self._ours}
        self._makers |= {
            relay_topic(t).name: wiring.relays[t.name] for t in read if t.name in wiring.relays
        }
        self._makers |= {relay_topic(topic).name: PLANT for topic in wiring.answered.values()}
        self._opener = topics.truth(next(iter(wiring.setup.vehicles))).name
        self._opened: list[int] = []
        self._stamps: list[int] = []
        self._held: list[Arrival] = []
        unlatched = [t.name for t in self._ours if not (t.latched or t.name.startswith("/"))]
        self._losses = {name: LossCounter() for name in unlatched}
        heard = {name: maker for name, maker in self._makers.items() if name in self._names}
        self._tallies = Tallies(heard, awaited=bool(self.options.wait_for))
        self._tallied = {tally_topic(node).name: node for node in heard.values()}
        for node in self._tallied.values():
            endpoints.subscribe(tally_topic(node), reliable=True)
        self._judged = False

    def _lost(self) -> int:
        """Tallies cover our own nodes. Numbers, where there are any, cover other publishers too."""
        numbered = Counter({name: counter.lost for name, counter in self._losses.items()})
        return (numbered | Counter(self._tallies.lost())).total()

    def run(self) -> int:
        if self.options.wait_for:
            self.await_start(self._silent, lambda: self._handle(self.take()))
        self.say_ready()
        while not self.stopping():
            time.sleep(_BATCH_S)
            self._handle(self.take())
            self._writer.flush_if_due()
            if self.options.lockstep:
                self.say_done(())
        deadline = time.monotonic() + _LONGEST_DRAIN_S
        while time.monotonic() < deadline:  # the others may still be stopping
            self._handle(arrivals := self.endpoints.take(_QUIET_S))
            if not arrivals and (self._judged or not self.now):
                break
        self.folder.write("unrecorded", not self._judged)
        for name in self._extras.awaited:
            self.node.get_logger().warning(f"ros.record: nobody published {name}")
        if lost := self._lost():
            raise RunError(f"{lost} messages never reached the recorder, and are not in the bag")
        return 0

    def poll(self, moment: float) -> None:
        super().poll(moment)
        self._names |= {name: name for name in self._extras.find(_DEPTH)}

    def close(self) -> None:
        try:
            self._handle([])
        finally:
            self._writer.close()
            super().close()

    def status(self) -> list[Status]:
        lost = self._lost()
        message = "messages were lost" if lost else "recording"
        return [Status(self.name, ERROR if lost else OK, message, [("lost", str(lost))])]

    def _silent(self) -> set[str]:
        subscriptions = self.endpoints.subscriptions
        return self._tallies.silent | {
            maker
            for name, maker in self._makers.items()
            if name in subscriptions and not self.endpoints.senders(name)
        }

    def _handle(self, arrivals: list[Arrival]) -> None:
        """Writes one batch late, by when the ticks of that batch have all been seen."""
        for sent, topic, tally, _ in arrivals:
            if topic in self._tallied:
                self._tallies.add_tally(self._tallied[topic], tally, sent)
        arrivals = [arrival for arrival in arrivals if arrival.topic not in self._tallied]
        for sent, topic, data, number in arrivals:
            self._tallies.add_message(topic, sent)
            if topic == self._opener:
                seconds, nanoseconds = struct.unpack_from("<iI" if data[1] else ">iI", data, 4)
                self.now = seconds * SECOND + nanoseconds
                self._opened.append(sent)
                self._stamps.append(self.now)
            elif topic == topics.VERDICTS.name:
                self._judged = True
            if number and topic in self._losses:
                self._losses[topic].add(number, sent)
        batch = sorted(self._held + arrivals, key=lambda arrival: arrival.sent)
        ripe = (
            bisect.bisect(batch, self._held[-1].sent, key=lambda arrival: arrival.sent)
            if self._held
            else 0
        )
        for sent, topic, data, _ in batch[:ripe]:
            index = bisect.bisect(self._opened, sent) - 1
            stamp = self._stamps[max(index, 0)] if self._stamps else 0
            self._writer.write(self._names[topic], stamp, data)
        self._held = batch[ripe:]
        if len(self._opened) > 2 * _TICKS_KEPT:
            del self._opened[:_TICKS_KEPT], self._stamps[:_TICKS_KEPT]
