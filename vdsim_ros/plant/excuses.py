"""Which faults can silence a node or a board, and for how long that excuses it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from vdsim_ros.core.values import nanoseconds
from vdsim_ros.engine.faults import FaultParams

LINK = "link"
"""In the place of a sensor's name, the link to a vehicle's board."""
HEAVY_CORRUPTION = 0.25
"""Every link must ride out a smaller share of damaged frames."""


class Outage(NamedTuple):
    """The first and the last stamp at which faults kept a sensor or a link silent."""

    start: int
    end: float


class Outages:
    """`latest` has the last outage of each vehicle's sensors and link."""

    def __init__(self, duration_s: float | None) -> None:
        self._duration_s = duration_s or math.inf
        self.latest: dict[tuple[str, str], Outage] = {}
        self._delays: dict[tuple[str, str], float] = {}

    def update(self, now: int, dt: int, faults: Iterable[FaultParams]) -> None:
        """`faults` were active in the tick that has just ended at `now`."""
        before, self._delays = self._delays, {}
        for fault in faults:
            if fault.wheel:  # the other wheels keep the topic alive
                continue
            source = (str(fault.vehicle), fault.sensor or LINK)
            if fault.type in ("sensor_outage", "link_cut") or self._is_burst(fault):
                self._silence(source, now - dt, now)
            elif fault.type == "sensor_delay":
                self._delays[source] = self._delays.get(source, 0.0) + (fault.value or 0.0)
        for source, delay_s in self._delays.items():
            if (added_s := delay_s - before.get(source, 0.0)) > 0:  # readings pause for that long
                self._silence(source, now - dt, now + nanoseconds(added_s))

    def _is_burst(self, fault: FaultParams) -> bool:
        """Corruption that never ends is the link's lot, and not an outage."""
        ends = fault.start_s + (fault.duration_s or math.inf) < self._duration_s
        return fault.type == "link_corrupt" and ends and (fault.value or 0) >= HEAVY_CORRUPTION

    def _silence(self, source: tuple[str, str], start: int, end: int) -> None:
        if (going_on := self.latest.get(source)) and going_on.end >= start:
            self.latest[source] = Outage(going_on.start, max(going_on.end, end))
        else:
            self.latest[source] = Outage(start, end)
