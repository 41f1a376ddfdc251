"""What is refused, the bundled scenarios, the manual's example, and the node under ROS."""

import re
from pathlib import Path

import pytest
import yaml
from formation_rigs import Journey, scenario
from helpers import Sim, vdsim, write_scenario

from vdsim_ros.core.errors import SettingError

ROOT = Path(__file__).parents[2]
MAIN = "formations.main"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({f"{MAIN}.goal": {"x": 60, "y": 0}}, f"{MAIN}.goal: (60, 0) is inside obstacle 0"),
        ({f"{MAIN}.waypoints": [{"x": 49, "y": 0}]}, "waypoints.0: (49, 0) is 1 m from obstacle 0"),
        ({"vehicles.car3.start": {"x": 1, "y": 1}}, "vehicles.car3.start: overlaps car1"),
        ({"vehicles.car3.start": {"x": 48}}, "vehicles.car3.start: overlaps obstacle 0"),
        ({f"{MAIN}.members.1": "carr2"}, "'carr2' is not in `vehicles`; did you mean 'car2'?"),
        ({f"{MAIN}.members.1": "car1"}, "members.1: 'car1' is already a member"),
        ({"formations.b": {"members": ["car3"]}}, "'car3' is already a member of formation 'main'"),
        ({"vehicles.car2.driver": {"path": "demo_circuit"}}, "'car2' has a `driver`"),
        ({"vehicles.car2.start.speed": -1}, "'car2' starts in reverse"),
        ({"vehicles.car2.commands.lateral_timeout_s": 0.02}, "'car2' would time out"),
        ({f"{MAIN}.members": []}, "members: must name at least one"),
        ({f"{MAIN}.spacing": 4}, "spacing: must be at least"),
        ({f"{MAIN}.shape": "wedge"}, "shape: must be one of"),
        ({f"{MAIN}.shape": "matrix"}, "matrix: must have a row for each of the 3"),
        ({f"{MAIN}.matrix": [[0, 0], [-12], [-24, 0]]}, "matrix.1: must be [forward, left]"),
        ({f"{MAIN}.matrix": [[0, 0], [-12, 0], [-14, 1]]}, "ahead of or behind row 1"),
        ({f"{MAIN}.loop": True}, "loop: needs at least two different places"),
    ],
)
def test_what_cannot_work_is_refused_by_name(changes, words):
    with pytest.raises(SettingError, match=re.escape(words)):
        Sim(scenario(3, goal=200, discs=[(60, 10)]), overrides=changes)


def test_a_refusal_is_exit_status_two(tmp_path):
    done = vdsim("check", write_scenario(tmp_path, scenario(1, goal=60, discs=[(60, 10)])))
    assert done.returncode == 2 and "inside obstacle 0" in done.stderr


@pytest.mark.parametrize("victim", ["obstacle 0", "parked"])
def test_contact_fails_a_run_with_no_planner_in_it(victim):
    source = {"duration_s": 4, "vehicles": {"ego": {"start": {"speed": 20}}}}
    if victim == "parked":
        source["vehicles"]["parked"] = {"start": {"x": 20, "y": 1.7}}
    else:
        source["world"] = {"obstacles": [{"x": 20, "y": 2.8, "radius": 2}]}
    result = Sim(source).run()
    assert not result.passed
    assert victim in result.checks[0].message and "ego" in result.checks[0].message


@pytest.mark.parametrize(
    "name", ["convoy", *sorted(p.stem for p in ROOT.glob("config/scenarios/formation_*.yaml"))]
)
def test_bundled_scenarios_pass(name):
    journey = Journey(name)
    assert journey.result.passed, journey.checks
    assert journey.checks["main arrival"].passed


def test_the_manuals_example_passes():
    text = (ROOT / "docs/formation.md").read_text()
    journey = Journey(yaml.safe_load(re.search(r"```yaml\n(.*?)```", text, re.S)[1]))
    assert journey.result.passed and journey.checks["main arrival"].passed


def test_lockstep_agrees_with_run_to_the_bit(ros):
    source = scenario(3, goal=60, discs=[(35 + 14j, 6)])
    source |= {"control_dt": 0.05, "checks": [{"type": "slot_error"}, {"type": "speed"}]}
    child = ros.up(source, "--lockstep")
    expected = Journey(source).result.to_dict()
    assert child.wait() == 0, child.log
    assert child.result["checks"] == expected["checks"]


def test_the_node_takes_a_goal_from_rviz(ros):
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry

    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x = "map", 20.0
    leaders = ros.collect(Odometry, "/formations/main/leader")
    child = ros.up({**scenario(2, "column"), "control_dt": 0.05, "duration_s": 9000}, "--lockstep")
    ros.repeat("/goal_pose", goal)
    ros.until(lambda: sum(message.pose.pose.position.x > 19.5 for message in leaders) > 100)
    child.stop()
    assert max(message.pose.pose.position.x for message in leaders) == pytest.approx(20, abs=0.5)
