import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros import (
    CmdL1,
    CmdL4,
    CmdL6,
    load_vehicle,
    make_sim_session,
    make_vec_session,
    run_scenario,
)
from vdsim_ros.core.errors import InputError

CAR, RATIO = "formula_student_2m", 13
MOTOR = {"max_torque": 100, "max_power": 30000, "max_speed": 500, "ratio": 4}


def racer(speed=0, level="L2", control_dt=0.01, **changes):
    car = make_sim_session({"base": CAR, **changes}, level=level, control_dt=control_dt)
    car.reset({"vx": speed})
    return car


def torques(car):
    return [wheel.drive_torque for wheel in car.wheels()]


def test_over_a_lap_the_energy_balances_and_the_limit_holds():
    """Each side is summed here from what the topics carry. The driver asks for more than 80 kW."""
    eager = {
        "handling": {"accel": 9, "lateral_accel": 7},
        "gains": {"vx": {"kp": 3, "ax_clamp": 9}},
    }
    entry = {"model": {"base": CAR, **eager}, "driver": {"path": "demo_circuit", "speed": 40}}
    checks = [{"type": "lap_time", "laps": 1}, {"type": "power", "max": 80000}, {"type": "energy"}]
    scenario = one_car(entry, checks=checks, ros={"detail_rate_hz": 100})
    sim = Sim(scenario, "ego/battery", "ego/truth/wheels")
    verdicts = {check.type: check for check in sim.run().checks}
    _, volts, amperes, charge, _ = np.array(sim.seen["ego/battery"]).T
    wheels = [message.positions() for message in sim.seen["ego/truth/wheels"]]
    shaft = np.array(
        [
            [w[f"rear_{s}_drive_torque"] * w[f"rear_{s}_spin"] for s in ("left", "right")]
            for w in wheels
        ]
    )
    motor_loss = np.where(shaft > 0, shaft / 0.9 - shaft, shaft * 0.9 - shaft).sum()
    spent = 0.01 * (shaft.sum() + motor_loss + (300 + 0.3 * amperes**2).sum())
    open_circuit = 588 * np.interp(charge / 13, [0, 0.1, 0.5, 1], [0.72, 0.83, 0.89, 1])
    assert -3600 * np.diff(charge) @ open_circuit[1:] == pytest.approx(spent, rel=0.01)
    assert shaft.min() < -1000 and verdicts["lap_time"].passed
    assert (-volts * amperes).max() == pytest.approx(80000, rel=1e-12)
    assert verdicts["power"].passed and verdicts["power"].value == 80000
    assert verdicts["energy"].value == pytest.approx(-0.01 * volts @ amperes, rel=0.01)


def test_the_checks_fail_past_their_limits_and_need_a_battery():
    result = run_scenario(
        "electric_lap", ["checks.1.max=5000", "checks.2.max=1000", "fail_fast=false"]
    )
    assert [check.passed for check in result.checks[:3]] == [True, False, False]
    with pytest.raises(InputError, match="needs a vehicle with a `battery`"):
        run_scenario("electric_lap", ["vehicles.ego.model=formula_student"])


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
def test_commanded_wheel_torques_keep_within_power_and_top_speed(level):
    car = racer(25, level)
    car.set_input(CmdL1(motor_torque=[500, 500, 1000, 1000]))
    for _ in range(600):
        car.tick()
        wheels = car.wheels()
        assert car.battery().peak_power <= 80000 and torques(car)[:2] == [0, 0]
        assert sum(w.drive_torque * w.spin for w in wheels) < 80000 * 0.9 * 1.01
        assert wheels[2].spin * RATIO < 2100
    assert (
        car.state().engine_speed > 0.98 * 2100
        and car.battery().energy > car.state().drive_energy > 1e5
    )


def test_a_shift_from_left_to_right_passes_through_each_motors_lag():
    car = racer(10, control_dt=0.001)
    car.set_input(CmdL1(motor_torque=[0, 0, 100, 0]))
    car.tick(300)
    car.set_input(CmdL1(motor_torque=[0, 0, 0, 100]))
    car.tick(10)
    assert torques(car)[2:] == pytest.approx([100 / math.e, 100 - 100 / math.e])


