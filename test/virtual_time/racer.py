"""A controller that lockstep cannot run: `planner` has a wall timer, and `tracker` a sleeping thread."""

import itertools
import math
import random
import sys
import threading
import time

import rclpy
from geometry_msgs.msg import Twist
from std_msgs.msg import Float64


def plan(node):
    publisher, began = node.create_publisher(Float64, "turn", 10), time.time()
    node.create_timer(
        0.03, lambda: publisher.publish(Float64(data=random.random() * (time.time() - began) / 50))
    )


def track(node):
    publisher, command = node.create_publisher(Twist, "/ego/cmd_vel", 10), Twist()
    command.linear.x = node.declare_parameter("speed", 2.0).value
    node.create_subscription(Float64, "turn", lambda m: setattr(command.angular, "z", m.data), 10)

    def send():
        while rclpy.ok():
            publisher.publish(command)
            time.sleep(0.017)

    threading.Thread(target=send, daemon=True).start()


def count(node):
    """Each command has its number, and a NaN in a field that nobody reads."""
    publisher, numbers = node.create_publisher(Twist, "/ego/cmd_vel", 10), itertools.count(1)

    def send():
        command = Twist()
        command.linear.x, command.angular.x = next(numbers) / 100, math.nan
        publisher.publish(command)

    node.create_timer(0.05, send)


def ponder(node):
    """Uses 0.12 s of CPU time at once."""

    def think():
        end = time.process_time() + 0.12
        while time.process_time() < end:
            pass

    node.create_timer(1.0, think)


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node(sys.argv[1])
    {"planner": plan, "tracker": track, "counter": count, "thinker": ponder}[sys.argv[1]](node)
    rclpy.spin(node)
