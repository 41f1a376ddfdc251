import subprocess
import sys

import pytest
from helpers import HANGING

NODE = "from vdsim_ros.ros.main import main; sys.exit(main('recorder'))"


def test_a_node_whose_middleware_hangs_at_the_end_exits_with_its_own_status(ros):
    child = ros.start(sys.executable, "-c", HANGING + NODE, "--ros-args", "-p", "scenario:=demo")
    assert child.wait(60) == 2 and "needs the parameter `record`" in child.log


def test_a_process_that_left_in_time_is_not_ended():
    pytest.importorskip("rclpy", reason="rclpy is not installed")
    program = (
        "import time; from vdsim_ros.ros.leaving import exit_after\n"
        "with exit_after(1, 7): pass\n"
        "time.sleep(1.5)"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
