"""The cone detector's noise model, and both sensors' topics, faults and recordings."""

import math
import shutil

import numpy as np
import pytest
from helpers import Sim, one_car, vdsim, write_scenario
from rosbags.highlevel import AnyReader
from world_rigs import cone_ring, room, write_cones

from vdsim_ros import make_sim_session

CONES = np.array([(x, y, 2 if tag == "blue" else 1) for tag, x, y in cone_ring()])


def samples(folder, count, **detector):
    session = make_sim_session(
        "formula_student",
        world={"track": write_cones(folder, cone_ring())},
        cone_detectors={"cones": {"rate_hz": 0} | detector},
    )
    found = []
    for _ in range(count):
        session.tick()
        found.append(session.reading("cones"))
    return found


def messages(bag, topic):
    with AnyReader([bag]) as reader:
        chosen = [c for c in reader.connections if c.topic == topic]
        assert chosen
        return [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(chosen)]


def test_an_ideal_detector_gives_the_cones_in_its_view_and_frame(tmp_path):
    (seen,) = samples(
        tmp_path, 1, x=1, y=0.3, z=0.8, yaw=0.5, fov=1.5, range_min=3, range_max=20, colour_range=9
    )
    places = (CONES[:, :2] @ [1, 1j] - 1 - 0.3j) * np.exp(-0.5j)
    wanted = sorted(
        (abs(p), p.real, p.imag, -0.8, kind if abs(p) <= 9 else 0)
        for p, kind in zip(places, CONES[:, 2], strict=True)
        if 3 <= abs(p) <= 20 and abs(np.angle(p)) <= 0.75
    )
    assert len(wanted) > 5
    np.testing.assert_allclose(seen, np.array(wanted)[:, 1:], atol=1e-5)


@pytest.mark.parametrize("cone", [1, 31])
def test_noise_misses_and_wrong_colours_grow_with_range(tmp_path, cone):
    errors = {"noise_std": 0.02, "far_noise_std": 0.1, "miss_rate": 0.5, "wrong_colour_rate": 0.3}
    rows = np.concatenate(samples(tmp_path, 1500, fov=6.28, **errors))
    x, y, kind = CONES[cone]
    own, far = rows[np.hypot(rows[:, 0] - x, rows[:, 1] - y) < 1], math.hypot(x, y) / 30
    assert 1 - len(own) / 1500 == pytest.approx(0.5 * far, abs=0.04)  # about 3 standard errors
    assert (own[:, 3] != kind).mean() == pytest.approx(0.3 * far, abs=0.04)
    assert own[:, :2].std(axis=0) == pytest.approx(0.02 + 0.1 * far, rel=0.08)


def test_false_cones_come_at_their_rate_within_the_view(tmp_path):
    rows = np.concatenate(samples(tmp_path, 500, false_cones=2, range_min=50, range_max=60, fov=1))
    assert len(rows) / 500 == pytest.approx(2, rel=0.1)
    assert (
        np.abs(np.arctan2(rows[:, 1], rows[:, 0])).max() <= 0.5
        and np.hypot(*rows.T[:2]).min() >= 50
    )


def test_a_lidar_sees_another_vehicle_and_not_its_own():
    lidars = {"front": {"beams": 3, "fov": 1}, "rear": {"beams": 3, "fov": 1, "yaw": math.pi}}
    vehicles = {"ego": {"model": "f1tenth", "lidars": lidars}}
    vehicles["other"] = {"model": "f1tenth", "start": {"x": 3, "yaw": math.pi / 2, "speed": 1}}
    sim = Sim({"vehicles": vehicles}, "ego/front", "ego/rear")
    sim.drive(1, "other", steer=0, speed=1)
    assert sim.seen["ego/front"][0].ranges == pytest.approx([math.inf, 3 - 0.155, math.inf])
    assert np.isinf([sim.seen["ego/front"][-1].ranges, sim.seen["ego/rear"][0].ranges]).all()


