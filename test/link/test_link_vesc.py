"""The car as a VESC, against bytes that PyVESC wrote and offsets that F1TENTH's driver reads."""

import math
import struct
from binascii import crc_hqx

import pytest
from helpers import Sim, one_car
from hypothesis import given, settings
from hypothesis import strategies as st
from link_boards import Wired

from vdsim_ros.link.protocols.vesc_packets import PacketParser, VescCommand, command_packet

VESC = {"protocol": "vesc", "mode": "controller"}
ERPM_4614 = bytes.fromhex("02 05 08 00 00 12 06 07 fa 03")
SERVO_053 = bytes.fromhex("02 03 0c 02 12 21 70 03")
VALUES = bytes.fromhex("02 01 04 40 84 03")


def framed(payload):
    return b"\2" + bytes([len(payload)]) + payload + struct.pack(">H", crc_hqx(payload, 0)) + b"\3"


def ask(link, request):
    answer = link.hear(request)
    assert answer == framed(answer[2:-3])
    return answer[2:-3]


def connected(**vesc):
    link = Wired({**VESC, "vesc": vesc}).run(0.001)
    ask(link, VALUES)
    assert link.host.armed
    return link


def test_it_takes_and_gives_the_bytes_of_a_real_client():
    assert command_packet(VescCommand.ERPM, 4614) == ERPM_4614
    assert command_packet(VescCommand.SERVO, 0.53) == SERVO_053
    assert command_packet(VescCommand.VALUES) == VALUES
    link = connected()
    link.hear(ERPM_4614 + SERVO_053)
    assert link.values[-1].signals == pytest.approx({"speed": 1, "steer": 0.0004 / 1.2135})


@pytest.mark.parametrize("direction", [1, -1])
def test_the_values_are_where_the_f1tenth_driver_reads_them(direction):
    link = connected(report_direction=direction)
    link.signals["speed"] = 2.0
    payload = ask(link.run(0.509), VALUES)
    assert len(payload) == 73 and payload[0] == 4
    assert struct.unpack_from(">ih", payload, 23) == (direction * 9228, 111)
    steps = round(6 * 9228 / 60 * 0.5)
    assert struct.unpack_from(">ii", payload, 45) == (direction * steps, steps)


def test_it_answers_the_drivers_first_requests_before_it_is_armed():
    link = Wired(VESC, arm=False)
    link.signals |= {"heading": 1.0, "accel_z": 9.81, "gyro_z": math.pi}
    assert ask(link.run(0.001), framed(b"\0")).startswith(b"\0\5\2vdsim\0")
    numbers = struct.unpack(">BH16f", ask(link, framed(b"\x41\xff\xff")))
    quaternion = (math.cos(0.5), 0, 0, math.sin(0.5))
    assert numbers == pytest.approx(
        (65, 0xFFFF, 0, 0, -1, 0, 0, 1, 0, 0, 180, 0, 0, 0, *quaternion), abs=1e-3
    )
    assert struct.unpack(">BHf", ask(link, framed(b"\x41\0\4"))) == (65, 4, -1.0)
    link.hear(ERPM_4614)
    assert not link.run(0.1).values


@pytest.mark.parametrize(
    ("number", "argument", "speed", "command"),
    [
        (5, 10_000, 0, {"speed": 0.1 * 11.1 * 7000 / 4614}),
        (6, 10_000, 0, {"force": 10 * 4614 / 7000, "gear": 1}),
        (6, -10_000, 0, {"force": 10 * 4614 / 7000, "gear": -1}),
        (6, -10_000, 2, {"force": -10 * 4614 / 7000, "gear": 1}),
        (6, 0, 2, {"force": 0, "gear": 1}),
        (6, 10**9, 0, {"force": 60 * 4614 / 7000, "gear": 1}),
        (8, 899, 2, {"speed": 0}),
        (8, -899, 0, {"speed": 0}),
        (8, 900, 0, {"speed": 900 / 4614}),
        (5, 1000, 0, {"speed": 0.01 * 11.1 * 7000 / 4614}),
        (10, 10_000, 2, {"force": -10 * 4614 / 7000, "gear": 1}),
        (7, 10_000, 2, {"force": -10 * 4614 / 7000, "gear": 1}),
    ],
)
def test_duty_is_a_speed_current_a_force_and_a_low_erpm_a_stop(number, argument, speed, command):
    link = connected()
    link.signals["speed"] = speed
    link.run(0.01).hear(framed(struct.pack(">Bi", number, argument)))
    assert link.values[-1].signals == pytest.approx({"steer": 0, **command})


def test_the_attitude_is_what_the_firmware_makes_of_the_quaternion():
    link = connected()
    link.signals |= {"roll": 0.1, "pitch": -0.2, "heading": 2.0}
    *_, roll, pitch, yaw, w, x, y, z = struct.unpack(
        ">BH7f", ask(link.run(0.02), framed(b"\x41\xf0\7"))
    )
    assert (roll, pitch, yaw) == pytest.approx((-0.1, -0.2, -2.0))
    assert roll == pytest.approx(-math.atan2(w * x + y * z, 0.5 - x * x - y * y), abs=1e-6)
    assert pitch == pytest.approx(math.asin(2 * (w * y - x * z)), abs=1e-6)
    assert yaw == pytest.approx(-math.atan2(w * z + x * y, 0.5 - y * y - z * z), abs=1e-6)


def test_the_least_erpm_is_a_setting():
    link = connected(min_erpm=0)
    link.hear(command_packet(VescCommand.ERPM, 461))
    assert link.values[-1].signals["speed"] == pytest.approx(461 / 4614)


def test_alive_keeps_a_command_and_polling_alone_lets_the_motor_coast():
    link = connected()
    link.hear(ERPM_4614)
    for _ in range(4):
        link.run(0.5).hear(framed(b"\x1e"))
    assert len(link.values) >= 200 and link.values[-1].signals["speed"] == 1
    link.values.clear()
    for _ in range(4):
        link.run(0.5).hear(VALUES)
    assert link.host.armed and len(link.values) == pytest.approx(101, abs=1)
    assert link.values[-1].signals == {"throttle": 0, "brake": 0}


def test_a_servo_beyond_its_travel_is_a_fault():
    link = connected()
    link.hear(framed(b"\x0c\x07\xd0"))
    assert link.host.failed and "servo must be from 0 to 1, got 2" in link.message


def test_the_emulated_client_drives_a_small_car_along_a_path():
    car = {"model": "racer_1to10", "driver": {"path": "circle_40m", "speed": 3}, "hardware": VESC}
    sim = Sim(one_car(car, duration_s=8, checks=[{"type": "path_error", "max": 0.3}]))
    assert sim.run().passed and sim.truth().vx == pytest.approx(3, abs=0.4)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.lists(
        st.tuples(st.binary(max_size=20) | st.just(b"\2\7\2"), st.binary(min_size=1, max_size=8))
    ),
    st.integers(1, 30),
)
def test_every_packet_is_found_after_any_noise(parts, size):
    stream = b"".join(noise + framed(payload) for noise, payload in parts) + bytes(16)
    parser = PacketParser(8, lambda cause, number: None)
    found = [
        one for at in range(0, len(stream), size) for one in parser.feed(stream[at : at + size])
    ]
    assert found == [payload for _, payload in parts]
