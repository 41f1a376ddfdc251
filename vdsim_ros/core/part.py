"""A part is a plain object that a host feeds with values and steps through time.

`vdsim run` hosts every part in one process. Under ROS, each part has a node to itself. Either
way, the plant publishes tick k, the other parts receive it and step once, and what they answer
applies at tick k + 1.
"""

from collections.abc import Container, Sequence
from typing import Any

from vdsim_ros.core.changes import read_change
from vdsim_ros.core.topics import CHANGES, RESETS, Topic
from vdsim_ros.core.values import Status

Outbox = list[tuple[str, Any]]
"""Values to publish, each with the name of its topic."""
EVENTS = (RESETS, CHANGES)
"""The plant's topics that every part gets, through `take_event`."""


class Part:
    """`name` is the node's name under the namespace, such as `ego/driver`.

    In real time a part steps whenever a newer stamp arrives on one of its `clocks`, so it may miss
    ticks, and its other inputs may be a tick older or newer. In `run` and lockstep it sees them all.
    A part with a `period`, in nanoseconds, acts only in the first tick of each, and needs only the
    newest value of each clock.
    """

    name: str
    inputs: Sequence[Topic] = ()
    outputs: Sequence[Topic] = ()
    clocks: Sequence[Topic] = ()
    period = 0

    def want(self, names: Container[str]) -> None:
        """A host that knows which topics anybody reads says so. The others need not be made."""

    def prepare(self) -> None:
        """Do whatever is slow only once, such as an import, before real time starts."""

    def receive(self, topic: str, value: Any) -> None:
        """Take one value. It may come from anyone, so it may hold NaN or be malformed."""

    def step(self, now: int) -> Outbox:
        """Answer the tick stamped `now`, in nanoseconds. `now` rises between restarts."""
        return []

    def restart(self) -> None:
        """Time has jumped, or the plant was reset: forget queues, filters and integrators."""

    def moved(self, vehicle: str) -> None:
        """This vehicle was put somewhere else: forget where it was."""

    def take_event(self, topic: str, value: Any) -> None:
        if topic == RESETS.name:
            self.restart()
        elif change := read_change(value):
            for vehicle in change.moves:
                self.moved(vehicle)

    def status(self) -> list[Status]:
        """What to say on /diagnostics."""
        return []

    def close(self) -> None:
        """The run is over: release ports and files."""
