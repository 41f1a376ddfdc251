import math

import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros import CmdL4, CmdL6, make_sim_session

DRIVEN = ["generic_sedan", "racer_1to10", "formula_student", "carrier_8x8"]
LEVELS = ["K", "L1", "L2", "L3"]


@pytest.mark.parametrize("grade", [0, 0.15, -0.15])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("vehicle", DRIVEN)
def test_a_braked_car_stands_while_its_steering_sweeps(vehicle, level, grade):
    car = make_sim_session(vehicle, level=level, world={"grade": grade})
    car.reset({"vx": 5, "yaw": 0.5})
    car.set_input(CmdL4(brake=0.8))
    while abs(car.state().vx) > 1e-6:
        car.tick()
        assert car.state().t < 3
    stopped = car.state()
    for step in range(600):
        steer = 0.4 * math.sin(step / 20)
        car.set_input(CmdL4(brake=0.8, steer=steer))
        car.tick(10)
        state = car.state()
        assert math.hypot(state.x - stopped.x, state.y - stopped.y) < 0.001
        assert state.steer == steer
    measured = car.measured_state()
    up = (
        -math.sin(state.pitch),
        math.cos(state.pitch) * math.sin(state.roll),
        math.cos(state.pitch) * math.cos(state.roll),
    )
    assert measured.imu_accel == pytest.approx(9.81 * np.array(up), abs=1e-6)
    assert measured.imu_gyro == pytest.approx((0, 0, 0), abs=1e-6)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("vehicle", DRIVEN)
def test_reverse_on_full_lock_and_then_forward_through_zero(vehicle, level):
    car = make_sim_session(vehicle, level=level)
    history = []
    for speed, seconds in ((-5, 30), (5, 15)):
        car.set_input(CmdL6(speed=speed, steer=1.0))
        for _ in range(seconds * 100):
            car.tick()
            state = car.state()
            history.append((state.vx, state.vy, state.yaw_rate))
            if 5 < state.t < 30:
                assert state.vx < 0 and state.yaw_rate < 0
                assert all(wheel.spin < 0 for wheel in car.wheels())
    history = np.array(history)
    assert np.abs(history[:, :2]).max() < 8
    assert np.abs(np.diff(history[:, 0])).max() < 0.2  # 2 g for a tick
    assert history[-1, 0] > 0 and history[-1, 2] > 0


def test_a_car_rolls_down_a_slope_that_its_brakes_cannot_hold():
    sim = Sim(one_car(world={"grade": 0.15}))
    assert sim.drive(3, brake=0.02, gear=0).vx < -1
    sim.drive(5, brake=0.0, handbrake=1.0)
    assert sim.truth().vx == 0


def test_a_locked_car_slides_on_an_icy_slope_as_coulomb_says():
    sim = Sim(
        one_car(
            {"model": {"base": "generic_sedan", "aero": {"area": 0}}},
            world={"grade": 0.3, "mu": 0.1},
        )
    )
    angle, sliding = math.atan(0.3), math.sin(1.65 * math.atan(0.03 * 100 + 0.97 * math.atan(100)))
    expected = -9.81 * (math.sin(angle) - 0.1 * sliding * math.cos(angle))
    assert sim.drive(3, brake=1.0).ax == pytest.approx(expected, rel=0.005)
