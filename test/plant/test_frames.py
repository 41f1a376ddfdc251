"""REP 105: a continuous `odom` frame that drifts, and a chain of transforms that gives the estimate."""

import math
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import Sim, one_car
from transforms3d.affines import compose
from transforms3d.quaternions import quat2mat


def matrix(pose):
    x, y, z, w = pose.orientation
    return compose(pose.position, quat2mat((w, x, y, z)), np.ones(3))


def links(message):
    return {link.child: link for link in message.transforms}


def test_with_noisy_sensors_odom_is_continuous_and_the_chain_equals_the_estimate():
    entry = {"sensors": "sensors.noisy", "start": {"speed": 10}}
    sim = Sim(one_car(entry), "/tf", "ego/odom", "ego/truth/odom")
    sim.drive(20, speed=10.0, steer=0.05)
    chains = [links(message) for message in sim.seen["/tf"]]
    steps = [
        math.dist(a["ego/base_link"].position, b["ego/base_link"].position)
        for a, b in pairwise(chains)
    ]
    true = [math.dist(a.position, b.position) for a, b in pairwise(sim.seen["ego/truth/odom"])]
    assert max(np.divide(steps, true)) < 1.1
    assert max(math.dist(a.position, b.position) for a, b in pairwise(sim.seen["ego/odom"])) > 2
    for chain, estimate in zip(chains, sim.seen["ego/odom"], strict=True):
        assert (chain["ego/odom"].parent, chain["ego/base_link"].parent) == ("map", "ego/odom")
        whole = matrix(chain["ego/odom"]) @ matrix(chain["ego/base_link"])
        assert np.allclose(whole, matrix(estimate), atol=1e-9)
    assert sim.runner.topics["ego/odom"].frame == "map"


@pytest.mark.parametrize("scale", [1.0, 1.05])
def test_wheel_odometry_follows_a_car_that_hardly_slips_by_the_radius_it_believes(scale):
    entry = {"start": {"speed": 2}, "wheel_odometry": {"radius_scale": scale}}
    sim = Sim(one_car(entry), "ego/wheel/odom", "ego/truth/odom")
    sim.drive(10, speed=2.0, steer=0.2)
    wheels, truth = sim.seen["ego/wheel/odom"][-1], sim.seen["ego/truth/odom"][-1]
    assert wheels.speed == pytest.approx(scale * truth.speed, rel=5e-3)
    assert wheels.yaw == pytest.approx(scale * truth.yaw, rel=0.015)
    assert (math.dist(wheels.xy, truth.xy) < 0.3) == (scale == 1)


def test_wheel_odometry_runs_ahead_of_a_car_whose_wheels_spin_and_starts_again_at_a_reset():
    sim = Sim(one_car(world={"mu": 0.1}), "ego/wheel/odom")
    car = sim.drive(3, throttle=1.0, steer=0.0)
    assert sim.seen["ego/wheel/odom"][-1].xy[0] > 2 * car.x
    sim.plant.reset()
    sim.runner.answer()
    assert sim.seen["ego/wheel/odom"][-1].xy == pytest.approx((0, 0), abs=1e-9)


@pytest.mark.parametrize(
    ("interface", "children"),
    [({"map_to_odom": False}, {"ego/base_link"}), ({"odom_to_base": False}, {"ego/odom"})],
)
def test_each_transform_can_be_left_to_the_users_localiser(interface, children):
    sim = Sim(one_car({"interface": interface | {"joint_transforms": False}}), "/tf")
    sim.drive(0.1)
    assert {child for message in sim.seen["/tf"] for child in links(message)} == children


def test_every_link_of_the_urdf_has_a_transform_and_the_wheels_turn():
    sim = Sim(
        one_car({"turret": {"gun": "battle_cannon"}}), "/tf", "/tf_static", "ego/robot_description"
    )
    sim.drive(1.01, speed=3.0, steer=0.2)
    found = links(sim.seen["/tf"][-1]) | links(sim.seen["/tf_static"][-1])
    for joint in ElementTree.fromstring(sim.seen["ego/robot_description"][0].data).iter("joint"):
        parent, child = (f"ego/{joint.find(end).get('link')}" for end in ("parent", "child"))
        assert found[child].parent == parent
    ahead = matrix(found["ego/front_left_steer_link"])[:2, 0]
    assert math.atan2(ahead[1], ahead[0]) == pytest.approx(sim.plant.simulation.wheels(0)[0].steer)
    assert found["ego/rear_left_wheel_link"].orientation != (0, 0, 0, 1)


def test_the_gnss_twist_is_the_antennas_velocity_in_its_own_axes():
    sensors = {"enabled": True, "gnss_pos": {"mount": {"x": 2.0}}}
    entry = {"sensors": sensors, "start": {"x": 500, "yaw": 2.0, "speed": 5}}
    sim = Sim(one_car(entry), "ego/gnss/twist", "ego/truth/odom")
    sim.drive(2, speed=5.0, steer=0.2)
    truth = sim.seen["ego/truth/odom"][-1]
    at_base = np.subtract(sim.seen["ego/gnss/twist"][-1].linear, np.cross(truth.angular, (2, 0, 0)))
    assert at_base == pytest.approx(truth.linear, abs=1e-9)


def test_a_wandering_error_has_its_spread_and_its_correlation_time():
    sensors = {"enabled": True, "gnss_pos": {"wander_std": 2.0, "wander_tau_s": 0.1}}
    sim = Sim(one_car({"sensors": sensors}), "ego/odom")
    sim.drive(100)
    errors = np.array([odom.xy for odom in sim.seen["ego/odom"]])
    # 2,000 correlation times give both figures to about 3 %.
    assert errors.std() == pytest.approx(2, rel=0.1)
    assert (errors[10:] * errors[:-10]).mean() / errors.var() == pytest.approx(
        math.exp(-1), abs=0.07
    )
    assert sim.seen["ego/odom"][-1].pose_variance[0] == 4
