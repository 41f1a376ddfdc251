"""Packed messages, against `struct` and published check values."""

import random
import struct
import zlib

import pytest
from crccheck import crc
from hypothesis import given, settings
from hypothesis import strategies as st
from link_boards import Wired

from vdsim_ros.core.errors import SettingError
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.link.protocols.checksums import find_checksum

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
COMMAND = {
    "header": [0xAA, 0x55],
    "byte_order": "big",
    "fields": [
        {"signal": "steer", "type": "float32"},
        {"signal": "throttle", "type": "uint8", "scale": 255},
        {"type": "uint16"},
        {"type": "uint32", "checksum": "crc32", "skip_first": 2, "byte_order": "little"},
    ],
    "footer": "0x0D, 0x0A",
}


def controller(send=None, **receive):
    hardware = {"protocol": "binary", "mode": "controller", "send": send}
    return Wired({**hardware, "receive": receive or {"command": COMMAND}})


def command(steer, throttle):
    body = struct.pack(">fBH", steer, throttle, 0xAA55)
    return b"\xaa\x55" + body + struct.pack("<I", zlib.crc32(body)) + b"\r\n"


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("CRC-8/SMBUS", 0xF4),
        ("crc-8/maxim", 0xA1),
        ("CRC-8/SAE-J1850", 0x4B),
        ("CRC-16/MODBUS", 0x4B37),
        ("CRC-16/CCITT-FALSE", 0x29B1),
        ("crc16_xmodem", 0x31C3),
        ("CRC-32", 0xCBF43926),
        ("sum8", 0xDD),
        ("sum8_negated", 0x23),
        ("sum8_inverted", 0x22),
        ("sum16", 477),
        ("xor8", 0x31),
    ],
)
def test_each_checksum_gives_its_check_value(name, check):
    assert find_checksum(name).of(b"123456789") == check


@pytest.mark.parametrize(("order", "sign"), [("little", "<"), ("big", ">")])
def test_every_type_is_packed_in_either_byte_order_and_saturates(order, sign):
    types = [
        "int8",
        "uint8",
        "int16",
        "uint16",
        "int32",
        "uint32",
        "int64",
        "uint64",
        "float32",
        "float64",
    ]
    fields = [{"signal": "speed", "type": kind, "scale": 100} for kind in types]
    link = controller({"state": {"header": "7E", "byte_order": order, "fields": fields}})
    link.signals["speed"] = -2.5
    expected = struct.pack(f"{sign}bBhHiIqQfd", -128, 0, *[-250, 0] * 3, -250, -250)
    assert link.run(0.001).written == [b"\x7e" + expected] and link.errors["clipped"] == 1


def test_messages_with_one_header_are_told_apart_by_a_constant():
    def message(kind, *fields):
        return {"header": "AA", "fields": [{"type": "uint8", "constant": kind}, *fields]}

    link = controller(
        long=message(1, {"signal": "speed", "type": "float64"}),
        short=message(2, {"signal": "steer", "type": "int8", "scale": 100}),
    )
    link.hear(struct.pack("<BBdBBb", 0xAA, 1, 4.5, 0xAA, 2, -25))
    assert link.protocol.watch.latest["long"]["speed"] == 4.5
    assert link.protocol.watch.latest["short"]["steer"] == -0.25 and not any(link.errors.values())


def test_a_wrong_checksum_counts_as_silence_and_nan_as_a_fault():
    link = controller().run(0.001)
    link.hear(command(0, 0))
    for _ in range(27):
        link.run(0.01).hear(command(0, 0).replace(b"\x55\x00", b"\x55\x01"))
    assert link.host.failed and link.errors["crc"] == 27 and "no good `command`" in link.message
    link.hear(command(float("nan"), 0))
    assert "steer must be from -1.571 to 1.571 rad, got nan" in link.message


@SEEDED
@given(
    st.lists(st.tuples(st.binary(max_size=30) | st.just(b"\xaa\x55\xaa"), st.integers(0, 255))),
    st.integers(1, 40),
)
def test_it_finds_every_message_again_after_any_noise(parts, size):
    stream = b"".join(noise + command(0.5, throttle) for noise, throttle in parts) + bytes(20)
    link, heard = controller(), []
    link.protocol.watch.heard = lambda name, values: heard.append(round(255 * values["throttle"]))
    for at in range(0, len(stream), size):
        link.hear(stream[at : at + size])
    assert heard == [throttle for _, throttle in parts]
    assert link.errors["junk"] == sum(len(noise) for noise, _ in parts) + 20


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"header": None}, "header: is required"),
        ({"header": 55}, "header: must be hexadecimal in quotes"),
        ({"header": [256]}, "header: must be hexadecimal"),
        ({"fields": ["steer"]}, r"fields\.0\.type: is required"),
        ({"fields": [{"type": "uint8", "checksum": "crc16modbus"}]}, "hold the checksum's 16 bits"),
        ({"fields": [{"type": "uint8", "checksum": "crc16modbos"}]}, "did you mean 'crc16modbus'"),
        ({"fields": [{"type": "uint8", "counter": 257}]}, "counter: must fit the field"),
        ({"fields": [{"type": "uint8", "constant": 0.5}]}, "must be a whole number"),
        ({"fields": [{"type": "float64"}] * 70}, "at most 512 bytes"),
        ({"line": "C"}, "line: is not for protocol binary"),
    ],
)
def test_a_layout_that_cannot_work_is_refused(change, problem):
    with pytest.raises(SettingError, match=problem):
        controller(command={**COMMAND, **change})


def test_a_scenario_may_write_bytes_and_constants_in_hexadecimal():
    text = "{header: [0xAA, 0x55], fields: [{type: uint8, constant: 0x1f}], footer: [13, 0x0A]}"
    link = controller({"state": parse_yaml(text, "a test")})
    assert link.run(0.001).written == [b"\xaa\x55\x1f\r\n"]


@pytest.mark.parametrize("kind", crc.ALLCRCCLASSES, ids=lambda kind: kind.__name__)
def test_every_crc_of_the_catalogue_is_the_librarys_at_any_length(kind):
    ours, rng = find_checksum(kind.__name__).of, random.Random(1)
    for data in map(rng.randbytes, (0, 1, 7, 16, 17)):
        assert ours(data) == kind.calc(data)
