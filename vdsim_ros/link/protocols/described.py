"""A link whose messages the scenario describes: when each is sent, and what each one received means.

The text, binary and CAN protocols add only the layout of a message and the parser that finds it.
"""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from vdsim_ros.control.assist import FLAGS
from vdsim_ros.control.orders import axis_of
from vdsim_ros.core.errors import InputError, under_key
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.link.description import MessageSettings
from vdsim_ros.link.emulator.assist import needs_of_emulated
from vdsim_ros.link.emulator.described import DescribedDevice
from vdsim_ros.link.protocols.base import LinkSpec, Phase, Signals, Traffic
from vdsim_ros.link.protocols.fields import Catalog, Count, DescribedMessage, Field, Parser
from vdsim_ros.link.protocols.foreign import NO_SAFE_MESSAGE, ForeignProtocol
from vdsim_ros.link.protocols.rules import check_description, check_keys
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.link.signals import TIME
from vdsim_ros.link.wire_faults import CHECKSUM, COUNTER, DROP, Carrier

WINDOW = 8
"""The most messages that may await their replies. Beyond it, ticks are skipped."""
_REPLY_PATIENCE = nanoseconds(0.05)
_CLOCK_WRAPS = (2**16, 2**32)
_NOTICEABLE_CLIP = 0.05  # in SI units; noise about the end of a range is not worth a warning
_DAMAGE = ("crc", "framing")


