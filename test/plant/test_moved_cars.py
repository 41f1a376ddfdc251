"""Whatever remembers a place starts afresh when its car is moved."""

import pytest
from helpers import Sim, failures, one_car


def moved(scenario, at_s, pose, name="ego", overrides=()):
    sim = Sim(scenario, overrides=["fail_fast=false", *overrides])
    index = list(sim.plant.vehicles).index(name)

    def move_once():
        if sim.plant.now == at_s * 10**9:
            sim.plant.move(name, *pose(sim.truth(index)))

    return sim.runner.run(move_once)


def pose_after(scenario, seconds):
    car = Sim(scenario).drive(seconds)
    return lambda _: (car.x, car.y, car.yaw)


def test_a_driver_takes_up_its_path_on_the_far_side():
    result = moved("demo", 3, pose_after("demo", 22))
    assert result.passed and result.checks[0].value < 0.5


def test_a_driver_that_is_moved_along_its_track_still_drives_all_its_laps():
    result = moved("trackdrive", 8, pose_after("trackdrive", 16))
    assert result.passed and "of 2 laps" in result.checks[0].message


def test_a_formation_takes_a_moved_member_back_and_its_simulated_shots_still_hit():
    result = moved("convoy", 10, lambda car: (car.x, car.y - 8, car.yaw), "left")
    assert set(failures(result)) == {"main slot_error", "main arrival"} and result.sim_time_s < 65


def test_wheel_odometry_is_the_same_whenever_it_is_first_read():
    scenario = one_car({"start": {"speed": 5}, "sensors": "sensors.standard"}, duration_s=9)
    early, late = Sim(scenario, "ego/wheel/odom"), Sim(scenario)
    for sim in (early, late):
        sim.drive(2, steer=0.1, speed=5)
    late.runner.listen(lambda t, value, _: late.seen[t.name].append(value), ["ego/wheel/odom"])
    for sim in (early, late):
        sim.drive(1, steer=0.1, speed=5)
    last = [sim.seen["ego/wheel/odom"][-1] for sim in (early, late)]
    assert last[0] == last[1] and last[0].position[0] == pytest.approx(early.truth().x, abs=0.5)
