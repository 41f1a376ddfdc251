"""Message types, and how a namespace changes topic and frame names."""

import re

from vdsim_ros.core import values
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import MAP

TYPE_NAMES: dict[type, str] = {
    values.BareTwist: "geometry_msgs/msg/Twist",
    values.Clock: "rosgraph_msgs/msg/Clock",
    values.Drive: "ackermann_msgs/msg/AckermannDriveStamped",
    values.Fix: "sensor_msgs/msg/NavSatFix",
    values.Flag: "std_msgs/msg/Bool",
    values.Imu: "sensor_msgs/msg/Imu",
    values.Joints: "sensor_msgs/msg/JointState",
    values.Markers: "visualization_msgs/msg/MarkerArray",
    values.Number: "std_msgs/msg/Float64",
    values.Odometry: "nav_msgs/msg/Odometry",
    values.Pose: "geometry_msgs/msg/PoseStamped",
    values.Poses: "geometry_msgs/msg/PoseArray",
    values.Report: "diagnostic_msgs/msg/DiagnosticArray",
    values.Route: "nav_msgs/msg/Path",
    values.Text: "std_msgs/msg/String",
    values.Transforms: "tf2_msgs/msg/TFMessage",
    values.Twist: "geometry_msgs/msg/TwistStamped",
    values.Vector: "geometry_msgs/msg/Vector3Stamped",
    values.Velocity: "geometry_msgs/msg/TwistWithCovarianceStamped",
}
KINDS = {name: kind for kind, name in TYPE_NAMES.items()}
_TOKEN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Namespace:
    """`prefix` is empty, or ends in a slash and has none in front."""

    def __init__(self, name: str = "") -> None:
        path = name.strip("/")
        if path and (len(path) > 100 or not all(map(_TOKEN.fullmatch, path.split("/")))):
            raise InputError(
                f"a namespace must be up to 100 letters, digits and underscores, in parts that are "
                f"joined by / and start with no digit, got '{name}'"
            )
        self.prefix = f"{path}/" if path else ""

    def topic(self, name: str) -> str:
        return name if name.startswith("/") else f"/{self.prefix}{name}"

    def frame(self, name: str) -> str:
        return name if name in ("", MAP) else self.prefix + name
