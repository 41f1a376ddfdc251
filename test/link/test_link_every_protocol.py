"""What goes wrong on real wires, and the one right answer to it, for every protocol."""

import contextlib
import itertools
import math
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from link_bench import MILLISECOND, make_bridge, until
from link_boards import (
    ACTUATORS,
    DESCRIBED,
    FOREIGN,
    PROTOCOLS,
    Wired,
    board_on_terminal,
    make_board,
    port_of,
)
from link_descriptions import HARDWARE

from vdsim_ros.core.errors import InputError, RunError, SettingError
from vdsim_ros.core.settings import merge
from vdsim_ros.core.values import OK, WARN, Joints, Odometry
from vdsim_ros.link.loops import ActuatorLoop
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.can_frames import CanFrame

every = pytest.mark.parametrize("name", PROTOCOLS)
every_actuator = pytest.mark.parametrize("name", ACTUATORS)
FULL_BRAKE = {"throttle": 0, "brake": 1}


def armed(name, **changes):
    link = Wired.speaking(name, **changes).run(0.3)
    assert link.host.summary() == (OK, "armed") and link.values
    return link


def assert_stopped(link):
    if link.board.servos:
        assert link.throttle == 0
    else:
        assert link.values[-1].signals == FULL_BRAKE


def assert_waits_to_be_armed(link):
    link.values.clear()
    link.run(0.5)
    assert not link.values and not link.host.armed
    assert link.host.arm(link.now) == ""
    link.run(0.1)
    assert link.host.armed and link.values and not link.host.failed


@every
def test_a_real_port_starts_disarmed_and_sends_no_setpoint(name):
    link = Wired.speaking(name, arm=False).run(0.5)
    assert link.host.summary() == (WARN, "disarmed: call the arm service to arm")
    assert name == "vesc" or link.throttle == 0
    assert name in ("vdsim", "vesc") or not link.written
    assert_waits_to_be_armed(link)
    assert name == "vesc" or link.throttle == 0.5


@every
def test_a_board_that_takes_seconds_to_boot_is_armed_and_gets_nothing_old(name):
    link = Wired.speaking(name, device={"faults": {"silent": True, "duration_s": 2.5}})
    link.signals["throttle"] = 0.9
    link.run(2.5)
    assert not link.values and "baud rate" in link.message.replace("bit", "baud")
    link.signals["throttle"] = 0.2
    link.run(0.4)
    assert link.host.armed and not link.host.failed
    assert name == "vesc" or max(one.signals["throttle"] for one in link.values) == 0.2


@every
def test_junk_is_counted_and_never_passed_on(name):
    link = armed(name, device={"faults": {"junk_bytes": 300}})
    before = sum(link.errors.values())
    link.values.clear()
    link.misbehave(junk_bytes=300)
    link.run(0.3)
    assert 0 < before < sum(link.errors.values()) and link.host.armed
    key, right = ("speed", 5.0) if name == "vesc" else ("throttle", 0.5)
    assert len(link.values) >= 28 and {one.signals[key] for one in link.values} == {right}


@every
def test_only_junk_suggests_the_speed_of_the_port(name):
    link = Wired(HARDWARE[name]).run(0.01)
    link.hear([CanFrame(5, b"\xf8")] * 100 if name == "can" else b"\xf8\x80\x1e" * 100)
    assert ("bit rate" if name == "can" else "baud rate") in link.message
    assert "junk" in link.message or "other data" in link.message


@every
def test_ten_restarts_of_the_bridge_never_inherit_an_armed_link(name):
    link = armed(name)
    for _ in range(10):
        link.connect(arm=False)
        link.run(0.08)
        assert not link.host.armed and link.host.arm(link.now) == ""
        link.run(0.05)
        assert link.host.armed


@pytest.mark.parametrize("name", ["vdsim", *DESCRIBED])
def test_a_reboot_disarms(name):
    link = armed(name)
    link.misbehave(reboot=True)
    link.run(0.06)
    assert link.host.failed and link.errors["reboot"] == 1 and "rebooted" in link.message
    assert_stopped(link)
    assert_waits_to_be_armed(link)


@pytest.mark.parametrize("name", ["vdsim", *DESCRIBED])
def test_a_counter_or_a_clock_that_wraps_is_no_reboot(name):
    link = Wired.speaking(name)
    link.board.booted_at = -(2**32 * 1000 if name == "vdsim" else 2**16 * MILLISECOND) + 10**9
    link.run(3.0)
    assert link.host.armed and link.protocol.quality.lost_from_board == 0
    times = [one.board_time for one in link.values]
    assert times == sorted(times) and times[-1] - times[0] > 2.9e9


