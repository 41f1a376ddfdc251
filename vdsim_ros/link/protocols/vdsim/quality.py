"""Reads what a board sends, and keeps count of how well the link works."""

import statistics
from collections import deque

from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import Info, Report

_RECENT = 200
_BATCH_SPAN = nanoseconds(0.004)
# A 16 ms latency timer makes 3 in 8 reports share a read with an older one, at 100 Hz.
_BATCHED_SHARE = 0.3
_CAUSES = ("version", "content", "echo", "stale", "reboot", "other_host", "board_stop", "port")


class Quality:
    """Totals since the start, and round trip and loss over the last 200 frames."""

    def __init__(self) -> None:
        self._decoder = frames.Decoder()
        self.errors = self._decoder.errors
        self.errors.update(dict.fromkeys(_CAUSES, 0))
        self.received = 0
        self.lost_from_board = 0
        self.lost_to_board = 0
        self.superseded = 0
        self.round_trips: deque[int] = deque(maxlen=_RECENT)
        self._missed: deque[bool] = deque(maxlen=_RECENT)
        self._batched: deque[bool] = deque(maxlen=_RECENT)
        self._previous: tuple[int, int] | None = None
        self._junk = 0
        self._stranger = ""

    def read(self, data: bytes) -> list[Info | Report]:
        """The board's messages in these bytes. Everything else is counted."""
        messages = []
        self._junk += len(data)
        for frame in self._decoder.feed(data):
            self._junk = 0
            if frame.version != frames.VERSION:
                self.errors["version"] += 1
                self._stranger = (
                    f"the board speaks protocol version {frame.version} and this program speaks "
                    f"version {frames.VERSION}; flash the firmware that came with it"
                )
                continue
            message = protocol.unpack(frame)
            if isinstance(message, Info | Report):
                self._count(message.session, frame.sequence)
                messages.append(message)
            elif message is None:
                self.errors["content"] += 1
            else:
                self.errors["echo"] += 1
                self._stranger = "the port echoes what it is sent; check that TX is not tied to RX"
        return messages

    def _count(self, session: int, sequence: int) -> None:
        if self._previous and self._previous[0] == session:
            self.lost_from_board += frames.gap(self._previous[1], sequence)
        self._previous, self._stranger = (session, sequence), ""
        self.received += 1

    def note_answer(self, round_trip: int, skipped: int) -> None:
        self.round_trips.append(round_trip)
        if skipped:
            self._missed.extend([True] * skipped)
        self._missed.append(False)

    def note_batching(self, since_first: int) -> None:
        """A report came in one read with another that the board sent this much earlier."""
        self._batched.append(since_first >= _BATCH_SPAN)

    def forget_board(self, unanswered: int) -> None:
        self._missed.extend([True] * unanswered)
        self._previous, self._junk, self._stranger = None, 0, ""

    @property
    def round_trip_s(self) -> float:
        """The median."""
        return statistics.median(self.round_trips) / SECOND if self.round_trips else 0.0

    @property
    def loss(self) -> float:
        """The fraction of frames that got no answer, whichever direction lost it."""
        return self._missed.count(True) / max(len(self._missed), 1)

    def batching_warning(self) -> str:
        if self._batched.count(True) < _BATCHED_SHARE * _RECENT:
            return ""
        return (
            "feedback arrives in batches; set the USB adapter's latency timer to 1 ms "
            "(/sys/bus/usb-serial/devices/*/latency_timer)"
        )

    def why_unheard(self) -> str:
        """The likely reason that the handshake has not succeeded."""
        if self._stranger:
            return self._stranger
        if self._junk > frames.LONGEST:
            return "only junk arrives; check that the baud rate matches the firmware's"
        if self._previous:
            return "the board speaks but has not answered; if this lasts, check the wire to its RX"
        return "no answer from the board; check its power, its firmware and the baud rate"
