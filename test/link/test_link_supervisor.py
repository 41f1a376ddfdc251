"""The rules for a real port, on a clock that the test owns."""

import itertools
import math

import pytest
from link_bench import MILLISECOND, Bench
from link_rigs import messages

from vdsim_ros.core.settings import load
from vdsim_ros.core.values import ERROR, OK, WARN
from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.protocols.base import Phase
from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import Arm, BoardState, Hello, Setpoint, Stop
from vdsim_ros.link.protocols.vdsim.session import WINDOW
from vdsim_ros.link.settings import DeviceFaults, DeviceSettings

PEDALS = ["throttle", "brake"]


def switch_on(bench, **faults):
    bench.device.settings.faults = load(DeviceFaults, faults)


def armed_bench(**options):
    bench = Bench(**options)
    bench.run(0.3)
    assert bench.host.summary() == (OK, "armed")
    return bench


def assert_stays_disarmed_until_asked(bench):
    bench.feedback.clear()
    bench.run(1.0)
    assert bench.device.board.state != BoardState.ARMED
    assert not bench.feedback
    assert bench.host.arm(bench.now) == ""
    bench.run(0.05)
    assert bench.host.armed and bench.feedback and not bench.host.failed


def test_a_real_port_starts_disarmed():
    bench = Bench(arm=False)
    bench.run(0.5)
    assert bench.host.summary() == (WARN, "disarmed: call the arm service to arm")
    assert not any(isinstance(sent, Arm | Setpoint) for sent in messages(bench.written))
    assert_stays_disarmed_until_asked(bench)


@pytest.mark.parametrize("arm", [False, True])
def test_waits_for_a_boot_and_delivers_nothing_from_that_time(arm):
    bench = Bench(arm=arm, device={"faults": {"silent": True, "duration_s": 2.5}})
    bench.setpoint = {"steer": 0.5}
    bench.run(2.5)
    sent = messages(bench.written)
    assert len(sent) == 25 and all(isinstance(message, Hello) for message in sent)
    assert "no answer" in bench.host.arm(bench.now)
    bench.setpoint = {"steer": -0.2}
    bench.run(0.5)
    assert bench.host.protocol.phase is (Phase.ARMED if arm else Phase.DISARMED)
    sent = {message.values for message in messages(bench.written) if isinstance(message, Setpoint)}
    assert sent == ({(-2000,)} if arm else set())


def test_junk_is_counted_and_never_published():
    bench = armed_bench(device={"faults": {"junk_bytes": 300}, "servo": {"noise_std": 0}})
    before = sum(bench.errors[cause] for cause in frames.DAMAGE)
    switch_on(bench, junk_bytes=300)
    bench.run(0.3)
    assert 0 < before < sum(bench.errors[cause] for cause in frames.DAMAGE)
    assert bench.host.armed and bench.host.protocol.quality.lost_from_board == 0
    positions = [value.position[0] for value in bench.feedback]
    assert len(positions) == 60 and positions == sorted(positions) and positions[-1] == 0.1


@pytest.mark.parametrize("junk", [b"\xf8\x80\x1e", b"\x80\x00", b"\x00"])
def test_only_junk_suggests_the_baud_rate(junk):
    bench = Bench()
    bench.host.turn(junk * 100, 0)
    assert "only junk arrives; check that the baud rate" in bench.message


def test_the_bridge_restarts_ten_times_and_never_inherits_an_armed_board():
    bench = armed_bench()
    for _ in range(10):
        bench.connect(arm=False)
        bench.run(0.01)
        assert bench.host.protocol.phase is Phase.DISARMED
        assert bench.device.board.state == BoardState.HOST_STOP
        assert bench.host.arm(bench.now) == ""
        bench.run(0.05)
        assert bench.host.armed and not any(bench.errors.values())


def test_a_reboot_disarms():
    bench = armed_bench()
    switch_on(bench, reboot=True)
    bench.run(0.06)
    assert bench.host.failed and bench.errors["reboot"] == 1
    assert bench.host.summary()[0] == ERROR and "the board rebooted" in bench.message
    assert_stays_disarmed_until_asked(bench)
    assert bench.host.protocol.quality.lost_from_board == 0


