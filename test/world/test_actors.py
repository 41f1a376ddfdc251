"""Actors, and the gap and the time to a collision, against their closed forms."""

import cmath
import math
import random

import numpy as np
import pytest
from helpers import Sim, failures, one_car

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.world.collision.outlines import NEVER_S, Outline, gap, time_to_contact

NOSE, HALF_CAR = 3.65, 4.023 / 2  # the sedan's, ahead of base_link; and half an actor's length
PARKED = {"commands": {"await_node": False}}


def traces(actor, steps, *signals, duration_s=6, **top):
    checks = [{"type": "signal", "value": text} for text in ("t", *signals)]
    scenario = one_car(PARKED, actors={"lead": actor}, steps=steps, checks=checks, **top)
    sim = Sim(scenario | {"duration_s": duration_s}, "plant/signals")
    sim.run()
    return np.array([sample.position for sample in sim.seen["plant/signals"]]).T


def test_a_braking_actor_stops_where_it_should_and_stays_there():
    steps = [{"after_s": 1, "command": {"lead": {"accel": -7}}}]
    t, x, speed = traces({"start": {"x": 20, "speed": 12}}, steps, "lead.x", "lead.speed")
    braking = np.clip(t - 1, 0, 12 / 7)
    assert speed == pytest.approx(12 - 7 * braking, abs=1e-9)
    assert x == pytest.approx(20 + 12 * np.minimum(t, 1) + 12 * braking - 3.5 * braking**2)


def test_an_actor_changes_to_a_speed_and_to_a_lane():
    steps = [{"command": {"lead": {"speed": 9, "accel": 2, "offset": 3.5, "over_s": 4}}}]
    t, speed, y, yaw = traces(
        {"start": {"x": 20, "speed": 5}}, steps, "lead.speed", "lead.y", "lead.yaw"
    )
    assert speed == pytest.approx(np.minimum(5 + 2 * t, 9))
    assert y == pytest.approx(1.75 * (1 - np.cos(np.pi * np.minimum(t / 4, 1))))
    assert (yaw[200], yaw[-1]) == pytest.approx((math.atan2(3.5 * math.pi / 8, 9), 0))


def test_an_actor_follows_its_path_to_the_end(tmp_path):
    (tmp_path / "bend.csv").write_text("x,y\n10,5\n20,5\n20,15\n")
    actor = {"kind": "cyclist", "path": str(tmp_path / "bend.csv"), "start": {"speed": 5}}
    t, x, y, speed = traces(actor, [], "lead.x", "lead.y", "lead.speed")
    assert x == pytest.approx(10 + np.minimum(5 * t, 10))
    assert y == pytest.approx(5 + np.clip(5 * t - 10, 0, 10)) and speed[-1] == 0


def test_gap_ttc_and_distance_of_an_oncoming_actor():
    actor = {"start": {"x": 60, "yaw": math.pi, "speed": 8}}
    t, *found = traces(actor, [], "gap(ego, lead)", "ttc(ego, lead)", "distance(lead, ego)")
    between = 60 - HALF_CAR - NOSE - 8 * t
    assert np.array(found[:2]) == pytest.approx(np.array([between, between / 8]), abs=1e-6)
    assert np.diff(found[2]) == pytest.approx(-0.08)


def edge(outline):
    corners = [*outline.corners(), outline.corners()[0]]
    return np.concatenate([np.linspace(corners[i], corners[i + 1], 150) for i in range(4)])


def test_gap_and_time_to_contact_agree_with_points_along_the_outlines():
    rng, met = random.Random(4), 0

    def outline():
        place, velocity = (complex(rng.uniform(-6, 6), rng.uniform(-6, 6)) for _ in range(2))
        return Outline(place, cmath.rect(1, rng.uniform(0, 7)), rng.uniform(0.5, 3), 0.5, velocity)

    def after(one, time):
        return one._replace(middle=one.middle + time * one.velocity)

    for _ in range(100):
        a, b = outline(), outline()
        nearest, time = np.abs(edge(a)[:, None] - edge(b)).min(), time_to_contact(a, b)
        assert gap(a, b) == pytest.approx(nearest, abs=0.03)
        before = np.linspace(0, min(time, 5), 40)[:-1] if time else []
        assert all(gap(after(a, t), after(b, t)) > 0 for t in before)
        if time < NEVER_S:
            assert gap(after(a, time), after(b, time)) < 1e-9
            met += 1
    assert met > 10


@pytest.mark.parametrize("solid", [False, True])
def test_a_contact_gives_its_speed_and_never_moves_the_actor(solid):
    world = {"solid": solid, "obstacles": [{"x": 12, "y": 0, "radius": 0.5}]}
    actor = {"start": {"x": 20, "yaw": math.pi, "speed": 8}}
    sim = Sim(
        one_car(PARKED, actors={"lead": actor}, world=world, duration_s=3), "actors/lead/odom"
    )
    reached = math.ceil(100 * (20 - HALF_CAR - NOSE) / 8) / 100
    told = f"1 (at most 0): ego touches lead at {reached:g} s, at 8 m/s"
    assert failures(sim.run())["contact"] == told
    assert sim.seen["actors/lead/odom"][-1].position == pytest.approx((20 - 8 * 3, 0, 0))
    assert (sim.truth().x < -5) == solid


def test_a_lidar_sees_an_actor():
    entry = PARKED | {"lidars": {"scan": {"beams": 3, "fov": 1, "rate_hz": 0}}}
    sim = Sim(
        one_car(entry, actors={"a": {"start": {"x": 15, "speed": 2}}}, duration_s=1), "ego/scan"
    )
    sim.run()
    ahead = [scan.ranges[1] for scan in sim.seen["ego/scan"]]
    assert ahead == pytest.approx(15 - HALF_CAR + 0.02 * np.arange(101), abs=1e-4)


@pytest.mark.parametrize(
    ("actors", "words"),
    [
        ({"a": {"start": {"x": 3}}}, r"actors\.a\.start: overlaps ego"),
        ({"ego": {}}, "is a vehicle's"),
        ({"a": {"path": "straight", "start": {"x": 9}}}, "cannot be given with a `path`"),
        ({f"a{i}": {} for i in range(201)}, "actors: must be at most 200"),
    ],
)
def test_an_actor_that_cannot_be_is_refused(actors, words):
    with pytest.raises(InputError, match=words):
        run_scenario(one_car(actors=actors))
