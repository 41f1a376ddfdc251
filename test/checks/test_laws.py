"""Laws that hold for any scenario, tried on seeded random ones and on all that are bundled."""

import os
import random

import pytest
from helpers import one_car

from vdsim_ros import run_scenario
from vdsim_ros.core import topics
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.loading import load_scenario

DURATION_S = 6
SEEDS = range(int(os.environ.get("VDSIM_LAW_SEEDS", 40)))
TALL = {"base": "generic_sedan", "com_height": 1.3}


class Trial:
    """A random scenario and controller. Its `flaw` begins at `start_s`, and fails a guard of `kinds`."""

    def __init__(self, rng, flaws):
        self.flaw, self.start_s = rng.choice(flaws), rng.uniform(0.5, 3.5)
        self.end_s = rng.choice([self.start_s + 1.5, 99])
        level = rng.choice(["K", "L1", "L2", "L3"])
        self.car = {
            "level": level,
            "start": {"speed": 15},
            "lidars": {"scan": {"beams": 3, "rate_hz": 25}},
        }
        self.scenario = one_car(self.car, duration_s=DURATION_S, control_dt=0.02)
        self.scenario["world"] = {"obstacles": [{"x": 0, "y": -500, "radius": 1}]}
        self.scenario["controllers"] = {
            "mine": {"reads": rng.choice(["scan", "imu", "joint_states"])}
        }
        self.car["hardware"] = {"feedback_timeout_s": rng.choice([0.1, 0.25, 0.5])}
        self.kinds = {
            "crash": ["contact"],
            "fall": [{"L2": "tipping", "L3": "tilt"}.get(level, "level_limit")],
            "silent node": ["commanded"],
            "bad command": ["commands"],
            "silent board": ["in_loop", "link"],
        }[self.flaw]
        if self.flaw == "crash":
            self.scenario["world"]["obstacles"] = [
                {"x": 5 + 15 * self.start_s, "y": 0, "radius": 1}
            ]
        elif self.flaw == "fall":
            self.car["model"] = TALL

    def controller(self, car):
        if not self.start_s <= car.t < self.end_s or self.flaw in ("crash", "silent board"):
            return {"steer": 0, "speed": 15}
        if self.flaw == "bad command" and car.t < self.start_s + 0.1:
            return {"steer": float("nan"), "speed": 15}
        return (
            None
            if self.flaw == "silent node"
            else {"steer": 0.4 * (self.flaw == "fall"), "speed": 15}
        )

    def run(self, **more):
        if self.flaw == "silent board":
            silence = {
                "silent": True,
                "start_s": self.start_s,
                "duration_s": self.end_s - self.start_s,
            }
            self.car["hardware"]["device"] = {"faults": silence}
        return run_scenario(self.scenario | more, controller=self.controller)


def random_check(rng, trial):
    """One that does not loosen the guard which the trial's flaw breaks, while it breaks it."""
    kinds = ["contact", "commanded", "commands", "in_loop", "link", "speed", "acceleration"]
    kinds.append({"L2": "tipping", "L3": "tilt"}.get(trial.car["level"], "level_limit"))
    kind = rng.choice(kinds + 4 * trial.kinds)
    check = {"type": kind} | rng.choice([{}, {"vehicle": "ego"}])
    loose = {"min": 0} if kind in ("commanded", "in_loop") else {"max": 100}
    after_s, until_s = sorted(rng.uniform(0, DURATION_S) for _ in range(2))
    if kind in trial.kinds and rng.random() < 0.5:
        return check | loose | {"until_s": rng.uniform(0.1, trial.start_s)}
    window = rng.choice(
        [{}, {"after_s": after_s}, {"until_s": until_s}, {"after_s": after_s, "until_s": until_s}]
    )
    return check | window | ({} if kind in trial.kinds else loose)


def random_fault(rng, trial):
    sensor = {"sensor": rng.choice(["scan", "imu_gyro", "wheel_speed"])}
    kinds = {
        "silent board": [
            {"type": "link_cut"},
            {"type": "link_corrupt", "value": rng.choice([0, 0.01, 0.5, 1])},
        ],
        "silent node": [
            {"type": "sensor_outage", **sensor},
            {"type": "sensor_delay", "value": rng.choice([0, 0.3, 3]), **sensor},
            {"type": "command_loss", "value": 1},
        ],
    }[trial.flaw]
    start_s = rng.choice(
        [0, rng.uniform(0, DURATION_S), max(trial.start_s + rng.uniform(-0.5, 0.5), 0)]
    )
    return (
        rng.choice(kinds)
        | {"start_s": start_s}
        | rng.choice([{}, {"duration_s": rng.uniform(0.1, 6)}])
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_adding_checks_never_turns_a_failure_into_a_pass(seed):
    rng = random.Random(seed)
    trial = Trial(rng, ["crash", "fall", "silent node", "bad command", "silent board"])
    assert not trial.run().passed
    checks = [random_check(rng, trial) for _ in range(rng.randint(1, 4))]
    result = trial.run(checks=checks, fail_fast=rng.random() < 0.3)
    assert any(c.type in trial.kinds and not c.passed for c in result.checks), checks


@pytest.mark.parametrize("seed", SEEDS)
def test_adding_faults_never_excuses_a_controller_or_a_board_that_is_dead(seed):
    rng = random.Random(seed)
    trial = Trial(rng, ["silent node", "silent board"])
    trial.start_s, trial.end_s = rng.choice([0, trial.start_s]), 99
    faults = [random_fault(rng, trial) for _ in range(rng.randint(1, 3))]
    result = trial.run(faults=faults)
    assert any(v.type == trial.kinds[0] and not v.passed for v in result.evidence), faults


def parked(command, _):
    return command._replace(names=("steer", "brake"), position=(0.0, 1.0))


def steered_the_wrong_way(command, steers):
    """A scenario that only goes straight gets a steady turn instead."""
    given = command.positions()
    given["steer"] = -given["steer"] if steers else 0.1
    return command._replace(names=tuple(given), position=tuple(given.values()))


@pytest.mark.parametrize("sabotage", [parked, steered_the_wrong_way])
@pytest.mark.parametrize("name", bundled("scenarios"))
def test_no_bundled_scenario_passes_a_car_that_is_not_driven_well(name, sabotage):
    names = load_scenario(name).vehicles
    at_rest = {f"vehicles.{car}.start.speed": 0 for car in names if sabotage is parked}
    runner = Runner(load_scenario(name, at_rest | {"fail_fast": True}))
    commands = {topics.command(car).name for car in names}

    def tampered(step):
        steers = name != "split_friction_braking"
        return lambda now: [(t, sabotage(v, steers) if t in commands else v) for t, v in step(now)]

    for part in runner.parts:
        part.step = tampered(part.step)
    result = runner.run()
    assert result.error is None and not result.passed
