import math

import pytest
from helpers import Sim, one_car

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.values import SECOND, Transform, Transforms


def judged(estimate, interface=None, **check):
    """`estimate(truth)` gives the user's messages for a tick, each with its topic."""
    entry = {"start": {"x": 30, "yaw": 1.0, "speed": 10}, "interface": interface}
    entry["commands"] = {"await_node": False}
    checks = [{"type": "estimate_error", "max": 0.5, **check}]
    sim = Sim(one_car(entry, duration_s=5, checks=checks), "ego/truth/odom")
    result = sim.runner.run(lambda: sim.runner.deliver(estimate(sim.seen["ego/truth/odom"])))
    assert result.sim_time_s == 5
    return result.checks[0]


def shifted(odom, east):
    x, y, z = odom.position
    return odom._replace(position=(x + east, y, z))


@pytest.mark.parametrize("east", [0.3, 0.7])
def test_a_late_estimate_is_compared_with_the_truth_at_its_own_stamp(east):
    verdict = judged(lambda truths: [("ekf", shifted(truths[-30:][0], east))], topic="/ekf")
    assert verdict.value == pytest.approx(east) and verdict.passed == (east < 0.5)


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        (lambda truths: [], "no estimate arrived"),
        (lambda truths: [("ekf", truths[-1])] * (len(truths) < 100), "no estimate came for 2 s"),
        (lambda truths: [("ekf", truths[0])], "no estimate came for 2 s"),
        (
            lambda truths: [("ekf", truths[-1]._replace(stamp=1_800_000_000 * SECOND))],
            "use_sim_time",
        ),
        (lambda truths: [("ekf", shifted(truths[-1], math.nan if len(truths) == 9 else 0))], ""),
    ],
    ids=["silent", "dies", "frozen", "wall clock", "nan"],
)
def test_an_estimator_that_is_not_working_does_not_pass(estimate, words):
    verdict = judged(estimate, topic="ekf")
    assert not verdict.passed and words in verdict.message


def test_a_relative_estimate_may_start_at_its_own_origin():
    def own_frame(truths):
        travelled = math.dist(truths[0].xy, truths[-1].xy)
        return [("ekf", truths[-1]._replace(position=(travelled, 0, 0), orientation=(0, 0, 0, 1)))]

    assert judged(own_frame, topic="ekf", relative=True).value < 1e-6
    assert not judged(own_frame, topic="ekf").passed


def test_a_localisers_correction_is_chained_with_our_odometry_and_is_needed():
    def amcl(truths):
        ahead = truths[-1].stamp + SECOND
        return [("/tf", Transforms(ahead, [Transform("map", "ego/odom", (0.0, 0.4, 0.0))]))]

    left = {"map_to_odom": False}
    assert judged(amcl, left, frame="base_link", until_s=0.2).value == pytest.approx(0.4, abs=0.02)
    assert not judged(lambda _: [], left, frame="base_link").passed
    with pytest.raises(InputError, match="would judge the simulator's own transforms"):
        run_scenario(one_car(checks=[{"type": "estimate_error", "frame": "base_link"}]))
