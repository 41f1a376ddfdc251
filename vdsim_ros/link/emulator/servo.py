"""The emulated board's servo: a dead time, then x' = clamp((target - x) / tau, +-rate_limit).

It is solved exactly between commands, so its motion does not depend on how often it is asked.
"""

import math
from collections import deque

from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.settings import ServoSettings


class EmulatedServo:
    def __init__(self, settings: ServoSettings, position: float) -> None:
        self.position = self._target = self._commanded = position
        self.jammed = False
        self._settings = settings
        self._dead_time = nanoseconds(settings.dead_time_s)
        self._on_the_way: deque[tuple[int, float]] = deque()  # arrivals and their targets
        self._time = 0

    def command(self, target: float, now: int) -> None:
        if target != self._commanded:
            self._commanded = target
            self._on_the_way.append((now + self._dead_time, target))

    def advance(self, now: int) -> None:
        while self._on_the_way and self._on_the_way[0][0] <= now:
            arrival, target = self._on_the_way.popleft()
            self._move(arrival)
            self._target = target
        self._move(now)

    def _move(self, until: int) -> None:
        seconds, self._time = (until - self._time) / SECOND, until
        if not seconds or self.jammed or self.position == self._target:
            return
        tau, rate = self._settings.lag_tau_s, self._settings.rate_limit
        error = self._target - self.position
        at_top_speed = min(seconds, max(0.0, abs(error) / rate - tau))
        error -= math.copysign(rate * at_top_speed, error)
        if seconds > at_top_speed:
            error *= math.exp((at_top_speed - seconds) / tau) if tau else 0.0
        self.position = self._target - error
