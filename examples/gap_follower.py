#!/usr/bin/env python3
"""Lap a walled track from a lidar alone. An ordinary ROS 2 node: it needs nothing from vdsim_ros."""

import math

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState, LaserScan

WHEELBASE = 0.33  # m
CLEARANCE = 0.45  # m from the middle of the car to a wall
HORIZON = 4.0  # m, beyond which every direction is equally free


def choose(angles: np.ndarray, ranges: np.ndarray) -> tuple[float, float]:
    """Steering and speed toward the widest gap through which the whole car can go farthest."""
    seen = np.isfinite(ranges)
    points = ranges[seen] * np.exp(1j * angles[seen])
    headings = np.linspace(-1.3, 1.3, 53)
    along = points * np.exp(-1j * headings)[:, None]
    in_the_way = (np.abs(along.imag) < CLEARANCE) & (along.real > 0)
    free = np.where(in_the_way, along.real, HORIZON).min(axis=1, initial=HORIZON)
    best = np.flatnonzero(free >= free.max() - 0.2)
    widest_gap = max(np.split(best, np.flatnonzero(np.diff(best) > 1) + 1), key=len)
    heading = headings[widest_gap].mean()
    steer = math.atan(2 * WHEELBASE * math.sin(heading) / 1.3)
    return steer, float(np.clip(1.2 * free[np.abs(headings).argmin()], 2.0, 4.5))


class GapFollower(Node):
    def __init__(self) -> None:
        super().__init__("gap_follower")
        self.commands = self.create_publisher(JointState, "cmd/actuators", 10)
        self.create_subscription(LaserScan, "scan", self.answer, 10)

    def answer(self, scan: LaserScan) -> None:
        angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        steer, speed = choose(angles, np.array(scan.ranges))
        command = JointState(name=["steer", "speed"], position=[steer, speed])
        command.header.stamp = scan.header.stamp
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(GapFollower())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # a signal shuts rclpy down at any moment, and whatever call is next fails
            raise
