"""The limits in an Ackermann command, against the ramps' closed forms."""

import pytest
from helpers import Sim, one_car

from vdsim_ros.core.values import Drive


def drive(sim, seconds, steer, speed, rate=0.0, accel=0.0, jerk=0.0):
    for _ in range(round(100 * seconds)):
        sim.plant.receive("ego/cmd/drive", Drive(0, steer, speed, (rate, accel, jerk)))
        sim.plant.advance()
    return sim.truth()


@pytest.mark.parametrize("model", ["generic_sedan", "f1tenth"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_acceleration_and_the_steering_rate_hold_until_the_goal_is_reached(model, sign):
    sim = Sim(one_car({"model": model}))
    car = drive(sim, 3, 0.2 * sign, 3.0 * sign, rate=0.05, accel=0.5)
    assert car.vx == pytest.approx(1.5 * sign, abs=0.08)
    assert car.steer == pytest.approx(0.15 * sign, abs=0.002)
    car = drive(sim, 12, 0.2 * sign, 3.0 * sign, rate=0.05, accel=0.5)
    assert (car.vx, car.steer) == pytest.approx((3 * sign, 0.2 * sign), rel=0.03)


def test_the_jerk_holds_and_zero_means_no_limit():
    assert drive(Sim(one_car()), 3, 0.0, 20.0, jerk=0.4).vx == pytest.approx(
        0.4 * 3**2 / 2, abs=0.1
    )
    free = drive(Sim(one_car()), 3, 0.3, 10.0)
    assert free.vx > 5 and free.steer == pytest.approx(0.3)


def test_slowing_is_limited_too_and_a_timeout_or_another_command_ends_the_ramp():
    sim = Sim(one_car({"start": {"speed": 10}}))
    assert drive(sim, 3, 0.0, 0.0, accel=1.0).vx == pytest.approx(7, abs=0.15)
    assert sim.drive(4, speed=10.0).vx > 9
    drive(sim, 0.1, 0.0, 20.0, accel=1.0)
    assert sim.drive(8).vx == pytest.approx(0, abs=0.01)
