"""ros2_control with an Ackermann controller, which takes a TwistStamped on its `reference`."""

from pathlib import Path

from launch import LaunchDescription
from launch_ros.actions import Node

HERE = Path(__file__).parent
STEERING = "ackermann_steering_controller"


def generate_launch_description() -> LaunchDescription:
    description = {"robot_description": (HERE / "car.urdf").read_text(), "use_sim_time": True}
    return LaunchDescription(
        [
            Node(  # controller_manager reads the URDF from its topic
                package="robot_state_publisher",
                executable="robot_state_publisher",
                parameters=[description],
            ),
            Node(
                package="controller_manager",
                executable="ros2_control_node",
                parameters=[HERE / "controllers.yaml"],
                output="screen",
            ),
            Node(
                package="controller_manager",
                executable="spawner",
                arguments=[
                    *("joint_state_broadcaster", STEERING),
                    *("--param-file", str(HERE / "controllers.yaml")),
                    *("--switch-timeout", "60"),  # a switch waits for the simulator's first tick
                    *("--controller-ros-args", f"-r /{STEERING}/tf_odometry:=/tf"),
                ],
                output="screen",
            ),
        ]
    )
