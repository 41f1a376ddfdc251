"""The same emergency brake as a ROS node."""

import numpy as np
import rclpy
from aeb import Brake
from sensor_msgs.msg import JointState, PointCloud2


def main() -> None:
    rclpy.init()
    node, brake = rclpy.create_node("aeb"), Brake()
    commands = node.create_publisher(JointState, "ego/cmd/assist", 10)

    def look(cloud: PointCloud2) -> None:
        objects = np.frombuffer(cloud.data, np.float32).reshape(-1, len(cloud.fields))
        brake.look(cloud.header.stamp.sec + cloud.header.stamp.nanosec / 1e9, objects.tolist())
        if brake.braking:
            commands.publish(JointState(header=cloud.header, name=["brake"], position=[1.0]))

    node.create_subscription(PointCloud2, "ego/radar", look, 10)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
