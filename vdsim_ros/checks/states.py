"""What checks measure of states, such as touching or being off the track.

A state is published only as it changes, and counts for as long as it lasts.
"""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.window import Window
from vdsim_ros.core import topics
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND, Joints, Report, nanoseconds
from vdsim_ros.plant.excuses import HEAVY_CORRUPTION
from vdsim_ros.scenario.check_settings import CheckParams


class _Spell(NamedTuple):
    since: float
    what: str
    detail: str = ""


class Spells(Measure):
    """The number of different states that held at some time in the window."""

    def __init__(self, *inputs: Topic) -> None:
        super().__init__("", *inputs)
        self._open: dict[Hashable, _Spell] = {}
        self._counted: dict[Hashable, _Spell] = {}
        self._has_data = False

    def hold(self, stamp: int, states: Mapping[Hashable, tuple[str, str]]) -> None:
        """These states hold from `stamp` on. Each has words for before and after its time."""
        self._has_data = True
        self._count(self._counted, [key for key in self._open if key not in states], stamp)
        self._open = {k: self._open.get(k, _Spell(stamp, *words)) for k, words in states.items()}

    def window_of(self, key: Hashable) -> Window:
        return self.window

    def is_lost(self, params: CheckParams) -> bool:
        return not params.allows(math.inf, len(self._so_far()))

    def finish(self) -> None:
        found = self._so_far()
        if self._has_data:
            self.add(len(found))
        if found:
            since, what, detail = min(found.values())
            self.note = f"{what} at {since / SECOND:g} s{detail}"

    def _so_far(self) -> dict[Hashable, _Spell]:
        found = dict(self._counted)
        self._count(found, list(self._open), self.ended_at)
        return found

    def _count(self, found: dict[Hashable, _Spell], keys: list[Hashable], end: int) -> None:
        for key in keys:
            spell = self._open[key]
            first = self.window_of(key).first(spell.since, max(end, spell.since + 1))
            if first is not None:
                found.setdefault(key, spell._replace(since=first))


class Contacts(Spells):
    """The pairs that touched. With `vehicle`, only pairs that include it.

    `waived` has the windows in which another check judges the pairs of one vehicle.
    """

    def __init__(self, vehicle: str | None) -> None:
        super().__init__(topics.CONTACTS)
        self._vehicle = vehicle
        self.waived: dict[str, list[Window]] = {}

    def take(self, topic: str, value: Report, inside: bool) -> None:
        touching: dict[Hashable, tuple[str, str]] = {}
        for status in value.statuses:
            pair, speed = (
                (status.name, status.message.removeprefix("touches ")),
                dict(status.values).get("speed"),
            )
            if self._vehicle in (None, *pair):
                touching[pair] = (
                    " touches ".join(pair),
                    f", at {float(speed):.3g} m/s" if speed else "",
                )
        self.hold(value.stamp, touching)

    def window_of(self, key: Hashable) -> Window:
        assert isinstance(key, tuple)
        return self.window.without(w for name in key for w in self.waived.get(name, ()))


class Tipping(Spells):
    """1 if the plant has seen the vehicle tip, or pass its level's limit, and else 0.

    If that is `final`, the vehicle is then `blocked`.
    """

    def __init__(self, vehicle: str, what: str, *, final: bool = False) -> None:
        super().__init__(topics.TIPPING)
        self._vehicle, self._what, self._final = vehicle, what, final

    def take(self, topic: str, value: Report, inside: bool) -> None:
        own = [status for status in value.statuses if status.name == self._vehicle]
        self.hold(value.stamp, {s.name: (self._what, f": {s.message}") for s in own})
        self.blocked = self._final and bool(own)


class Penalties(Spells):
    """How many of one kind a vehicle had. Being off the track lasts, and hitting a cone does not."""

    def __init__(self, vehicle: str, field: str) -> None:
        super().__init__(topics.penalties(vehicle))
        self._field, self._seen = field, 0

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        figures = value.positions()
        seen, self._seen = self._seen, int(figures[self._field])
        lasts = self._field == "off_track" and figures.get("outside")
        if self._seen > seen:
            self.hold(value.stamp, dict.fromkeys(range(seen + 1, self._seen + 1), ("first", "")))
        self.hold(value.stamp, {self._seen: ("first", "")} if lasts else {})


class LinkFailures(Spells):
    """The times that the link failed. One that never armed has no data.

    With `excuse_s`, a failure does not count if it began while a fault could have caused it, or up to
    that long after. How long the board then stays away is for the evidence to judge.
    """

    def __init__(self, vehicle: str, excuse_s: float | None = None) -> None:
        self._faults = topics.joints(vehicle, "hardware/fault")._replace(latched=True)
        link = topics.joints(vehicle, "hardware/link")
        super().__init__(link, *[self._faults] * (excuse_s is not None))
        self._excuse, self._excused_until = nanoseconds(excuse_s or 0.0), -math.inf
        self._armed = self._failed = False

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        figures = value.positions()
        if topic == self._faults.name:
            ending = min(self._excused_until, value.stamp + self._excuse)
            harmful = figures.get("cut") or figures.get("corrupt", 0) >= HEAVY_CORRUPTION
            self._excused_until = math.inf if harmful else ending
            return
        self._armed |= bool(figures.get("armed"))
        if (failed := bool(figures.get("fault"))) != self._failed:
            self._failed, counts = failed, failed and value.stamp > self._excused_until
            self.hold(value.stamp, {value.stamp: ("the link failed", "")} if counts else {})

    def finish(self) -> None:
        self._has_data = self._armed
        super().finish()
        if not self._armed:
            self.note = "the link was never armed"
