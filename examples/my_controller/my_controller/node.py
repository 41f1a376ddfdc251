"""The control law as a node."""

import contextlib
import math

import rclpy
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import JointState

from my_controller.law import keep_lane


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("lane_keeper")
    commands = node.create_publisher(JointState, "/ego/cmd/actuators", 10)

    def answer(odom: Odometry) -> None:
        pose = odom.pose.pose
        named = keep_lane(pose.position.y, 2 * math.atan2(pose.orientation.z, pose.orientation.w))
        commands.publish(JointState(name=list(named), position=list(named.values())))

    node.create_subscription(Odometry, "/ego/odom", answer, 10)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):  # the run is over
        rclpy.spin(node)


if __name__ == "__main__":
    main()
