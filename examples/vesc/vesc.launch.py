"""F1TENTH's VESC driver, with its nodes that take `ackermann_cmd` and give `odom`."""

from pathlib import Path

from launch import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

NODES = (
    ("vesc_driver", "vesc_driver_node"),
    ("vesc_ackermann", "ackermann_to_vesc_node"),
    ("vesc_ackermann", "vesc_to_odom_node"),
)


def generate_launch_description() -> LaunchDescription:
    parameters = [Path(__file__).with_name("vesc.yaml"), {"port": LaunchConfiguration("port")}]
    return LaunchDescription(
        Node(package=package, executable=program, parameters=parameters, output="screen")
        for package, program in NODES
    )
