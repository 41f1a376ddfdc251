"""What users stored with any format must open whole in every later version.

A later version may correct a result, so nothing here compares its physics with the stored to the bit.
"""

import json
import math
from pathlib import Path

import pytest
from helpers import vdsim

import vdsim_ros
from vdsim_ros.analysis.sweep.journal import read_rows
from vdsim_ros.analysis.sweep.tables import tabulate
from vdsim_ros.view import write_report

STORED, SCRIPTED = map(Path(__file__).with_name, ("format_1", "format_2"))


def stored_session():
    """The session whose snapshot is stored, one second after a start at 10 m/s."""
    sensors = {"preset": "sensors.standard", "sensor_delay_s": 0.03}
    return vdsim_ros.make_sim_session(
        STORED / "vehicle.yaml", None, "L3", sensors, STORED / "actuator.yaml", reaction_time_s=0.1
    )


def test_a_scenario_with_its_vehicle_preset_and_tables():
    ego = json.loads(vdsim("check", STORED / "scenario.yaml", "--json").stdout)["vehicles"]["ego"]
    assert (ego["model"]["mass"], ego["model"]["axles"]["rear"]["x"]) == (1650, -1.6)
    assert (ego["actuator"]["steer"]["tau_s"], ego["actuator"]["steer"]["dead_time_s"]) == (
        0.05,
        0.1,
    )
    assert vdsim_ros.run_scenario(STORED / "scenario.yaml").passed


def test_a_snapshot():
    session = stored_session()
    session.restore(vdsim_ros.Snapshot.load(STORED / "snapshot.npz"))
    assert session.state()[:5] == pytest.approx(json.loads((STORED / "snapshot.json").read_text()))
    session.tick(1500)  # the path and the speed that it was holding are in the snapshot too
    assert (session.state().y, session.state().vx) == pytest.approx((5, 8), abs=0.2)


def test_a_bag(tmp_path):
    info = json.loads(vdsim("info", STORED / "bag", "--json").stdout)
    assert info["messages"] == 609
    assert vdsim("replay", STORED / "bag", "--resimulate", "--tolerance", 0.05).returncode == 0
    assert vdsim("report", STORED / "bag", "-o", tmp_path / "page.html").returncode == 0
    assert "ego path_error" in (tmp_path / "page.html").read_text()


def test_a_sweeps_results():
    header, lines = tabulate(read_rows(STORED / "results.jsonl"))
    assert header[:3] == ["seed", "passed", "ego path_error"]
    assert [line[:2] for line in lines] == [[3, True], [4, True]]


def detailed_session():
    """The session whose snapshot is stored, half a second after a start at 5 m/s."""
    terrain = {"heights": STORED / "detailed" / "ground.png", "resolution": 10, "height": 2}
    return vdsim_ros.make_sim_session(
        STORED / "detailed" / "vehicle.yaml", level="L3", world={"terrain": terrain}
    )


def test_a_snapshot_of_a_detailed_vehicle():
    session = detailed_session()
    session.restore(vdsim_ros.Snapshot.load(STORED / "detailed" / "snapshot.npz"))
    assert 0.79 < session.battery().charge < 0.8 and session.tires()[3].temperature > 50
    session.tick(1000)
    assert session.state().vx == pytest.approx(8, abs=0.2)


def test_a_bag_with_terrain_a_tyre_file_and_a_battery():
    done = vdsim("replay", STORED / "detailed" / "bag", "--resimulate", "--json")
    assert json.loads(done.stdout)["vehicles"]["ego"]["largest_m"] < 0.05


def test_a_scenario_with_a_map_a_track_an_interface_and_a_dbc():
    result = vdsim_ros.run_scenario(STORED / "racing" / "scenario.yaml")
    assert result.passed and [check.type for check in result.checks] == [
        "cones_hit",
        "contact",
        "link",
    ]


