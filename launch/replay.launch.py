"""Publish a bag with /clock: ros2 launch vdsim_ros replay.launch.py bag:=DIR"""

import os
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.launching import is_on, rviz_action
from vdsim_ros.ros.reach import choose_reach
from vdsim_ros.view.live.address import launch_address

ARGUMENTS = [
    ("bag", None, "A rosbag2 folder, or one .mcap or .db3 file"),
    ("rate", "1", "Times real time"),
    ("start", "0", "Seconds into the bag"),
    ("loop", "false", "Start again at the end"),
    ("topics", "", "Only these topics or patterns, with spaces between them"),
    ("exclude", "", "Not these topics or patterns"),
    ("wait_for", "", "Start once these topics have a subscriber"),
    ("clock", "true", "Publish /clock"),
    ("network", "false", "Let other computers hear the replay"),
    ("view", "false", "Serve the live page: true, or [HOST:]PORT"),
    ("rviz", "false", "Start RViz too"),
    ("namespace", "", "Under which the bag was recorded, for RViz"),
]


def end_with_replay(event: Any, context: LaunchContext) -> list[Any]:
    if context.is_shutdown:
        return []
    if event.returncode:
        raise RuntimeError(f"the replay exited with status {event.returncode}")
    return [Shutdown(reason="the bag is over")]


def replay_actions(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    bag = os.path.abspath(os.path.expanduser(given["bag"]))
    words = [bag, f"--rate={given['rate']}", f"--start={given['start']}"]
    for name, flag in (("topics", "--topic"), ("exclude", "--exclude"), ("wait_for", "--wait-for")):
        words += [f"{flag}={topic}" for topic in given[name].split()]
    words += ["--loop"] * is_on(given, "loop") + ["--no-clock"] * (not is_on(given, "clock"))
    network = is_on(given, "network")
    words += ["--network"] * network
    if address := launch_address(given["view"]):
        words.append(f"--view={address}")
    node = Node(
        package="vdsim_ros",
        executable="replay",
        arguments=words,
        output="screen",
        on_exit=end_with_replay,
    )
    if not is_on(given, "rviz"):
        return [node]
    reach = choose_reach(os.environ, network=network, hazardous=True)
    return [node, rviz_action(Namespace(given["namespace"]), reach.variables)]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(n, default_value=d, description=text) for n, d, text in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=replay_actions)])
