"""A run's time: pause, step and reset, and real time by absolute deadlines with a count of late ticks."""

import bisect
import itertools
import os
import time
from collections.abc import Callable

from vdsim_ros.core.values import OK, WARN, Status

CLOCK_VARIABLE = "VDSIM_CLOCK"
_MOST_BEHIND_S = 0.1
_SPIN_S = 120e-6  # a sleep overshoots by about this much, so the rest is spent awake
_BINS = [1e-6 * 1.05**index for index in range(300)]  # lateness, to 5 %, from 1 µs to 2 s


def on_virtual_time() -> bool:
    """Whether this process's clocks and sleeps are those of a run on virtual time."""
    return CLOCK_VARIABLE in os.environ


class TimeControl:
    """What has been asked of a run's time, which its host then does between two ticks.

    The host sets `is_over` once it will make no more ticks.
    """

    def __init__(self) -> None:
        self.paused = self.resetting = self.is_over = False
        self._steps = 0

    @property
    def holding(self) -> bool:
        """Whether it is paused, with no step or reset to make."""
        return self.paused and not (self._steps or self.resetting)

    def pause(self, paused: bool) -> None:
        self.paused, self._steps = paused, 0

    def step(self, ticks: int = 1) -> bool:
        """Ask for ticks. Only a paused run takes that."""
        self._steps += ticks * self.paused
        return self.paused

    def next_tick(self, advance: Callable[[], object], reset: Callable[[], object]) -> None:
        resetting, self.resetting, self._steps = self.resetting, False, max(self._steps - 1, 0)
        (reset if resetting else advance)()


class Pacer:
    """After a late tick it catches up at twice the pace, so that other nodes can still answer.

    Time more than `_MOST_BEHIND_S` behind is given up, and shows in the real-time factor.
    """

    def __init__(self, period_s: float) -> None:
        self._period = period_s
        self.ticks = self.overruns = self._told = 0
        self._planned_s = self._lost_s = 0.0
        self._counts = [0] * (len(_BINS) + 1)
        self.resume()

    def set_period(self, period_s: float) -> None:
        self._period = period_s
        self.resume()

    def resume(self) -> None:
        self._deadline = self._woke = time.monotonic()

    def remaining(self) -> float:
        """Seconds until the next tick is due."""
        return max(self._deadline + self._period, self._woke + self._period / 2) - time.monotonic()

    def wait(self) -> None:
        if (remaining := self.remaining()) > _SPIN_S:
            time.sleep(remaining - _SPIN_S)
        while self.remaining() > 0:
            pass
        self._deadline += self._period
        self._woke = time.monotonic()
        late = self._woke - self._deadline
        self.ticks += 1
        self._planned_s += self._period
        self.overruns += late > self._period
        self._counts[bisect.bisect(_BINS, late)] += 1
        if late > _MOST_BEHIND_S:
            self._lost_s += late - _MOST_BEHIND_S
            self._deadline = self._woke - _MOST_BEHIND_S

    def lateness(self, share: float) -> float:
        totals = list(itertools.accumulate(self._counts))
        return _BINS[min(bisect.bisect_left(totals, share * self.ticks), len(_BINS) - 1)]

    def status(self) -> Status:
        fresh, self._told = self.overruns - self._told, self.overruns
        planned = self._planned_s
        figures = {
            "ticks": self.ticks,
            "overruns": self.overruns,
            "lateness_median_s": f"{self.lateness(0.5):.3g}",
            "lateness_p99_s": f"{self.lateness(0.99):.3g}",
            "pace": f"{planned / (planned + self._lost_s) if planned else 1:.4f}",
        }
        values = [(key, str(value)) for key, value in figures.items()]
        return Status(
            "plant/timing",
            WARN if fresh else OK,
            "ticks are overrunning" if fresh else "on time",
            values,
        )