def test_a_bag_with_a_map_scans_cones_and_can_frames(tmp_path):
    bag = STORED / "racing" / "bag"
    assert json.loads(vdsim("info", bag, "--json").stdout)["messages"] == 495
    assert vdsim("replay", bag, "--resimulate", "--tolerance", 0.05).returncode == 0
    assert vdsim("report", bag, "-o", tmp_path / "page.html").returncode == 0


def test_a_snapshot_with_a_lidar_and_cones():
    world = {"map": STORED / "racing" / "room.yaml", "track": STORED / "racing" / "cones.csv"}
    lidar = {"beams": 19, "fov": 3.1416, "noise_std": 0.01}
    session = vdsim_ros.make_sim_session("f1tenth", world=world, lidars={"scan": lidar})
    session.restore(vdsim_ros.Snapshot.load(STORED / "racing" / "snapshot.npz"))
    assert session.state().x == pytest.approx(0.279, abs=1e-3)
    assert session.scan("scan")[[0, 9, 18]] == pytest.approx([4.5, 14.22, 14.5], abs=0.04)


def test_a_bag_with_steps_and_actors(tmp_path):
    assert vdsim("replay", SCRIPTED / "bag", "--resimulate", "--tolerance", 0.05).returncode == 0
    assert vdsim("report", SCRIPTED / "bag", "-o", tmp_path / "page.html").returncode == 0
    assert "step slow is taken" in (tmp_path / "page.html").read_text()


def test_a_scenario_with_cases_and_the_result_of_its_suite(tmp_path):
    given = [SCRIPTED / "scenario.yaml", "--baseline", SCRIPTED, "--jobs", 1, "--json"]
    result = json.loads(vdsim("test", *given, cwd=tmp_path).stdout)
    assert result["summary"] == "2 of 2 cases passed"
    assert not {"new", "gone"} & {how for how, _, _ in result["changes"]}


def test_a_bag_with_a_goal_its_plan_and_a_users_topic(tmp_path):
    assert (
        vdsim("replay", SCRIPTED / "goal_bag", "--resimulate", "--tolerance", 0.05).returncode == 0
    )
    content = write_report(SCRIPTED / "goal_bag", tmp_path / "page.html")
    states = content["drawing"]["states"]
    assert [state["place"] for state in states["goal robot"]] == [(1.5, 0, 0), None]
    assert states["plan robot"][0]["line"][-1] == pytest.approx((1.5, 0), abs=0.1)
    assert states["plan robot"][-1]["line"] == []
    assert (
        vdsim("info", SCRIPTED / "goal_bag", "--csv", tmp_path, "--topic", "/amcl_pose").returncode
        == 0
    )
    assert len((tmp_path / "amcl_pose.csv").read_text().splitlines()) == 6


def test_a_scenario_a_bag_and_a_snapshot_of_a_robot_with_rings(tmp_path):
    assert vdsim_ros.run_scenario(SCRIPTED / "robot.yaml").passed
    assert (
        vdsim("replay", SCRIPTED / "robot_bag", "--resimulate", "--tolerance", 0.05).returncode == 0
    )
    (seen,) = write_report(SCRIPTED / "robot_bag", tmp_path / "page.html")["drawing"]["seen"]
    assert seen["name"] == "top" and seen["frames"]
    lidar = {"beams": 16, "fov": 1, "rings": 4, "vertical_fov": [-0.2, 0.2], "z": 0.3}
    sensors = {"wheel_speed": {"teeth": 48}}
    session = vdsim_ros.make_sim_session("diff_drive", sensors=sensors, lidars={"top": lidar})
    session.restore(vdsim_ros.Snapshot.load(SCRIPTED / "robot.npz"))
    assert session.scan("top")[0] == pytest.approx([0.3 / math.sin(0.2)] * 16, abs=0.03)
    yaw = session.state().yaw
    session.tick()
    assert session.state().yaw - yaw == pytest.approx(0.005, rel=0.05) and yaw > 0.4
