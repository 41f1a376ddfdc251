"""Keep a thread and the process that it waits for on one core, while they take turns quickly.

Waking an idle core takes longer than a whole tick. Every so often the two are let go for one turn, so
that the system can move them to a free core. Slow turns, as in real time, are left to the system.
"""

import contextlib
import ctypes
import os
import time

_TURNS, _QUICK_S = 64, 0.01  # for that many together


class SameCore:
    """Call `turn` before each request, and `let_go` after the last."""

    def __init__(self) -> None:
        self._cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        self._turns, self._began, self._was_quick, self._holds = 0, 0.0, False, False

    def turn(self, process: int) -> None:
        self._turns = (self._turns + 1) % _TURNS
        if not self._turns:
            began, self._began = self._began, time.monotonic()
            self._was_quick = self._began - began < _QUICK_S
            self.let_go(process)
        elif self._turns == 1 and self._was_quick and len(self._cores) > 1:
            self._holds = True
            _allow({ctypes.CDLL(None).sched_getcpu()}, process)

    def let_go(self, process: int) -> None:
        if self._holds:
            self._holds = False
            _allow(self._cores, process)


def _allow(cores: set[int], process: int) -> None:
    with contextlib.suppress(OSError):  # it has crashed, which its next answer shows
        os.sched_setaffinity(0, cores)
        os.sched_setaffinity(process, cores)
