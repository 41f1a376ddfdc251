"""The examples for other people's programs, against those programs. Each skips where they are missing."""

import re
import subprocess
from pathlib import Path

import pytest
from helpers import require_packages, vdsim

EXAMPLES = Path(__file__).parents[2] / "examples"
NAV2 = ("nav2_amcl", "nav2_bt_navigator", "nav2_behaviors", "nav2_collision_monitor")
NEEDS = {
    "nav2/scenario": (*NAV2, "nav2_smac_planner", "nav2_regulated_pure_pursuit_controller"),
    "nav2/diff_drive": (*NAV2, "nav2_bringup", "nav2_mppi_controller"),
    "robot_localization/scenario": ("robot_localization",),
    "ros2_control/scenario": (
        "ackermann_steering_controller",
        "joint_state_topic_hardware_interface",
        "robot_state_publisher",
    ),
    "vesc/scenario": ("vesc_driver", "vesc_ackermann"),
}


@pytest.mark.parametrize("name", NEEDS)
def test_an_example_passes_and_repeats_on_virtual_time(ros, name):
    require_packages("ros2launch", *NEEDS[name])
    arm = ["--arm"] * name.startswith("vesc")
    stack = ros.up(EXAMPLES / f"{name}.yaml", "--virtual-time", "--repeat=2", *arm)
    assert stack.wait(1800) == 0, stack.log + stack.output


def test_stock_nav2_takes_a_robot_among_the_boxes_of_its_depot_alike_in_three_runs(ros):
    require_packages("ros2launch", *NEEDS["nav2/diff_drive"])
    share = subprocess.check_output(["ros2", "pkg", "prefix", "--share", "nav2_bringup"], text=True)
    goals = {1: (5, -1, 0), 2: (9.7, -3.6, 0), 3: (12, 0.8, 1.57)}
    changes = [
        f"--set=steps.{n}.goal={{x: {x}, y: {y}, yaw: {a}}}" for n, (x, y, a) in goals.items()
    ]
    changes += [f"--set=world.map={share.strip()}/maps/depot.yaml", "--virtual-time", "--repeat=3"]
    stack = ros.up(EXAMPLES / "nav2" / "diff_drive.yaml", *changes)
    assert stack.wait(1800) == 0 and "all 3 runs were alike" in stack.output, stack.output


def test_a_goal_inside_a_wall_is_given_up_and_the_bag_has_the_plan_and_a_listed_topic(ros):
    require_packages("ros2launch", *NEEDS["nav2/scenario"])
    steps = "--set=steps=[{name: first, goal: {x: 3, y: 0}}, {goal: {x: 0, y: 4}}]"
    more = ("--set=ros.record=[amcl_pose, particle_cloud]", "--record=bag", "--virtual-time")
    stack = ros.up(EXAMPLES / "nav2" / "scenario.yaml", steps, *more)
    assert stack.wait(900) == 1 and "its goal was given up by Nav2 (error" in stack.output
    listed = vdsim("info", ros.folder / "bag").stdout
    for topic in ("/plan", "/plant/goals", "/amcl_pose", "/particle_cloud"):
        assert re.search(rf"{topic}\s+\S+\s+[1-9]", listed), listed


def test_a_reset_takes_the_goal_back_and_sends_it_again(ros):
    require_packages("ros2launch", *NEEDS["nav2/scenario"])
    from diagnostic_msgs.msg import DiagnosticArray
    from std_srvs.srv import Trigger

    goals = ros.collect(DiagnosticArray, "/plant/goals")
    changes = ("--set=steps=[{goal: {x: 4, y: 0}, timeout_s: 200}]", "--set=checks=[]")
    stack = ros.up(EXAMPLES / "nav2" / "scenario.yaml", *changes, "--set=ros.start_timeout_s=200")
    ros.until(lambda: goals, 300)
    assert ros.call(Trigger, "/plant/reset").success
    ros.until(lambda: stack.process.poll() is not None, 300)
    assert stack.wait() == 0 and "the plant was reset" in stack.output, stack.output
    assert [len(report.status) for report in goals] == [1, 0, 1, 1]
    (log,) = (ros.folder / "log").glob("vdsim_nav2*")
    assert "Goal canceled" in log.read_text()
