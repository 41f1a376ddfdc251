from pathlib import Path

import numpy as np
import pytest

from vdsim_ros import CmdL6, load_vehicle, make_sim_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.ineffective import why_ineffective
from vdsim_ros.scenario.loading import load_scenario

TRAVEL = [-0.1, 0.1]
FILE = Path(__file__).with_name("small.tir")


def turning(front=None, rear=None, **changes):
    axles = {"front": {"kinematics": front or {}}, "rear": {"kinematics": rear or {}}}
    vehicle = {"base": "generic_sedan", "body": {"dynamics": "free"}, "axles": axles}
    car = make_sim_session(vehicle | changes, level="L3")
    car.reset({"vx": 15})
    car.set_input(CmdL6(15, 0.02))
    car.tick(2000)
    return car


def test_toe_against_travel_steers_the_axle_as_the_body_rolls():
    """In a steady turn, steering the rear by an angle is like taking that off the front."""
    plain, steered = turning(), turning(rear={"travel": TRAVEL, "toe": [-0.03, 0.03]})
    left, right = steered.wheels()[2:]
    assert (left.steer, right.steer) == pytest.approx((-0.3 * left.travel, 0.3 * right.travel))
    share = 1 - (left.steer + right.steer) / 2 / 0.02
    assert share < 0.95
    assert steered.state().yaw_rate / plain.state().yaw_rate == pytest.approx(share, rel=0.005)


def test_a_wheel_leans_with_the_body_less_its_camber_gain_and_its_tyre_feels_that():
    table = {"travel": TRAVEL, "camber": [0.1, -0.1]}
    plain, gaining = (
        turning(front, tire={"file": FILE}, wheel={"camber": -0.02}) for front in (None, table)
    )
    for car, gain in ((plain, 0), (gaining, 1)):
        left, right = (0.02 + gain * wheel.travel for wheel in car.wheels()[:2])
        cambers = [tire.camber - car.state().roll for tire in car.tires()[:2]]
        assert cambers == pytest.approx([left, -right], abs=3e-4)
    assert gaining.state().yaw_rate > 1.005 * plain.state().yaw_rate


def test_a_roll_axis_through_the_sprung_mass_leaves_the_springs_unloaded():
    centre = {"roll_center": (1500 * 0.55 - 160 * 0.32) / 1340}
    car = turning(centre, centre)
    low = turning()
    assert np.ptp([w.travel for w in car.wheels()[:2]]) < 0.1 * np.ptp(
        [w.travel for w in low.wheels()[:2]]
    )
    fl, fr, rl, rr = (wheel.fz for wheel in car.wheels())
    assert (fr + rr - fl - rl) * 1.55 / 2 == pytest.approx(1500 * 0.55 * car.state().ay, rel=0.03)


def test_a_table_that_is_uneven_is_refused_and_one_that_is_not_felt_is_named():
    def model(table):
        return {"base": "generic_sedan", "axles": {"rear": {"kinematics": table}}}

    with pytest.raises(
        InputError, match=r"axles\.rear\.kinematics\.toe: must be as long as travel"
    ):
        load_vehicle(model({"travel": TRAVEL, "toe": [0]}))
    key, table = "vehicles.ego.model.axles.rear.kinematics.", {"travel": TRAVEL, "camber": [0, 0.1]}
    planar, sprung = (
        load_scenario({"vehicles": {"ego": {"model": model(table), "level": level}}}).scenario
        for level in ("L2", "L3")
    )
    assert "only level L3" in why_ineffective(planar, key + "toe") and not why_ineffective(
        sprung, key + "toe"
    )
    assert "feels camber" in why_ineffective(sprung, key + "camber")
