"""Laps are timed for whoever drives, and what is no lap is not counted."""

import math

import numpy as np
import pytest
from helpers import Sim, one_car, vdsim
from world_rigs import cone_ring, ring, room, write_cones

from vdsim_ros import make_vec_session, run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.values import Joints
from vdsim_ros.world.track.laps import LapTimer, course_across, course_along
from vdsim_ros.world.track.race_track import mark_at

TURNS = np.linspace(0, math.tau, 201)
CIRCLE = 10j - 10j * np.exp(1j * TURNS)
EIGHT = 20 * np.sin(TURNS) + 10j * np.sin(2 * TURNS)


def laps(course, *legs):
    """Each leg is a list of places, a tenth of a second apart."""
    timer = LapTimer(course)
    found = [
        timer.update(step / 10, complex(place)) for step, place in enumerate(np.concatenate(legs))
    ]
    return [(round(lap.time, 2), lap.cut) for lap in found if lap]


def along(line):
    return course_along(line, True, [mark_at(line, 0.0, True)], np.full(len(line), 2.0))


def circling(scenario, radius, speed):
    """Drive a kinematic car round a circle from outside, as a user's node does."""
    sim = Sim(scenario, "ego/laps")
    steer = math.atan(sim.plant.setup.vehicles["ego"].layout.wheelbase / radius)

    def answer(topic, value, now):
        sim.plant.receive("ego/cmd/actuators", Joints(now, ["steer", "speed"], [steer, speed]))

    sim.runner.listen(answer, ["ego/odom"])
    result = sim.run()
    return result, {check.type: check for check in result.checks}, sim.seen["ego/laps"]


@pytest.mark.parametrize("line", [CIRCLE, EIGHT], ids=["circle", "eight"])
def test_a_lap_is_timed_from_line_to_line_even_where_the_course_crosses_it(line):
    assert laps(along(line), [0] * 30, line[1:], line[1:], line[1:3]) == [(20, False)] * 2


@pytest.mark.parametrize(
    "course", [along(CIRCLE), course_across(0, 0, 0, 2, 2)], ids=["track", "line"]
)
def test_going_backward_or_to_and_fro_over_the_line_is_no_lap(course):
    assert laps(course, *[CIRCLE[::-1]] * 3) == []
    assert laps(course, *[[-1, 1]] * 5) == []
    assert laps(course, CIRCLE[:100], CIRCLE[100::-1], [-1, 1]) in ([], [(20.15, True)])


def test_a_short_cut_is_no_lap_and_the_next_lap_counts():
    cut = np.linspace(CIRCLE[50], CIRCLE[150], 10)
    found = laps(along(CIRCLE), CIRCLE[:50], cut, CIRCLE[151:], CIRCLE[1:], CIRCLE[1:3])
    assert found == [(10.9, True), (20, False)]


def test_a_users_node_starts_on_the_checks_path_and_its_laps_end_the_run(tmp_path):
    (tmp_path / "loop.csv").write_text(
        "x,y\n" + "\n".join(f"{p.real},{p.imag}" for p in 1j * CIRCLE + 50)
    )
    check = {"type": "lap_time", "path": str(tmp_path / "loop.csv"), "laps": 2, "max": 20}
    car = {"model": "f1tenth", "level": "K", "start": {"speed": 4}}
    result, checks, seen = circling(one_car(car, checks=[check]), 10, 4)
    assert result.passed and checks["lap_time"].value == pytest.approx(math.tau * 10 / 4, rel=0.005)
    assert [lap.positions()["lap"] for lap in seen] == [1, 2]
    assert result.sim_time_s == pytest.approx(2 * math.tau * 10 / 4, rel=0.005)
    arrival = {"type": "arrival", "path": check["path"]}
    result, _, _ = circling(one_car(car, checks=[arrival]), 10, 4)
    assert result.passed and result.sim_time_s == pytest.approx(math.tau * 10 / 4, rel=0.005)


