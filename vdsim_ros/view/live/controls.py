"""What the live page can ask of the host of a run. There is no way here to arm a board."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from vdsim_ros.core.pacing import TimeControl
from vdsim_ros.core.settings import Spec
from vdsim_ros.core.topics import Topic

Done = Callable[[str], None]
"""Takes the reason for which a request was refused, or nothing if it was carried out."""
Setting = tuple[str, Any, Spec]
POLL_S = 0.01


class RunControls(ABC):
    """A method calls `done` when it knows the outcome, or raises InputError.

    `fixed_pace`, `no_driving` and `no_changes` each say why that cannot be done here, or are empty.
    """

    paused, pace = False, 1.0
    fixed_pace = no_driving = no_changes = ""

    @abstractmethod
    def pause(self, paused: bool, done: Done) -> None:
        """Pause the run, or resume it."""

    @abstractmethod
    def step(self, done: Done) -> None:
        """Advance a paused run by one tick."""

    @abstractmethod
    def reset(self, done: Done) -> None:
        """Put everything back at its start."""

    @abstractmethod
    def set_pace(self, pace: float, done: Done) -> None:
        """`pace` is a multiple of real time."""

    @abstractmethod
    def settings(self) -> Iterable[Setting]:
        """The plant's live settings."""

    @abstractmethod
    def change(self, key: str, value: Any, done: Done) -> None:
        """Change one of the `settings`."""

    @abstractmethod
    def publish(self, topic: Topic, value: Any) -> None:
        """Publish on one of the topics that `page_topics` lists."""

    @abstractmethod
    def disarm(self, vehicle: str, done: Done) -> None:
        """Disarm this vehicle's board."""


class OwnClock(RunControls):
    """For a host that steps through time itself, in the page's own process."""

    def __init__(self, stop: Callable[[], bool]) -> None:
        self._stop, self.time = stop, TimeControl()

    def pause(self, paused: bool, done: Done) -> None:
        self.time.pause(paused)
        self.paused = paused
        done("")

    def step(self, done: Done) -> None:
        done("" if self.time.step() else "pause first")

    def reset(self, done: Done) -> None:
        self.time.resetting = True
        done("")

    def set_pace(self, pace: float, done: Done) -> None:
        self.pace = pace
        done("")

    def hold(self, poll: Callable[[], None]) -> bool:
        """Serve the page until the next tick may be made. Returns whether that took a pause."""
        poll()
        was_paused = self.paused
        while self.time.holding and not self._stop():
            time.sleep(POLL_S)
            poll()
        return was_paused
