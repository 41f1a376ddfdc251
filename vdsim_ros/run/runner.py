"""The host of `vdsim run`: the plant and every part in one process, as fast as they go."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from vdsim_ros.checks.results import RunResult
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, in_file
from vdsim_ros.core.part import EVENTS, Outbox
from vdsim_ros.core.plugins import describe_failure, no_exit
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND, Report
from vdsim_ros.plant.broadcast import Broadcast
from vdsim_ros.plant.plant import Plant
from vdsim_ros.run.native_exit import failing_on_native_exit
from vdsim_ros.run.parts import check_user_stages, make_parts, refuse_what_needs_ros
from vdsim_ros.run.python_controllers import Controllers, function_parts
from vdsim_ros.scenario.setup import Setup

DIAGNOSTICS_PERIOD_S = 0.5


class Listener(Protocol):
    def __call__(self, topic: Topic, value: Any, now: int, /) -> None: ...


class Runner:
    """Call `run`, or `answer` and `plant.advance` in turn."""

    def __init__(self, setup: Setup, functions: Controllers | None = None) -> None:
        """`functions` take the places of the scenario's `controllers`, by name."""
        functions = functions or {}
        refuse_what_needs_ros(setup)
        for name in setup.scenario.programs():
            if name not in functions:
                with in_file(setup.source):
                    problem = "is a ROS node: use `vdsim up --lockstep`, or `--virtual-time`"
                    raise SettingError(f"controllers.{name}", problem)
        self.parts, self.monitor = make_parts(setup, real_time=False, endless=False)
        check_user_stages(setup)
        self.plant = Plant(setup)
        self.parts += function_parts(self.plant, functions)
        self.parts.append(self.monitor)
        self.failure: Exception | None = None
        self.gate = True  # whether the run fails by being stopped before its end
        self._broadcast = Broadcast(self.plant)
        made = [*self._broadcast.topics, *(t for part in self.parts for t in part.outputs)]
        self.topics = {topic.name: topic for topic in (*made, topics.DIAGNOSTICS)}
        self._readers: dict[str, list[Callable[[str, Any], None]]] = defaultdict(list)
        self._listeners: dict[str, list[Listener]] = defaultdict(list)
        for reader in (self.plant, *self.parts):
            for topic in reader.inputs:
                self._readers[topic.name].append(reader.receive)
        for topic in EVENTS:
            self._readers[topic.name].append(self._take_event)
        self._wanted: set[str] = set()
        self._tap: Callable[[Outbox, int], None] | None = None
        self._untapped: Outbox = []
        self._want(self._readers)
        self._diagnose_every = setup.scenario.ticks(DIAGNOSTICS_PERIOD_S)

    def listen(self, listener: Listener, names: list[str] | None = None) -> None:
        """Pass on each value of the named topics, or of all."""
        for name in self.topics if names is None else names:
            self._listeners[name].append(listener)
        self._want(self._listeners)

    def tap(self, take: Callable[[Outbox, int], None]) -> None:
        """Pass on the values of all topics, a tick at a time, which is quicker than `listen`."""
        self._tap = take
        self._want(self.topics)

    def _want(self, names: Iterable[str]) -> None:
        self._wanted.update(names)
        self._broadcast.want(self._wanted)
        for part in self.parts:
            part.want(self._wanted)

    def _take_event(self, topic: str, value: Any) -> None:
        for part in self.parts:
            part.take_event(topic, value)

    def deliver(self, outbox: Outbox) -> None:
        self._hand_on(outbox)
        self._feed_tap()

    def _feed_tap(self) -> None:
        outbox, self._untapped = self._untapped, []
        if self._tap:
            self._tap(outbox, self.plant.now)

    def _hand_on(self, outbox: Outbox) -> None:
        readers, listeners = self._readers, self._listeners
        self._untapped += outbox
        for name, value in outbox:
            if name in readers:
                for receive in readers[name]:
                    receive(name, value)
            if name in listeners:
                for listener in listeners[name]:
                    listener(self.topics[name], value, self.plant.now)

    def answer(self) -> None:
        """Publish the present tick, and let every part answer it."""
        plant = self.plant
        self._hand_on(self._broadcast.publish())
        for part in self.parts:
            if outbox := part.step(plant.now):
                self._hand_on(outbox)
        name = topics.DIAGNOSTICS.name
        if not plant.tick % self._diagnose_every and name in self._wanted:
            statuses = [status for part in (plant, *self.parts) for status in part.status()]
            self._hand_on([(name, Report(plant.now, statuses))])
        self._feed_tap()

    def run(
        self,
        each_tick: Callable[[], None] | None = None,
        stop: Callable[[], bool] = bool,
        advance: Callable[[], None] | None = None,
    ) -> RunResult:
        """Until the monitor ends the run, or `stop()` cuts it short. `advance` replaces the plant's.

        An exception ends it too: the result then has its account, and `failure` holds it.
        """
        started, error, advance = time.perf_counter(), None, advance or self.plant.advance
        try:
            with no_exit(), failing_on_native_exit():
                while True:
                    self.answer()
                    if each_tick:
                        each_tick()
                    if self.monitor.result is not None or stop():
                        break
                    advance()
        except Exception as failure:  # a user's code may raise anything
            self.failure, error = failure, describe_failure(failure)
        finally:
            for part in self.parts:
                part.close()
        self.deliver(self.monitor.stop(error, gate=self.gate))
        result = self.monitor.result
        assert result is not None
        return result._replace(
            real_time_factor=self.plant.now / SECOND / (time.perf_counter() - started),
            error=error or result.error,
            fingerprint=self.plant.fingerprint(),
        )