def test_each_motor_has_its_own_curve_and_an_axle_shares_its_motor():
    curve = {"curve_speed": [0, 0.5, 1], "curve_torque": [1, 0.5, 0.5], "tau_s": 0}
    motors = {"front": MOTOR | curve, "rear_left": MOTOR | {"max_power": 5000, "tau_s": 0}}
    car = make_sim_session({"base": "generic_sedan", "motors": motors})
    car.reset({"vx": 10})
    car.set_input(CmdL4(throttle=1))
    car.tick(20)
    front, _, rear, _ = (wheel.spin for wheel in car.wheels())
    each = 100 * (1 - 4 * front / 500) * 4 / 2
    assert torques(car) == pytest.approx([each, each, 5000 / rear, 0], rel=0.002)


def test_the_voltage_sags_and_the_current_is_limited():
    car = racer(20, battery={"max_current": 50})
    car.set_input(CmdL4(throttle=1))
    car.tick(20)
    assert (car.battery().current, car.battery().voltage) == pytest.approx((50, 588 - 15), rel=1e-3)
    car = racer(20, battery={"min_voltage": 570})
    car.set_input(CmdL4(throttle=1))
    car.tick(20)
    assert car.battery().voltage == pytest.approx(570)


def test_braking_charges_the_battery_within_its_limit_unless_it_is_full():
    for charge, power in ((0.5, -30000), (1, 0)):
        car = racer(30, battery={"charge": charge})
        car.set_input(CmdL1(motor_torque=[0, 0, -300, -300]))
        car.tick(30)
        assert car.battery().power == pytest.approx(power, abs=300) and car.battery().charge <= 1
    assert car.state().vx > 29


def test_an_empty_battery_drives_no_further():
    car = racer(battery={"capacity_ah": 0.02})
    car.set_input(CmdL4(throttle=0.5))
    car.tick(1000)
    assert car.battery().charge == pytest.approx(0, abs=1e-6) and max(torques(car)) <= 0
    car = racer(battery={"charge": 0})
    car.set_input(CmdL4(throttle=1))
    car.tick(100)
    assert car.state().x == 0


def test_the_cascade_holds_a_speed_in_both_directions_and_stops():
    car = racer()
    for speed in (15, -3, 0):
        car.set_input(CmdL6(speed))
        car.tick(2000)
        assert car.state().vx == pytest.approx(speed, abs=0.1 if speed else 0)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"motors": {"back": MOTOR}}, "motors.back: must name an axle or a wheel"),
        ({"motors": {"rear": MOTOR}}, "the axle rear has a motor already"),
        ({"motors": {"rear_left": None, "rear_right": None}}, "battery: needs `motors`"),
        ({"battery": {"capacity_kwh": 7}}, "give `capacity_ah`"),
    ],
)
def test_a_drive_that_cannot_be_built_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        load_vehicle({"base": CAR, **changes})


def test_the_torque_vectoring_example_halves_the_error():
    error = runpy.run_path(str(Path(__file__).parents[2] / "examples/torque_vectoring.py"))[
        "yaw_rate_error"
    ]
    assert error(True) < 0.5 * error(False)


def test_torque_for_a_wheel_with_no_motor_is_named_once(caplog):
    car = racer()
    car.set_input(CmdL1(motor_torque=[0, 0, 10, 10], brake_torque=[5, 5, 0, 0]))
    assert not caplog.messages
    for _ in range(3):
        car.set_input(CmdL1(motor_torque=[10, 0, 10, 10]))
    assert caplog.messages == ["front_left_wheel: no motor drives there, so its torque is lost"]
    cars = make_vec_session(CAR, num_envs=2)
    cars.set_input_array(["front_right_wheel", "rear_left_wheel"], np.array([[0, 1], [1.0, 1]]))
    assert caplog.messages[1].startswith("front_right_wheel: no motor")
