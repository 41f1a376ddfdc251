"""`protocol: binary`: packed structs of a fixed size, each known by its header."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from vdsim_ros.core.errors import SettingError, under_key
from vdsim_ros.link.description import FieldSettings, MessageSettings, from_hexadecimal
from vdsim_ros.link.protocols.checksums import find_checksum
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
from vdsim_ros.link.settings import BITS_PER_BYTE

LONGEST_MESSAGE = 512
_CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}
_CODES |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}


class BinaryMessage(DescribedMessage):
    """A header, fields with no padding between them, and perhaps a footer."""

    def __init__(self, name: str, settings: MessageSettings, catalog: Catalog, baud: int) -> None:
        super().__init__(name, settings)
        self._baud = baud
        self.header, self.footer = (
            _bytes("header", settings.header),
            _bytes("footer", settings.footer),
        )
        if not self.header:
            raise SettingError("header", 'is required, as in "AA 55"')
        self.fields = []
        self._codecs: list[struct.Struct] = []
        for place, field in enumerate(settings.fields):
            with under_key(f"fields.{place}"):
                self._add_field(f"field {place}", field, catalog)
        self.size = len(self.header) + sum(codec.size for codec in self._codecs) + len(self.footer)
        if self.size > LONGEST_MESSAGE:
            raise SettingError("fields", f"must take at most {LONGEST_MESSAGE} bytes", self.size)

    def identity(self) -> bytes:
        return self.header

    def pack(self, numbers: Sequence[float], wrong_sum: bool = False) -> bytes:
        data = self.header
        for field, codec, number in zip(self.fields, self._codecs, numbers, strict=True):
            value = field.sum_of(data) ^ wrong_sum if field.checksum else number
            data += codec.pack(round(value) if field.capacity.is_integer else value)
        return data + self.footer

    def unpack(self, data: bytes) -> list[float] | str:
        """The numbers in `size` bytes that begin with the header, or why they are not this message."""
        if not data.endswith(self.footer):
            return "framing"
        numbers, at, intact = [], len(self.header), True
        for field, codec in zip(self.fields, self._codecs, strict=True):
            (number,) = codec.unpack_from(data, at)
            intact = intact and not (field.checksum and field.sum_of(data[:at]) != number)
            numbers.append(number)
            at += codec.size
        if not self.has_constants(numbers):
            return "unknown"
        return numbers if intact else "crc"

    def seconds_on_wire(self) -> float:
        return self.size * BITS_PER_BYTE / self._baud

    def _add_field(self, name: str, settings: FieldSettings, catalog: Catalog) -> None:
        if settings.type is None:
            raise SettingError("type", f"is required, and one of {', '.join(_CODES)}")
        order = "<" if (settings.byte_order or self.settings.byte_order) == "little" else ">"
        codec = struct.Struct(order + _CODES[settings.type])
        capacity = Capacity.of_bits(8 * codec.size, signed=settings.type.startswith("int"))
        if settings.type.startswith("float"):
            capacity = FLOAT32 if codec.size == 4 else Capacity()
        checksum = find_checksum(settings.checksum, order == ">") if settings.checksum else None
        field = Field(name, settings, catalog, capacity, checksum=checksum)
        if field.checksum and (settings.type[0] != "u" or field.checksum.bits > 8 * codec.size):
            problem = f"must be unsigned, and hold the checksum's {field.checksum.bits} bits"
            raise SettingError("type", problem, settings.type)
        self.fields.append(field)
        self._codecs.append(codec)


def _bytes(key: str, given: Any) -> bytes:
    """A bare number is refused, for nobody can tell whether 55 was meant as hexadecimal."""
    try:
        if isinstance(given, str):
            return bytes.fromhex(re.sub(r"(?i)0x|,", " ", given))
        if isinstance(given, list | None):
            return bytes(map(from_hexadecimal, given or ()))
    except (ValueError, TypeError):
        pass
    raise SettingError(
        key, 'must be hexadecimal in quotes, as in "AA 55", or a list of bytes', given
    )


class BinaryParser(Parser):
    """After a header whose message does not check out, the search goes on from the next byte."""

    def __init__(self, messages: Sequence[BinaryMessage], count: Count) -> None:
        super().__init__(sorted(messages, key=lambda message: message.size), count)
        firsts = bytes(message.header[0] for message in messages)
        self._search = re.compile(b"[" + re.escape(firsts) + b"]" if firsts else b"(?!)").search
        self._partial = b""

    def feed(self, traffic: bytes) -> Iterator[tuple[DescribedMessage, Sequence[float]]]:
        data, at, used = self._partial + traffic, 0, 0
        found = []
        while (start := self._search(data, at)) and (result := self._try(data, start.start())):
            at = start.start() + 1
            if isinstance(result, tuple):
                found.append(result)
                message, _ = result
                at, used = start.start() + message.size, used + message.size
            elif result != "junk":
                self._count(result, 1)
        kept = start.start() if start else len(data)
        self._partial = data[kept:]
        if kept > used:
            self._count("junk", kept - used)
            self.unknown = data[:kept][:24].hex(" ").upper()
        return iter(found)

    def _try(self, data: bytes, at: int) -> tuple[BinaryMessage, list[float]] | str | None:
        """The message at this place, or the reason that there is none, or None if it is too soon."""
        cause = "junk"
        for message in self._messages:
            piece = data[at : at + message.size]
            if piece.startswith(message.header[: len(piece)]):
                if len(piece) < message.size:
                    return None
                if not isinstance(result := message.unpack(piece), str):
                    return message, result
                cause = result
        return cause


class BinaryProtocol(DescribedProtocol):
    message_keys = ("header", "fields", "footer", "byte_order")

    def make_message(self, name: str, settings: MessageSettings, catalog: Catalog) -> BinaryMessage:
        return BinaryMessage(name, settings, catalog, self.settings.baud)

    def make_parser(self, messages: Sequence[BinaryMessage], count: Count) -> BinaryParser:
        return BinaryParser(messages, count)
