"""The checksums that a described message can have: plain sums, and crccheck's catalogue of CRCs."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from vdsim_ros.core.errors import SettingError, suggest


class Checksum(NamedTuple):
    bits: int
    of: Callable[[bytes], int]


_LONGEST_BY_TABLE = 16  # bytes; for more, filling the table would take longer than a usual run
_MOST_REMEMBERED = 256 * _LONGEST_BY_TABLE


def _xor(data: bytes) -> int:
    return functools.reduce(operator.xor, data, 0)


_SUMS = {
    "sum8": Checksum(8, lambda data: sum(data) & 0xFF),
    "sum8_negated": Checksum(8, lambda data: -sum(data) & 0xFF),
    "sum8_inverted": Checksum(8, lambda data: ~sum(data) & 0xFF),
    "sum16": Checksum(16, lambda data: sum(data) & 0xFFFF),
    "xor8": Checksum(8, _xor),
    "xor16": Checksum(16, lambda data: _xor(data[::2]) | _xor(data[1::2]) << 8),
}


def find_checksum(name: str, big_endian: bool = False) -> Checksum:
    """A sum, or a CRC by its name in Greg Cook's catalogue, in any case and punctuation."""
    if name == "xor16" and big_endian:  # its words are in the order of its own field
        return Checksum(16, lambda data: _xor(data[::2]) << 8 | _xor(data[1::2]))
    if name in _SUMS:
        return _SUMS[name]
    try:
        from crccheck import crc
    except ImportError:
        problem = f"must be one of {', '.join(_SUMS)}, or install crccheck for a CRC"
        raise SettingError("checksum", problem, name) from None
    kinds: dict[str, Any] = {
        key.lower(): kind
        for key, kind in vars(crc).items()
        if re.match(r"Crc\d", key) and isinstance(kind, type) and not key.endswith("Base")
    }
    if (kind := kinds.get(plain := re.sub(r"[^a-z0-9]", "", name.lower()))) is None:
        raise SettingError("checksum", f"'{name}' is unknown; {suggest(plain, [*_SUMS, *kinds])}")
    return Checksum(kind._width, _by_table(kind.calc))


@functools.cache
def _by_table(crc: Callable[[bytes], int]) -> Callable[[bytes], int]:
    """crccheck works bit by bit. A CRC is linear, so what each byte adds to it can be remembered."""

    @functools.lru_cache(maxsize=_MOST_REMEMBERED)
    def share(after: int, byte: int) -> int:
        return crc(bytes([byte]) + bytes(after)) ^ of_zeros(after + 1)

    def quick(data: bytes) -> int:
        if len(data) > _LONGEST_BY_TABLE:
            return crc(data)
        shares = map(share, range(len(data) - 1, -1, -1), data)
        return functools.reduce(operator.xor, shares, of_zeros(len(data)))

    of_zeros = functools.cache(lambda length: crc(bytes(length)))
    return quick


def toyota_checksum(can_id: int, length: int) -> Checksum:
    """The sum of a CAN frame's length, its id's bytes and its other data."""
    start = length + sum(can_id.to_bytes(4, "big"))
    return Checksum(8, lambda data: (start + sum(data)) & 0xFF)