@every_actuator
def test_batches_lose_nothing_and_keep_the_spacing_of_the_boards_clock(name):
    link = armed(name, control_dt=0.005)
    link.misbehave(batch_s=0.016)
    link.values.clear()
    link.run(2.0)
    loop = ActuatorLoop(
        "ego", HardwareSettings(channels=["throttle"]), SensorReadings("ego", {}, None)
    )
    stamps = [loop.message(one).stamp for one in link.values]
    steps = [b - a for a, b in itertools.pairwise(stamps)]
    assert len(steps) >= 395 and steps == pytest.approx([5 * MILLISECOND] * len(steps), rel=0.011)
    assert link.host.summary()[0] == WARN and "latency timer" in link.message


@pytest.mark.parametrize("name", ["vdsim", "text", "binary"])
def test_the_newest_setpoint_wins_on_a_slow_board_that_replies(name):
    replies = {} if name == "vdsim" else {"receive": {"position": {"reply_to": "demand"}}}
    link = armed(name, control_dt=0.001, baud=1_000_000, **replies)
    link.misbehave(read_rate=960)
    link.written.clear()
    link.run(3.0)
    assert sum(map(len, link.written)) <= 3 * 960 + 200 and link.protocol.quality.superseded > 2000
    link.signals = {"throttle": 0.0}
    link.run(0.15)
    assert link.host.armed and link.throttle == 0


@pytest.mark.parametrize("name", ["text", "binary", "can", "class"])
def test_a_congested_port_gets_no_setpoints_and_still_gets_the_safe_message(name):
    link = armed(name)
    link.protocol.is_congested = lambda: True
    link.written.clear()
    link.run(0.2)
    assert not link.written and link.protocol.quality.superseded == 20
    link.host.disarm("test")
    assert_stopped(link.run(0.01))


@pytest.mark.parametrize("name", ["vdsim", *DESCRIBED])
def test_messages_that_the_port_cannot_carry_are_refused(name):
    key = "bitrate" if name == "can" else "baud"
    with pytest.raises(SettingError, match=rf"{key}: must be at least \d+ .* got 5000"):
        Wired(merge(HARDWARE[name], {key: 5000}))


def test_a_class_that_sends_more_than_the_port_carries_fails_the_link():
    link = Wired.speaking("class", baud=115200)
    link.protocol.settings.baud = 4800
    link.run(1.0)
    assert link.host.failed and "more than hardware.baud (4800) carries" in link.message


def recorded_traffic(name):
    """What a board says in answer to a real host, in the pieces in which it said it."""
    link, said = Wired.speaking(name), []
    for step in range(200):
        link.signals = {**link.signals, "throttle": step / 400}
        said.append(link.run(0.001).incoming)
    return [piece for piece in said if piece]


def heard_in(name, pieces):
    link = Wired(HARDWARE[name]).run(0.001)
    for piece in pieces:
        link.hear(piece)
    return link


@pytest.mark.parametrize("name", ["text", "binary", "vesc", "class"])
def test_the_pieces_in_which_bytes_arrive_change_nothing(name):
    rng = random.Random(1)
    stream = b"".join(rng.randbytes(rng.choice([0, 0, 9])) + one for one in recorded_traffic(name))
    whole = heard_in(name, [stream])
    assert whole.protocol.quality.received > 10
    for cut in range(1, 120):
        for pieces in (
            [stream[:cut], stream[cut:]],
            [stream[at : at + cut] for at in range(0, len(stream), cut)],
        ):
            link = heard_in(name, pieces)
            assert (link.errors, link.protocol.watch.latest) == (
                whole.errors,
                whole.protocol.watch.latest,
            )
            assert link.protocol.quality.received == whole.protocol.quality.received


