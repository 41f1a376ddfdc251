"""The emulated board of a described link. It speaks the scenario's description from the other end."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from vdsim_ros.control.assist import ACTIVE, FLAGS
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.controller import CommandSource
from vdsim_ros.link.emulator.faults import FaultyDevice, flip_a_bit
from vdsim_ros.link.emulator.servo import EmulatedServo
from vdsim_ros.link.protocols.base import Traffic
from vdsim_ros.link.protocols.fields import DescribedMessage
from vdsim_ros.link.signals import TIME
from vdsim_ros.link.transports.can_frames import CanFrame

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.described import DescribedProtocol

_SAFE_PEDALS = {"throttle": 0.0, "brake": 1.0}


class DescribedDevice(FaultyDevice):
    """It reports after each message with signals in it, and unasked after `report_period_s`.

    A message with `reply_to` is sent only as that reply. Requests are sent once in each tick. What
    its controller needs and no message carries, it takes straight from the bridge.
    """

    def __init__(self, link: "DescribedProtocol") -> None:
        self._link, self._on_can = link, link.settings.uses_can
        super().__init__(link.settings.device, link.spec.seed, [] if self._on_can else b"")
        names = [signal for one in link.incoming.values() for signal in one.signals]
        self._controller = CommandSource(link.spec, names) if link.gate.controls else None
        self._servos = {
            name: EmulatedServo(self.settings.servo, self._safe_position(name, 0.0))
            for name in (() if self._controller else link.settings.channels)
        }
        self.servos = list(self._servos.values())
        self._requests = {one.settings.reply_to for one in link.outgoing.values()} - {None}
        self._report_period = nanoseconds(self.settings.report_period_s)
        self._tick = nanoseconds(link.spec.control_dt)
        self.reboot()

    def reboot(self) -> None:
        super().reboot()
        link = self._link
        # A safe message that is also a setpoint is a setpoint, for no board could tell them apart.
        heard = [*link.outgoing.values(), *link.safe.values(), *link.arming.values()]
        self._counts: dict[Any, float] = {}
        self._parser = link.make_parser(heard, lambda cause, number: None)
        self._signals = {signal: 0.0 for one in link.outgoing.values() for signal in one.signals}
        self._sent: Counter[Any] = Counter()
        self._enabled_by: set[str] = set()
        self._report_at = self._request_at = self._time

    def _answer(self, traffic: Traffic, now: int) -> Traffic:
        link, asked, reports = self._link, [], now >= self._report_at
        for message, numbers in self._parser.feed(traffic):
            if self._repeats_a_count(message, numbers):
                continue
            self._execute(message, numbers, now)
            if link.outgoing.get(message.name) is message:
                asked.append(message.name)
            reports = reports or bool(message.signals) or message.name in link.arming
        requests = bool(self._requests) and now >= self._request_at
        due = []
        for name, message in link.incoming.items():
            if name in self._requests:
                due += [message] * requests
            elif (asked_by := message.settings.reply_to) in link.outgoing:
                due += [message] * asked.count(asked_by)
            else:
                due += [message] * (reports and (asked_by is None or asked_by in self._enabled_by))
        if reports:
            self._report_at = now + self._report_period
        if requests:
            self._request_at = now + self._tick
        said = [] if self._faults.silent or not due else self._encode(due, now)
        return said if self._on_can else b"".join(said)

    def _report_due(self) -> int:
        return min(self._report_at, self._request_at) if self._requests else self._report_at

    def _junk(self, count: int) -> Traffic:
        if not self._on_can:
            return super()._junk(count)
        rng = self._fault_rng
        return [CanFrame(rng.getrandbits(29), rng.randbytes(8), True) for _ in range(count // 8)]

    def _repeats_a_count(self, message: DescribedMessage, numbers: Any) -> bool:
        for place, field in message.counters:
            before, self._counts[field] = self._counts.get(field), numbers[place]
            if numbers[place] == before and not message.shares_counter:
                return self._link.outgoing.get(message.name) is message
        return False

    def _execute(self, message: DescribedMessage, numbers: Any, now: int) -> None:
        if self._link.safe.get(message.name) is message:
            self._enabled_by.clear()
            for name, servo in self._servos.items():
                servo.command(self._safe_position(name, servo.position), now)
        elif self._link.arming.get(message.name) is message:
            self._enabled_by.add(message.name)
        for field, number in zip(message.fields, numbers, strict=True):
            if field.signal is not None:
                self._signals[field.signal] = value = field.from_wire(number)
                if field.signal in self._servos:
                    self._servos[field.signal].command(value, now)

    def _safe_position(self, channel: str, otherwise: float) -> float:
        if channel not in _SAFE_PEDALS:
            return otherwise
        return self._link.gate.calibrations[channel].to_board(_SAFE_PEDALS[channel])

    def _encode(self, messages: list[DescribedMessage], now: int) -> list[Any]:
        if self._controller:
            values = self._controller.commands({**self._link.signals, **self._signals}, now)
        else:
            values = {name: self._measure(servo) for name, servo in self._servos.items()}
        values[TIME] = (now - self.booted_at) / SECOND
        said = []
        for message in messages:
            only_to_act = message.settings.optional and FLAGS.keys().isdisjoint(message.signals)
            if only_to_act and not values.get(ACTIVE, 1):
                continue
            encoded, _ = message.encode(values, self._sent[identity := message.identity()])
            self._sent[identity] += 1
            if not (self._faults.corrupt and self._fault_rng.random() < self._faults.corrupt):
                said.append(encoded)
            elif not self._on_can:  # a CAN controller discards a damaged frame
                said.append(flip_a_bit(encoded, self._fault_rng))
        return said