def test_wrapping_counters_are_no_reboot():
    bench = Bench()
    bench.device.booted_at = -(2**32 - 500_000) * 1000
    bench.device.board._sequence = bench.host.protocol._sequence = 0xFFFF - 30
    bench.run(1.0)
    quality = bench.host.protocol.quality
    assert bench.host.armed and bench.host.protocol.report.clock_us < 500_000
    assert (quality.loss, quality.lost_from_board, quality.lost_to_board) == (0, 0, 0)
    steps = [b.stamp - a.stamp for a, b in itertools.pairwise(bench.feedback[1:])]
    assert steps == pytest.approx([10 * MILLISECOND] * 98, rel=0.011)


@pytest.mark.parametrize("control_dt", [0.005, 0.02], ids=["asked", "unasked"])
def test_batches_lose_nothing_and_keep_the_boards_spacing(control_dt):
    bench = Bench(control_dt=control_dt, device={"report_period_s": 0.005})
    bench.run(0.5)
    assert bench.message == "armed"
    switch_on(bench, batch_s=0.016)
    bench.feedback.clear()
    bench.run(2.0)
    steps = [b.stamp - a.stamp for a, b in itertools.pairwise(bench.feedback)]
    assert len(steps) >= 400 - 5  # the last batch is still on its way
    assert steps == pytest.approx([5 * MILLISECOND] * len(steps), rel=1e-9)
    assert (
        bench.host.protocol.quality.lost_from_board == bench.host.protocol.quality.superseded == 0
    )
    assert bench.host.summary()[0] == WARN and "latency timer" in bench.message