@pytest.mark.parametrize("name", FOREIGN)
def test_no_flipped_bit_gets_through_and_the_next_messages_do(name):
    *_, message, second, third = recorded_traffic(name)
    if name == "vesc":
        message = second = third = bytes.fromhex("0205080000120607fa03")
    data = message[0].data if name == "can" else message
    clean = heard_in(name, [message]).protocol.watch.latest
    link = Wired(HARDWARE[name])
    for bit in range(8 * len(data)):
        link.connect(arm=False)
        damaged = (int.from_bytes(data, "big") ^ 1 << bit).to_bytes(len(data), "big")
        link.hear([message[0]._replace(data=damaged)] if name == "can" else damaged)
        assert link.protocol.watch.latest in ({}, clean)  # a hexadecimal digit may change its case
        link.hear(second + third)
        assert link.protocol.quality.received and link.errors["range"] == 0


@every
def test_a_pause_makes_it_safe_and_is_no_fault(name):
    link = armed(name)
    signals, link.signals = link.signals, None
    link.run(0.115)
    assert_stopped(link)
    assert "the simulation stopped" in link.message
    link.run(3.0)
    assert not link.host.failed and "paused" in link.host.arm(link.now)
    link.signals = signals
    assert_waits_to_be_armed(link)


@every
def test_silence_is_a_fault_that_stops_it(name):
    link = armed(name)
    answer, link.board.exchange = link.board.exchange, lambda *given: answer(*given)[:0]
    link.run(0.24)
    assert link.host.armed
    link.run(0.8 if name == "vesc" else 0.03)
    assert link.host.failed and link.errors["stale"] == 1
    assert link.host.health(0).positions()["loss"] == 1
    assert_stopped(link)
    link.board.exchange = answer
    assert_waits_to_be_armed(link)


@every
def test_an_inhibition_stops_it_and_counts_as_a_failure(name):
    link = armed(name)
    link.host.inhibit("a second plant")
    assert_stopped(link.run(0.005))
    assert link.host.failed and link.run(0.2).host.arm(link.now) == "a second plant"
    link.host.inhibit("")
    assert_waits_to_be_armed(link)


@every_actuator
def test_a_safe_message_that_is_lost_is_sent_again(name):
    link = armed(name)
    link.host.disarm("test")
    assert link.hear(b"") and link.throttle == 0.5
    assert_stopped(link.run(0.11))


@pytest.mark.parametrize("name", DESCRIBED)
def test_an_injected_cut_does_not_hold_back_the_safe_message(name):
    link = armed(name)
    link.protocol.inject(cut=True, corrupt=0.0)
    assert_stopped(link.run(0.3))
    assert link.host.failed


@pytest.mark.parametrize("name", ACTUATORS)
def test_injected_damage_never_moves_a_part_and_shows_as_loss(name):
    link, positions = armed(name), set()
    link.protocol.inject(cut=False, corrupt=0.1)
    for _ in range(300):
        positions.add(link.run(0.01).throttle)
    assert positions == {0.5} and link.host.armed and link.protocol.quality.lost_to_board > 10


@pytest.mark.parametrize("name", DESCRIBED)
def test_a_counter_that_stalls_counts_as_silence(name):
    link = armed(name)
    link.board._sent = type("Stalled", (dict,), {"__getitem__": lambda *_: 7})()
    link.run(0.3)
    assert link.host.failed and link.errors["counter"] > 20 and "no good" in link.message
    assert_stopped(link)


@pytest.mark.parametrize("name", ["text", "binary", "class"])
def test_a_position_out_of_range_is_a_fault(name):
    link = armed(name)
    link.board.servos[0].jammed, link.board.servos[0].position = True, 3.0
    link.run(0.02)
    assert link.host.failed and "throttle must be from -0.25 to 1.25, got 3" in link.message
    assert all(one.signals["throttle"] <= 0.5 for one in link.values)
    assert link.run(0.5).host.arm(link.now)


@pytest.mark.parametrize("name", DESCRIBED)
def test_an_actuator_without_a_safe_message_is_never_armed(name):
    hardware = {**HARDWARE[name], "safe": {}}
    link = Wired(hardware, make_board(name)).run(0.5)
    assert "needs a safe message" in link.host.arm(link.now) and not link.written
    with pytest.raises(SettingError, match="safe: is required to arm"):
        make_bridge(**hardware, port=port_of(hardware, "/dev/x"), real_time=True, arm=True)


# The rest is in real time, on terminals.
PATIENT = {"real_time": True, "feedback_timeout_s": 5, "pause_timeout_s": 5}


@contextlib.contextmanager
def running(name, path, **options):
    hardware = {**HARDWARE[name], **PATIENT, **options, "port": port_of(HARDWARE[name], path)}
    with contextlib.closing(make_bridge(**hardware)) as bridge:
        bridge.open()
        yield bridge


