from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    stack = PathJoinSubstitution([FindPackageShare("vdsim_ros"), "launch", "stack.launch.py"])
    scenario = str(Path(__file__).parents[1] / "scenarios" / "lane.yaml")
    arguments = {"scenario": scenario, "lockstep": "true"}
    return LaunchDescription([IncludeLaunchDescription(stack, launch_arguments=arguments.items())])
