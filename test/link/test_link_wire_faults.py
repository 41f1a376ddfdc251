"""Faults of one message or field, and boards that only seem to be healthy."""

import struct
from types import SimpleNamespace

import pytest
from helpers import Sim, one_car, vdsim, write_scenario
from link_boards import DESCRIBED, Wired
from link_descriptions import DBC, HARDWARE

from vdsim_ros.core.errors import SettingError
from vdsim_ros.link.wire_faults import WireFault

GUARDS = {"n": {"counter": 16}, "sum": {"checksum": "sum8"}}
TEXT = {
    "protocol": "text",
    "mode": "controller",
    "send": {
        "state": {"line": "S {speed} {x} {n} {sum}", "signals": GUARDS},
        "wheel": {"line": "W {steer}"},
    },
    "receive": {"command": {"line": "C {steer} {throttle} {n} {sum}", "signals": GUARDS}},
}
CHECKSUM = {"checksum": "CRC-8/SAE-J1850"}
CAN = {
    "protocol": "can",
    "mode": "controller",
    "dbc": DBC,
    "send": {"Motion": {"period_s": 0.01, "signals": {"VehicleSpeed": "speed"}}},
    "receive": {"Request": {"signals": {"Pedal": "throttle", "Checksum": CHECKSUM}}},
}


def scenario(hardware=TEXT, duration_s=1, **fault):
    timed = {"start_s": 0.5, "duration_s": 0.1, **fault}
    return one_car({"hardware": hardware}, duration_s=duration_s, faults=[timed])


def failures(result):
    return {check.name: check.message for check in result.verdicts()[1:] if not check.passed}


def overheard(sim):
    """A list that gets each line which reaches the board."""
    device, lines = sim.runner.parts[0]._memory.device, []
    exchange = device.exchange
    device.exchange = lambda data, now: lines.extend(data.splitlines()) or exchange(data, now)
    return lines


def states_sent(**fault):
    """Speed, x, count and whether the sum is right, in each `state` from 0.49 s to 0.6 s."""
    lines = overheard(sim := Sim(scenario(**fault)))
    sim.drive(0.49)
    lines.clear()
    sim.drive(0.12)
    assert sum(line.startswith(b"W") for line in lines) == 12
    rows = [(line.split(), line[: line.rindex(b" ") + 1]) for line in lines if line[:1] == b"S"]
    assert not failures(sim.run())
    return [(*map(float, words[1:4]), sum(body) % 256 == int(words[4])) for words, body in rows]


def test_a_dropped_message_leaves_a_gap_in_its_counter():
    (_, _, before, _), (_, _, after, _) = states_sent(type="link_drop", message="state")
    assert (after - before) % 16 == 11


@pytest.mark.parametrize(
    ("fault", "different"),
    [
        ({"type": "link_freeze", "message": "state"}, (2, 2, 12)),
        ({"type": "link_freeze", "field": "speed"}, (2, 12, 12)),
        ({"type": "link_counter", "message": "state"}, (12, 12, 2)),
        ({"type": "link_checksum", "message": "send"}, (12, 12, 12)),
    ],
)
def test_a_fault_spoils_only_what_it_names_and_only_while_it_lasts(fault, different):
    *columns, intact = zip(*states_sent(**fault), strict=True)
    assert tuple(len(set(column)) for column in columns) == different
    assert intact == (True, *[fault["type"] != "link_checksum"] * 10, True)


def test_a_freeze_from_the_start_holds_the_value_of_the_start_after_a_reset_too():
    frozen = scenario(type="link_freeze", field="x", start_s=0)
    lines = overheard(sim := Sim(frozen, overrides=["vehicles.ego.start.speed=10"]))
    assert sim.drive(0.5).x > 2
    sim.plant.reset()
    lines.clear()
    sim.drive(0.05)
    assert {float(line.split()[2]) for line in lines if line[:1] == b"S"} == {0}


@pytest.mark.parametrize("name", ["binary", "can"])
def test_a_board_rejects_the_wrong_checksum_in_each_layout(name):
    link = Wired.speaking(name).run(0.1)
    link.protocol.wire_faults.active = [WireFault(0, "link_checksum", "send", "")]
    link.signals["throttle"] = 0.8
    assert link.run(0.1).throttle == 0.5
    link.protocol.wire_faults.active = []
    assert link.run(0.1).throttle == 0.8


@pytest.mark.parametrize("kind", ["link_drop", "link_counter", "link_checksum"])
def test_a_link_rides_out_a_short_fault_of_what_it_receives_and_fails_by_a_long_one(kind):
    assert not failures(Sim(scenario(type=kind, message="command")).run())
    long = scenario(type=kind, message="command")
    long["faults"][0]["duration_s"] = 0.4
    assert "ego link" in failures(Sim(long).run())


