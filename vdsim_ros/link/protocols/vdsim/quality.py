"""Reads what a board sends, and keeps count of how well the link works."""

from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import BoardReport, Info

_CAUSES = ("version", "content", "echo", "stale", "reboot", "other_host", "board_stop")


class ReportReader(LinkHealth):
    """Decodes the board's frames, and counts those that are damaged or missing."""

    def __init__(self) -> None:
        super().__init__((*frames.DAMAGE, *_CAUSES))
        self._decoder = frames.Decoder()
        self._decoder.errors = self.errors
        self._previous: tuple[int, int] | None = None
        self._junk = 0
        self._mismatch = ""

    def read(self, data: bytes) -> list[Info | BoardReport]:
        """The board's messages in these bytes. Everything else is counted."""
        messages = []
        self._junk += len(data)
        for frame in self._decoder.feed(data):
            self._junk = 0
            if frame.version != frames.VERSION:
                self.errors["version"] += 1
                self._mismatch = (
                    f"the board speaks protocol version {frame.version} and this program speaks "
                    f"version {frames.VERSION}; flash the firmware that came with it"
                )
                continue
            message = protocol.unpack(frame)
            if isinstance(message, (BoardReport, Info)):
                self._count(message.session, frame.sequence)
                messages.append(message)
            elif message is None:
                self.errors["content"] += 1
            else:
                self.errors["echo"] += 1
                self._mismatch = "the port echoes what it is sent; check that TX is not tied to RX"
        return messages

    def _count(self, session: int, sequence: int) -> None:
        last_session, last_sequence = self._previous or (None, 0)
        if last_session == session:
            self.lost_from_board += frames.gap(last_sequence, sequence)
        self._previous, self._mismatch = (session, sequence), ""
        self.received += 1

    def forget_board(self, unanswered: int) -> None:
        self.note_missed(unanswered)
        self._previous, self._junk, self._mismatch = None, 0, ""

    def why_silent(self) -> str:
        """The likely reason that the handshake has not succeeded."""
        if self._mismatch:
            return self._mismatch
        if self._junk > frames.LONGEST:
            return "only junk arrives; check that the baud rate matches the firmware's"
        if self._previous:
            return "the board speaks but has not answered; if this lasts, check the wire to its RX"
        return "no answer from the board; check its power, its firmware and the baud rate"
