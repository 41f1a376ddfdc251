"""Notice a wait that does not end, at no cost to the waits that do."""

import threading
from collections.abc import Callable

_LOOKS = 5  # within the patience; counting them keeps a suspended run from seeming to hang


class Watchdog:
    """Before each wait, set `waiting` to a new object, and after it to None.

    Its thread calls `bite` once, if one wait lasts for `rounds` times `patience_s`.
    """

    def __init__(self, patience_s: float, bite: Callable[[], None]) -> None:
        self.waiting: object = None
        self.rounds, self.has_bitten = 1, False
        self._patience_s, self._bite, self._closed = patience_s, bite, threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        seen, looks = None, 0
        while not self._closed.wait(self._patience_s / _LOOKS):
            waiting = self.waiting
            seen, looks = waiting, looks + 1 if waiting is not None and waiting is seen else 0
            if looks >= _LOOKS * self.rounds:
                self.has_bitten = True
                return self._bite()