def step(bridge, throttle=0.5):
    """Whether the board's values came."""
    now, (clock,) = time.monotonic_ns(), bridge.clocks
    setpoint = Joints(now, ["throttle"], [throttle])
    bridge.receive(clock.name, Odometry(now, (0, 0, 0)) if clock.kind is Odometry else setpoint)
    return any(topic == bridge.outputs[0].name for topic, _ in bridge.step(now))


def wait_for(bridge, words):
    until(lambda: words in bridge.status()[0].message, each=lambda: step(bridge))


@every
def test_unplugged_then_another_board_behind_the_same_link(name, tmp_path):
    link = tmp_path / "board"
    with board_on_terminal(name) as first:
        link.symlink_to(first.path)
        with running(name, link, arm=True) as bridge:
            until(lambda: step(bridge))
            link.unlink()
            first.close()
            wait_for(bridge, "no such port")
            assert dict(bridge.status()[0].values)["fault"] == "1"
            held = [os.path.realpath(fd) for fd in Path("/proc/self/fd").iterdir()]
            assert not any(path.startswith(f"{first.path} ") for path in held)
            with board_on_terminal(name) as second:
                link.symlink_to(second.path)
                wait_for(bridge, "call the arm service")
                assert not step(bridge) and bridge.set_armed(True)[0]
                until(lambda: step(bridge))


@every
def test_a_wrong_port_is_named_with_its_remedy(name, tmp_path, monkeypatch):
    monkeypatch.setattr("vdsim_ros.link.transports.port_wire._FIRST_OPEN_S", 0)
    (notes := tmp_path / "notes.txt").write_text("untouched")
    for path, remedy in ((notes, "is not a serial port"), (tmp_path / "x", "plug the board in")):
        with pytest.raises(InputError, match=remedy), running(name, path):
            pass
    assert notes.read_text() == "untouched"
    with board_on_terminal(name) as board, running(name, board.path):
        pass  # everything is imported now, which the other user may not be allowed to do
    with board_on_terminal(name) as board:
        bridge = make_bridge(**HARDWARE[name], **PATIENT, port=port_of(HARDWARE[name], board.path))
        os.chmod(board.path, 0)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may open anything
        try:
            with pytest.raises(InputError, match="join the group"):
                bridge.open()
        finally:
            os.seteuid(user)


@every
def test_a_second_bridge_is_told_that_the_port_is_busy(name, tmp_path):
    with board_on_terminal(name) as board, running(name, board.path, arm=True) as first:
        (tmp_path / "alias").symlink_to(board.path)
        for path in (board.path, tmp_path / "alias"):
            with pytest.raises(RunError, match="the port is busy"), running(name, path):
                pass
        until(lambda: step(first))
        assert dict(first.status()[0].values)["fault"] == "0"


@pytest.mark.parametrize("name", ["text", "can"])
def test_a_peer_that_never_reads_does_not_block_the_node(name):
    master, terminal = os.openpty()
    hardware = {**HARDWARE[name], "mode": "controller", "channels": ["steer"], "safe": {}}
    hardware["send"] = {"Motion": {"line": "x" * 80} if name == "text" else {}}
    hardware["receive"] = {
        "Request": {"line": "{steer}"} if name == "text" else {"signals": {"SteerAngle": "steer"}}
    }
    with running(name, os.ttyname(terminal), **hardware) as bridge:
        for tick in range(5000):
            bridge.receive("ego/odom", Odometry(tick * 10 * MILLISECOND, (0, 0, 0)))
            bridge.step(tick * 10 * MILLISECOND)
    assert 0 < len(os.read(master, 500_000)) < 100_000
    os.close(master)
    os.close(terminal)


INTERRUPTED = """
import signal, sys, time
from test_link_every_protocol import running, step
with running(*sys.argv[1:], arm=True) as bridge:
    while True:
        step(bridge)
        time.sleep(0.01)
"""


@every_actuator
def test_ctrl_c_sends_the_safe_message(name):
    with board_on_terminal(name) as served:
        (servo,) = served.board.servos
        command = [sys.executable, "-c", INTERRUPTED, name, served.path]
        paths = os.pathsep.join(sys.path)
        with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": paths}) as process:
            try:
                until(lambda: math.isclose(servo.position, 0.5), 60)
            finally:
                process.send_signal(signal.SIGINT)
        until(lambda: servo.position == 0)
