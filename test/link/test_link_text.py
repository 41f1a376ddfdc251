"""Lines by template, against lines that are written out by hand."""

import math
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from link_boards import Wired

from vdsim_ros.core.errors import SettingError

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
COMMAND = {"command": {"line": "C,{steer},{throttle}"}}
FAR_BACK = {"signal": "speed", "scale": -100}


def controller(send=None, receive=COMMAND, **more):
    hardware = {"protocol": "text", "mode": "controller", "send": send, "receive": receive}
    return Wired({**hardware, **more})


def sent(message, **signals):
    link = controller({"state": message})
    link.signals |= signals
    return link.run(0.001).written[0]


def understood(message, line):
    link = controller(receive={"command": message})
    link.hear(line)
    return link.protocol.watch.latest.get("command"), link


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ({"line": "S,{speed:.2f},{yaw_rate:.3f}"}, b"S,10.00,-0.500\n"),
        ({"line": "v={speed} {{ok}}\r\n"}, b"v=10.0000 {ok}\r\n"),
        ({"line": "<{speed:03d}", "ending": ">"}, b"<010>"),
        ({"line": "{v:+.1f}", "signals": {"v": {"signal": "speed", "unit": "km/h"}}}, b"+36.0\n"),
        ({"line": "{speed:d}", "signals": {"speed": {"scale": 50, "offset": 1500}}}, b"2000\n"),
        ({"line": "{speed:02X}", "signals": {"speed": {"scale": 100}}}, b"FF\n"),
        ({"line": "{speed:.1f}", "signals": {"speed": {"high": 7}}}, b"7.0\n"),
        ({"line": "{id} {n}", "signals": {"id": 7, "n": {"counter": 4}}}, b"7 0\n"),
        ({"line": "{a} {b}", "signals": {"a": 0, "b": "0x1F"}}, b"0 31\n"),
        ({"line": "{speed:01d}{yaw_rate:03.1f}"}, b"90.0\n"),
        ({"line": "{speed:+04.1f}{v:02d}", "signals": {"v": FAR_BACK}}, b"+9.9-9\n"),
        ({"line": "{speed:01d},{{{speed:01d}"}, b"10,{10\n"),
        ({"line": "{latitude}"}, b"48.1173000\n"),
    ],
)
def test_a_line_is_written_as_its_template_says(message, line):
    assert sent(message, speed=10.0, yaw_rate=-0.5, latitude=48.1173) == line


def test_a_checksum_is_that_of_a_published_nmea_sentence():
    xor = {"checksum": "xor8", "skip_first": 1, "skip_last": 1}
    line = "$GPVTG,054.7,T,034.4,M,005.5,N,{speed:05.1f},K*{sum:02X}"
    message = {"line": line, "signals": {"speed": {"unit": "km/h"}, "sum": xor}}
    assert sent(message, speed=10.2 / 3.6) == b"$GPVTG,054.7,T,034.4,M,005.5,N,010.2,K*48\n"


@pytest.mark.parametrize(
    "line",
    [b"C,0.25,.5\n", b"C,+0.25,0.5\r\n", b"  C, 0.25 ,\t0.50 \r", b"boot\nC,2.5e-1,5E-1\n\n"],
)
def test_lines_are_read_as_boards_print_them(line):
    assert understood(COMMAND["command"], line)[0] == {"steer": 0.25, "throttle": 0.5}


@pytest.mark.parametrize(
    ("message", "line", "steer"),
    [
        ({"line": "{steer}  {_}", "signals": {"steer": {"unit": "deg"}}}, b"45\t7\n", math.pi / 4),
        ({"line": "<{steer}", "ending": ">"}, b"<0.5>", 0.5),
        ({"line": "{_:02d}{steer:03d}", "signals": {"steer": {"scale": 100}}}, b"99-25\n", -0.25),
        ({"line": "{steer:x}", "signals": {"steer": {"scale": 256, "offset": 128}}}, b"c0\n", 0.25),
    ],
)
def test_units_endings_and_fixed_widths_are_read(message, line, steer):
    assert understood(message, line)[0]["steer"] == pytest.approx(steer)


@pytest.mark.parametrize("line", [b"C,1\n", b"C,0,0,0\n", b"C,0,5x\n", b"C,0,1_0\n", b"C,,0\n"])
def test_a_line_that_does_not_fit_is_counted_and_shown(line):
    values, link = understood(COMMAND["command"], line)
    assert values is None and link.errors["unknown"] == 1 and line[:-1].decode() in link.message


@pytest.mark.parametrize("word", ["nan", "-NaN", "inf", "ovf", "1e999", "1.5", "-0.1"])
def test_nan_or_a_value_out_of_range_brakes_the_car_and_fails_the_link(word):
    link = controller().run(0.001)
    link.hear(b"C,0,0.5\n")
    link.hear(b"C,0,0.5\n")
    link.hear(f"C,0,{word}\n".encode())
    assert [one.signals for one in link.values] == [
        {"steer": 0, "throttle": 0.5},
        {"throttle": 0, "brake": 1},
    ]
    assert link.host.failed and "in `command`, throttle must be from 0 to 1" in link.message


def test_a_period_is_kept_on_average_and_a_request_is_answered_at_once():
    send = {
        "slow": {"line": "S", "period_s": 0.025},
        "speed": {"line": "V{speed:.0f}", "reply_to": "ask"},
    }
    link = controller(send, {**COMMAND, "ask": {"line": "V?"}})
    link.signals["speed"] = 3.0
    assert link.run(1.0).written == [b"S\n"] * 40
    assert link.hear(b"V?\n") == b"V3\n"


