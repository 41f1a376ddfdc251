"""The part of a run that a check judges."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vdsim_ros.core.values import nanoseconds
from vdsim_ros.scenario.check_settings import CheckParams


class Window(NamedTuple):
    """The stamps from `after` to `until`, both included, but for those in a `waived` window."""

    after: float = 0
    until: float = math.inf
    waived: tuple["Window", ...] = ()

    @classmethod
    def of(
        cls, params: CheckParams, first: Mapping[str, int], latest: Mapping[str, int]
    ) -> "Window":
        """From the stamps of the steps so far. It begins after a step's tick, and ends with one."""
        start = first.get(params.after, math.inf) if params.after else 0
        until: float = math.inf
        if params.until or params.until_s is not None:
            step = params.until or params.after
            until = (latest.get(step, math.inf) if step else 0) + nanoseconds(params.until_s or 0.0)
        return cls(start + max(nanoseconds(params.after_s), bool(params.after)), until)

    def without(self, others: Iterable["Window"]) -> "Window":
        return self._replace(waived=tuple(sorted({*self.waived, *others})))

    def holds(self, stamp: float) -> bool:
        within = self.after <= stamp <= self.until
        return within and not (self.waived and any(w.holds(stamp) for w in self.waived))

    def opens_at(self, stamp: int) -> bool:
        """Whether this is the tick of the step after which it begins, from which changes count."""
        return stamp + 1 == self.after

    def first(self, start: float, end: float) -> float | None:
        """The first stamp that it holds from `start` up to, but not including, `end`."""
        stamp = max(start, self.after)
        for waived in self.waived:
            stamp = waived.until + 1 if waived.holds(stamp) else stamp
        return stamp if stamp < end and stamp <= self.until else None

    def overlap(self, start: float, end: float) -> float:
        """How many nanoseconds between these stamps lie in it."""
        start, end, length = max(start, self.after), min(end, self.until), 0.0
        for waived in self.waived:
            length += max(min(waived.after, end) - start, 0)
            start = max(start, waived.until)
        return length + max(end - start, 0)
