"""The host's side of the protocol: handshake, arming, flow control and health.

It owns no port and no clock. The caller hands it bytes and the time in nanoseconds, and writes
what `transmit` returns.
"""

import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.protocols.base import HEARTBEAT, Phase
from vdsim_ros.link.protocols.vdsim import protocol
from vdsim_ros.link.protocols.vdsim.protocol import (
    Arm,
    BoardReport,
    BoardState,
    Command,
    Heartbeat,
    Hello,
    Info,
    Names,
    Stop,
)
from vdsim_ros.link.protocols.vdsim.quality import ReportReader

WINDOW = 8
"""The most frames that await an answer. Beyond it, newer commands replace the one that waits."""
_HELLO_PERIOD = nanoseconds(0.1)
_PROBE_PERIOD = nanoseconds(0.05)
_ARMING_TIMEOUT = nanoseconds(1.0)
_UNANSWERED_WHEN_STALE = 3
_STOP_CAUSES: dict[int, str] = {
    BoardState.WATCHDOG_STOP: "the board's watchdog ran out, as it heard nothing from the bridge",
    BoardState.INPUT_STOP: "the board's stop button was pressed",
    BoardState.INPUT_HELD: "the board's stop button is held",
}


class BoardSample(NamedTuple):
    """An armed board's values, with the stamp of the command that they answer, if any."""

    board_time: int
    values: tuple[int, ...]
    answers: int | None


class _Sent(NamedTuple):
    sequence: int
    time: int
    stamp: int | None


