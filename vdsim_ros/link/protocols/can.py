"""`protocol: can`: frames that a DBC file describes. cantools reads the file and packs the bits."""

import functools
from collections.abc import Collection, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attr

from vdsim_ros.core.errors import InputError, SettingError, suggest, under_key
from vdsim_ros.files.text import OTHER_CODE_PAGE, read_text
from vdsim_ros.link.description import FieldSettings, MessageSettings
from vdsim_ros.link.protocols.base import LinkSpec
from vdsim_ros.link.protocols.checksums import find_checksum, toyota_checksum
from vdsim_ros.link.protocols.dbc_text import only_messages
from vdsim_ros.link.protocols.described import DescribedProtocol
from vdsim_ros.link.protocols.fields import (
    FLOAT32,
    Capacity,
    Catalog,
    Count,
    DescribedMessage,
    Field,
    Parser,
)
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.can_frames import CanFrame

_LARGEST_DBC = 16 * 2**20
_FD_LENGTHS = (*range(9), 12, 16, 20, 24, 32, 48, 64)


def load_dbc(path: str, messages: Collection[str] | None = None) -> Any:
    """A cantools database, with the signals of these `messages`, or by default of all."""
    try:
        import cantools
    except ImportError:
        raise SettingError("dbc", "needs cantools: pip install cantools") from None
    try:
        text = read_text(Path(path), _LARGEST_DBC)
    except InputError as error:
        raise SettingError("dbc", str(error)) from None
    advice = "" if text.isascii() else f"; {OTHER_CODE_PAGE}"
    text = text if messages is None else only_messages(text, messages)
    try:
        return cantools.database.load_string(text, database_format="dbc", strict=False)
    except Exception as error:  # a damaged file can make cantools raise almost anything
        raise SettingError(
            "dbc", f"{path} is not a DBC file that can be read: {str(error)[:300]}{advice}"
        ) from None


def _raw_capacity(signal: Any) -> Capacity:
    if signal.is_float:
        return FLOAT32 if signal.length == 32 else Capacity()
    return Capacity.of_bits(signal.length, signal.is_signed)


