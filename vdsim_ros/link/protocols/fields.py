"""What the described protocols share: a message as a list of fields, and each field's arithmetic."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vdsim_ros.core.errors import InputError, SettingError, suggest
from vdsim_ros.core.geometry import clamp
from vdsim_ros.files.units import to_si
from vdsim_ros.link.description import FieldSettings, MessageSettings
from vdsim_ros.link.protocols.base import Signals, Traffic
from vdsim_ros.link.protocols.checksums import Checksum, find_checksum
from vdsim_ros.link.signals import TIME, LinkSignal
from vdsim_ros.link.wire_faults import CHECKSUM, COUNTER, DROP, FREEZE, Carrier

Catalog = Mapping[str, LinkSignal]
"""The signals that may travel in one direction."""
Count = Callable[[str, int], None]
"""Counts this many errors of a cause."""

_TURNS = {"rad": ("rev", "turn", "turns"), "rad/s": ("rev/s", "turn/s", "turns/s")}


class Capacity(NamedTuple):
    """The least and the greatest number that a field can hold, and whether only in whole steps."""

    least: float = -1e15
    most: float = 1e15
    is_integer: bool = False

    @classmethod
    def of_bits(cls, bits: int, signed: bool) -> "Capacity":
        return (
            cls(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, True)
            if signed
            else cls(0, 2**bits - 1, True)
        )


FLOAT32 = Capacity(-3.4e38, 3.4e38)


class Field:
    """One number of a message. Raises SettingError if its settings cannot work.

    `unit` is the one that holds unless the settings give another.
    """

    def __init__(
        self,
        name: str,
        settings: FieldSettings,
        catalog: Catalog,
        capacity: Capacity,
        unit: str = "",
        checksum: Checksum | None = None,
    ) -> None:
        self.name, self.settings, self.capacity = name, settings, capacity
        self.signal, self.constant, self.counter = (
            settings.signal,
            settings.constant,
            settings.counter,
        )
        if settings.checksum is not None and checksum is None:
            checksum = find_checksum(settings.checksum)
        self.checksum = checksum
        self.low = -math.inf if settings.low is None else settings.low
        self.high = math.inf if settings.high is None else settings.high
        self._gain, self._offset = 1.0, settings.offset
        self.is_bounded = self.low > -math.inf or self.high < math.inf
        self.least, self.most = (clamp(end, *capacity[:2]) for end in (self.low, self.high))
        if self.signal is not None:
            if self.signal not in catalog:
                hint = suggest(self.signal, catalog) if catalog else "this message takes none"
                raise SettingError("", f"'{self.signal}' is not a signal that can go here; {hint}")
            given = unit if settings.unit is None else settings.unit
            self._gain = settings.scale / _factor(given, catalog[self.signal].unit, self.signal)
        elif (settings.unit, settings.scale, settings.offset) != (None, 1, 0):
            raise SettingError("signal", "is required with `unit`, `scale` or `offset`")
        for key, value in (("constant", self.constant), ("counter", (self.counter or 0) - 1)):
            if settings.has(key) and not capacity.least <= (value or 0) <= capacity.most:
                problem = f"must fit the field, which holds {capacity.least:g} to {capacity.most:g}"
                raise SettingError(key, problem, getattr(settings, key))
        if capacity.is_integer and (self.constant or 0) % 1:
            raise SettingError("constant", "must be a whole number in this field", self.constant)

    def to_wire(self, signals: Signals, count: int) -> float:
        """The number to send in the message with this count, before it is `limited`."""
        if self.signal is not None:
            number = self._offset + self._gain * signals[self.signal]
            wraps = self.signal == TIME and self.capacity.is_integer
            return round(number) % (self.capacity.most + 1) if wraps else number
        if self.counter:
            return count % self.counter
        return self.constant or 0

    def limited(self, number: float) -> float:
        return self.least if number < self.least else self.most if number > self.most else number

    def from_wire(self, number: float) -> float:
        """The signal in SI units."""
        return (number - self._offset) / self._gain

    def check_range(self, number: float) -> None:
        """Raises InputError if a received number is beyond `low` and `high`."""
        if self.is_bounded and not self.low <= number <= self.high:
            limits = f"from {self.low:.6g} to {self.high:.6g}"
            raise InputError(f"{self.name} must be {limits}, got {number:.6g}")

    def sum_of(self, data: bytes) -> int:
        """The checksum of these bytes, less those that it leaves out."""
        assert self.checksum
        return self.checksum.of(data[self.settings.skip_first : -self.settings.skip_last or None])


class DescribedMessage(ABC):
    """One entry of `send`, `receive`, `arm` or `safe`.

    `key` is its dotted key under `hardware`. With `shares_counter`, other messages advance its
    counter too, so a gap in that is no loss.
    """

    shares_counter = False
    fields: list[Field]
    default_period_s: float | None = None

    def __init__(self, name: str, settings: MessageSettings) -> None:
        self.name, self.settings = name, settings
        self.key = name

    @functools.cached_property
    def signals(self) -> list[str]:
        return [field.signal for field in self.fields if field.signal is not None]

    def identity(self) -> Hashable:
        """The same for entries that the board takes for one message, with one rolling counter."""
        return self

    @functools.cached_property
    def carrier(self) -> Carrier:
        """The message as a fault names it."""
        named = {n: f.signal for f in self.fields if f.signal for n in (f.name, f.signal)}
        types = [DROP] + [FREEZE] * bool(named)
        types += [COUNTER for f in self.fields if f.counter] + [
            CHECKSUM for f in self.fields if f.checksum
        ]
        return Carrier(self.key.partition(".")[0], self.name, named, types)

    def encode(
        self, signals: Signals, count: int, wrong_sum: bool = False
    ) -> tuple[Any, list[tuple[Field, float]]]:
        """The message for the wire, and each field that could not carry its number, with that."""
        numbers, clipped = [], []
        for field in self.fields:
            number = field.to_wire(signals, count)
            if not field.least <= number <= field.most:
                clipped += [(field, number)] * (field.signal is not None)
                number = field.limited(number)
            numbers.append(number)
        return self.pack(numbers, wrong_sum), clipped

    def has_constants(self, numbers: Sequence[float]) -> bool:
        """Whether these are its own numbers, and not those of a message that looks like it."""
        for place, constant in self._constants:
            if not math.isclose(numbers[place], constant, rel_tol=1e-7):
                return False
        return True

    @functools.cached_property
    def _constants(self) -> list[tuple[int, float]]:
        return [(at, f.constant) for at, f in enumerate(self.fields) if f.constant is not None]

    @functools.cached_property
    def counters(self) -> list[tuple[int, Field]]:
        """Each rolling counter, with its place among the fields."""
        return [(at, field) for at, field in enumerate(self.fields) if field.counter]

    @abstractmethod
    def pack(self, numbers: Sequence[float], wrong_sum: bool = False) -> Any:
        """Bytes or a frame from a number for each field. It works out any checksum itself."""

    @abstractmethod
    def seconds_on_wire(self) -> float:
        """How long one takes to send."""


class Parser(ABC):
    """Finds `messages` in traffic that arrives in any pieces, and counts everything else.

    `unknown` describes the latest thing that was none of them.
    """

    def __init__(self, messages: Sequence[Any], count: Count) -> None:
        self._messages, self._count = messages, count
        self.unknown = ""

    @abstractmethod
    def feed(self, traffic: Traffic) -> Iterator[tuple[DescribedMessage, Sequence[float]]]:
        """Each whole message whose checksum is right, with a number for each of its fields."""


def _factor(unit: str, si_unit: str, signal: str) -> float:
    if unit.strip().lower() in _TURNS.get(si_unit, ()):
        return math.tau
    try:
        return to_si(unit, si_unit)
    except InputError as error:
        raise SettingError("unit", f"for {signal}, {error}") from None