class HostSession:
    """`mode`, `channels` and `names` say what the board must offer. Without a mode, any board will do.

    `fault` says why the board was last disarmed against our will. Arming clears it.
    """

    def __init__(
        self, mode: str | None, channels: Sequence[str], timeout_s: float, rng: random.Random
    ) -> None:
        self.phase = Phase.SEARCHING
        self.info: Info | None = None
        self.report: BoardReport | None = None
        self.fault = ""
        self.names: Names | None = None
        self.reader = ReportReader()
        self.quality: LinkHealth = self.reader
        self._mode, self._channels = mode, channels
        self._selected = 0  # how many of the channels the board has
        self._timeout = nanoseconds(timeout_s)
        self._number = rng.randrange(1, 0x10000)
        self._sequence = 0
        self._unanswered: deque[_Sent] = deque()
        self._waiting: tuple[Command, int] | None = None
        self._urgent: Stop | Arm | Heartbeat | None = None
        self._arm: Arm | None = None
        self._sent_at: int | None = None
        self._answered_at = 0
        self._confirmed = 0  # when the newest frame that has an answer was sent
        self._arming_since = 0
        self._board_time = 0

    @property
    def button_held(self) -> bool:
        return self.report is not None and self.report.state == BoardState.INPUT_HELD

    def refusal(self) -> str:
        """Why the board cannot be armed now, or nothing if it can."""
        info = self.info
        if info is None or self.report is None:
            return self.reader.why_silent()
        mode = info.mode_name
        if self._mode not in (None, mode):
            return f"the board's firmware is for {mode} mode, but the scenario has {self._mode}"
        if (self._mode or self.names) and self.names != info.names:
            own = info.names and f"{info.names.inputs} inputs and {info.names.outputs} outputs"
            return (
                f"the board's firmware names {own or 'no signals'}; hardware.inputs and "
                "hardware.outputs must be the same, in the same order"
            )
        missing = [name for name in self._channels if name not in info.channel_names]
        if self._mode and missing:
            offered = ", ".join(info.channel_names) or "none"
            return f"the board has no channel {', '.join(missing)}; it has {offered}"
        if not 0 < info.watchdog_ms <= protocol.LONGEST_WATCHDOG_MS:
            return (
                f"the board's watchdog must be 1 to {protocol.LONGEST_WATCHDOG_MS} ms, "
                f"got {info.watchdog_ms}"
            )
        return _STOP_CAUSES[BoardState.INPUT_HELD] if self.button_held else ""

    def arm(self, now: int) -> None:
        """Start to arm, unless there is a `refusal`."""
        if self.phase is Phase.DISARMED and not self.refusal():
            self.phase, self._arm, self._arming_since = Phase.ARMING, None, now
            self._urgent = self._urgent if self._urgent is not None else Heartbeat()

    def stop(self) -> None:
        """Disarm. The safe frame is the next to be sent, however many await an answer."""
        if self.phase is not Phase.SEARCHING:
            self.phase = Phase.DISARMED
        self._urgent, self._waiting = Stop(), None

    def drop(self, cause: str) -> None:
        """Give this session up, and search for the board again."""
        self._fail(cause)
        self.reader.forget_board(len(self._unanswered))
        self._unanswered.clear()
        self.phase, self.info, self.report = Phase.SEARCHING, None, None
        self._number = self._number % 0xFFFF + 1

    def offer(self, command: Command, stamp: int) -> None:
        """Make this the next command to go out. Unless the board is armed, it is dropped."""
        if self.phase is Phase.ARMED:
            self.quality.superseded += self._waiting is not None
            self._waiting = (command, stamp)

    def receive(self, data: bytes, now: int) -> list[BoardSample]:
        samples = []
        first = None
        for message in self.reader.read(data):
            if isinstance(message, Info):
                if message.session == self._number and self.phase is Phase.SEARCHING:
                    self.info, self._urgent = message, Heartbeat()
                    self._selected = sum(name in self._channels for name in message.channel_names)
                    self._selected += 2 * message.names.outputs if message.names else 0
                    self._confirmed = self._answered_at = now
            elif sample := self._take(message, now):
                first = sample.board_time if first is None else first
                self.quality.note_batching(sample.board_time - first)
                samples.append(sample)
        return samples if self.phase is Phase.ARMED else []

    def transmit(self, now: int) -> bytes:
        """The next frame, if one is due. Call it after any other method, and by `due`."""
        self._check_timeouts(now)
        stamp = None
        message: protocol.Message
        if self._urgent is not None:
            message, self._urgent = self._urgent, None
        elif now < self.due():
            return b""
        elif self.info is None:
            message = Hello(self._number, protocol.mask(self._channels))
        elif self._waiting:
            (message, stamp), self._waiting = self._waiting, None
        else:
            message = self._arm if self.phase is Phase.ARMING and self._arm else Heartbeat()
        self._sequence = (self._sequence + 1) & 0xFFFF
        self._sent_at = now
        if self.info:
            self._unanswered.append(_Sent(self._sequence, now, stamp))
        return protocol.pack(message, self._sequence)

    def due(self) -> int:
        """When `transmit` next has something to send."""
        if self._sent_at is None or self._urgent is not None:
            return 0
        if self.info is None:
            return self._sent_at + _HELLO_PERIOD
        if len(self._unanswered) >= WINDOW:
            return max(self._sent_at, self._answered_at) + _PROBE_PERIOD
        return 0 if self._waiting else self._sent_at + HEARTBEAT

    def _check_timeouts(self, now: int) -> None:
        # Counting frames as well keeps a stall of this process from being blamed on the board.
        if (
            len(self._unanswered) >= _UNANSWERED_WHEN_STALE
            and now - self._confirmed > self._timeout
        ):
            self.quality.errors["stale"] += 1
            self.drop(f"feedback is stale: no answer within {self._timeout / SECOND:g} s")
        elif self.phase is Phase.ARMING and now - self._arming_since > _ARMING_TIMEOUT:
            self._fail("the board did not arm when asked")

    def _fail(self, cause: str) -> None:
        if self.phase in (Phase.ARMING, Phase.ARMED):
            self.fault = cause
            self.stop()

    def _take(self, report: BoardReport, now: int) -> BoardSample | None:
        if self.info is None:
            return None
        if report.session != self._number:
            rebooted = report.session == 0
            self.quality.errors["reboot" if rebooted else "other_host"] += 1
            self.drop("the board rebooted" if rebooted else "another program took the board")
            return None
        if len(report.values) != self._selected:
            self.quality.errors["content"] += 1
            return None
        previous, self.report = self.report or report, report
        self._board_time += ((report.clock_us - previous.clock_us) & 0xFFFFFFFF) * 1000
        self.quality.lost_to_board += (report.lost - previous.lost) & 0xFFFF
        answered = self._acknowledge(report.ack, now)
        if self.phase is Phase.ARMED and report.state == BoardState.ARMED:
            return BoardSample(
                self._board_time, report.values, answered.stamp if answered else None
            )
        self._update_phase(report, answered)
        return None

    def _acknowledge(self, ack: int, now: int) -> _Sent | None:
        """The frame that `ack` newly answers. Older ones will get no answer now."""
        unanswered = self._unanswered
        skipped = (ack - unanswered[0].sequence) & 0xFFFF if unanswered else 0
        if skipped >= len(unanswered):
            return None
        for _ in range(skipped):
            unanswered.popleft()
        sent = unanswered.popleft()
        self._confirmed, self._answered_at = sent.time, now
        if skipped:
            self.quality.note_missed(skipped)
        self.quality.note_answer(now - sent.time)
        return sent

    def _update_phase(self, report: BoardReport, answered: _Sent | None) -> None:
        """Change phase by what the board says of itself."""
        cause = _STOP_CAUSES.get(report.state, "the board disarmed itself")
        if self.phase is Phase.ARMED:
            self.quality.errors["board_stop"] += 1
            self._fail(cause)
        elif self.phase is not Phase.ARMING:
            self.phase = Phase.DISARMED
            if report.state == BoardState.ARMED and answered:
                self.stop()
        elif self._arm is None:
            # Only an answer to a frame sent since the request has the current count of stops.
            if answered and answered.time >= self._arming_since and self._urgent is None:
                self._urgent = self._arm = Arm(self._number, report.stops)
        elif report.stops != self._arm.stops:
            self._fail(cause)
        elif report.state == BoardState.ARMED:
            self.phase, self.fault = Phase.ARMED, ""