@pytest.mark.parametrize(
    ("hardware", "field"),
    [(TEXT, "throttle"), (CAN, "Pedal"), ({"mode": "controller"}, "throttle")],
    ids=["text", "can", "vdsim"],
)
def test_a_frozen_command_stays_as_it_was(hardware, field):
    def throttles(start_s):
        given = scenario(hardware, type="link_freeze", field=field, start_s=start_s)
        given["faults"][0]["duration_s"] = 1
        given["vehicles"]["ego"] |= {
            "start": {"speed": 4.0},
            "driver": {"path": "straight", "speed": 5},
        }
        sim = Sim(given, "ego/cmd/actuators")
        sim.drive(0.7)
        return {one.positions()["throttle"] for one in sim.seen["ego/cmd/actuators"][-19:]}

    assert len(throttles(0.5)) == 1 < len(throttles(0.9))


@pytest.mark.parametrize(
    ("hardware", "fault", "problem"),
    [
        (TEXT, {"type": "link_drop"}, "or `field` is required"),
        (TEXT, {"type": "link_cut", "message": "state"}, "and only for those"),
        (None, {"type": "link_drop", "message": "state"}, "needs `hardware`"),
        (TEXT, {"type": "link_drop", "message": "stat"}, r"faults.0.message: .*'state'"),
        (TEXT, {"type": "link_freeze", "field": "sped"}, r"faults.0.field: .*'speed'"),
        (TEXT, {"type": "link_freeze", "field": "steer"}, "must tell the direction"),
        (TEXT, {"type": "link_counter", "message": "wheel"}, "needs a counter in `wheel`"),
        (TEXT, {"type": "link_checksum", "message": "wheel"}, "needs a checksum in `wheel`"),
        ({}, {"type": "link_drop", "message": "send"}, "needs a described message"),
    ],
)
def test_a_fault_that_names_nothing_is_refused(hardware, fault, problem):
    with pytest.raises(SettingError, match=problem):
        Sim(scenario(hardware, **fault))


@pytest.mark.parametrize("in_step", [False, True])
def test_a_fault_during_which_its_message_never_passes_fails_the_run(in_step):
    rare = {**TEXT, "send": {"state": {"line": "S {speed}", "period_s": 0.4}}}
    given = scenario(rare, type="link_drop", message="state")
    if in_step:
        given["steps"] = [{"fault": given.pop("faults")[0]}]
    (message,) = failures(Sim(given).run()).values()
    assert message == "was not tried: no such message passed while it lasted"


@pytest.mark.parametrize(("start_s", "passes"), [(0.003, False), (0.0095, True)])
@pytest.mark.parametrize("fault", [{"type": "link_cut"}, {"type": "link_drop", "message": "state"}])
def test_a_steps_fault_between_two_ticks_fails_the_run(fault, start_s, passes):
    step = {"after_s": 0.2, "fault": {**fault, "start_s": start_s, "duration_s": 0.001}}
    failed = failures(Sim(one_car({"hardware": TEXT}, duration_s=0.3, steps=[step])).run())
    expected = {"steps.0": "taken at 0.2 s, but its fault lay between two ticks"}
    assert failed == ({} if passes else expected)


@pytest.mark.parametrize("kind", ["link_drop", "link_checksum"])
def test_the_emulated_board_never_learns_what_a_lost_message_carries(kind):
    """Told no speed, it goes on accelerating past the 5 m/s at which it cruises."""
    faults = [{"type": kind, "message": "state"}]
    assert Sim(one_car({"hardware": TEXT}, duration_s=9, faults=faults)).drive(5).vx > 10


def test_a_stopped_controller_is_told_to_stand_although_its_target_is_frozen():
    told = {**TEXT, "send": {"state": {"line": "S {target_speed}"}}}
    given = scenario(told, type="link_freeze", field="target_speed", start_s=0.2)
    given["faults"][0]["duration_s"] = 1
    given["vehicles"]["ego"]["driver"] = {"path": "straight", "speed": 5}
    sim, lines = Sim(given), []
    bridge = sim.runner.parts[0]
    device = bridge._memory.device
    exchange = device.exchange
    device.exchange = lambda data, now: lines.extend(data.splitlines()) or exchange(data, now)
    sim.drive(0.4)
    assert float(lines[-1].split()[1]) > 0
    bridge.set_armed(False)
    sim.drive(0.02)
    assert lines[-1] == b"S 0.0000"


def test_a_sweep_finds_how_long_a_message_may_be_lost(tmp_path):
    path = write_scenario(tmp_path, scenario(type="link_drop", message="command"))
    done = vdsim(
        "sweep",
        path,
        "--vary",
        "faults.0.duration_s=0.2,0.3",
        "--jobs",
        "1",
        "--out",
        tmp_path / "out",
    )
    assert "1 of 2" in done.stdout + done.stderr, done.stdout + done.stderr


def test_the_fault_reaches_a_bridge_that_is_a_node(ros):
    run = ros.up(scenario(type="link_checksum", message="state"), "--lockstep")
    assert run.wait() == 0, run.output + run.log