def test_a_command_is_passed_on_only_when_all_of_its_lines_have_come():
    receive = {
        "a": {"line": "S{steer}"},
        "b": {"line": "V{speed}"},
        "g": {"line": "G{gear}", "optional": True},
    }
    link = controller(receive=receive).run(0.001)
    for line in (b"S0.1\n", b"V2\n", b"S0.2\n", b"G1\n"):
        link.hear(line)
    assert [one.signals for one in link.values] == [
        {"steer": 0.2, "speed": 2},
        {"steer": 0.2, "speed": 2, "gear": 1},
    ]
    for _ in range(30):
        link.run(0.01).hear(b"S0.2\n")
    assert link.host.failed and "no good `b` message within 0.25 s" in link.message


def test_an_optional_command_from_before_a_failure_does_not_act_after_it():
    link = controller(
        receive={"a": {"line": "S{steer}"}, "b": {"line": "T{throttle}", "optional": True}}
    )
    link.run(0.001).hear(b"T1\nS0\n")
    assert link.run(0.3).host.failed
    link.run(0.03).hear(b"S0\n")
    assert link.host.arm(link.now) == ""
    link.hear(b"S0.1\n")
    assert link.values[-1].signals == {"steer": 0.1}


def test_a_disarmed_controller_is_told_to_stand_still():
    link = controller({"state": {"line": "{target_speed:.0f} {target_heading:.0f}"}})
    link.signals |= {"target_speed": 9.0, "target_heading": 2.0, "heading": 1.0}
    assert link.run(0.001).written == [b"0 1\n"]
    assert link.hear(b"C,0,0\n") == b"9 2\n"


ACTUATOR = {
    "protocol": "text",
    "arm": {"on": {"line": "ON"}},
    "safe": {"off": {"line": "OFF"}},
    "send": {"go": {"line": "P{steer:.1f}"}},
    "receive": {"at": {"line": "A{steer}", "reply_to": "go"}},
}


def test_an_actuator_that_only_answers_gets_setpoints_once_it_is_armed():
    link = Wired(ACTUATOR, arm=False)
    link.signals["steer"] = 0.3
    assert not link.run(1.0).written and link.host.arm(link.now) == ""
    assert link.run(0.001).written == [b"ON\nP0.3\n"] and not link.host.armed
    link.hear(b"A0.1\n")
    assert link.host.armed and link.values[0].signals == {"steer": 0.1}


def test_an_actuator_that_never_answers_is_made_safe_again():
    link = Wired(ACTUATOR).run(5.1)
    assert link.written[-1] == b"OFF\n" and "did not send `at`" in link.message


def test_only_a_poll_reaches_a_disarmed_actuator():
    send = {**ACTUATOR["send"], "ask": {"line": "?", "poll": True}, "other": {"line": "HOME"}}
    link = Wired({**ACTUATOR, "send": send}, arm=False).run(0.1)
    assert set(link.written) == {b"?\n"}


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("{speed.__class__}", "only plain names"),
        ("{speed[0]}", "only plain names"),
        ("{speed!r}", "only plain names"),
        ("{}", "only plain names"),
        ("{0}", "only plain names"),
        ("{speed:{speed}}", "only number formats"),
        ("{speed:999999999f}", "only number formats"),
        ("{speed:c}", "only number formats"),
        ("{speed", "write {{ and }}"),
        ("a\nb", "must be one line"),
        ("x" * 600, "at most 512 bytes"),
        ("{sped}", "did you mean 'speed'"),
        ("{throttle}", "not a signal that can go here"),
        ("", "is required"),
    ],
)
def test_a_template_holds_names_and_number_formats_and_nothing_else(line, problem):
    with pytest.raises(SettingError, match=r"send\.state\.line: ") as refusal:
        controller({"state": {"line": line}})
    assert problem in str(refusal.value)


@SEEDED
@given(st.floats(-1.5, 1.5), st.floats(0, 1), st.sampled_from(["", ".6f", ".6e", "+012.6f", "g"]))
def test_what_is_written_is_read_back(steer, throttle, number_format):
    line = f"C {{steer:{number_format}}};{{x:{number_format}}}"
    written = sent({"line": line, "signals": {"x": "speed"}}, steer=steer, speed=throttle)
    values, _ = understood({"line": line, "signals": {"x": "throttle"}}, written)
    assert values == pytest.approx({"steer": steer, "throttle": throttle}, abs=1e-4)


@SEEDED
@given(st.lists(st.binary(max_size=700) | st.text("C,.0-9e \r", max_size=20).map(str.encode)))
def test_after_any_bytes_the_next_whole_line_is_read(pieces):
    link = controller()
    for piece in pieces:
        link.hear(piece)
    link.hear(b"\nC,0.125,1\n")
    assert link.protocol.watch.latest["command"] == {"steer": 0.125, "throttle": 1}


def test_a_line_that_nearly_fits_many_fields_is_refused_without_a_search():
    started = time.process_time()
    message = {"line": "{steer}" + " {_}1" * 40 + "x"}
    assert understood(message, b"1" + b" 1111111111" * 40 + b"y\n")[0] is None
    assert time.process_time() - started < 5  # a search that goes back would take years


def test_a_board_that_repeats_its_count_is_named_for_that():
    counted = {"line": "C,{throttle},{n}", "signals": {"n": {"counter": 16}}}
    link = controller(receive={"command": counted})
    for _ in range(10):
        link.run(0.05).hear(b"C,0.5,3\n")
    assert not link.host.armed and "with a counter that stands still" in link.message
