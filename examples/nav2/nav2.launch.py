"""Nav2's servers for driving to a pose. The simulator publishes the map, so there is no map server."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

SERVERS = {  # in the order in which they are activated
    "amcl": "nav2_amcl",
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "behavior_server": "nav2_behaviors",
    "velocity_smoother": "nav2_velocity_smoother",
    "collision_monitor": "nav2_collision_monitor",
    "bt_navigator": "nav2_bt_navigator",
}
BEFORE_THE_SMOOTHER = ("controller_server", "behavior_server", "velocity_smoother")


def servers(context: LaunchContext) -> list[Node]:
    params, tree = (LaunchConfiguration(name).perform(context) for name in ("params", "tree"))
    shared = {"use_sim_time": True}
    if tree:
        shared["default_nav_to_pose_bt_xml"] = str(Path(tree).resolve())
    nodes = [
        Node(
            package=package,
            executable=name,
            parameters=[str(Path(params).resolve(strict=True)), shared],
            remappings=[("cmd_vel", "cmd_vel_nav")] if name in BEFORE_THE_SMOOTHER else [],
            output="screen",
        )
        for name, package in SERVERS.items()
    ]
    manager = Node(
        package="nav2_lifecycle_manager",
        executable="lifecycle_manager",
        parameters=[{"autostart": True, "node_names": list(SERVERS)}],
        output="screen",
    )
    return [*nodes, manager]


def generate_launch_description() -> LaunchDescription:
    stock = PathJoinSubstitution([FindPackageShare("nav2_bringup"), "params", "nav2_params.yaml"])
    return LaunchDescription(
        [
            DeclareLaunchArgument("params", default_value=stock, description="Nav2's parameters"),
            DeclareLaunchArgument("tree", default_value="", description="A behaviour tree"),
            OpaqueFunction(function=servers),
        ]
    )
