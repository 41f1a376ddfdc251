"""The bridge as `vdsim run` uses it: the emulated board in memory, on simulated time."""

import math

import pytest
from link_bench import FAULT, FEEDBACK, HEALTH, MILLISECOND, make_bridge, on, tick
from scipy.integrate import solve_ivp

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import from_euler
from vdsim_ros.core.values import OK, Joints, Odometry
from vdsim_ros.link.emulator.servo import EmulatedServo
from vdsim_ros.link.protocols.vdsim.protocol import CHANNELS
from vdsim_ros.link.settings import ServoSettings

TICK = 10 * MILLISECOND
QUIET = {"servo": {"noise_std": 0}}
COUNT = 1e-4


def drive(bridge, ticks, period=TICK, **setpoint):
    return [item for k in ticks for item in tick(bridge, k * period, **setpoint)]


def inject(bridge, **fault):
    bridge.receive(FAULT, Joints(0, tuple(fault), tuple(fault.values())))


def test_the_emulated_port_arms_itself_and_answers_from_the_first_tick():
    bridge = make_bridge(device=QUIET)
    outbox = drive(bridge, range(100), steer=0.2)
    feedback = on(FEEDBACK, outbox)
    assert [value.stamp for value in feedback] == [k * TICK for k in range(100)]
    expected = [0.2 * (1 - math.exp(-max(k * 0.01 - 0.02, 0) / 0.05)) for k in range(100)]
    assert [value.positions()["steer"] for value in feedback] == pytest.approx(expected, abs=COUNT)
    assert [value.positions()["armed"] for value in on(HEALTH, outbox)] == [1] * 10
    assert bridge.status()[0][:3] == ("ego/bridge", OK, "armed")


def test_five_channels_at_100_hz_fit_the_default_baud_rate():
    setpoint = dict(zip(CHANNELS, (-0.3, 0.4, 0.5, 3.0, 0.7), strict=True))
    bridge = make_bridge(channels=list(CHANNELS[::-1]), device=QUIET)
    assert bridge.settings.baud == 115200
    last = on(FEEDBACK, drive(bridge, range(150), **setpoint))[-1]
    assert last.positions() == pytest.approx(setpoint)


def test_the_servo_matches_a_numerical_solution_however_often_it_is_asked():
    settings = ServoSettings(dead_time_s=0.013, lag_tau_s=0.04, rate_limit=3.0)
    exact = solve_ivp(
        lambda _, x: [min((1.0 - x[0]) / 0.04, 3.0)], (0.013, 0.4), [0.0], rtol=1e-11, atol=1e-12
    )
    for step in (1, 400):
        servo = EmulatedServo(settings, 0.0)
        servo.command(1.0, 0)
        for now in range(step, 401, step):
            servo.advance(now * MILLISECOND)
        assert servo.position == pytest.approx(exact.y[0, -1], abs=1e-8)  # the integrator's error


def test_calibration_applies_both_ways_and_limits_hold():
    steer = {"direction": -1, "centre": 0.1, "scale": 2, "low": -0.1, "high": 0.25}
    bridge = make_bridge(steer=steer, device=QUIET)
    board = bridge._memory.device.board
    assert on(FEEDBACK, drive(bridge, range(100), steer=0.4))[-1].position == pytest.approx([0.25])
    assert board.outputs == [-4000]
    drive(bridge, [100], steer=-1e308)
    assert board.outputs == [3000]


def test_a_jammed_servo_shows_in_the_feedback():
    bridge = make_bridge(device={**QUIET, "faults": {"jam": True, "duration_s": 0.5}})
    feedback = on(FEEDBACK, drive(bridge, range(100), steer=0.2))
    assert feedback[49].position == (0,) and feedback[-1].position == (0.2,)


def test_the_same_seed_gives_the_same_run():
    def run(seed):
        bridge = make_bridge(seed=seed)
        inject(bridge, corrupt=0.1)
        return drive(bridge, range(300), steer=0.1)

    assert run(1) == run(1) != run(2)
    assert len(on(FEEDBACK, run(1))) == pytest.approx(300 * 0.9**2, abs=25)


