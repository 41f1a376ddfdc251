"""Names, types and frames under an interface, against what other programs' sources expect."""

import importlib.metadata
import math
from pathlib import Path

import pytest
import yaml
from helpers import Sim, one_car, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core import values
from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.plant.plant import Plant
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.view import write_report

EXAMPLES = Path(__file__).parents[2] / "examples"
INDOORS = {"map": "indoor_circuit", "track": "indoor_circuit"}
WHEEL_READER = {
    "protocol": "text",
    "mode": "controller",
    "send": {"state": {"line": "{rear_left_speed}"}},
    "receive": {"command": {"line": "{throttle}"}},
}


class Outside:
    """A scenario's topics and transforms, as another node sees them."""

    def __init__(self, scenario, namespace=""):
        self.sim = sim = Sim(scenario, "/tf", "/tf_static")
        names = Namespace(namespace, sim.plant.setup.names)

        def table(topics):
            return {
                names.topic(t.name): (
                    TYPE_NAMES[t.kind].rpartition("/")[2],
                    names.frame(t.frame),
                    names.frame(t.child_frame),
                )
                for t in topics
            }

        self.published, self.taken = table(sim.runner.topics.values()), table(sim.plant.inputs)
        self.latched = {names.topic(t.name) for t in sim.runner.topics.values() if t.latched}
        sim.runner.answer()
        messages = sim.seen["/tf"] + sim.seen["/tf_static"]
        self.parents = {
            names.frame(link.child): names.frame(link.parent)
            for m in messages
            for link in m.transforms
        }


def racer(**entry):
    return {"model": "f1tenth", "interface": "f1tenth", **entry}


def test_f1tenth_has_the_topics_and_frames_of_the_gyms_bridge_for_both_cars():
    outside = Outside({"world": INDOORS, "vehicles": {"me": racer(), "rival": racer()}})
    ego, opp = (
        ("Odometry", "map", "ego_racecar/base_link"),
        ("Odometry", "map", "opp_racecar/base_link"),
    )
    assert {
        "/scan": ("LaserScan", "ego_racecar/laser", ""),
        "/opp_scan": ("LaserScan", "opp_racecar/laser", ""),
        "/ego_racecar/odom": ego,
        "/ego_racecar/opp_odom": opp,
        "/opp_racecar/odom": opp,
        "/opp_racecar/opp_odom": ego,
        "/map": ("OccupancyGrid", "map", ""),
    }.items() <= outside.published.items()
    assert {name: kind for name, (kind, _, _) in outside.taken.items() if name.count("/") == 1} == {
        "/drive": "AckermannDriveStamped",
        "/opp_drive": "AckermannDriveStamped",
        "/cmd_vel": "Twist",
        "/initialpose": "PoseWithCovarianceStamped",
        "/goal_pose": "PoseStamped",
    }
    assert {"/map", "/ego_robot_description", "/opp_robot_description"} <= outside.latched
    assert {
        "ego_racecar/base_link": "map",
        "ego_racecar/laser": "ego_racecar/base_link",
        "ego_racecar/front_left_wheel": "ego_racecar/front_left_hinge",
        "opp_racecar/base_link": "map",
    }.items() <= outside.parents.items()


def test_an_f1tenth_scan_reads_thirty_metres_for_a_miss_and_a_command_never_times_out():
    sim = Sim(one_car(racer(lidars={"front": {"beams": 9, "range_max": 30}})), "ego/front")
    sim.plant.receive("ego/cmd/drive", values.Drive(0, 0.0, 2.0))
    assert sim.drive(4).vx == pytest.approx(2, abs=0.1)
    assert set(sim.seen["ego/front"][-1].ranges) == {30.0}
    assert sim.plant.setup.names.topic("ego/front") == "scan"


@pytest.mark.parametrize(
    ("distro", "kind"), [("humble", "Twist"), ("jazzy", "Twist"), ("kilted", "TwistStamped")]
)
def test_cmd_vel_has_the_type_of_the_ros_release(monkeypatch, distro, kind):
    monkeypatch.setenv("ROS_DISTRO", distro)
    assert Outside(one_car({"interface": "nav2"})).taken["/cmd_vel"][0] == kind


@pytest.mark.parametrize(("version", "kind"), [("7.1.6", "Twist"), ("9.1.2", "TwistStamped")])
def test_on_the_wheels_the_version_of_rclpy_tells_the_release(monkeypatch, tmp_path, version, kind):
    (folder := tmp_path / f"ros_rclpy-{version}.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: ros-rclpy\nVersion: {version}\n")
    wheels = [importlib.metadata.Distribution.at(folder)]
    monkeypatch.delenv("ROS_DISTRO", raising=False)
    monkeypatch.setattr(importlib.metadata, "distributions", lambda **_: wheels)
    assert Outside(one_car({"interface": "nav2"})).taken["/cmd_vel"][0] == kind


