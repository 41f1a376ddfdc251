"""Whole runs of real cars, judged by where the plant says they were."""

import cmath
import math

import numpy as np
import pytest
from formation_rigs import (
    CAR,
    SPACING,
    SPEED,
    Journey,
    braking_column,
    cross,
    paper_field,
    place,
    scenario,
    shape_error,
    team,
    wall,
    with_fault,
)

from vdsim_ros.core.values import ERROR, Pose, Text


@pytest.mark.parametrize(
    ("count", "scale", "seed"),
    [*((3, 1, seed) for seed in range(4)), *((5, 1 / 3, seed) for seed in (0, 2, 4, 58, 87, 88))],
)
def test_a_sample_of_the_papers_fields(count, scale, seed):
    _, crossing = cross(paper_field(seed, count, scale), count, seed)
    assert crossing.arrived and not crossing.contact
    assert crossing.time_ratio <= 2
    assert (crossing.formed_error or 0) < 1


def test_steady_slot_error_on_open_ground():
    journey = Journey(scenario(5, goal=450))
    steady = slice(100, 550)
    assert np.abs(journey.slot_errors()[steady]).max() < 0.5
    assert journey.speeds[steady].mean() == pytest.approx(SPEED, abs=0.05)
    assert shape_error(journey.points[500], journey.yaws[500], "triangle") < 0.5


def test_errors_do_not_grow_down_a_braking_column():
    _, exact = braking_column(car={**CAR, "sensors": "sensors.ideal"})
    assert exact[0] > 0.05
    assert np.diff(exact).max() < 0.005
    journey, noisy = braking_column()
    assert journey.result.passed
    assert noisy[5:].mean() < noisy[:5].mean() + 0.15  # twice the noise of a filtered position


def test_a_crawling_formation_is_not_taken_for_a_blocked_one():
    assert Journey(scenario(2, "column", goal=12, speed=0.8, patience_s=5)).result.passed


def test_the_leader_waits_for_a_straggler():
    weak = {"type": "actuator_gain", "channel": "throttle", "value": 0.15, "duration_s": 20}
    journey = Journey(with_fault(scenario(3, goal=200), vehicle="car2", **weak))
    lag = np.abs(journey.slot_errors()[:, 1])
    assert journey.result.passed and not journey.heard("left out")
    assert SPACING / 2 < lag.max() < 2 * SPACING and lag[-1] < 1
    assert journey.speeds[80, 0] < 0.8 * SPEED


def test_shapes_change_on_the_move_by_the_clock_and_by_topic():
    def order(journey):
        if journey.runner.plant.tick == 4000:
            journey.send("formations/main/shape", Text("diamond"))

    changes = [{"at_s": 5, "shape": "line"}, {"at_s": 20, "shape": "column"}]
    journey = Journey(scenario(4, goal=480, changes=changes), order)
    assert journey.result.passed
    for sample, shape in ((199, "line"), (399, "column"), (580, "diamond")):
        assert shape_error(journey.points[sample], journey.yaws[sample], shape) < 0.6
    assert journey.speeds[60:580].min() > 2


def test_a_matrix_of_ones_own():
    source = scenario(3, goal=150)
    source["formations"]["main"] |= {"shape": "matrix", "matrix": [[8, 0], [-4, 7], [-16, 14]]}
    journey = Journey(source)
    ends = sorted(journey.points[-1] - journey.points[-1].mean(), key=lambda point: point.real)
    assert journey.result.passed
    assert ends == pytest.approx([-12 + 7j, 0, 12 - 7j], abs=1.0)
    assert journey.points[-1].mean() == pytest.approx(146 + 7j, abs=1.0)


@pytest.mark.parametrize("topic", ["formations/main/goal", "goal_pose"])
def test_it_waits_for_a_goal_and_turns_round_for_a_new_one(topic):
    goals = {200: (300, 0), 500: (math.nan, 0), 1000: (0, 90), 1500: (-20, -70)}

    def order(journey):
        if goal := goals.get(journey.runner.plant.tick):
            journey.send(topic, Pose(0, (*goal, 0)))

    journey = Journey(scenario(3, discs=[(90j, 10)]), order)
    assert np.abs(journey.speeds[:20]).max() < 0.05 and journey.speeds[140].min() > 7
    for words in (
        "waiting for a goal",
        "must be finite",
        "refused a goal that is inside obstacle 0",
    ):
        assert journey.heard(words)
    assert journey.result.passed and abs(journey.points[-1, 0] - (-20 - 70j)) < 1


@pytest.mark.parametrize(
    ("frame", "taken"),
    [("map", True), ("/map", True), ("car0/odom", False), ("base_link", False), ("vodom", False)],
)
def test_a_goal_in_a_frame_that_is_not_the_maps_is_refused(frame, taken):
    def order(journey):
        if journey.runner.plant.tick == 50:
            journey.send("goal_pose", Pose(0, (100, 0, 0), frame=frame))

    journey = Journey({**scenario(1), "duration_s": 3}, order)
    assert (journey.speeds.max() > 1) == taken
    assert journey.heard(f"must be in the frame `map`, got '{frame}'") != taken


