import math
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros import run_scenario
from vdsim_ros.checks.manoeuvres import History, overshoot, response_time, yaw_rate_ratio

HEARD = ["ego/odom", "ego/truth/odom", "ego/truth/actuators", "plant/faults", "ego/gnss/fix"]


def with_fault(**fault):
    """Three seconds of a steering ramp at 10 m/s, with the fault in the second of them."""
    sim = Sim(
        one_car({"start": {"speed": 10}}, faults=[{"start_s": 1, "duration_s": 1, **fault}]), *HEARD
    )
    for tick in range(300):
        sim.drive(0.01, steer=(tick + 1) * 1e-4, speed=10)
    assert [(report.stamp, len(report.statuses)) for report in sim.seen["plant/faults"]] == [
        (0, 0),
        (10**9, 1),
        (2 * 10**9, 0),
    ]
    return sim


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"type": "actuator_stuck", "channel": "steer"}, 100),
        ({"type": "actuator_gain", "channel": "steer", "value": 0.5}, 95),
        ({"type": "actuator_delay", "channel": "steer", "value": 0.2}, 170),
        ({"type": "actuator_lag", "channel": "steer", "value": 0.1}, 190 - 1 / math.expm1(0.1)),
        ({"type": "command_delay", "value": 0.3}, 160),
        ({"type": "command_loss", "value": 1}, 100),
    ],
)
def test_actuator_and_command_faults_come_and_go(fault, expected):
    steer = [
        message.position[0] * 1e4 for message in with_fault(**fault).seen["ego/truth/actuators"]
    ]
    assert [steer[100], steer[190], steer[250]] == pytest.approx([100, expected, 250], abs=0.01)


@pytest.mark.parametrize(
    ("fault", "tick", "offset"),
    [
        ({"type": "sensor_bias", "value": 3}, 190, 3),
        ({"type": "sensor_delay", "value": 0.25}, 165, 0),
        ({"type": "sensor_freeze"}, 100, 0),
        ({"type": "sensor_outage"}, 100, 0),
    ],
)
def test_sensor_faults_come_and_go(fault, tick, offset):
    sim = with_fault(sensor="gnss_pos", **fault)
    seen, truth = (
        [odom.position[0] for odom in sim.seen[topic]] for topic in ("ego/odom", "ego/truth/odom")
    )
    assert [seen[99], seen[190], seen[250]] == pytest.approx(
        [truth[99], truth[tick] + offset, truth[250]]
    )
    assert sum(not fix.valid for fix in sim.seen["ego/gnss/fix"]) == (
        100 if fault["type"] == "sensor_outage" else 0
    )


def test_a_drop_in_friction_limits_braking_while_it_lasts():
    sim = Sim(
        one_car(
            {"start": {"speed": 30}},
            faults=[{"type": "friction", "value": 0.2, "start_s": 1, "duration_s": 1}],
        )
    )
    assert [sim.drive(0.9, brake=1).ax < -8 for _ in range(3)] == [True, False, True]


def test_a_cut_link_stops_the_car_and_a_corrupted_one_loses_frames():
    cut = {
        "faults": [{"type": "link_cut", "start_s": 5}],
        "checks": [{"type": "speed", "max": 0, "after_s": 9}, {"type": "link"}],
    }
    assert [check.passed for check in run_scenario("demo", cut, duration=10).checks] == [
        True,
        False,
        False,
    ]
    checks = [{"type": "link_loss", "max": 0.01}, {"type": "link_timing", "max": 0.02}]
    damaged = run_scenario(
        "demo",
        {"faults": [{"type": "link_corrupt", "value": 0.1, "start_s": 1}], "checks": checks},
        duration=6,
    )
    assert [check.passed for check in damaged.checks] == [False, True, True]


def test_a_link_that_fails_by_itself_fails_the_run():
    result = run_scenario(
        "demo", {"vehicles.ego.hardware.device.faults": {"start_s": 2, "silent": True}}, duration=4
    )
    assert not result.passed and any("the link failed" in one.message for one in result.checks)


def test_a_check_that_got_no_data_fails():
    turret = {"gun": "machine_gun", "target": "t"}
    checks = [
        {"type": "hit_rate"},
        {"type": "speed", "after_s": 5},
        {"type": "speed", "until_s": 5},
        {"type": "overshoot"},
    ]
    result = run_scenario(
        one_car({"turret": turret}, targets={"t": {"x": 90}}, checks=checks), duration=1
    )
    assert [check.passed for check in result.checks] == [False] * 4


def test_a_run_that_is_cut_short_passes_no_check():
    sim = Sim("demo")
    result = sim.runner.run(stop=lambda: sim.plant.tick == 200)
    assert not result.passed and "cut short at 2 s" in result.checks[0].message


def test_a_run_that_is_cut_short_fails_with_no_checks_too():
    sim = Sim(one_car(duration_s=9))
    assert (
        sim.runner.run(stop=lambda: sim.plant.tick == 100).error == "the run was cut short at 1 s"
    )


