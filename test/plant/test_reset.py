import pytest
from helpers import Sim, one_car

from vdsim_ros.core.values import Joints

_NOT_REPEATED = ("/clock", "/diagnostics", "/tf_static", "markers", "plant/", "verdicts")


def test_wheel_angles_start_again_from_zero():
    sim = Sim(one_car(duration_s=9), "ego/joint_states")
    sim.drive(2, speed=3)
    assert sim.seen["ego/joint_states"][-1].positions()["rear_left_wheel"] > 5
    sim.plant.reset()
    sim.drive(0.01)
    assert set(sim.seen["ego/joint_states"][-1].position) == {0}


@pytest.mark.parametrize("scenario", ["double_lane_change", "turret_demo"])
def test_every_topic_repeats_after_a_reset(scenario):
    sim = Sim(scenario)
    names = [
        name
        for name, topic in sim.runner.topics.items()
        if not (topic.latched or name.startswith(_NOT_REPEATED))
    ]
    runs = [{}, {}]

    def note(topic, value, now):
        if hasattr(value, "stamp"):
            value = value._replace(stamp=value.stamp - sim.plant.started)
        runs[bool(sim.plant.started)].setdefault(topic.name, []).append(value)

    sim.runner.listen(note, names)
    for _ in range(2):
        sim.drive(3.99)  # and the reset takes one tick, so that slower topics keep their phase
        sim.plant.reset()
    first, second = runs
    assert sum(isinstance(values[0], Joints) for values in first.values()) > 5
    assert [name for name in first if first[name] != second[name]] == []
