"""`protocol: text`: lines of numbers, described by templates such as "S,{speed:.2f},{steer}".

A template is never given to `str.format`. It holds plain names and number formats, and so can
reach nothing else.
"""

import math
import re
import string
from collections.abc import Iterator, Sequence

import attr

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.link.description import FieldSettings, MessageSettings
from vdsim_ros.link.protocols.described import DescribedProtocol
from vdsim_ros.link.protocols.fields import (
    Capacity,
    Catalog,
    Count,
    DescribedMessage,
    Field,
    Parser,
)
from vdsim_ros.link.settings import BITS_PER_BYTE

LONGEST_LINE = 512
SKIPPED = "_"
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FORMAT = re.compile(
    r"\+?(?P<zero>0)?(?P<width>[1-9][0-9]?)?(?:[dxX]|\.(?P<places>[0-9]{1,2})[feEg]|[feEg])?"
)
# "ovf" is what an Arduino prints for a float that is too large.
_REAL = rb"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf(?:inity)?|ovf))"
_WHOLE_DIGITS = 4  # with a sign, for estimating the length of a line


class TextMessage(DescribedMessage):
    """`literals` has the text before each field, and last the text after them all."""

    def __init__(self, name: str, settings: MessageSettings, catalog: Catalog, baud: int) -> None:
        super().__init__(name, settings)
        self._baud = baud
        if not (template := (settings.line or "").rstrip("\r\n")).strip():
            raise SettingError("line", 'is required, as in "S,{speed:.2f}"')
        typed_ending = (settings.line or "").removeprefix(template)
        self.ending = (typed_ending if settings.ending == "\n" else "") or settings.ending
        self.terminator = self.ending.strip("\r\n").encode()
        if not self.ending or len(self.terminator) > 1:
            problem = "must be CR, LF or one other character, which CR and LF may follow"
            raise SettingError("ending", problem, self.ending)
        self.literals, self.fields = [b""], []
        self.formats: list[str] = []
        parts = list(_parts(template))
        # Whether each part is a number that directly follows another.
        joined = [
            place > 0 and not literal and None not in (key, parts[place - 1][1])
            for place, (literal, key, _) in enumerate(parts)
        ]
        for place, (literal, key, number_format) in enumerate(parts):
            self.literals[-1] += literal.encode()
            if key is not None:
                self._add_field(key, number_format, catalog, any(joined[place : place + 2]))
        if any(end and end in b"".join(self.literals) for end in (b"\r", b"\n", self.terminator)):
            raise SettingError("line", "must be one line, without its `ending` inside", template)
        for key in settings.signals:
            if key not in (names := [field.name for field in self.fields]):
                raise SettingError(f"signals.{key}", f"is not in the line; {suggest(key, names)}")
        if self._length() > LONGEST_LINE:
            raise SettingError("line", f"must give lines of at most {LONGEST_LINE} bytes")

    def identity(self) -> tuple[bytes, ...]:
        return tuple(self.literals)

    def pack(self, numbers: Sequence[float], wrong_sum: bool = False) -> bytes:
        line = self.literals[0]
        parts = zip(self.fields, self.formats, numbers, self.literals[1:], strict=True)
        for field, number_format, number, literal in parts:
            value = field.sum_of(line) ^ wrong_sum if field.checksum else number
            whole = field.capacity.is_integer
            line += format(round(value) if whole else value, number_format).encode() + literal
        return line + self.ending.encode()

    def seconds_on_wire(self) -> float:
        return self._length() * BITS_PER_BYTE / self._baud

    def _length(self) -> int:
        length = sum(map(len, self.literals)) + len(self.ending)
        for number_format in self.formats:
            length += len(format(0, number_format)) + _WHOLE_DIGITS * (not _width(number_format))
        return length

    def _add_field(self, key: str, number_format: str, catalog: Catalog, adjoins: bool) -> None:
        settings = self.settings.signals.get(key)
        if settings is None:
            settings = FieldSettings(signal=None if key == SKIPPED else key)
        elif key in catalog and not any(
            map(settings.has, ("signal", "constant", "counter", "checksum"))
        ):
            settings = attr.evolve(settings, signal=key)
        if not number_format[-1:].isalpha():
            is_whole = settings.constant is not None and settings.constant % 1 == 0
            counts = settings.counter or settings.checksum or is_whole
            in_degrees = settings.signal in ("latitude", "longitude")
            number_format += "d" if counts else ".7f" if in_degrees else ".4f"
        capacity = Capacity(is_integer=number_format[-1] in "dxX")
        if number_format[-1] in "xX":
            capacity = Capacity.of_bits(4 * min(_width(number_format) or 16, 16), signed=False)
        elif adjoins and _width(number_format) and number_format[-1] in "df":
            capacity = _within_width(number_format)
        with under_key(f"signals.{key}" if key in self.settings.signals else "line"):
            self.fields.append(Field(key, settings, catalog, capacity))
        self.formats.append(number_format)
        self.literals.append(b"")


