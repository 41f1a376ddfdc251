#!/usr/bin/env python3
"""Lap a cone track from detected cones alone. An ordinary ROS 2 node: it needs nothing from vdsim_ros."""

import math

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState, PointCloud2

YELLOW, BLUE = 1, 2
WHEELBASE = 1.55  # m
LOOKAHEAD = 5.5  # m
SPEED = 6.0  # m/s


def choose(cones: np.ndarray) -> float | None:
    """Steering toward the middle of the blue and yellow pairs ahead, or None if there are none."""
    places = cones[:, 0] + 1j * cones[:, 1]
    blue, yellow = places[cones[:, 3] == BLUE, None], places[cones[:, 3] == YELLOW]
    middles, across = (blue + yellow) / 2, blue - yellow
    paired = (np.abs(np.abs(across) - 4.2) < 1.5) & ((across * middles.conjugate()).imag > 0)
    middles = middles[paired & (np.abs(middles) < 2 * LOOKAHEAD)]
    if not len(middles):
        return None
    weights = np.exp(-(((np.abs(middles) - LOOKAHEAD) / 1.5) ** 2))
    goal = np.average(middles, weights=weights)
    return math.atan(2 * WHEELBASE * goal.imag / abs(goal) ** 2)  # pure pursuit


class ConeFollower(Node):
    def __init__(self) -> None:
        super().__init__("cone_follower")
        self.commands = self.create_publisher(JointState, "cmd/actuators", 10)
        self.create_subscription(PointCloud2, "cones", self.answer, 10)
        self.steer = 0.0

    def answer(self, cloud: PointCloud2) -> None:
        steer = choose(np.frombuffer(cloud.data, np.float32).reshape(-1, 4))
        self.steer = self.steer if steer is None else steer
        command = JointState(name=["steer", "speed"], position=[self.steer, SPEED])
        command.header.stamp = cloud.header.stamp
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(ConeFollower())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # a signal shuts rclpy down at any moment, and whatever call is next fails
            raise
