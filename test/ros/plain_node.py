"""A node that knows nothing of lockstep: `plain_node.py HABIT`. It steers by what it reads."""

import random
import sys
import time

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState, LaserScan

habit = sys.argv[1]
rclpy.init()
node = rclpy.create_node("plain", parameter_overrides=[Parameter("use_sim_time", value=True)])
kind = TwistStamped if habit == "clock_stamps" else Twist
commands, total = node.create_publisher(kind, "/cmd_vel", 10), 0.0


def answer(reading):
    global total
    total += reading
    print("chatter", total, flush=True)
    time.sleep(random.uniform(0, 0.01))
    if habit == "crashes" and total > 10:
        raise ZeroDivisionError("my own fault")
    command = kind()
    twist = getattr(command, "twist", command)
    twist.linear.x, twist.angular.z = 1.5, total % 0.2
    if kind is TwistStamped:
        command.header.stamp = node.get_clock().now().to_msg()
    commands.publish(command)


if habit == "timer":
    node.create_timer(0.025, lambda: answer(0.013))
elif habit == "clock_stamps":
    node.create_subscription(JointState, "/joint_states", lambda m: answer(m.velocity[0]), 10)
else:
    node.create_subscription(
        LaserScan, "/scan", lambda m: answer(min(m.ranges) + 1), qos_profile_sensor_data
    )
rclpy.spin(node)
