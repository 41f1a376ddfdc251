"""A fault excuses only a gap that it could have made, and whatever is listed must have been tried."""

import pytest
from helpers import Sim, failures, one_car, steady, table_driver

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError

LIDAR_CAR = {"model": "f1tenth", "interface": "f1tenth"}


def board(faults, silent=None, checks=()):
    changes = {"faults": faults, "checks": list(checks)}
    if silent:
        changes["vehicles.ego.hardware.device.faults"] = {"silent": True, **silent}
    return run_scenario("demo", changes, duration=8)


def reader(silent, fault):
    """A node that answers a lidar, but not between the `silent` times."""
    faults = [{"type": "sensor_outage", "sensor": "scan", **fault}]
    scenario = one_car(LIDAR_CAR, duration_s=8, controllers={"c": {"reads": "scan"}}, faults=faults)
    return run_scenario(
        scenario,
        controller=lambda c: None if silent[0] <= c.t < silent[1] else {"steer": 0, "speed": 0.2},
    )


@pytest.mark.parametrize(
    "fault",
    [
        {"type": "link_corrupt", "value": 0},
        {"type": "link_corrupt", "value": 0.9, "start_s": 2.9, "duration_s": 1},
        {"type": "link_cut", "start_s": 2},
        {"type": "link_cut", "start_s": 2, "duration_s": 2},
    ],
)
def test_no_link_fault_excuses_a_board_that_dies(fault):
    assert "ego in the loop" in failures(board([fault], {"start_s": 3}))


def test_light_corruption_does_not_excuse_a_board_that_is_silent_for_a_while():
    noise = [{"type": "link_corrupt", "value": 0.01, "start_s": 1, "duration_s": 5}]
    found = failures(board(noise, {"start_s": 3, "duration_s": 1}))
    assert set(found) == {"ego link", "ego in the loop"}


@pytest.mark.parametrize("fault", [{"type": "link_cut"}, {"type": "link_corrupt", "value": 1}])
def test_a_link_fault_is_excused_only_if_it_ends_and_the_board_comes_back(fault):
    assert board([fault | {"start_s": 2, "duration_s": 2}]).passed
    assert not board([fault | {"start_s": 2}]).passed
    assert not board([fault | {"start_s": 2, "duration_s": 20}]).passed


def test_a_board_that_is_slow_to_come_back_is_not_excused():
    cut = [{"type": "link_cut", "start_s": 2, "duration_s": 1}]
    message = failures(board(cut, {"start_s": 2.5, "duration_s": 3}))["ego in the loop"]
    assert "first gap began at 2.2" in message and "back within 1.26 s of its end" in message


def test_a_link_that_corruption_keeps_dropping_fails():
    assert not board([{"type": "link_corrupt", "value": 0.6}]).passed
    assert board([{"type": "link_corrupt", "value": 0.05}]).passed


def test_a_scenario_can_ask_what_happens_once_the_board_is_gone_for_good():
    checks = [
        {"type": "in_loop", "min": 0, "after_s": 2},
        {"type": "speed", "max": 0.1, "after_s": 7},
    ]
    assert board([{"type": "link_cut", "start_s": 2}], checks=checks).passed


@pytest.mark.parametrize(
    ("silent", "fault", "passed"),
    [
        ((2, 5), {"start_s": 2, "duration_s": 3}, True),
        ((1, 9), {"start_s": 1.5}, False),
        ((1, 5), {"start_s": 1.5, "duration_s": 3.5}, False),
        ((2, 6.5), {"start_s": 2, "duration_s": 3}, False),
        ((2, 9), {"start_s": 2}, False),
    ],
    ids=["blind", "dead", "stopped before", "late back", "blind to the end"],
)
def test_an_outage_excuses_a_node_that_worked_just_before_and_comes_back(silent, fault, passed):
    assert reader(silent, fault).passed is passed


def test_a_fault_after_the_runs_end_fails_it_by_name():
    fault = {"type": "friction", "value": 0.1, "start_s": 300}
    (message,) = failures(run_scenario("f1tenth", {"faults": [fault]})).values()
    assert message.startswith("was not tried: it starts at 300 s")


@pytest.mark.parametrize(
    "changes",
    [
        {"faults": [{"type": "friction", "value": 0.1, "start_s": 1}]},
        {"faults": [{"type": "friction", "value": 0.1, "start_s": 0.501, "duration_s": 0.001}]},
        {"faults": [{"type": "sensor_outage", "sensor": "turret"}]},
        {"vehicles.ego.hardware.device.faults": {"start_s": 2, "reboot": True}},
    ],
    ids=["at the end", "between ticks", "of nothing", "of the emulated board"],
)
def test_a_fault_that_never_acts_was_not_tried(changes):
    (message,) = failures(run_scenario("demo", changes, duration=1)).values()
    assert message.startswith("was not tried")


@pytest.mark.parametrize("kind", ["path_error", "speed", "lateral_acceleration", "commands"])
def test_a_check_of_a_car_that_nobody_drove_fails_unless_it_is_declared_parked(kind):
    checks = [{"type": kind, "max": 1} | ({"path": "straight"} if kind == "path_error" else {})]
    (message,) = failures(run_scenario(one_car(duration_s=1, checks=checks))).values()
    assert "nobody drove ego" in message
    parked = {"commands": {"await_node": False}}
    assert run_scenario(one_car(parked, duration_s=1, checks=checks)).passed


@pytest.mark.parametrize(("speed", "passed"), [(0, False), (10, True)])
def test_steering_alone_drives_a_car_only_while_it_rolls(speed, passed):
    scenario = one_car({"start": {"speed": speed}}, duration_s=1, checks=[{"type": "speed"}])
    scenario["controllers"] = {"mine": {"answers": "steer"}}
    assert run_scenario(scenario, controller=steady(steer=0)).passed is passed


@pytest.mark.parametrize(("drives_s", "passed"), [(3, True), (1, False)])
def test_a_node_that_is_not_listed_counts_by_its_commands_in_the_window(drives_s, passed):
    sim = Sim(one_car(duration_s=4, checks=[{"type": "speed", "max": 9, "after_s": 2}]))
    sim.drive(drives_s, steer=0, speed=1)
    assert sim.run().passed is passed


def test_a_driven_rival_does_not_pass_a_check_of_contact_for_a_car_that_nobody_drove(tmp_path):
    cars = {"ego": {"start": {"y": 9}}, "rival": table_driver(tmp_path, (0, 0, 5))}
    result = run_scenario({"vehicles": cars, "duration_s": 1, "checks": [{"type": "contact"}]})
    assert "nobody drove ego" in failures(result)["contact"]


def test_a_run_in_which_nothing_was_tried_is_not_called_passed():
    result = run_scenario(
        one_car(duration_s=1, world={"obstacles": [{"x": 9, "y": 0, "radius": 1}]})
    )
    assert (result.passed, result.outcome) == (True, "no checks")


@pytest.mark.parametrize("topic", ["odom", "/ego/truth/odom"])
def test_the_simulators_own_odometry_is_no_estimate(topic):
    checks = [{"type": "estimate_error", "topic": topic, "max": 1}]
    with pytest.raises(InputError, match="is the simulator's own"):
        run_scenario(one_car({"interface": "nav2"}, duration_s=1, checks=checks))
