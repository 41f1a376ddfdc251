"""A launch_testing case, which test_launch.py runs. It drives the car with the ros2 command line."""

import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import launch_testing
import rclpy
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

FOLDER = tempfile.TemporaryDirectory()
SCENARIO = """
vehicles:
  ego: {hardware: {port: emulated, feedback_timeout_s: 2, pause_timeout_s: 2}}
  other: {driver: {path: demo_circuit}, commands: {longitudinal_timeout_s: 2}}
"""


def generate_test_description():
    scenario = Path(FOLDER.name, "scenario.yaml")
    scenario.write_text(SCENARIO)
    file = Path(get_package_share_directory("vdsim_ros"), "launch", "stack.launch.py")
    arguments = {"scenario": str(scenario), "record": str(Path(FOLDER.name, "bag"))}
    return LaunchDescription(
        [IncludeLaunchDescription(str(file), launch_arguments=arguments.items()), ReadyToTest()]
    )


class Running(unittest.TestCase):
    def setUp(self):
        rclpy.init()
        self.node = rclpy.create_node("watcher")
        self.addCleanup(rclpy.shutdown)
        self.addCleanup(self.node.destroy_node)

    def wait_for(self, kind, topic, condition):
        seen, deadline = [], time.monotonic() + 90
        self.node.create_subscription(kind, topic, seen.append, 10)
        while not (seen and condition(seen[-1])):
            self.assertLess(time.monotonic(), deadline, topic)
            rclpy.spin_once(self.node, timeout_sec=0.1)

    def test_it_obeys_ros2_topic_pub(self):
        drive = [
            "/ego/cmd/drive",
            "ackermann_msgs/msg/AckermannDriveStamped",
            "{drive: {speed: 3, steering_angle: 0.2}}",
        ]
        with subprocess.Popen(
            ["ros2", "topic", "pub", "-r", "20", "--times", "2000", *drive],
            stdout=subprocess.DEVNULL,
        ) as publisher:
            try:
                self.wait_for(Odometry, "/ego/odom", lambda odom: odom.twist.twist.angular.z > 0.15)
            finally:
                publisher.send_signal(signal.SIGINT)

    def test_it_obeys_ros2_param_set(self):
        self.wait_for(JointState, "/other/truth/actuators", lambda joints: joints.position[2] == 0)
        command = [
            "ros2",
            "param",
            "set",
            "--no-daemon",
            "--spin-time",
            "3",
            "/plant",
            "vehicles.other.actuator.brake.out_min",
        ]
        self.assertIn("successful", subprocess.check_output([*command, "0.01"], text=True))
        self.wait_for(
            JointState, "/other/truth/actuators", lambda joints: joints.position[2] == 0.01
        )
        self.assertIn(
            "must be a finite number",
            subprocess.run([*command, ".nan"], text=True, capture_output=True).stderr,
        )

    def test_it_publishes_transforms(self):
        self.wait_for(
            TFMessage,
            "/tf",
            lambda tf: (
                [t.child_frame_id for t in tf.transforms]
                == ["ego/odom", "ego/base_link", "other/odom", "other/base_link"]
            ),
        )


@launch_testing.post_shutdown_test()
class Stopped(unittest.TestCase):
    def test_every_node_exits_cleanly_and_the_bag_is_closed(self, proc_info):
        self.assertEqual(len(list(proc_info)), 5)
        launch_testing.asserts.assertExitCodes(proc_info)
        self.assertIn("/ego/cmd/drive", Path(FOLDER.name, "bag", "metadata.yaml").read_text())
