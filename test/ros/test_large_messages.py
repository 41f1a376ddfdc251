"""A cloud is larger than the middleware's usual shared memory."""

import pytest
from helpers import VDSIM, one_car
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2

from vdsim_ros import run_scenario

SCENARIO = one_car({"lidars": {"top": {"preset": "lidar.ouster_os1_64"}}}, duration_s=12)


@pytest.mark.parametrize("sender", ["plant", "replay"])
def test_a_best_effort_subscriber_gets_the_clouds(ros, tmp_path, sender):
    """With the usual memory it gets about one in fifteen. Discovery can take some seconds."""
    clouds = []
    ros.node.create_subscription(
        PointCloud2, "/ego/top", clouds.append, qos_profile_sensor_data, raw=True
    )
    if sender == "plant":
        child = ros.up(SCENARIO)
    else:
        run_scenario(SCENARIO, record=tmp_path / "bag")
        child = ros.start(*VDSIM, "replay", tmp_path / "bag")
    ros.until(lambda: len(clouds) >= 30 or child.process.poll() is not None)
    assert len(clouds) >= 30, child.log