@pytest.mark.parametrize("walls", [False, True])
def test_a_circle_on_open_ground_is_no_lap(tmp_path, walls):
    car, check = {"model": "f1tenth", "level": "K", "start": {"speed": 2}}, {"type": "lap_time"}
    world = {"map": room(tmp_path)} if walls else {}
    result, checks, _ = circling(one_car(car, checks=[check], world=world, duration_s=20), 2, 2)
    words = "finished 0 of 1 laps" if walls else "there is no course to lap"
    assert not result.passed and words in checks["lap_time"].message


def test_a_circle_in_a_wide_hall_is_no_lap(data):
    car = {"model": "f1tenth", "level": "K", "start": {"x": 6, "y": 8}}
    world, checks = {"map": str(data / "maps" / "depot.yaml")}, [{"type": "lap_time"}]
    _, checks, seen = circling(one_car(car, checks=checks, world=world, duration_s=15), 0.9, 1.5)
    assert checks["lap_time"].value is None and not seen


def test_a_way_round_the_end_of_a_wide_line_must_be_as_long_as_a_ring_of_that_width():
    small = 1.5j - 1.5j * np.exp(1j * TURNS)
    assert laps(course_across(0, 0, 0, 1, 1), [-0.1], small, small[1:3]) == [(20, False)]
    assert laps(course_across(0, 0, 0, 1, 9), [-0.1], small, small[1:3]) == [(20, True)]


@pytest.mark.parametrize(
    ("radii", "counted"),
    [([40], 1), ([36], 0), ([45], 0), ([40, 40, 40, 34.7, 34.7, 34.7, 34.7, 40, 40, 40], 0)],
    ids=["on it", "inside", "outside", "a short cut"],
)
def test_a_lap_is_driven_on_the_track(tmp_path, radii, counted):
    def write(name, radii, width=""):
        radius = np.interp(TURNS, np.linspace(0, math.tau, len(radii)), radii)
        rows = (f"{p.real},{p.imag}{width}" for p in 40j - 1j * radius * np.exp(1j * TURNS))
        (tmp_path / name).write_text("\n".join(["x,y" + ",width" * bool(width), *rows]))
        return str(tmp_path / name)

    car = {"level": "K", "driver": {"path": write("line.csv", radii), "speed": 10, "laps": 2}}
    world = {"track": write("track.csv", [40], ",4")}
    sim = Sim(one_car(car, world=world, control_dt=0.05, duration_s=52), "ego/laps")
    sim.run()
    assert sim.seen["ego/laps"][0].positions()["counted"] == counted


def test_circling_far_inside_a_closed_path_is_no_arrival():
    car = {"level": "K", "start": {"x": 0, "y": 30, "speed": 5}}
    checks = [{"type": "arrival", "path": "circle_40m"}]
    result, checks, _ = circling(one_car(car, checks=checks, control_dt=0.05), 10, 5)
    assert not result.passed and "m away" in checks["arrival"].message


def test_cones_and_leaving_the_track_are_counted_and_correct_the_time(tmp_path):
    radius = 17.0  # from the same start, so that it is 4 m wide at the far side
    cones = [*cone_ring(), ("orange", radius * math.sin(0.5), radius * (1 - math.cos(0.5)))]
    kinds = ("lap_time", "corrected_lap_time", "cones_hit", "off_track")
    car = {"model": "formula_student", "level": "K", "start": {"speed": 5}}
    world = {"track": write_cones(tmp_path, cones)}
    result, checks, (lap,) = circling(
        one_car(car, world=world, checks=[{"type": k} for k in kinds], fail_fast=False), radius, 5
    )
    misses = [abs(abs(complex(x, y) - radius * 1j) - radius) for _, x, y in cones]
    hit = checks["cones_hit"].value
    assert sum(m < 0.7 for m in misses) <= hit <= sum(m < 1.0 for m in misses) and hit >= 3
    assert checks["off_track"].value == 1 and not result.passed
    assert checks["corrected_lap_time"].value == pytest.approx(
        checks["lap_time"].value + 2 * hit + 10
    )
    assert lap.positions()["cones_hit"] == hit


