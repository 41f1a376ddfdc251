#!/usr/bin/env python3
"""Find the cones in a lidar's cloud, and lap between them. It needs nothing from vdsim_ros."""

import math

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState, PointCloud2

WHEELBASE = 1.55  # m
MOUNT = 0.5  # m, from the rear axle forward to the lidar
LOOKAHEAD, FARTHEST = 5.5, 14.0  # m
SPEED = 8.0  # m/s


def read_points(cloud: PointCloud2) -> np.ndarray:
    """Rows of x, y and z, without the misses."""
    offsets = {field.name: field.offset for field in cloud.fields}
    count, step = cloud.height * cloud.width, cloud.point_step
    rows = np.stack([np.ndarray(count, "<f4", cloud.data, offsets[k], step) for k in "xyz"], 1)
    return rows[np.isfinite(rows[:, 0])]


def find_cones(points: np.ndarray) -> np.ndarray:
    """Their places as x + iy: clusters of points a little above the plane that fits the ground."""
    x, y, z = points[(points[:, 0] > 0) & (np.hypot(points[:, 0], points[:, 1]) < FARTHEST)].T
    terms = np.c_[x, y, np.ones(len(x))]
    heights = z - terms @ np.linalg.lstsq(terms, z, rcond=None)[0]
    places, cones = (x + 1j * y)[(heights > 0.04) & (heights < 0.6)], []
    while len(places):
        same = np.abs(places - places[0]) < 0.4
        cones.append(places[same].mean())
        places = places[~same]
    return np.array(cones, complex) + MOUNT


def choose(cones: np.ndarray) -> float | None:
    """Steering toward the middle of the gates ahead, or None if there are none.

    A cloud shows no colours. So a gate is any two cones a track's width apart, square to the arc that leads
    between them, with no other cone near their middle.
    """
    one, other = (cones[index] for index in np.triu_indices(len(cones), 1))
    middles, across = (one + other) / 2, one - other
    square = np.abs(np.cos(np.angle(across) - 2 * np.angle(middles))) < 0.6
    free = np.abs(middles[:, None] - cones).min(axis=1, initial=np.inf) > 0.42 * np.abs(across)
    middles = middles[square & free & (np.abs(np.abs(across) - 4.3) < 1.5)]
    if not len(middles):
        return None
    weights = np.exp(-(((np.abs(middles) - LOOKAHEAD) / 1.5) ** 2))
    goal = np.average(middles, weights=weights)
    return math.atan(2 * WHEELBASE * goal.imag / abs(goal) ** 2)  # pure pursuit


class CloudFollower(Node):
    def __init__(self) -> None:
        super().__init__("cloud_follower")
        self.commands = self.create_publisher(JointState, "cmd/actuators", 10)
        self.create_subscription(PointCloud2, "top", self.answer, 10)
        self.steer = 0.0

    def answer(self, cloud: PointCloud2) -> None:
        steer = choose(find_cones(read_points(cloud)))
        self.steer = self.steer if steer is None else steer
        command = JointState(name=["steer", "speed"], position=[self.steer, SPEED])
        command.header.stamp = cloud.header.stamp
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    try:
        rclpy.spin(CloudFollower())
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # a signal shuts rclpy down at any moment, and whatever call is next fails
            raise
