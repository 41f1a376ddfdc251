"""The node that hosts one part: it only converts, calls and publishes."""

import time
from typing import Any

from vdsim_ros.core.part import EVENTS, Part
from vdsim_ros.core.values import SECOND, Status
from vdsim_ros.ros.barrier import Barrier
from vdsim_ros.ros.endpoints import DEPTH, Arrival
from vdsim_ros.ros.host import POLL_S, Host
from vdsim_ros.ros.wiring import MONITOR, PLANT, RECORDER, done_topic

_JUMP = 5 * SECOND
_MANY_CLOCKS = 16
_EVENTS = {topic.name for topic in EVENTS}


class PartHost(Host):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.part: Part = self.wiring.parts[self.name]
        lockstep, makers = self.options.lockstep, self.wiring.makers
        for topic in self.part.outputs:
            self.endpoints.advertise(topic)
        self.part.prepare()
        many = len(self.part.clocks) >= _MANY_CLOCKS
        self._rests = many and not lockstep and self.part.period > self.wiring.setup.dt
        newest_only = set(self.part.clocks if self._rests else ())
        for topic in (*self.part.inputs, *EVENTS):
            depth = 1 if topic in newest_only else DEPTH
            self.subscribe(
                topic, reliable=lockstep or self.name == MONITOR or topic in EVENTS, depth=depth
            )
        self._barrier = None
        if lockstep:
            others = {makers.get(topic.name) for topic in self.part.inputs} - {self.name}
            upstream = [PLANT, *(name for name in self.wiring.parts if name in others)]
            for name in upstream:
                self.endpoints.subscribe(done_topic(name), reliable=True)
            self._barrier = Barrier(upstream, self.endpoints.subscriptions)
        self._clocks = {topic.name: -1 for topic in self.part.clocks}
        self._stepped = self._seen = -1
        self._last_step = (0, 0.0)

    def run(self) -> int:
        handle = self._handle_lockstep if self._barrier else self._handle
        if self.options.wait_for:
            self.await_start(self._not_matched, lambda: handle(self.take()))
            while self.is_starting() and not self.stopping():
                handle(self.take())
        self.say_ready()
        while not self.stopping() and not self.is_finished():
            handle(self.take())
        return 0

    def is_starting(self) -> bool:
        """Whether the part needs a little longer before the plant's first tick."""
        return False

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
        heard = all(self.endpoints.senders(name) for name in self._clocks)
        return self.endpoints.unmatched(readers) | (set() if heard else {PLANT})

    def _deliver(self, topic: str, value: Any) -> None:
        if topic in _EVENTS:
            self.part.take_event(topic, value)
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
            began = time.monotonic()
            self.step(newest)
            if self._rests:
                self._rest(newest, began)
        self._seen = newest

    def _rest(self, stamp: int, began: float) -> None:
        """Sleep until the part's next period, as waking for each message of a fleet costs more than it."""
        idle_s = (self.part.period - stamp % self.part.period - self.wiring.setup.dt / 2) / SECOND
        (last_stamp, last_began), self._last_step = self._last_step, (stamp, began)
        pace = (stamp - last_stamp) / SECOND / max(began - last_began, 1e-3)  # it can be changed
        wake = began + idle_s / max(pace, self.scenario.ros.real_time_factor)
        time.sleep(min(max(wake - time.monotonic(), 0.0), 4 * POLL_S))