def test_looping_waypoints_are_passed_in_turn():
    corners = [80 + 0j, 80 + 80j, 80j]
    source = scenario(2, "column", waypoints=[place(corner) for corner in corners], loop=True)
    journey = Journey({**source, "duration_s": 100})
    near = np.abs(journey.points[:, :1] - corners) < 1.5
    visits = np.argwhere(near[1:] & ~near[:-1])[:, 1].tolist()
    assert visits[:6] == [0, 1, 2, 0, 1, 2]
    assert journey.result.passed and journey.speeds[100:].min() > 3


def test_cars_that_start_facing_every_way_form_up():
    source = scenario(4, "diamond", goal=220)
    starts = [(0, 0, 0.3), (-15, 20, 3.0), (10, -20, -1.6), (-25, -10, 1.2)]
    for vehicle, start in zip(source["vehicles"].values(), starts, strict=True):
        vehicle["start"] = dict(zip(("x", "y", "yaw"), start, strict=True))
    journey = Journey(source)
    assert journey.result.passed
    assert shape_error(journey.points[-1], journey.yaws[-1], "diamond") < 1


def test_a_car_that_starts_facing_a_wall_backs_out():
    journey = Journey(scenario(3, goal=120, discs=[(25.5, 20)]))
    assert journey.result.passed and journey.speeds.min() < -0.5


def test_cars_that_start_on_both_sides_of_an_obstacle_join_up():
    source = scenario(2, "column", goal=150, discs=[(0, 8)])
    source["vehicles"]["car1"]["start"], source["vehicles"]["car2"]["start"] = {"y": 14}, {"y": -14}
    journey = Journey(source)
    assert journey.result.passed
    assert shape_error(journey.points[-1], journey.yaws[-1], "column") < 1


def test_a_gate_is_passed_in_single_file():
    journey = Journey(scenario(5, goal=380, discs=wall(130, gap=6)))
    assert journey.result.passed and np.abs(journey.points.imag).max() < 1.2 * SPACING
    assert shape_error(journey.points[-1], journey.yaws[-1], "triangle") < 1


def test_with_no_way_through_it_stops_and_says_so():
    ring = [(250 + cmath.rect(40, math.tau * index / 16), 10) for index in range(16)]
    journey = Journey(scenario(3, goal=250, discs=ring, waypoints=[place(100 + 0j)]))
    status = journey.planners[0].status()[0]
    assert (status.level, status.message) == (ERROR, "stopped: there is no way through to (250, 0)")
    assert not journey.checks["main arrival"].passed and journey.checks["contact"].passed
    assert journey.speeds.max() > 7 and np.abs(journey.speeds[-1]).max() < 0.2


def test_a_car_parked_in_the_only_gate_is_named():
    ring = [(cmath.rect(60, math.tau * index / 20), 15) for index in range(1, 20)]
    source = scenario(2, "column", goal=150, discs=ring, patience_s=5)
    source["vehicles"]["van"] = {"start": {"x": 57}}
    journey = Journey(source)
    assert journey.heard("stopped: there is no way past van")
    assert not journey.checks["main arrival"].passed and journey.checks["contact"].passed


@pytest.mark.parametrize("yaw", [0.6, math.pi / 2, 2.4])
def test_formations_on_a_collision_course_avoid_each_other(yaw):
    heading, source = cmath.rect(1, yaw), scenario(3, goal=200)
    goal = 90 + 110 * heading
    vehicles, other = team(3, at=90 - 90 * heading, yaw=yaw, prefix="b", goal=place(goal))
    source["vehicles"] |= vehicles
    source["formations"]["other"] = other
    journey = Journey(source)
    assert journey.result.passed and journey.heard("giving way to car")
    assert journey.points[-1, [0, 3]] == pytest.approx([200, goal], abs=1)


def test_it_gives_way_to_a_car_with_a_driver(tmp_path):
    (tmp_path / "road.csv").write_text("x,y\n90,-100\n90,100\n")
    source = scenario(3, goal=180)
    source["vehicles"]["van"] = {"driver": {"path": str(tmp_path / "road.csv"), "speed": 8}}
    journey = Journey(source)
    assert journey.result.passed and journey.heard("giving way to van")


@pytest.mark.parametrize(
    ("model", "spacing", "speed"), [("racer_1to10", 1.6, 2), ("carrier_8x8", 20, 8)]
)
def test_other_vehicles_keep_formation(model, spacing, speed):
    car, discs = {"model": model, "actuator": f"actuator.{model}"}, [(7 * spacing, spacing)]
    source = scenario(3, goal=15 * spacing, discs=discs, car=car, spacing=spacing, speed=speed)
    journey = Journey(source)
    assert journey.result.passed
    assert shape_error(journey.points[-1], journey.yaws[-1], "triangle", spacing) < spacing / 10


def test_a_reset_starts_the_journey_over():
    def reset(journey):
        if journey.runner.plant.tick == 1000:
            journey.runner.plant.reset()
            journey.runner.answer()

    journey = Journey(scenario(3, goal=100), reset)
    assert abs(journey.points[99, 0]) > 40 and abs(journey.points[102, 0]) < 1
    assert journey.result.passed and abs(journey.points[-1, 0] - 100) < 1
