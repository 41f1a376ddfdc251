"""Guards hold for the whole run, and a state counts for as long as it lasts."""

import pytest
from helpers import failures, one_car, steady, table_driver

from vdsim_ros import run_scenario
from vdsim_ros.checks.window import Window
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import format_yaml
from vdsim_ros.scenario.loading import load_scenario

TALL = {"base": "generic_sedan", "com_height": 1.2}


def crash(*checks, **more):
    """It drives through a post from 2.1 s to 2.7 s."""
    world = {"obstacles": [{"x": 25, "y": 0, "radius": 0.5}]}
    scenario = one_car({"start": {"speed": 10}}, duration_s=8, world=world, checks=list(checks))
    return run_scenario(scenario | more, controller=steady(speed=10))


@pytest.mark.parametrize(
    "check",
    [
        {"after_s": 5},
        {"until_s": 1},
        {"max": 5, "after_s": 5},
        {"max": 1, "after_s": 2, "until_s": 2.4},
        {"max": 1, "after_s": 2.4},
    ],
)
def test_a_crash_outside_a_checks_window_still_fails(check):
    assert list(failures(crash({"type": "contact", **check}))) == ["contact at other times"]


@pytest.mark.parametrize("more", [{}, {"after_s": 2, "until_s": 3}, {"vehicle": "ego"}])
def test_a_check_loosens_a_guard_inside_its_window(more):
    assert crash({"type": "contact", "max": 1, **more}).passed


def test_a_vehicles_contact_check_does_not_excuse_another_vehicle():
    cars = {
        "ego": {"start": {"speed": 10}},
        "other": {"start": {"y": 9}, "driver": {"path": "straight"}},
    }
    cars["other"]["driver"]["speed"] = 0.1
    checks = [{"type": "contact", "vehicle": "other", "max": 1}]
    result = crash(*checks, vehicles=cars, controllers={"mine": {"vehicle": "ego"}})
    assert "ego touches obstacle" in failures(result)["contact"]


@pytest.mark.parametrize("check", [{"max": 0.05, "until_s": 0.2}, {"min": 0}])
def test_a_check_of_tilt_does_not_hide_a_later_fall(check):
    car = {"model": TALL, "level": "L3", "start": {"speed": 25}}
    scenario = one_car(car, duration_s=4, checks=[{"type": "tilt", **check}])
    result = run_scenario(scenario, controller=lambda c: {"steer": 0.2 * (c.t > 1), "speed": 25})
    assert result.checks[0].passed and "(at most 0.45)" in "".join(failures(result).values())


@pytest.mark.parametrize(
    ("silent", "check", "passed"),
    [
        ((2, 9), {"until_s": 1}, False),
        ((0, 2), {"after_s": 2.1}, True),
        ((0.5, 2), {"after_s": 2.1}, False),
        ((0.5, 2), {"min": 0, "until_s": 2.1}, True),
        ((0, 9), {"min": 0}, False),
    ],
)
def test_a_window_gives_a_controller_time_to_start_and_excuses_no_other_gap(silent, check, passed):
    def controller(car):
        return None if silent[0] <= car.t < silent[1] else {"steer": 0, "speed": 1}

    scenario = one_car(duration_s=4, checks=[{"type": "commanded", **check}])
    assert run_scenario(scenario, controller=controller).passed is passed


def test_a_car_that_lies_on_its_side_fails_a_later_window():
    world = {"terrain": {"heights": "hills", "resolution": 1, "height": 0.01, "origin": [-5, -5]}}
    car = {"model": TALL, "level": "L3", "start": {"speed": 25}}
    checks = [{"type": "tipping", "max": 1, "until_s": 5}, {"type": "tipping", "after_s": 5}]
    scenario = one_car(car, duration_s=6, world=world, checks=checks)
    result = run_scenario(scenario, controller=steady(steer=0.4, speed=25))
    assert [check.passed for check in result.checks if check.type == "tipping"] == [True, False]


def test_a_car_that_stays_off_the_track_fails_a_later_window():
    scenario = one_car({"model": "formula_student"}, duration_s=12, world={"track": "cone_circuit"})
    scenario["checks"] = [{"type": "off_track", "after_s": 10}]
    result = run_scenario(scenario, controller=steady(speed=10))
    assert failures(result) == {"ego off_track": "1 (at most 0): first at 10 s"}


