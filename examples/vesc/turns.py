"""Send `ackermann_cmd`, as a racing node would: a left turn, and from 5 s on a faster right turn."""

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from rclpy.parameter import Parameter


def command() -> None:
    message, is_early = AckermannDriveStamped(), node.get_clock().now().nanoseconds < 5e9
    message.drive.speed, message.drive.steering_angle = (1.0, 0.2) if is_early else (2.0, -0.1)
    commands.publish(message)


rclpy.init()
node = rclpy.create_node("turns", parameter_overrides=[Parameter("use_sim_time", value=True)])
commands = node.create_publisher(AckermannDriveStamped, "ackermann_cmd", 10)
node.create_timer(0.025, command)
rclpy.spin(node)
