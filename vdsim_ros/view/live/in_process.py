"""The live page of `vdsim run`, which paces the run and acts on it between two ticks."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from vdsim_ros.core.pacing import Pacer
from vdsim_ros.core.topics import Topic
from vdsim_ros.link.bridge import Bridge
from vdsim_ros.run.runner import Runner
from vdsim_ros.view.live.controls import POLL_S, Done, OwnClock, Setting
from vdsim_ros.view.live.requests import page_topics
from vdsim_ros.view.live.viewer import Viewer


class ViewedRun(OwnClock):
    """Make it before any recording listens to the runner, so that the page's topics are recorded."""

    def __init__(self, runner: Runner, address: str, stop: Callable[[], bool]) -> None:
        super().__init__(stop)
        self._runner, self._plant, setup = runner, runner.plant, runner.plant.setup
        runner.topics |= {topic.name: topic for topic in page_topics(setup)}
        self._pacer = Pacer(setup.scenario.control_dt)
        self._viewer = Viewer(setup, self, address)
        self._heard: set[str] = set()
        self._wanted: set[str] = set()
        self._listen()

    def advance(self) -> None:
        """Takes the place of the plant's own."""
        if self.hold(self._poll) or not self._plant.tick:
            self._pacer.resume()
        while self._pacer.remaining() > 2 * POLL_S and not (self.paused or self._stop()):
            time.sleep(POLL_S)
            self._poll()
        if not (self.paused or self._stop()):
            self._pacer.wait()
        self.time.next_tick(self._plant.advance, self._plant.reset)

    def close(self) -> None:
        self._viewer.close()

    def set_pace(self, pace: float, done: Done) -> None:
        self._pacer.set_period(self._plant.setup.scenario.control_dt / pace)
        super().set_pace(pace, done)

    def settings(self) -> Iterable[Setting]:
        return self._plant.live_settings()

    def change(self, key: str, value: Any, done: Done) -> None:
        """The page hears of it at once, for a paused plant publishes nothing."""
        self._plant.change({key: value})
        self._viewer.reader.changed[key] = value
        done("")

    def publish(self, topic: Topic, value: Any) -> None:
        self._runner.deliver([(topic.name, value)])

    def disarm(self, vehicle: str, done: Done) -> None:
        for part in self._runner.parts:
            if isinstance(part, Bridge) and part.name == f"{vehicle}/bridge":
                part.set_armed(False)
        done("")

    def _poll(self) -> None:
        self._viewer.poll()
        if self._wanted is not self._viewer.wanted:
            self._listen()

    def _listen(self) -> None:
        self._wanted = self._viewer.wanted
        fresh = sorted(self._wanted.intersection(self._runner.topics) - self._heard)
        self._heard.update(fresh)
        self._runner.listen(lambda topic, value, _: self._viewer.take(topic.name, value), fresh)
