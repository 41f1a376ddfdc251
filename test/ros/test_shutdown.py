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
        "import time; from vdsim_ros.ros.shutdown import exit_after\n"
        "with exit_after(1, 7): pass\n"
        "time.sleep(1.5)"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


@pytest.mark.parametrize(("before", "status"), [("rclpy.shutdown()", 0), ("pass", 1)])
def test_the_example_controller_hides_only_errors_that_follow_a_shutdown(
    ros, request, before, status
):
    program = (
        "import rclpy, runpy, sys\n"
        f"def spin(node): {before}; raise RuntimeError\n"
        "rclpy.spin = spin; runpy.run_path(sys.argv[1], run_name='__main__')"
    )
    example = request.config.rootpath / "examples" / "lane_keeper.py"
    child = ros.start(sys.executable, "-c", program, example)
    assert child.process.wait(60) == status and ("RuntimeError" in child.log) == bool(status)