def test_a_link_that_stays_down_fails_a_later_window():
    dead = {"vehicles.ego.hardware.device.faults": {"start_s": 1, "silent": True}}
    result = run_scenario("demo", dead | {"checks": [{"type": "link", "after_s": 2}]}, duration=3)
    assert "the link failed at 2 s" in failures(result)["ego link"]


@pytest.mark.parametrize("level", ["K", "L1", "L2"])
@pytest.mark.parametrize(("steer", "passed"), [(0.02, True), (0.15, False)])
def test_a_car_that_tips_at_l2_fails_at_the_simpler_levels_too(level, steer, passed):
    car = {"model": TALL, "level": level, "start": {"speed": 25}}
    result = run_scenario(one_car(car, duration_s=3), controller=steady(steer=steer, speed=25))
    assert result.passed is passed


@pytest.mark.parametrize(("lateral", "passed"), [(1.7, True), (2.3, False)])
def test_a_kinematic_car_may_not_corner_harder_than_the_road_can_grip(lateral, passed):
    scenario = one_car({"level": "K", "start": {"speed": 10}}, duration_s=2, world={"mu": 0.2})
    result = run_scenario(scenario, controller=steady(curvature=lateral / 100, speed=10))
    assert result.passed is passed


def test_a_window_leaves_out_what_is_waived():
    window = Window(10, 100).without([Window(40, 60), Window(0, 20), Window(50, 70)])
    assert [window.holds(t) for t in (5, 20, 21, 55, 71, 100)] == [
        False,
        False,
        True,
        False,
        True,
        True,
    ]
    assert [window.first(*span) for span in ((0, 21), (0, 22), (45, 99), (101, 200))] == [
        None,
        21,
        71,
        None,
    ]
    assert (window.overlap(0, 200), window.overlap(30, 80)) == (50, 20)


def lost_car(**more):
    car = {"model": "formula_student", "level": "K"}
    return one_car(car, control_dt=0.05, substep_dt=0.005, world={"track": "cone_circuit"}, **more)


def test_a_run_with_no_duration_ends_soon_after_it_has_failed_for_good():
    checks = [{"type": "lap_time", "laps": 1, "max": 40}, {"type": "off_track"}]
    result = run_scenario(lost_car(checks=checks), controller=steady(speed=6))
    assert result.error is None and result.sim_time_s < 15
    assert "as ego off_track had failed for good" in result.evidence[0].message
    assert [check.passed for check in result.checks] == [False, False]


def test_a_car_that_will_never_lap_is_given_up():
    checks = [{"type": "lap_time", "laps": 1, "max": 20}]
    result = run_scenario(lost_car(checks=checks), controller=steady(speed=6))
    assert result.sim_time_s < 100 and "gave up after 90 s" in failures(result)["ego lap_time"]


@pytest.mark.parametrize(("fail_fast", "end_s"), [(None, 30), (True, 7)])
def test_a_run_with_a_duration_fails_fast_only_if_asked(fail_fast, end_s):
    result = crash(duration_s=30, fail_fast=fail_fast)
    assert (result.sim_time_s, list(failures(result))) == (end_s, ["contact"])


def test_a_total_that_may_yet_come_back_within_its_limit_does_not_end_the_run(tmp_path):
    car = {"model": "formula_student_2m", **table_driver(tmp_path, (0, 0, 15), (8, 0, 0))}
    whole = run_scenario(one_car(car, duration_s=14, checks=[{"type": "energy"}])).checks[0].value
    checks = [{"type": "energy", "min": whole - 1, "max": whole + 1}]
    assert run_scenario(one_car(car, duration_s=14, checks=checks, fail_fast=True)).passed


@pytest.mark.parametrize("key", ["min", "max", "laps"])
def test_an_empty_limit_is_refused(tmp_path, key):
    (tmp_path / "s.yaml").write_text(
        f"vehicles: {{ego: }}\nchecks:\n  - type: lap_time\n    {key}:\n"
    )
    with pytest.raises(InputError, match=rf"checks\.0\.{key}: is empty"):
        load_scenario(tmp_path / "s.yaml")


def test_a_resolved_scenario_keeps_its_checks_that_only_report(tmp_path):
    (tmp_path / "s.yaml").write_text(format_yaml(load_scenario("hills").portable()))
    assert load_scenario(tmp_path / "s.yaml").scenario.checks[1].max is None
