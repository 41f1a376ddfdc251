import contextlib
import os
import signal
from pathlib import Path

import pytest

from vdsim_ros.ros.domains import private_domain

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("VDSIM_MUST_COMPILE", "1")  # or a broken kernel would pass, slowly
# A job in the background ignores Ctrl-C, and the processes that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real tracks, logs and bags, which is not part of the repository."""
    folder = os.environ.get("VDSIM_TEST_DATA")
    if not folder:
        pytest.skip("VDSIM_TEST_DATA does not name the folder of outside test data")
    return Path(folder).resolve()


@pytest.fixture
def domain():
    """A ROS domain that no other test on this machine is using."""
    with private_domain() as number:
        yield number


@pytest.fixture
def ros(domain, tmp_path):
    """Starts processes, and is a node beside them. See ros_stack.Bench."""
    if not os.environ.get("CI"):
        pytest.importorskip("rclpy", reason="rclpy is not installed")
    from ros_stack import Bench

    with contextlib.closing(Bench(domain, tmp_path)) as bench:
        yield bench
