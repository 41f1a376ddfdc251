"""Nodes that were written for another simulator: their names, their habits and their mistakes."""

import json
import re
from pathlib import Path

import pytest
from helpers import one_car, vdsim, write_scenario

NODE = Path(__file__).with_name("plain_node.py")
INDOORS = {"map": "indoor_circuit", "track": "indoor_circuit"}


def scenario(habit, twist_type="plain", top=None, **controller):
    interface = {"preset": "nav2", "twist_type": twist_type}
    entry = {"model": "f1tenth", "sensors": "sensors.standard", "interface": interface}
    mine = {"command": f"{{python}} {NODE} {habit}", **controller}
    return one_car(entry, world=INDOORS, duration_s=1.5, controllers={"mine": mine}) | (top or {})


@pytest.mark.parametrize(
    "given",
    [
        scenario("scan", reads="/scan"),
        scenario("clock_stamps", "stamped", reads="joint_states"),
        scenario("timer", reads="clock", period_s=0.025),
    ],
    ids=["unstamped and best-effort", "stamps with its clock", "timer"],
)
def test_a_node_that_was_not_written_for_lockstep_repeats_to_the_bit(ros, given):
    given["checks"] = [{"type": "speed", "min": 0.5, "after_s": 1.4}]
    results = []
    for _ in range(2):
        stack = ros.up(given, "--lockstep")
        assert stack.wait() == 0, stack.log + stack.output
        results.append(stack.result["checks"])
    assert results[0] == results[1] and "chatter" not in stack.log
    assert (
        "chatter" in Path(re.search(r"mine writes its output to (\S+)", stack.log)[1]).read_text()
    )


def test_an_outage_of_the_sensor_that_a_node_reads_is_not_held_against_it(ros):
    outage = {"type": "sensor_outage", "sensor": "scan", "start_s": 0.3, "duration_s": 0.9}
    stack = ros.up(scenario("scan", top={"faults": [outage]}, reads="scan"), "--lockstep")
    assert stack.wait() == 0 and "a fault" in json.dumps(stack.result["evidence"]), stack.output


def test_a_node_that_crashes_is_named_with_the_end_of_its_log(ros):
    stack = ros.up(scenario("crashes", reads="scan"), "--lockstep")
    assert stack.process.wait(200) == 1
    assert (
        "mine exited with status 1" in stack.result["error"]
        and "my own fault" in stack.result["error"]
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            scenario("scan", "stamped", reads="scan"),
            "set vehicles.ego.commands.stamped_twist to false",
        ),
        (
            scenario("scan"),
            "mine counts once it subscribes to /ego/odom, or controllers.mine.reads",
        ),
    ],
    ids=["wrong type", "no reads"],
)
def test_a_wait_for_a_node_says_what_it_lacks(ros, given, words):
    stack = ros.up(given | {"ros": {"start_timeout_s": 60}}, "--lockstep")
    ros.until(lambda: words in stack.log)
    assert stack.stop() == 1


def test_a_topic_that_the_plant_does_not_publish_cannot_be_read(tmp_path):
    done = vdsim("check", write_scenario(tmp_path, scenario("scan", reads="scna")))
    assert done.returncode == 2 and "controllers.mine.reads: must be a topic" in done.stderr
    assert "did you mean 'scan'" in done.stderr


def test_in_real_time_a_wrong_type_is_named_and_a_late_viewer_gets_the_scenery_at_once(ros):
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from nav_msgs.msg import Odometry
    from std_msgs.msg import Float32
    from visualization_msgs.msg import MarkerArray

    world = {"obstacles": [{"x": 9, "y": 9, "radius": 1}]}
    entry = {"model": "f1tenth", "interface": "f1tenth"}
    stack = ros.up(one_car(entry, world=world, ros={"real_time_factor": 0.05}))
    odom, reports = (
        ros.collect(Odometry, "/ego_racecar/odom"),
        ros.collect(DiagnosticArray, "/diagnostics"),
    )
    ros.until(lambda: len(odom) > 3)
    markers = ros.collect(MarkerArray, "/markers")
    ros.until(lambda: any("obstacle" in m.ns for array in markers for m in array.markers))
    assert odom[-1].header.stamp.sec < 4 and odom[-1].child_frame_id == "ego_racecar/base_link"
    ros.repeat("/ego/cmd/steer", Float32(data=0.1))
    words = "/ego/cmd/steer takes std_msgs/msg/Float64, but bench publishes std_msgs/msg/Float32"
    ros.until(lambda: any(s.message == words for report in reports for s in report.status))
    pose = PoseWithCovarianceStamped()
    pose.pose.pose.position.x = 3.0
    ros.repeat("/initialpose", pose, period_s=0.5)
    ros.until(lambda: odom[-1].pose.pose.position.x == pytest.approx(3))
    assert stack.stop() == 0


def test_the_example_packages_node_passes_its_scenario_and_an_estimate_is_checked(ros, request):
    package = request.config.rootpath / "examples" / "my_controller"
    ros.environment["PYTHONPATH"] = f"{package}:{ros.environment.get('PYTHONPATH', '')}"
    estimate = "--set=checks=[{type: path_error, path: straight, max: 0.3, after_s: 4},"
    estimate += " {type: estimate_error, topic: ekf, max: 1, after_s: 5}]"
    from nav_msgs.msg import Odometry

    relay = ros.node.create_publisher(Odometry, "/ekf", 100)
    ros.node.create_subscription(Odometry, "/ego/wheel/odom", relay.publish, 100)
    stack = ros.up(package / "scenarios" / "lane.yaml", estimate)
    ros.until(lambda: stack.process.poll() is not None)
    assert stack.wait() == 0 and stack.result["checks"][1]["value"] > 0, stack.log + stack.output


@pytest.mark.parametrize("name", ["gap_follower", "cone_follower", "cloud_follower"])
def test_an_example_node_laps_from_its_sensor_alone(ros, request, name):
    stack = ros.up(request.config.rootpath / "examples" / f"{name}.yaml", "--lockstep")
    assert stack.wait() == 0, stack.log + stack.output
    assert any(one["type"].endswith("lap_time") and one["value"] for one in stack.result["checks"])
