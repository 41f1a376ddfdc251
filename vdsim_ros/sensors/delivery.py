"""What happens to samples on their way to the user: transport delay, outages and freezes."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from vdsim_ros.core.geometry import Vec3
from vdsim_ros.sensors.settings import OutageParams


class SensorSample(NamedTuple):
    """One group's reading, the tick at which it was taken, and the estimate of that moment."""

    tick: int
    reading: Any  # a list of floats, for the standard groups
    estimate: Sequence[float] = ()  # the values of a `BodyState`

    def vector(self) -> Vec3:
        """The reading of a sensor with three axes."""
        x, y, z = self.reading
        return (x, y, z)


class Interruptions(Protocol):
    """The settings that a DelayLine heeds."""

    outages: list[OutageParams]
    frozen: bool


class _InTransit(NamedTuple):
    sent: int
    sample: SensorSample | None  # None in an outage


class DelayLine:
    """One sensor's samples on their way to the user.

    After each `carry`, `sample` is the newest that has arrived, `fresh` says whether it arrived
    just now, and `out` whether the group is in an outage. Until a delayed group's first sample
    arrives, `sample` is that first one and `fresh` is false.
    """

    def __init__(self) -> None:
        self._queue: deque[_InTransit] = deque()
        self.sample: SensorSample | None = None
        self.fresh = self.out = False

    def carry(
        self, params: Interruptions, delay: int, tick: int, time_s: float, sample: SensorSample
    ) -> None:
        lost = any(0 <= time_s - gap.start_s + 1e-9 < gap.duration_s for gap in params.outages)
        self._queue.append(_InTransit(tick, None if lost else sample))
        held = self.sample = self.sample or sample
        self.fresh = False
        while self._queue and self._queue[0].sent <= tick - delay:
            sent, arrived = self._queue.popleft()
            self.out = arrived is None
            if arrived is not None:
                self.fresh = self.fresh or arrived.tick == sent
                self.sample = held._replace(tick=arrived.tick) if params.frozen else arrived

    def get_state(self) -> Any:
        return [list(self._queue), self.sample, self.fresh, self.out]

    def set_state(self, state: Any) -> None:
        queue, sample, self.fresh, self.out = state
        self._queue = deque(_InTransit(tick, item and SensorSample(*item)) for tick, item in queue)
        self.sample = sample and SensorSample(*sample)


def is_direct(params: Interruptions, delay: int) -> bool:
    """Whether samples reach the user as they are taken, so that no DelayLine is needed."""
    return not (delay or params.outages or params.frozen)