SERVO = {
    "protocol": "text",
    "channels": ["steer"],
    "safe": {"centre": {"line": "S 90"}},
    "send": {"move": {"line": "S {steer:d}", "signals": {"steer": {"unit": "deg", "offset": 90}}}},
    "receive": {
        "position": {
            "line": "P {steer}",
            "reply_to": "move",
            "signals": {"steer": {"unit": "deg", "offset": 90}},
        }
    },
}


def test_the_emulated_servo_answers_a_setpoint_that_is_also_its_safe_message():
    car = {"driver": {"path": "straight", "speed": 8}, "hardware": SERVO}
    assert Sim(one_car(car, duration_s=1)).run().passed


def test_a_servo_that_measures_nothing_keeps_its_model_and_the_result_says_so(tmp_path):
    blind = {**SERVO, "receive": {"done": {"line": "OK", "reply_to": "move"}}}
    car = {"start": {"speed": 5}, "actuator": {"steer": {"tau_s": 0.5}}, "hardware": blind}
    given = one_car(car, duration_s=0.5, steps=[{"command": {"ego": {"steer": 0.1, "speed": 5}}}])
    sim = Sim(given)
    sim.drive(0.1)
    assert sim.runner.parts[0]._memory.device._signals["steer"] == pytest.approx(0.1, abs=0.01)
    assert "it measures no position of steer, so the model gave that" in str(sim.run().lines())
    assert sim.truth().steer == pytest.approx(0.063, abs=0.003)
    assert (
        vdsim("run", write_scenario(tmp_path, given), "--record", tmp_path / "bag").returncode == 0
    )
    assert "identical" in vdsim("replay", tmp_path / "bag", "--resimulate").stdout
    car["hardware"] = {**blind, "device": {"faults": {"silent": True, "start_s": 0.1}}}
    assert "ego link" in failures(Sim(one_car(car, duration_s=0.5)).run())


@pytest.mark.parametrize(("order", "code"), [("little", "<"), ("big", ">")])
def test_xor16_is_over_words_in_the_order_of_the_message(order, code):
    fields = [{"type": "int16", "signal": name, "scale": 1000} for name in ("steer", "speed")]
    message = {"header": struct.pack(f"{code}H", 0xABCD).hex(), "byte_order": order}
    message["fields"] = [*fields, {"type": "uint16", "checksum": "xor16"}]
    link = Wired({"protocol": "binary", "mode": "controller", "receive": {"c": message}}).run(0.02)
    for error in (0, 0, 0, 0x100):
        link.hear(struct.pack(f"{code}4H", 0xABCD, 300, 2000, 0xABCD ^ 300 ^ 2000 ^ error))
    assert link.values[-1].signals == {"steer": 0.3, "speed": 2}
    assert link.errors["crc"] == 1


def test_a_board_that_repeats_a_message_with_its_clock_in_it_fails():
    line = {"line": "P {throttle} {time}", "signals": {"time": {"unit": "ms"}}}
    stuck = SimpleNamespace(exchange=lambda data, now: b"P 0.5 %d\n" % min(now // 10**6, 500))
    link = Wired({**HARDWARE["text"], "receive": {"position": line}}, stuck)
    assert link.run(0.7).host.armed
    assert link.run(0.1).host.failed
    assert "the board's clock stands still" in link.message


def test_a_clock_that_counts_whole_seconds_is_no_fault():
    slow = SimpleNamespace(exchange=lambda data, now: b"P 0.5 %d\n" % (now // 10**9))
    link = Wired({**HARDWARE["text"], "receive": {"p": {"line": "P {throttle} {time}"}}}, slow)
    assert link.run(2.1).host.armed


def ramp(link):
    for step in range(30):
        link.signals["throttle"] = step / 50
        link.run(0.01)
    return link


@pytest.mark.parametrize("name", DESCRIBED)
def test_a_port_that_echoes_does_not_pass_for_a_perfect_actuator(name):
    ((key, sent),) = HARDWARE[name]["send"].items()
    alike = {"back": {**sent, "reply_to": key} | ({"message": key} if name == "can" else {})}
    wire = SimpleNamespace(exchange=lambda traffic, now: traffic)
    link = ramp(Wired({**HARDWARE[name], "receive": alike}, wire))
    assert link.host.failed
    assert "the port echoes" in link.message


def test_a_servo_with_the_same_layout_or_on_a_single_wire_is_no_echo():
    class Servo:
        position = b"T,0.0000\n"

        def exchange(self, data, now):
            before, self.position = self.position, data or self.position
            return before if data else b""

    alike = {"back": {"line": "T,{throttle}", "reply_to": "demand"}}
    assert ramp(Wired({**HARDWARE["text"], "receive": alike}, Servo())).run(0.3).host.armed
    shared = SimpleNamespace(
        exchange=lambda data, now: data + b"P 0\n" * (now % 10**8 == 5 * 10**6)
    )
    receive = {"position": {"line": "P {throttle}"}}
    assert ramp(Wired({**HARDWARE["text"], "receive": receive}, shared)).host.armed