def test_too_few_laps_a_slow_lap_and_a_car_that_never_moves_all_fail(tmp_path):
    car = {"model": "f1tenth", "level": "K"}
    world = {"track": ring(tmp_path)}
    for more, check, words in (
        ({"duration_s": 25}, {"laps": 3}, "finished 2 of 3 laps"),
        ({}, {"laps": 2, "max": 9}, "at most 9"),
    ):
        scenario = one_car(car, world=world, checks=[{"type": "lap_time", **check}], **more)
        result, checks, _ = circling(scenario, 6, 4)
        assert not result.passed and words in checks["lap_time"].message
    result = run_scenario(one_car(car, world=world, checks=[{"type": "lap_time"}]))
    assert not result.passed and "stuck at (0.0, 0.0)" in result.checks[0].message


def test_our_driver_stuck_at_a_wall_ends_the_run(tmp_path):
    car = {"model": "f1tenth", "level": "K", "driver": {"path": "straight", "speed": 4}}
    world = {"map": room(tmp_path), "contact": False}
    result = run_scenario(one_car(car, world=world, checks=[{"type": "lap_time"}], control_dt=0.05))
    assert not result.passed and 10 < result.sim_time_s < 15


def test_a_reset_voids_the_lap_and_stands_the_cones_up(tmp_path):
    world = {"track": write_cones(tmp_path, [*cone_ring(), ("orange", 5, 0)])}
    sim = Sim(one_car({"model": "formula_student", "start": {"speed": 5}}, world=world))
    sim.drive(1, steer=0, speed=5)
    sim.plant.reset()
    watch = sim.plant.laps["ego"]
    assert watch.timer.started is None and not sim.plant.simulation.world.cones()["hit_by"].any()
    sim.drive(1, steer=0, speed=5)
    assert watch.cones_hit == 2


def test_a_wall_fails_the_run_unless_contact_is_allowed(tmp_path):
    for contact in (True, False):
        world = {"map": room(tmp_path), "contact": contact}
        result, checks, _ = circling(
            one_car({"model": "f1tenth"}, world=world, duration_s=3), 99, 4
        )
        assert result.passed != contact
    assert "contact" not in checks


@pytest.mark.parametrize(
    ("check", "entry", "words"),
    [
        ({"type": "off_track"}, {}, "needs a `world.track`"),
        ({"type": "cones_hit"}, {}, "needs a `world.track` with cones"),
        ({"type": "speed", "laps": 2}, {}, "laps: has no meaning for speed"),
        ({"type": "lap_time", "path": "straight", "laps": 2}, {}, "at most 1 on this open course"),
        ({"type": "speed"}, {"driver": {"track": True}}, "driver.track: needs a `world.track`"),
        (
            {"type": "speed"},
            {"cone_detectors": {"cones": {}}},
            "ego.cone_detectors: needs a `world",
        ),
    ],
)
def test_what_cannot_be_measured_is_refused(check, entry, words):
    with pytest.raises(InputError, match=words):
        run_scenario(one_car(entry, checks=[check]))


@pytest.mark.parametrize("name", ["f1tenth", "trackdrive"])
def test_the_bundled_races_pass_and_print_each_lap(name):
    done = vdsim("run", name)
    assert done.returncode == 0 and "ego: lap 2 in " in done.stderr


def test_the_f1tenth_car_has_the_gyms_cornering_stiffness_and_acceleration():
    car = make_vec_session({"base": "f1tenth", "aero": {"drag": 0}}, actuator="actuator.f1tenth")
    car.reset([{"vx": 4}])
    car.set_input_array(["steer", "speed"], [[0.02, 4]])
    car.tick(300)
    (state,), understeer = car.state(), (1 / 4.718 - 1 / 5.4562) / (1.0489 * 9.81)
    assert state.yaw_rate == pytest.approx(0.02 * 4 / (0.3302 + understeer * 16), rel=0.02)
    car.reset()
    car.set_input_array(["steer", "speed"], [[0, 20]])
    car.tick(50)
    assert car.state()[0].vx / 0.5 == pytest.approx(9.51, rel=0.07)  # less its lag and rolling loss
