import math

import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros.core.values import BareTwist, Drive, Joints, Number, Route, Twist


def status(sim):
    return sim.plant.status()[0]


def send(sim, seconds, messages):
    for _ in range(round(seconds * 100)):
        for topic, value in messages:
            sim.plant.receive(f"ego/{topic}", value)
        sim.drive(0.01)
    return sim.truth()


def broken(bad):
    names = [
        "steer",
        "throttle",
        "brake",
        "handbrake",
        "gear",
        "force",
        "accel",
        "speed",
        "yaw_rate",
        "curvature",
    ]
    return [
        *(("cmd/actuators", Joints(0, [name], [bad])) for name in names),
        ("cmd/actuators", Joints(0, ["steer", "throttle"], [0.3, bad])),
        ("cmd/actuators", Joints(0, ["throttle"], [1.0], [bad])),
        ("cmd/actuators", Joints(0, ["rear_left_wheel"], (), (), [bad])),
        *((f"cmd/{name}", Number(bad)) for name in ("steer", "throttle", "brake")),
        ("cmd/drive", Drive(0, bad, 1.0)),
        ("cmd/drive", Drive(0, 0.3, 1.0, (0.0, bad, 0.0))),
        ("cmd_vel", Twist(0, bad, 0.0)),
        ("cmd_vel", BareTwist(1.0, bad)),
        ("cmd/path", Route(0, [(0, 0, 0), (bad, 1, 0)])),
    ]


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_value_that_is_not_finite_is_refused_counted_and_feeds_no_timeout(bad):
    sim = Sim(one_car({"start": {"speed": 10}}))
    sim.drive(0.1, steer=0.05, throttle=0.2)
    early = send(sim, 0.3, broken(bad))
    assert (early.steer, early.throttle, early.brake) == (0.05, 0.2, 0)
    late = send(sim, 0.3, broken(bad))
    assert (late.steer, late.throttle, late.brake) == (0.05, 0, 0.3)
    assert dict(status(sim).values)["refused"] == str(60 * len(broken(bad)))


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (Joints(0, ["throtle"], [1]), "did you mean 'throttle'"),
        (Joints(0, ["steer", "throttle"], [0.1]), "'throttle' has no value in `position`"),
        (Joints(0, ["steer", "curvature"], [0.1, 0.1]), "only one of"),
        (Joints(0, ["speed", "brake"], [1, 0]), "another longitudinal"),
        (Joints(0, ["gear"], [9]), "from -1 to 5"),
        (Joints(0, ["gear"], [1.5]), "whole number"),
    ],
)
def test_a_malformed_command_is_explained(message, words):
    sim = Sim(one_car())
    assert send(sim, 0.1, [("cmd/actuators", message)]).steer == 0
    assert words in status(sim).message


@pytest.mark.parametrize("lateral", [{"steer": 0.06}, {"yaw_rate": 0.2}, {"curvature": 0.02}])
def test_a_controller_that_stops_mid_corner_leaves_the_car_braked_and_the_steering_held(lateral):
    sim = Sim(one_car({"start": {"speed": 10}}))
    before = sim.drive(5, speed=10, **lateral)
    assert status(sim).message == "commanded"
    after = sim.drive(5)
    assert (after.vx, after.throttle, after.brake) == (0, 0, 0.3)
    assert after.steer == pytest.approx(before.steer, abs=0.001)
    assert "no longitudinal command for over 0.5 s: throttle off, brake on" in status(sim).message


def test_each_axis_has_its_own_timeout_and_the_newest_command_owns_it():
    sim = Sim(one_car())
    sim.drive(1, steer=0.1, speed=5)
    assert sim.drive(1, steer=0.2).brake == 0.3
    state = send(sim, 1, [("cmd/throttle", Number(0.3))])
    assert (state.steer, state.throttle, state.brake) == (0.2, 0.3, 0)
    assert "two live" not in status(sim).message


def test_pedals_on_their_own_topics_combine():
    sim = Sim(one_car())
    state = send(
        sim,
        0.2,
        [("cmd/throttle", Number(0.3)), ("cmd/brake", Number(0.1)), ("cmd/steer", Number(0.0))],
    )
    assert (state.throttle, state.brake, status(sim).message) == (0.3, 0.1, "commanded")


def test_two_live_sources_on_one_axis_are_reported():
    sim = Sim(one_car())
    send(sim, 0.2, [("cmd/steer", Number(0.1)), ("cmd_vel", Twist(0, 1.0, 0.0))])
    assert "two live sources on the lateral axis: cmd/steer and cmd_vel" in status(sim).message


@pytest.mark.parametrize(
    ("message", "key", "expected"),
    [
        (("cmd/drive", Drive(0, 0.1, 6.0)), "vx", 6),
        (("cmd_vel", Twist(0, 6.0, 0.3)), "yaw_rate", 0.3),
        (("cmd_vel", Twist(0, -3.0, 0.3)), "yaw_rate", 0.3),
        (("cmd/actuators", Joints(0, ["speed", "curvature"], [10, 0.02])), "yaw_rate", 0.2),
        (("cmd/actuators", Joints(0, ["accel"], [0.2])), "ax", 0.2),
    ],
)
def test_the_higher_rungs_reach_their_targets(message, key, expected):
    assert getattr(send(Sim(one_car()), 30, [message]), key) == pytest.approx(
        expected, rel=0.06 if key == "ax" else 0.02
    )  # rising drag keeps the PI loop behind


def test_wheel_torques_go_by_joint_name():
    sim = Sim(one_car())
    send(
        sim,
        1,
        [("cmd/actuators", Joints(0, ["front_left_wheel", "rear_right_brake"], (), (), [300, 20]))],
    )
    assert np.array(sim.plant.simulation.wheels(0))[:, 10:12] == pytest.approx(
        np.array([[300, 0], [0, 0], [0, 0], [0, 20]])
    )


def test_a_path_sent_once_is_followed_to_its_end():
    sim = Sim(one_car())
    sim.plant.receive("ego/cmd/path", Route(0, [(x, 5 * math.sin(x / 15), 0) for x in range(101)]))
    state = sim.drive(40, speed=6)
    assert math.dist((state.x, state.y), (100, 5 * math.sin(100 / 15))) < 1 and state.vx == 0


def test_a_command_that_answers_a_tick_applies_at_the_next_and_is_published():
    sim = Sim(one_car(), "ego/cmd/applied", "ego/truth/actuators")
    sim.drive(0.05, steer=0.0)
    sim.drive(0.02, steer=0.1)
    assert [message.position[0] for message in sim.seen["ego/truth/actuators"]][5:] == [0, 0.1]
    assert sim.seen["ego/cmd/applied"][-1].stamp == 60_000_000
    assert sim.seen["ego/cmd/applied"][-1].positions()["steer"] == 0.1


def test_one_message_can_drive_and_aim_and_a_path_must_be_in_the_map():
    sim = Sim(one_car({"turret": {"gun": "machine_gun"}}))
    assert sim.drive(0.1, steer=0.1, azimuth=1.0).steer == 0.1
    assert sim.plant.simulation.carriers[0].channel_outputs(("azimuth", "elevation")) == (1, 0)
    send(sim, 0.01, [("cmd/path", Route(0, [(0, 0, 0), (9, 0, 0)], "ego/base_link"))])
    assert "must be in the frame `map`" in status(sim).message
