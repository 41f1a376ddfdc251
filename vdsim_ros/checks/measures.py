"""What checks measure, from topics alone and in constant memory."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.control.path import Cursor, Path
from vdsim_ros.control.progress import ProgressWatch
from vdsim_ros.core import topics
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND, Joints, Odometry, Poses, Report, X, Y
from vdsim_ros.formation import topics as formation_topics

_STANDING = 0.05  # m/s


class Measure:
    """`span` is None until there is data. `inside` says whether a value is in the check's window.

    The monitor sets `ended_at` to the run's last stamp before it calls `finish`. An
    `observer` gets each value that is added, with the vehicle that it is of if there are several.
    """

    observer: Callable[[float, str], None] | None = None

    def __init__(self, unit: str, *inputs: Topic) -> None:
        self.unit, self.inputs, self.note = unit, inputs, ""
        self.span: tuple[float, float] | None = None
        self.ended_at = 0

    def take(self, topic: str, value: Any, inside: bool) -> None:
        """Take one value from one of `inputs`."""

    def restart(self) -> None:
        """The plant was reset."""

    def finish(self) -> None:
        """The run is over: settle `span` and `note`."""

    def add(self, value: float, vehicle: str = "") -> None:
        if self.observer:
            self.observer(value, vehicle)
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
        self._used = 0.0

    def restart(self) -> None:
        self._last = None

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        total = value.positions()["energy"]
        if inside and self._last is not None:
            self._used += total - self._last
            self.span = (self._used, self._used)
        self._last = total if inside else None


class PathError(Measure):
    def __init__(self, vehicle: str, path: Path) -> None:
        super().__init__("m", topics.truth(vehicle))
        self._cursor = Cursor(path)

    def restart(self) -> None:
        self._cursor = Cursor(self._cursor.path)

    def take(self, topic: str, value: Odometry, inside: bool) -> None:
        self._cursor.follow(*value.xy, value.orientation)
        if inside:
            self.add(self._cursor.error)


class PathArrival(Measure):
    """The time at which a vehicle finished its laps, or stood within `reach` of its path's end.

    With a `watch`, it is `blocked` while the vehicle cannot go on, and its note says where and why.
    """

    def __init__(
        self,
        vehicle: str,
        path: Path,
        laps: float,
        reach: float,
        watch: ProgressWatch | None = None,
    ) -> None:
        super().__init__("s", topics.truth(vehicle))
        self._cursor, self._laps, self._reach, self._watch = Cursor(path), laps, reach, watch
        self._stride = self._looked_s = 0.0  # it looks less often from afar, but every second
        self.note, self.blocked = "never arrived", False

    def restart(self) -> None:
        self._cursor = Cursor(self._cursor.path)
        if self._watch:
            self._watch.restart()

    def take(self, topic: str, value: Odometry, inside: bool) -> None:
        cursor, time_s = self._cursor, value.stamp / SECOND
        if self.span:
            return
        is_due = time_s >= self._looked_s + 1
        if not is_due and cursor.last and math.dist(cursor.last, value.xy) < self._stride:
            return
        cursor.follow(*value.xy, value.orientation)
        self._looked_s = time_s
        if not cursor.path.cusps:
            self._stride = min(self._reach / 2, cursor.remaining(self._laps) / 2 - self._reach)
        there = cursor.has_arrived(self._laps, self._reach, abs(value.speed) < _STANDING)
        if there and inside:
            self.add(time_s)
            self.note, self.blocked = "", False
        elif self._watch and not there:
            reason = self._watch.why_stuck(time_s, value.xy, cursor)
            self.note, self.blocked = reason or "never arrived", bool(reason)


class FormationArrival(Measure):
    def __init__(self, formation: str) -> None:
        super().__init__("s", formation_topics.progress(formation))
        self.note, self.blocked = "never arrived", False

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        if not self.span:
            figures = value.positions()
            self.blocked = bool(figures.get("blocked"))
            self.note = "stopped, and cannot go on" if self.blocked else "never arrived"
            if inside and figures.get("arrived"):
                self.add(value.stamp / SECOND)
                self.note = ""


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


class Contacts(Measure):
    """The number of pairs that touched. With `vehicle`, only pairs that include it."""

    def __init__(self, vehicle: str | None) -> None:
        super().__init__("", topics.CONTACTS)
        self._vehicle = vehicle
        self._pairs: set[tuple[str, str]] | None = None

    def take(self, topic: str, value: Report, inside: bool) -> None:
        self._pairs = self._pairs or set()
        for status in value.statuses if inside else ():
            if self._vehicle in (None, status.name, status.message.removeprefix("touches ")):
                self._pairs.add((status.name, status.message))
                self.note = (
                    self.note or f"{status.name} {status.message} at {value.stamp / SECOND:g} s"
                )

    def finish(self) -> None:
        if self._pairs is not None:
            self.add(len(self._pairs))


class Refusals(Measure):
    """The number of commands that the plant refused."""

    def __init__(self, vehicle: str) -> None:
        super().__init__("", topics.refusals(vehicle))
        self._seen = self._count = 0

    def restart(self) -> None:
        self._seen = 0

    def take(self, topic: str, value: Report, inside: bool) -> None:
        for status in value.statuses:
            total = int(dict(status.values).get("count", 0))
            if inside and total > self._seen:
                self._count += total - self._seen
                self.note = self.note or f"refused on {status.message}"
            self._seen, self.span = total, (self._count, self._count)


class LinkFailures(Measure):
    """The number of times that the link failed. One that never armed has no data."""

    def __init__(self, vehicle: str) -> None:
        super().__init__("", topics.joints(vehicle, "hardware/link"))
        self._armed = self._failed = False
        self._count = 0

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        figures = value.positions()
        failed = bool(figures.get("fault"))
        if failed and inside and not self._failed:
            self._count += 1
            self.note = self.note or f"the link failed at {value.stamp / SECOND:g} s"
        self._armed, self._failed = self._armed or bool(figures.get("armed")), failed

    def finish(self) -> None:
        if self._armed:
            self.add(self._count)
        else:
            self.note = "the link was never armed"
