"""Whether the messages that a foreign board owes are still arriving."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.protocols.base import HEARTBEAT

_LONGEST_STEP = 2 * HEARTBEAT


class _Owed(NamedTuple):
    timeout: int
    only_armed: bool


class MessageWatch:
    """`counts` and `latest` say how many of each message have come, and what the last one held.

    Its clock runs only while this process and the simulation do, so that a stall of either is not
    blamed on a board that merely had nothing to answer.
    """

    def __init__(self, control_dt: float) -> None:
        self.counts: Counter[str] = Counter()
        self.latest: dict[str, Mapping[str, float]] = {}
        self.owed: dict[str, _Owed] = {}
        self.clock = 0
        self.fresh_until = -math.inf  # before this, no message can be overdue
        self._heard_at: dict[str, int] = {}
        self._longest_tick = nanoseconds(control_dt) + _LONGEST_STEP
        self._now = 0

    def expect(self, name: str, timeout_s: float, only_armed: bool = False) -> None:
        """`only_armed` is for a message that the board sends only once it gets setpoints."""
        self.owed[name] = _Owed(nanoseconds(timeout_s), only_armed)

    def advance(self, now: int, ticked_at: int) -> None:
        if now - ticked_at <= self._longest_tick:
            self.clock += min(now - self._now, _LONGEST_STEP) if now > self._now else 0
        self._now = now

    def heard(self, name: str, values: Mapping[str, float]) -> None:
        self._heard_at[name], self.latest[name] = self.clock, values
        self.counts[name] += 1

    def forget(self, only_armed: bool = False) -> None:
        """Each message, or each of those that come only when armed, must be heard anew."""
        self.fresh_until = -math.inf
        for name, owed in self.owed.items():
            if owed.only_armed or not only_armed:
                self._heard_at.pop(name, None)

    def missing(self, armed: bool) -> str:
        """The name of a message that is overdue, or nothing."""
        soonest = math.inf
        for name, (timeout, only_armed) in self.owed.items():
            if armed or not only_armed:
                due = self._heard_at.get(name, -math.inf) + timeout
                if self.clock > due:
                    return name
                soonest = min(soonest, due)
        self.fresh_until = soonest if armed else self.fresh_until
        return ""

    def timeout_s(self, name: str) -> float:
        return self.owed[name].timeout / SECOND