class CanMessage(DescribedMessage):
    """A field's number is the DBC's physical value, after its factor and offset.

    The signals that the entry leaves out are sent at their start value, or as zero bits.
    """

    def __init__(
        self,
        name: str,
        settings: MessageSettings,
        catalog: Catalog,
        database: Any,
        bus: HardwareSettings,
    ) -> None:
        from cantools.database import DecodeError

        super().__init__(name, settings)
        known = {message.name: message for message in database.messages}
        if (wanted := settings.message or name) not in known:
            key = "message" if settings.message else ""
            raise SettingError(key, f"'{wanted}' is not in the DBC; {suggest(wanted, known)}")
        self.layout = layout = known[wanted]
        if layout.length not in _FD_LENGTHS:
            raise SettingError("", f"has {layout.length} bytes, which no single CAN frame carries")
        self._bus, self._decode_error = bus, DecodeError
        self._signals = {signal.name: signal for signal in layout.signals}
        self._blank = CanFrame(
            layout.frame_id,
            bytes(layout.length),
            layout.is_extended_frame,
            layout.is_fd or layout.length > 8,
        )
        self.default_period_s = layout.cycle_time / 1000 if layout.cycle_time else None
        self.shares_counter = layout.is_multiplexed()
        self.fields = []
        for key, field in self._with_multiplexers(settings.signals).items():
            with under_key(f"signals.{key}"):
                self.fields.append(self._field(self._signals[key], field, catalog))
        self._defaults = {key: one.raw_initial or 0 for key, one in self._signals.items()}
        for key, signal in self._signals.items():
            pages = [
                page
                for one in layout.signals
                if one.multiplexer_signal == key
                for page in one.multiplexer_ids
            ]
            if signal.is_multiplexer and pages and self._defaults[key] not in pages:
                self._defaults[key] = min(pages)
        self._steps = [self._step(field) for field in self.fields]
        self._probe_with = functools.lru_cache(maxsize=512)(self._encode_probe)
        self._masks = {field: self._mask(field) for field in self.fields if field.checksum}
        self._check_packing()

    @property
    def is_fd(self) -> bool:
        return self._blank.fd

    def identity(self) -> Hashable:
        return self._blank

    def pack(self, numbers: Sequence[float], wrong_sum: bool = False) -> CanFrame:
        data = self._encode(self._raws(numbers))
        for field in self._masks:
            bits = self._bits_of(field.name, self._sum(field, data) ^ wrong_sum)
            data = (int.from_bytes(data, "big") | bits).to_bytes(len(data), "big")
        can_id, _, extended, fd = self._blank
        return tuple.__new__(CanFrame, (can_id, data, extended, fd))

    def unpack(self, data: bytes) -> list[float] | str:
        """The numbers in a frame with this id, or why it is not this message."""
        try:
            raws = self.layout.decode_simple(data, False, False, True)
            numbers = [raws[name] * scale + offset for name, scale, offset, _ in self._steps]
        except self._decode_error:  # a multiplexer's value that the DBC does not have
            return "unknown"
        except KeyError:
            return "unknown" if len(data) >= self.layout.length else "framing"
        for field in self._masks:
            if raws[field.name] != self._sum(field, data):
                return "crc"
        return numbers if self.has_constants(numbers) else "unknown"

    def seconds_on_wire(self) -> float:
        return self._blank.seconds_on_bus(self._bus.bitrate, self._bus.data_bitrate)

    def _with_multiplexers(self, given: dict[str, FieldSettings]) -> dict[str, FieldSettings]:
        """Adds the value of each multiplexer under which the entry's signals appear."""
        fields = dict(given)
        pages: dict[str, set[int]] = {}
        for key in given:
            if key not in self._signals:
                hint = suggest(key, self._signals)
                raise SettingError(f"signals.{key}", f"is not in {self.layout.name}; {hint}")
            signal, seen = self._signals[key], set()
            while (selector := signal.multiplexer_signal) in self._signals and selector not in seen:
                own = set(signal.multiplexer_ids)
                pages[selector] = pages.get(selector, own) & own
                signal = self._signals[selector]
                seen.add(selector)
        for selector, possible in pages.items():
            if not possible:
                problem = f"are under different values of {selector}; give each value its own entry"
                raise SettingError("signals", f"{problem}, with `message: {self.layout.name}`")
            fields.setdefault(selector, FieldSettings(constant=min(possible)))
        return fields

    def _field(self, signal: Any, settings: FieldSettings, catalog: Catalog) -> Field:
        if not signal.scale:
            raise SettingError("", "has a factor of 0 in the DBC")
        choices = {str(label): raw for raw, label in (signal.choices or {}).items()}
        if settings.signal in choices and settings.signal not in catalog:
            constant = choices[settings.signal] * signal.scale + signal.offset
            settings = FieldSettings(constant=constant)
        carried = catalog.get(settings.signal or "")
        told = signal.unit or settings.unit is not None or settings.scale != 1
        if carried and carried.unit != "1" and not told:
            problem = f"is required, as the DBC has none; `unit: {carried.unit}` converts nothing"
            raise SettingError("unit", problem)
        raw = _raw_capacity(signal)
        least, most = sorted(end * signal.scale + signal.offset for end in (raw.least, raw.most))
        if settings.signal and (signal.minimum or 0) < (signal.maximum or 0):
            margin = abs(signal.scale) / 2 * raw.is_integer or 1e-6  # the DBC's ends are rounded
            low, high = (
                (signal.minimum or 0) - margin * 0.999,
                (signal.maximum or 0) + margin * 0.999,
            )
            settings = attr.evolve(
                settings,
                low=low if settings.low is None else settings.low,
                high=high if settings.high is None else settings.high,
            )
        checksum = None
        if settings.checksum == "toyota":
            checksum = toyota_checksum(self.layout.frame_id, self.layout.length)
        elif settings.checksum:
            checksum = find_checksum(settings.checksum, signal.byte_order == "big_endian")
        capacity = Capacity(least, most, raw.is_integer and (signal.scale, signal.offset) == (1, 0))
        return Field(signal.name, settings, catalog, capacity, signal.unit or "", checksum)

    def _raws(self, numbers: Sequence[float]) -> dict[str, float]:
        """cantools rounds them. A checksum is left at zero."""
        raws = self._defaults.copy()
        for (name, scale, offset, ends), number in zip(self._steps, numbers, strict=True):
            raw, (least, most) = (number - offset) / scale, ends
            raws[name] = least if raw < least else most if raw > most else raw
        return raws

    def _step(self, field: Field) -> tuple[str, float, float, tuple[float, float]]:
        signal = self._signals[field.name]
        ends = (0, 0) if field.checksum else _raw_capacity(signal)[:2]
        return field.name, signal.scale, signal.offset, ends

    def _encode(self, raws: dict[str, float]) -> bytes:
        return bytes(self.layout.encode(raws, scaling=False, strict=False))

    def _probe(self) -> list[float]:
        return [field.limited(field.constant or 0) for field in self.fields]

    def _encode_probe(self, name: str, raw: int) -> int:
        return int.from_bytes(self._encode(self._raws(self._probe()) | {name: raw}), "big")

    def _bits_of(self, name: str, raw: int) -> int:
        """What this value of a checksum adds to a frame, read as one number."""
        return self._probe_with(name, raw) ^ self._probe_with(name, 0)

    def _mask(self, field: Field) -> bytes:
        """The bits that a checksum takes up."""
        signal = self._signals[field.name]
        try:
            ones = self._bits_of(field.name, -1 if signal.is_signed else 2**signal.length - 1)
        except Exception:  # `_check_packing` names the fault
            return b""
        return ones.to_bytes(self.layout.length, "big")

    def _sum(self, field: Field, data: bytes) -> int:
        """Over the other bytes. A byte that it shares with other signals counts without its bits."""
        pairs, signal = zip(data, self._masks[field], strict=False), self._signals[field.name]
        total = field.sum_of(bytes([byte & ~mask for byte, mask in pairs if mask != 0xFF]))
        total %= (values := 1 << signal.length)
        return int(total - values if signal.is_signed and 2 * total >= values else total)

    def _check_packing(self) -> None:
        try:
            result = self.unpack(self.pack(self._probe()).data)
        except Exception as error:  # the DBC may hold anything
            raise SettingError("", f"cannot be packed as the DBC describes it: {error}") from None
        if isinstance(result, str):
            problem = "cannot be sent together, or have a constant between two steps of the DBC"
            raise SettingError("signals", problem)


