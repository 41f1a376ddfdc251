"""Count the messages of a topic that never arrived, for each of its publishers.

A message bears its publisher's running number, but rclpy does not say which publisher that is. So
each unbroken run of numbers is taken for a publisher. A jump is a loss only until the run that it
seemed to break goes on, for then it was another publisher that had joined.
"""

import attr

from vdsim_ros.core.values import SECOND

_MOST_RUNS = 16
_STILL_THERE = SECOND


@attr.define
class _Run:
    last: int
    sent: int
    length: int = 1
    charged: int = 0


class LossCounter:
    def __init__(self) -> None:
        self.lost = 0
        self._runs: list[_Run] = []

    def add(self, number: int, sent: int) -> None:
        """Take a message's number, and the wall time in nanoseconds at which it was sent."""
        below = [run for run in self._runs if run.last < number]
        before = max(below, key=lambda run: run.last, default=None)
        if before and before.last == number - 1:
            self.lost -= before.charged
            before.last, before.sent, before.charged = number, sent, 0
            before.length += 1
            return
        run = _Run(number, sent)
        if before and not before.charged:
            longest = before.length == max(other.length for other in self._runs)
            if longest or sent - before.sent < _STILL_THERE:
                before.charged, run.length = number - before.last - 1, before.length
                self.lost += before.charged
        self._runs.append(run)
        if len(self._runs) > _MOST_RUNS:
            self._runs.remove(min(self._runs, key=lambda run: run.sent))