def test_rate_delay_and_the_sensor_faults_apply_to_a_lidar(tmp_path):
    lidar = {"beams": 3, "rate_hz": 10, "delay_s": 0.05}
    faults = [
        {"type": f"sensor_{kind}", "sensor": "scan", "start_s": start, "duration_s": 0.2, **more}
        for kind, start, more in (
            ("outage", 0.19, {}),
            ("bias", 0.49, {"value": 1}),
            ("freeze", 0.79, {}),
        )
    ]
    car = {"model": "f1tenth", "level": "K", "start": {"speed": 1}, "lidars": {"scan": lidar}}
    sim = Sim(one_car(car, world={"map": room(tmp_path)}, faults=faults), "ego/scan")
    sim.drive(1.13, steer=0, speed=1)
    ahead = {round(scan.stamp / 1e8): scan.ranges[1] for scan in sim.seen["ego/scan"]}
    wanted = {0: 5, 1: 4.9, 4: 4.6, 5: 5.5, 6: 5.4, 7: 4.3, 8: 4.3, 9: 4.3, 10: 4.0}
    assert ahead == pytest.approx(wanted, abs=0.02)


def test_a_bag_holds_standard_messages_and_needs_no_other_file(tmp_path):
    (files := tmp_path / "files").mkdir()
    car = {"model": "f1tenth", "driver": {"path": "straight", "speed": 4}, "start": {"speed": 4}}
    car |= {"lidars": {"scan": {"x": 0.2}}, "cone_detectors": {"cones": {"range_max": 5}}}
    world = {"map": room(files), "track": write_cones(files, cone_ring()), "contact": False}
    scenario, bag = write_scenario(files, one_car(car, world=world, duration_s=2)), tmp_path / "bag"
    assert vdsim("run", scenario, "--record", bag).returncode == 0
    shutil.rmtree(files)
    (grid,), scan, cloud = (
        messages(bag, "/map"),
        *(messages(bag, f"/ego/{t}")[0] for t in ("scan", "cones")),
    )
    assert (grid.info.width, grid.info.origin.position.x, grid.header.frame_id) == (
        202,
        -5.05,
        "map",
    )
    assert (grid.data == 100).sum() == 4 * 201
    assert (scan.header.frame_id, len(scan.ranges), scan.scan_time) == (
        "ego/scan_link",
        1080,
        pytest.approx(0.025),
    )
    assert scan.angle_min + 1079 * scan.angle_increment == pytest.approx(scan.angle_max)
    assert [field.name for field in cloud.fields] == ["x", "y", "z", "class"]
    assert cloud.data.view("<f4")[:4] == pytest.approx([*CONES[1, :2], 0, 2])
    assert vdsim("report", bag, "-o", tmp_path / "report.html").returncode == 0
    again = vdsim("replay", bag, "--resimulate")
    assert again.returncode == 0, again.stdout + again.stderr


def test_lockstep_gives_the_same_scans_cones_and_crash_as_run(ros, tmp_path):
    car = {"model": "f1tenth", "driver": {"path": "straight", "speed": 4}, "start": {"speed": 4}}
    car["lidars"] = {"scan": {"preset": "lidar.hokuyo_ust10lx"}}
    car["cone_detectors"] = {"cones": {"preset": "cone_detector.standard"}}
    world = {"map": room(tmp_path), "track": write_cones(tmp_path, cone_ring()), "contact": False}
    scenario = one_car(car, world=world, duration_s=1.5)
    child = ros.up(scenario, "--lockstep", "--record", tmp_path / "nodes")
    vdsim("run", write_scenario(tmp_path, scenario, "run.yaml"), "--record", tmp_path / "run")
    assert child.wait() == 0, child.log
    for topic, field in (("/ego/scan", "ranges"), ("/ego/cones", "data"), ("/map", "data")):
        run, nodes = (
            [getattr(m, field).tobytes() for m in messages(tmp_path / bag, topic)]
            for bag in ("run", "nodes")
        )
        assert run == nodes and run