class CanParser(Parser):
    """A frame may be several entries at once. Other nodes' frames are counted as unknown."""

    def __init__(self, messages: Sequence[CanMessage], count: Count) -> None:
        super().__init__(messages, count)
        self._by_id: dict[tuple[int, bool], list[CanMessage]] = {}
        for message in messages:
            key = (message.layout.frame_id, message.layout.is_extended_frame)
            self._by_id.setdefault(key, []).append(message)

    def feed(self, traffic: list[CanFrame]) -> Iterator[tuple[DescribedMessage, Sequence[float]]]:
        for frame in traffic:
            cause = "unknown"
            for message in self._by_id.get((frame.can_id, frame.extended), ()):
                if not isinstance(result := message.unpack(frame.data), str):
                    cause = ""
                    yield message, result
                elif cause == "unknown":
                    cause = result
            if cause:
                self._count(cause, 1)
                self.unknown = f"{frame}" + " with a wrong checksum" * (cause == "crc")


class CanProtocol(DescribedProtocol):
    message_keys = ("message", "signals")

    def __init__(self, spec: LinkSpec) -> None:
        link = spec.settings
        groups = (link.send, link.receive, link.arm, link.safe)
        used = {entry.message or name for group in groups for name, entry in group.items()}
        self._database = load_dbc(link.dbc or "", used)
        super().__init__(spec)
        lists = (self.outgoing, self.incoming, self.arming, self.safe)
        self.uses_fd = self.uses_fd or any(
            isinstance(one, CanMessage) and one.is_fd for listed in lists for one in listed.values()
        )

    def make_message(self, name: str, settings: MessageSettings, catalog: Catalog) -> CanMessage:
        return CanMessage(name, settings, catalog, self._database, self.settings)

    def make_parser(self, messages: Sequence[CanMessage], count: Count) -> CanParser:
        return CanParser(messages, count)
