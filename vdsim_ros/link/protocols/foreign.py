"""The base of every protocol whose board knows nothing of our arming.

The board counts as present while each message that is expected of it is fresh. Arming is a state
of the bridge alone: until then no setpoint goes out, and nothing that comes in reaches the vehicle.
"""

import functools
import logging
import random
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.faults import flip_a_bit
from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.protocols.base import (
    HEARTBEAT,
    BoardValues,
    LinkSpec,
    Phase,
    Protocol,
    Signals,
    Traffic,
)
from vdsim_ros.link.protocols.echo import ECHOES, EchoWatch
from vdsim_ros.link.protocols.gate import SignalGate
from vdsim_ros.link.protocols.message_watch import MessageWatch
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.link.signals import TIME, is_longitudinal

CAUSES = ("junk", "unknown", "too_long", "framing", "crc", "counter", "range", "stale", "reboot")
NO_SAFE_MESSAGE = "an actuator needs a safe message, to be sent on every stop"
_SAFE_PERIOD = nanoseconds(0.1)
_ARM_PERIOD = nanoseconds(0.5)
_ARMING_TIMEOUT = nanoseconds(5.0)  # long enough for a board that resets when its port opens
_TICKS_AFTER_FAULT = 2  # so that `hardware/link` shows a fault before any new arming clears it
_ARMING, _ARMED = Phase.ARMING, Phase.ARMED  # an enum's members are slow to look up
_JUNK_BYTES = 64
_MOST_FRAMES_LOGGED = 20_000
_FULL_BRAKE = {"throttle": 0.0, "brake": 1.0}