class DescribedProtocol(ForeignProtocol):
    """`outgoing`, `incoming`, `arming` and `safe` hold the messages of the scenario's four lists."""

    message_keys: tuple[str, ...]

    def __init__(self, spec: LinkSpec) -> None:
        super().__init__(spec)
        settings, gate = self.settings, self.gate
        self.outgoing = self._messages("send", gate.outgoing)
        self.incoming = self._messages("receive", gate.incoming)
        self.arming, self.safe = self._messages("arm", {}), self._messages("safe", {})
        self.periods = {
            name: nanoseconds(self._period_s(message))
            for name, message in self.outgoing.items()
            if message.settings.reply_to is None
        }
        self._parser = self.make_parser(list(self.incoming.values()), self._count_error)
        self._expect_messages()
        check_description(self)
        self.has_safe_message = gate.controls or bool(self.safe)
        self.sends = {signal for message in self.outgoing.values() for signal in message.signals}
        if gate.controls and (settings.port == EMULATED or "target_heading" in self.sends):
            self.sends |= {"speed", "heading", "yaw_rate", *needs_of_emulated(spec)}
        self._replies: dict[str, list[DescribedMessage]] = {name: [] for name in self.incoming}
        for message in self.outgoing.values():
            if message.settings.reply_to:
                self._replies[message.settings.reply_to].append(message)
        owed = [self.incoming[name] for name in self.watch.owed]
        self._needed = {signal for message in owed for signal in message.signals}
        self._delivers_on_any = not self._needed - {TIME}
        self._needed |= set(settings.measured())
        self._own_flags = [s for one in self.incoming.values() for s in one.signals if s in FLAGS]
        self._has_counter = any(field.counter for one in owed for field in one.fields)
        answered = {one.settings.reply_to for one in self.incoming.values()}
        self._unanswered = {name: 0 for name in self.periods if name in answered}
        self._active_at: dict[str, int] = {}
        self._sent: Counter[Hashable] = Counter()
        self._next: dict[str, int] = {}
        self._held: dict[str, float] = {}
        self._held_until: dict[str, int] = {}
        self._previous: dict[Field, float] = {}
        self._clocks: dict[Field, tuple[float, int]] = {}  # each one's reading, and since when
        self._wrapped: dict[Field, int] = {}

    @abstractmethod
    def make_message(self, name: str, settings: MessageSettings, catalog: Catalog) -> Any:
        """The `DescribedMessage` of one entry."""

    @abstractmethod
    def make_parser(self, messages: Sequence[Any], count: Count) -> Parser:
        """A parser that finds these messages."""

    def restart(self) -> None:
        super().restart()
        self._next.clear()

    def drop(self, cause: str) -> None:
        """What an optional message said before the board was lost must not act after it is back."""
        super().drop(cause)
        self._held.clear()

    def emulate(self) -> DescribedDevice:
        return DescribedDevice(self)

    def carriers(self) -> list[Carrier]:
        return [one.carrier for one in (*self.outgoing.values(), *self.incoming.values())]

    def _messages(self, key: str, catalog: Catalog) -> dict[str, DescribedMessage]:
        found = {}
        for name, settings in getattr(self.settings, key).items():
            with under_key(f"{key}.{name}"):
                check_keys(settings, key, self.message_keys, self.settings.protocol)
                found[name] = self.make_message(name, settings, catalog)
                found[name].key = f"{key}.{name}"
        return found

    def _period_s(self, message: DescribedMessage) -> float:
        return message.settings.period_s or max(message.default_period_s or 0, self.spec.control_dt)

    def _expect_messages(self) -> None:
        """A bare request is not owed, unless it is given a timeout. Every other message is."""
        requests = {message.settings.reply_to for message in self.outgoing.values()}
        for name, message in self.incoming.items():
            settings = message.settings
            is_request = name in requests and not (message.signals or settings.timeout_s)
            if not (settings.optional or is_request):
                asked_by = self.outgoing.get(settings.reply_to or "")
                only_armed = settings.reply_to in self.arming or bool(
                    asked_by and not self._is_harmless(asked_by)
                )
                timeout_s = settings.timeout_s or self.settings.feedback_timeout_s
                self.watch.expect(name, timeout_s, only_armed)

    def _is_harmless(self, message: DescribedMessage) -> bool:
        return self.gate.controls or message.settings.poll

    def _tick(self) -> None:
        for name, period in self.periods.items():
            due = self._next.get(name, self.stamp)
            if self.stamp >= due and self._has_room(name) and self._send(self.outgoing[name]):
                self._next[name] = (
                    due + period if self.stamp < due + period else self.stamp + period
                )

    def _has_room(self, name: str) -> bool:
        """Flow control for a message that gets replies. A full window that stands still was lost."""
        if self._unanswered.get(name, 0) >= WINDOW:
            if self.watch.clock - self._active_at[name] < _REPLY_PATIENCE:
                self.quality.superseded += 1
                return False
            if self.is_live:
                self.quality.lost_to_board += WINDOW
                self.quality.note_missed(WINDOW)
            self._unanswered[name] = 0
        return True

    def _send(self, message: DescribedMessage) -> bool:
        if not self.is_live and not (self.signals and self._is_harmless(message)):
            return False
        faults, carrier = self.wire_faults, message.carrier
        # A frozen target must not outlast a stop, which tells the board to stand.
        signals = faults.frozen(carrier, self.signals) if self.is_live else self.signals
        if not faults.active:
            self.send(self._encode(message, signals))
        elif faults.hit(DROP, carrier):
            self._sent[message.identity()] += 1
            self.quality.lost_to_board += 1
        else:
            self._sent[message.identity()] -= bool(faults.hit(COUNTER, carrier))
            self.send(self._encode(message, signals, bool(faults.hit(CHECKSUM, carrier))))
        if message.name in self._unanswered:
            self._unanswered[message.name] += 1
            self._active_at[message.name] = self.watch.clock
        return True

    def _encode(self, message: DescribedMessage, signals: Signals, wrong_sum: bool = False) -> Any:
        identity = message.identity()
        encoded, clipped = message.encode(signals, self._sent[identity], wrong_sum)
        self._sent[identity] += 1
        if clipped:
            self.count("clipped")
        for field, wanted in clipped:
            self._warn_of_clipping(message, field, wanted)
        return encoded

    def _warn_of_clipping(self, message: DescribedMessage, field: Field, wanted: float) -> None:
        sent = field.limited(wanted)
        excess_si = abs(field.from_wire(wanted) - field.from_wire(sent))
        if excess_si > _NOTICEABLE_CLIP:
            problem = f"{field.signal} needs {wanted:.6g} in its field, and is sent as {sent:.6g}"
            self.warn_once(field, f"hardware.{message.key}: {problem}")

    def _on_arm(self) -> None:
        if not self.has_safe_message:
            self.warn_once("safe", f"hardware.safe is empty: on a real port, {NO_SAFE_MESSAGE}")
        self._next.clear()
        self._unanswered = dict.fromkeys(self._unanswered, 0)
        for message in self.arming.values():
            self.send(self._encode(message, {}))

    def _safe(self) -> list[Any]:
        return [self._encode(message, {}) for message in self.safe.values()]

    def not_understood(self) -> str:
        return self._parser.unknown

    def _count_error(self, cause: str, number: int) -> None:
        self.count(cause, number)
        if cause in _DAMAGE and not self._has_counter:
            self._lost(number)

    def _lost(self, number: int) -> None:
        self.quality.lost_from_board += number
        self.quality.note_missed(number)

    def _receive(self, traffic: Traffic) -> None:
        for message, numbers in self._parser.feed(traffic):
            if self.wire_faults.active and self._is_spoilt(message):
                continue
            if not self._counter_moved(message, numbers):
                self.count("counter")
                self._parser.unknown = f"`{message.name}` with a counter that stands still"
                continue
            try:
                self._take(message, numbers)
            except InputError as error:
                self.fail(f"in `{message.name}`, {error}")

    def _is_spoilt(self, message: DescribedMessage) -> bool:
        """A received message that a fault spoils is passed over, as one that came so would be."""
        for kind, cause in ((DROP, ""), (CHECKSUM, "crc"), (COUNTER, "counter")):
            if self.wire_faults.hit(kind, message.carrier):
                if cause:
                    self._count_error(cause, 1)
                return True
        return False

    def _counter_moved(self, message: DescribedMessage, numbers: Sequence[float]) -> bool:
        for place, field in message.counters:
            number, previous, size = numbers[place], self._previous.get(field), field.counter or 1
            if number == previous or not math.isfinite(number):
                return False
            self._previous[field] = number
            gap = 0 if previous is None else int(number % size - previous % size - 1) % size
            if gap and self.is_live and not message.shares_counter:
                self._lost(gap)
        return True

    def _take(self, message: DescribedMessage, numbers: Sequence[float]) -> None:
        values, others = {}, {}
        self.uncleared.pop(message.name, None)
        try:
            for field, number in zip(message.fields, numbers, strict=True):
                if field.is_bounded and not field.low <= number <= field.high:
                    self._take_error(message, field, number)
                if field.signal == TIME:
                    number = self._unwrap(field, number)
                    self._check_clock(field, number)
                if field.signal is not None:
                    values[field.signal] = field.from_wire(number)
                elif field.checksum is None:
                    others[field.name] = number
            values = self.gate.from_board(self.wire_faults.frozen(message.carrier, values))
        except InputError as error:
            self.count(error.cause if isinstance(error, _ClockFault) else "range")
            raise
        self._held.update(values)
        self.heard(message.name, values, others)
        if (asked_by := message.settings.reply_to) in self._unanswered:
            self._unanswered[asked_by] = max(self._unanswered[asked_by] - 1, 0)
            self._active_at[asked_by] = self.watch.clock
        is_whole = self._needed <= self._held.keys() and (self._held or not self.gate.controls)
        if self.settings.assists:
            self._assist(values)
        elif (values or self._delivers_on_any) and is_whole:
            self.deliver(self._held)
        for reply in self._replies[message.name]:
            if self.is_congested():
                self.quality.superseded += 1
            else:
                self._send(reply)

    def _take_error(self, message: DescribedMessage, field: Field, number: float) -> None:
        """An error code that arming clears is no failure before that. It only holds arming up."""
        try:
            field.check_range(number)
        except InputError as error:
            if field.signal or not message.settings.cleared_by or self.phase is Phase.ARMED:
                raise
            self.uncleared[message.name] = f"in `{message.name}`, {error}"

    def _assist(self, values: Signals) -> None:
        """A message renews only the axes that it tells of, and optional commands are not kept."""
        held, now = self._held, self.watch.clock
        for name in values.keys() - self._needed - FLAGS.keys():
            self._held_until[name] = now + nanoseconds(self.spec.assist_timeout_s)
        for name in [name for name in held if self._held_until.get(name, now) < now]:
            del held[name]
        axes = {axis for name in values for axis in FLAGS.get(name) or [axis_of(name)]}
        if self._needed <= held.keys() and (told := [n for n in held if axis_of(n) in axes]):
            self.deliver({**self._flags(), **{name: held[name] for name in told}})
        elif not FLAGS.keys().isdisjoint(values):
            self.deliver(self._flags())

    def _flags(self) -> dict[str, float]:
        """One that the board has yet to send is 0."""
        return {name: self._held.get(name, 0.0) for name in self._own_flags}

    def _unwrap(self, field: Field, number: float) -> float:
        """The board's clock without its wraps. Any other step back is a reboot."""
        previous, self._previous[field] = self._previous.get(field, number), number
        if number < previous:
            timeout_s = self.settings.feedback_timeout_s
            for wrap in _CLOCK_WRAPS:
                if 0 < field.from_wire(number + wrap) - field.from_wire(previous) <= timeout_s:
                    self._wrapped[field] = self._wrapped.get(field, 0) + wrap
                    break
            else:
                raise _ClockFault("reboot", "the board's clock went back, so it has rebooted")
        return number + self._wrapped.get(field, 0)

    def _check_clock(self, field: Field, number: float) -> None:
        """A clock that counts in whole steps may stand for one of them."""
        shown, since = self._clocks.get(field, (None, 0))
        if number != shown:
            self._clocks[field] = (number, self.watch.clock)
            return
        step_s = abs(field.from_wire(1) - field.from_wire(0)) * (number % 1 == 0)
        if self.watch.clock - since > nanoseconds(self.settings.feedback_timeout_s + step_s):
            raise _ClockFault("stale", "the board's clock stands still, so it only repeats itself")


class _ClockFault(InputError):
    def __init__(self, cause: str, text: str) -> None:
        super().__init__(text)
        self.cause = cause
