#!/usr/bin/env python3
"""Hold the line y = 0 at 15 m/s. An ordinary ROS 2 node: it needs nothing from vdsim_ros."""

import math

import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState


class LaneKeeper(Node):
    def __init__(self) -> None:
        super().__init__("lane_keeper")
        self.commands = self.create_publisher(JointState, "cmd/actuators", 10)
        self.create_subscription(Odometry, "odom", self.answer, 10)

    def answer(self, odom: Odometry) -> None:
        pose = odom.pose.pose
        yaw = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
        steer = -0.03 * pose.position.y - 0.5 * math.sin(yaw)
        command = JointState(name=["steer", "speed"], position=[steer, 15.0])
        command.header.stamp = odom.header.stamp  # this is all that lockstep asks for
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(LaneKeeper())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # a signal shuts rclpy down at any moment, and whatever call is next fails
            raise
