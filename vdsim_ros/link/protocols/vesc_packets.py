"""The VESC's packets: 02, a length, the payload, its CRC-16/XMODEM, and 03. All is big-endian.

The layouts are those that f1tenth/vesc and PyVESC read and write.
"""

import struct
from binascii import crc_hqx
from collections.abc import Callable
from enum import IntEnum

_START, _END = b"\x02", b"\x03"
_OVERHEAD = 5


class VescCommand(IntEnum):
    """The first byte of a payload."""

    FIRMWARE = 0
    VALUES = 4
    DUTY = 5
    CURRENT = 6
    BRAKE_CURRENT = 7
    ERPM = 8
    HANDBRAKE = 10
    SERVO = 12
    ALIVE = 30
    IMU = 65


ARGUMENTS: dict[int, tuple[struct.Struct, float]] = {
    VescCommand.DUTY: (struct.Struct(">i"), 1e5),
    VescCommand.CURRENT: (struct.Struct(">i"), 1e3),
    VescCommand.BRAKE_CURRENT: (struct.Struct(">i"), 1e3),
    VescCommand.HANDBRAKE: (struct.Struct(">i"), 1e3),
    VescCommand.ERPM: (struct.Struct(">i"), 1),
    VescCommand.SERVO: (struct.Struct(">h"), 1e3),
    VescCommand.IMU: (struct.Struct(">H"), 1),
}
"""The one number that a command takes, and its counts for each unit."""

VALUES = struct.Struct(">B2h2i8xhih16x2i20x")
"""The command, two temperatures, two currents, duty, ERPM, volts, and two tachometers."""


def packet(payload: bytes) -> bytes:
    crc = crc_hqx(payload, 0).to_bytes(2, "big")
    return _START + bytes([len(payload)]) + payload + crc + _END


def command_packet(command: VescCommand, value: float = 0.0) -> bytes:
    if command not in ARGUMENTS:
        return packet(bytes([command]))
    codec, per_unit = ARGUMENTS[command]
    return packet(bytes([command]) + codec.pack(round(value * per_unit)))


class PacketParser:
    """Finds payloads of up to `longest` bytes. `count` gets the cause and number of the rest.

    A short limit keeps a stray 02 from holding up the packets that follow it.
    """

    def __init__(self, longest: int, count: Callable[[str, int], None]) -> None:
        self._longest, self._count = longest, count
        self._partial = b""

    def feed(self, traffic: bytes) -> list[bytes]:
        data, at, used = self._partial + traffic, 0, 0
        payloads = []
        while 0 <= (start := data.find(_START, at)) < len(data) - 1:
            length, at = data[start + 1], start + 1
            if not 0 < length <= self._longest:
                continue
            if start + length + _OVERHEAD > len(data):
                break
            whole = data[start : start + length + _OVERHEAD]
            if whole == packet(payload := whole[2 : 2 + length]):
                payloads.append(payload)
                at, used = start + len(whole), used + len(whole)
            elif whole.endswith(_END):
                self._count("crc", 1)
        kept = start if start >= 0 else len(data)
        self._partial = data[kept:]
        if kept > used:
            self._count("junk", kept - used)
        return payloads
