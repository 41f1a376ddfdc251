import os
import signal
from pathlib import Path

import pytest
from trajectories import trajectories


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def stack(ros):
    from nav_msgs.msg import Odometry

    truth = ros.collect(Odometry, "/ego/truth/odom")
    child = ros.up("demo", "--record", "bag", "--set", "checks=[]")
    ros.until(lambda: len(truth) > 50)
    nodes = child.nodes()
    assert len(nodes) == 5
    yield child
    ros.until(lambda: not any(map(is_running, nodes.values())))
    assert "Traceback" not in child.log and (ros.folder / "bag" / "metadata.yaml").exists()
    assert len(trajectories(ros.folder / "bag")["/ego/truth/odom"]) > 50


def test_r11_sigint_twice_to_every_process(stack):
    for pid in [stack.process.pid, *stack.nodes().values()] * 2:
        os.kill(pid, signal.SIGINT)
    assert stack.wait() == 0, stack.log


def test_r11_sigterm(stack):
    assert stack.stop(signal.SIGTERM) == 0, stack.log


def test_r11_a_node_that_crashes_fails_the_run(stack):
    os.kill(
        next(pid for line, pid in stack.nodes().items() if "__node:=driver" in line), signal.SIGKILL
    )
    assert stack.wait() == 1 and "ego/driver was killed by SIGKILL" in stack.result["error"]


def test_r11_the_nodes_do_not_outlive_a_killed_launcher(stack):
    assert stack.stop(signal.SIGKILL) == -signal.SIGKILL


def test_r11_sigint_while_the_nodes_are_starting(ros):
    child = ros.up("demo", "--set", "checks=[]")
    nodes = ros.until(lambda: len(child.nodes()) == 4 and child.nodes())
    assert child.stop() == 0, child.log
    assert not any(map(is_running, nodes.values()))


def test_the_demo_drives_in_real_time_through_the_board_on_a_pty(ros):
    child = ros.up("demo", "--duration", 10, "--record", "bag")
    assert child.wait() == 0, child.log
    poses = trajectories(ros.folder / "bag")["/ego/truth/odom"]
    assert len(poses) == 1001 and abs(poses[-1][4] - poses[0][4]) > 0.1
    assert [check["type"] for check in child.result["checks"]] == ["path_error", "link"]