def test_a_vehicle_that_tips_fails_the_run():
    entry = {"model": "carrier_8x8", "level": "L3", "start": {"speed": 22}}
    sim = Sim(one_car(entry, world={"mu": 1.5}, duration_s=4))
    sim.drive(3.9, steer=0.4, speed=22)
    assert [(check.type, check.passed) for check in sim.run().checks] == [("tilt", False)]


def test_limits_on_speed_acceleration_and_arrival_are_held_to():
    checks = [
        {"type": "speed", "min": 1, "after_s": 3},
        {"type": "speed", "min": 1},
        {"type": "acceleration", "max": 1},
        {"type": "arrival", "max": 20},
    ]
    result = run_scenario(
        "demo", {"checks": checks, "vehicles.ego.hardware": None, "fail_fast": False}
    )
    assert [check.passed for check in result.checks] == [True, False, False, False]
    assert result.checks[1].value == 0 and result.checks[3].value == result.sim_time_s


def test_the_steady_circle_measures_the_tyres_understeer():
    linear = {
        "vehicles.ego.model.tire": {"load_sensitivity": 0, "lateral": {"B": 2, "D": 4}},
        "vehicles.ego.level": "L1",
        "vehicles.ego.model.com_height": 0,
    }
    expected = (1 / 0.9 - 1 / 1.2) / (2 * 1.3 * 4 * 9.81)
    assert run_scenario("steady_circle", linear).checks[0].value == pytest.approx(
        expected, rel=0.03
    )


def test_manoeuvre_metrics_on_known_curves():
    t = np.arange(0, 10, 0.001)
    late, blank = np.clip(t - 1, 0, None), np.zeros_like(t)

    def history(yaw_rate, steer):
        return History(t, blank, blank, blank, blank, yaw_rate, steer, 2.7)

    assert response_time(history(1 - np.exp(-late / 0.2), 1.0 * (t > 1))) == pytest.approx(
        0.2 * math.log(10), abs=0.001
    )
    ringing = 1 - np.exp(-2 * late) * (np.cos(4 * late) + 0.5 * np.sin(4 * late))
    assert overshoot(history(ringing, 1.0 * (t > 1))) == pytest.approx(
        math.exp(-math.pi / 2), abs=0.001
    )
    dwell = np.interp(t, [0, 1, 2, 3, 10], [0, 3, -2, -1, -0.5])
    assert yaw_rate_ratio(history(dwell, np.sin(t * 2) * (t < 3))) == pytest.approx(0.25, abs=0.001)


def test_manoeuvres_can_fail():
    assert (
        not run_scenario("sine_with_dwell", {"vehicles.ego.model.axles.rear.wheel.friction": 0.7})
        .checks[0]
        .passed
    )
    assert (
        "touches obstacle"
        in run_scenario("double_lane_change", {"world.mu": 0.3}).checks[0].message
    )
    assert (
        not run_scenario("split_friction_braking", {"vehicles.ego.actuator.brake.gain": 8})
        .checks[1]
        .passed
    )


def test_a_live_change_takes_effect_whole_or_not_at_all():
    sim = Sim(one_car(), "plant/changes")
    for changes in (
        {"vehicles.ego.actuator.steer.gain": 2, "world.mu": -1},
        {"vehicles.ego.model.mass": 900},
        {"vehicles.ego.actuator.steer.dead_time_s": 99},
    ):
        with pytest.raises(ValueError, match=r"must be|cannot change"):
            sim.plant.change(changes)
    assert sim.drive(0.1, steer=0.1).steer == 0.1
    sim.plant.change({"vehicles.ego.actuator.steer.gain": "2e0"})
    assert sim.drive(0.1, steer=0.1).steer == 0.2 and len(sim.seen["plant/changes"]) == 1


def test_a_reset_repeats_the_run_while_time_goes_on():
    sim = Sim("demo", "ego/truth/odom", overrides={"vehicles.ego.hardware": None})
    sim.drive(5)
    sim.plant.reset()
    sim.drive(5)
    first, second = np.split(
        np.array([(odom.stamp, *odom.position) for odom in sim.seen["ego/truth/odom"]]), 2
    )
    assert (first[:, 1:] == second[:, 1:]).all() and second[0, 0] > first[-1, 0]


@pytest.mark.parametrize("model", ["generic_sedan", "carrier_8x8"])
def test_the_urdf_is_one_tree_with_the_joints_of_joint_states(model):
    sim = Sim(
        one_car({"model": model, "turret": {"gun": "machine_gun"}}),
        "ego/robot_description",
        "ego/joint_states",
        "markers",
    )
    sim.drive(0.01)
    robot = ElementTree.fromstring(sim.seen["ego/robot_description"][0].data)
    joints, links = robot.findall("joint"), {link.get("name") for link in robot.findall("link")}
    assert {j.get("name") for j in joints if j.get("type") != "fixed"} == set(
        sim.seen["ego/joint_states"][0].names
    )
    assert sorted(j.find("child").get("link") for j in joints) == sorted(links - {"base_link"})
    assert {j.find("parent").get("link") for j in joints} <= links
    wheels = [m.position for m in sim.seen["markers"][-1].markers if m.shape == "cylinder"]
    hub = joints[-3].find("origin").get("xyz").split()
    assert wheels[-1] == pytest.approx(list(map(float, hub)))
