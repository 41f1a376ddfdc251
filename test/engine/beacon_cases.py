"""Run by test_equipment.py, against a copy of the package to which a sensor has been added."""

import contextlib

import pytest
from helpers import Sim, one_car

from vdsim_ros import CmdL6, Snapshot, make_env, make_sim_session, make_vec_session
from vdsim_ros.bags.recording import Recording
from vdsim_ros.core.errors import InputError
from vdsim_ros.view import write_report

MS = 1_000_000


def sim_with(beacon, *listen, **top):
    car = {"level": "K", "start": {"x": 10, "speed": 5}, "beacons": {"a": beacon, "b": {}}}
    return Sim(one_car(car, duration_s=9, **top), "ego/a", "ego/b", *listen)


def ranges(sim, topic="ego/a"):
    return {value.stamp // MS: value.position[0] for value in sim.seen[topic]}


def test_it_has_a_mounting_a_rate_and_a_delay():
    sim = sim_with({"x": 2, "rate_hz": 10, "delay_s": 0.05}, "/tf_static")
    sim.drive(0.35, speed=5)
    ideal = ranges(sim, "ego/b")
    assert len(ideal) == 35 and ideal[0] == 10
    assert ranges(sim) == pytest.approx({t: ideal[t] + 2 for t in (0, 100, 200)})
    mounts = {item.child: item.position for item in sim.seen["/tf_static"][0].transforms}
    assert mounts["ego/a_link"] == (2, 0, 0)


def test_sensor_faults_apply_to_it_alone():
    faults = [
        {"type": "sensor_outage", "sensor": "a", "start_s": 0.1, "duration_s": 0.1},
        {"type": "sensor_bias", "sensor": "a", "start_s": 0.3, "duration_s": 0.1, "value": 7},
        {"type": "sensor_freeze", "sensor": "a", "start_s": 0.5},
    ]
    sim = sim_with({}, faults=faults)
    sim.drive(0.7, speed=5)
    got, ideal = ranges(sim), ranges(sim, "ego/b")
    assert sorted(ideal.keys() - got.keys()) == list(range(100, 200, 10))
    assert [got[t] - ideal[t] for t in (290, 300, 390, 400)] == pytest.approx([0, 7, 7, 0])
    assert got[690] == ideal[490]


def test_a_reset_repeats_its_noise_and_empties_its_delay():
    sim = sim_with({"noise_std": 1, "delay_s": 0.03})
    sim.drive(0.2, speed=5)
    first = list(ranges(sim).values())
    sim.seen.clear()
    sim.plant.reset()
    sim.drive(0.2, speed=5)
    assert list(ranges(sim).values()) == first


@pytest.mark.parametrize("name", ["odom", "rear_left_wheel", "two words"])
def test_a_name_that_cannot_be_its_topic_is_refused(name):
    with pytest.raises(InputError, match=f"beacons.{name}"):
        make_sim_session("cart", beacons={name: {}})


def test_a_session_reads_it_from_the_reset_on():
    session = make_vec_session("cart", num_envs=2, beacons={"a": {"delay_s": 0.1}})
    session.reset([{"x": 3, "y": 4}, {"x": 1}])
    assert session.reading("a") == pytest.approx([5, 1])
    with pytest.raises(InputError, match="no 'b'"):
        session.reading("b")


def test_a_stored_snapshot_holds_its_state(tmp_path):
    beacons = {"a": {"noise_std": 1, "delay_s": 0.05, "rate_hz": 30}}
    first, second = (make_sim_session("cart", seed=seed, beacons=beacons) for seed in (1, 2))
    first.set_input(CmdL6(2.0))
    first.tick(17)
    first.snapshot().save(tmp_path / "s.npz")
    second.restore(Snapshot.load(tmp_path / "s.npz"))
    for _ in range(20):
        assert first.reading("a") == second.reading("a")
        first.tick()
        second.tick()


def test_it_is_recorded_drawn_and_observed(tmp_path):
    scenario = one_car({"start": {"x": 10}, "beacons": {"near": {}}}, duration_s=0.2)
    assert make_env(scenario, observations=["near"]).reset()[0] == pytest.approx([10])
    with contextlib.closing(Recording(tmp_path / "bag", (sim := Sim(scenario)).runner)):
        sim.run()
    charts = write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]["charts"]
    assert [line["label"] for c in charts if c["title"] == "near" for line in c["lines"]] == [
        "range"
    ]
