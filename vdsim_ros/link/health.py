"""The figures that say how well a link works. Every protocol keeps the same ones."""

import statistics
from collections import deque
from collections.abc import Iterable

from vdsim_ros.core.values import SECOND, nanoseconds

_RECENT = 200
_BATCH_SPAN = nanoseconds(0.004)
# A 16 ms latency timer makes 3 in 8 reports share a read with an older one, at 100 Hz.
_BATCHED_SHARE = 0.3
_HIGH_LOSS = 0.05


class LinkHealth:
    """Totals since the start, and round trip and loss over the last 200 messages.

    `errors` counts each of `causes`, and failures of the port.
    """

    def __init__(self, causes: Iterable[str]) -> None:
        self.errors = dict.fromkeys((*causes, "port"), 0)
        self.received = 0
        self.lost_from_board = 0
        self.lost_to_board = 0
        self.superseded = 0
        self.round_trips: deque[int] = deque(maxlen=_RECENT)
        self._missed: deque[bool] = deque(maxlen=_RECENT)
        self._batched: deque[bool] = deque(maxlen=_RECENT)

    def count_error(self, cause: str, number: int = 1) -> None:
        self.errors[cause] += number

    def note_answer(self, round_trip: int | None) -> None:
        """A message arrived. `round_trip` is in nanoseconds, or None if it answers nothing."""
        if round_trip is not None:
            self.round_trips.append(round_trip)
        self._missed.append(False)

    def note_missed(self, count: int) -> None:
        self._missed.extend([True] * min(count, _RECENT))

    def note_batching(self, since_first: int) -> None:
        """A message came in one read with another that the board sent this much earlier."""
        self._batched.append(since_first >= _BATCH_SPAN)

    @property
    def round_trip_s(self) -> float:
        """The median."""
        return statistics.median(self.round_trips) / SECOND if self.round_trips else 0.0

    @property
    def loss(self) -> float:
        """The fraction of messages that were lost, in either direction."""
        return self._missed.count(True) / max(len(self._missed), 1)

    def warning(self) -> str:
        """What is wrong with a link that still works, or nothing."""
        if self.loss > _HIGH_LOSS:
            return f"over {_HIGH_LOSS:.0%} of frames are lost; check the cable and ground"
        if self._batched.count(True) < _BATCHED_SHARE * _RECENT:
            return ""
        return (
            "feedback arrives in batches; set the USB adapter's latency timer to 1 ms "
            "(/sys/bus/usb-serial/devices/*/latency_timer)"
        )