def test_a_cut_link_gives_no_feedback_and_arms_again_when_it_is_back():
    bridge = make_bridge()
    drive(bridge, range(50), steer=0.1)
    inject(bridge, cut=1)
    during = drive(bridge, range(50, 150), steer=0.1)
    assert not on(FEEDBACK, during)
    first = next(value for value in on(HEALTH, during) if value.positions()["fault"])
    assert first.stamp == 75 * TICK and not first.positions()["armed"]
    inject(bridge, cut=0, corrupt=math.nan)
    after = drive(bridge, range(150, 200), steer=0.1)
    assert len(on(FEEDBACK, after)) >= 40
    assert on(HEALTH, after)[-1].position[:2] == (1, 0)


def test_the_emulated_board_does_not_arm_itself_while_inhibited():
    bridge = make_bridge()
    drive(bridge, range(10), steer=0.1)
    bridge.inhibit("a second plant")
    during = drive(bridge, range(10, 60), steer=0.1)
    assert not on(FEEDBACK, during)
    assert {value.position[:2] for value in on(HEALTH, during)} == {(0, 1)}
    assert bridge.status()[0].message == "disarmed: a second plant"
    bridge.inhibit("")
    assert on(HEALTH, drive(bridge, range(60, 70), steer=0.1))[-1].position[:2] == (1, 0)


def test_ticks_longer_than_the_watchdog_are_bridged_by_heartbeats():
    bridge = make_bridge(control_dt=0.1)
    outbox = drive(bridge, range(20), period=10 * TICK, steer=0.1)
    assert {value.position[:2] for value in on(HEALTH, outbox)} == {(1, 0)}


@pytest.mark.parametrize("resume", [0, 360_000], ids=["back", "ahead"])
def test_the_clock_may_jump(resume):
    bridge = make_bridge()
    drive(bridge, range(50), steer=0.1)
    bridge.restart()
    outbox = drive(bridge, range(resume, resume + 20), steer=0.1)
    assert [value.stamp // TICK for value in on(FEEDBACK, outbox)] == [*range(resume, resume + 20)]
    assert {value.position[:2] for value in on(HEALTH, outbox)} == {(1, 0)}


class Reference:
    wanted, restarts = (5.5, -3.0), 0

    def __call__(self, odom):
        return self.wanted

    def restart(self):
        self.restarts += 1


def control(bridge, now, speed=5.0, yaw=3.0):
    bridge.receive("ego/odom", Odometry(now, (0, 0, 0), from_euler(0, 0, yaw), (speed, 0, 0)))
    return on("ego/cmd/actuators", bridge.step(now))


def test_a_controller_answers_each_odometry_with_its_stamp():
    reference = Reference()
    bridge = make_bridge(mode="controller", reference=reference, steer={"high": 0.3})
    answers = [control(bridge, k * TICK + 7) for k in range(101)]
    assert [answer.stamp for (answer,) in answers] == [k * TICK + 7 for k in range(101)]
    assert answers[0][0].positions() == {"steer": 0.3, "throttle": 0.2, "brake": 0}  # left, over pi
    assert answers[-1][0].positions()["throttle"] == pytest.approx(0.25, abs=0.001)
    bridge.restart()
    assert reference.restarts == 1
    assert control(bridge, 200 * TICK)[0].positions()["throttle"] == 0.2


def test_a_controller_is_told_nothing_that_is_not_finite():
    reference = Reference()
    bridge = make_bridge(mode="controller", reference=reference)
    assert control(bridge, 0)
    assert not control(bridge, TICK, speed=math.nan)
    reference.wanted = (math.inf, 0.0)
    assert not control(bridge, 2 * TICK)
    assert dict(bridge.status()[0].values)["rejected"] == "2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"port": "/dev/ttyACM0"}, "port: must be `emulated` unless the run is in real time"),
        ({"control_dt": 0.001}, "baud: must be at least 287500 to carry 23 bytes 1000 times"),
        ({"baud": 9600}, "baud: must be at least 28750 .* got 9600"),
        ({"control_dt": 0.2}, "feedback_timeout_s: must be at least two ticks"),
        ({"mode": "controller"}, "mode: `controller` needs a driver with a path"),
        ({"channels": ["trigger"]}, "channels: has no 'trigger'"),
        ({"channels": ["stear"]}, "did you mean 'steer'"),
        ({"channels": ["steer", "steer"]}, "each once"),
        ({"channels": []}, "one or more"),
        ({"port": " "}, "port: must be"),
        ({"steer": {"direction": 0}}, "steer.direction: must be 1 or -1"),
        ({"brake": {"low": 1, "high": 0}}, "brake.high: must be above low"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(SettingError, match=message):
        make_bridge(**options)
