"""A controller for /ego that has the flaw named by its argument, most of them from 0.5 s on."""

import math
import os
import signal
import sys

import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

FLAW = sys.argv[1]


def answer(odom):
    stamp = odom.header.stamp
    flaw = FLAW if stamp.sec + stamp.nanosec / 1e9 >= 0.5 else None
    command = JointState(name=["steer", "speed"], position=[0.0, 10.0])
    command.header.stamp = stamp
    if flaw in ("crash", "freeze"):
        os.kill(os.getpid(), signal.SIGKILL if flaw == "crash" else signal.SIGSTOP)
    if flaw == "garbage":
        command.position = [math.nan, 10.0]
    if FLAW == "empty":
        command.name, command.position = [], []
    if FLAW == "steering_only":
        command.name, command.position = ["steer"], [0.0]
    if flaw != "silence" and FLAW != "never":
        commands.publish(command)


rclpy.init()
node = rclpy.create_node("flawed")
commands = node.create_publisher(JointState, "/ego/cmd/actuators", 10)
node.create_subscription(Odometry, "/ego/odom", answer, 10)
try:
    rclpy.spin(node)
except KeyboardInterrupt:
    pass
except Exception:
    if rclpy.ok():
        raise