def test_stamps_follow_a_board_whose_clock_drifts():
    class Fast(Device):
        def exchange(self, data, now):
            return super().exchange(data, now + now // 200)

    bench = Bench(board=Fast(DeviceSettings()))
    bench.run(10.0)
    assert bench.feedback[-1].stamp == pytest.approx(bench.now - 10 * MILLISECOND, abs=MILLISECOND)


def test_the_newest_command_wins_on_a_slow_link():
    bench = armed_bench(control_dt=0.001, baud=1_000_000, channels=PEDALS)
    switch_on(bench, read_rate=960)
    bench.written, bench.setpoint = b"", {"throttle": 1.0, "brake": 0.0}
    bench.run(5.0)
    backlog = WINDOW * len(protocol.pack(Setpoint((0, 0)), 0))
    assert len(bench.written) <= 5 * 960 + backlog
    assert bench.host.protocol.quality.superseded > 4000
    bench.setpoint = {"throttle": 0.0, "brake": 1.0}
    bench.run(backlog / 960 + 0.02)
    assert bench.host.armed and bench.device.board.outputs[1:3] == [0, 10000]


def test_a_board_that_stops_reading_gets_a_bounded_backlog():
    bench = armed_bench(control_dt=0.001, baud=1_000_000)
    switch_on(bench, read_rate=0)
    bench.written = b""
    bench.run(3.0)
    assert sum(isinstance(sent, Setpoint) for sent in messages(bench.written)) <= WINDOW + 1
    assert bench.host.failed
    switch_on(bench)
    assert_stays_disarmed_until_asked(bench)


def test_a_newer_protocol_names_both_versions_and_blocks_arming():
    bench = Bench(device={"faults": {"version": 2}})
    bench.run(0.5)
    refusal = bench.host.arm(bench.now)
    assert "board speaks protocol version 2" in refusal and "program speaks version 1" in refusal
    assert refusal in bench.message and not bench.host.armed


def test_a_pause_sends_the_safe_frame_and_is_no_fault():
    bench = armed_bench(channels=PEDALS)
    setpoint, bench.setpoint, bench.written = bench.setpoint, None, b""
    bench.run(0.102)
    assert isinstance(messages(bench.written)[-1], Stop)
    assert bench.device.board.state == BoardState.HOST_STOP
    assert bench.device.board.outputs[1:3] == [0, 10000]
    assert not bench.host.failed and "the simulation stopped" in bench.message
    assert "paused" in bench.host.arm(bench.now)
    bench.setpoint = setpoint
    assert_stays_disarmed_until_asked(bench)


def test_a_lost_safe_frame_is_sent_again():
    bench = armed_bench()
    bench.host.disarm("test")
    assert isinstance(messages(bench.host.turn(bench.incoming, bench.now))[0], Stop)
    bench.incoming = b""
    bench.run(0.03)
    assert bench.device.board.state == BoardState.HOST_STOP


def test_arming_straight_after_disarming_works():
    bench = armed_bench()
    bench.host.disarm("test")
    assert bench.host.arm(bench.now) == ""
    bench.run(0.02)
    assert bench.host.armed and bench.device.board.state == BoardState.ARMED


@pytest.mark.parametrize("bad", [{"steer": math.nan}, {"steer": math.inf}, {"other": 0.0}])
def test_bad_setpoints_are_counted_and_keep_nothing_armed(bad):
    bench = armed_bench()
    bench.setpoint = bad
    bench.run(0.2)
    assert bench.host.rejected == 20 and not bench.host.armed
    assert bench.device.board.outputs[0] == 1000


def test_stale_feedback_is_a_fault_and_stops_a_board_that_still_hears():
    bench = armed_bench()
    bench.host.protocol.noise_in.cut = True
    bench.run(0.26)
    assert bench.host.failed and "feedback is stale" in bench.message
    assert bench.device.board.state == BoardState.HOST_STOP
    assert bench.host.health(0).positions()["loss"] == 1
    bench.host.protocol.noise_in.cut = False
    assert_stays_disarmed_until_asked(bench)


def test_feedback_that_flows_but_is_too_old_is_stale():
    bench = armed_bench(control_dt=0.001, baud=1_000_000, feedback_timeout_s=0.05)
    switch_on(bench, read_rate=960)
    bench.run(0.3)
    assert bench.host.failed and "feedback is stale" in bench.message


def test_the_boards_own_stops_are_reported_by_cause():
    bench = armed_bench()
    bench.host.protocol.noise_out.cut = True
    bench.run(0.13)
    bench.host.protocol.noise_out.cut = False
    assert bench.host.failed and "watchdog" in bench.message
    assert_stays_disarmed_until_asked(bench)
    switch_on(bench, stop_input=True)
    bench.run(0.02)
    assert bench.host.failed and "button is held" in bench.host.arm(bench.now)
    switch_on(bench)
    assert_stays_disarmed_until_asked(bench)


def test_letting_go_of_the_stop_button_does_not_arm_a_board_that_was_waiting_to():
    bench = Bench(arm=True, device={"faults": {"stop_input": True}})
    bench.run(0.5)
    assert "button is held" in bench.message
    switch_on(bench)
    assert_stays_disarmed_until_asked(bench)


def test_loss_is_counted_for_each_direction():
    bench = armed_bench()
    switch_on(bench, corrupt=0.1)
    bench.run(5.0)
    quality = bench.host.protocol.quality
    assert quality.lost_from_board == pytest.approx(50, abs=25) and quality.lost_to_board == 0
    assert bench.host.summary()[0] == WARN and "frames are lost" in bench.message
    switch_on(bench)
    bench.run(0.1)
    before, bench.host.protocol.noise_out.corrupt = quality.lost_from_board, 0.1
    bench.run(5.0)
    assert quality.lost_to_board == pytest.approx(50, abs=25) and quality.lost_from_board == before
    values = dict(bench.host.status("bridge").values)
    assert int(values["errors.crc"]) > 0 and float(values["round_trip_s"]) == 0.001


@pytest.mark.parametrize(
    ("board", "reason"),
    [
        (Device(DeviceSettings(), "controller"), "firmware is for controller mode"),
        (Device(DeviceSettings(), channels=["brake"]), "no channel steer; it has brake"),
    ],
)
def test_the_wrong_board_is_never_armed(board, reason):
    bench = Bench(board=board)
    bench.run(0.3)
    assert bench.host.summary()[0] == ERROR and reason in bench.message
    assert board.board.state == BoardState.DISARMED


def test_a_board_with_a_slow_watchdog_is_never_armed():
    bench = Bench()
    bench.device.board.info = bench.device.board.info._replace(watchdog_ms=200)
    bench.run(0.3)
    assert "watchdog must be 1 to 100 ms, got 200" in bench.message and not bench.host.armed


@pytest.mark.parametrize(("pedal", "travel"), [("throttle", 1), ("brake", 0)])
def test_a_calibration_that_makes_the_safe_value_unsafe_blocks_arming(pedal, travel):
    bench = Bench(channels=PEDALS, **{pedal: {"direction": -1, "centre": 1}})
    bench.run(0.3)
    assert f"the {pedal} goes to {travel} when the board stops" in bench.host.arm(bench.now)
    assert bench.device.board.state == BoardState.DISARMED
