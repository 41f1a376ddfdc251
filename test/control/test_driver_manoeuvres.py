import math

import numpy as np
import pytest
from driver_calm import measure
from helpers import Sim, one_car

import vdsim_ros
from vdsim_ros.core.errors import InputError

REAL = {"actuator": "actuator.generic_sedan", "sensors": "sensors.standard"}
both_cars = pytest.mark.parametrize("entry", [{}, REAL], ids=["ideal", "lag and noise"])


def drive(folder, rows, entry, driver=(), **top):
    """The true x, y and speed at each tick, and the verdicts by type."""
    np.savetxt(
        folder / "path.csv",
        rows,
        delimiter=",",
        header="x,y,speed"[: 3 if len(rows[0]) == 2 else 9],
    )
    ego = entry | {"driver": {"path": str(folder / "path.csv"), **dict(driver)}}
    sim, states = Sim(one_car(ego, checks=[{"type": "path_error"}], **top)), []
    result = sim.runner.run(lambda: states.append(sim.truth()))
    x, y, speed = np.array([(state.x, state.y, state.vx) for state in states]).T
    return x, y, speed, {check.type: check for check in result.checks}


def arcs(*pieces):
    """Points along arcs, each given by its signed length and its curvature."""
    places, heading = [0j], 0.0
    for length, curvature in pieces:
        for _ in range(20):
            places.append(
                places[-1] + length / 20 * np.exp(1j * (heading + curvature * length / 40))
            )
            heading += curvature * length / 20
    return np.c_[np.real(places), np.imag(places)]


def test_the_demos_driver_is_calm():
    throttle, steering, error = measure({})
    assert throttle < 0.6 and steering < 0.25 and error < 0.4


def test_biases_of_the_gyro_and_the_velocity_are_learned():
    sensors = {"gnss_vel": {"bias": 0.3}, "imu_gyro": {"bias": 0.03}}
    overrides = {"vehicles.ego.hardware": None, "vehicles.ego.sensors": sensors, "duration_s": 140}
    late = {"checks": [{"type": "path_error", "after_s": 100, "max": 0.2}]}
    assert vdsim_ros.run_scenario("demo", overrides | late).passed


@both_cars
def test_it_reverses_where_the_speed_is_negative(tmp_path, entry):
    rows = [(x, 0, 2) for x in range(0, 21, 2)] + [
        (20 - d, d * d / 50, -2) for d in range(2, 11, 2)
    ]
    x, y, speed, checks = drive(tmp_path, rows, entry)
    assert x.max() == pytest.approx(20, abs=0.3) and math.dist((x[-1], y[-1]), (10, 2)) < 0.3
    assert speed.min() == pytest.approx(-2, abs=0.1)
    assert checks["arrival"].passed and checks["path_error"].value < 0.2


@both_cars
def test_it_changes_direction_at_a_cusp_closer_than_its_own_length(tmp_path, entry):
    x, _, speed, checks = drive(tmp_path, [(0, 0), (2, 0), (0.5, 0.2)], entry)
    assert (x.max(), x[-1]) == pytest.approx((2, 0.5), abs=0.2) and speed.min() < -0.3
    assert checks["arrival"].value < 15


@pytest.mark.parametrize(("model", "scale"), [("generic_sedan", 1), ("racer_1to10", 0.2)])
def test_it_makes_a_three_point_turn(tmp_path, model, scale):
    rows = scale * arcs((5, 0), (6.3, 1 / 6), (-6.3, -1 / 6), (6.3, 1 / 6), (5, 0))
    x, y, _, checks = drive(tmp_path, rows, {"model": model, "actuator": f"actuator.{model}"})
    assert checks["arrival"].passed and checks["path_error"].value < 0.3 * scale
    assert math.dist((x[-1], y[-1]), rows[-1]) < 0.3 * scale


def test_a_path_that_starts_in_reverse_starts_facing_the_other_way(tmp_path):
    x, _, speed, checks = drive(tmp_path, [(0, 0, -2), (10, 0, -2)], {})
    assert speed.max() < 0.01 and x[-1] == pytest.approx(10, abs=0.3) and checks["arrival"].passed


def test_it_shuttles_on_a_closed_path_with_two_cusps(tmp_path):
    x, _, _, checks = drive(tmp_path, [(0, 0), (20, 0)], {}, {"closed": True, "laps": 2})
    assert np.count_nonzero(np.diff(x > 10)) == 4 and checks["arrival"].passed


@both_cars
def test_it_ends_where_the_speed_falls_to_zero_for_good(tmp_path, entry):
    x, _, _, checks = drive(tmp_path, [(x, 0, 5 * (x < 50)) for x in range(0, 101, 5)], entry)
    assert x[-1] == pytest.approx(50, abs=0.3) and checks["arrival"].passed


