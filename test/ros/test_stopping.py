import contextlib
import fcntl
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from helpers import PATIENT_DEMO, one_car, vdsim
from trajectories import trajectories

from vdsim_ros.kernel.cache import cache_folder


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def stack(ros):
    from nav_msgs.msg import Odometry

    truth = ros.collect(Odometry, "/ego/truth/odom")
    child = ros.up("demo", "--record", "bag", "--set", "checks=[]", *PATIENT_DEMO)
    ros.until(lambda: len(truth) > 50)
    nodes = child.nodes()
    assert len(nodes) == 5
    yield child
    ros.until(lambda: not any(map(is_running, nodes.values())))
    assert "Traceback" not in child.log and (ros.folder / "bag" / "metadata.yaml").exists()
    assert len(trajectories(ros.folder / "bag")["/ego/truth/odom"]) > 50


def test_sigint_twice_to_every_process(stack):
    for pid in [stack.process.pid, *stack.nodes().values()] * 2:
        os.kill(pid, signal.SIGINT)
    assert stack.wait() == 0, stack.log


def test_sigterm(stack):
    assert stack.stop(signal.SIGTERM) == 0, stack.log


def test_a_node_that_crashes_fails_the_run(stack):
    os.kill(
        next(pid for line, pid in stack.nodes().items() if "__node:=driver" in line), signal.SIGKILL
    )
    assert stack.wait() == 1 and "ego/driver was killed by SIGKILL" in stack.result["error"]


def test_the_nodes_do_not_outlive_a_killed_launcher(stack, ros):
    assert stack.stop(signal.SIGKILL) == -signal.SIGKILL
    ros.until((ros.folder / "bag" / "metadata.yaml").exists)
    assert "seed 1: failed" in vdsim("info", ros.folder / "bag").stdout


def test_a_killed_launcher_leaves_no_frozen_node_no_grandchild_and_no_green_file(ros):
    stubborn = "trap '' INT TERM; setsid sleep 600 & echo $! > pid; exec sleep 600"
    child = ros.up(
        one_car(controllers={"mine": {"command": f'sh -c "{stubborn}"'}}), "--junit", "run.xml"
    )
    grandchild = int(
        ros.until(lambda: (ros.folder / "pid").exists() and (ros.folder / "pid").read_text())
    )
    nodes = child.nodes()
    os.kill(next(pid for line, pid in nodes.items() if "__node:=plant" in line), signal.SIGSTOP)
    child.stop(signal.SIGKILL)
    ros.until(lambda: not any(map(is_running, [grandchild, *nodes.values()])))
    assert "<error" in (ros.folder / "run.xml").read_text()


def test_a_run_ends_when_the_plant_and_the_monitor_are_both_frozen(ros):
    child = ros.up(one_car(duration_s=600, ros={"answer_timeout_s": 2}))
    nodes = ros.until(lambda: len(child.nodes()) == 2 and child.nodes())
    for pid in nodes.values():
        os.kill(pid, signal.SIGSTOP)
    assert child.wait(60) == 1 and "was frozen for 2 s" in child.result["error"]


def test_a_stack_runs_with_a_home_folder_that_cannot_be_written(ros):
    del ros.environment["ROS_LOG_DIR"]
    cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    ros.environment |= {"HOME": "/proc/none", "XDG_CACHE_HOME": cache}
    assert ros.up(one_car(duration_s=0.2)).wait() == 0


def test_sigint_while_the_nodes_are_starting(ros):
    child = ros.up("demo", "--set", "checks=[]")
    nodes = ros.until(lambda: len(child.nodes()) == 4 and child.nodes())
    assert child.stop() == 0, child.log
    assert not any(map(is_running, nodes.values()))


def test_the_demo_drives_in_real_time_through_the_board_on_a_pty(ros):
    child = ros.up("demo", "--duration", 10, *PATIENT_DEMO, "--record", "bag")
    assert child.wait() == 0, child.log
    poses = trajectories(ros.folder / "bag")["/ego/truth/odom"]
    assert len(poses) == 1001 and abs(poses[-1][4] - poses[0][4]) > 0.1
    assert [check["type"] for check in child.result["checks"]] == ["path_error", "link"]


def test_time_spent_compiling_does_not_count_against_the_start(ros):
    """The plant finds its kernel being made by another process, for longer than the timeout."""
    own = ros.folder / "cache" / "vdsim_ros"
    vdsim("run", "step_steer", "--duration", 0.1)
    shutil.copytree(cache_folder(), own, ignore=shutil.ignore_patterns("*.o"))
    ros.environment["XDG_CACHE_HOME"] = str(own.parent)
    with contextlib.ExitStack() as held:
        for kernel in (kernels := list(cache_folder().glob("*.o"))):
            lock = held.enter_context((own / kernel.name).with_suffix(".lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        stack = ros.up(one_car(duration_s=0.2, ros={"start_timeout_s": 8}))
        ros.until(lambda: "waiting for plant" in stack.log)
        time.sleep(4)
        for kernel in kernels:
            (own / kernel.name).symlink_to(kernel)
    assert stack.wait() == 0, stack.log
