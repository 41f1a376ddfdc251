"""Moving a car earns nothing."""

import pytest
from helpers import Sim, failures, one_car


@pytest.fixture
def line(tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n0,0\n20,0\n40,0\n")
    return one_car(duration_s=30, checks=[{"type": "arrival", "path": str(tmp_path / "line.csv")}])


def drive_to(sim, x):
    while sim.drive(0.1, steer=0, speed=4).x < x - 4:
        pass
    sim.drive(4, steer=0, speed=0)


def test_energy_charge_and_refusals_survive_a_move_and_the_result_names_it():
    checks = [{"type": "energy"}, {"type": "commands"}]
    scenario = one_car({"model": "formula_student_2m"}, duration_s=3, checks=checks)
    sim = Sim(scenario, "ego/truth/battery")
    spent = sim.drive(2.5, steer=0, speed=20).drive_energy
    sim.plant.vehicles["ego"].arbiter.refuse("a bad command", sim.plant.now)
    sim.plant.move("ego", 0, 0, 0)
    assert sim.truth().drive_energy == spent > 1e4
    result = sim.run()
    before, after = (sim.seen["ego/truth/battery"][tick].positions() for tick in (249, -1))
    assert after["charge"] <= before["charge"] < 1
    assert [check.value for check in result.checks] == [
        pytest.approx(before["energy"], rel=0.02),
        1,
    ]
    assert result.evidence[1].message == "moved from 2.5 s on: ego was put at (0.0, 0.0)"
    assert result.summary() == "failed, with a vehicle moved"


@pytest.mark.parametrize("places", [[39], [20], [4, 8, 12, 16]], ids=["all", "half", "in hops"])
def test_a_car_that_is_moved_along_its_path_has_not_arrived(line, places):
    sim = Sim(line)
    for x in places:
        sim.drive(0.1, steer=0, speed=0)
        sim.plant.move("ego", x, 0, 0)
    drive_to(sim, 40)
    assert "it was moved" in failures(sim.run())["ego arrival"]


def test_a_car_that_is_put_back_can_still_arrive(line):
    sim = Sim(line)
    drive_to(sim, 20)
    sim.plant.move("ego", 0, 0, 0)
    drive_to(sim, 40)
    assert sim.run().passed


def test_a_setting_that_is_changed_in_mid_run_is_named_in_the_result():
    sim = Sim("demo", overrides={"duration_s": 2})
    sim.drive(1)
    sim.plant.change({"world.mu": 2})
    assert "pass changed: changed from 1 s on: world.mu" in sim.run().lines()


def test_a_move_is_no_way_to_stop():
    checks = [{"type": "stopping_distance", "max": 10, "after_s": 1, "until_s": 3}]
    sim = Sim(one_car({"start": {"speed": 20}}, duration_s=3, checks=checks))
    sim.plant.move("ego", sim.drive(1.2, steer=0, speed=20).x, 0, 0)
    assert "was moved at 1.2 s" in failures(sim.run())["ego stopping_distance"]


def test_a_formation_that_is_moved_to_its_goal_has_not_arrived():
    formations = {"main": {"members": ["ego"], "goal": {"x": 200, "y": 0}}}
    sim = Sim(one_car(formations=formations))
    sim.drive(1)
    sim.plant.move("ego", 190, 0, 0)
    assert not sim.run().passed


def test_a_move_that_is_heard_of_late_earns_nothing_either(line):
    sim = Sim(line)
    drive_to(sim, 25)
    sim.plant.move("ego", 33, 0, 0)
    late, sim.plant.events = sim.plant.events, []
    sim.drive(0.05, steer=0, speed=4)
    sim.runner.deliver(late)
    drive_to(sim, 40)
    assert "it was moved there" in failures(sim.run())["ego arrival"]