def _parts(template: str) -> Iterator[tuple[str, str | None, str]]:
    """Each piece of text, with the name and the format of the field that follows it, if any."""
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError as error:
        raise SettingError("line", f"{error}; write {{{{ and }}}} for a brace", template) from None
    for literal, key, number_format, conversion in parts:
        if key is not None and (conversion or not _NAME.fullmatch(key)):
            raise SettingError("line", "may hold only plain names, as in {speed}", template)
        if not _FORMAT.fullmatch(number_format or ""):
            problem = "may hold only number formats, such as .2f, d, 04d or 02X"
            raise SettingError("line", problem, number_format)
        yield literal, key, number_format or ""


def _width(number_format: str) -> int:
    match = _FORMAT.fullmatch(number_format)
    return int(match["width"]) if match and match["zero"] and match["width"] else 0


def _within_width(number_format: str) -> Capacity:
    """The numbers that keep to a fixed width. A wider one would run into its neighbour."""
    _, point, decimals = format(0, number_format).partition(".")
    places, step = _width(number_format) - len(point + decimals), 10.0 ** -len(decimals)
    least, most = step - 10 ** (places - 1), 10 ** (places - number_format.startswith("+")) - step
    return Capacity(least if places > 1 else 0, most, number_format[-1] == "d")


def _pattern(message: TextMessage, exact: bool) -> re.Pattern[bytes]:
    """Each number is matched once and never given back, so time grows only with the line."""
    literals = [*message.literals]
    if not exact:
        literals = [re.sub(rb"\s+", b" ", literal) for literal in literals]
        literals[0] = literals[0].lstrip()
        literals[-1] = literals[-1].rstrip()
    pattern = re.escape(literals[0])
    for place, number_format in enumerate(message.formats, start=1):
        literal, width = literals[place], _width(number_format)
        adjoins = not literal and place < len(message.formats)
        if adjoins and not width:
            problem = "needs a separator between two numbers, or a fixed width such as {name:04d}"
            raise SettingError(f"{message.key}.line", problem, message.settings.line)
        if number_format[-1] in "xX":
            number = b"[0-9A-Fa-f]" + (b"{%d}" % width if width else b"{1,16}")
        elif adjoins:
            number = b"[-+.0-9]{%d}" % width
        else:
            number = rb"[-+]?[0-9]+" if literal.startswith(b".") else _REAL
        pattern += b" ?(?=(?P<n%d>%s))(?P=n%d)" % (place, number, place)
        pattern += b" ?" * (literal[:1] not in (b" ", b"")) + re.escape(literal)
    return re.compile(pattern)


def _number(text: bytes, number_format: str) -> float:
    try:
        return int(text, 16) if number_format[-1] in "xX" else float(text)
    except ValueError:
        return math.nan


class LineParser(Parser):
    """Any of CR, LF and the messages' own endings ends a line. The first template that fits wins.

    Runs of blanks count as one, except in a line that has a checksum.
    """

    def __init__(self, messages: Sequence[TextMessage], count: Count) -> None:
        super().__init__(messages, count)
        ends = b"\r\n" + b"".join(message.terminator for message in messages)
        self._split = re.compile(b"[" + re.escape(ends) + b"]").split
        self._templates = []
        for message in messages:
            exact = any(field.checksum for field in message.fields)
            self._templates.append((message, exact, _pattern(message, exact).fullmatch))
        self._partial = b""

    def feed(self, traffic: bytes) -> Iterator[tuple[DescribedMessage, Sequence[float]]]:
        *lines, partial = self._split(self._partial + traffic)
        self._partial = partial[: LONGEST_LINE + 1]
        for line in lines:
            if len(line) > LONGEST_LINE:
                self._count("too_long", 1)
            elif (tidy := b" ".join(line.split())) and (found := self._match(line, tidy)):
                yield found

    def _match(self, line: bytes, tidy: bytes) -> tuple[TextMessage, list[float]] | None:
        cause = "unknown"
        for message, exact, fullmatch in self._templates:
            if not (match := fullmatch(line if exact else tidy)):
                continue
            numbers = list(map(_number, match.groups(), message.formats))
            if exact and any(
                field.checksum and field.sum_of(line[: match.start(place)]) != number
                for place, (field, number) in enumerate(
                    zip(message.fields, numbers, strict=True), 1
                )
            ):
                cause = "crc"
            elif message.has_constants(numbers):
                return message, numbers
        self._count(cause, 1)
        self.unknown = repr(line[:80])[1:] + " with a wrong checksum" * (cause == "crc")
        return None


class TextProtocol(DescribedProtocol):
    message_keys = ("line", "ending", "signals")

    def make_message(self, name: str, settings: MessageSettings, catalog: Catalog) -> TextMessage:
        return TextMessage(name, settings, catalog, self.settings.baud)

    def make_parser(self, messages: Sequence[TextMessage], count: Count) -> LineParser:
        return LineParser(messages, count)
