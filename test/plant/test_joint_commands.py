"""Commands in the forms that ros2_control's topic-based hardware sends."""

import math

import pytest
from helpers import Sim, one_car

from vdsim_ros.core.values import Joints

NAMES = ["front_left_steer", "front_right_steer", "rear_left_wheel", "rear_right_wheel"]
NAN = math.nan


def drive(seconds, *arrays, names=NAMES):
    sim = Sim(one_car({"level": "K", "interface": "ros2_control"}))
    for _ in range(round(100 * seconds)):
        sim.plant.receive("ego/cmd/joints", Joints(0, names, *arrays))
        sim.plant.advance()
    return sim


@pytest.mark.parametrize("ragged", [True, False])
def test_an_ackermann_controllers_joint_commands_give_its_speed_and_its_circle(ragged):
    layout = drive(0).plant.simulation.layouts[0]
    rear, radius, speed = layout.corners[-1], 20.0, 4.0
    angles = layout.wheel_angles(math.atan(layout.wheelbase / radius))
    spins = [
        speed * (1 + side * rear.axle.track / 2 / radius) / rear.wheel.radius for side in (-1, 1)
    ]
    arrays = (angles, spins) if ragged else ([*angles, NAN, NAN], [NAN, NAN, *spins])
    car = drive(30, *arrays).truth()
    assert (car.vx, car.vx / car.yaw_rate) == pytest.approx((speed, radius), rel=0.01)


def test_efforts_drive_the_named_wheels():
    sim = drive(1, [0.0, 0.0], [], [200.0, 200.0])
    assert sim.truth().vx > 0.5 and sim.plant.vehicles["ego"].arbiter.refused == 0


def test_the_nan_of_an_idle_controller_commands_nothing_and_is_no_fault():
    arbiter = drive(0.1, [NAN, NAN], [NAN, NAN]).plant.vehicles["ego"].arbiter
    assert arbiter.refused == 0 and "no longitudinal command yet" in arbiter.status("", 0).message


@pytest.mark.parametrize(
    ("names", "arrays", "words"),
    [
        (NAMES, ([0.0] * 3,), "has 3 values in `position`"),
        (NAMES, ([], [1.0, 1.0], [1.0, 1.0]), "and not both"),
        (NAMES, ([math.inf, 0.0], [1.0, 1.0]), "finite"),
        (["rear_left_weel"], ([], [1.0]), "did you mean 'rear_left_wheel'"),
    ],
)
def test_arrays_that_fit_no_joint_are_refused(names, arrays, words):
    sim = drive(0.1, *arrays, names=names)
    assert words in sim.plant.vehicles["ego"].arbiter.last_refusal and sim.truth().vx == 0
