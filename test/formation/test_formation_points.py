"""The paper's two experiments, and the trap that its method falls into."""

import math

import numpy as np
import pytest
from formation_rigs import Field, Journey, came_home, plain_method, scenario

from vdsim_ros.formation.points import PointParams, polar_slot, run_points

SLOT = polar_slot(40, math.tau / 3)


def test_a_follower_speeds_up_and_then_takes_the_leaders_speed_and_heading():
    run = run_points(0, 400 + 400j, [SLOT], [100 + 200j])
    cruising = run.velocities[(run.times > 6) & (run.times < 14), 0]
    assert np.abs(run.velocities).max() > 2 * 40
    assert np.abs(cruising) == pytest.approx(40, abs=1e-3)
    assert np.angle(cruising) == pytest.approx(math.pi / 4, abs=1e-4)
    assert abs(run.places[-1, 0] - run.leader[-1]) == pytest.approx(40)


def test_the_slot_error_decays_at_the_gain():
    params = PointParams(dt=1e-4, velocity_gain=1e4, settle_s=0)
    run = run_points(0, 40, [SLOT], [SLOT + 5j], params=params)
    # Euler steps of 0.1 ms lose 0.25 % over a second.
    assert np.abs(run.places - run.slots)[:, 0] == pytest.approx(
        5 * np.exp(-7 * run.times), rel=5e-3
    )


def test_agents_pass_separate_discs_and_form_up_again():
    discs = [(150 + 170j, 50), (330 + 290j, 40), (400 + 100j, 60), (100 + 400j, 70)]
    run = plain_method(Field(0j, 500 + 500j, discs))
    assert came_home(run, discs)
    assert np.abs(run.places - run.slots)[run.times > 4].max() > 30
    assert np.abs(run.places - run.slots)[-1].max() < 0.01


def test_points_stall_behind_overlapping_discs_where_cars_get_through():
    field = Field(0j, 300 + 0j, [(150 + 45j, 60), (150 - 45j, 60)])
    run = plain_method(field)
    assert not came_home(run, field.discs)
    assert run.places[-1, 0].real < 150
    assert Journey(scenario(3, goal=field.goal, discs=field.discs)).result.passed
