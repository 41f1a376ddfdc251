"""Frames on the wire: a zero, COBS(version, kind, sequence, payload, CRC-16), a zero.

COBS is from Cheshire and Baker, IEEE/ACM Transactions on Networking 7(2), 1999. No frame reaches
254 bytes, so every block stands for its bytes and one zero. See docs/protocol.md.
"""

import struct
from binascii import crc_hqx
from typing import NamedTuple

VERSION = 1
LONGEST = 64
"""The most bytes between two zeros."""
OVERHEAD = 9
"""Bytes on the wire beside the payload."""
DAMAGE = ("too_long", "framing", "crc")

_HEADER = struct.Struct("<BBH")
_CRC_SIZE = 2
_CRC_START = 0xFFFF


class WireFrame(NamedTuple):
    version: int
    kind: int
    sequence: int
    payload: bytes


def encode(kind: int, sequence: int, payload: bytes, version: int = VERSION) -> bytes:
    """One frame with both of its zeros. `sequence` wraps at 16 bits."""
    body = _HEADER.pack(version, kind, sequence & 0xFFFF) + payload
    # Low byte first. The other way round, a frame with a zero appended would still pass.
    body += crc_hqx(body, _CRC_START).to_bytes(_CRC_SIZE, "little")
    wire, at = bytearray(b"\0\0" + body + b"\0"), 1
    for block in body.split(b"\0"):  # the zero before each block becomes the way to the next zero
        wire[at] = step = len(block) + 1
        at += step
    return bytes(wire)


def gap(previous: int, sequence: int) -> int:
    """How many frames are missing between two. A repeat or a step back counts as none."""
    missing = (sequence - previous - 1) & 0xFFFF
    return missing if missing < 0x8000 else 0


class Decoder:
    """Finds frames in a stream that arrives in any pieces. `errors` counts the rest by cause."""

    def __init__(self) -> None:
        self.errors = dict.fromkeys(DAMAGE, 0)
        self._partial = b""

    def feed(self, data: bytes) -> list[WireFrame]:
        *pieces, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: LONGEST + 1]
        return list(filter(None, map(self._decode, filter(None, pieces))))

    def _decode(self, piece: bytes) -> WireFrame | None:
        size = len(piece)
        if size > LONGEST:
            self.errors["too_long"] += 1
            return None
        plain, at = bytearray(piece), 0
        while at < size:
            plain[at] = 0
            at += piece[at]
        if at != size or size < 1 + _HEADER.size + _CRC_SIZE:
            self.errors["framing"] += 1
            return None
        body = bytes(plain)[1:-_CRC_SIZE]
        if crc_hqx(body, _CRC_START) != plain[-2] | plain[-1] << 8:
            self.errors["crc"] += 1
            return None
        return tuple.__new__(WireFrame, (*_HEADER.unpack_from(body), body[_HEADER.size :]))
