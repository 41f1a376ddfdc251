"""What checks measure, from topics alone and in constant memory."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.checks.window import Window
from vdsim_ros.control.path import Cursor, Path
from vdsim_ros.core import topics
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, Odometry, Poses, Report, X, Y
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.scenario.check_settings import CheckParams


class Measure:
    """`span` is None until there is data. `inside` says whether a value is in the check's `window`.

    `ended_at` is the run's last stamp by the time of `finish`, which is called on a shallow copy. One
    that is then `void` fails whatever its limits. A run does not wait for a goal that is `blocked`. An
    `observer` gets each value that is added, with the vehicle that it is of if there are several.
    """

    observer: Callable[[float, str], None] | None = None
    window = Window()
    blocked = void = False
    is_final = True
    """Whether nothing that comes after its window can change its verdict."""

    def __init__(self, unit: str, *inputs: Topic) -> None:
        self.unit, self.inputs, self.note = unit, inputs, ""
        self.span: tuple[float, float] | None = None
        self.ended_at = 0

    def take(self, topic: str, value: Any, inside: bool) -> None:
        """Take one value from one of `inputs`."""

    def restart(self) -> None:
        """The plant was reset."""

    def moved(self, vehicle: str, stamp: int) -> None:
        """This vehicle was put somewhere else, after the tick at `stamp`."""

    def hindered(self, until_s: float) -> None:
        """A step has injected a fault, which has ended by then or, if it never ends, has begun."""

    def is_lost(self, params: CheckParams) -> bool:
        """Whether it has broken these limits for good, by `ended_at`."""
        return self.span is not None and not params.allows(*self.span)

    def finish(self) -> None:
        """The run is over: settle `span` and `note`."""

    def add(self, value: float, vehicle: str = "") -> None:
        if self.observer:
            self.observer(value, vehicle)
        low, high = self.span or (math.inf, -math.inf)
        if not low <= value <= high:
            low, high = self.span or (value, value)
            self.span = (min(low, value), max(high, value)) if value == value else (value, value)


class Extreme(Measure):
    """The range of one figure of each message. `figure` may return None to pass one over."""

    def __init__(self, unit: str, topic: Topic, figure: Callable[[Any], float | None]) -> None:
        super().__init__(unit, topic)
        self._figure = figure

    def take(self, topic: str, value: Any, inside: bool) -> None:
        if inside and (figure := self._figure(value)) is not None:
            self.add(figure)


class Tally(Measure):
    """The mean of one figure, or with no figure the number of messages."""

    def __init__(self, topic: Topic, figure: Callable[[Any], float] | None) -> None:
        super().__init__("", topic)
        self._figure, self._count, self._total = figure, 0, 0.0

    def take(self, topic: str, value: Any, inside: bool) -> None:
        if inside:
            self._count += 1
            self._total += self._figure(value) if self._figure else 0.0

    def finish(self) -> None:
        if self._count:
            self.add(self._total / self._count if self._figure else self._count)


class EnergyUsed(Measure):
    """The energy that left the battery's terminals within the window, less what came back."""

    def __init__(self, vehicle: str) -> None:
        super().__init__("J", topics.joints(vehicle, "truth/battery"))
        self._last: float | None = None
        self._used: float | None = None

    def restart(self) -> None:
        self._last = None

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        total = value.positions()["energy"]
        if inside and self._last is not None:
            self._used = (self._used or 0.0) + total - self._last
        self._last = total if inside or self.window.opens_at(value.stamp) else None

    def finish(self) -> None:
        if self._used is not None:
            self.add(self._used)


class PathError(Measure):
    def __init__(self, vehicle: str, path: Path) -> None:
        super().__init__("m", topics.truth(vehicle))
        self._vehicle, self._cursor = vehicle, Cursor(path)

    def restart(self) -> None:
        self._cursor = Cursor(self._cursor.path)

    def moved(self, vehicle: str, stamp: int) -> None:
        if vehicle == self._vehicle:
            self.restart()

    def take(self, topic: str, value: Odometry, inside: bool) -> None:
        x, y, _ = value.position
        self._cursor.follow(x, y, value.orientation)
        if inside:
            self.add(self._cursor.error)


class SlotError(Measure):
    """The true distance from each member to its slot, at the slots' own stamp."""

    def __init__(self, formation: str, members: Sequence[str]) -> None:
        truths = [topics.truth(member) for member in members]
        super().__init__("m", *truths, formation_topics.slots(formation))
        self._members = members
        self._recent: dict[str, deque[Odometry]] = {
            topic.name: deque(maxlen=200) for topic in truths
        }

    def take(self, topic: str, value: Odometry | Poses, inside: bool) -> None:
        if isinstance(value, Odometry):
            self._recent[topic].append(value)
        elif inside:
            rows = zip(self._members, value.poses, self._recent.values(), strict=False)
            for member, (slot, _), recent in rows:
                truth = next((odom for odom in reversed(recent) if odom.stamp <= value.stamp), None)
                if truth and truth.stamp == value.stamp:
                    self.add(math.dist((slot[X], slot[Y]), truth.xy), member)


class Refusals(Measure):
    """The number of commands that the plant refused."""

    def __init__(self, vehicle: str) -> None:
        super().__init__("", topics.refusals(vehicle))
        self._seen = self._count = 0

    def take(self, topic: str, value: Report, inside: bool) -> None:
        for status in value.statuses:
            total = int(dict(status.values).get("count", 0))
            if inside and total > self._seen:
                self._count += total - self._seen
                self.note = self.note or f"refused on {status.message}"
            self._seen, self.span = total, (self._count, self._count)

    def is_lost(self, params: CheckParams) -> bool:
        return not params.allows(math.inf, self._count)


class Unmeasurable(Measure):
    """Stands for a check that this run cannot measure, and so never has data."""

    def __init__(self, reason: str, *, blocked: bool = False) -> None:
        super().__init__("")
        self.note, self.blocked = reason, blocked
