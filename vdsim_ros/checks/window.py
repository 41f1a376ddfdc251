"""The part of a run that a check judges."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from vdsim_ros.core.values import nanoseconds
from vdsim_ros.scenario.check_settings import CheckParams


class Window(NamedTuple):
    """The stamps from `after` to `until`, both included, but for those in a `waived` window."""

    after: float = 0
    until: float = math.inf
    waived: tuple["Window", ...] = ()

    @classmethod
    def of(cls, params: CheckParams) -> "Window":
        until = math.inf if params.until_s is None else nanoseconds(params.until_s)
        return cls(nanoseconds(params.after_s), until)

    def without(self, others: Iterable["Window"]) -> "Window":
        return self._replace(waived=tuple(sorted({*self.waived, *others})))

    def holds(self, stamp: float) -> bool:
        within = self.after <= stamp <= self.until
        return within and not (self.waived and any(w.holds(stamp) for w in self.waived))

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
