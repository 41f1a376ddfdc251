"""Two filters and navsat_transform: one filter is smooth and drifts, and the other follows the GNSS."""

from pathlib import Path

from launch import LaunchDescription
from launch_ros.actions import Node

NODES = (  # each with its program, and its name for the topic odometry/filtered
    ("ekf_odom", "ekf_node", "odometry/local"),
    ("ekf_map", "ekf_node", "odometry/global"),
    ("navsat_transform", "navsat_transform_node", "odometry/global"),
)
SENSORS = [("gps/fix", "ego/gnss/fix")]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        Node(
            package="robot_localization",
            executable=program,
            name=name,
            parameters=[Path(__file__).with_name("ekf.yaml"), {"use_sim_time": True}],
            remappings=[("odometry/filtered", filtered), *SENSORS],
            output="screen",
        )
        for name, program, filtered in NODES
    )