class ForeignProtocol(Protocol):
    """A subclass says what to expect, and implements `_tick`, `_receive` and `_safe`.

    In these it reads `signals`, and calls `send`, `heard`, `deliver`, `count` and `fail`.
    """

    emulated_in_memory = True
    arms_at_once = False

    def __init__(self, spec: LinkSpec) -> None:
        self.spec, self.settings = spec, spec.settings
        self.phase, self.fault = Phase.SEARCHING, ""
        self.quality = LinkHealth((*CAUSES, "clipped", "echo", "bus"))
        self.gate = SignalGate(spec)
        self.watch = MessageWatch(spec.control_dt)
        self._echo = EchoWatch() if spec.settings.port != EMULATED else None
        self.signals: Signals = {}
        self.stamp = 0
        self.has_safe_message = True
        self.problem = ""
        self.uncleared: dict[str, str] = {}  # the errors that arming must clear, by their messages
        self._on_can, self.uses_fd = spec.settings.uses_can, spec.settings.data_bitrate is not None
        self._vehicle_signals: Signals | None = None
        self._tick_waits = self._has_driven = self._cut = self._port_confirms = False
        self._drives, self._corrupt = spec.settings.drives, 0.0
        self._rng = random.Random(derive_seed(spec.seed, "faults"))
        self._warned_of: set[object] = set()
        self._outbox: list[Any] = []
        self._values: list[BoardValues] = []
        self._frames: deque[tuple[int, Any, str]] = deque(maxlen=_MOST_FRAMES_LOGGED)
        self._now = self._ticked_at = self._arming_since = self._arm_due = 0
        self._safe_due: int | None = None
        self._asked_at: int | None = None
        self._first_board_time: int | None = None
        self._ticks_to_wait = self._unparsed = 0

    @abstractmethod
    def _tick(self) -> None:
        """The vehicle has new `signals`: send what is due."""

    @abstractmethod
    def _receive(self, traffic: Traffic) -> None:
        """Take what the port has read."""

    def _safe(self) -> Sequence[Any]:
        """The messages that make the board safe."""
        return ()

    def _on_arm(self) -> None:
        """Send what enables the board. It is repeated until the board has answered."""

    def not_understood(self) -> str:
        """The latest thing that arrived and was not understood."""
        return ""

    @property
    def is_live(self) -> bool:
        """Whether setpoints may be sent."""
        return self.phase is _ARMED or self.phase is _ARMING

    def send(self, message: Any) -> None:
        """Send bytes or a frame. An injected fault loses it whole, for damage could move a part."""
        if self._asked_at is None:
            self._asked_at = self._now
        if self._cut or (self._corrupt and self._rng.random() < self._corrupt):
            self.quality.lost_to_board += 1
        else:
            self._outbox.append(message)

    def heard(self, name: str, values: Signals, others: Signals | None = None) -> None:
        """A good message has come. Its signals and its other fields are kept for `vdsim link`."""
        if self._echo and self._echo.is_proven(values):
            self.count("echo")
            return self.fail(ECHOES)
        self.watch.heard(name, {**values, **others} if others else values)
        self.quality.received += 1
        self._unparsed = 0
        round_trip = None
        if values and self._asked_at is not None:
            round_trip, self._asked_at = self._now - self._asked_at, None
        self.quality.note_answer(round_trip)
        if self.phase is not _ARMED:
            self._update_phase()

    def deliver(self, values: Signals) -> None:
        """Pass commands or positions that `gate.from_board` has checked to the vehicle, if armed."""
        if self.phase is not _ARMED:
            return
        signals = dict(values)
        board_time = nanoseconds(signals.pop(TIME)) if TIME in signals else None
        if self._drives:
            self._values.clear()  # only the newest command matters
            self._has_driven = self._has_driven or any(map(is_longitudinal, signals))
        elif board_time is not None and not self.gate.controls:
            if self._first_board_time is None:
                self._first_board_time = board_time
            self.quality.note_batching(board_time - self._first_board_time)
        self._values.append(BoardValues(signals, self.stamp, board_time))

    def count(self, cause: str, number: int = 1) -> None:
        self.quality.count_error(cause, number)

    def fail(self, reason: str) -> None:
        """The board did something that must stop the vehicle, or keep the link from being armed."""
        self.drop(reason)
        self.problem = reason
        if self.settings.port == EMULATED:  # `vdsim run` shows no diagnostics
            self.warn_once("fault", f"the emulated link failed: {reason}")

    def warn_once(self, subject: object, text: str) -> None:
        if subject not in self._warned_of:
            self._warned_of.add(subject)
            logging.getLogger(__name__).warning("warning: %s", text)

    def refusal(self) -> str:
        if not self.has_safe_message and self.settings.port != EMULATED:
            return NO_SAFE_MESSAGE
        if self.phase is not Phase.SEARCHING:
            return ""
        name, unknown = self.watch.missing(armed=False), self.not_understood()
        if self.problem or not name:
            return self.problem or self.fault or "the board has only just come back"
        speed = "bit rate" if self._on_can else "baud rate"
        if unknown or self._unparsed > _JUNK_BYTES:
            example = f", such as {unknown}" if unknown else ""
            return f"no `{name}` message, but other data{example}; check the {speed} and the description"
        return f"no `{name}` message from the board; check its power, its wiring and the {speed}"

    def arm(self, now: int) -> None:
        if self.phase is Phase.DISARMED and not self.refusal():
            self.watch.forget(only_armed=True)
            self.phase, self._safe_due = Phase.ARMING, None
            self._arming_since, self._arm_due = self.watch.clock, self.watch.clock + _ARM_PERIOD
            self._show_signals()
            self._tick_waits = True
            self._on_arm()
            self._update_phase()

    def stop(self) -> None:
        if not self.is_live:
            return
        self.phase, self._safe_due = Phase.DISARMED, 0
        self._outbox.clear()
        self._show_signals()
        self._values = [BoardValues(_FULL_BRAKE, self.stamp, None)] * self._has_driven
        self._has_driven = False

    def drop(self, cause: str) -> None:
        if self.is_live:
            self.fault = cause
        self.stop()
        self.watch.forget()
        self.phase, self._ticks_to_wait, self._asked_at = Phase.SEARCHING, _TICKS_AFTER_FAULT, None

    def submit(self, signals: Signals, stamp: int, now: int) -> bool:
        self._vehicle_signals = {**signals, TIME: stamp / SECOND}
        self.stamp, self._ticked_at, self._tick_waits = stamp, now, True
        self._ticks_to_wait -= self._ticks_to_wait > 0
        self._show_signals()
        return True

    def read(self, traffic: Traffic, now: int) -> Sequence[BoardValues]:
        self._advance(now)
        if traffic := self._damaged(traffic) if self._cut or self._corrupt else traffic:
            self._log(traffic, "R")
            self._unparsed, self._first_board_time = self._unparsed + len(traffic), None
            if self._echo:
                self._echo.received(traffic)
            self._receive(traffic)
        return self.take_values()

    def write(self, now: int) -> Traffic:
        self._advance(now)
        if self.phase is not _ARMED or self.watch.clock > self.watch.fresh_until:
            self._update_phase()
        if self.phase is _ARMING and self.watch.clock >= self._arm_due:
            self._arm_due = self.watch.clock + _ARM_PERIOD
            self._on_arm()
        if self._tick_waits and self._vehicle_signals is not None:
            self._tick_waits = False
            if self.is_congested():
                self.quality.superseded += 1
            else:
                self._tick()
        outbox, self._outbox = self._outbox, []
        if self._safe_due is not None and now >= self._safe_due:
            # Nothing confirms a safe message, so it is repeated, and no injected fault holds it back.
            self._safe_due, outbox = now + _SAFE_PERIOD, [*self._safe(), *outbox]
        if self._on_can and not self._port_confirms:
            self._log(outbox, "T")
        traffic = outbox if self._on_can else b"".join(outbox)
        if self._echo:
            self._echo.sent(traffic)
        return traffic

    def take_values(self) -> Sequence[BoardValues]:
        values, self._values = self._values, []
        return values

    def take_frames(self) -> str:
        if not self._frames:
            return ""
        taken = [self._frames.popleft() for _ in range(len(self._frames))]  # a port may be adding
        return "".join([f"({at / SECOND:.6f}) can0 {frame} {way}\n" for at, frame, way in taken])

    def confirmations(self) -> Callable[[Traffic], None]:
        self._port_confirms = True
        return functools.partial(self._log, way="T")

    def due(self) -> int:
        return self._now + HEARTBEAT

    def restart(self) -> None:
        self._values.clear()

    def inject(self, cut: bool, corrupt: float) -> None:
        self._cut, self._corrupt = cut, corrupt

    def _advance(self, now: int) -> None:
        if now != self._now:
            self._now = now
            self.watch.advance(now, self._ticked_at)

    def _show_signals(self) -> None:
        if self._vehicle_signals is not None:
            self.signals = self.gate.to_board(self._vehicle_signals, self.is_live)

    def _update_phase(self) -> None:
        watch = self.watch
        missing = watch.missing(armed=self.phase is Phase.ARMED)
        if not self.is_live:
            self.phase = Phase.SEARCHING if missing or self._ticks_to_wait else Phase.DISARMED
            self.problem = self.problem if self.phase is Phase.SEARCHING else ""
        elif missing:
            self.count("stale")
            self.drop(f"no good `{missing}` message within {watch.timeout_s(missing):g} s")
        elif self.phase is Phase.ARMING:
            if not ((awaited := watch.missing(armed=True)) or self.uncleared):
                self.phase, self.fault = Phase.ARMED, ""
            elif watch.clock - self._arming_since > _ARMING_TIMEOUT:
                errors = [f"arming did not clear an error: {e}" for e in self.uncleared.values()]
                self.drop(
                    errors[0] if errors else f"the board did not send `{awaited}` when it was armed"
                )

    def _damaged(self, traffic: Traffic) -> Traffic:
        """A CAN controller discards a damaged frame. On a serial line, a read gets a bit flipped."""
        if self._cut:
            return b""
        if self._on_can:
            kept = [frame for frame in traffic if self._rng.random() >= self._corrupt]
            self.quality.note_missed(len(traffic) - len(kept))
            return kept
        return flip_a_bit(traffic, self._rng) if self._rng.random() < self._corrupt else traffic

    def _log(self, frames: Traffic, way: str) -> None:
        if frames and self._on_can and self.logs_frames:
            at = self.stamp + (self._now - self._ticked_at if self._ticked_at else 0)
            self._frames.extend((at, frame, way) for frame in frames)