@both_cars
def test_it_stops_at_a_zero_and_goes_on(tmp_path, entry):
    x, _, speed, _ = drive(tmp_path, [(0, 0, 0), (20, 0, 5), (40, 0, 0), (60, 0, 5)], entry)
    stood = x[(np.abs(speed) < 0.01) & (x > 10) & (x < 55)]
    assert len(stood) > 30 and stood == pytest.approx(40, abs=0.3)
    assert x[-1] == pytest.approx(60, abs=0.3)


@both_cars
def test_it_keeps_a_slow_speed_after_a_fast_one(tmp_path, entry):
    x, _, speed, _ = drive(tmp_path, [(0, 0, 30), (400, 0, 30), (700, 0, 1), (730, 0, 1)], entry)
    assert speed[(x > 700) & (x < 729)].max() < 1.1
    assert speed[(x > 705) & (x < 728)] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("rows", "entry", "words"),
    [
        (
            [(0, 0), (50, 0)],
            {"model": "cart"},
            "gave up at (0.0, 0.0), 0.0 m along the path: it has stood",
        ),
        (
            [(0, 0, 5), (20, 0, 0), (30, 0, 0), (50, 0, 5)],
            {},
            "the path's speed is 0 from 20 m to 30 m",
        ),
        (
            [(0, 0), (0, 90)],
            {"start": {"yaw": -1.5}, "actuator": {"steer": {"stuck": True}}},
            "got no further",
        ),
    ],
    ids=["undriven", "zero speed", "no steering"],
)
def test_it_gives_up_promptly_with_the_place_and_the_reason(tmp_path, rows, entry, words):
    x, _, _, checks = drive(tmp_path, rows, entry)
    assert not checks["arrival"].passed and words in checks["arrival"].message
    assert len(x) < 3500


def test_a_crawl_is_not_taken_for_being_stuck(tmp_path):
    *_, checks = drive(tmp_path, [(0, 0, 0.06), (2, 0, 0.06), (4, 0, 3), (30, 0, 3)], {})
    assert checks["arrival"].passed and checks["arrival"].value > 35


def test_it_waits_for_a_fault_to_end(tmp_path):
    fault = {"type": "actuator_stuck", "channel": "throttle", "start_s": 0, "duration_s": 15}
    *_, checks = drive(tmp_path, [(0, 0), (30, 0)], {"model": "formula_student"}, faults=[fault])
    assert checks["arrival"].value > 15


def test_a_board_that_drives_is_not_given_a_path_that_reverses(tmp_path):
    with pytest.raises(InputError, match="only drives forwards"):
        drive(tmp_path, [(0, 0), (20, 0), (10, 1)], {"hardware": {"mode": "controller"}})


def follow(model, actuator, speed, path, ticks):
    car = vdsim_ros.make_sim_session(
        vdsim_ros.load_vehicle(model), vdsim_ros.load_tire(model), "L2", actuator=actuator
    )
    car.set_input(vdsim_ros.CmdL8(speed=speed, path=path))
    states = []
    for _ in range(ticks // 5):
        car.tick(5)
        states.append(car.state())
    return np.array([(state.x, state.y, state.steer) for state in states]).T


@pytest.mark.parametrize("actuator", ["actuator.ideal", "actuator.generic_sedan"])
def test_a_commanded_path_is_followed_in_reverse_to_its_end(actuator):
    """A bend of 50 m radius takes atan(2.7 / 50) = 0.054 rad."""
    x, y, steer = follow(
        "generic_sedan", actuator, -2.0, [(-i, i * i / 100) for i in range(21)], 1500
    )
    assert np.abs(steer).max() < 0.07 and np.abs(y - x * x / 100).max() < 0.03
    assert x[-1] == pytest.approx(-20, abs=1)


@pytest.mark.parametrize(
    ("model", "speeds"),
    [
        ("generic_sedan", (-8, 20)),
        ("racer_1to10", (-3, 6)),
        ("formula_student", (-5, 20)),
        ("carrier_8x8", (-4, 15)),
    ],
)
def test_a_commanded_path_is_stable_with_the_bundled_actuators(model, speeds):
    for speed in speeds:
        _, y, steer = follow(
            model, f"actuator.{model}", speed, [(0, 0.3), (100 * speed, 0.3)], 2500
        )
        assert np.abs(y[-200:] - 0.3).max() < 0.3 and np.abs(steer[-200:]).max() < 0.015


def test_the_driver_steers_alike_compiled_and_interpreted(tmp_path, monkeypatch):
    rows = arcs((8, 0.1), (-6, -0.1), (5, 0))
    compiled = np.array(drive(tmp_path, rows, REAL | {"level": "K"})[:3])
    monkeypatch.setenv("VDSIM_INTERPRET", "1")
    interpreted = np.array(drive(tmp_path, rows, REAL | {"level": "K"})[:3])
    assert interpreted == pytest.approx(compiled, abs=1e-6) and compiled[2].min() < -0.5
