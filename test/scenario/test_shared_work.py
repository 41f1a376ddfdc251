"""What is worked out once, for a fleet or for a worker, gives the same as working it out anew."""

import pickle

import pytest

from vdsim_ros.engine.car import CarParams
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.loading import load_scenario


def first_ticks(setup, count):
    runner = Runner(setup)
    return runner.run(stop=lambda: runner.plant.tick >= count)


@pytest.mark.parametrize(
    "name", [n for n, f in bundled("scenarios").items() if f.suffix == ".yaml"]
)
def test_a_loaded_scenario_can_be_sent_to_a_worker(name):
    setup = load_scenario(name)
    sent = pickle.loads(pickle.dumps(setup))
    assert sent.bundle() == setup.bundle()
    assert first_ticks(sent, 5).fingerprint == first_ticks(setup, 5).fingerprint


def test_cars_that_share_a_model_drive_as_if_each_had_its_own(monkeypatch):
    changes = [
        {},
        {},
        {"wheel_odometry": {"radius_scale": 1.1}},
        {"model": {"base": "generic_sedan", "mass": 2000}},
        *[{"level": "L3"}] * 2,
        {"level": "L3", "actuator": "actuator.generic_sedan"},
    ]
    vehicles = {
        f"car{number}": {"start": {"y": 10 * number, "speed": 5}} | own
        for number, own in enumerate(changes)
    }
    steps = [{"command": {name: {"speed": 9, "steer": 0.05} for name in vehicles}}]
    fault = {"type": "actuator_delay", "vehicle": "car0", "channel": "steer", "value": 0.1}
    scenario = {"duration_s": 1, "vehicles": vehicles, "steps": steps, "faults": [fault]}

    def outcome():
        runner, heard = Runner(load_scenario(scenario)), []
        runner.listen(lambda _, value, __: heard.append(value), ["car2/wheel/odom"])
        return runner.run().fingerprint, heard

    shared = outcome()
    monkeypatch.setattr(CarParams, "is_like", lambda *_: False)
    assert outcome() == shared
