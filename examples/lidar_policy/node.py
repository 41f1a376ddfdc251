"""The trained policy as a ROS node, which needs nothing from vdsim_ros."""

import sys

import numpy as np
import rclpy
from policy import ACTIONS, act
from sensor_msgs.msg import JointState, LaserScan


def answer(scan: LaserScan) -> None:
    action = act(weights, np.array(scan.ranges))
    pairs = zip(action, ACTIONS.values(), strict=True)
    values = [float(np.interp(share, (-1, 1), ends)) for share, ends in pairs]
    commands.publish(JointState(name=list(ACTIONS), position=values))


weights = np.load(sys.argv[1])
rclpy.init()
node = rclpy.create_node("policy")
commands = node.create_publisher(JointState, "cmd/actuators", 10)
node.create_subscription(LaserScan, "scan", answer, 10)
rclpy.spin(node)