def test_nav2_is_told_the_cars_outline_start_and_turning_circle():
    plant = Plant(load_scenario(EXAMPLES / "nav2" / "scenario.yaml"))
    config = yaml.safe_load((EXAMPLES / "nav2" / "car.yaml").read_text())
    layout, car = plant.simulation.layouts[0], plant.truth("robot")
    tail, nose = (layout.body_center + side * layout.length / 2 for side in (-1, 1))
    outline = [tail, -layout.width / 2, nose, layout.width / 2]
    for costmap in ("local_costmap", "global_costmap"):
        points = yaml.safe_load(config[costmap][costmap]["ros__parameters"]["footprint"])
        assert [*min(points), *max(points)] == pytest.approx(outline, abs=1e-3)
    start = config["amcl"]["ros__parameters"]["initial_pose"]
    assert start == pytest.approx(
        dict(zip(("x", "y", "yaw"), (*car.xy, car.yaw), strict=True)), abs=0.01
    )
    radius = config["planner_server"]["ros__parameters"]["GridBased"]["minimum_turning_radius"]
    assert radius > layout.wheelbase / math.tan(layout.max_steer)


def test_a_namespace_goes_in_front_of_an_interfaces_names():
    outside = Outside(one_car(racer()), "team")
    assert outside.published["/team/scan"] == ("LaserScan", "team/ego_racecar/laser", "")


def test_a_bag_under_an_interface_has_its_names_and_is_reported_and_resimulated(tmp_path):
    names = {"truth/odom": "ground_truth", "cmd/applied": "applied"}
    entry = racer(driver={"track": True}, interface={"preset": "f1tenth", "topics": names})
    assert run_scenario(one_car(entry, world=INDOORS, duration_s=1), record=tmp_path / "bag").passed
    recorded = {channel.name for channel, _, _ in Bag(tmp_path / "bag").messages()}
    assert {
        "/scan",
        "/ego_racecar/odom",
        "/ground_truth",
    } <= recorded and "/ego/odom" not in recorded
    rerun = Resimulation(Bag(tmp_path / "bag")).run()
    assert rerun["identical"] and rerun["vehicles"]["ego"]["ticks"] == 101
    assert write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]["tracks"]


def test_a_pose_request_moves_one_car_to_rest_and_the_bag_resimulates(tmp_path):
    from vdsim_ros.bags.recording import Recording

    sim = Sim({"vehicles": {"ego": racer(), "rival": racer(start={"y": 5})}})
    recording = Recording(tmp_path / "bag", sim.runner)
    sim.drive(0.5, speed=2.0)
    sim.runner.answer()
    north = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))
    sim.plant.receive("ego/set_pose", values.UncertainPose(0, (7.0, 8.0, 0.0), north, "map"))
    car = sim.truth()
    assert (car.x, car.y, car.yaw, car.vx) == pytest.approx((7, 8, math.pi / 2, 0))
    sim.plant.advance()
    assert sim.drive(1.5, speed=2.0).y > 9 and sim.truth(1).y == pytest.approx(5)
    for bad in ((math.nan, 0.0, 0.0), north, "map"), ((0.0, 0.0, 0.0), north, "laser"):
        sim.plant.receive("ego/set_pose", values.UncertainPose(0, *bad))
    assert sim.plant.vehicles["ego"].arbiter.refused == 2 and sim.truth().y > 9
    recording.close()
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]


def test_a_users_own_file_lies_beside_the_scenario(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "topics: {cmd_vel: /base/twist}\ntwist_type: plain\ntimeout_s: 0.2"
    )
    outside = Outside(write_scenario(tmp_path, one_car({"interface": "mine.yaml"})))
    assert outside.taken["/base/twist"][0] == "Twist"
    assert outside.sim.plant.setup.scenario.vehicles["ego"].commands.lateral_timeout_s == 0.2


@pytest.mark.parametrize(
    ("vehicles", "words"),
    [
        ({"a": {"interface": "f1tent"}}, "did you mean 'f1tenth'"),
        (
            {"a": {"interface": {"topics": {"odm": "x"}}}},
            "topics.odm: is not one of the vehicle's topics; did you mean 'odom'",
        ),
        (
            {"a": {"interface": {"frames": {"imu": "x"}}}},
            "frames.imu: is not one of the vehicle's frames",
        ),
        (
            {"a": {"interface": {"joints": {"stear": "x"}}}},
            "joints.stear: is not one of the vehicle's joints",
        ),
        ({"a": {"interface": {"topics": {"odom": "my odom"}}}}, "must be a ROS name"),
        ({"a": {"interface": {"topics": {"odom": "x", "imu": "/x"}}}}, "the same name, 'x'"),
        ({"a": {"interface": {"topics": {"odom": "verdicts"}}}}, "the same name, 'verdicts'"),
        (
            {"a": {"interface": "nav2"}, "b": {"interface": "nav2", "start": {"y": 9}}},
            "the same name",
        ),
        ({"a": {"interface": {"second": {"footprint": True}}}}, "only in an interface file"),
        (
            {"a": {"interface": {"joints": {"rear_left_wheel": "x"}}, "hardware": WHEEL_READER}},
            "joints.rear_left_wheel: must keep its name",
        ),
        (
            {
                "a": {
                    "interface": {"joints": {"azimuth": "pan"}},
                    "turret": {"gun": "rotary_autocannon"},
                }
            },
            "joints.azimuth: must keep its name",
        ),
    ],
)
def test_a_name_for_nothing_or_for_two_things_is_refused(vehicles, words):
    with pytest.raises(InputError, match=words):
        Runner(load_scenario({"vehicles": vehicles}))
